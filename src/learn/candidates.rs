//! The proposals that wait for a person, read without checking the whole root.

use anyhow::Result;
use camino::Utf8Path;

use super::record::files_under;
use super::{Proposal, Root, VERSION};
use crate::base::git::{Git, ObjectId};
use crate::base::{json, store, text};

const WAITING: &str = "candidate";

#[derive(Debug, Default)]
pub(crate) struct Candidates {
    pub(crate) waiting: Vec<Proposal>,
    /// The ids of all other proposals, going by their files' names.
    pub(crate) decided: Vec<String>,
}

impl Candidates {
    pub(crate) fn of(root: &Root) -> Result<Self> {
        let (folder, mut found) = (root.path.join("proposals"), Self::default());
        for path in files_under(&folder)? {
            let waits = path.starts_with(folder.join(WAITING));
            found.add(&path, waits.then(|| store::read_text(&path)).transpose()?.flatten())?;
        }
        Ok(found)
    }

    /// In a commit, where the learning root is the folder `root`. `is_new` picks the folders to read.
    pub(crate) fn at(
        git: &Git,
        commit: ObjectId,
        root: &str,
        is_new: &mut dyn FnMut(ObjectId) -> bool,
    ) -> Result<Self> {
        let mut found = Self::default();
        for (status, tree) in git.entries(commit, &format!("{root}/proposals"))? {
            let folder = format!("{root}/proposals/{status}");
            let files = if is_new(tree) { git.entries(commit, &folder)? } else { Vec::new() };
            for (name, content) in files {
                let path = Utf8Path::new(&folder).join(name);
                if path.extension() == Some("json") {
                    let bytes = (status == WAITING).then(|| git.content(content)).transpose()?;
                    found.add(&path, bytes.map(|bytes| text::decode(&bytes)))?;
                }
            }
        }
        Ok(found)
    }

    /// `text` is given for a proposal that waits.
    fn add(&mut self, path: &Utf8Path, text: Option<String>) -> Result<()> {
        match text {
            Some(text) => {
                self.waiting.push(json::parse_versioned(&text, path.as_str(), &[VERSION])?)
            }
            None => self.decided.extend(path.file_stem().map(String::from)),
        }
        Ok(())
    }
}
