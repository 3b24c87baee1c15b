//! The tasks that an agent may be working on in this worktree.

use std::cell::OnceCell;
use std::cmp::Reverse;

use anyhow::{Context, Result};

use crate::base::env;
use crate::base::git::Git;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::session::{self, TaskSessions};
use crate::task::contract::{self, Contract, ContractFiles};
use crate::task::{Stage, Task};

/// The task that `AGENT_LOOP_TASK` names.
pub(super) fn named() -> Result<Option<TaskId>> {
    let id = env::var("AGENT_LOOP_TASK").map(|id| id.trim().parse::<TaskId>());
    id.transpose().context("AGENT_LOOP_TASK")
}

/// The named task, else those of this checkout that can still take work, the latest contract first.
///
/// Each is read only when it is asked for, so the first answer costs the same in any project.
/// Their sessions may be left out: load a task anew to look at those.
pub(super) fn tasks(project: &Project) -> Result<impl Iterator<Item = Result<Task>>> {
    let named = named()?;
    let mut ids = named.clone().map_or_else(|| contract::tasks(project), |id| Ok(vec![id]))?;
    ids.sort_by_cached_key(|id| {
        let contract = ContractFiles::of(project, id).contract_path();
        Reverse(contract.metadata().and_then(|file| file.modified()).ok())
    });
    let others = named.is_none().then_some(ids.clone());
    let others = others.into_iter().flat_map(|known| only_in_sessions(project, &known));
    let (git, is_named) = (OnceCell::new(), named.is_some());
    let tasks = ids.into_iter().chain(others).map(|id| load(project, &id));
    let is_active =
        move |task: &Task| takes_work(project, &git, task) && (is_named || task.is_own(project));
    Ok(tasks.filter(move |task| task.as_ref().map_or(true, &is_active)))
}

fn only_in_sessions(project: &Project, known: &[TaskId]) -> Vec<TaskId> {
    let sessions = session::list(project).unwrap_or_default().sessions;
    let open = sessions.iter().filter(|session| session.is_open()).map(session::Session::task);
    open.filter(|id| !known.contains(id)).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Our own contracts tell their stage without the sessions, of which there may be thousands.
fn load(project: &Project, id: &TaskId) -> Result<Task> {
    let task = Task::with_sessions(project, id, TaskSessions::default())?;
    if task.contract.as_ref().is_none_or(Contract::is_from_php) {
        return Task::load(project, id);
    }
    Ok(task)
}

fn takes_work(project: &Project, git: &OnceCell<Option<Git>>, task: &Task) -> bool {
    match task.stage() {
        Stage::Open => task.closure().is_none() && !task.is_dormant(project),
        Stage::Finished => {
            let git = git.get_or_init(|| project.git());
            task.spent_on(project, git.as_ref()).is_ok_and(|branch| branch.is_none())
        }
        Stage::Unknown | Stage::Closed(_) => false,
    }
}
