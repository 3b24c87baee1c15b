//! A finding: something observed during a task, with its evidence.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::classification::{Classification, ValidationCase};
use super::fields::Loose;
use super::record::{Records, filled};
use crate::base::clock::Time;
use crate::base::json::{display_as_json_name, if_fits, or_default};

/// What a finding puts before a task id that is not a ticket number.
pub(super) const UNTICKETED: &str = "TODO@";

/// The task id of a finding that only records a person's decision to set a rule.
pub(super) const RULE_TASK: &str = "TODO@rule";

pub(super) type Findings = Records<Finding>;

/// A rewrite starts from the file, so keys that are not named here are kept.
#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "an object")]
#[expect(dead_code, reason = "some fields are only checked for their type")]
pub(crate) struct Finding {
    pub(crate) id: String,
    pub(crate) task_id: String,
    session: String,
    created_by: String,
    pub(crate) created_at: Time,
    pub(crate) scope: Vec<String>,
    pub(crate) observation: String,
    pub(super) hypothesis: String,
    pub(super) validated_conclusion: Option<String>,
    pub(super) evidence: Vec<StoredEvidence>,
    confidence: Confidence,
    sensitivity: String,
    pub(crate) status: FindingStatus,
    pub(super) validation_status: ValidationStatus,
    pub(super) classification: Option<Classification>,
    pub(super) validation_case: Option<ValidationCase>,
    pub(super) target_package: Option<String>,
    pub(super) tested_ref: Option<String>,
    pub(super) pattern_key: Option<String>,
    #[serde(default, deserialize_with = "if_fits")]
    pub(super) tags: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) conflicts_with: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) supersedes_findings: Vec<String>,
    pub(super) contradicts_proposal_id: Option<String>,
    #[serde(default, deserialize_with = "if_fits")]
    pub(super) critical_incident_justification: Option<String>,
}

impl Finding {
    pub(crate) fn conclusion(&self) -> Option<&str> {
        filled(self.validated_conclusion.as_ref())
    }

    pub(super) fn is_of_task(&self, task: &str) -> bool {
        self.task_id == task || self.task_id.strip_prefix(UNTICKETED) == Some(task)
    }

    /// Whether it is taken to be true today.
    pub(super) fn holds(&self) -> bool {
        matches!(self.status, FindingStatus::Validated | FindingStatus::Consolidated)
    }

    /// Whether a proposal may rest on it.
    pub(super) fn is_citable(&self) -> bool {
        use FindingStatus::{Archived, Consolidated, Validated};
        matches!(self.status, Validated | Consolidated | Archived)
            && self.validation_status == ValidationStatus::Validated
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct StoredEvidence {
    #[serde(rename = "type")]
    pub(super) kind: EvidenceKind,
    #[serde(default)]
    pub(super) line: Loose<u64>,
    #[serde(default)]
    pub(super) retrieved_at: Loose<Time>,
    /// Which of them it needs depends on its kind.
    #[serde(flatten)]
    texts: HashMap<String, Loose<String>>,
}

impl StoredEvidence {
    pub(super) fn text(&self, name: &str) -> Option<&String> {
        self.texts.get(name).map(|text| &text.0).filter(|text| !text.trim().is_empty())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EvidenceKind {
    FileReference,
    TestResult,
    PhpstanResult,
    Commit,
    ReviewComment,
    IssueReference,
    SchemaReference,
    RuntimeObservation,
    ManualVerification,
    AgentHistoryReference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FindingStatus {
    Candidate,
    Validated,
    Consolidated,
    Invalidated,
    Rejected,
    Superseded,
    Archived,
}

impl FindingStatus {
    pub(crate) const ALL: [Self; 7] = [
        Self::Candidate,
        Self::Validated,
        Self::Consolidated,
        Self::Invalidated,
        Self::Rejected,
        Self::Superseded,
        Self::Archived,
    ];

    pub(super) fn next(self) -> &'static [Self] {
        match self {
            Self::Candidate => &[Self::Validated, Self::Invalidated, Self::Rejected],
            Self::Validated => &[Self::Consolidated, Self::Superseded, Self::Archived],
            Self::Archived => &[],
            _ => &[Self::Archived],
        }
    }

    pub(super) fn allows(self, validation: ValidationStatus) -> bool {
        match self {
            Self::Candidate => validation == ValidationStatus::Unverified,
            Self::Validated | Self::Consolidated => validation == ValidationStatus::Validated,
            Self::Invalidated => validation == ValidationStatus::Invalidated,
            Self::Rejected | Self::Superseded => validation != ValidationStatus::Unverified,
            Self::Archived => true,
        }
    }
}

/// Whether a finding's hypothesis was put to the test, and how that ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ValidationStatus {
    Unverified,
    Validated,
    Invalidated,
}
display_as_json_name!(FindingStatus, ValidationStatus);
