//! What a model's commands and a run's checks may read and write.
//!
//! Landlock can only allow whole trees. To leave a path out, its siblings are allowed one by one.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod kernel;

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

pub(super) use self::kernel::is_enforceable;
use super::Writable;
use crate::base::process::Confinement;
use crate::base::project::Project;
use crate::base::{env, scope};
use crate::runner::secrets::HiddenFiles;

/// Folders at home that many programs share, so that one program does not open all of it.
const SHARED_AT_HOME: [&str; 3] = [".config", ".local", ".local/share"];

/// A model's command writes only to the scope and `scratch`, and has no network.
pub(super) fn for_command(
    project: &Project,
    hidden: &HiddenFiles,
    writable: &Writable,
    scratch: &Utf8Path,
) -> Confinement {
    let layout = &project.layout;
    let own = [&layout.state, &layout.sessions, &layout.recall, &layout.learning, &layout.map];
    let reserved = [".git", ".agent-loop"].map(|name| project.root.join(name));
    let protected = existing(own.into_iter().chain(&reserved).cloned());
    let mut write = vec![scratch.to_owned(), "/dev/null".into()];
    for path in in_scope(project, writable) {
        write.extend(without(&path, &protected, hidden));
    }
    let read = readable(project, hidden);
    Confinement(Box::new(move || kernel::confine_command(&read, &write)))
}

/// A check needs its caches and its database, so only its reading is limited.
/// It may read `folders` even if they lie in the home folder.
pub(super) fn for_check(
    project: &Project,
    hidden: &HiddenFiles,
    folders: &[&Utf8Path],
) -> Confinement {
    // Symfony's `var/` must be there beforehand: what is new beside a hidden file cannot be read.
    if project.root.join("bin/console").is_file()
        && project.root.join("config/bundles.php").is_file()
    {
        let _ = fs_err::create_dir(project.root.join("var"));
    }
    let mut read = readable(project, hidden);
    let folders = existing(folders.iter().map(|folder| folder.to_path_buf()));
    read.extend(folders.iter().flat_map(|folder| without(folder, &[], hidden)));
    Confinement(Box::new(move || kernel::confine_check(&read)))
}

/// The machine without the hidden files, and of the home folder only what running the project takes.
fn readable(project: &Project, hidden: &HiddenFiles) -> Vec<Utf8PathBuf> {
    let home = existing(env::var("HOME").map(Into::into).into_iter()).pop();
    // An account without a home of its own has one such as `/` or `/usr/sbin`.
    let home = home.filter(|home| home.parent().is_some() && !programs().contains(home));
    let mut read = without("/".into(), home.as_slice(), hidden);
    let Some(home) = home else { return read };
    let git = project.git();
    let mut needed = vec![project.root.clone()];
    needed.extend(git.iter().map(|git| git.top().to_owned()));
    needed.extend(git.and_then(|git| git.common_folder().ok()));
    needed.extend(programs().iter().filter_map(|folder| installation(&home, folder)));
    // Composer links the packages of a path repository.
    let packages = WalkDir::new(project.root.join("vendor")).max_depth(2).into_iter().flatten();
    needed.extend(packages.filter(DirEntry::path_is_symlink).filter_map(path_of));
    let needed = existing(needed.into_iter()).into_iter().chain(hidden.passed.iter().cloned());
    let at_home = needed.filter(|tree| tree.starts_with(&home) || home.starts_with(tree));
    read.extend(at_home.flat_map(|tree| without(&tree, &[], hidden)));
    read
}

/// The folders on `PATH`, and those that its `php`, `composer` and `node` really lie in.
fn programs() -> Vec<Utf8PathBuf> {
    let path = env::var("PATH").unwrap_or_default();
    let linked = ["php", "composer", "node"].into_iter().filter_map(|name| {
        let program = fs_err::canonicalize(which::which(name).ok()?).ok()?;
        Some(Utf8Path::from_path(program.parent()?)?.to_owned())
    });
    existing(path.split(':').filter(|folder| folder.starts_with('/')).map(Into::into).chain(linked))
}

/// The folder at home that a program was installed into, such as `~/.phpenv` for its `shims`.
fn installation(home: &Utf8Path, programs: &Utf8Path) -> Option<Utf8PathBuf> {
    let below = programs.strip_prefix(home).ok()?.ancestors();
    let is_shared =
        |up: &&Utf8Path| up.as_str().is_empty() || SHARED_AT_HOME.contains(&up.as_str());
    below.take_while(|up| !is_shared(up)).last().map(|top| home.join(top))
}

fn existing(paths: impl Iterator<Item = Utf8PathBuf>) -> Vec<Utf8PathBuf> {
    paths.filter_map(|path| path.canonicalize_utf8().ok()).collect()
}

/// The fewest trees that cover `tree`, and nothing excluded or hidden. A link would allow its target.
fn without(tree: &Utf8Path, excluded: &[Utf8PathBuf], hidden: &HiddenFiles) -> Vec<Utf8PathBuf> {
    if tree.is_symlink() || hidden.contains(tree) || excluded.iter().any(|up| tree.starts_with(up))
    {
        return Vec::new();
    }
    if !excluded.iter().chain(&hidden.paths).any(|path| path.starts_with(tree)) {
        return vec![tree.to_owned()];
    }
    let children = tree.read_dir_utf8().into_iter().flatten().flatten();
    children.flat_map(|child| without(child.path(), excluded, hidden)).collect()
}

/// The topmost files and folders that the scope covers now, reached without a link.
fn in_scope(project: &Project, writable: &Writable) -> Vec<Utf8PathBuf> {
    let mut found = Vec::new();
    for entry in &writable.entries {
        let fixed = entry.split('/').take_while(|part| !scope::is_glob(part));
        let start: Utf8PathBuf = project.root.join(fixed.collect::<Utf8PathBuf>()).iter().collect();
        if !start.canonicalize_utf8().is_ok_and(|real| real == start) {
            continue;
        }
        let mut walk = WalkDir::new(start).into_iter();
        while let Some(entry) = walk.next() {
            let Some(path) = entry.ok().and_then(path_of) else { continue };
            if path.starts_with(&project.root) && writable.scope.contains(&project.relative(&path))
            {
                if path.is_dir() && !path.is_symlink() {
                    walk.skip_current_dir();
                }
                found.push(path);
            }
        }
    }
    found
}

fn path_of(entry: DirEntry) -> Option<Utf8PathBuf> {
    entry.into_path().try_into().ok()
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
mod kernel {
    use camino::Utf8PathBuf;

    pub(in crate::runner) fn is_enforceable() -> bool {
        false
    }

    pub(super) fn confine_command(read: &[Utf8PathBuf], _: &[Utf8PathBuf]) -> std::io::Result<()> {
        confine_check(read)
    }

    pub(super) fn confine_check(_: &[Utf8PathBuf]) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
