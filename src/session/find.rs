//! Finding sessions. One that cannot be read is named, and hides no other.

use anyhow::{Error, Result};
use camino::Utf8Path;

use super::{FILE, Session};
use crate::base::error::refuse;
use crate::base::ids::{self, TaskId};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store;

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

/// One task's sessions, by id.
#[derive(Clone, Debug, Default)]
pub(crate) struct TaskSessions(Vec<Session>);

impl TaskSessions {
    /// Fails if a session that may be the task's cannot be read.
    pub(crate) fn of(project: &Project, task: &str) -> Result<Self> {
        let (id, slug) = (TaskId::for_label(task), ids::slug(task).unwrap_or_default());
        let mut sessions = Vec::new();
        for folder in store::folders_in(&project.layout.sessions)? {
            match read(&folder) {
                Ok(session) => sessions.extend(session.filter(|session| session.task() == id)),
                Err(error) if may_belong(&folder, task, &slug) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(Self(sessions))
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
