//! The one walk over a work tree's folders: in parallel, with git's ignore rules handed down.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::DirEntry;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::git::ignore_rules::Ignores;

pub(crate) const IGNORE_FILE: &str = ".gitignore";
/// This many folders are visited sooner than threads are started.
const FEW_FOLDERS: usize = 32;

/// A folder that is being visited.
pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    /// Its path from the root: empty, or ending in `/`.
    pub(crate) prefix: String,
    /// The rules from above it, and its own once [`Self::obey`] has them.
    pub(crate) ignores: Option<Arc<Ignores>>,
    /// Whether the visitor has reported that the rules here or above are not those it remembers.
    pub(crate) has_new_rules: bool,
}

impl Folder {
    pub(crate) fn new(path: PathBuf, prefix: String, ignores: Option<Arc<Ignores>>) -> Self {
        Self { path, prefix, ignores, has_new_rules: false }
    }

    pub(crate) fn entries(&self) -> std::io::Result<Vec<DirEntry>> {
        std::fs::read_dir(&self.path)?.collect()
    }

    /// Adds the patterns of the folder's own ignore file.
    pub(crate) fn obey(&mut self, patterns: &[String]) {
        self.ignores = Ignores::within(self.ignores.take(), &self.path, patterns);
    }

    pub(crate) fn hides(&self, name: &OsStr, is_folder: bool) -> bool {
        self.ignores.as_ref().is_some_and(|rules| rules.hide(&self.path.join(name), is_folder))
    }

    pub(crate) fn is_hidden(&self) -> bool {
        self.ignores.as_ref().is_some_and(|rules| rules.hide(&self.path, true))
    }

    /// `text` is how the prefix spells the name.
    pub(crate) fn child(&self, name: &OsStr, text: &str) -> Self {
        let (path, prefix) = (self.path.join(name), [&self.prefix, text, "/"].concat());
        Self { path, prefix, ignores: self.ignores.clone(), has_new_rules: self.has_new_rules }
    }
}

/// Visits `top` and each folder that a visit returns, while `meanwhile` runs on this thread.
/// The results of the visits come in no order.
pub(crate) fn walk<L: Send, T>(
    top: Folder,
    visit: impl Fn(Folder) -> (L, Vec<Folder>) + Sync,
    meanwhile: impl FnOnce() -> T,
) -> (Vec<L>, T) {
    let listings = Mutex::new(Vec::new());
    let visit = |folder| {
        let (listing, below) = visit(folder);
        listings.lock().unwrap_or_else(PoisonError::into_inner).push(listing);
        below
    };
    let mut pending = VecDeque::from([top]);
    for _ in 0..FEW_FOLDERS {
        let Some(folder) = pending.pop_front() else { break };
        pending.extend(visit(folder));
    }
    let result = if pending.is_empty() {
        meanwhile()
    } else {
        rayon::in_place_scope(|pool| {
            spawn(pool, pending.into(), &visit);
            meanwhile()
        })
    };
    (listings.into_inner().unwrap_or_else(PoisonError::into_inner), result)
}

fn spawn<'w>(
    pool: &rayon::Scope<'w>,
    folders: Vec<Folder>,
    visit: &'w (dyn Fn(Folder) -> Vec<Folder> + Sync),
) {
    for folder in folders {
        pool.spawn(move |pool| spawn(pool, visit(folder), visit));
    }
}
