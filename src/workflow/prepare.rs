//! What a task needs before work: an approval that holds, a session and a briefing.

use anyhow::Result;
use serde::Serialize;

use super::briefing;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::step::{Ask, Step};
use crate::base::store::Transaction;
use crate::judge::briefing::{approval, folder, needs_compiling};
use crate::session::{self, Session};
use crate::task::Task;
use crate::task::contract::Approval;

/// `workflow start`.
#[derive(Debug)]
pub(crate) struct Opening<'a> {
    /// Empty for a task with an approved brief, whose scope stands in.
    pub(crate) files: Vec<String>,
    pub(crate) by: Option<&'a Actor>,
    pub(crate) base_commit: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Started {
    pub(crate) task_id: TaskId,
    pub(crate) session_id: String,
    /// The folder of the briefing.
    pub(crate) briefing: String,
}

/// Opens a session and compiles a briefing: for the given files, or else for the approved brief.
pub(crate) fn start(project: &Project, id: &TaskId, opening: &Opening<'_>) -> Result<Started> {
    let session_id = if opening.files.is_empty() {
        let task = Task::load(project, id)?;
        if task.contract.is_none() {
            refuse!(NotFound, "{id} has no brief to start from"; "name its files with --file, or run `{}`", Step::Plan { task: id.clone(), by: None });
        }
        ensure_approved(project, &task)?;
        resume(project, id, opening.by)?
            .open_session()
            .map(|session| session.id.clone())
            .unwrap_or_default()
    } else {
        let by = project.actor(opening.by)?;
        let mut tx = project.transaction()?;
        let (task, by, base_commit) = (id.as_str(), Some(by.as_str()), opening.base_commit);
        let session = Session::start(
            project,
            &mut tx,
            &session::Opening { task, by, base_commit, ..Default::default() },
        )?;
        briefing::compile_for_files(project, &mut tx, id, &opening.files)?;
        tx.commit()?;
        session.id
    };
    Ok(Started {
        task_id: id.clone(),
        session_id,
        briefing: project.relative(&folder(project, id)),
    })
}

/// Re-makes an approved task's session and briefing where they are missing, and reads the task anew.
pub(super) fn resume(project: &Project, id: &TaskId, by: Option<&Actor>) -> Result<Task> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    task.take_up(project, &mut tx)?;
    stage_missing(project, &mut tx, &task, by)?;
    tx.commit()?;
    Task::load(project, id)
}

pub(super) fn stage_missing(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    by: Option<&Actor>,
) -> Result<()> {
    ensure_session(project, tx, task, by)?;
    if needs_compiling(project, task) {
        briefing::compile(project, tx, task.planned()?, &task.contract_path)?;
    }
    Ok(())
}

pub(super) fn ensure_session(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    by: Option<&Actor>,
) -> Result<()> {
    if task.open_session().is_none() {
        task.take_up(project, tx)?;
        let by = by.map(Actor::as_str).or(task.planned()?.planned_by.as_deref());
        Session::start(
            project,
            tx,
            &session::Opening { task: task.id.as_str(), by, ..Default::default() },
        )?;
    }
    Ok(())
}

/// Refuses unless the task may be worked on under its current revision.
pub(crate) fn ensure_approved(project: &Project, task: &Task) -> Result<()> {
    let (id, revision) = (&task.id, task.planned()?.revision);
    ensure_not_over(project, task)?;
    if let Some(rejection) = task.planned()?.rejection() {
        refuse!(NotApproved, "{id}: {rejection}"; "plan it again with `{}`", Step::Plan { task: id.clone(), by: None });
    }
    let approvals = task.policy(project)?.approvals;
    let unsigned = task.planned()?.signature_fault(project, approvals);
    let fault = match (approval(project, task), unsigned) {
        (Approval::Candidate, _) => "is not approved".into(),
        (Approval::Broken, _) => "is not as it was approved".into(),
        (_, Some(fault)) => format!("has an approval that {fault}"),
        (_, None) => return Ok(()),
    };
    refuse!(
        NotApproved,
        "revision {revision} of {id} {fault}";
        "ask a person to run `{}`", approvals.approval_of(id)
    )
}

pub(super) fn ensure_not_over(project: &Project, task: &Task) -> Result<()> {
    let id = &task.id;
    let fault = match (task.closure(), task.spent_on(project, project.git().as_ref())?) {
        (Some(closure), _) => format!("was closed as {closure}"),
        (None, Some(branch)) => format!("has its receipt on {branch}, so its approval is spent"),
        (None, None) => return Ok(()),
    };
    refuse!(Conflict, "revision {} of {id} {fault}", task.revision(); "make a new revision with `{}`", Step::Amend(id.clone(), Ask::Renewal))
}
