//! The exact text of the few files that taking our entries out would not give back by itself,
//! such as JSON that stood on one line, or that had an empty list of hooks.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::base::project::Project;
use crate::base::store::{IGNORE_ALL, Transaction};
use crate::base::{digest, json};

const FILE: &str = "originals.json";

pub(super) struct Originals {
    pub(super) folder: Utf8PathBuf,
    by_path: BTreeMap<String, Original>,
    has_changed: bool,
}

#[derive(Serialize, Deserialize)]
struct Original {
    text: String,
    /// The digest of what is left without our entries, while the user changes nothing.
    remainder: Option<String>,
}

impl Originals {
    /// It is a cache: without it, only such a file's layout is lost.
    pub(super) fn read(project: &Project) -> Self {
        let folder = project.layout.cache().join("setup");
        let by_path = json::read(&folder.join(FILE)).ok().flatten().unwrap_or_default();
        Self { folder, by_path, has_changed: false }
    }

    pub(super) fn remember(&mut self, path: &str, text: &str, remainder: Option<&str>) {
        if remainder == Some(text) {
            self.has_changed |= self.by_path.remove(path).is_some();
        } else {
            let original = Original { text: text.into(), remainder: remainder.map(digest::sha256) };
            self.by_path.insert(path.into(), original);
            self.has_changed = true;
        }
    }

    pub(super) fn restore(&mut self, path: &str, remainder: Option<String>) -> Option<String> {
        let original = self.by_path.remove(path);
        self.has_changed |= original.is_some();
        let digest = remainder.as_ref().map(digest::sha256);
        original.filter(|it| it.remainder == digest).map(|it| it.text).or(remainder)
    }

    pub(super) fn save(&self, tx: &mut Transaction) -> Result<()> {
        if !self.has_changed {
            return Ok(());
        }
        if self.by_path.is_empty() {
            return tx.remove(&self.folder);
        }
        tx.create(&self.folder.join(".gitignore"), IGNORE_ALL)?;
        tx.write_json(&self.folder.join(FILE), &self.by_path)
    }
}
