//! A proposal: a change to the guidance, resting on findings.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::fields::Loose;
use super::finding::Findings;
use super::manifest::Engine;
use super::record::{Records, filled};
use crate::base::clock::Time;
use crate::base::json::{Unknown, display_as_json_name, if_fits, or_default};
use crate::base::signature::Signature;

/// A rule needs a boundary and a check. These stand in where nobody gave one.
pub(super) const USUAL_BOUNDARY: &str = "Only within its scope.";
pub(super) const USUAL_CHECK: &str = "Review the change against this rule.";

pub(super) type Proposals = Records<Proposal>;

/// The fields that commands act on. A rewrite starts from the file, so the others are kept.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, expecting = "an object")]
pub(crate) struct Proposal {
    pub(crate) id: String,
    pub(crate) created_at: Time,
    pub(crate) action: Option<Action>,
    pub(crate) status: Option<ProposalStatus>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) reason: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) source_findings: Vec<String>,
    pub(crate) target_type: Option<String>,
    pub(super) target: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub(super) scope: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub(super) validation: Vec<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) tags: Vec<String>,
    pub(super) scope_justification: Option<String>,
    pub(super) boundary: Option<String>,
    pub(super) old: Option<String>,
    pub(super) new: Option<String>,
    pub(crate) pattern_key: Option<String>,
    pub(crate) approved_by: Option<String>,
    pub(crate) approved_at: Option<Time>,
    #[serde(deserialize_with = "if_fits")]
    pub(crate) approval_agent_markers: Vec<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) approval_signature: Option<Signature>,
    pub(crate) constraint: Option<Constraint>,
    #[serde(deserialize_with = "or_default")]
    pub(super) conflicts_with: Vec<String>,
    pub(super) supersedes_proposal_id: Option<String>,
    pub(super) corrects_proposal_id: Option<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) retired_reason: Option<String>,
    /// The rules with the same target that were in force when this proposal was closed.
    #[serde(deserialize_with = "if_fits")]
    pub(super) leaves_in_force: Vec<String>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) evolution_decision: Option<Origin>,
}

impl Proposal {
    pub(crate) fn target(&self) -> Option<&str> {
        filled(self.target.as_ref()).or(self.constraint.as_ref().map(|c| &*c.rule_id))
    }

    pub(crate) fn scope(&self) -> &[String] {
        match &self.constraint {
            Some(constraint) if self.scope.is_empty() => &constraint.scope,
            _ => &self.scope,
        }
    }

    pub(crate) fn validation(&self) -> &[String] {
        match &self.constraint {
            Some(constraint) if self.validation.is_empty() => &constraint.validation_commands,
            _ => &self.validation,
        }
    }

    pub(crate) fn boundary(&self) -> Option<&str> {
        filled(self.boundary.as_ref())
    }

    /// The boundary, unless it is the one that stands in where nobody gave one.
    pub(crate) fn own_boundary(&self) -> Option<&str> {
        self.boundary().filter(|text| *text != USUAL_BOUNDARY)
    }

    /// The wording that it adds.
    pub(crate) fn new_text(&self) -> Option<&str> {
        filled(self.new.as_ref())
    }

    /// The wording that it replaces or deletes.
    pub(crate) fn old_text(&self) -> Option<&str> {
        filled(self.old.as_ref())
    }

    pub(super) fn has_status(&self, status: ProposalStatus) -> bool {
        self.status == Some(status)
    }

    pub(super) fn is_active(&self) -> bool {
        self.status.is_some_and(ProposalStatus::is_active)
    }

    /// The rule that it deletes, if `dream` proposed it for that.
    pub(crate) fn deleted_rule(&self) -> Option<&str> {
        let origin =
            self.evolution_decision.as_ref().filter(|_| self.action == Some(Action::Delete))?;
        Some(&origin.guidance_id)
    }

    /// Whether its scope has an entry that none of its findings has. Unknown counts as no.
    pub(super) fn is_wider_than(&self, findings: &Findings) -> bool {
        let cited: Option<Vec<_>> =
            self.source_findings.iter().map(|id| findings.get(id)).collect();
        cited.is_some_and(|cited| {
            self.scope().iter().any(|entry| !cited.iter().any(|it| it.scope.contains(entry)))
        })
    }

    /// The one sentence that stands for it in a list.
    pub(crate) fn gist(&self) -> &str {
        let violation = self.constraint.as_ref().map(|constraint| constraint.violation.as_str());
        self.new_text().or(self.old_text()).or(violation).unwrap_or(&self.reason)
    }

    /// `None` if the target type is not known.
    pub(crate) fn tier(&self) -> Option<Tier> {
        match self.target_type.as_deref().map(str::trim) {
            Some("memory" | "file") => Some(Tier::Memory),
            Some("skill" | "") | None => Some(Tier::Skill),
            Some("constraint") => Some(Tier::Constraint),
            Some(_) => None,
        }
    }
}

/// A rule that a program checks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, expecting = "an object")]
pub(crate) struct Constraint {
    pub(crate) rule_id: String,
    pub(crate) engine: Engine,
    pub(crate) rule_class_name: String,
    pub(crate) target_rule_path: String,
    pub(crate) registration_files: Vec<String>,
    pub(crate) scope: Vec<String>,
    pub(crate) violation: String,
    pub(crate) allowed_boundaries: Vec<String>,
    pub(crate) detectability: String,
    pub(crate) false_positive_risk: String,
    pub(crate) validation_commands: Vec<String>,
    pub(crate) example_rule_paths: Vec<String>,
    #[serde(flatten)]
    pub(super) unknown: Unknown,
}

impl Constraint {
    pub(super) fn manifest_id(&self) -> String {
        format!("constraint.{}", self.rule_id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Action {
    Add,
    Delete,
    Replace,
    Reject,
    NoDurableLearning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ProposalStatus {
    Candidate,
    Approved,
    Applied,
    Rejected,
    Acknowledged,
    Retired,
    #[serde(other)]
    Unknown,
}

impl ProposalStatus {
    pub(super) const ALL: [Self; 6] = [
        Self::Candidate,
        Self::Approved,
        Self::Applied,
        Self::Rejected,
        Self::Acknowledged,
        Self::Retired,
    ];

    pub(crate) fn is_active(self) -> bool {
        matches!(self, Self::Approved | Self::Applied)
    }
}

/// How firmly a piece of guidance holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tier {
    Memory,
    Skill,
    Constraint,
}
display_as_json_name!(Action, ProposalStatus, Tier);

/// A proposal's `evolution_decision`: the suggestion of `dream` that it was written for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Origin {
    pub(super) decision_type: Loose<Option<DecisionType>>,
    #[serde(deserialize_with = "if_fits")]
    pub(super) guidance_id: String,
    pub(super) source_tier: Loose<Option<Tier>>,
    pub(super) target_tier: Loose<Option<Tier>>,
    pub(super) evidence_event_ids: Loose<HashSet<String>>,
    pub(super) decision_key: Loose<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum DecisionType {
    #[serde(rename = "PROMOTION_CANDIDATE")]
    Promotion,
    #[serde(rename = "STALE_CANDIDATE")]
    Stale,
    #[serde(rename = "REPLACEMENT_CANDIDATE")]
    Replacement,
    #[serde(rename = "CONFLICT")]
    Conflict,
}
display_as_json_name!(DecisionType);
