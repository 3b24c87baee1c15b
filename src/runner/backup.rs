//! A copy of the uncommitted work that a run could overwrite.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::secrets::{HiddenFiles, files_in, is_generated};
use crate::base::error::Hint;
use crate::base::git::{self, Change, FileId, FileMode, Files, Git};
use crate::base::project::{Project, StateFiles};
use crate::base::scope::Scope;
use crate::base::{json, store};

/// A larger git-ignored file is a build product or a dump, not something that a person typed.
const MAX_IGNORED_BYTES: u64 = 1 << 20;

/// Each file by its path, with its id unless git ignores it.
type Unsaved = Vec<(String, Option<FileId>)>;

/// Copies the scope's files that differ from the last commit into a new folder in `home`, and
/// names that folder. What an earlier start has saved is not copied again.
pub(super) fn save(
    project: &Project,
    scope: &Scope,
    hidden: &HiddenFiles,
    home: &Utf8Path,
) -> Result<Option<Utf8PathBuf>> {
    let (state, list) = (StateFiles::of(project), home.join("files.json"));
    let mut saved: BTreeMap<String, Option<FileId>> =
        json::read(&list).ok().flatten().unwrap_or_default();
    let mut files = uncommitted(project, &project.root, &|path| state.contains(path))?;
    // A hidden file is not written by the run, and a copy of it would not be hidden.
    files.retain(|(path, file)| {
        scope.contains(path)
            && !state.contains(path)
            && saved.get(path) != Some(file)
            && !hidden.contains(&project.root.join(path))
    });
    if files.is_empty() {
        return Ok(None);
    }
    let unused = (1..=u32::MAX).map(|n| home.join(n.to_string())).find(|path| !path.exists());
    let folder = unused.context("there are too many saved copies")?;
    store::refuse_links(&project.root, &folder)?;
    for (path, file) in files {
        copy(&git::on_disk(&project.root, &path), &git::on_disk(&folder, &path))
            .with_context(|| format!("cannot save your uncommitted {path}"))
            .hint("commit it or free some space, then run this again")?;
        saved.insert(path, file);
    }
    let mut tx = project.transaction()?;
    tx.write_json(&list, &saved)?;
    tx.commit()?;
    Ok(Some(folder))
}

/// The new and changed files beneath `root`, also those in submodules.
fn uncommitted(
    project: &Project,
    root: &Utf8Path,
    leave_out: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Unsaved> {
    let git = Git::around(root);
    let now = files_in(project, root, git.as_ref(), leave_out)?;
    let head = git.as_ref().map(|git| git.commit("HEAD")).transpose()?.flatten();
    let committed = git.zip(head).map(|(git, head)| git.files(head)).transpose()?;
    let mut found = ignored_beside(root, &now);
    for Change { path, after, .. } in Change::between(&committed.unwrap_or_default(), &now) {
        match after {
            Some(file) if file.mode == FileMode::Repository => {
                let inner = uncommitted(project, &root.join(&path), &|_| false)?.into_iter();
                found.extend(inner.map(|(inner, file)| (format!("{path}/{inner}"), file)));
            }
            after => found.extend(after.map(|file| (path, Some(file)))),
        }
    }
    Ok(found)
}

/// The small git-ignored files that lie among `files`, such as a person's notes.
fn ignored_beside(root: &Utf8Path, files: &Files) -> Unsaved {
    let folders = files.keys().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder));
    let folders: BTreeSet<_> = folders.collect();
    let mut found = Vec::new();
    for folder in folders.into_iter().filter(|folder| !is_generated(folder)) {
        for entry in root.join(folder).read_dir_utf8().into_iter().flatten().flatten() {
            let path = Utf8Path::new(folder).join(entry.file_name()).into_string();
            let is_small =
                |file: std::fs::Metadata| file.is_file() && file.len() <= MAX_IGNORED_BYTES;
            if !files.contains_key(&path) && path != ".git" && entry.metadata().is_ok_and(is_small)
            {
                found.push((path, None));
            }
        }
    }
    found
}

fn copy(from: &std::path::Path, to: &std::path::Path) -> std::io::Result<()> {
    to.parent().map(fs_err::create_dir_all).transpose()?;
    #[cfg(unix)]
    if from.is_symlink() {
        return fs_err::os::unix::fs::symlink(fs_err::read_link(from)?, to);
    }
    fs_err::copy(from, to)?;
    fs_err::File::open(to)?.sync_all()
}
