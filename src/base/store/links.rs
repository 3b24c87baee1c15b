//! A repository can hold a link to anywhere, so no write follows one below the root.

use anyhow::{Error, Result};
use camino::Utf8Path;

use crate::base::error::{ErrorKind, refusal};

/// A place outside the root was named by a flag or setting: only its last part is checked.
pub(crate) fn refuse_links(root: &Utf8Path, path: &Utf8Path) -> Result<()> {
    std::iter::once(path).chain(folders_below(root, path)).try_for_each(refuse_link)
}

/// The folders between `root` and `path`, the nearest to `path` first.
pub(super) fn folders_below<'a>(
    root: &'a Utf8Path,
    path: &'a Utf8Path,
) -> impl Iterator<Item = &'a Utf8Path> {
    path.ancestors().skip(1).take_while(move |up| up.starts_with(root) && *up != root)
}

pub(super) fn refuse_link(path: &Utf8Path) -> Result<()> {
    if path.is_symlink() { Err(link_refusal(path)) } else { Ok(()) }
}

pub(super) fn link_refusal(link: &Utf8Path) -> Error {
    refusal(
        ErrorKind::Forbidden,
        format!("{link} is a symbolic link, and agent-loop does not write through links"),
        "replace it with the real file or folder; `paths` in .agent-loop/init.json can keep state elsewhere",
    )
}
