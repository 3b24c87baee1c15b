//! What `learn` and `recall` commands take from the task at hand, so that nobody has to type it.

use anyhow::Result;

use crate::contract::Brief;
use crate::error::refuse;
use crate::ids::TaskId;
use crate::project::Project;
use crate::task::Task;
use crate::{session, text};

/// The task that has an open session, if there is exactly one.
pub(in crate::cli) fn only_open_task(project: &Project) -> Result<String> {
    let sessions = session::list(project)?.sessions;
    let open = sessions.iter().filter(|session| session.is_open() && !session.ephemeral);
    match text::tidy_list(open.map(|session| &session.task_id)).as_slice() {
        [task] => Ok(task.clone()),
        [] => refuse!("no task is open"; "name one with --task"),
        tasks => {
            refuse!("several tasks are open: {}", text::some_of(tasks, 10); "name one with --task")
        }
    }
}

pub(in crate::cli) fn brief_of(project: &Project, task: &str) -> Result<Option<Brief>> {
    let contract = Task::load(project, &TaskId::for_label(task))?.contract;
    Ok(contract.map(|contract| contract.brief))
}
