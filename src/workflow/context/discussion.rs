//! What people have said about a task, and what the last agent left for the next.

use anyhow::Result;

use super::budget::{Need, Section};
use crate::base::step::Step;
use crate::base::{markdown, store};
use crate::judge::Facts;
use crate::task::Task;
use crate::task::contract::Contract;
use crate::task::notes::Thread;

/// The parts of a saved handoff that the rest of the context does not repeat.
const HANDOFF_PARTS: [&str; 4] = ["Next action", "Latest checkpoint", "Decisions", "Assumptions"];

pub(super) fn sections(task: &Task, facts: &Facts) -> Result<Vec<Section>> {
    let newest = task.files.rejected_amendment(task.revision())?;
    let rejection = newest
        .as_ref()
        .or(task.contract.as_ref())
        .and_then(Contract::rejection)
        .map(|it| it.to_string());
    let block = facts.block.iter().map(|block| format!("Blocked by {}: {}", block.by, block.text));

    let how = facts.open_comments.first().map(|first| {
        format!("Act on each, then run `{}`", Step::Reply(task.id.clone(), first.number))
    });
    let comments = facts.open_comments.iter().map(Thread::describe).chain(how);

    let handoff = store::read_text(&task.files.handoff_path())?.unwrap_or_default();
    let handoff = HANDOFF_PARTS.into_iter().flat_map(|title| {
        let lines = markdown::section(&handoff, title).unwrap_or_default().lines().map(str::trim);
        let mut lines = lines.filter(|line| !["", "None."].contains(line)).peekable();
        lines
            .peek()
            .map(|_| format!("{title}:"))
            .into_iter()
            .chain(lines.map(|line| format!("  {line}")))
    });
    Ok(vec![
        Section::new(None, Need::Essential, "brief", rejection.into_iter().chain(block)),
        Section::new(Some("Open review comments"), Need::Essential, "comment", comments),
        Section::new(Some("Saved handoff"), Need::Useful, "handoff", handoff),
    ])
}
