//! A finished task's work, as its receipt records it. It can be read in any clone, and after the merge.

use std::rc::Rc;

use anyhow::Result;

use super::Work;
use super::contract::{Contract, Receipt};
use crate::base::git::{Change, FileId, FileMode, Files, Git, Snapshot};
use crate::base::project::Project;
use crate::base::scope::Scope;

impl Work {
    /// `tree` is the work tree, which may hold contents that were never committed.
    pub(crate) fn recorded(
        git: Option<&Git>,
        contract: &Contract,
        receipt: &Receipt,
        tree: Rc<Snapshot>,
    ) -> Result<Self> {
        let before = match &receipt.before {
            Some(files) => files.clone(),
            None => files_at_plan_time(git, contract)?,
        };
        let change = |(path, after): (&String, &Option<FileId>)| Change {
            path: path.clone(),
            before: before.get(path).copied(),
            after: *after,
        };
        let scope = Scope::new(&contract.brief.scope)?;
        Ok(Self {
            snapshot: receipt.snapshot.clone().unwrap_or_default(),
            tree,
            changes: receipt.changes.iter().map(change).collect(),
            stray: receipt.changes.keys().filter(|path| !scope.contains(path)).cloned().collect(),
            ..Self::default()
        })
    }

    /// Like [`Self::contents`], also where the work tree has moved on since the change.
    pub(crate) fn contents_of(
        &self,
        project: &Project,
        git: Option<&Git>,
        change: &Change,
    ) -> [Option<Vec<u8>>; 2] {
        if self.files().get(&change.path) == change.after.as_ref() {
            return Self::contents(project, git, change);
        }
        [change.before, change.after].map(|file| {
            git?.content(file.filter(|file| file.mode != FileMode::Repository)?.content).ok()
        })
    }
}

/// For a receipt that does not say what its files held before.
fn files_at_plan_time(git: Option<&Git>, contract: &Contract) -> Result<Files> {
    let (Some(git), Some(planned)) = (git, &contract.base_commit) else { return Ok(Files::new()) };
    git.commit(planned)?.map_or_else(|| Ok(Files::new()), |commit| git.files(commit))
}
