//! The code as it was when a task was planned.
//!
//! A contract is committed, so what only the planner's machine has is recorded by fingerprint.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::base::digest;
use crate::base::git::{Change, FileId, IgnoreRules, ObjectId};
use crate::base::project::Project;
use crate::base::store::{self, cache};

/// More would bury the brief in its contract.
const MAX_LISTED: usize = 200;
const FINGERPRINT_DIGITS: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    /// `None` outside git and before the first commit; then `dirty` lists every file.
    pub(crate) commit: Option<ObjectId>,
    /// Where finished work goes.
    pub(crate) branch: Option<String>,
    /// The commit's files that differed from it; `null` for a deleted one.
    pub(crate) dirty: BTreeMap<String, Option<FileId>>,
    /// The other files that differed, such as untracked ones.
    #[serde(default, skip_serializing_if = "Fingerprints::is_empty")]
    pub(crate) dirty_fingerprints: Fingerprints,
    /// The ignore rules that were in force without being in the commit, as stored contracts spell them out.
    pub(crate) ignore_rules: IgnoreRules,
    /// The same, as new contracts have them.
    #[serde(default, skip_serializing_if = "Fingerprints::is_empty")]
    pub(crate) ignore_fingerprints: Fingerprints,
    pub(crate) taken_at: Time,
}

impl Baseline {
    /// Records how the work tree differs from the commit.
    pub(crate) fn note_dirty(&mut self, project: &Project, changes: Vec<Change>) -> Result<()> {
        let mut unnamed = BTreeSet::new();
        for change in changes {
            if self.commit.is_none() || (change.before.is_some() && self.dirty.len() < MAX_LISTED) {
                self.dirty.insert(change.path, change.after);
            } else {
                unnamed.insert(Fingerprints::of_change(&change));
            }
        }
        self.dirty_fingerprints = Fingerprints::new(project, unnamed)?;
        Ok(())
    }
}

/// A set of facts that can be recognised, but not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Fingerprints {
    Listed(BTreeSet<String>),
    /// The list lies in the planner's cache.
    Cached {
        count: usize,
        sha256: String,
    },
}

impl Default for Fingerprints {
    fn default() -> Self {
        Self::Listed(BTreeSet::new())
    }
}

impl Fingerprints {
    pub(crate) fn of_change(change: &Change) -> String {
        fingerprint(&change.path, &change.after.map(String::from).unwrap_or_default())
    }

    pub(crate) fn of_rule(source: &str, pattern: &str) -> String {
        fingerprint(source, pattern)
    }

    pub(crate) fn new(project: &Project, all: BTreeSet<String>) -> Result<Self> {
        if all.len() <= MAX_LISTED {
            return Ok(Self::Listed(all));
        }
        let (count, list) = (all.len(), Vec::from_iter(all).join("\n"));
        let sha256 = digest::sha256(&list);
        cache::write(&project.layout.cache(), &file_name(&sha256), list.as_bytes())?;
        Ok(Self::Cached { count, sha256 })
    }

    /// A cached list that is missing or altered is empty, and so excuses nothing.
    pub(crate) fn read(&self, project: &Project) -> BTreeSet<String> {
        match self {
            Self::Listed(all) => all.clone(),
            Self::Cached { sha256, .. } => {
                let list = store::read_text(&project.layout.cache().join(file_name(sha256)));
                let list = list.ok().flatten().filter(|list| digest::sha256(list) == *sha256);
                list.unwrap_or_default().lines().map(String::from).collect()
            }
        }
    }

    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Listed(all) => all.len(),
            Self::Cached { count, .. } => *count,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count() == 0
    }
}

fn fingerprint(name: &str, value: &str) -> String {
    format!("{:.FINGERPRINT_DIGITS$}", digest::sha256([name, "\0", value].concat()))
}

fn file_name(sha256: &str) -> String {
    format!("fingerprints-{sha256}")
}
