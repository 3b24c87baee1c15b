//! Findings and proposals as files: one JSON object each, in a folder named after its status.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use walkdir::WalkDir;

use crate::base::clock::Time;
use crate::base::error::Hint;
use crate::base::ids;

/// A record, and the file that it came from.
#[derive(Clone, Debug)]
pub(super) struct Stored<T> {
    pub(super) path: Utf8PathBuf,
    /// The whole object, with the keys that `record` leaves out.
    pub(super) raw: Value,
    pub(super) record: T,
}

impl<T> std::ops::Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

/// `kind` is `finding` or `proposal`.
pub(super) fn new_id(kind: &str, now: &Time) -> String {
    format!("{kind}.{}.{}", now.date(), ids::random_hex(6))
}

/// The trimmed text, unless there is none.
pub(super) fn filled(field: Option<&String>) -> Option<&str> {
    field.map(|text| text.trim()).filter(|text| !text.is_empty())
}

/// `text` with its white space collapsed, as wordings are compared.
pub(super) fn wording(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The object without the fields that are null.
pub(super) fn without_nulls(mut record: Value) -> Value {
    if let Some(fields) = record.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    record
}

/// Every `*.json` at any depth of `folder`, in path order. A missing folder is empty.
pub(super) fn files_under(folder: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    let mut files = Vec::new();
    if !folder.is_dir() {
        return Ok(files);
    }
    for entry in WalkDir::new(folder) {
        let entry = entry
            .with_context(|| format!("cannot list {folder}"))
            .hint("check that you may read that folder")?;
        // Editors and archivers leave hidden files such as `._a.json`.
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden
            && !entry.file_type().is_dir()
            && let Ok(path) = Utf8PathBuf::from_path_buf(entry.into_path())
            && path.extension() == Some("json")
        {
            files.push(path);
        }
    }
    files.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
    Ok(files)
}
