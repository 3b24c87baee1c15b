//! Findings and proposals as files: one JSON object each, in a folder named after its status.

use std::collections::{BTreeMap, BTreeSet, HashSet, btree_map};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use walkdir::WalkDir;

use super::Root;
use crate::base::clock::Time;
use crate::base::error::{Hint, refuse};
use crate::base::order::Order;
use crate::base::step::Step;
use crate::base::store::{self, Transaction};
use crate::base::{ids, json, text};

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
    files.order_by(|a, b| a.as_str().cmp(b.as_str()));
    Ok(files)
}

/// A root's files as they are, or as they will be once a transaction is committed.
pub(super) struct View<'a> {
    pub(super) root: &'a Root,
    /// The transaction, and the paths of the new records that it writes.
    pub(super) pending: Option<(&'a Transaction, &'a [Utf8PathBuf])>,
}

impl<'a> View<'a> {
    pub(super) fn of(root: &'a Root) -> Self {
        Self { root, pending: None }
    }

    pub(super) fn text(&self, path: &Utf8Path) -> Result<Option<String>> {
        match self.pending {
            Some((transaction, _)) => Ok(transaction.read(path)?.map(|bytes| text::decode(&bytes))),
            None => store::read_text(path),
        }
    }

    pub(super) fn files(&self, folder: &Utf8Path) -> Result<BTreeSet<Utf8PathBuf>> {
        let written = self.pending.into_iter().flat_map(|(_, written)| written);
        let written = written.filter(|path| path.starts_with(folder)).cloned();
        Ok(files_under(folder)?.into_iter().chain(written).collect())
    }
}

/// The records of one kind, in the order of their ids.
pub(super) struct Records<T> {
    pub(super) kind: &'static str,
    pub(super) by_id: BTreeMap<String, Stored<T>>,
    /// The ids and file stems of the records that could not be read.
    pub(super) broken: HashSet<String>,
    /// Whether the root has a folder for this kind at all.
    pub(super) has_folder: bool,
}

impl<T> Records<T> {
    pub(super) fn iter(&self) -> btree_map::Values<'_, String, Stored<T>> {
        self.by_id.values()
    }

    pub(super) fn get(&self, id: &str) -> Option<&Stored<T>> {
        self.by_id.get(id)
    }

    /// Whether the id is taken, if only by a record that cannot be read.
    pub(super) fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id) || self.broken.contains(id)
    }

    /// The record that a person means by an id, a file name or a path.
    pub(super) fn find(&self, typed: &str) -> Result<&Stored<T>> {
        let (kind, name) = (self.kind, Utf8Path::new(typed).file_name().unwrap_or(typed));
        let id = name.strip_suffix(".json").unwrap_or(name);
        match self.get(id).or_else(|| self.iter().find(|item| item.path.file_stem() == Some(id))) {
            Some(record) => Ok(record),
            None if self.has(id) => {
                refuse!(Damaged, "the {kind} {id} cannot be read"; "`{}` says what is wrong with it", Step::ValidateLearning)
            }
            None => {
                refuse!(NotFound, "there is no {kind} {id}"; "`{}` shows every id", Step::ListLearning)
            }
        }
    }

    /// `None` for a root with no such folder: one that is shared between projects has no findings.
    pub(super) fn if_kept(&self) -> Option<&Self> {
        self.has_folder.then_some(self)
    }
}

/// The JSON object in the file at `path`.
pub(super) fn parse(text: &str, path: &Utf8Path) -> Result<Value> {
    json::parse::<json::Unknown>(text, path.as_str()).map(Value::Object)
}
