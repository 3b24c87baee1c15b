//! A set of file changes that happens whole or not at all.

use std::fs::Metadata;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::journal::{Change, Journal};
use super::links::{folders_below, link_refusal, refuse_link, refuse_links};
use super::{Lock, MAX_FILE_BYTES, if_exists, read_bytes};
use crate::base::error::refuse;
use crate::base::json;
use crate::base::text::{self, Encoding};

/// Holds the project's lock, and collects changes in memory until [`Self::commit`].
///
/// Begin it before reading what the change depends on. Dropping it changes nothing, which is all
/// that a refusal or a dry run needs. Only [`Self::read`] sees the pending changes.
#[derive(Debug)]
pub(crate) struct Transaction {
    root: Utf8PathBuf,
    journal: Journal,
    changes: IndexMap<Utf8PathBuf, Change>,
    /// The folders that no link leads to.
    real_folders: FxHashSet<Utf8PathBuf>,
    _lock: Lock,
}

impl Transaction {
    /// Waits for the lock on `root`, then completes what a killed writer left in `scratch`.
    pub(crate) fn begin(root: &Utf8Path, scratch: &Utf8Path) -> Result<Self> {
        let lock = Lock::acquire(root)?;
        refuse_links(root, scratch)?;
        let journal = Journal::new(root, scratch);
        journal.recover()?;
        let (changes, real_folders) = Default::default();
        Ok(Self { root: root.to_owned(), journal, changes, real_folders, _lock: lock })
    }

    /// The file's bytes as they will be after the commit.
    pub(crate) fn read(&self, path: &Utf8Path) -> Result<Option<Vec<u8>>> {
        match self.changes.get(path) {
            Some(Change::Write { bytes, .. }) => Ok(Some(bytes.clone())),
            Some(Change::Remove) => Ok(None),
            None => read_bytes(path),
        }
    }

    /// Replaces the file with exactly `bytes`, keeping its mode. Folders are made as needed.
    pub(crate) fn write(&mut self, path: &Utf8Path, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.stage_write(path, bytes.into(), None, true)
    }

    /// Like [`Self::write`], but with the mode of the file `model`, for a copy or a move.
    pub(crate) fn write_like(
        &mut self,
        path: &Utf8Path,
        bytes: impl Into<Vec<u8>>,
        model: &Utf8Path,
    ) -> Result<()> {
        self.stage_write(path, bytes.into(), if_exists(fs_err::metadata(model))?, true)
    }

    /// Like [`Self::write`], for what a command can make again. The commit does not wait for the disk to have it.
    pub(crate) fn write_derived(
        &mut self,
        path: &Utf8Path,
        text: impl Into<Vec<u8>>,
    ) -> Result<()> {
        self.stage_write(path, text.into(), None, false)
    }

    /// Replaces the file with `text` (LF), in the encoding and line ends that it had.
    pub(crate) fn write_text(&mut self, path: &Utf8Path, text: &str) -> Result<()> {
        let old = self.read(path)?.unwrap_or_default();
        let (old, encoding) = Encoding::decode(&old);
        self.write(path, encoding.encode(&text.replace('\n', text::line_end(&old))))
    }

    /// Replaces the file with indented JSON and a final newline.
    pub(crate) fn write_json(&mut self, path: &Utf8Path, value: json::Data<'_>) -> Result<()> {
        self.write_text(path, &(json::pretty(value)? + "\n"))
    }

    /// Adds `text` (LF) on a new line, in the encoding and line ends that the file has.
    pub(crate) fn append_text(&mut self, path: &Utf8Path, text: &str) -> Result<()> {
        let old = self.read(path)?.unwrap_or_default();
        let (old, encoding) = Encoding::decode(&old);
        let line_end = text::line_end(&old);
        let gap = if old.is_empty() || old.ends_with(['\n', '\r']) { "" } else { line_end };
        let bytes = encoding.encode(&[&old, gap, &text.replace('\n', line_end)].concat());
        if bytes.len() as u64 > MAX_FILE_BYTES {
            refuse!(
                OverLimit,
                "{path} would be larger than {} MB, the limit for one file", MAX_FILE_BYTES >> 20;
                "move its older entries elsewhere"
            );
        }
        self.write(path, bytes)
    }

    /// Adds one record to a JSON Lines file.
    pub(crate) fn append_json(&mut self, path: &Utf8Path, value: json::Data<'_>) -> Result<()> {
        self.append_text(path, &(json::compact(value)? + "\n"))
    }

    /// Writes the file unless something is there already; says whether it will.
    pub(crate) fn create(&mut self, path: &Utf8Path, text: &str) -> Result<bool> {
        let taken = self.changes.contains_key(path) || path.symlink_metadata().is_ok();
        if !taken {
            self.write(path, text)?;
        }
        Ok(!taken)
    }

    /// Removes a file, or a folder with all in it, if it exists. Links inside are not followed.
    pub(crate) fn remove(&mut self, path: &Utf8Path) -> Result<()> {
        self.admit(path)?;
        self.changes.insert(path.to_owned(), Change::Remove);
        Ok(())
    }

    /// Runs `step` for its result alone: what it stages is forgotten.
    pub(crate) fn rehearse<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let staged = self.changes.clone();
        let result = step(self);
        self.changes = staged;
        result
    }

    /// Makes the changes, in the order in which each path was first named, and frees the lock.
    pub(crate) fn commit(self) -> Result<()> {
        self.journal.apply(&self.changes)
    }

    /// Without a `model`, the file keeps its own mode.
    fn stage_write(
        &mut self,
        path: &Utf8Path,
        bytes: Vec<u8>,
        model: Option<Metadata>,
        is_synced: bool,
    ) -> Result<()> {
        let found = self.admit(path)?;
        if found.as_ref().is_some_and(Metadata::is_dir) {
            refuse!(Conflict, "{path} is a folder, where a file belongs"; "move it out of the way");
        }
        let permissions = model.or(found).map(|file| file.permissions());
        self.changes.insert(path.to_owned(), Change::Write { bytes, permissions, is_synced });
        Ok(())
    }

    /// Refuses a path that may not change, and otherwise gives what is there now.
    fn admit(&mut self, path: &Utf8Path) -> Result<Option<Metadata>> {
        for folder in folders_below(&self.root, path) {
            if !self.real_folders.contains(folder) {
                refuse_link(folder)?;
                self.real_folders.insert(folder.to_owned());
            }
        }
        let is_removed =
            |folder: &&Utf8Path| matches!(self.changes.get(*folder), Some(Change::Remove));
        if let Some(folder) = path.ancestors().skip(1).find(is_removed) {
            anyhow::bail!("{path} cannot change in the transaction that removes {folder}");
        }
        match if_exists(fs_err::symlink_metadata(path))? {
            Some(found) if found.is_symlink() => Err(link_refusal(path)),
            found => Ok(found),
        }
    }
}
