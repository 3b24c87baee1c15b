//! What the work tree holds right now, in git's terms. Committing does not change it.

use std::path::Path;

use anyhow::{Context, Result};
use camino::Utf8Path;
use rayon::prelude::*;

use super::ignore_rules::{self, IgnoreRules};
use super::index::{Freshness, IndexEntry};
use super::walk::{self, Listing, OnDisk, Walked};
use super::{Change, FileId, FileMode, Files, Git, ObjectId, library, on_disk};
use crate::base::digest::{self, Hasher};
use crate::base::error::Hint;
use crate::base::store;

/// Every file that git tracks or does not ignore, by path, mode and content.
#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) files: Files,
    /// The ignore rules that were obeyed.
    pub(crate) rules: IgnoreRules,
}

impl Snapshot {
    /// Reads the files beneath `root`, less those that `leave_out` names. Works outside git too.
    pub(crate) fn take(
        root: &Utf8Path,
        git: Option<&Git>,
        leave_out: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        Self::take_with(root, git, leave_out, &IgnoreRules::new())
    }

    /// Like [`Self::take`], but each ignore source in `replaced` counts with the patterns given there.
    pub(crate) fn take_with(
        root: &Utf8Path,
        git: Option<&Git>,
        leave_out: &dyn Fn(&str) -> bool,
        replaced: &IgnoreRules,
    ) -> Result<Self> {
        let outer = git.map(|git| ignore_rules::outer_sources(git, root)).unwrap_or_default();
        let read_index = || git.map_or(Ok(&[][..]), Git::index);
        let (Walked { listings, rules, .. }, index) =
            walk::walk(root.as_std_path(), &outer, replaced, read_index)?;
        let mut files = Identified::new(root, git);
        files.add_all(listings, index?, leave_out)?;
        Ok(Self { files: files.finish()?, rules })
    }

    /// Names this exact state of the code, as `sha256:<hex>`.
    pub(crate) fn digest(&self) -> String {
        let mut hasher = Hasher::default();
        for (path, file) in &self.files {
            for part in
                [path.as_bytes(), b"\0", file.mode.octal().as_bytes(), file.content.as_bytes()]
            {
                hasher.update(part);
            }
        }
        digest::tagged(&hasher.finish())
    }
}

/// Gives each file its id: from the index where that is fresh, else by hashing.
struct Identified<'a> {
    root: &'a Utf8Path,
    git: Option<&'a Git>,
    trusts_executable_bit: bool,
    known: Vec<(String, FileId)>,
    to_hash: Vec<(String, FileMode)>,
}

impl<'a> Identified<'a> {
    fn new(root: &'a Utf8Path, git: Option<&'a Git>) -> Self {
        let trusts_executable_bit = git.and_then(|git| git.flag("core.fileMode")).unwrap_or(true);
        Self { root, git, trusts_executable_bit, known: Vec::new(), to_hash: Vec::new() }
    }

    fn add_all(
        &mut self,
        listings: Vec<Listing>,
        index: &[IndexEntry],
        leave_out: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let places: rustc_hash::FxHashMap<&str, usize> =
            index.iter().enumerate().map(|(place, entry)| (entry.path.as_str(), place)).collect();
        let mut listed = vec![None; index.len()];
        let mut untracked = Vec::new();
        for Listing { files, ignores } in listings {
            for (path, found) in files {
                if let Some(&place) = places.get(path.as_str()) {
                    listed[place] = Some(found);
                } else if !leave_out(&path)
                    && !ignores
                        .as_ref()
                        .is_some_and(|rules| rules.hide(&on_disk(self.root, &path), false))
                {
                    untracked.push((path, found));
                }
            }
        }
        for (entry, listed) in index.iter().zip(listed).filter(|(entry, _)| !leave_out(&entry.path))
        {
            match listed.map_or_else(|| self.look_up(entry), |found| Ok(Some(found)))? {
                Some(found) => self.add(entry.path.clone(), found, Some(entry))?,
                None if self.is_not_checked_out(entry) => {
                    self.known.push((entry.path.clone(), entry.file));
                }
                None => {}
            }
        }
        untracked.into_iter().try_for_each(|(path, found)| self.add(path, found, None))
    }

    /// A tracked file that the walk did not meet may lie in an ignored folder.
    fn look_up(&self, entry: &IndexEntry) -> Result<Option<OnDisk>> {
        let path = on_disk(self.root, &entry.path);
        if entry.file.mode == FileMode::Repository && walk::is_repository(&path) {
            return Ok(Some(OnDisk::repository()));
        }
        Ok(store::if_exists(fs_err::symlink_metadata(path))?.as_ref().and_then(OnDisk::of))
    }

    fn is_not_checked_out(&self, entry: &IndexEntry) -> bool {
        let sparse = || self.git.and_then(|git| git.flag("core.sparseCheckout")).unwrap_or(false);
        let empty_submodule =
            entry.file.mode == FileMode::Repository && self.root.join(&entry.path).is_dir();
        empty_submodule || (entry.skips_worktree && sparse())
    }

    fn add(&mut self, path: String, found: OnDisk, entry: Option<&IndexEntry>) -> Result<()> {
        let is_plain = |mode| matches!(mode, FileMode::Regular | FileMode::Executable);
        let mode = match entry.map(|entry| entry.file.mode) {
            _ if self.trusts_executable_bit || !is_plain(found.mode) => found.mode,
            Some(indexed) if indexed != FileMode::Repository => indexed,
            _ => FileMode::Regular,
        };
        let fresh = entry.filter(|entry| {
            [Freshness::Checked, Freshness::While(found.stamp)].contains(&entry.freshness)
        });
        let content = match (found.mode, fresh) {
            (FileMode::Repository, _) => self.nested_repository(&path)?,
            (_, Some(entry)) => entry.file.content,
            (FileMode::Link, None) => {
                let target = fs_err::read_link(on_disk(self.root, &path))?;
                self.hash_bytes(target.as_os_str().as_encoded_bytes())?
            }
            (_, None) => {
                self.to_hash.push((path, mode));
                return Ok(());
            }
        };
        self.known.push((path, FileId { mode, content }));
        Ok(())
    }

    /// Its commit where it is clean, as git records it; else an id of its own snapshot.
    fn nested_repository(&self, path: &str) -> Result<ObjectId> {
        let root = self.root.join(path);
        let nested =
            Git::around(&root).with_context(|| format!("cannot read the repository in {root}"))?;
        let snapshot = Snapshot::take(&root, Some(&nested), &|_| false)?;
        match nested.commit("HEAD")? {
            Some(head) if Change::between(&nested.files(head)?, &snapshot.files).is_empty() => {
                Ok(head)
            }
            _ => self.hash_bytes(snapshot.digest().as_bytes()),
        }
    }

    fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        match self.git {
            Some(git) => git.ask(|reader| reader.hash_bytes(bytes)),
            None => library::hash_blob(bytes),
        }
    }

    fn finish(mut self) -> Result<Files> {
        let paths: Vec<_> = self.to_hash.iter().map(|(path, _)| on_disk(self.root, path)).collect();
        let ids = match self.git {
            Some(git) => git.ask(|reader| reader.hash_files(&paths))?,
            None => paths.par_iter().map(|path| hash_outside_git(path)).collect::<Result<_>>()?,
        };
        let hashed = self.to_hash.into_iter().zip(ids);
        self.known.extend(hashed.map(|((path, mode), content)| (path, FileId { mode, content })));
        Ok(self.known.into_iter().collect())
    }
}

fn hash_outside_git(path: &Path) -> Result<ObjectId> {
    library::hash_raw_file(path)
        .with_context(|| format!("cannot read {}", path.display()))
        .hint("make the file readable, or list it in .gitignore")
}
