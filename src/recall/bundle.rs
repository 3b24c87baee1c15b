//! `recall.bundle.json`: all that a compilation decided. It holds no time and no compilation id.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::facts::{Fact, FactDecision, Provider};
use super::insights::Counts;
use super::{MapFacts, Task};
use crate::base::order;
use crate::learn::{Engine, Evaluated, Manifest, VERSION};

#[derive(Serialize)]
pub(super) struct Bundle<'a> {
    pub(super) schema_version: &'static str,
    pub(super) task: &'a Task,
    pub(super) effective_scope: &'a EffectiveScope,
    pub(super) snapshot: Snapshot<'a>,
    pub(super) selected_guidance: Vec<String>,
    pub(super) selected_constraints: Vec<ConstraintEntry<'a>>,
    pub(super) selected_rejections: Vec<String>,
    pub(super) evaluated_guidance: &'a [Evaluated],
    pub(super) outcome_stats: BTreeMap<String, Counts>,
    pub(super) warnings: Vec<String>,
    pub(super) fact_decisions: Vec<FactDecision>,
    pub(super) facts: Vec<Fact>,
}

impl Bundle<'_> {
    pub(super) fn facts_file(&self, digest: &str) -> impl Serialize {
        json!({"schema_version": VERSION, "bundle_sha256": digest, "facts": self.facts})
    }

    pub(super) fn selection_report(&self, digest: &str) -> impl Serialize {
        json!({
            "schema_version": VERSION,
            "bundle_sha256": digest,
            "evaluated_guidance": self.evaluated_guidance,
            "selected_guidance": self.selected_guidance,
            "selected_constraints": self.selected_constraints,
            "selected_rejections": self.selected_rejections,
            "warnings": self.warnings,
            "effective_scope": self.effective_scope,
        })
    }
}

/// The paths that selection uses: the task's own, then those that facts lead to.
#[derive(Debug, Serialize)]
pub(super) struct EffectiveScope {
    explicit_files: Vec<String>,
    derived_files: Vec<String>,
    pub(super) files: Vec<String>,
    derived_from: Vec<String>,
}

impl EffectiveScope {
    pub(super) fn of(task: &Task, map: Option<&MapFacts>) -> Self {
        let (derived_from, paths): (Vec<_>, Vec<_>) =
            map.into_iter().flat_map(MapFacts::derived).unzip();
        let paths = paths.into_iter().flatten().filter(|path| !task.files.contains(path));
        let derived_files = order::distinct(paths.cloned());
        Self {
            explicit_files: task.files.clone(),
            files: [&task.files[..], &derived_files].concat(),
            derived_files,
            derived_from: derived_from.into_iter().cloned().collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Snapshot<'a> {
    pub(super) schema_version: &'static str,
    pub(super) task_digest: String,
    pub(super) providers: &'a [Provider],
}

#[derive(Serialize)]
pub(super) struct ConstraintEntry<'a> {
    pub(super) id: &'a str,
    pub(super) engine: Engine,
    pub(super) rule_identifier: &'a str,
    pub(super) source_proposal: &'a str,
}

impl<'a> From<&&'a Manifest> for ConstraintEntry<'a> {
    fn from(manifest: &&'a Manifest) -> Self {
        let Manifest { id, engine, rule_identifier, source_proposal, .. } = manifest;
        Self { id, engine: *engine, rule_identifier, source_proposal }
    }
}
