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
    let top = start.ancestors().find(|folder| folder.join(".git").exists());
    let nearest_with = |markers: &[&str]| {
        let within =
            start.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
        within
            .filter(|folder| folder.file_name() != Some(".agent-loop"))
            .find(|folder| markers.iter().any(|marker| folder.join(marker).exists()))
    };
    nearest_with(&STATE_MARKERS)
        .or_else(|| nearest_with(&[".agent-map"]))
        .or(top.filter(|_| !named))
        .unwrap_or(start)
        .to_owned()
}
