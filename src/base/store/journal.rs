//! Carries out a transaction so that a failure changes nothing and a kill loses nothing.
//!
//! New contents are first written and synced in a scratch folder that git ignores. Then a journal
//! lists the renames, and they are made. A writer that finds a journal makes the remaining ones.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::thread;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{IGNORE_ALL, if_exists, refuse_links};
use crate::base::error::Hint;
use crate::base::order;
use crate::base::{digest, json};

const JOURNAL: &str = "journal.json";
/// Lists the folders made for new files, so that a kill leaves no empty ones.
const NEW_FOLDERS: &str = "folders.json";
/// Beside the scratch folder, where it waits empty for the next change. Some file systems wait for
/// the disk whenever a folder is deleted.
const SPARE: &str = "cache/scratch";
/// Each takes a thread and a file descriptor.
const SYNCS_AT_ONCE: usize = 32;
const WRITE_HINT: &str =
    "nothing was changed; check the folder's permissions and free space, then run this again";

#[derive(Clone, Debug)]
pub(super) enum Change {
    Write { bytes: Vec<u8>, permissions: Option<Permissions>, is_synced: bool },
    Remove,
}

/// One rename. Its other end is the scratch entry named by its place in the list.
#[derive(Debug, Serialize, Deserialize)]
struct Step {
    /// Relative to the root where it lies beneath it.
    path: Utf8PathBuf,
    removes: bool,
    /// What the file held, so that a late recovery never overwrites a newer edit.
    before: Option<String>,
}

#[derive(Debug)]
pub(super) struct Journal {
    root: Utf8PathBuf,
    scratch: Utf8PathBuf,
}

impl Journal {
    pub(super) fn new(root: &Utf8Path, scratch: &Utf8Path) -> Self {
        Self { root: root.to_owned(), scratch: scratch.to_owned() }
    }

    pub(super) fn apply(&self, changes: &IndexMap<Utf8PathBuf, Change>) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut made_folders = Vec::new();
        let steps = match self.prepare(changes, &mut made_folders) {
            Ok(steps) => steps,
            Err(error) => {
                let _ = fs_err::remove_dir_all(&self.scratch);
                for folder in made_folders.iter().rev() {
                    let _ = fs_err::remove_dir(folder);
                }
                return Err(error).hint(WRITE_HINT);
            }
        };
        for (number, step) in steps.iter().enumerate() {
            self.perform(number, step).hint(
                "remove the cause and run this again: the rest of the change is kept until then",
            )?;
        }
        self.clean_up()
    }

    /// Completes the transaction of a writer that was killed, or drops one that never began.
    pub(super) fn recover(&self) -> Result<()> {
        if !self.scratch.exists() {
            return Ok(());
        }
        // A journal that does not parse was cut short, so none of its renames was made.
        let steps: Vec<Step> =
            json::read(&self.scratch.join(JOURNAL)).ok().flatten().unwrap_or_default();
        for (number, step) in steps.iter().enumerate() {
            let path = self.root.join(&step.path);
            let pending = self.staged(number).exists() != step.removes;
            if pending && self.is_own(&path) && fingerprint(&path) == step.before {
                self.perform(number, step).context("cannot complete an interrupted change")?;
            }
        }
        let folders: Vec<Utf8PathBuf> =
            json::read(&self.scratch.join(NEW_FOLDERS)).ok().flatten().unwrap_or_default();
        for folder in order::distinct(folders).iter().rev().map(|folder| self.root.join(folder)) {
            if self.is_own(&folder) {
                // Fails, as it should, where a file arrived.
                let _ = fs_err::remove_dir(folder);
            }
        }
        self.clean_up()
    }

    /// Does all that can fail for want of space or permission, before anything visible changes.
    fn prepare(
        &self,
        changes: &IndexMap<Utf8PathBuf, Change>,
        made_folders: &mut Vec<Utf8PathBuf>,
    ) -> Result<Vec<Step>> {
        if self.spare().is_none_or(|spare| take_if_empty(&spare, &self.scratch).is_err()) {
            make_folders(&self.scratch, made_folders)?;
        }
        fs_err::write(self.scratch.join(".gitignore"), IGNORE_ALL)?;
        self.list_new_folders(changes)?;
        self.ready_folders(changes, made_folders)?;
        let (mut steps, mut unsynced) = (Vec::new(), Vec::new());
        for (path, change) in changes {
            match change {
                Change::Remove if !path.exists() => continue,
                Change::Remove => {}
                Change::Write { bytes, permissions, is_synced } => {
                    if unsynced.len() == SYNCS_AT_ONCE {
                        sync_together(&std::mem::take(&mut unsynced))?;
                    }
                    let file = write(&self.staged(steps.len()), bytes, permissions.as_ref());
                    let file = file.with_context(|| format!("cannot write {path}"))?;
                    unsynced.extend((*is_synced && !bytes.is_empty()).then_some(file));
                }
            }
            steps.push(Step {
                path: path.strip_prefix(&self.root).unwrap_or(path).to_owned(),
                removes: matches!(change, Change::Remove),
                before: fingerprint(path),
            });
        }
        sync_together(&unsynced)?;
        // A single rename is atomic by itself. The journal is for kills, so it needs no flush.
        if steps.len() > 1 {
            fs_err::write(self.scratch.join(JOURNAL), json::compact(&steps)?)?;
        }
        Ok(steps)
    }

    /// Makes sure that each folder in which something changes is there and can be written to.
    fn ready_folders(
        &self,
        changes: &IndexMap<Utf8PathBuf, Change>,
        made: &mut Vec<Utf8PathBuf>,
    ) -> Result<()> {
        let mut ready = FxHashSet::default();
        for (path, change) in changes {
            let folder = path.parent().unwrap_or(&self.root);
            if (matches!(change, Change::Write { .. }) || path.exists()) && ready.insert(folder) {
                make_folders(folder, made)?;
                check_writable(folder).with_context(|| format!("cannot write {path}"))?;
            }
        }
        Ok(())
    }

    fn list_new_folders(&self, changes: &IndexMap<Utf8PathBuf, Change>) -> Result<()> {
        let written = changes.iter().filter(|(_, change)| matches!(change, Change::Write { .. }));
        let folders = written
            .flat_map(|(path, _)| path.ancestors().skip(1).take_while(|up| !up.is_dir()))
            .filter_map(|folder| folder.strip_prefix(&self.root).ok());
        let folders = order::distinct(folders);
        if !folders.is_empty() {
            fs_err::write(self.scratch.join(NEW_FOLDERS), json::compact(&folders)?)?;
        }
        Ok(())
    }

    fn perform(&self, number: usize, step: &Step) -> Result<()> {
        let (path, staged) = (self.root.join(&step.path), self.staged(number));
        let (from, to) = if step.removes { (&path, &staged) } else { (&staged, &path) };
        match fs_err::rename(from, to) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => match step.removes {
                true if path.is_dir() => fs_err::remove_dir_all(&path)?,
                true => fs_err::remove_file(&path)?,
                false => replace_across_devices(&staged, &path)?,
            },
            Err(error) if error.kind() == ErrorKind::NotFound && step.removes => {}
            other => other?,
        }
        Ok(())
    }

    /// A journal may have arrived with a checkout, so recovery stays inside the project.
    fn is_own(&self, path: &Utf8Path) -> bool {
        let folder = path.parent().and_then(|folder| folder.canonicalize_utf8().ok());
        let in_git = path.components().any(|part| part.as_str() == ".git");
        !in_git && path.file_name().is_some() && folder.is_some_and(|f| f.starts_with(&self.root))
    }

    /// The journal goes first and the ignore file last, so that a kill here is harmless too.
    fn clean_up(&self) -> Result<()> {
        if_exists(fs_err::remove_file(self.scratch.join(JOURNAL)))?;
        for entry in fs_err::read_dir(&self.scratch)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                fs_err::remove_dir_all(entry.path())?;
            } else if entry.file_name() != ".gitignore" {
                fs_err::remove_file(entry.path())?;
            }
        }
        if_exists(fs_err::remove_file(self.scratch.join(".gitignore")))?;
        // A cache without its ignore file is about to be removed, or is none of ours.
        let spare = self.spare().filter(|spare| spare.with_file_name(".gitignore").exists());
        if spare.is_none_or(|spare| fs_err::rename(&self.scratch, spare).is_err()) {
            fs_err::remove_dir_all(&self.scratch)?;
            // Succeeds only if the state folder was made for the scratch folder alone.
            let _ = self.scratch.parent().map(fs_err::remove_dir);
        }
        Ok(())
    }

    fn spare(&self) -> Option<Utf8PathBuf> {
        let spare = self.scratch.parent()?.join(SPARE);
        refuse_links(&self.root, &spare).is_ok().then_some(spare)
    }

    fn staged(&self, number: usize) -> Utf8PathBuf {
        self.scratch.join(number.to_string())
    }
}

fn fingerprint(path: &Utf8Path) -> Option<String> {
    fs_err::read(path).ok().map(digest::sha256)
}

/// A checkout may have put anything into the `spare` folder.
fn take_if_empty(spare: &Utf8Path, scratch: &Utf8Path) -> io::Result<()> {
    match spare.read_dir()?.next() {
        None => std::fs::rename(spare, scratch),
        Some(_) => Err(ErrorKind::DirectoryNotEmpty.into()),
    }
}

fn make_folders(folder: &Utf8Path, made: &mut Vec<Utf8PathBuf>) -> Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|up| !up.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        fs_err::create_dir(folder)?;
        made.push(folder.to_owned());
    }
    Ok(())
}

fn write(path: &Utf8Path, bytes: &[u8], permissions: Option<&Permissions>) -> Result<File> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.set_permissions(permissions.clone())?;
    }
    Ok(file)
}

/// A file system serves syncs that wait at the same time with one flush.
fn sync_together(files: &[File]) -> Result<()> {
    let Some((first, others)) = files.split_first() else { return Ok(()) };
    let synced = thread::scope(|threads| {
        let start =
            |file| thread::Builder::new().spawn_scoped(threads, move || File::sync_data(file));
        let waiting = others.iter().map(start).collect::<io::Result<Vec<_>>>()?;
        first.sync_data()?;
        waiting.into_iter().try_for_each(|sync| sync.join().map_err(|_| ErrorKind::Other)?)
    });
    synced.context("cannot write to the disk")
}

fn replace_across_devices(staged: &Utf8Path, path: &Utf8Path) -> Result<()> {
    let copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    fs_err::copy(staged, copy.path())?;
    copy.as_file().sync_data()?;
    copy.persist(path)?;
    Ok(fs_err::remove_file(staged)?)
}

fn check_writable(folder: &Utf8Path) -> std::io::Result<()> {
    #[cfg(unix)]
    rustix::fs::access(folder.as_std_path(), rustix::fs::Access::WRITE_OK)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Prepares a write of `a` and `b` and a removal of `c`, and stops after `done` renames.
    fn killed_after(done: usize) -> (tempfile::TempDir, Journal) {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8PathBuf::try_from(folder.path().canonicalize().unwrap()).unwrap();
        let write = || Change::Write { bytes: b"new".into(), permissions: None, is_synced: true };
        let changes = [("a", write()), ("b", write()), ("c", Change::Remove)];
        let changes: IndexMap<_, _> =
            changes.map(|(name, change)| (root.join(name), change)).into();
        for path in changes.keys() {
            fs_err::write(path, "old").unwrap();
        }
        let journal = Journal::new(&root, &root.join("state/tmp"));
        let steps = journal.prepare(&changes, &mut Vec::new()).unwrap();
        for (number, step) in steps.iter().enumerate().take(done) {
            journal.perform(number, step).unwrap();
        }
        (folder, journal)
    }

    fn contents(journal: &Journal) -> [String; 3] {
        ["a", "b", "c"]
            .map(|name| fs_err::read_to_string(journal.root.join(name)).unwrap_or_default())
    }

    #[test]
    fn a_kill_between_any_two_renames_is_completed() {
        for done in 0..=3 {
            let (_folder, journal) = killed_after(done);
            journal.recover().unwrap();
            assert_eq!(contents(&journal), ["new", "new", ""], "after {done}");
            assert!(!journal.root.join("state").exists());
        }
    }

    #[test]
    fn a_kill_while_the_journal_is_written_changes_nothing() {
        let (_folder, journal) = killed_after(0);
        fs_err::write(journal.scratch.join(JOURNAL), "[{").unwrap();
        journal.recover().unwrap();
        assert_eq!(contents(&journal), ["old", "old", "old"]);
    }

    #[test]
    fn a_change_that_never_began_leaves_no_empty_folder() {
        let (_folder, journal) = killed_after(3);
        journal.recover().unwrap();
        let write = Change::Write { bytes: b"new".into(), permissions: None, is_synced: true };
        let changes = IndexMap::from([(journal.root.join("new/deep/file"), write)]);
        journal.prepare(&changes, &mut Vec::new()).unwrap();
        assert!(journal.root.join("new/deep").exists());
        journal.recover().unwrap();
        assert!(!journal.root.join("new").exists());
    }

    #[cfg(unix)]
    #[test]
    fn the_scratch_folder_is_used_again_unless_something_was_put_in_its_place() {
        use std::os::unix::fs::{MetadataExt, symlink};
        let (_folder, journal) = killed_after(3);
        let spare = journal.spare().unwrap();
        let change = || {
            let write =
                Change::Write { bytes: b"later".into(), permissions: None, is_synced: true };
            journal.apply(&IndexMap::from([(journal.root.join("a"), write)])).unwrap();
            assert_eq!(contents(&journal), ["later", "new", ""]);
            assert!(!journal.scratch.exists());
        };
        crate::base::store::cache::place(spare.parent().unwrap(), "any").unwrap();
        journal.recover().unwrap();
        let kept = File::open(&spare).unwrap();
        change();
        assert_eq!(spare.metadata().unwrap().ino(), kept.metadata().unwrap().ino());

        symlink(journal.root.join("b"), spare.join("0")).unwrap();
        change();

        let elsewhere = journal.root.join("elsewhere");
        fs_err::create_dir(&elsewhere).unwrap();
        fs_err::remove_dir_all(&spare).unwrap();
        symlink(&elsewhere, &spare).unwrap();
        change();
        assert!(spare.is_symlink());
    }

    #[test]
    fn recovery_keeps_an_edit_made_since() {
        let (_folder, journal) = killed_after(1);
        fs_err::write(journal.root.join("b"), "mine").unwrap();
        journal.recover().unwrap();
        assert_eq!(contents(&journal), ["new", "mine", ""]);
    }
}
