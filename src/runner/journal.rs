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
use crate::base::store;

const START_OVER: &str = "start over with `agent-loop workflow run TASK --restart`";

/// The default one remembers nothing.
#[derive(Default)]
pub(super) struct Journal {
    file: Option<Lines>,
    results: FxHashMap<String, Value>,
    /// At the last entry.
    pub(super) spent: Amount,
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
                .hint(START_OVER)?;
            journal.spent = entry.spent;
            journal.results.insert(entry.key, entry.result);
        }
        Ok(journal)
    }

    /// What an earlier start recorded.
    pub(super) fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let result = self.results.get(key).map(T::deserialize).transpose();
        result.with_context(|| format!("the run's record of `{key}` is damaged")).hint(START_OVER)
    }

    /// Returns once the result is on disk.
    pub(super) fn record(&self, key: String, result: Value, spent: Amount) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        file.append(&Entry { key, result, spent })
            .and_then(|()| Ok(file.0.borrow().sync_data()?))
            .hint("free some space, then run this again")
    }
}

/// A JSON Lines file that only the holder of the run's lock appends to.
///
/// A transaction would rewrite all of it for each line, under the whole project's lock.
pub(super) struct Lines(RefCell<fs_err::File>);

impl Lines {
    /// Also gives the file's text. A last line that a kill cut short is dropped.
    pub(super) fn open(path: &Utf8Path) -> Result<(Self, String)> {
        if path.is_symlink() {
            refuse!(Forbidden, "{path} is a symbolic link"; "remove it");
        }
        let mut bytes = store::if_exists(fs_err::read(path))?.unwrap_or_default();
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
        let file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
        file.set_len(bytes.len().try_into()?)?;
        Ok((Self(file.into()), String::from_utf8_lossy(&bytes).into_owned()))
    }

    pub(super) fn append(&self, line: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(line)? + "\n";
        Ok(self.0.borrow_mut().write_all(line.as_bytes())?)
    }
}
