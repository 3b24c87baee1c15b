//! Listing the work tree's folders in parallel, before anything is known of the index.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Error, Result};

use super::ignore_rules::{self, IgnoreRules, Ignores, OuterSource};
use super::index::Stamp;
use super::{FileMode, names};
use crate::base::store;

/// These are listed sooner than threads are started.
const FEW_FOLDERS: usize = 32;

/// What lies at a path.
#[derive(Clone, Copy, Debug)]
pub(super) struct OnDisk {
    pub(super) mode: FileMode,
    pub(super) stamp: Stamp,
}

impl OnDisk {
    /// `None` for what git does not track: plain folders, sockets and the like.
    pub(super) fn of(metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        let bits = std::os::unix::fs::MetadataExt::mode(metadata);
        #[cfg(not(unix))]
        let bits = if metadata.is_symlink() { 0o120_000 } else { 0o100_644 };
        let tracked = metadata.is_file() || metadata.is_symlink();
        tracked.then(|| Self { mode: FileMode::from_bits(bits), stamp: Stamp::of(metadata) })
    }

    pub(super) fn repository() -> Self {
        Self { mode: FileMode::Repository, stamp: Stamp::default() }
    }
}

/// One folder's files. Ignored ones are among them, since the index may still track them.
pub(super) struct Listing {
    pub(super) files: Vec<(String, OnDisk)>,
    pub(super) ignores: Option<Arc<Ignores>>,
}

#[derive(Default)]
pub(super) struct Walked {
    pub(super) listings: Vec<Listing>,
    /// The rules that were obeyed.
    pub(super) rules: IgnoreRules,
    error: Option<Error>,
}

/// Lists every folder beneath `root` that is not ignored, while `meanwhile` runs on this thread.
/// A source named in `replaced` gives those patterns instead of its own.
pub(super) fn walk<T>(
    root: &Path,
    outer: &[OuterSource],
    replaced: &IgnoreRules,
    meanwhile: impl FnOnce() -> T,
) -> Result<(Walked, T)> {
    let walk = Walk { replaced, found: Mutex::default() };
    let ignores = outer.iter().fold(None, |ignores, source| {
        Ignores::within(ignores, &source.folder, &walk.read_rules(&source.name, &source.file))
    });
    let mut pending =
        VecDeque::from([Folder { path: root.into(), prefix: String::new(), ignores }]);
    for _ in 0..FEW_FOLDERS {
        let Some(folder) = pending.pop_front() else { break };
        pending.extend(walk.visit(&folder));
    }
    let result = if pending.is_empty() {
        meanwhile()
    } else {
        rayon::in_place_scope(|pool| {
            walk.spawn(pool, pending.into());
            meanwhile()
        })
    };
    let mut walked = walk.found.into_inner().unwrap_or_else(PoisonError::into_inner);
    walked.error.take().map_or(Ok((walked, result)), Err)
}

struct Walk<'a> {
    replaced: &'a IgnoreRules,
    found: Mutex<Walked>,
}

/// A folder that is yet to be listed.
struct Folder {
    path: PathBuf,
    /// Its path from the root: empty, or ending in `/`.
    prefix: String,
    /// The rules from above it.
    ignores: Option<Arc<Ignores>>,
}

impl Walk<'_> {
    fn spawn<'w>(&'w self, pool: &rayon::Scope<'w>, folders: Vec<Folder>) {
        for folder in folders {
            pool.spawn(move |pool| self.spawn(pool, self.visit(&folder)));
        }
    }

    /// Keeps the folder's listing, and gives the folders in it that are not ignored.
    fn visit(&self, folder: &Folder) -> Vec<Folder> {
        let mut below = Vec::new();
        let listed = self.list(folder, &mut below);
        match listed.with_context(|| format!("cannot list {}", folder.path.display())) {
            Ok(listing) => self.found().listings.push(listing),
            Err(error) => self.found().error = Some(error),
        }
        below
    }

    fn list(&self, folder: &Folder, below: &mut Vec<Folder>) -> std::io::Result<Listing> {
        let (mut ignores, prefix) = (folder.ignores.clone(), folder.prefix.as_str());
        let folder = &folder.path;
        let entries = match std::fs::read_dir(folder) {
            // Git passes over these too. Tracked files in them are still looked up one by one.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) =>
            {
                return Ok(Listing { files: Vec::new(), ignores });
            }
            entries => entries?,
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            if name == ".git" {
                if let Some(path) = prefix.strip_suffix('/').filter(|_| is_repository(folder)) {
                    let files = vec![(path.to_owned(), OnDisk::repository())];
                    return Ok(Listing { files, ignores: None });
                }
                continue;
            }
            let path = [prefix, &names::to_text(name.as_encoded_bytes())].concat();
            if entry.file_type()?.is_dir() {
                folders.push((entry.path(), path + "/"));
            } else if let Some(found) =
                store::if_exists(entry.metadata())?.as_ref().and_then(OnDisk::of)
            {
                if name == ".gitignore" && found.mode != FileMode::Link {
                    ignores =
                        Ignores::within(ignores, folder, &self.read_rules(&path, &entry.path()));
                }
                files.push((path, found));
            }
        }
        for (path, prefix) in folders {
            if !ignores.as_ref().is_some_and(|ignores| ignores.hide(&path, true)) {
                below.push(Folder { path, prefix, ignores: ignores.clone() });
            }
        }
        Ok(Listing { files, ignores })
    }

    fn read_rules(&self, name: &str, file: &Path) -> Vec<String> {
        let read = || {
            ignore_rules::read_patterns(file).unwrap_or_else(|error| {
                self.found().error = Some(error);
                Vec::new()
            })
        };
        let patterns = self.replaced.get(name).cloned().unwrap_or_else(read);
        if !patterns.is_empty() {
            self.found().rules.insert(name.to_owned(), patterns.clone());
        }
        patterns
    }

    fn found(&self) -> std::sync::MutexGuard<'_, Walked> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An empty folder named `.git` makes no repository, and must hide nothing.
pub(super) fn is_repository(folder: &Path) -> bool {
    folder.join(".git").is_file() || folder.join(".git/HEAD").is_file()
}
