//! What `learn` and `recall` commands take from the task at hand, so that nobody has to type it.

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::text;
use crate::recall::{self, Compiled};
use crate::session;
use crate::task::Task;
use crate::task::contract::Contract;

/// The task that has an open session, if there is exactly one.
pub(in crate::cli) fn only_open_task(project: &Project) -> Result<String> {
    let sessions = session::list(project)?.sessions;
    let open = sessions.iter().filter(|session| session.is_open() && !session.ephemeral);
    match text::tidy_list(open.map(|session| &session.task_id)).as_slice() {
        [task] => Ok(task.clone()),
        [] => refuse!(NotFound, "no task is open"; "name one with --task"),
        tasks => {
            refuse!(Conflict, "several tasks are open: {}", text::some_of(tasks, 10); "name one with --task")
        }
    }
}

/// The files and tags of the task's brief, else of its briefing; `None` if it has neither.
pub(in crate::cli) fn subject_of(project: &Project, id: &str) -> Result<Option<recall::Task>> {
    match Task::load(project, &TaskId::for_label(id))?.contract {
        Some(Contract { brief, .. }) => {
            let (id, files, tags) = (id.to_owned(), brief.scope, brief.tags);
            Ok(Some(recall::Task { id, files, tags, ..recall::Task::default() }))
        }
        None => Compiled::read(&recall::folder_of(project, id))?.map(|it| it.subject()).transpose(),
    }
}
