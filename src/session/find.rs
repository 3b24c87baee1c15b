//! Finding sessions. One that cannot be read is named, and hides no other.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Error, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::{FILE, Session};
use crate::base::error::refuse;
use crate::base::git::Stamp;
use crate::base::ids::{self, TaskId};
use crate::base::order::{self, Order};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store::cache::{self, Memo};
use crate::base::store::{self, Transaction};

/// Roughly what it costs a command, which lists the sessions several times, to read one.
const READING: Duration = Duration::from_micros(100);

/// All sessions, by id.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub(crate) sessions: Vec<Session>,
    pub(crate) unreadable: Vec<Error>,
}

pub(crate) fn list(project: &Project) -> Result<Listing> {
    let mut listing = Listing::default();
    for folder in store::folders_in(&project.layout.sessions)? {
        match read(&folder) {
            Ok(session) => listing.sessions.extend(session),
            Err(error) => listing.unreadable.push(error),
        }
    }
    Ok(listing)
}

/// The session with this id, or else the one that this task id stands for.
pub(crate) fn resolve(project: &Project, name: &str) -> Result<Session> {
    let folder = project.layout.sessions.join(name);
    let is_one_component = folder.file_name() == Some(name);
    if is_one_component
        && !folder.is_symlink()
        && let Some(session) = read(&folder)?
    {
        return Ok(session);
    }
    let sessions = TaskSessions::of(project, name)?;

    let contenders = sessions.contenders();
    match (contenders.as_slice(), sessions.current()) {
        ([_, _, ..], _) => {
            let ids: Vec<_> = contenders.iter().map(|session| session.id.as_str()).collect();
            refuse!(Conflict, "{name} has several open sessions: {}", ids.join(", "); "name one of them by its id")
        }
        (_, Some(session)) => Ok(session.clone()),
        (_, None) => refuse!(
            NotFound,
            "there is no session {name}, and no task of that name has one";
            "see `{}`, or run `{}`", Step::ListSessions, Step::StartSession { task: name.into() }
        ),
    }
}

/// The sessions folder, of which only what is not known to be closed has been read.
#[derive(Debug, Default)]
pub(crate) struct Directory {
    folder: Utf8PathBuf,
    /// The name of each session that is known to be closed, and a hash of its task's id.
    closed: Vec<(String, u64)>,
    read: HashMap<TaskId, Vec<Session>>,
    unreadable: Vec<String>,
}

impl Directory {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let mut directory = Self { folder: project.layout.sessions.clone(), ..Self::default() };
        let mut memo = closed_sessions(project);
        // A closed session stays so, unless it is committed and git puts back an earlier state.
        let may_be_committed = !directory.folder.join(".gitignore").exists();
        for name in store::folder_names_in(&directory.folder)? {
            let stamp =
                may_be_committed.then(|| Stamp::at(&directory.folder.join(&name).join(FILE)));
            if let Some(task) = memo.get((&name, stamp)) {
                directory.closed.push((name, task));
                continue;
            }
            let is_settled = stamp.is_none_or(Stamp::is_settled);
            match read(&directory.folder.join(&name)) {
                Ok(Some(session)) => {
                    if is_settled && !session.is_open() {
                        memo.put((&name, stamp), cache::hash(session.task()), READING);
                    }
                    directory.read.entry(session.task()).or_default().push(session);
                }
                Ok(None) => {}
                Err(_) => directory.unreadable.push(name),
            }
        }
        memo.save();
        Ok(directory)
    }

    /// The tasks that have an open session.
    pub(crate) fn open_tasks(&self) -> impl Iterator<Item = TaskId> {
        let open = self.read.iter().filter(|(_, sessions)| sessions.iter().any(Session::is_open));
        order::distinct(open.map(|(task, _)| task.clone())).into_iter()
    }

    /// Why each session that cannot be read cannot.
    pub(crate) fn errors(&self) -> impl Iterator<Item = Error> {
        self.unreadable.iter().filter_map(|name| read(&self.folder.join(name)).err())
    }

    /// Fails if a session that may be the task's cannot be read.
    pub(crate) fn sessions_of(&self, task: &str) -> Result<TaskSessions> {
        let (id, slug) = (TaskId::for_label(task), ids::slug(task).unwrap_or_default());
        let hash = cache::hash(&id);
        let closed = self.closed.iter().filter(|closed| closed.1 == hash).map(|closed| &closed.0);
        let mut sessions = self.read.get(&id).cloned().unwrap_or_default();
        for folder in closed.chain(&self.unreadable).map(|name| self.folder.join(name)) {
            match read(&folder) {
                Ok(session) => sessions.extend(session.filter(|session| session.task() == id)),
                Err(error) if may_belong(&folder, task, &slug) => return Err(error),
                Err(_) => {}
            }
        }
        sessions.order_by(|a, b| a.id.cmp(&b.id));
        Ok(TaskSessions(sessions))
    }
}

/// A new session may get the name of a closed one that was deleted.
pub(super) fn forget_closed(project: &Project, tx: &mut Transaction, name: &str) -> Result<()> {
    let mut memo = closed_sessions(project);
    memo.get((name, None::<Stamp>)).map_or(Ok(()), |_| tx.remove(&memo.file()))
}

fn closed_sessions(project: &Project) -> Memo<u64> {
    Memo::new(project.layout.cache(), "closed-sessions")
}

/// One task's sessions, by id.
#[derive(Clone, Debug, Default)]
pub(crate) struct TaskSessions(Vec<Session>);

impl TaskSessions {
    /// Fails if a session that may be the task's cannot be read.
    pub(crate) fn of(project: &Project, task: &str) -> Result<Self> {
        Directory::read(project)?.sessions_of(task)
    }

    pub(crate) fn all(&self) -> &[Session] {
        &self.0
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &Session> {
        self.0.iter().filter(|session| session.is_open())
    }

    /// The open sessions that could be "the" session: experiments count only when they are alone.
    pub(crate) fn contenders(&self) -> Vec<&Session> {
        let governed = self.open().any(|session| !session.ephemeral);
        self.open().filter(|session| session.ephemeral != governed).collect()
    }

    /// The session to work in: the last open one, else the last closed one.
    pub(crate) fn current(&self) -> Option<&Session> {
        let last_closed =
            || self.0.iter().max_by_key(|s| (s.updated_at.instant(), s.id.len(), &s.id));
        self.contenders().pop().or_else(last_closed)
    }
}

impl FromIterator<Session> for TaskSessions {
    fn from_iter<I: IntoIterator<Item = Session>>(sessions: I) -> Self {
        Self(sessions.into_iter().collect())
    }
}

fn read(folder: &Utf8Path) -> Result<Option<Session>> {
    let text = store::read_text(&folder.join(FILE))?;
    text.map(|text| Session::parse(folder, &text)).transpose()
}

/// Judges an unreadable session by its folder's name and by what is left of its text.
fn may_belong(folder: &Utf8Path, task: &str, slug: &str) -> bool {
    let undated = folder.file_name().and_then(|name| name.get("YYYY-MM-DD-".len()..));
    let rest = undated.and_then(|name| name.strip_prefix(slug));
    let text = store::read_text(&folder.join(FILE)).ok().flatten().unwrap_or_default();
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        || text.contains(&format!("\"{task}\""))
}
