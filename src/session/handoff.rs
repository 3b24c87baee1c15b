//! All that someone needs to take a session over.

use anyhow::Result;
use serde::Serialize;

use super::notes::{Checkpoint, PLAN_SECTIONS};
use super::{NoteKind, Session, Status};
use crate::base::record::{Evidence, version_one};
use crate::base::{digest, markdown, store};

/// How the SHA-256 of the PHP tool's hints under "Goal" and "Next action" starts.
const PHP_HINT_DIGESTS: [&str; 2] = ["adecff32f43325e5", "65b062b78fbcd5c7"];

#[derive(Debug, Serialize)]
pub(crate) struct Handoff {
    schema_version: String,
    pub(crate) session_id: String,
    pub(crate) task_id: String,
    pub(crate) status: Status,
    resumable: bool,
    pub(crate) closed_reason: Option<String>,
    pub(crate) claimed_by: Option<String>,
    pub(crate) base_commit: Option<String>,
    pub(crate) goal: Option<String>,
    pub(crate) next_action: Option<String>,
    pub(crate) latest_checkpoint: Option<String>,
    checkpoints: Vec<Checkpoint>,
    pub(crate) decisions: Vec<String>,
    pub(crate) assumptions: Vec<String>,
    pub(crate) validation: Vec<Evidence>,
}

impl Session {
    pub(crate) fn handoff(&self) -> Result<Handoff> {
        let plan = store::read_text(&self.folder.join("plan.md"))?.unwrap_or_default();
        let section = |title| written_lines(markdown::section(&plan, title)?.lines());
        let latest = self.latest_checkpoint_text()?.unwrap_or_default();
        Ok(Handoff {
            schema_version: version_one(),
            session_id: self.id.clone(),
            task_id: self.task_id.clone(),
            status: self.status,
            resumable: self.is_open(),
            closed_reason: self.closed_reason.clone(),
            claimed_by: self.claimed_by.clone(),
            base_commit: self.base_commit.clone(),
            goal: section("Goal"),
            next_action: section("Next action"),
            latest_checkpoint: written_lines(latest.lines().filter(|line| !line.starts_with("# "))),
            checkpoints: self.checkpoints().cloned().collect(),
            decisions: self.note_titles(NoteKind::Decision)?,
            assumptions: self.note_titles(NoteKind::Assumption)?,
            validation: self.evidence()?,
        })
    }

    fn latest_checkpoint_text(&self) -> Result<Option<String>> {
        let Some(latest) = self.checkpoints().next_back() else { return Ok(None) };
        let start = format!("{}-", latest.id);
        let mut files = self.checkpoint_files()?.into_iter();
        let file = files.find(|file| file.file_name().is_some_and(|name| name.starts_with(&start)));
        file.map_or(Ok(None), |file| store::read_text(&file))
    }
}

/// The lines less blank ones and untouched hints; `None` if none remains.
fn written_lines<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let written: Vec<_> =
        lines.filter(|line| !line.trim().is_empty() && !is_hint(line.trim())).collect();
    (!written.is_empty()).then(|| written.join("\n"))
}

fn is_hint(line: &str) -> bool {
    let digest = digest::sha256(line);
    PLAN_SECTIONS.iter().any(|(_, hint)| *hint == line)
        || PHP_HINT_DIGESTS.iter().any(|start| digest.starts_with(start))
}
