//! Findings and proposals as files: one JSON object each, in a folder named after its status.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use crate::error::Hint;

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
