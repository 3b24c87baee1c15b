//! Changes to durable guidance: what every later task will be told, or held to.

use anyhow::Result;

use super::branch::Branch;
use super::report::File;
use crate::git::Change;
use crate::json;
use crate::learn::Proposal;

/// Beneath the learning root.
const IN_FORCE: [&str; 2] = ["proposals/approved/", "proposals/applied/"];
const OTHER_GUIDANCE: [&str; 4] =
    ["proposals/retired/", "constraints/", "recall-documents.json", "config.json"];
/// In any folder. Unlike the learning root's records, these need a task.
const INSTRUCTIONS: [&str; 6] =
    ["MEMORY.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "copilot-instructions.md"];

pub(super) fn changes(branch: &Branch<'_>) -> Result<Vec<File>> {
    let root = branch.project.relative(&branch.project.layout.learning) + "/";
    let lies_in = |change: &Change, places: &[&str]| {
        let inside = change.path.strip_prefix(&root).filter(|_| !change.path.ends_with(".gitkeep"));
        inside.is_some_and(|inside| places.iter().any(|place| inside.starts_with(place)))
    };
    let mut files = Vec::new();
    for change in branch.state_changes.iter().chain(&branch.changes) {
        let name = change.path.rsplit('/').next().unwrap_or_default();
        if lies_in(change, &IN_FORCE) {
            files.push(File { note: describe(branch, change)?, ..change.into() });
        } else if lies_in(change, &OTHER_GUIDANCE) || INSTRUCTIONS.contains(&name) {
            files.push(change.into());
        }
    }
    Ok(files)
}

/// What the proposal says, and who approved it.
fn describe(branch: &Branch<'_>, change: &Change) -> Result<Option<String>> {
    let Some(file) = change.after.or(change.before) else { return Ok(None) };
    // Plain `verify` reports a file that is no proposal.
    let proposal = json::parse::<Proposal>(&branch.text(file)?, &change.path).ok();
    Ok(proposal.map(|proposal| {
        let by = proposal.approved_by.as_deref().unwrap_or("nobody");
        format!("{} (approved by {by})", proposal.gist())
    }))
}
