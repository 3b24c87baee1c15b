//! Reading state files, and the one way to change them: a [`Transaction`].
//!
//! Readers take no lock, since every file is replaced whole.

pub(crate) mod cache;
mod journal;
mod links;
mod lock;
mod transaction;

use std::fs::FileType;
use std::io::{self, ErrorKind, Read};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::links::refuse_links;
pub(crate) use self::lock::Lock;
pub(crate) use self::transaction::Transaction;
use crate::base::error::{Hint, refuse};
use crate::base::order::Order;
use crate::base::text;

/// No state file is this large by honest use, and parsing one would cost gigabytes.
const MAX_FILE_BYTES: u64 = 64 << 20;
const READ_HINT: &str = "check that the path is what it should be, and that you may read it";

/// A `.gitignore` that hides its folder, itself included.
pub(crate) const IGNORE_ALL: &str = "*\n";

/// The file's bytes; `None` if it does not exist.
pub(crate) fn read_bytes(path: &Utf8Path) -> Result<Option<Vec<u8>>> {
    let Some(metadata) = if_exists(fs_err::metadata(path)).hint(READ_HINT)? else {
        return Ok(None);
    };
    if !metadata.is_file() {
        refuse!(Damaged, "{path} is not a regular file"; "move it out of the way");
    }
    if metadata.len() > MAX_FILE_BYTES {
        refuse!(
            OverLimit,
            "{path} is larger than {} MB, the limit for one file", MAX_FILE_BYTES >> 20;
            "shorten it, or restore it from version control"
        );
    }
    // `take` spares the calls that would ask for the size again.
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len())? + 1);
    let read =
        fs_err::File::open(path).and_then(|file| file.take(u64::MAX).read_to_end(&mut bytes));
    Ok(if_exists(read).hint(READ_HINT)?.map(|_| bytes))
}

/// The file's text in whatever encoding it has, with LF line ends; `None` if it does not exist.
pub(crate) fn read_text(path: &Utf8Path) -> Result<Option<String>> {
    Ok(read_bytes(path)?.map(|bytes| text::decode(&bytes)))
}

/// Refuses to let an output replace a file that is not an earlier output of its kind. Every file
/// of that kind holds each of the `marks`.
pub(crate) fn refuse_foreign(path: &Utf8Path, marks: &[&str]) -> Result<()> {
    let old = read_text(path)?.unwrap_or_default();
    if !old.trim().is_empty() && !marks.iter().all(|mark| old.contains(mark)) {
        refuse!(
            Conflict,
            "{path} exists, and is no earlier output of this command";
            "name another place, or remove that file first"
        );
    }
    Ok(())
}

/// The files directly in `folder` that end in `.extension`, sorted. A missing folder is empty.
pub(crate) fn files_in(folder: &Utf8Path, extension: &str) -> Result<Vec<Utf8PathBuf>> {
    let mut files = entries(folder, |kind| !kind.is_dir())?;
    files.retain(|file| file.extension() == Some(extension));
    Ok(files)
}

/// The real folders directly in `folder`, sorted: links are left out. A missing folder is empty.
pub(crate) fn folders_in(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    entries(folder, |kind| kind.is_dir())
}

/// The names of those folders, in no order.
pub(crate) fn folder_names_in(folder: &Utf8Path) -> Result<Vec<String>> {
    names_in(folder, |kind| kind.is_dir())
}

/// The names of the files directly in `folder`, in no order.
pub(crate) fn file_names_in(folder: &Utf8Path) -> Result<Vec<String>> {
    names_in(folder, |kind| !kind.is_dir())
}

/// Turns "no such file" into `None`.
pub(crate) fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

fn entries(folder: &Utf8Path, keep: fn(FileType) -> bool) -> Result<Vec<Utf8PathBuf>> {
    let mut names = names_in(folder, keep)?;
    names.order();
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// Hidden entries and names that are not UTF-8 are never ours.
fn names_in(folder: &Utf8Path, keep: fn(FileType) -> bool) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for entry in if_exists(fs_err::read_dir(folder)).hint(READ_HINT)?.into_iter().flatten() {
        let entry = entry?;
        if let Ok(name) = entry.file_name().into_string()
            && !name.starts_with('.')
            && keep(entry.file_type()?)
        {
            found.push(name);
        }
    }
    Ok(found)
}
