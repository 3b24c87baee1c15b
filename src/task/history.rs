//! Telling the tasks that still matter from those that are over, without reading the latter.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Error, Result};
use jiff::Timestamp;

use super::Task;
use crate::base::git::Stamp;
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store::{self, cache::Memo};
use crate::session::Directory;

/// Roughly what it takes to read a task, and to look for its receipt on the base branch.
const READING: Duration = Duration::from_micros(200);

/// A project's tasks, whoever owns them.
#[derive(Debug, Default)]
pub(crate) struct Current {
    /// Those that are not over, by id. One that cannot be read hides no other.
    pub(crate) tasks: Vec<(TaskId, Result<Task>)>,
    pub(crate) unreadable_sessions: Vec<Error>,
    /// Those that are over and have a receipt, each with the second in which it closed.
    pub(super) finished: Vec<(i64, TaskId)>,
}

impl Current {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let (sessions, git) = (Directory::read(project)?, project.git());
        let in_session: BTreeSet<_> = sessions.open_tasks().collect();
        let contracts = project.layout.contracts();
        let names = store::folder_names_in(&contracts)?.into_iter();
        let others = names.filter_map(|name| TaskId::try_from(name).ok());
        let ids = others.filter(|id| !in_session.contains(id)).chain(in_session.iter().cloned());

        let mut current =
            Self { unreadable_sessions: sessions.errors().collect(), ..Self::default() };
        let mut over = Memo::<Option<i64>>::new(project.layout.cache(), "tasks-that-are-over");
        for id in ids {
            // We and git both replace a file whole, which changes the stamp of its folder.
            let stamp = Stamp::at(&contracts.join(id.as_str()));
            let is_idle = !in_session.contains(&id);
            let closed_at = if let Some(known) = over.get((&id, stamp)).filter(|_| is_idle) {
                known
            } else {
                let is_settled = stamp.is_settled();
                let own = sessions.sessions_of(id.as_str());
                match own.and_then(|own| Task::with_sessions(project, &id, own)) {
                    Ok(task) if task.is_over(project, git.as_ref()) => {
                        let closed_at = task.receipt.and_then(|r| r.closed_at.instant());
                        let closed_at = closed_at.map(Timestamp::as_second);
                        if is_settled {
                            over.put((&id, stamp), closed_at, READING);
                        }
                        closed_at
                    }
                    task => {
                        current.tasks.push((id, task));
                        continue;
                    }
                }
            };
            current.finished.extend(closed_at.map(|second| (second, id)));
        }
        over.save();
        current.tasks.order_by(|a, b| a.0.cmp(&b.0));
        Ok(current)
    }
}
