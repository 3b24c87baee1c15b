//! What the work tree holds right now, in git's terms. Committing does not change it.

use anyhow::Result;
use camino::Utf8Path;

use super::identify::Identified;
use super::ignore_rules::{self, IgnoreRules, Ignores};
use super::listing::{Descent, Lister, Selection};
use super::{Files, Git, KnownIds};
use crate::base::digest::{self, Hasher};
use crate::base::walk::Folder;

/// Every file that git tracks or does not ignore, by path, mode and content.
#[derive(Debug, Default)]
pub(crate) struct Snapshot {
    pub(crate) files: Files,
    /// The ignore rules that were obeyed.
    pub(crate) rules: IgnoreRules,
}

impl Snapshot {
    /// Reads the files beneath `root`, less those that `leave_out` names. Works outside git too.
    pub(crate) fn take(
        root: &Utf8Path,
        git: Option<&Git>,
        leave_out: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Self> {
        Self::take_with(root, git, Selection::without(leave_out), None)
    }

    pub(crate) fn take_with(
        root: &Utf8Path,
        git: Option<&Git>,
        selection: Selection<'_>,
        known_ids: Option<&KnownIds>,
    ) -> Result<Self> {
        let lister = Lister::new(selection);
        let mut ignores = git.filter(|git| git.ignores_case()).map(|_| Ignores::in_any_case());
        for source in git.map(|git| ignore_rules::outer_sources(git, root)).unwrap_or_default() {
            let patterns = lister.read_rules(&source.name, &source.file)?;
            ignores = Ignores::within(ignores, &source.folder, &patterns);
        }
        let top = Folder::new(root.into(), String::new(), ignores);
        let (listings, index) = lister.list(top, || git.map(Git::index).transpose());
        let (mut listings, index) = (listings?, index?);
        while let Some((folder, descent)) = lister.next_postponed() {
            let is_tracked =
                |name| git.is_some_and(|git| git.tracks(&[&*folder.prefix, name].concat()));
            if !matches!(descent, Descent::UnlessGitTracks(name) if is_tracked(name))
                && !folder.is_hidden()
            {
                listings.extend(lister.list(folder, || ()).0?);
            }
        }
        let mut files = Identified::new(root, git, known_ids);
        files.add_all(listings, index.map_or(&[], |index| &index.entries), selection.leave_out)?;
        Ok(Self { files: files.finish()?, rules: lister.obeyed_rules() })
    }

    /// Names this exact state of the code, as `sha256:<hex>`.
    pub(crate) fn digest(&self) -> String {
        let mut hasher = Hasher::default();
        for (path, file) in &self.files {
            for part in
                [path.as_bytes(), b"\0", file.mode.octal().as_bytes(), file.content.as_bytes()]
            {
                hasher.update(part);
            }
        }
        digest::tagged(&hasher.finish())
    }
}
