//! Reading a folder that this tool, or the PHP tool, has compiled.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};

use super::bundle::ConstraintEntry;
use super::insights::Counts;
use super::verification::PlanDigests;
use super::{Fact, Payload, Task};
use crate::base::json::{self, if_fits, or_default};
use crate::base::{digest, store};
use crate::learn::{Evaluated, SelectionReason, VERSION};

pub(super) const META_FILE: &str = "meta.json";
pub(super) const FACTS_FILE: &str = "facts.json";

#[derive(Clone, Debug)]
pub(crate) struct Compiled {
    pub(crate) folder: Utf8PathBuf,
    pub(crate) meta: Meta,
}

impl Compiled {
    /// `None` if the folder has no `meta.json`.
    pub(crate) fn read(folder: &Utf8Path) -> Result<Option<Self>> {
        let meta = json::read_versioned(&folder.join(META_FILE), &[VERSION])?;
        Ok(meta.map(|meta| Self { folder: folder.to_owned(), meta }))
    }

    /// Empty if there is no `facts.json`.
    pub(crate) fn facts(&self) -> Result<Vec<Fact>> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object")]
        struct File {
            facts: Vec<Fact>,
        }
        let file = json::read_versioned::<File>(&self.folder.join(FACTS_FILE), &[VERSION])?;
        Ok(file.map(|file| file.facts).unwrap_or_default())
    }

    /// The revision of the brief that it was compiled for; `None` if it had no brief.
    pub(crate) fn revision(&self) -> Option<u32> {
        self.meta.task_revision.or_else(|| {
            self.facts().ok()?.into_iter().find_map(|fact| match fact.payload {
                Payload::TaskContext(task) => task.revision,
                _ => None,
            })
        })
    }

    /// The files that are no longer as they were compiled.
    pub(crate) fn drift(&self) -> Vec<Drift> {
        let check = |(name, hash): (&String, &String)| {
            let mut parts = Utf8Path::new(name).components();
            if !parts.all(|part| matches!(part, Utf8Component::Normal(_))) {
                return Some(Drift::Outside(name.clone()));
            }
            match store::read_bytes(&self.folder.join(name)) {
                Ok(Some(bytes)) if digest::matches_text(hash, &bytes) => None,
                Ok(None) => Some(Drift::Missing(name.clone())),
                _ => Some(Drift::Changed(name.clone())),
            }
        };
        self.meta.output_hashes.iter().filter_map(check).collect()
    }
}

/// What is wrong with one entry of `output_hashes`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Drift {
    Missing(String),
    Changed(String),
    /// The name leads out of the folder, so the file was not read.
    Outside(String),
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(name) => write!(f, "{name} is missing"),
            Self::Changed(name) => write!(f, "{name} has changed since it was compiled"),
            Self::Outside(name) => write!(f, "{name} lies outside the briefing's folder"),
        }
    }
}

/// `meta.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, expecting = "an object")]
pub(crate) struct Meta {
    schema_version: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) compilation_id: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) task_id: String,
    pub(crate) task_files: Vec<String>,
    pub(crate) task_targets: Vec<String>,
    /// The PHP tool does not write it: see [`Compiled::revision`].
    pub(crate) task_revision: Option<u32>,
    pub(crate) bundle_sha256: Option<String>,
    pub(super) snapshot_sha256: Option<String>,
    pub(crate) blocked: bool,
    pub(crate) block_reason: Option<String>,
    pub(crate) selected_guidance: Vec<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) evaluated_guidance: Vec<Evaluated>,
    pub(crate) selected_constraints: Vec<SelectedConstraint>,
    pub(crate) selected_rejections: Vec<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) outcome_stats: BTreeMap<String, Counts>,
    pub(crate) warnings: Vec<String>,
    #[serde(deserialize_with = "hashes")]
    pub(super) output_hashes: IndexMap<String, String>,
    /// Only with a verification plan.
    #[serde(flatten, skip_deserializing)]
    pub(super) verification: Option<PlanDigests>,
}

impl Meta {
    pub(super) fn new(compilation_id: String, task: &Task) -> Self {
        Self {
            schema_version: VERSION.into(),
            compilation_id,
            task_id: task.id.clone(),
            task_files: task.files.clone(),
            task_targets: task.targets.clone(),
            task_revision: task.revision,
            ..Self::default()
        }
    }

    pub(super) fn block(&mut self, reason: &str) {
        self.blocked = true;
        self.block_reason = Some(reason.to_owned());
        self.warnings = vec![reason.to_owned()];
    }

    /// The ids of the selected guidance, then of the selected constraints.
    pub(crate) fn selected_ids(&self) -> impl Iterator<Item = &String> {
        self.selected_guidance.iter().chain(self.selected_constraints.iter().map(|c| &c.id))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SelectedConstraint {
    pub(crate) id: String,
    engine: String,
    rule_identifier: String,
    pub(super) source_proposal: String,
    selection_reason: String,
}

impl From<&ConstraintEntry<'_>> for SelectedConstraint {
    fn from(entry: &ConstraintEntry) -> Self {
        Self {
            id: entry.id.into(),
            engine: entry.engine.to_string(),
            rule_identifier: entry.rule_identifier.into(),
            source_proposal: entry.source_proposal.into(),
            selection_reason: SelectionReason::ConstraintScope.to_string(),
        }
    }
}

/// PHP writes an empty map as `[]`.
fn hashes<'de, D: Deserializer<'de>>(from: D) -> Result<IndexMap<String, String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`output_hashes` must map file names to hashes")]
    enum Hashes {
        Map(IndexMap<String, String>),
        Empty([(); 0]),
    }
    Ok(match Option::deserialize(from)? {
        Some(Hashes::Map(hashes)) => hashes,
        Some(Hashes::Empty([])) | None => IndexMap::new(),
    })
}
