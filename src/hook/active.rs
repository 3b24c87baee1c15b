//! The tasks that an agent may be working on in this worktree.

use anyhow::{Context, Result};

use crate::base::env;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::task::{self, Stage, Task};

pub(super) type Tasks = Box<dyn Iterator<Item = Result<Task>>>;

/// The task that `AGENT_LOOP_TASK` names.
pub(super) fn named() -> Result<Option<TaskId>> {
    let id = env::var("AGENT_LOOP_TASK").map(|id| id.trim().parse::<TaskId>());
    id.transpose().context("AGENT_LOOP_TASK")
}

/// The named task, else those of this checkout, as far as they can still take work.
///
/// Their sessions may be left out: load a task anew to look at those.
pub(super) fn tasks(project: &Project) -> Result<Tasks> {
    let candidates: Tasks = match named()? {
        Some(id) => {
            let is_over = |task: &Task| task.is_over(project, project.git().as_ref());
            let task = Some(Task::load(project, &id));
            Box::new(task.filter(|task| !task.as_ref().is_ok_and(is_over)).into_iter())
        }
        None => Box::new(task::own_tasks(project)?),
    };
    let project = project.clone();
    let takes_work = move |task: &Task| match task.stage() {
        Stage::Open => task.closure().is_none() && !task.is_dormant(&project),
        Stage::Finished => true,
        Stage::Unknown | Stage::Closed(_) => false,
    };
    Ok(Box::new(candidates.filter(move |task| task.as_ref().map_or(true, &takes_work))))
}
