//! Giving each file of the work tree the name, mode and content id that `git add` would.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::Utf8Path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::{Freshness, IndexEntry};
use super::listing::{self, Listing, OnDisk, Selection};
use super::{
    Change, FileId, FileMode, Files, Git, KnownIds, ObjectId, Snapshot, attributes, library,
    on_disk,
};
use crate::base::error::Hint;
use crate::base::parallel;
use crate::base::store::{self, cache};

/// Roughly what it takes to open a file. Hashing it then takes a nanosecond a byte, or more.
const OPENING: Duration = Duration::from_micros(8);

/// Takes an id from the index where that is fresh, else from an earlier command, else by hashing.
pub(super) struct Identified<'a> {
    root: &'a Utf8Path,
    git: Option<&'a Git>,
    known_ids: Option<&'a KnownIds>,
    trusts_executable_bit: bool,
    has_links: bool,
    /// Stands for the settings and attribute files that decide how content is converted.
    conversion: u64,
    known: Vec<(String, FileId)>,
    to_hash: Vec<(String, FileMode, OnDisk)>,
}

impl<'a> Identified<'a> {
    pub(super) fn new(
        root: &'a Utf8Path,
        git: Option<&'a Git>,
        known_ids: Option<&'a KnownIds>,
    ) -> Self {
        let is_on = |key| git.and_then(|git| git.flag(key)).unwrap_or(true);
        Self {
            root,
            git,
            known_ids,
            trusts_executable_bit: is_on("core.fileMode"),
            has_links: is_on("core.symlinks"),
            conversion: cache::hash(git.map(|git| git.setting("core.autocrlf"))),
            known: Vec::new(),
            to_hash: Vec::new(),
        }
    }

    pub(super) fn add_all(
        &mut self,
        listings: Vec<Listing>,
        index: &[IndexEntry],
        leave_out: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let index: Vec<_> = index.iter().filter(|entry| !leave_out(&entry.path)).collect();
        let places: FxHashMap<&str, usize> =
            index.iter().enumerate().map(|(place, entry)| (entry.path.as_str(), place)).collect();
        let mut listed = vec![None; index.len()];
        let (mut untracked, mut links) = (Vec::new(), FxHashSet::default());
        for Listing { files, ignores } in listings {
            for (path, found) in files {
                if path.ends_with(attributes::FILE) {
                    self.conversion ^= cache::hash(found.stamp);
                }
                if found.mode == FileMode::Link {
                    links.insert(path.clone());
                }
                if let Some(&place) = places.get(path.as_str()) {
                    listed[place] = Some(found);
                } else if !ignores
                    .as_ref()
                    .is_some_and(|rules| rules.hide(&on_disk(self.root, &path), false))
                {
                    untracked.push((path, found));
                }
            }
        }
        if !untracked.is_empty() && self.git.is_some_and(Git::ignores_case) {
            self.spell_as_indexed(&mut untracked, &index);
            untracked.retain(|(path, _)| !places.contains_key(path.as_str()));
        }
        for (entry, listed) in index.into_iter().zip(listed) {
            let found = match listed {
                // Git follows no link that has taken a folder's place.
                None if path_and_folders(&entry.path).skip(1).any(|up| links.contains(up)) => None,
                None => self.look_up(entry)?,
                found => found,
            };
            match found {
                Some(found) => self.add(entry.path.clone(), found, Some(entry))?,
                None if self.is_not_checked_out(entry) => {
                    self.known.push((entry.path.clone(), entry.file));
                }
                None => {}
            }
        }
        untracked.into_iter().try_for_each(|(path, found)| self.add(path, found, None))
    }

    /// Where case does not matter, git keeps the spelling that the index has for a file or folder.
    /// Both spellings must lead to the same file, or the setting could hide a second one.
    fn spell_as_indexed(&self, files: &mut [(String, OnDisk)], index: &[&IndexEntry]) {
        let indexed = index.iter().flat_map(|entry| path_and_folders(&entry.path));
        let spellings: FxHashMap<_, _> = indexed.map(|path| (path.to_lowercase(), path)).collect();
        for (path, found) in files {
            let respelled = path_and_folders(path).find_map(|start| {
                Some([*spellings.get(&start.to_lowercase())?, path.strip_prefix(start)?].concat())
            });
            let is_same_file = |other: &String| {
                let there = on_disk(self.root, other).symlink_metadata().ok();
                there.as_ref().and_then(OnDisk::of).is_some_and(|there| there.stamp == found.stamp)
            };
            if let Some(other) = respelled.filter(|other| other != path && is_same_file(other)) {
                *path = other;
            }
        }
    }

    /// A tracked file that the walk did not meet may lie in an ignored folder.
    fn look_up(&self, entry: &IndexEntry) -> Result<Option<OnDisk>> {
        let path = on_disk(self.root, &entry.path);
        if entry.file.mode == FileMode::Repository && listing::is_repository(&path) {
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
            _ if !is_plain(found.mode) => found.mode,
            // Without links, git checks one out as a file that holds its target.
            Some(FileMode::Link) if !self.has_links => FileMode::Link,
            _ if self.trusts_executable_bit => found.mode,
            Some(indexed) if is_plain(indexed) => indexed,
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
                self.to_hash.push((path, mode, found));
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
        let everything = Selection::without(&|_| false);
        let snapshot = Snapshot::take_with(&root, Some(&nested), everything, self.known_ids)?;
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

    pub(super) fn finish(mut self) -> Result<Files> {
        let conversion = self.conversion;
        let key = |path: &str, found: &OnDisk| cache::hash((path, found.stamp, conversion));
        let mut memo = self.known_ids.map(KnownIds::borrow_mut);
        self.to_hash.retain(|(path, mode, found)| {
            let content = memo.as_mut().and_then(|memo| memo.get(key(path, found)));
            self.known
                .extend(content.map(|content| (path.clone(), FileId { mode: *mode, content })));
            content.is_none()
        });
        let settled: Vec<_> = self.to_hash.iter().map(|file| file.2.stamp.is_settled()).collect();

        let paths: Vec<_> = self.to_hash.iter().map(|file| on_disk(self.root, &file.0)).collect();
        let ids = match self.git {
            _ if paths.is_empty() => Vec::new(),
            Some(git) => git.hash_files(&paths)?,
            None => parallel::try_map(&paths, |path| hash_outside_git(path))?,
        };
        for (((path, mode, found), content), is_settled) in
            self.to_hash.into_iter().zip(ids).zip(settled)
        {
            if let Some(memo) = memo.as_mut().filter(|_| is_settled) {
                memo.put(key(&path, &found), content, OPENING + Duration::from_nanos(found.bytes));
            }
            self.known.push((path, FileId { mode, content }));
        }
        Ok(self.known.into_iter().collect())
    }
}

/// `a/b/c`, `a/b`, `a`.
fn path_and_folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0))
}

fn hash_outside_git(path: &Path) -> Result<ObjectId> {
    library::hash_raw_file(path)
        .with_context(|| format!("cannot read {}", path.display()))
        .hint("make the file readable, or list it in .gitignore")
}
