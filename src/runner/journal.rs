//! The result of all that a run has done, each under the name of its place in the run.
//!
//! A resumed run starts from the top and takes each result from here until it reaches new ground.

use std::cell::RefCell;
use std::io::Write;

use anyhow::{Context, Result};
use camino::Utf8Path;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::budget::Amount;
use crate::base::error::{Hint, refuse};
use crate::base::json;
use crate::base::step::Step;

/// The default one remembers nothing.
#[derive(Default)]
pub(super) struct Journal {
    file: Option<Lines>,
    results: FxHashMap<String, Value>,
    /// What the earlier starts have spent.
    pub(super) spent: Amount,
    /// Where the meter notes what is spent between entries.
    pub(super) spent_file: Option<fs_err::File>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    result: Value,
    spent: Amount,
}

impl Journal {
    pub(super) fn open(path: &Utf8Path) -> Result<Self> {
        let (file, text) = Lines::open(path)?;
        let mut journal = Self { file: Some(file), ..Self::default() };
        for (line, number) in text.lines().zip(1..) {
            let entry: Entry = serde_json::from_str(line)
                .with_context(|| format!("{path}:{number} is damaged"))
                .hint(start_over())?;
            journal.spent = entry.spent;
            journal.results.insert(entry.key, entry.result);
        }
        let path = path.with_file_name("spent.json");
        let file = open_private(&path, false)?;
        let noted = serde_json::from_slice(&fs_err::read(&path)?).unwrap_or_default();
        Ok(Self { spent: journal.spent.max(noted), spent_file: Some(file), ..journal })
    }

    /// What an earlier start recorded.
    pub(super) fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let result = self.results.get(key).map(T::deserialize).transpose();
        result.with_context(|| format!("the run's record of `{key}` is damaged")).hint(start_over())
    }

    /// Returns once the result is on disk.
    pub(super) fn record(&self, key: String, result: Value, spent: Amount) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        file.append(&Entry { key, result, spent })
            .and_then(|()| Ok(file.0.borrow().sync_data()?))
            .hint("free some space, then run this again")
    }
}

fn start_over() -> String {
    format!("start over with `{}`", Step::RestartRun(None))
}

fn open_private(path: &Utf8Path, appends: bool) -> Result<fs_err::File> {
    if path.is_symlink() {
        refuse!(Forbidden, "{path} is a symbolic link"; "remove it");
    }
    let file = fs_err::OpenOptions::new().create(true).write(true).append(appends).open(path)?;
    path.parent().inspect(|folder| make_private(folder));
    Ok(file)
}

/// Closes the folder of a run or chat, and the files in it, to other users: they quote code, output
/// and conversations. Some shared folders of virtual machines have no modes, which is no error.
pub(super) fn make_private(folder: &Utf8Path) {
    #[cfg(unix)]
    for entry in walkdir::WalkDir::new(folder).max_depth(1).into_iter().flatten() {
        let mode = if entry.file_type().is_dir() { 0o700 } else { 0o600 };
        if !entry.path_is_symlink() {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(mode);
            let _ = fs_err::set_permissions(entry.path(), mode);
        }
    }
}

/// A JSON Lines file that only the holder of the run's lock appends to.
///
/// A transaction would rewrite all of it for each line, under the whole project's lock.
pub(super) struct Lines(RefCell<fs_err::File>);

impl Lines {
    /// Opens the file, and gives its text. A last line that a kill cut short is dropped.
    pub(super) fn open(path: &Utf8Path) -> Result<(Self, String)> {
        let file = open_private(path, true)?;
        let mut bytes = fs_err::read(path)?;
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
        file.set_len(bytes.len().try_into()?)?;
        Ok((Self(file.into()), String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(super) fn append(&self, line: json::Data<'_>) -> Result<()> {
        let line = json::compact(line)? + "\n";
        Ok(self.0.borrow_mut().write_all(line.as_bytes())?)
    }
}
