//! All that someone needs to take a session over.

use anyhow::Result;
use serde::Serialize;

use super::notes::{Checkpoint, PLAN_SECTIONS};
use super::{NoteKind, Session, Status};
use crate::base::record::{Evidence, version_one};
use crate::base::{digest, markdown, store, text};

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
    /// The text beneath each of `decisions`, and beneath each of `assumptions`.
    #[serde(skip)]
    bodies: [Vec<String>; 2],
}

impl Session {
    pub(crate) fn handoff(&self) -> Result<Handoff> {
        let plan = store::read_text(&self.folder.join("plan.md"))?.unwrap_or_default();
        let section = |title| written_lines(markdown::section(&plan, title)?.lines());
        let latest = self.latest_checkpoint_text()?.unwrap_or_default();
        let (decisions, of_decisions) = self.notes(NoteKind::Decision)?.into_iter().unzip();
        let (assumptions, of_assumptions) = self.notes(NoteKind::Assumption)?.into_iter().unzip();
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
            decisions,
            assumptions,
            bodies: [of_decisions, of_assumptions],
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

impl Handoff {
    pub(crate) fn markdown(&self) -> String {
        let reason = self.closed_reason.as_ref().map(|reason| format!(" ({reason})"));
        let head = [
            format!("# Session handoff: {}", self.session_id),
            String::new(),
            format!("- Task: {}", self.task_id),
            format!("- Status: {}{}", self.status, reason.unwrap_or_default()),
            format!("- Claimed by: {}", self.claimed_by.as_deref().unwrap_or("-")),
            format!("- Base commit: {}", self.base_commit.as_deref().unwrap_or("-")),
        ];
        let mut page: String =
            head.iter().map(|line| text::one_line(line).into_owned() + "\n").collect();
        let bullets = |titles: &[String], bodies: &[String]| {
            let bullet = |(at, title): (usize, &String)| {
                let body = bodies.get(at).into_iter().flat_map(|body| body.lines());
                let body =
                    body.filter(|line| !line.trim().is_empty()).flat_map(|line| ["\n  ", line]);
                format!("- {}{}", text::one_line(title), body.collect::<String>())
            };
            let bullets: Vec<_> = titles.iter().enumerate().map(bullet).collect();
            (!bullets.is_empty()).then(|| bullets.join("\n"))
        };
        let history = self.validation.iter().map(|record| {
            let (command, revision) = (markdown::code(&record.command), record.revision);
            format!(
                "{command}: {} with exit code {} (revision {revision}, {})",
                record.status, record.exit_code, record.source
            )
        });
        for (title, body) in [
            ("Goal", self.goal.clone()),
            ("Next action", self.next_action.clone()),
            ("Latest checkpoint", self.latest_checkpoint.clone()),
            ("Decisions", bullets(&self.decisions, &self.bodies[0])),
            ("Assumptions", bullets(&self.assumptions, &self.bodies[1])),
            ("Validation history", bullets(&history.collect::<Vec<_>>(), &[])),
        ] {
            let body = body.map_or("None.".into(), |body| markdown::body(&body));
            page.extend([format!("\n## {title}\n\n{}\n", body.trim_end())]);
        }
        page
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
