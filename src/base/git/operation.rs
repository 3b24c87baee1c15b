//! A merge, rebase or the like that has stopped half-way.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Git, ObjectId, folders};
use crate::base::store;

/// Each operation, and the file that names its other side while it lasts.
const MARKERS: [(&str, &str); 5] = [
    ("rebase", "rebase-merge/onto"),
    ("rebase", "rebase-apply/onto"),
    ("merge", "MERGE_HEAD"),
    ("cherry-pick", "CHERRY_PICK_HEAD"),
    ("revert", "REVERT_HEAD"),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    /// The name of its git command.
    pub(crate) name: &'static str,
    /// The commit that is being merged, picked or rebased onto.
    pub(crate) other_side: Option<ObjectId>,
}

impl Git {
    pub(crate) fn operation(&self) -> Result<Option<Operation>> {
        let folder = self.own_folder()?;
        for (name, marker) in MARKERS {
            if let Some(text) = store::read_text(&folder.join(marker))? {
                let other_side = text.split_whitespace().next().and_then(|id| id.parse().ok());
                return Ok(Some(Operation { name, other_side }));
            }
        }
        Ok(None)
    }

    /// The project's files that git holds as unmerged.
    pub(crate) fn conflicts(&self) -> Result<Vec<String>> {
        let unmerged = self.index()?.entries.iter().filter(|entry| entry.is_conflicted);
        Ok(unmerged.map(|entry| entry.path.clone()).collect())
    }

    /// This worktree's git folder.
    pub(crate) fn own_folder(&self) -> Result<Utf8PathBuf> {
        Ok(folders::own_folder(self.top.as_ref()).try_into()?)
    }
}
