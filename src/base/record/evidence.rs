//! One result of one validation command.

use serde::{Deserialize, Serialize};

use crate::base::clock::Time;
use crate::base::json::display_as_json_name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) schema_version: String,
    pub(crate) task_id: String,
    #[serde(rename = "work_brief_revision", alias = "contract_revision")]
    pub(crate) revision: u32,
    pub(crate) command: String,
    pub(crate) status: Outcome,
    pub(crate) exit_code: u32,
    pub(crate) duration_ms: Option<u64>,
    pub(crate) recorded_by: Option<String>,
    pub(crate) note: Option<String>,
    pub(crate) executed_at: Time,
    #[serde(default)]
    pub(crate) source: Source,
    /// The code that the command ran on, or that was there when it was reported.
    pub(crate) snapshot: Option<String>,
    /// A digest of what else the run could depend on, such as the installed packages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) environment: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) output_sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) log: Option<String>,
    /// What the run itself changed. Such a run shows nothing about the code as it is now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changed_files: Vec<String>,
    /// `None` if no runner reported its tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tests: Option<TestTally>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TestTally {
    pub(crate) passed: usize,
    pub(crate) skipped: usize,
    pub(crate) failed: usize,
    /// The first few of those that are not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) failures: Vec<TestFailure>,
    /// The tests that fail on the base too, where the brief allows that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) known_failures: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TestFailure {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) message: String,
}

impl Evidence {
    /// A reported pass, for the caller to fill in.
    pub(crate) fn new(command: &str, executed_at: Time) -> Self {
        Self {
            schema_version: super::version_one(),
            task_id: String::new(),
            revision: 0,
            command: command.to_owned(),
            status: Outcome::Passed,
            exit_code: 0,
            duration_ms: None,
            recorded_by: None,
            note: None,
            executed_at,
            source: Source::Reported,
            snapshot: None,
            environment: None,
            output_sha256: None,
            log: None,
            changed_files: Vec::new(),
            tests: None,
        }
    }

    /// The PHP tool stored `passed` beside any exit code, so both must agree.
    pub(crate) fn passed(&self) -> bool {
        self.status == Outcome::Passed && (self.exit_code == 0 || !self.known_failures().is_empty())
    }

    pub(crate) fn known_failures(&self) -> &[String] {
        self.tests.as_ref().map_or(&[], |tests| &tests.known_failures)
    }

    /// Whether agent-loop itself ran the command on exactly this code.
    pub(crate) fn observed_on(&self, snapshot: Option<&str>) -> bool {
        self.source == Source::Observed
            && snapshot.is_some()
            && self.snapshot.as_deref() == snapshot
    }

    /// It exited with 0, but changed files.
    pub(crate) fn is_void(&self) -> bool {
        self.exit_code == 0 && !self.changed_files.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Passed,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// Someone typed it.
    #[default]
    Reported,
    /// agent-loop ran it.
    Observed,
}
display_as_json_name!(Outcome, Source);
