//! What people and agents report into a session, bound to the revision and code it is about.

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::record::{Evidence, Learning, LearningDecision, Outcome, version_one};
use crate::base::secrets;
use crate::session;
use crate::task::{Observer, Task, Work};

/// A result that someone else saw.
#[derive(Debug)]
pub(crate) struct Reported<'a> {
    pub(crate) revision: u32,
    pub(crate) command: &'a str,
    pub(crate) status: Outcome,
    pub(crate) exit_code: u32,
    pub(crate) duration_ms: Option<u64>,
    pub(crate) by: Option<&'a Actor>,
    pub(crate) note: Option<&'a str>,
}

/// Appends reported evidence. Says too whether the brief asks for that command.
pub(crate) fn record_reported(
    project: &Project,
    session: &str,
    reported: &Reported<'_>,
) -> Result<(Evidence, bool)> {
    let Reported { revision, exit_code, .. } = *reported;
    if reported.status == Outcome::Passed && exit_code != 0 {
        refuse!(Invalid, "a command that exits with {exit_code} has not passed"; "record it with --status failed");
    }
    secrets::refuse_in("the command", reported.command)?;
    secrets::refuse_in("the note", reported.note.unwrap_or_default())?;
    let mut tx = project.transaction()?;
    let session = session::resolve(project, session)?;
    session.ensure_open()?;
    let task = Task::load(project, &session.task())?;
    let contract = task.planned()?;
    if revision > contract.revision {
        refuse!(NotFound, "{} has no revision {revision}", task.id; "its current one is {}", contract.revision);
    }
    let observer = Observer::new(project);
    let by = reported.by.cloned().or_else(|| Project::default_actor(observer.git.as_ref()));
    let evidence = Evidence {
        task_id: session.task_id.clone(),
        revision,

        status: reported.status,
        exit_code,
        duration_ms: reported.duration_ms,
        recorded_by: by.map(|actor| actor.to_string()),
        note: reported.note.map(String::from),

        snapshot: Work::observe(&observer, &task).ok().map(|work| work.snapshot),
        ..Evidence::new(reported.command, project.now())
    };
    session.add_evidence(&mut tx, &evidence)?;
    tx.commit()?;
    let is_required = contract.commands_under(&project.config.policy).contains(&evidence.command);
    Ok((evidence, is_required))
}

pub(crate) fn decide_learning(
    project: &Project,
    session: &str,
    learning: Learning,
    by: &Actor,
    reason: Option<&str>,
) -> Result<LearningDecision> {
    let mut tx = project.transaction()?;
    let session = session::resolve(project, session)?;
    let task = Task::load(project, &session.task())?;
    let decision = LearningDecision {
        task_id: session.task_id.clone(),
        ..decision(project, &task, learning, by, reason)
    };
    session.decide_learning(&mut tx, &decision)?;
    tx.commit()?;
    Ok(decision)
}

pub(super) fn decision(
    project: &Project,
    task: &Task,
    learning: Learning,
    by: &Actor,
    reason: Option<&str>,
) -> LearningDecision {
    LearningDecision {
        schema_version: version_one(),
        task_id: task.id.to_string(),
        decision: learning,
        decided_by: by.to_string(),
        reason: reason.map(String::from),
        decided_at: project.now(),
        revision: Some(task.revision()),
    }
}
