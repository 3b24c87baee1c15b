//! The stop hook: an agent with unfinished work is sent back, but never for ever. It runs no check.

use std::cell::LazyCell;

use anyhow::Result;

use super::active;
use super::payload::Payload;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::step::{Role, Step};
use crate::base::{digest, text};
use crate::init::Host;
use crate::judge::work_tree::Reader;
use crate::judge::{self, gates};
use crate::session::{self, Directory};
use crate::task::{Task, Work};

const MAX_BLOCKS: u8 = 3;
const DETAIL_BYTES: usize = 600;

/// Why the agent should go on, if it should.
pub(super) fn objection(
    project: &Project,
    host: Host,
    payload: &Payload,
) -> Result<Option<String>> {
    let conversation = digest::sha256(payload.session_id.as_deref().unwrap_or_default());
    let note = host.note(project, &format!("blocks.{conversation:.16}"));
    let follows_a_block = payload.stop_hook_active == Some(true);
    let mut stops = note.read().and_then(|count| count.parse::<u8>().ok()).unwrap_or(0);
    if stops > MAX_BLOCKS && !follows_a_block {
        stops = 0;
    }

    let reader = Reader::new(project, None);
    let sessions = LazyCell::new(|| Directory::read(project).unwrap_or_default());
    let has_changes = |task: &Task| {
        Work::observe(reader.observer(), task).is_ok_and(|work| !work.changes.is_empty())
    };
    let tasks = active::tasks(project)?.flatten().filter(has_changes);
    let reasons = tasks.filter_map(|task| unfinished(project, &reader, &sessions, &task.id));
    let reasons: Vec<_> = reasons.collect();
    if reasons.is_empty() {
        note.remove();
        return Ok(None);
    }
    // Some hosts have no limit of their own, so a block that cannot be counted is the only one.
    let is_counted = note.write(&stops.saturating_add(1).to_string()).is_ok();
    Ok((stops < MAX_BLOCKS && (is_counted || !follows_a_block)).then(|| reasons.join("\n\n")))
}

/// A task that cannot be judged holds nobody back: `finish` will name what is wrong with it.
fn unfinished(
    project: &Project,
    reader: &Reader<'_>,
    sessions: &Directory,
    id: &TaskId,
) -> Option<String> {
    let sessions = sessions.sessions_of(id.as_str()).ok()?;
    if sessions.current().is_some_and(|session| session.status == session::Status::Blocked) {
        return None;
    }
    let task = Task::with_sessions(project, id, sessions).ok()?;
    let assessment = judge::assess(&reader.facts(&task).ok()?);
    let next = assessment.next.as_ref().filter(|next| next.actor == Role::Agent)?;
    assessment.failed().next()?;

    let mut lines = vec![format!("{id} has changes, and is not finished:")];
    for gate in assessment.failed() {
        // `finish` makes these by itself.
        if gate.verdict.is_pending && gate.id != gates::VALIDATION {
            continue;
        }
        let detail = text::one_line(text::cut(&gate.verdict.detail, DETAIL_BYTES));
        let remedy = gate.verdict.remedy.as_ref().filter(|_| gate.id == gates::SCOPE);
        let remedy = remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default();
        lines.push(format!("- {}: {detail}{remedy}", gate.id));
    }
    let first = next.first.as_ref().map(|work| format!("{work}, then ")).unwrap_or_default();
    lines.push(format!("Next: {first}run `{}`", next.command));
    lines.push(format!(
        "If it cannot be done as approved, say why with `{}`, and stop.",
        Step::Block(id.clone())
    ));
    Some(lines.join("\n"))
}
