//! Seeing whether files stayed as they were all through a run, not only at its two ends.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use camino::Utf8Path;

use crate::base::git::{self, FileMode, Git, Stamp};
use crate::task::Work;

const POLL: Duration = Duration::from_millis(10);

/// When each file was last written, by the file system's own record.
pub(super) struct Stamps<'a> {
    files: Vec<Watched<'a>>,
    /// A deleted file has no stamp. It may have been back if both its folder and git's index changed.
    deleted: Vec<Watched<'a>>,
    index: Option<Watched<'a>>,
}

struct Watched<'a> {
    name: &'a str,
    place: PathBuf,
    stamp: Option<Stamp>,
}

impl<'a> Watched<'a> {
    fn new(name: &'a str, place: PathBuf) -> Self {
        Self { name, stamp: stamp_of(&place), place }
    }

    fn was_written(&self) -> bool {
        stamp_of(&self.place) != self.stamp
    }
}

impl<'a> Stamps<'a> {
    pub(super) fn take(root: &Utf8Path, work: &'a Work) -> Self {
        let files = work.files().iter().filter(|(_, file)| file.mode != FileMode::Repository);
        let deleted = work.changes.iter().filter(|change| change.after.is_none());
        let folder_of = |path| {
            let place = git::on_disk(root, path);
            place.ancestors().find(|up| up.is_dir()).unwrap_or(&place).to_owned()
        };
        let git_folder = Git::around(root).and_then(|git| git.own_folder().ok());
        Self {
            files: files.map(|(path, _)| Watched::new(path, git::on_disk(root, path))).collect(),
            deleted: deleted.map(|gone| Watched::new(&gone.path, folder_of(&gone.path))).collect(),
            index: git_folder.map(|folder| Watched::new("", folder.join("index").into())),
        }
    }

    /// The files that were written since, whatever they hold now.
    pub(super) fn touched(&self) -> Vec<&'a str> {
        let git_was_used = self.index.as_ref().is_some_and(Watched::was_written);
        let suspects = self.files.iter().chain(self.deleted.iter().filter(|_| git_was_used));
        suspects.filter(|file| file.was_written()).map(|file| file.name).collect()
    }
}

/// Runs `action`, and names those of `paths` that were seen with other content meanwhile.
/// A generator that deletes a file and writes it again piece by piece shows no other content.
pub(super) fn altered_during<'a, T>(
    root: &Utf8Path,
    paths: &[&'a str],
    action: impl FnOnce() -> T,
) -> (T, Vec<&'a str>) {
    let read = |path: &str| fs_err::read(git::on_disk(root, path)).unwrap_or_default();
    let mut intact: Vec<_> = paths.iter().map(|path| (*path, read(path))).collect();
    let (has_ended, mut altered) = (AtomicBool::new(false), Vec::new());
    let result = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !intact.is_empty() && !has_ended.load(Ordering::Relaxed) {
                let differing = intact.extract_if(.., |(path, old)| !old.starts_with(&read(path)));
                altered.extend(differing.map(|(path, _)| path));
                std::thread::sleep(POLL);
            }
        });
        let result = action();
        has_ended.store(true, Ordering::Relaxed);
        result
    });
    (result, altered)
}

fn stamp_of(place: &Path) -> Option<Stamp> {
    place.symlink_metadata().ok().as_ref().map(Stamp::of)
}
