//! The work tree's files with their modes and stamps, before anything is known of the index.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};

use super::ignore_rules::{self, IgnoreRules, Ignores, OuterSource};
use super::index::Stamp;
use super::{FileMode, names};
use crate::base::git::ignore_rules::walk::{self, Folder, IGNORE_FILE};
use crate::base::store;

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

pub(super) struct Walked {
    pub(super) listings: Vec<Listing>,
    /// The rules that were obeyed.
    pub(super) rules: IgnoreRules,
}

/// Lists every folder beneath `root` that is not ignored, while `meanwhile` runs on this thread.
/// A source named in `replaced` gives those patterns instead of its own.
pub(super) fn walk<T>(
    root: &Path,
    outer: &[OuterSource],
    replaced: &IgnoreRules,
    meanwhile: impl FnOnce() -> T,
) -> Result<(Walked, T)> {
    let lister = Lister { replaced, obeyed: Mutex::default() };
    let mut ignores = None;
    for source in outer {
        let patterns = lister.read_rules(&source.name, &source.file)?;
        ignores = Ignores::within(ignores, &source.folder, &patterns);
    }
    let visit = |mut folder: Folder| {
        let mut below = Vec::new();
        let files = lister.files_in(&mut folder, &mut below);
        let files = files.with_context(|| format!("cannot list {}", folder.path.display()));
        (files.map(|files| Listing { files, ignores: folder.ignores }), below)
    };
    let top = Folder::new(root.into(), String::new(), ignores);
    let (listings, result) = walk::walk(top, visit, meanwhile);
    let listings = listings.into_iter().collect::<Result<_>>()?;
    let rules = lister.obeyed.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok((Walked { listings, rules }, result))
}

struct Lister<'a> {
    replaced: &'a IgnoreRules,
    obeyed: Mutex<IgnoreRules>,
}

impl Lister<'_> {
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
            } else if let Some(found) =
                store::if_exists(entry.metadata())?.as_ref().and_then(OnDisk::of)
            {
                let path = [&*folder.prefix, &names::to_text(name.as_encoded_bytes())].concat();
                if name == IGNORE_FILE && found.mode != FileMode::Link {
                    folder.obey(&self.read_rules(&path, &entry.path())?);
                }
                files.push((path, found));
            }
        }
        folders.retain(|name| !folder.hides(name, true));
        below.extend(
            folders.iter().map(|name| folder.child(name, &names::to_text(name.as_encoded_bytes()))),
        );
        Ok(files)
    }

    fn read_rules(&self, name: &str, file: &Path) -> Result<Vec<String>> {
        let replaced = self.replaced.get(name).cloned();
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
