//! Deleting old working memory, and nothing that must last.

use anyhow::Result;
use serde::Serialize;

use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store::Transaction;
use crate::proof::log_folder;
use crate::session::{self, Session, Status};
use crate::task::contract::Closure;
use crate::task::{Stage, Task};

const SECONDS_A_DAY: i64 = 86_400;

#[derive(Debug)]
pub(crate) struct Prune<'a> {
    pub(crate) keep_days: u32,
    pub(crate) statuses: &'a [Closure],
    pub(crate) dry_run: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Pruned {
    pub(crate) dry_run: bool,
    pub(crate) sessions: Vec<String>,
    /// What could not be read, and was kept.
    pub(crate) warnings: Vec<String>,
}

pub(crate) fn prune(project: &Project, request: &Prune<'_>) -> Result<Pruned> {
    let mut tx = project.transaction()?;
    let listing = session::list(project)?;
    let mut warnings: Vec<_> =
        listing.unreadable.iter().map(|error| project.describe(error)).collect();
    let now = project.now().instant().map_or(0, jiff::Timestamp::as_second);
    let is_due = |session: &&Session| {
        let closure = match session.status {
            Status::Done => Closure::Done,
            Status::Dropped => Closure::Dropped,
            Status::Active | Status::Blocked => return false,
        };
        let age = session.updated_at.instant().map(|updated| now - updated.as_second());
        request.statuses.contains(&closure)
            && age.is_some_and(|age| age >= i64::from(request.keep_days) * SECONDS_A_DAY)
    };
    let mut pruned = Vec::new();
    let with_sessions = |(_, task): &(TaskId, Result<Task>)| {
        !task.as_ref().is_ok_and(|t| t.sessions.all().is_empty())
    };
    for (id, task) in Task::load_all(project, listing.sessions)?.filter(with_sessions) {
        match task {
            Ok(task) => {
                let due: Vec<_> = task.sessions.all().iter().filter(is_due).collect();
                remove(project, &mut tx, &task, &due)?;
                pruned.extend(due.iter().map(|session| session.id.clone()));
            }
            Err(error) => warnings
                .push(format!("the sessions of {id} are kept: {}", project.describe(&error))),
        }
    }
    if !request.dry_run {
        tx.commit()?;
    }
    pruned.order();
    Ok(Pruned { dry_run: request.dry_run, sessions: pruned, warnings })
}

/// What only these sessions know of the brief, its approval and the decision moves beside the contract.
fn remove(project: &Project, tx: &mut Transaction, task: &Task, due: &[&Session]) -> Result<()> {
    let takes_current =
        task.sessions.current().is_some_and(|current| due.iter().any(|s| s.id == current.id));
    if let (Some(contract), Stage::Closed(closure), true) =
        (&task.contract, task.stage(), takes_current)
    {
        let mut contract = contract.clone();
        contract.closed_as = Some(closure);
        task.files.save(tx, &contract)?;
    }
    for session in due {
        let has_receipt =
            task.receipt.as_ref().is_some_and(|receipt| receipt.session_id == session.id);
        let from_php =
            task.contract.as_ref().is_some_and(crate::task::contract::Contract::is_from_php);
        for file in session.lasting_files()?.iter().filter(|_| from_php || !has_receipt) {
            task.files.keep(tx, &session.id, file)?;
        }
        tx.remove(&session.folder)?;
    }
    if !due.is_empty() && due.len() == task.sessions.all().len() {
        tx.remove(&log_folder(project, &task.id))?;
    }
    Ok(())
}
