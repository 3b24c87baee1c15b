//! A copy of the uncommitted work that a run could overwrite.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

use super::secrets::{HiddenFiles, files_in, is_generated};
use crate::base::error::Hint;
use crate::base::git::{self, Change, FileId, FileMode, Files, Git};
use crate::base::project::{Project, StateFiles};
use crate::base::scope::Scope;
use crate::base::{json, store};

/// A larger git-ignored file is a build product or a dump, not something that a person typed.
const MAX_IGNORED_BYTES: u64 = 1 << 20;
/// So is a git-ignored folder with more entries.
const MAX_IGNORED_FILES: usize = 1000;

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

/// The small git-ignored files that lie among `files` or in small folders there, such as a person's notes.
fn ignored_beside(root: &Utf8Path, files: &Files) -> Unsaved {
    let folders = files.keys().flat_map(|path| Utf8Path::new(path).ancestors().skip(1));
    let folders: BTreeSet<_> = folders.collect();
    let mut found = Vec::new();
    for folder in folders.iter().filter(|folder| !is_generated(folder.as_str())) {
        for entry in root.join(folder).read_dir_utf8().into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            if !files.contains_key(path.as_str()) && !folders.contains(path.as_path()) {
                found.extend(small_files(root, &path).into_iter().map(|path| (path, None)));
            }
        }
    }
    found
}

/// The small files at or beneath `path`. None of a folder that a tool fills.
fn small_files(root: &Utf8Path, path: &Utf8Path) -> Vec<String> {
    let is_filled_by_a_tool = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_for_tools = || is_generated(&name) || ["vendor", "node_modules"].contains(&&*name);
        name == ".git" || (entry.file_type().is_dir() && is_for_tools())
    };
    let walk = WalkDir::new(root.join(path)).follow_root_links(false).into_iter();
    let entries = walk.filter_entry(|entry| !is_filled_by_a_tool(entry)).flatten();
    let entries: Vec<_> = entries.take(MAX_IGNORED_FILES + 1).collect();
    let is_small = |entry: &&DirEntry| {
        entries.len() <= MAX_IGNORED_FILES
            && entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_IGNORED_BYTES)
    };
    let name = |entry: &DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned());
    entries.iter().filter(is_small).filter_map(name).collect()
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
