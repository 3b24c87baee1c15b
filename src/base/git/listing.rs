//! The work tree's files with their modes and stamps, before anything is known of the index.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::ignore_rules::{self, IgnoreRules, Ignores};
use super::index::Stamp;
use super::{FileMode, names};
use crate::base::store;
use crate::base::walk::{self, Folder, IGNORE_FILE};

/// Which files a snapshot holds.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub(crate) leave_out: &'a (dyn Fn(&str) -> bool + Sync),
    /// Is asked about each folder, by its path with a final `/`.
    pub(crate) descent: &'a (dyn Fn(&str) -> Descent + Sync),
    /// Each ignore source in here counts with these patterns instead of its own.
    pub(crate) replaced: &'a IgnoreRules,
}

impl<'a> Selection<'a> {
    pub(crate) fn without(leave_out: &'a (dyn Fn(&str) -> bool + Sync)) -> Self {
        static NO_RULES: IgnoreRules = IgnoreRules::new();
        Self { leave_out, descent: &|_| Descent::Always, replaced: &NO_RULES }
    }
}

/// Whether a folder is listed. In one that is not, only the files that git tracks count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Descent {
    Always,
    Never,
    /// Unless the index has the file of this name in it.
    UnlessGitTracks(&'static str),
}

/// What lies at a path.
#[derive(Clone, Copy, Debug)]
pub(super) struct OnDisk {
    pub(super) mode: FileMode,
    pub(super) stamp: Stamp,
    pub(super) bytes: u64,
}

impl OnDisk {
    /// `None` for what git does not track: plain folders, sockets and the like.
    pub(super) fn of(metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        let bits = std::os::unix::fs::MetadataExt::mode(metadata);
        #[cfg(not(unix))]
        let bits = if metadata.is_symlink() { 0o120_000 } else { 0o100_644 };
        let tracked = metadata.is_file() || metadata.is_symlink();
        let (mode, bytes) = (FileMode::from_bits(bits), metadata.len());
        tracked.then(|| Self { mode, stamp: Stamp::of(metadata), bytes })
    }

    pub(super) fn repository() -> Self {
        Self { mode: FileMode::Repository, stamp: Stamp::default(), bytes: 0 }
    }
}

/// One folder's files. Ignored ones are among them, since the index may still track them.
pub(super) struct Listing {
    pub(super) files: Vec<(String, OnDisk)>,
    pub(super) ignores: Option<Arc<Ignores>>,
}

pub(super) struct Lister<'a> {
    selection: Selection<'a>,
    obeyed: Mutex<IgnoreRules>,
    /// The folders that only the index can decide on.
    postponed: Mutex<Vec<(Folder, Descent)>>,
}

impl<'a> Lister<'a> {
    pub(super) fn new(selection: Selection<'a>) -> Self {
        Self { selection, obeyed: Mutex::default(), postponed: Mutex::default() }
    }

    /// Lists `top` and each folder beneath it that is not ignored, while `meanwhile` runs on this thread.
    pub(super) fn list<T>(
        &self,
        top: Folder,
        meanwhile: impl FnOnce() -> T,
    ) -> (Result<Vec<Listing>>, T) {
        let visit = |mut folder: Folder| {
            let mut below = Vec::new();
            let files = self.files_in(&mut folder, &mut below);
            let files = files.with_context(|| format!("cannot list {}", folder.path.display()));
            (files.map(|files| Listing { files, ignores: folder.ignores }), below)
        };
        let (listings, result) = walk::walk(top, visit, meanwhile);
        (listings.into_iter().collect(), result)
    }

    pub(super) fn next_postponed(&self) -> Option<(Folder, Descent)> {
        self.postponed.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    pub(super) fn obeyed_rules(self) -> IgnoreRules {
        self.obeyed.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Also adds the folders that are not ignored to `below`.
    fn files_in(
        &self,
        folder: &mut Folder,
        below: &mut Vec<Folder>,
    ) -> Result<Vec<(String, OnDisk)>> {
        let entries = match folder.entries() {
            // Git passes over these too. Tracked files in them are still looked up one by one.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) =>
            {
                return Ok(Vec::new());
            }
            entries => entries?,
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in entries {
            let name = entry.file_name();
            if name == ".git" {
                if let Some(path) = folder.prefix.strip_suffix('/')
                    && is_repository(&folder.path)
                {
                    folder.ignores = None;
                    return Ok(vec![(path.to_owned(), OnDisk::repository())]);
                }
            } else if entry.file_type()?.is_dir() {
                folders.push(name);
            } else {
                let path = [&*folder.prefix, &names::to_text(name.as_encoded_bytes())].concat();
                if name == IGNORE_FILE && entry.file_type()?.is_file() {
                    folder.obey(&self.read_rules(&path, &entry.path())?);
                }
                if !(self.selection.leave_out)(&path) {
                    let found = store::if_exists(entry.metadata())?.as_ref().and_then(OnDisk::of);
                    files.extend(found.map(|found| (path, found)));
                }
            }
        }
        for name in folders {
            let child = folder.child(&name, &names::to_text(name.as_encoded_bytes()));
            match (self.selection.descent)(&child.prefix) {
                Descent::Always if !child.is_hidden() => below.push(child),
                Descent::Always | Descent::Never => {}
                descent @ Descent::UnlessGitTracks(_) => {
                    let mut postponed =
                        self.postponed.lock().unwrap_or_else(PoisonError::into_inner);
                    postponed.push((child, descent));
                }
            }
        }
        Ok(files)
    }

    pub(super) fn read_rules(&self, name: &str, file: &Path) -> Result<Vec<String>> {
        let replaced = self.selection.replaced.get(name).cloned();
        let patterns = replaced.map_or_else(|| ignore_rules::read_patterns(file), Ok)?;
        if !patterns.is_empty() {
            let mut obeyed = self.obeyed.lock().unwrap_or_else(PoisonError::into_inner);
            obeyed.insert(name.to_owned(), patterns.clone());
        }
        Ok(patterns)
    }
}

/// An empty folder named `.git` makes no repository, and must hide nothing.
pub(super) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").is_file() || folder.join(".git/HEAD").is_file()
}
