//! A copy of the work tree, in which files can be given another age.
//!
//! Every file is really copied: a test that writes to a hard link would write to the user's file.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::environment;
use crate::base::git::{self, FileMode, Files};
use crate::base::project::Project;
use crate::base::scope::{is_outside, is_within};
use crate::base::store;

/// Ignored folders beyond this, such as uploads and dumps, are left out. Packages never are.
const MAX_IGNORED_BYTES: u64 = 256 << 20;
/// Ignored files in these are left out: they are large, or compiled from the real tree and name it.
const CACHES: [&str; 12] = [
    ".agent-loop",
    ".agent-map",
    ".phpunit.cache",
    "bootstrap/cache",
    "storage/debugbar",
    "storage/framework/cache",
    "storage/framework/sessions",
    "storage/framework/views",
    "storage/logs",
    "temp/cache",
    "var/cache",
    "var/log",
];
/// How many links in a row are followed out of the repository.
const MAX_LINKS: usize = 2;

/// What a path holds in place of the work tree's file; `None` for nothing.
pub(super) type Version = Option<(FileMode, Rc<[u8]>)>;
/// By path from the project's root.
pub(super) type Deviations = BTreeMap<String, Version>;

pub(super) struct Scratch {
    /// The copy's counterpart of the project's root.
    pub(super) root: Utf8PathBuf,
    top: Utf8PathBuf,
    real_root: Utf8PathBuf,
    real_top: Utf8PathBuf,
    deviations: Deviations,
}

/// What goes into the copy, beside the ignored files that tests may need.
pub(super) struct Wanted<'a> {
    /// Those that git does not ignore.
    pub(super) files: &'a Files,
    pub(super) node_modules: bool,
    /// Left out, whatever they are.
    pub(super) hidden: &'a dyn Fn(&Utf8Path) -> bool,
}

/// A file or link to copy, and its place in the copy.
struct Item {
    from: PathBuf,
    to: PathBuf,
    bytes: u64,
}

impl Scratch {
    /// Copies the repository to `top`.
    pub(super) fn create(
        project: &Project,
        real_top: &Utf8Path,
        top: Utf8PathBuf,
        wanted: &Wanted<'_>,
    ) -> Result<Self> {
        let root = top.join(project.root.strip_prefix(real_top)?).components().collect();
        let (real_root, real_top) = (project.root.clone(), real_top.to_owned());
        let scratch = Self { root, top, real_root, real_top, deviations: Deviations::new() };

        let (mut items, files) = (Vec::new(), wanted.files);
        scratch.list(
            project.root.as_std_path(),
            scratch.root.as_std_path(),
            wanted,
            0,
            &mut items,
        )?;
        scratch.drop_large_folders(&mut items, files, &environment::vendor_folder(&scratch.root));
        let shared_packages =
            project.root.ancestors().skip(1).take_while(|up| up.starts_with(&scratch.real_top));
        let siblings = files
            .keys()
            .filter(|path| is_outside(path))
            .map(|path| project.typed_path(project.root.join(path)));
        for from in siblings.chain(shared_packages.map(|up| up.join("vendor"))) {
            let to = scratch.top.join(from.strip_prefix(&scratch.real_top)?);
            fs_err::create_dir_all(to.parent().unwrap_or(&to))?;
            scratch.list(from.as_std_path(), to.as_std_path(), wanted, 0, &mut items)?;
        }
        items.par_iter().try_for_each(|item| copy(item, &scratch.real_top, &scratch.top))?;
        Ok(scratch)
    }

    /// Makes the copy differ from the work tree by exactly `wanted`.
    pub(super) fn arrange(&mut self, wanted: Deviations) -> Result<()> {
        for path in self.deviations.keys().filter(|path| !wanted.contains_key(*path)) {
            let (from, to) = (git::on_disk(&self.real_root, path), self.clear(path)?);
            if from.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                let item = Item { from, to, bytes: 0 };
                copy(&item, &self.real_top, &self.top)?;
                mark_as_new(&item.to)?;
            }
        }
        for (path, version) in
            wanted.iter().filter(|(path, version)| self.deviations.get(*path) != Some(version))
        {
            let place = self.clear(path)?;
            match version {
                None | Some((FileMode::Repository, _)) => {}
                Some((FileMode::Link, target)) => {
                    let target = Utf8Path::new(str::from_utf8(target)?);
                    if target.is_relative()
                        && !is_outside(&crate::base::scope::without_dots(&format!(
                            "{path}/../{target}"
                        )))
                    {
                        link(target.as_std_path(), &place)?;
                    }
                }
                Some((mode, bytes)) => {
                    fs_err::write(
                        &place,
                        with_paths_moved(&place, bytes, &self.real_top, &self.top),
                    )?;
                    #[cfg(unix)]
                    if *mode == FileMode::Executable {
                        fs_err::set_permissions(
                            &place,
                            std::os::unix::fs::PermissionsExt::from_mode(0o755),
                        )?;
                    }
                    mark_as_new(&place)?;
                }
            }
        }
        self.deviations = wanted;
        Ok(())
    }

    /// `text` with each path into the real repository made one into the copy.
    pub(super) fn redirected(&self, text: &str) -> String {
        moved(text, &self.real_top, &self.top)
    }

    /// The place of `path` in the copy, with nothing there and its folder made.
    fn clear(&self, path: &str) -> Result<PathBuf> {
        let place = git::on_disk(&self.root, path);
        if !place.is_dir() || place.is_symlink() {
            store::if_exists(fs_err::remove_file(&place))?;
        }
        fs_err::create_dir_all(place.parent().unwrap_or(&place))?;
        Ok(place)
    }

    /// Makes the folders beneath `from` at `to`, and adds its files to `items`.
    fn list(
        &self,
        from: &Path,
        to: &Path,
        wanted: &Wanted<'_>,
        links: usize,
        items: &mut Vec<Item>,
    ) -> Result<()> {
        let mut walk = WalkDir::new(from).follow_root_links(links > 0).into_iter();
        while let Some(entry) = walk.next() {
            // What cannot be read here could not be read by the tests either.
            let Ok(entry) = entry else { continue };
            let place: PathBuf = to.join(entry.path().strip_prefix(from)?).components().collect();
            let path = place.strip_prefix(&self.root).unwrap_or(&place).to_string_lossy();
            let is_tracked = wanted.files.contains_key(&*path);
            let name = entry.file_name();
            let is_other_checkout = || {
                entry.depth() > 0 && !path.contains("vendor/") && entry.path().join(".git").exists()
            };
            let is_unwanted = name == ".git"
                || (name == "node_modules" && !wanted.node_modules)
                || is_within(&path, ".agent-loop/cache");
            if entry.file_type().is_dir() {
                if is_unwanted || (!is_tracked && is_other_checkout()) {
                    walk.skip_current_dir();
                } else {
                    fs_err::create_dir_all(&place)?;
                }
                continue;
            }
            if !is_tracked && (is_unwanted || CACHES.iter().any(|cache| is_within(&path, cache))) {
                continue;
            }
            if Utf8Path::from_path(entry.path()).is_some_and(wanted.hidden) {
                continue;
            }
            if entry.file_type().is_file() {
                items.push(Item {
                    bytes: entry.metadata()?.len(),
                    from: entry.into_path(),
                    to: place,
                });
            } else if let Ok(target) = entry.path().canonicalize() {
                // A link that leaves the repository would lead a test's writes out of the copy.
                if target.starts_with(&self.real_top) && entry.path_is_symlink() {
                    items.push(Item { from: entry.into_path(), to: place, bytes: 0 });
                } else if links < MAX_LINKS
                    && entry.path_is_symlink()
                    && !self.top.starts_with(&target)
                    && !self.real_top.starts_with(&target)
                {
                    self.list(&target, &place, wanted, links + 1, items)?;
                }
            }
        }
        Ok(())
    }

    fn drop_large_folders(&self, items: &mut Vec<Item>, files: &Files, vendor: &Utf8Path) {
        let folder_of = |item: &Item| {
            let path = item.to.strip_prefix(&self.root).ok()?;
            let is_needed = item.to.starts_with(vendor)
                || path.starts_with("node_modules")
                || files.contains_key(path.to_str()?);
            (!is_needed).then(|| path.iter().take(2).collect::<PathBuf>())
        };
        let mut sizes = HashMap::<_, u64>::new();
        for item in &*items {
            *sizes.entry(folder_of(item)).or_default() += item.bytes;
        }
        sizes.retain(|folder, bytes| folder.is_some() && *bytes > MAX_IGNORED_BYTES);
        items.retain(|item| sizes.is_empty() || !sizes.contains_key(&folder_of(item)));
    }
}

fn copy(Item { from, to, .. }: &Item, real_top: &Utf8Path, top: &Utf8Path) -> Result<()> {
    if from.is_symlink() {
        let target = from.canonicalize().unwrap_or_default();
        let Ok(inside) = target.strip_prefix(real_top) else { return Ok(()) };
        // Relative, so that it also holds inside a container.
        let up: PathBuf = to.strip_prefix(top)?.iter().skip(1).map(|_| "..").collect();
        return link(&up.join(".").join(inside), to);
    }
    let copied = if names_paths(to) {
        fs_err::read(from)
            .and_then(|bytes| fs_err::write(to, with_paths_moved(to, &bytes, real_top, top)))
    } else {
        fs_err::copy(from, to).map(drop)
    };
    match copied {
        Err(error)
            if matches!(
                error.kind(),
                std::io::ErrorKind::NotFound | std::io::ErrorKind::PermissionDenied
            ) =>
        {
            Ok(())
        }
        other => Ok(other?),
    }
}

/// Such a file may name a database or folder in the real tree by its absolute path.
fn names_paths(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || (name.starts_with("phpunit") && name.contains(".xml"))
}

/// Also keeps a runner from stopping at its first failure, which would leave the rest unknown.
fn with_paths_moved(file: &Path, bytes: &[u8], real_top: &Utf8Path, top: &Utf8Path) -> Vec<u8> {
    let Some(text) = str::from_utf8(bytes).ok().filter(|_| names_paths(file)) else {
        return bytes.to_vec();
    };
    let go_on = |text: String, event: &str| text.replace(&format!("stopOn{event}=\"true\""), "");
    ["Defect", "Error", "Failure", "Warning", "Risky"]
        .into_iter()
        .fold(moved(text, real_top, top), go_on)
        .into()
}

fn moved(text: &str, real_top: &Utf8Path, top: &Utf8Path) -> String {
    let mut parts = text.split(real_top.as_str());
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let continues = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let is_whole = !part.starts_with(continues) && !result.ends_with(continues);
        result.extend([if is_whole { top } else { real_top }.as_str(), part]);
    }
    result
}

/// Frameworks trust a compiled file that is as new as its source, to the second.
fn mark_as_new(file: &Path) -> Result<()> {
    if file.symlink_metadata().is_ok_and(|found| found.is_file()) {
        fs_err::File::open(file)?
            .file()
            .set_modified(SystemTime::now() + Duration::from_secs(1))?;
    }
    Ok(())
}

fn link(target: &Path, place: &Path) -> Result<()> {
    #[cfg(unix)]
    fs_err::os::unix::fs::symlink(target, place)?;
    Ok(())
}
