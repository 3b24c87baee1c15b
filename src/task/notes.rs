//! `contracts/T/review/`: comments, answers, acceptances and blocks.
//!
//! Each note is a file with a random name that is never changed, so branches merge without conflict.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::contract::{Receipt, VERSIONS};
use crate::base::clock::Time;
use crate::base::git::FileId;
use crate::base::ids::{self, Actor, TaskId};
use crate::base::json;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::base::store::{self, Transaction};

/// Inside the task's folder of contracts.
pub(crate) const FOLDER: &str = "review";

/// Each changed path with what it held; `None` if it was deleted.
pub(crate) type Seen = BTreeMap<String, Option<FileId>>;

/// A task's notes, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes(Vec<Note>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    schema_version: String,
    /// The file's name without `.json`: a sequence number and random digits.
    #[serde(skip)]
    id: String,
    pub(crate) by: String,
    pub(crate) at: Time,
    #[serde(flatten)]
    body: Body,
    /// The agent environment variables that were set when a person's note was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) agent_markers: Vec<String>,
    /// The work that the reviewer had before them, unless the last such note says the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) seen: Option<Seen>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Body {
    Comment {
        number: usize,
        text: String,
        #[serde(flatten)]
        spot: Option<Spot>,
    },
    Reply {
        /// The comment's file name, since its number may change in a merge.
        to: String,
        text: String,
    },
    Accept,
    Block {
        reason: String,
        /// The snapshot of the receipt that the task had then. Finishing anew ends the block.
        receipt: Option<String>,
    },
    /// A person approved or rejected the plan while the task was blocked.
    Unblock,
    /// A later release wrote it.
    #[serde(other)]
    Unknown,
}

/// The file, and perhaps the line, that a comment is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spot {
    pub(crate) file: String,
    pub(crate) line: Option<usize>,
    /// What the file held then, so that the line can be followed through later edits.
    pub(crate) content: Option<FileId>,
}

/// A comment with its answers.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Thread {
    #[serde(skip)]
    pub(crate) id: String,
    pub(crate) number: usize,
    #[serde(flatten)]
    pub(crate) comment: Message,
    #[serde(flatten)]
    pub(crate) spot: Option<Spot>,
    pub(crate) replies: Vec<Message>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Message {
    pub(crate) by: String,
    pub(crate) at: Time,
    pub(crate) text: String,
}

impl Notes {
    pub(crate) fn of(project: &Project, task: &TaskId) -> Result<Self> {
        let files = store::files_in(&folder(project, task), "json")?.into_iter();
        Self::parse(
            files.map(|file| Ok((file.to_string(), store::read_text(&file)?.unwrap_or_default()))),
        )
    }

    /// From each note's path and text.
    pub(crate) fn parse(files: impl IntoIterator<Item = Result<(String, String)>>) -> Result<Self> {
        let mut notes = Vec::new();
        for file in files {
            let (path, text) = file?;
            let id = camino::Utf8Path::new(&path).file_stem().unwrap_or_default().to_owned();
            notes.push(Note { id, ..json::parse_versioned(&text, &path, &VERSIONS)? });
        }
        notes.order_by_cached_key(|note| (note.sequence(), note.at.instant(), note.id.clone()));
        Ok(Self(notes))
    }

    /// Stages `note` as the newest one.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        tx: &mut Transaction,
        task: &TaskId,
        mut note: Note,
    ) -> Result<()> {
        let sequence = self.0.last().map_or(0, Note::sequence).saturating_add(1);
        note.id = format!("{sequence:03}-{}", ids::random_hex(8));
        note.seen = note.seen.filter(|seen| self.last_seen() != Some(seen));
        tx.write_json(&folder(project, task).join(format!("{}.json", note.id)), &note)?;
        self.0.push(note);
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// By number. Where two branches gave out one number, the later comment gets a new one.
    pub(crate) fn threads(&self) -> Vec<Thread> {
        let mut threads = Vec::new();
        let mut replies = HashMap::<&str, Vec<Message>>::new();
        for note in &self.0 {
            match &note.body {
                Body::Comment { number, text, spot } => threads.push(Thread {
                    id: note.id.clone(),
                    number: *number,
                    comment: note.saying(text),
                    spot: spot.clone(),
                    replies: Vec::new(),
                }),
                Body::Reply { to, text } => replies.entry(to).or_default().push(note.saying(text)),
                _ => {}
            }
        }
        let mut highest = threads.iter().map(|thread| thread.number).max().unwrap_or(0);
        let mut taken = HashSet::new();
        for thread in &mut threads {
            thread.replies = replies.remove(thread.id.as_str()).unwrap_or_default();
            if !taken.insert(thread.number) {
                highest = highest.saturating_add(1);
                thread.number = highest;
            }
        }
        threads.order_by_key(|thread| thread.number);
        threads
    }

    /// The comments that have no answer, less those that a waiver in `receipt` has passed over.
    pub(crate) fn open_comments(&self, receipt: Option<&Receipt>) -> Vec<Thread> {
        let waiver = receipt.filter(|receipt| receipt.waives("comments"));
        let waived_until = waiver.and_then(|receipt| receipt.closed_at.instant());
        let mut threads = self.threads();
        threads.retain(|thread| {
            thread.replies.is_empty()
                && waived_until.is_none_or(|until| thread.comment.at.instant() > Some(until))
        });
        threads
    }

    /// Why the agent gave up, until a person has answered or the task has a newer receipt.
    pub(crate) fn block(&self, receipt: Option<&Receipt>) -> Option<Message> {
        let decides = |note: &&Note| {
            matches!(note.body, Body::Block { .. } | Body::Comment { .. } | Body::Unblock)
        };
        let note = self.0.iter().rfind(decides)?;
        let Body::Block { reason, receipt: then } = &note.body else { return None };
        receipt.is_none_or(|receipt| receipt.snapshot == *then).then(|| note.saying(reason))
    }

    /// The work as a person last commented on it or accepted it.
    pub(crate) fn last_seen(&self) -> Option<&Seen> {
        self.0.iter().rev().find_map(|note| note.seen.as_ref())
    }

    /// The acceptance of exactly the work in `receipt`, unless the discussion has gone on since.
    pub(crate) fn acceptance(&self, receipt: &Receipt) -> Option<&Note> {
        let decides = |note: &&Note| {
            matches!(note.body, Body::Accept | Body::Comment { .. } | Body::Reply { .. })
        };
        let last = self.0.iter().rfind(decides).filter(|note| matches!(note.body, Body::Accept));
        last.filter(|_| self.last_seen() == Some(&receipt.changes))
    }
}

impl Note {
    pub(crate) fn new(project: &Project, by: &Actor, body: Body) -> Self {
        Self {
            schema_version: version_one(),
            id: String::new(),
            by: by.to_string(),
            at: project.now(),
            body,
            agent_markers: Vec::new(),
            seen: None,
        }
    }

    fn sequence(&self) -> u64 {
        self.id.split('-').next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
    }

    fn saying(&self, text: &str) -> Message {
        Message { by: self.by.clone(), at: self.at.clone(), text: text.to_owned() }
    }
}

impl Thread {
    /// `#1 lead at src/Cart.php:3: the text`
    pub(crate) fn describe(&self) -> String {
        let place = self.spot.as_ref().map(|spot| format!(" at {spot}")).unwrap_or_default();
        format!("#{} {}{place}: {}", self.number, self.comment.by, self.comment.text)
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

fn folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.contracts().join(task.as_str()).join(FOLDER)
}
