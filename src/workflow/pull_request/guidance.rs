//! Changes to durable guidance: what every later task will be told, or held to.

use anyhow::Result;

use super::report::File;
use crate::base::diagnostic::Diagnostic;
use crate::base::git::Change;
use crate::base::json;
use crate::base::project::Approvals;
use crate::judge::commits::Branch;
use crate::learn::Proposal;

const RULE: &str = "guidance";
/// Beneath the learning root.
const IN_FORCE: [&str; 2] = ["proposals/approved/", "proposals/applied/"];
const OTHER_GUIDANCE: [&str; 4] =
    ["proposals/retired/", "constraints/", "recall-documents.json", "config.json"];
/// In any folder. Unlike the learning root's records, these need a task.
const INSTRUCTIONS: [&str; 6] =
    ["MEMORY.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "copilot-instructions.md"];

pub(super) fn changes(branch: &Branch<'_>, findings: &mut Vec<Diagnostic>) -> Result<Vec<File>> {
    let root = branch.project.relative(&branch.project.layout.learning) + "/";
    let lies_in = |change: &Change, places: &[&str]| {
        let inside = change.path.strip_prefix(&root).filter(|_| !change.path.ends_with(".gitkeep"));
        inside.is_some_and(|inside| places.iter().any(|place| inside.starts_with(place)))
    };
    let mut files = Vec::new();
    for change in branch.state_changes.iter().chain(&branch.changes) {
        let name = change.path.rsplit('/').next().unwrap_or_default();
        if lies_in(change, &IN_FORCE) {
            files.push(File { note: judge_proposal(branch, change, findings)?, ..change.into() });
        } else if lies_in(change, &OTHER_GUIDANCE) || INSTRUCTIONS.contains(&name) {
            files.push(change.into());
        }
    }
    Ok(files)
}

/// Holds the approval to the base branch's policy, and says what the proposal is about.
fn judge_proposal(
    branch: &Branch<'_>,
    change: &Change,
    findings: &mut Vec<Diagnostic>,
) -> Result<Option<String>> {
    let Some(file) = change.after.or(change.before) else { return Ok(None) };
    // Plain `verify` reports a file that is no proposal.
    let Ok(proposal) = json::parse::<Proposal>(&branch.text(file)?, &change.path) else {
        return Ok(None);
    };
    let (id, approvals) = (&proposal.id, branch.rules.config.policy.approvals);
    if change.after.is_some() && !was_in_force(branch, &proposal) {
        if approvals == Approvals::Signed
            && let Err(fault) = proposal.check_signature(&branch.signers)
        {
            findings.push(
                Diagnostic::fail(RULE, format!("the approval of {id} {fault}")).at(&change.path),
            );
        }
        if !proposal.approval_agent_markers.is_empty() {
            let message = format!("{id} was approved in an agent's shell");
            findings.push(Diagnostic::new(approvals.of_an_agent(), RULE, message).at(&change.path));
        }
    }
    let text = proposal.gist();
    let at_head = |folder| {
        let root = branch.project.relative(&branch.project.layout.learning);
        branch.at_head.contains_key(&format!("{root}/{folder}{id}.json"))
    };
    if change.after.is_none() && !IN_FORCE.into_iter().any(at_head) {
        let message = format!("once merged, {id} no longer holds: {text}");
        findings.push(Diagnostic::warn(RULE, message).at(&change.path));
    }
    Ok(Some(format!(
        "{text} (approved by {})",
        proposal.approved_by.as_deref().unwrap_or("nobody")
    )))
}

/// Marking a proposal applied moves its file, and approves nothing anew.
fn was_in_force(branch: &Branch<'_>, proposal: &Proposal) -> bool {
    let root = branch.rules.relative(&branch.rules.layout.learning);
    IN_FORCE.iter().any(|folder| {
        let path = format!("{root}/{folder}{}.json", proposal.id);
        let text = branch.at_merge_base.get(&path).and_then(|file| branch.text(*file).ok());
        let old = text.and_then(|text| json::parse::<Proposal>(&text, &path).ok());
        old.is_some_and(|old| old.has_terms_of(proposal))
    })
}
