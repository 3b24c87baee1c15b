//! Whether attributes may change a file's content on its way into git.
//!
//! libgit2 takes thirty system calls to answer that for one file, and first reads the whole index.
//! Most repositories name no such attribute anywhere, which is quicker to see.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Git, folders, on_disk};
use crate::base::store;

/// Only git itself applies these.
pub(super) const FILTERS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];
pub(super) const FILE: &str = ".gitattributes";
const SYSTEM_FILE: &str = "/etc/gitattributes";

/// False only if no source of attributes for `paths` has the name of one of the [`FILTERS`] in it.
pub(super) fn may_filter(git: &Git, paths: &[PathBuf]) -> bool {
    let top = git.top.as_std_path();
    let above = paths.iter().flat_map(|path| path.ancestors().skip(1));
    let above: HashSet<_> = above.filter(|folder| folder.starts_with(top)).collect();
    let outer = [
        Some(SYSTEM_FILE.into()),
        git.user_file("core.attributesFile", "attributes"),
        Some(folders::common_folder(top).join("info/attributes")),
    ];
    let mut sources =
        above.iter().map(|folder| folder.join(FILE)).chain(outer.into_iter().flatten());
    may_be_in_index_alone(git) || sources.any(|source| may_name_a_filter(&source))
}

/// Git takes an attribute file from the index where the work tree lacks it.
fn may_be_in_index_alone(git: &Git) -> bool {
    // Our copy of the index ends at the project's folder.
    let Some(index) = git.index().ok().filter(|_| git.prefix.is_empty()) else { return true };
    let mut files = index.entries.iter().filter(|entry| entry.path.ends_with(FILE));
    files.any(|entry| !on_disk(&git.top, &entry.path).is_file())
}

fn may_name_a_filter(source: &Path) -> bool {
    let Some(source) = camino::Utf8Path::from_path(source) else { return true };
    match store::read_text(source) {
        Ok(text) => text.is_some_and(|text| FILTERS.iter().any(|name| text.contains(name))),
        Err(_) => true,
    }
}
