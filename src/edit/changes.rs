//! `snapshot.json`: the work tree before an edit, and what has changed since.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::bundle::Bundle;
use crate::base::git::{Change, FileId, Files, ObjectId};
use crate::base::record::version_one;
use crate::map::Place;
use crate::task::Observer;

/// A commit and the differences from it, which stays small in a large repository.
#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct SavedTree {
    schema_version: String,
    /// `None` outside git and before the first commit; then `dirty` lists every file.
    commit: Option<ObjectId>,
    /// `null` for a deleted file.
    dirty: BTreeMap<String, Option<FileId>>,
}

impl SavedTree {
    pub(super) fn take(observer: &Observer<'_>) -> Result<Self> {
        let commit = observer.git.as_ref().map(|git| git.commit("HEAD")).transpose()?.flatten();
        let mut before = Self { schema_version: version_one(), commit, dirty: BTreeMap::new() };
        let now = observer.snapshot()?;
        let changes = Change::between(&*before.committed(observer)?, &now.files);
        before.dirty = changes.into_iter().map(|change| (change.path, change.after)).collect();
        Ok(before)
    }

    /// By path, whether committed since or not. The bundle's own files and the map's are left out.
    pub(super) fn changes(
        &self,
        observer: &Observer<'_>,
        bundle: &Bundle,
        map: Option<&Place>,
    ) -> Result<Vec<Change>> {
        let mut files = Files::clone(&*self.committed(observer)?);
        for (path, file) in &self.dirty {
            match file {
                Some(file) => files.insert(path.clone(), *file),
                None => files.remove(path),
            };
        }
        let mut changes = Change::between(&files, &observer.snapshot()?.files);
        changes.retain(|change| {
            let path = observer.project.root.join(&change.path);
            let suffix = map.and_then(|map| path.as_str().strip_prefix(map.header.as_str()));
            !bundle.owns(&path) && !suffix.is_some_and(|s| s.is_empty() || s.starts_with(".sqlite"))
        });
        Ok(changes)
    }

    /// A changed file as it was. Git does not hold a dirty file, so its committed form stands in.
    pub(super) fn content(&self, observer: &Observer<'_>, change: &Change) -> Option<Vec<u8>> {
        let (git, file) = observer.git.as_ref().zip(change.before)?;
        git.content(file.content).ok().or_else(|| git.file_at(self.commit?, &change.path).ok()?)
    }

    fn committed(&self, observer: &Observer<'_>) -> Result<std::rc::Rc<Files>> {
        match (self.commit, &observer.git) {
            (None, _) => Ok(Files::new().into()),
            (Some(commit), Some(git)) => observer.files(git, commit),
            (Some(commit), None) => anyhow::bail!("commit {commit:.12} is not in this project"),
        }
    }
}
