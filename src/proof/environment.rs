//! What a check can depend on beside the repository: installed packages, local settings and `PATH`.

use std::fs::Metadata;
use std::path::Path;
use std::time::UNIX_EPOCH;

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

use crate::base::composer::Manifest;
use crate::base::digest::{self, Hasher};
use crate::base::env;
use crate::base::project::Project;

/// The starts of the names of files that git often ignores, and that decide how checks run.
const LOCAL_SETTINGS: [&str; 6] =
    [".env", "composer.lock", "phpunit", "codeception", "phpstan", "psalm"];
/// Folders in packages that are no part of them. Pest and Testbench write there as tests run.
const SCRATCH_FOLDERS: [&str; 4] = [".git", ".temp", "laravel/storage", "laravel/bootstrap/cache"];

/// Changes whenever one of those does. Files count by size and time, so no secret goes into it.
pub(crate) fn digest(project: &Project) -> String {
    let mut hasher = Hasher::default();
    hasher.update(env::var("PATH").unwrap_or_default());
    let mut add = |path: &Path, metadata: &Metadata| {
        let modified = metadata.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        hasher.update(path.as_os_str().as_encoded_bytes());
        hasher.update(metadata.len().to_le_bytes());
        hasher.update(modified.unwrap_or_default().as_nanos().to_le_bytes());
    };

    let root = &project.root;
    let top = project.git().map_or_else(|| root.clone(), |git| git.top().to_owned());
    // A link into the repository is a path package, whose files are in the snapshot.
    let is_own_code = |entry: &DirEntry| {
        entry.depth() > 0
            && entry.path_is_symlink()
            && entry.path().canonicalize().is_ok_and(|target| target.starts_with(&top))
    };
    let walk = |folder: &Utf8Path| WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let is_setting = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        LOCAL_SETTINGS.iter().any(|start| name.starts_with(start))
    };
    let settings = walk(root).max_depth(1).into_iter().flatten().filter(is_setting);
    let packages = walk(&vendor_folder(root)).into_iter();
    let packages = packages.filter_entry(|entry| !is_own_code(entry) && !is_scratch(entry.path()));
    // Each of npm, pnpm and Yarn lists what it has installed in a file at this level.
    let node_packages = walk(&root.join("node_modules")).max_depth(1).into_iter().flatten();
    for entry in settings.chain(packages.flatten()).chain(node_packages) {
        if let Some(metadata) = entry.metadata().ok().filter(Metadata::is_file) {
            add(entry.path(), &metadata);
        }
    }
    digest::tagged(&hasher.finish())
}

/// Where Composer installs the project's packages.
pub(super) fn vendor_folder(root: &Utf8Path) -> Utf8PathBuf {
    root.join(Manifest::of(root).vendor_folder())
}

pub(super) fn is_scratch(path: &Path) -> bool {
    path.ancestors().any(|up| SCRATCH_FOLDERS.iter().any(|end| up.ends_with(end)))
}
