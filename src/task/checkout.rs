//! Whose task it is. Contracts travel with branches, so each checkout notes the tasks that are its own.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Contract, Task};
use crate::base::git::Git;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::store::{IGNORE_ALL, Transaction};
use crate::session::{Session, TaskSessions};

impl Task {
    /// Makes the task this checkout's own.
    pub(crate) fn take_up(&self, project: &Project, tx: &mut Transaction) -> Result<()> {
        tx.create(&project.layout.cache().join(".gitignore"), IGNORE_ALL)?;
        tx.create(&marker(project, &self.id), "").map(drop)
    }

    /// When this checkout planned the task or took it up, by the file system's clock.
    pub(crate) fn taken_up_at(&self, project: &Project) -> Option<std::time::SystemTime> {
        marker(project, &self.id).metadata().ok()?.modified().ok()
    }

    /// Whether this checkout planned the task or took it up.
    pub(crate) fn is_own(&self, project: &Project) -> bool {
        if marker(project, &self.id).exists() {
            return true;
        }
        let Some(git) = project.git() else { return true };
        // The PHP tool knows no other owner than an open session.
        let is_from_php = self.contract.as_ref().is_none_or(Contract::is_from_php);
        let began_here = |session: &Session| {
            (is_from_php && session.is_open()) || !is_committed(project, &git, session)
        };
        TaskSessions::of(project, self.id.as_str()).is_ok_and(|s| s.all().iter().any(began_here))
    }

    /// Who planned the task, if that was not `me` and nothing in this checkout works on it.
    pub(crate) fn other_owner(&self, project: &Project, me: Option<&Actor>) -> Option<&str> {
        let planner = self.contract.as_ref()?.planned_by.as_deref()?;
        let is_anothers = self.open_session().is_none()
            && !self.is_own(project)
            && project.actor_if_known(me)?.as_str() != planner;
        is_anothers.then_some(planner)
    }

    /// Whether the task's contract is on another branch, and only its session stayed behind.
    pub(crate) fn is_dormant(&self, project: &Project) -> bool {
        self.contract.is_none() && marker(project, &self.id).exists()
    }
}

fn marker(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.cache().join("own-tasks").join(task.as_str())
}

fn is_committed(project: &Project, git: &Git, session: &Session) -> bool {
    let in_head =
        || git.file_at(git.commit("HEAD").ok()??, &project.relative(&session.file())).ok()?;
    in_head().is_some()
}
