//! `agent-result.json`: the answer sheet. It is the one file of a bundle that the agent fills in.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::outcome::Outcome;
use super::{Request, Status};
use crate::base::ids::TaskId;
use crate::base::record::version_one;

/// What verification reads of a sheet: what it belongs to, and the agent's part.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Answers {
    pub(super) task_id: TaskId,
    /// The target's id.
    pub(super) target: String,
    pub(super) verification_plan_sha256: String,
    #[serde(default, deserialize_with = "php_map")]
    pub(super) probe_answers: BTreeMap<String, Slot>,
    #[serde(default, deserialize_with = "php_map")]
    pub(super) checklist_evidence: BTreeMap<String, Slot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Slot {
    Many(Vec<String>),
    One(String),
    /// Kept, so that one slot of the wrong type costs no other its grade.
    Other(serde_json::Value),
}

impl Slot {
    pub(super) const EMPTY: Self = Self::Many(Vec::new());

    /// Trimmed, without blanks.
    pub(super) fn entries(&self) -> Vec<String> {
        match self {
            Self::Many(entries) => crate::base::text::tidy_list(entries),
            Self::One(entry) => crate::base::text::tidy_list([entry]),
            Self::Other(serde_json::Value::Null) => Vec::new(),
            Self::Other(value) => vec![value.to_string()],
        }
    }
}

#[derive(Serialize)]
pub(super) struct Sheet<'a> {
    schema_version: String,
    requested_target: &'a str,
    #[serde(flatten)]
    answers: &'a Answers,
    /// For the reader. Verification works them out anew.
    changed_files: &'a [String],
    changed_files_source: &'static str,
    commands: Vec<CommandEntry>,
    runner: RunnerEntry,
}

#[derive(Serialize)]
struct CommandEntry {
    id: String,
    exit_code: Option<u32>,
    stdout_sha256: Option<String>,
}

#[derive(Serialize)]
struct RunnerEntry {
    status: Status,
    exit_code: Option<u32>,
    dry_run: bool,
}

impl<'a> Sheet<'a> {
    /// `changed_files` is git's account, so there is none outside a repository.
    pub(super) fn new(
        request: &'a Request,
        answers: &'a Answers,
        outcome: &Outcome,
        changed_files: Option<&'a [String]>,
    ) -> Self {
        let Outcome { status, exit_code, .. } = *outcome;
        let command = CommandEntry {
            id: format!("runner:{}", request.runner.route().name()),
            exit_code,
            stdout_sha256: outcome.output.as_ref().and_then(|out| out.stdout_sha256.clone()),
        };
        let has_command = !request.dry_run && status != Status::EscalationRequired;
        Self {
            schema_version: version_one(),
            requested_target: request.shown_target(),
            answers,
            changed_files: changed_files.unwrap_or_default(),
            changed_files_source: changed_files.map_or("unavailable", |_| "git_status_diff"),
            commands: Vec::from_iter(has_command.then_some(command)),
            runner: RunnerEntry { status, exit_code, dry_run: request.dry_run },
        }
    }
}

/// PHP writes an empty map as `[]`.
pub(super) fn php_map<'de, D, T>(from: D) -> Result<BTreeMap<String, T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected an object with one entry for each id")]
    enum Map<T> {
        Filled(BTreeMap<String, T>),
        Empty([(); 0]),
    }
    Ok(match Map::deserialize(from)? {
        Map::Filled(entries) => entries,
        Map::Empty([]) => BTreeMap::new(),
    })
}
