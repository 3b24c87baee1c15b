//! Sessions: a task's working memory. This module owns the files in the sessions folder.
//!
//! It knows nothing of contracts or gates; `workflow` decides when a session may open or close.

mod commands;
mod find;
mod handoff;
mod notes;
mod php_brief;
mod records;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub(crate) use self::commands::{checkpoint, claim, record, start};
pub(crate) use self::find::{Directory, Listing, TaskSessions, list, resolve};
pub(crate) use self::handoff::Handoff;
pub(crate) use self::notes::{Note, NoteKind};
pub(crate) use self::php_brief::PhpBrief;
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::ids::{self, Actor, TaskId};
use crate::base::json::{self, display_as_json_name};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store::Transaction;

const FILE: &str = "session.json";
const WRITTEN_VERSION: &str = "1.1";

/// The content of `session.json`, and where it lies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    schema_version: String,
    /// Always the folder's name.
    pub(crate) id: String,
    /// Any text: only `workflow` insists on a [`TaskId`].
    pub(crate) task_id: String,
    #[serde(deserialize_with = "json::if_fits")]
    pub(crate) status: Status,
    pub(crate) claimed_by: Option<String>,
    claimed_at: Option<Time>,
    pub(crate) base_commit: Option<String>,
    created_at: Time,
    pub(crate) updated_at: Time,
    #[serde(deserialize_with = "json::if_fits")]
    checkpoints: Vec<notes::StoredCheckpoint>,
    /// An experiment, which `verify` skips and which blocks no other session.
    #[serde(deserialize_with = "json::if_fits")]
    pub(crate) ephemeral: bool,
    closed_at: Option<Time>,
    pub(crate) closed_reason: Option<String>,
    #[serde(flatten)]
    unknown: json::Unknown,
    #[serde(skip)]
    pub(crate) folder: Utf8PathBuf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Active,
    Blocked,
    Done,
    Dropped,
}
display_as_json_name!(Status);

/// What a new session starts with.
#[derive(Debug, Default)]
pub(crate) struct Opening<'a> {
    pub(crate) task: &'a str,
    pub(crate) by: Option<&'a str>,
    pub(crate) base_commit: Option<&'a str>,
    pub(crate) slug: Option<&'a str>,
    pub(crate) ephemeral: bool,
}

impl Session {
    /// Opens a session, unless the task has one open.
    pub(crate) fn start(
        project: &Project,
        tx: &mut Transaction,
        opening: &Opening<'_>,
    ) -> Result<Self> {
        let task = opening.task;
        let others = TaskSessions::of(project, task)?;
        if let Some(open) = others.open().find(|open| !open.ephemeral && !opening.ephemeral) {
            let id = &open.id;
            refuse!(
                Conflict,
                "{task} already has the open session {id}";
                "go on with it, or run `{}`", Step::DropSession { session: id.clone() }
            );
        }
        let now = project.now();
        let slug = opening.slug.and_then(ids::slug).or_else(|| ids::slug(task));
        let stem = format!("{}-{}", now.date(), slug.as_deref().unwrap_or("session"));
        let mut id = stem.clone();
        let mut attempt = 1;
        while project.layout.sessions.join(&id).symlink_metadata().is_ok() {
            attempt += 1;
            id = format!("{stem}-{attempt}");
        }
        find::forget_closed(project, tx, &id)?;
        let mut session = Self {
            folder: project.layout.sessions.join(&id),
            id,
            task_id: task.to_owned(),
            claimed_by: opening.by.map(String::from),
            claimed_at: opening.by.map(|_| now.clone()),
            base_commit: opening.base_commit.map(String::from),
            created_at: now.clone(),
            ephemeral: opening.ephemeral,
            ..Self::default()
        };
        session.write_blank_notes(tx)?;
        session.save(tx, now)?;
        Ok(session)
    }

    pub(crate) fn file(&self) -> Utf8PathBuf {
        self.folder.join(FILE)
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.status, Status::Active | Status::Blocked)
    }

    /// The id under which the session's task keeps its contract and briefing.
    pub(crate) fn task(&self) -> TaskId {
        TaskId::for_label(&self.task_id)
    }

    fn claim(
        &mut self,
        tx: &mut Transaction,
        by: &Actor,
        base_commit: Option<&str>,
        force: bool,
        now: Time,
    ) -> Result<()> {
        self.ensure_open()?;
        if let Some(holder) = self.claimed_by.as_deref().filter(|holder| *holder != by.as_str())
            && self.status == Status::Active
            && !force
        {
            refuse!(Conflict, "session {} is claimed by {holder}", self.id; "ask them, or take it over with --force");
        }
        self.claimed_by = Some(by.to_string());
        self.claimed_at = Some(now.clone());
        self.base_commit = base_commit.map(String::from).or(self.base_commit.take());
        self.save(tx, now)
    }

    /// Closes the session with no gate. The same close again changes nothing; another is refused.
    pub(crate) fn close(
        &mut self,
        tx: &mut Transaction,
        status: Status,
        reason: Option<&str>,
        now: Time,
    ) -> Result<()> {
        let same_reason = reason.is_none() || reason == self.closed_reason.as_deref();
        if !self.is_open() && self.status == status && same_reason {
            return Ok(());
        }
        self.ensure_open()?;
        self.status = status;
        self.closed_at = Some(now.clone());
        self.closed_reason = reason.map(String::from);
        self.save(tx, now)
    }

    pub(crate) fn ensure_open(&self) -> Result<()> {
        if !self.is_open() {
            refuse!(
                Conflict,
                "session {} is closed as {}, and stays so", self.id, self.status;
                "open a new one with `{}`", Step::StartSession { task: self.task_id.clone() }
            );
        }
        Ok(())
    }

    fn parse(folder: &Utf8Path, text: &str) -> Result<Self> {
        let path = folder.join(FILE);
        let session: Self = json::parse_versioned(text, path.as_str(), &["1.0", WRITTEN_VERSION])?;
        if session.task_id.trim().is_empty() {
            refuse!(Damaged, "{path} names no task_id"; "correct that file, or restore it from version control");
        }
        let id = folder.file_name().unwrap_or_default().to_owned();
        Ok(Self { id, folder: folder.to_owned(), ..session })
    }

    fn save(&mut self, tx: &mut Transaction, now: Time) -> Result<()> {
        self.schema_version = WRITTEN_VERSION.into();
        self.updated_at = now;
        tx.write_json(&self.file(), self)
    }
}
