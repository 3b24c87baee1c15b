//! A session's handoff, with what its contract knows, and kept where it travels with the branch.

use anyhow::Result;

use crate::base::project::Project;
use crate::base::{secrets, store};
use crate::session::{self, Handoff};
use crate::task::Task;

/// `name` is a session or a task. The contract's goal stands in where the session's plan has none.
pub(crate) fn handoff(project: &Project, name: &str) -> Result<Handoff> {
    let session = session::resolve(project, name)?;
    let mut handoff = session.handoff()?;
    // A handoff is of use even where the contract cannot be read.
    let contract = Task::load(project, &session.task()).ok().and_then(|task| task.contract);
    handoff.goal = handoff.goal.or(contract.map(|contract| contract.brief.goal));
    Ok(handoff)
}

/// The saved handoff of a task that has no session in this checkout.
pub(crate) fn saved_handoff(project: &Project, name: &str) -> Result<Option<String>> {
    match name.parse().ok().and_then(|id| Task::load(project, &id).ok()) {
        Some(task) if task.sessions.all().is_empty() => {
            store::read_text(&task.files.handoff_path())
        }
        _ => Ok(None),
    }
}

/// Writes the handoff beside the contract, over any earlier one, and gives its path too.
pub(crate) fn save_handoff(project: &Project, name: &str) -> Result<(Handoff, String)> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, &session::resolve(project, name)?.task())?;
    task.planned()?;
    let handoff = handoff(project, name)?;
    let (path, page) = (task.files.handoff_path(), handoff.markdown());
    secrets::refuse_in("the handoff", &page)?;
    tx.write_text(&path, &page)?;
    tx.commit()?;
    Ok((handoff, project.relative(&path)))
}
