//! Where a path really leads, and which project has a say there.

use anyhow::{Context, Result};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::base::env;
use crate::base::project::Project;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// `path` made absolute, with links followed. It need not exist.
pub(super) fn resolved(path: &Utf8Path) -> Result<Utf8PathBuf> {
    let absolute =
        camino::absolute_utf8(path).with_context(|| format!("cannot tell where `{path}` is"))?;
    Ok(walk(&absolute, MAX_LINKS))
}

/// Each place that `named` may mean in the absolute folder `cwd`: a host may drop `x/..` as
/// text, and the system follows `x` first if it is a link.
pub(super) fn meanings(cwd: &Utf8Path, named: &str) -> Vec<Utf8PathBuf> {
    let mut places = vec![walk(&as_written(cwd, named), MAX_LINKS)];
    if named.contains("..") {
        places.push(walk(&cwd.join(named), MAX_LINKS));
        places.dedup();
    }
    places
}

/// `named` made absolute, with no link followed.
pub(super) fn as_written(cwd: &Utf8Path, named: &str) -> Utf8PathBuf {
    walk(&cwd.join(expanded(named)), 0)
}

/// `named` with a leading `~`, `$HOME` or `$PWD` replaced as a shell would.
pub(super) fn expanded(named: &str) -> Utf8PathBuf {
    let (first, rest) = named.split_once('/').unwrap_or((named, ""));
    let start = match first {
        "~" | "$HOME" | "${HOME}" => env::var("HOME"),
        "$PWD" | "${PWD}" => Some(".".into()),
        _ => None,
    };
    start.map_or_else(|| named.into(), |start| format!("{start}/{rest}").into())
}

/// Resolves `.`, `..` and up to `links` links, also those that lead nowhere yet.
fn walk(path: &Utf8Path, links: usize) -> Utf8PathBuf {
    let mut reached = Utf8PathBuf::new();
    let mut parts = path.components();
    while let Some(part) = parts.next() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir => drop(reached.pop()),
            part => reached.push(part),
        }
        if links > 0
            && let Ok(target) = reached.read_link_utf8()
        {
            reached.pop();
            return walk(&reached.join(target).join(parts.as_path()), links - 1);
        }
    }
    reached
}

pub(crate) fn is_governed(folder: &Utf8Path) -> bool {
    [".agent-loop", "session_plan"].iter().any(|state| folder.join(state).is_dir())
}

/// The project around the absolute `folder`. A submodule belongs to the project that holds it.
pub(super) fn project_around(folder: &Utf8Path) -> Result<Project> {
    let folder = walk(folder, MAX_LINKS);
    let top = || folder.ancestors().find(|up| up.join(".git").exists());
    let root = governed_root(&folder).or_else(top).unwrap_or(&folder);
    Project::at(root.to_owned(), folder.clone())
}

/// The project other than `own` that governs `path`: a neighbour, or a worktree inside `own`.
pub(super) fn other_project(own: &Project, path: &Utf8Path) -> Result<Option<Project>> {
    let is_apart = |root: &&Utf8Path| {
        *root != own.root && (!path.starts_with(&own.root) || root.join(".git").exists())
    };
    let root = governed_root(path).filter(is_apart);
    root.map(|root| Project::at(root.to_owned(), root.to_owned())).transpose()
}

fn governed_root(path: &Utf8Path) -> Option<&Utf8Path> {
    path.ancestors().find(|up| up.file_name() != Some(".agent-loop") && is_governed(up))
}
