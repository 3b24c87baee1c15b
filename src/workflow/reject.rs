//! A person turns a candidate down.

use anyhow::Result;
use serde::Serialize;

use super::follow::{self, Event, Remarks};
use super::{discuss, prepare};
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::task::Task;
use crate::task::contract::Status;

#[derive(Debug, Serialize)]
pub(crate) struct Rejected {
    pub(crate) task_id: TaskId,
    pub(crate) revision: u32,
    pub(crate) rejected_by: String,
    pub(crate) reason: String,
    /// The earlier revision whose approval stays in force.
    pub(crate) in_force: Option<u32>,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

/// `revision` is the one that the person read. A rejected amendment gives way to the approval before it.
pub(crate) fn reject(
    project: &Project,
    id: &TaskId,
    by: &Actor,
    reason: &str,
    revision: Option<u32>,
) -> Result<Rejected> {
    let reason = discuss::checked("the reason", reason)?;
    // A person may be asked to confirm, and must not hold the project's lock meanwhile.
    Task::load(project, id)?.policy(project)?.approvals.admit("reject a brief")?;
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    ensure_revision(&task, revision)?;
    prepare::ensure_not_over(project, &task)?;
    let mut contract = task.planned()?.clone();
    if contract.status != Status::Candidate {
        refuse!(
            Conflict,
            "revision {} of {id} is {}, and only a candidate can be rejected", contract.revision, contract.status;
            "to ask for a change, use `{}`", Step::Comment(id.clone())
        );
    }
    contract.reject(by, &reason, project.now());
    discuss::lift_block(project, &mut tx, &task, by)?;

    let (in_force, mut remarks) = (task.approval_in_force(project)?, Remarks::default());
    if let Some(earlier) = &in_force {
        task.files.restore(&mut tx, earlier, &contract)?;
        let is_finished = task.files.receipt()?.is_some_and(|receipt| receipt.is_for(earlier));
        let event = if is_finished { Event::Finished } else { Event::Approved };
        follow::move_card(project, &mut tx, event, earlier, &mut remarks)?;
    } else {
        task.files.save(&mut tx, &contract)?;
    }
    tx.commit()?;
    Ok(Rejected {
        task_id: id.clone(),
        revision: contract.revision,
        rejected_by: by.to_string(),
        reason,
        in_force: in_force.map(|earlier| earlier.revision),
        remarks,
    })
}

/// Refuses a decision on another revision than the one that the person `read`.
pub(super) fn ensure_revision(task: &Task, read: Option<u32>) -> Result<()> {
    let (id, now) = (&task.id, task.planned()?.revision);
    if let Some(read) = read.filter(|read| *read != now) {
        refuse!(Conflict, "{id} is at revision {now}, not at revision {read}"; "read it with `{}`", Step::Show(id.clone()));
    }
    Ok(())
}
