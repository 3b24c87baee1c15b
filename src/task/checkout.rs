//! Whose task it is. Contracts travel with branches, so each checkout notes the tasks that are its own.
//!
//! A note is an empty file. Those of tasks that are over move aside, so that the rest can be listed.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::rc::Rc;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Contract, ContractFiles, Current, Task};
use crate::base::git::Git;
use crate::base::ids::{Actor, TaskId};
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store::{self, IGNORE_ALL, Transaction};
use crate::session::{Directory, Session, TaskSessions};

const OWN: &str = "own-tasks";
const PAST: &str = "past-tasks";
/// This many tasks are read quickly enough, so their markers stay where they are.
const FEW_TASKS: usize = 8;

/// This checkout's tasks that are not over, the latest contract first. Their sessions may be left out.
///
/// Each is read only when it is asked for, and the cost does not grow with the finished ones.
pub(crate) fn own_tasks(project: &Project) -> Result<impl Iterator<Item = Result<Task>> + use<>> {
    let names = store::file_names_in(&project.layout.cache().join(OWN))?;
    let mut marked: Vec<TaskId> = names.iter().filter_map(|name| name.parse().ok()).collect();
    marked.order_by_cached_key(|id| {
        let contract = ContractFiles::of(project, id).contract_path();
        (Reverse(contract.metadata().and_then(|file| file.modified()).ok()), id.clone())
    });
    let (project, sessions) = (project.clone(), OnceCell::new());
    let search = Rc::new(Search { git: project.git(), project, sessions, marked });
    let others = std::iter::once(search.clone()).flat_map(|search| search.unmarked());
    let marked = search.marked.clone().into_iter().filter_map(move |id| search.marked(&id));
    Ok(marked.chain(others))
}

struct Search {
    project: Project,
    git: Option<Git>,
    sessions: OnceCell<Directory>,
    marked: Vec<TaskId>,
}

impl Search {
    fn marked(&self, id: &TaskId) -> Option<Result<Task>> {
        let project = &self.project;
        // Our own contracts tell their stage without the sessions.
        let task = match Task::with_sessions(project, id, TaskSessions::default()) {
            Ok(task) if task.contract.as_ref().is_none_or(Contract::is_from_php) => self.load(id),
            task => task,
        };
        if !task.as_ref().is_ok_and(|task| task.is_over(project, self.git.as_ref())) {
            return Some(task);
        }
        if self.marked.len() > FEW_TASKS {
            // It only saves time, and a hook must not wait for the lock.
            let _ = move_aside(project, id);
        }
        None
    }

    /// Those that are its own with no marker: outside git, begun by the PHP tool or an earlier
    /// release, or from before the cache was deleted.
    fn unmarked(&self) -> Vec<Result<Task>> {
        let project = &self.project;
        let is_unmarked = |id: &TaskId| !self.marked.contains(id);
        let mut tasks: Vec<_> = if self.git.is_some() && project.layout.cache().join(OWN).is_dir() {
            self.sessions().open_tasks().filter(is_unmarked).map(|id| self.load(&id)).collect()
        } else {
            let current = Current::read(project).unwrap_or_default().tasks.into_iter();
            current.filter(|(id, _)| is_unmarked(id)).map(|(_, task)| task).collect()
        };
        let counts =
            |task: &Task| task.is_own(project) && !task.is_over(project, self.git.as_ref());
        tasks.retain(|task| task.as_ref().map_or(true, counts));
        tasks
    }

    fn load(&self, id: &TaskId) -> Result<Task> {
        Task::with_sessions(&self.project, id, self.sessions().sessions_of(id.as_str())?)
    }

    fn sessions(&self) -> &Directory {
        self.sessions.get_or_init(|| Directory::read(&self.project).unwrap_or_default())
    }
}

fn move_aside(project: &Project, task: &TaskId) -> Result<()> {
    let (own, past) = (marker(project, task), past_marker(project, task));
    [&own, &past].into_iter().try_for_each(|file| store::refuse_links(&project.root, file))?;
    fs_err::create_dir_all(project.layout.cache().join(PAST))?;
    Ok(fs_err::rename(own, past)?)
}

impl Task {
    /// Makes the task this checkout's own.
    pub(crate) fn take_up(&self, project: &Project, tx: &mut Transaction) -> Result<()> {
        tx.create(&project.layout.cache().join(".gitignore"), IGNORE_ALL)?;
        tx.create(&marker(project, &self.id), "").map(drop)
    }

    /// Like [`Self::take_up`], and [`Self::taken_up_at`] becomes now.
    pub(crate) fn take_up_anew(&self, project: &Project, tx: &mut Transaction) -> Result<()> {
        self.take_up(project, tx)?;
        tx.write(&marker(project, &self.id), "")
    }

    /// When this checkout planned the task or took it up, by the file system's clock.
    pub(crate) fn taken_up_at(&self, project: &Project) -> Option<std::time::SystemTime> {
        marker(project, &self.id).metadata().ok()?.modified().ok()
    }

    /// Whether this checkout planned the task or took it up.
    pub(crate) fn is_own(&self, project: &Project) -> bool {
        if is_marked(project, &self.id) {
            return true;
        }
        let Some(git) = project.git() else { return true };
        // The PHP tool knows no other owner than an open session.
        let is_from_php = self.contract.as_ref().is_none_or(Contract::is_from_php);
        let began_here = |session: &Session| {
            (is_from_php && session.is_open()) || !is_committed(project, &git, session)
        };
        self.sessions.all().iter().any(began_here)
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
        self.contract.is_none() && is_marked(project, &self.id)
    }
}

fn marker(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.cache().join(OWN).join(task.as_str())
}

fn past_marker(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.cache().join(PAST).join(task.as_str())
}

fn is_marked(project: &Project, task: &TaskId) -> bool {
    marker(project, task).exists() || past_marker(project, task).exists()
}

fn is_committed(project: &Project, git: &Git, session: &Session) -> bool {
    let in_head =
        || git.file_at(git.commit("HEAD").ok()??, &project.relative(&session.file())).ok()?;
    in_head().is_some()
}
