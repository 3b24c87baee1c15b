//! The one list of files that the file tools, the model's commands and the checks cannot read.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::names::{self, Suspicion};
use super::values;
use crate::base::env;
use crate::base::git::{Files, Git, Selection, Snapshot};
use crate::base::project::Project;
use crate::base::store::cache::Memo;
use crate::runner::settings::Variables;

/// Names the files and folders that the user lets a run read, separated by commas.
const PASS_FILES: &str = "AGENT_LOOP_PASS_FILES";
const NOT_SEARCHED: [&str; 3] = ["vendor", "node_modules", ".git"];
/// A git-ignored folder may hold a million uploads. It is always searched this deep, and deeper
/// until that many entries have been seen down there.
const IGNORED_DEPTH: usize = 3;
const MAX_DEEP_ENTRIES: usize = 100_000;
/// These stay hidden where their folder is open because it holds programs.
const AT_HOME: [&str; 14] = [
    ".aws",
    ".cargo/credentials.toml",
    ".claude",
    ".codex",
    ".composer/auth.json",
    ".config/composer/auth.json",
    ".config/gh",
    ".docker/config.json",
    ".gemini",
    ".git-credentials",
    ".kube/config",
    ".netrc",
    ".npmrc",
    ".ssh",
];
const ON_THE_MACHINE: [&str; 4] = ["/etc/shadow", "/etc/ssh", "/etc/ssl/private", "/run/secrets"];

#[derive(Clone, Default)]
pub(in crate::runner) struct HiddenFiles {
    /// Real paths of files, and of folders with all in them.
    pub(in crate::runner) paths: Vec<Utf8PathBuf>,
    /// Real paths that the user lets through.
    pub(in crate::runner) passed: Vec<Utf8PathBuf>,
    /// A check may rename or link a file, which leaves its inode as it is.
    inodes: FxHashSet<(u64, u64)>,
}

pub(super) struct Found {
    pub(super) hidden: HiddenFiles,
    /// The files and folders that may hold secrets, hidden or not.
    pub(super) suspects: Vec<Utf8PathBuf>,
    /// The other files that git does not ignore.
    pub(super) ordinary: Vec<Utf8PathBuf>,
}

impl HiddenFiles {
    pub(in crate::runner) fn contains(&self, path: &Utf8Path) -> bool {
        self.paths.iter().any(|hidden| path.starts_with(hidden))
            || inode(path).is_some_and(|inode| self.inodes.contains(&inode))
    }
}

pub(super) fn scan(project: &Project, variables: &Variables) -> Result<Found> {
    let tree = Tree::of(project)?;
    let (mut suspects, shared) = tree.suspects();
    suspects.extend(variables.file.clone());
    suspects.extend(git_settings_with_a_password(project));
    suspects.extend(
        env::var("HOME").iter().flat_map(|home| AT_HOME.map(|name| Utf8Path::new(home).join(name))),
    );
    let listed = variables.get(PASS_FILES).unwrap_or_default();
    let listed = listed.split(',').map(str::trim).filter(|path| !path.is_empty());
    let passed = real(listed.map(|path| project.root.join(path)));
    let mut paths = real(suspects.iter().cloned().chain(ON_THE_MACHINE.map(Into::into)));
    paths.retain(|path| {
        let is_passed = passed.iter().any(|passed| path.starts_with(passed));
        (!is_passed || Some(path) == variables.file.as_ref()) && !project.root.starts_with(path)
    });
    let inodes = paths.iter().filter_map(|path| inode(path)).collect();
    suspects.extend(shared);
    let ordinary = tree.visible.keys().map(|path| tree.top.join(path));
    let ordinary = ordinary.filter(|path| !names::is_for_credentials(path)).collect();
    Ok(Found { hidden: HiddenFiles { paths, passed, inodes }, suspects, ordinary })
}

/// The files beneath `root` that git does not ignore. A large one is not hashed again.
pub(in crate::runner) fn files_in(
    project: &Project,
    root: &Utf8Path,
    git: Option<&Git>,
    leave_out: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Files> {
    let known_ids = Memo::new(project.layout.cache(), "content-ids").into();
    Ok(Snapshot::take_with(root, git, Selection::without(leave_out), Some(&known_ids))?.files)
}

/// The whole repository, since a check can read a sibling package too.
struct Tree {
    top: Utf8PathBuf,
    /// The files that git does not ignore, as they are now.
    visible: Files,
    committed: Files,
}

impl Tree {
    fn of(project: &Project) -> Result<Self> {
        let top = project.git().map_or_else(|| project.root.clone(), |git| git.top().to_owned());
        let git = Git::around(&top);
        let visible = files_in(project, &top, git.as_ref(), &|_| false)?;
        let committed = git.and_then(|git| git.files(git.commit("HEAD").ok()??).ok());
        Ok(Self { top, visible, committed: committed.unwrap_or_default() })
    }

    /// What has to be hidden, and the credential files that anyone with a clone has anyway.
    fn suspects(&self) -> (Vec<Utf8PathBuf>, Vec<Utf8PathBuf>) {
        let files = self.visible.keys().map(Utf8Path::new);
        let visible_folders: FxHashSet<_> = files.flat_map(|f| f.ancestors().skip(1)).collect();
        let (mut private, mut shared, mut deep_entries) = (Vec::new(), Vec::new(), 0);
        let mut walk = WalkDir::new(&self.top).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Some((entry, path)) = entry.ok().and_then(|entry| {
                let path = Utf8Path::from_path(entry.path())?.to_owned();
                Some((entry, path))
            }) else {
                continue;
            };
            let relative = path.strip_prefix(&self.top).unwrap_or(&path);
            // The folders above it, the nearest first, in which git ignores everything.
            let above = relative.ancestors().skip(1);
            let ignored: Vec<_> = above.take_while(|up| !visible_folders.contains(up)).collect();
            let is_deep = ignored.len() >= IGNORED_DEPTH;
            deep_entries += usize::from(is_deep);
            let is_named = names::is_for_credentials(&path);
            if entry.file_type().is_dir() {
                let is_store = is_named && !visible_folders.contains(relative);
                let is_installed = NOT_SEARCHED.iter().any(|name| entry.file_name() == *name);
                if is_store || is_installed || (is_deep && deep_entries > MAX_DEEP_ENTRIES) {
                    walk.skip_current_dir();
                }
                private.extend(is_store.then_some(path));
            } else if let Some(file) = self.visible.get(relative.as_str()) {
                let is_committed = self.committed.get(relative.as_str()) == Some(file);
                let is_shared = is_committed && names::may_be_shared(relative);
                if is_shared { &mut shared } else { &mut private }.extend(is_named.then_some(path));
            } else if is_named || is_private(&path, relative, &ignored) {
                private.push(path);
            }
        }
        (private, shared)
    }
}

/// Judges a git-ignored file. An ignored folder is mostly installed code, such as Drupal's core,
/// whose own settings files are no secret.
fn is_private(path: &Utf8Path, relative: &Utf8Path, ignored_folders: &[&Utf8Path]) -> bool {
    let in_settings = |top: &&Utf8Path| names::is_for_settings(top.as_str());
    let may_be_installed = !ignored_folders.last().is_none_or(in_settings);
    match names::suspicion(relative) {
        Suspicion::None => false,
        Suspicion::Likely if !may_be_installed => true,
        Suspicion::Possible if may_be_installed => false,
        Suspicion::Likely | Suspicion::Possible => values::holds_a_secret(path),
    }
}

/// Git cannot work without its settings, so they are only hidden if they hold a token.
fn git_settings_with_a_password(project: &Project) -> Option<Utf8PathBuf> {
    let path = project.git()?.common_folder().ok()?.join("config");
    values::holds_a_secret(&path).then_some(path)
}

fn real(paths: impl Iterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    paths.filter_map(|path| path.canonicalize_utf8().ok()).collect()
}

#[cfg(unix)]
fn inode(path: &Utf8Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn inode(_: &Utf8Path) -> Option<(u64, u64)> {
    None
}
