//! A finding: something observed during a task, with its evidence.

use serde::{Deserialize, Serialize};

use super::record::filled;
use crate::base::clock::Time;
use crate::base::json::{display_as_json_name, if_fits, or_default};

/// What a finding puts before a task id that is not a ticket number.
pub(super) const UNTICKETED: &str = "TODO@";

/// The fields that commands act on. A rewrite starts from the file, so the others are kept.
#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct Finding {
    pub(crate) id: String,
    pub(crate) task_id: String,
    pub(crate) created_at: Time,
    pub(crate) scope: Vec<String>,
    pub(crate) observation: String,
    validated_conclusion: Option<String>,
    pub(super) evidence: Vec<Cited>,
    pub(crate) status: FindingStatus,
    pub(super) validation_status: Proof,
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
            && self.validation_status == Proof::Validated
    }
}

/// What commands need of one piece of evidence.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Cited {
    #[serde(rename = "type")]
    pub(super) kind: String,
    #[serde(default, deserialize_with = "if_fits")]
    pub(super) path: Option<String>,
    #[serde(default, deserialize_with = "if_fits")]
    pub(super) command: Option<String>,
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

    pub(super) fn allows(self, proof: Proof) -> bool {
        match self {
            Self::Candidate => proof == Proof::Unverified,
            Self::Validated | Self::Consolidated => proof == Proof::Validated,
            Self::Invalidated => proof == Proof::Invalidated,
            Self::Rejected | Self::Superseded => proof != Proof::Unverified,
            Self::Archived => true,
        }
    }
}

/// A finding's `validation_status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Proof {
    Unverified,
    Validated,
    Invalidated,
}
display_as_json_name!(FindingStatus, Proof);
