//! The Markdown notes of a session: its plan, checkpoints, decisions and assumptions.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::json::{self, display_as_json_name};
use crate::base::store::{self, Transaction};
use crate::base::{ids, markdown, secrets, text};

/// The sections of `plan.md`, each with the hint that stands there until someone writes.
pub(super) const PLAN_SECTIONS: [(&str, &str); 5] = [
    ("Goal", "*What will be true when this is finished?*"),
    ("Current checkpoint", "*Where does the work stand?*"),
    ("Next action", "*What should whoever comes next do first?*"),
    ("Constraints", "*What must stay as it is?*"),
    ("Done when", "*Which checks show that it is finished?*"),
];

/// A title, and perhaps a text beneath it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Note<'a> {
    pub(crate) title: &'a str,
    pub(crate) body: Option<&'a str>,
}

impl Note<'_> {
    const MAX_BYTES: usize = 256 << 10;

    pub(super) fn check(self) -> Result<()> {
        let text = [self.title, self.body.unwrap_or_default()].join("\n");
        if text.len() > Self::MAX_BYTES {
            refuse!(OverLimit, "the note is longer than {} KB, the limit", Self::MAX_BYTES >> 10; "shorten it");
        }
        secrets::refuse_in("the note", &text)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) id: String,
    pub(crate) title: String,
    #[serde(default)]
    created_at: Time,
    #[serde(flatten)]
    unknown: json::Unknown,
}

/// A malformed entry is passed over, but kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredCheckpoint {
    Readable(Checkpoint),
    Malformed(serde_json::Value),
}

#[derive(Clone, Copy, Debug, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum NoteKind {
    Decision,
    Assumption,
}
display_as_json_name!(NoteKind);

impl NoteKind {
    pub(crate) fn file_name(self) -> &'static str {
        match self {
            Self::Decision => "decisions.md",
            Self::Assumption => "assumptions.md",
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Decision => "Decision:",
            Self::Assumption => "Assumption:",
        }
    }
}

impl Session {
    /// Oldest first.
    pub(crate) fn checkpoints(&self) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.checkpoints.iter().filter_map(|stored| match stored {
            StoredCheckpoint::Readable(checkpoint) => Some(checkpoint),
            StoredCheckpoint::Malformed(_) => None,
        })
    }

    /// Adds the next numbered checkpoint, and gives its file.
    pub(super) fn add_checkpoint(
        &mut self,
        tx: &mut Transaction,
        Note { title, body }: Note<'_>,
        now: Time,
    ) -> Result<Utf8PathBuf> {
        self.ensure_open()?;
        // The files count too: `session.json` may have lost an entry in a merge.
        let files = self.checkpoint_files()?;
        let numbers =
            files.iter().filter_map(|file| file.file_name()?.split('-').next()?.parse().ok());
        let last = numbers.fold(self.checkpoints().count(), usize::max);
        let (id, title) =
            (format!("{:03}", last.saturating_add(1)), text::one_line(title).into_owned());

        let slug = ids::slug(&title).or_else(|| ids::slug(&self.task_id));
        let file =
            self.folder.join(format!("checkpoints/{id}-{}.md", slug.as_deref().unwrap_or("note")));
        tx.write(&file, entry(&format!("# Checkpoint {id}: {title}"), body))?;
        tx.append_text(
            &self.folder.join("checkpoints/index.md"),
            &format!("\n- {id} {title} ({now})\n"),
        )?;
        let checkpoint =
            Checkpoint { id, title, created_at: now.clone(), unknown: json::Unknown::new() };
        self.checkpoints.push(StoredCheckpoint::Readable(checkpoint));
        self.save(tx, now)?;
        Ok(file)
    }

    /// Appends a decision or an assumption, and gives its file.
    pub(super) fn add_note(
        &mut self,
        tx: &mut Transaction,
        kind: NoteKind,
        Note { title, body }: Note<'_>,
        now: Time,
    ) -> Result<Utf8PathBuf> {
        self.ensure_open()?;
        let file = self.folder.join(kind.file_name());
        tx.append_text(
            &file,
            &entry(&format!("\n## {} {}", kind.label(), text::one_line(title)), body),
        )?;
        self.save(tx, now)?;
        Ok(file)
    }

    /// Oldest first.
    pub(crate) fn note_titles(&self, kind: NoteKind) -> Result<Vec<String>> {
        Ok(self.notes(kind)?.into_iter().map(|(title, _)| title).collect())
    }

    /// Each title with the text beneath it.
    pub(super) fn notes(&self, kind: NoteKind) -> Result<Vec<(String, String)>> {
        let notes = store::read_text(&self.folder.join(kind.file_name()))?.unwrap_or_default();
        let headings = markdown::headings(&notes);
        let ends = headings.iter().skip(1).map(|next| next.span.start).chain([notes.len()]);
        let note = |(heading, end): (&markdown::Heading<'_>, usize)| {
            let title = heading.title.strip_prefix(kind.label())?.trim().to_owned();
            Some((title, notes.get(heading.span.end..end).unwrap_or_default().trim().to_owned()))
        };
        Ok(headings.iter().zip(ends).filter_map(note).collect())
    }

    /// Every text file of the session, by path. Links are left out.
    pub(crate) fn text_files(&self) -> Vec<Utf8PathBuf> {
        let entries = walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .filter_map(|file| Utf8PathBuf::try_from(file.into_path()).ok())
            .filter(|file| {
                matches!(file.extension(), None | Some("md" | "txt" | "json" | "jsonl" | "log"))
            })
            .collect()
    }

    pub(super) fn checkpoint_files(&self) -> Result<Vec<Utf8PathBuf>> {
        store::files_in(&self.folder.join("checkpoints"), "md")
    }

    pub(super) fn write_blank_notes(&self, tx: &mut Transaction) -> Result<()> {
        let sections =
            PLAN_SECTIONS.map(|(title, hint)| format!("\n## {title}\n\n{hint}\n")).concat();
        let plan = format!("# Plan: {}\n{sections}", text::one_line(&self.task_id));
        tx.write_derived(&self.folder.join("plan.md"), plan)?;
        for (file, title, hint) in [
            ("decisions.md", "Decisions", "Choices made, and why: `agent-loop session record`."),
            (
                "assumptions.md",
                "Assumptions",
                "What is taken on trust: `agent-loop session record`.",
            ),
            ("validation.md", "Validation", "A readable copy of validation-evidence.jsonl."),
            (
                "checkpoints/index.md",
                "Checkpoints",
                "Places to resume from: `agent-loop session checkpoint`.",
            ),
        ] {
            tx.write_derived(&self.folder.join(file), format!("# {title}\n\n*{hint}*\n"))?;
        }
        Ok(())
    }
}

fn entry(heading: &str, body: Option<&str>) -> String {
    match body.map(markdown::body).filter(|body| !body.is_empty()) {
        Some(body) => format!("{heading}\n\n{body}\n"),
        None => format!("{heading}\n"),
    }
}
