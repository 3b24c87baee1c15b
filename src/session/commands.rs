//! The changes to a session that need nothing but the session, each as one transaction.

use anyhow::Result;
use serde::Serialize;

use super::{Note, NoteKind, Opening, Session, resolve};
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::store::Transaction;

#[derive(Debug, Serialize)]
pub(crate) struct Noted {
    pub(crate) session_id: String,
    pub(crate) path: String,
}

pub(crate) fn start(project: &Project, opening: &Opening<'_>) -> Result<Session> {
    let mut tx = project.transaction()?;
    let session = Session::start(project, &mut tx, opening)?;
    tx.commit()?;
    Ok(session)
}

pub(crate) fn claim(
    project: &Project,
    name: &str,
    by: &Actor,
    base_commit: Option<&str>,
    force: bool,
) -> Result<Session> {
    Ok(update(project, name, |session, tx| {
        session.claim(tx, by, base_commit, force, project.now())
    })?
    .0)
}

pub(crate) fn checkpoint(project: &Project, name: &str, note: Note<'_>) -> Result<Noted> {
    note.check()?;
    let (session, file) =
        update(project, name, |session, tx| session.add_checkpoint(tx, note, project.now()))?;
    Ok(Noted { session_id: session.id, path: project.relative(&file) })
}

pub(crate) fn record(
    project: &Project,
    name: &str,
    kind: NoteKind,
    note: Note<'_>,
) -> Result<Noted> {
    note.check()?;
    let (session, file) =
        update(project, name, |session, tx| session.add_note(tx, kind, note, project.now()))?;
    Ok(Noted { session_id: session.id, path: project.relative(&file) })
}

fn update<T>(
    project: &Project,
    name: &str,
    change: impl FnOnce(&mut Session, &mut Transaction) -> Result<T>,
) -> Result<(Session, T)> {
    let mut tx = project.transaction()?;
    let mut session = resolve(project, name)?;
    let result = change(&mut session, &mut tx)?;
    tx.commit()?;
    Ok((session, result))
}
