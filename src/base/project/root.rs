//! Finding the project root.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::error::{Hint, refuse};

/// Any of these shows that a folder holds workflow state. `tasks/` alone may be source code.
const STATE_MARKERS: [&str; 7] = [
    ".agent-loop",
    "session_plan",
    "todo/board.md",
    "todo/kanban.config.json",
    "todo/cards",
    "todo/jira",
    "infra/doc/agent-learning",
];

/// The folder that the command starts in: absolute, with links resolved.
pub(super) fn resolve(directory: Option<&Utf8Path>) -> Result<Utf8PathBuf> {
    let typed = directory.unwrap_or(".".into());
    let start = typed
        .canonicalize_utf8()
        .with_context(|| format!("cannot work in `{typed}`"))
        .hint("name an existing folder, whose path is valid UTF-8, with -C")?;
    if !start.is_dir() {
        refuse!(NotFound, "`{typed}` is not a folder"; "name the project's folder with -C");
    }
    Ok(start)
}

/// The nearest folder with workflow state, else with a map; the search ends at the work tree's top.
/// Without either, a folder that was `named` is the root, and otherwise that top is.
pub(super) fn find(start: &Utf8Path, named: bool) -> Utf8PathBuf {
    nearest_with(start, &STATE_MARKERS)
        .or_else(|| nearest_with(start, &[".agent-map"]))
        .or(top_of(start).filter(|_| !named))
        .unwrap_or(start)
        .to_owned()
}

/// Like [`find`], but before there is state, the root is where the nearest `composer.json` is.
pub(super) fn find_to_set_up(start: &Utf8Path, named: bool) -> Utf8PathBuf {
    let is_new = !named && nearest_with(start, &STATE_MARKERS).is_none();
    let package = nearest_with(start, &["composer.json"]).filter(|_| is_new);
    package.map_or_else(|| find(start, named), Utf8Path::to_owned)
}

fn nearest_with<'a>(start: &'a Utf8Path, markers: &[&str]) -> Option<&'a Utf8Path> {
    let top = top_of(start);
    let within =
        start.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
    within
        .filter(|folder| folder.file_name() != Some(".agent-loop"))
        .find(|folder| markers.iter().any(|marker| folder.join(marker).exists()))
}

fn top_of(start: &Utf8Path) -> Option<&Utf8Path> {
    start.ancestors().find(|folder| folder.join(".git").exists())
}
