//! Git's index, as a cache of content ids.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustc_hash::FxHashMap;

use super::{FileId, ObjectId};
use crate::base::order::Order;

#[derive(Debug, Default)]
pub(super) struct Index {
    /// By path, each once.
    pub(super) entries: Vec<IndexEntry>,
    /// The tree id and number of files of some folders, by their paths with a final `/`.
    pub(super) trees: FxHashMap<String, (ObjectId, usize)>,
}

impl Index {
    pub(super) fn sorted(mut self) -> Self {
        self.entries.order_by(|a, b| a.path.cmp(&b.path));
        self.entries.dedup_by(|a, b| a.path == b.path);
        self
    }

    /// The entries in `folder`, if they are known to make up `tree`.
    pub(super) fn entries_of(&self, folder: &str, tree: ObjectId) -> Option<&[IndexEntry]> {
        let (_, files) = self.trees.get(folder).filter(|known| known.0 == tree)?;
        let from =
            self.entries.get(self.entries.partition_point(|it| it.path.as_str() < folder)..)?;
        let within = from.get(..from.partition_point(|it| it.path.starts_with(folder)))?;
        (within.len() == *files).then_some(within)
    }
}

#[derive(Debug)]
pub(super) struct IndexEntry {
    pub(super) path: String,
    pub(super) file: FileId,
    pub(super) freshness: Freshness,
    /// A sparse checkout may leave it out of the work tree.
    pub(super) skips_worktree: bool,
    pub(super) is_conflicted: bool,
}

/// Whether the entry's content id may stand for the file on disk.
/// `assume-unchanged` and `skip-worktree` count for nothing: they would hide an edit.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Freshness {
    /// As long as the file has this stamp.
    While(Stamp),
    /// The `git` program has just compared them.
    Checked,
    Unknown,
}

/// The parts of a file's metadata that change when it is written, cut to 32 bits as git does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(super) modified: (u32, u32),
    pub(super) changed: (u32, u32),
    pub(super) inode: u32,
    pub(super) size: u32,
}

impl Stamp {
    /// Of a file or folder. One that is missing gets a stamp that is never settled.
    pub(crate) fn at(path: &camino::Utf8Path) -> Self {
        path.metadata().as_ref().map(Self::of).unwrap_or_default()
    }

    /// Whether any write from now on gives another stamp. Ask before reading the file.
    pub(crate) fn is_settled(self) -> bool {
        let (seconds, nanoseconds) = self.changed;
        // A file system that counts whole seconds may count them in twos.
        let tick = Duration::from_millis(if nanoseconds == 0 { 2000 } else { 20 });
        let changed = UNIX_EPOCH + Duration::new(seconds.into(), nanoseconds);
        self != Self::default() && changed + tick < SystemTime::now()
    }

    #[cfg(unix)]
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "as git does")]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            modified: (metadata.mtime() as u32, metadata.mtime_nsec() as u32),
            changed: (metadata.ctime() as u32, metadata.ctime_nsec() as u32),
            inode: metadata.ino() as u32,
            size: metadata.size() as u32,
        }
    }

    /// Matches no entry, so every file is hashed.
    #[cfg(not(unix))]
    pub(crate) fn of(_: &Metadata) -> Self {
        Self::default()
    }
}
