//! An exclusive lock that the system releases when its holder dies.

use std::fs::File;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::IGNORE_ALL;

/// Held until dropped. Taking the same lock twice in one thread waits forever.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Waits for the lock on an existing `folder`.
    ///
    /// The folder itself is locked, so no file is left behind, even by a refused command.
    pub(crate) fn acquire(folder: &Utf8Path) -> Result<Self> {
        let locked = |file: File| file.lock().map(|()| file);
        File::open(folder)
            .and_then(locked)
            .or_else(|_| lock_file_in(folder).and_then(locked))
            .map(|file| Self { _file: file })
            .with_context(|| format!("cannot lock {folder}"))
    }
}

/// NFS and Windows lock only files that are open for writing.
fn lock_file_in(folder: &Utf8Path) -> std::io::Result<File> {
    let home = folder.join(".agent-loop/cache");
    fs_err::create_dir_all(&home)?;
    fs_err::write(home.join(".gitignore"), IGNORE_ALL)?;
    File::options().create(true).append(true).open(home.join("store.lock"))
}
