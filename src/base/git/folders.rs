//! Where a work tree's git folders are. Reading their pointers is cheaper than opening the repository.

use std::path::{Path, PathBuf};

/// Whether `git worktree add` made the folder.
pub(crate) fn is_linked_worktree(folder: &Path) -> bool {
    own_folder(folder).parent().is_some_and(|records| records.ends_with("worktrees"))
        && folder.join(".git").is_file()
}

/// The folder that all worktrees of the repository at `top` share.
pub(super) fn common_folder(top: &Path) -> PathBuf {
    let own = own_folder(top);
    first_line(&own.join("commondir")).map_or_else(|| own.clone(), |common| own.join(common))
}

/// `.git`, or the folder that a file of that name points to.
pub(super) fn own_folder(top: &Path) -> PathBuf {
    let link = first_line(&top.join(".git"));
    top.join(
        link.as_deref().and_then(|link| link.strip_prefix("gitdir:")).map_or(".git", str::trim),
    )
}

fn first_line(file: &Path) -> Option<String> {
    let text = file.is_file().then(|| fs_err::read_to_string(file))?.ok()?;
    text.lines().next().map(String::from)
}
