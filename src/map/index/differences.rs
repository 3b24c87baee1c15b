//! How the source differs from what a database holds.

use anyhow::Result;
use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::database::{Database, FileRow};
use super::selection::Selection;
use super::tree::{Entry, Moved, MovedStamps, Tree};
use crate::base::digest;
use crate::base::json::display_as_json_name;
use crate::base::order::Order;
use crate::map::stamp::{Stamp, Watched, read_source};

/// New stamps alone are worth a write once this many files had to be read to no effect.
const MAX_IDLE_READS: usize = 64;

#[derive(Default)]
pub(super) struct Differences {
    /// The folders and files as they are now.
    pub(super) tree: Tree,
    /// New files, and changed ones with their rows.
    pub(super) changed: Vec<(Entry, Option<FileRow>)>,
    pub(super) removed: Vec<FileRow>,
    pub(super) unchanged: Vec<FileRow>,
    /// Something outside the map changed that any link may depend on.
    pub(super) outside_changed: bool,
    pub(super) is_worth_saving: bool,
}

/// A file that the map does not show as it is.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct StaleFile {
    pub(crate) path: String,
    pub(crate) reason: StaleReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StaleReason {
    Hash,
    Missing,
    New,
}
display_as_json_name!(StaleReason);

impl Differences {
    /// `None` if every stamp holds.
    pub(super) fn take(
        root: &Utf8Path,
        selection: &Selection,
        database: &Database,
        known: &Tree,
    ) -> Result<Option<Self>> {
        let moved_stamps = known.has_rules_of(root, selection).then(|| known.moved_stamps(root));
        let moved = known
            .watched
            .par_iter()
            .filter(|(path, watched)| !Stamp::of(&root.join(path)).is_still(watched.stamp));
        let moved: Vec<_> =
            moved.map(|(path, _)| (path.clone(), Watched::read(&root.join(path)).0)).collect();
        let is_idle = |moved_stamps: &MovedStamps| {
            moved_stamps.len() < MAX_IDLE_READS
                && moved_stamps.values().all(|moved| matches!(moved, Moved::Folder(_)))
        };
        if moved.is_empty() && moved_stamps.as_ref().is_some_and(is_idle) {
            return Ok(None);
        }
        let mut differences =
            Self { tree: known.walk(root, selection, moved_stamps.as_ref())?, ..Self::default() };
        let differs = |(path, now): &(String, Watched)| {
            known.watched.get(path).map(|old| &old.sha256) != Some(&now.sha256)
        };
        differences.outside_changed = known.selection != *selection || moved.iter().any(differs);
        let mut idle_reads =
            moved.len() + moved_stamps.as_ref().map_or(MAX_IDLE_READS, FxHashMap::len);
        if !differences.outside_changed {
            differences.tree.watched = known.watched.clone();
            differences.tree.watched.extend(moved);
        }
        idle_reads += differences.compare(root, database.files(|_| true)?, known);
        differences.is_worth_saving = differences.is_stale()
            || idle_reads >= MAX_IDLE_READS
            || differences.tree.skipped() != known.skipped();
        Ok(Some(differences))
    }

    /// Sorts the files into changed, removed and unchanged, and tells how many had to be read.
    fn compare(&mut self, root: &Utf8Path, rows: Vec<FileRow>, known: &Tree) -> usize {
        let stamps: FxHashMap<_, _> =
            known.entries().map(|entry| (entry.path, entry.stamp)).collect();
        let mut rows: FxHashMap<_, _> =
            rows.into_iter().map(|row| (row.path.clone(), Some(row))).collect();
        let mut suspects = Vec::new();
        for entry in self.tree.entries() {
            let holds = stamps.get(&entry.path).is_some_and(|old| entry.stamp.is_still(*old));
            match rows.get_mut(&entry.path).map(Option::take) {
                Some(Some(row)) if row.is_indexed != entry.is_indexed => {
                    self.changed.push((entry, Some(row)))
                }
                Some(Some(row)) if holds => self.unchanged.push(row),
                Some(Some(row)) => suspects.push((entry, row)),
                Some(None) => {}
                None => {
                    rows.insert(entry.path.clone(), None);
                    self.changed.push((entry, None));
                }
            }
        }
        self.removed.extend(rows.into_values().flatten());
        let reads = suspects.len();
        let (same, changed): (Vec<_>, Vec<_>) = suspects.into_par_iter().partition(|(_, row)| {
            read_source(&root.join(&row.path)).map(digest::sha256).unwrap_or_default() == row.sha256
        });
        self.unchanged.extend(same.into_iter().map(|(_, row)| row));
        self.changed.extend(changed.into_iter().map(|(entry, row)| (entry, Some(row))));
        reads
    }

    pub(super) fn is_stale(&self) -> bool {
        self.outside_changed || !self.changed.is_empty() || !self.removed.is_empty()
    }

    /// The new, changed and removed files, by path.
    pub(super) fn stale_files(&self) -> Vec<StaleFile> {
        let changed = self.changed.iter().map(|(entry, row)| {
            (&entry.path, if row.is_some() { StaleReason::Hash } else { StaleReason::New })
        });
        let removed = self.removed.iter().map(|row| (&row.path, StaleReason::Missing));
        let mut stale: Vec<_> = changed
            .chain(removed)
            .map(|(path, reason)| StaleFile { path: path.clone(), reason })
            .collect();
        stale.order_by(|a, b| a.path.cmp(&b.path));
        stale
    }
}
