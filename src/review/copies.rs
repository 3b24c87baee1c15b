//! The contents that a person has reviewed, kept until the next review.
//!
//! They may never be committed, and a note holds only their ids. So they lie in the cache, which git ignores.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::git::{FileId, Git};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::store::{self, IGNORE_ALL, Transaction};

const MAX_BYTES: usize = 32 << 20;

/// By git's id.
#[derive(Debug, Default)]
pub(crate) struct Copies(BTreeMap<String, Vec<u8>>);

impl Copies {
    /// A cache that cannot be read is empty.
    pub(crate) fn of(project: &Project, task: &TaskId) -> Self {
        let bytes = store::read_bytes(&path(project, task)).ok().flatten();
        Self(bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default())
    }

    /// The copy, or else what git has under that id.
    pub(crate) fn get(&self, git: Option<&Git>, file: FileId) -> Option<Vec<u8>> {
        self.0.get(&file.content.to_string()).cloned().or_else(|| git?.content(file.content).ok())
    }

    /// Replaces the task's copies with as many of `files` as fit, the first ones first.
    pub(crate) fn keep(
        project: &Project,
        tx: &mut Transaction,
        task: &TaskId,
        files: impl IntoIterator<Item = (FileId, Vec<u8>)>,
    ) -> Result<()> {
        let (mut copies, mut room) = (BTreeMap::new(), MAX_BYTES);
        for (file, bytes) in files {
            if let Some(left) = room.checked_sub(bytes.len()) {
                room = left;
                copies.insert(file.content.to_string(), bytes);
            }
        }
        tx.create(&project.layout.cache().join(".gitignore"), IGNORE_ALL)?;
        tx.write(&path(project, task), postcard::to_stdvec(&copies)?)
    }
}

fn path(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.cache().join(format!("reviewed/{task}.bin"))
}
