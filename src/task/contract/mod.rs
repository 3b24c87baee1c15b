//! Contracts and receipts: what a person approved, and what was observed when the task closed.
//!
//! This module owns the contracts folder. Its files outlive every session.

mod baseline;
mod brief;
mod files;
mod proof;
mod receipt;
mod rejection;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(crate) use self::baseline::{Baseline, Fingerprints};
pub(crate) use self::brief::{Allowance, Brief, Kind};
pub(crate) use self::files::{ContractFiles, HANDOFF_FILE, VERSIONS, tasks};
pub(crate) use self::proof::{ChangedTest, Level, Place, Proof, Survivor};
pub(crate) use self::receipt::{GateResult, Mode, Receipt, Waiver};
pub(crate) use self::rejection::Rejection;
use crate::base::clock::Time;
use crate::base::ids::{Actor, TaskId};
use crate::base::json::{self, display_as_json_name};
use crate::base::project::{Approvals, Policy, Project};
use crate::base::record::version_one;
use crate::base::signature::{Approver, Fault, Signature, Signers, Statement};
use crate::base::{digest, text};

/// One revision of a task's brief, with its approval.
///
/// The PHP tool's `contract.json` and `work-brief.json` both read as one; they lack our fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Contract {
    schema_version: String,
    #[serde(default = "kind")]
    kind: String,
    #[serde(deserialize_with = "task_from_label")]
    pub(crate) task_id: TaskId,
    #[serde(flatten)]
    pub(crate) brief: Brief,
    pub(crate) status: Status,
    pub(crate) revision: u32,
    /// Of this revision.
    pub(crate) created_at: Time,
    updated_at: Time,
    pub(crate) planned_by: Option<String>,
    pub(crate) base_commit: Option<String>,
    pub(crate) approved_by: Option<String>,
    pub(crate) approved_at: Option<Time>,
    /// Why this revision was proposed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) amendment_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejection_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Baseline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) approved_under: Option<Conditions>,
    /// [`Self::digest`] at the time of approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    seal: Option<String>,
    /// The approver's, over the seal.
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<Signature>,
    /// Set when the session closed without a receipt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) closed_as: Option<Closure>,
    #[serde(flatten)]
    unknown: json::Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Candidate,
    Approved,
    Rejected,
    Superseded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Closure {
    Done,
    Dropped,
}
display_as_json_name!(Status, Closure);

/// What held when a brief was approved, beside the brief itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub(crate) policy: Policy,
    /// The agent environment variables that were set.
    pub(crate) agent_markers: Vec<String>,
    /// The commands of the hard constraints that apply, by constraint id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) constraints: BTreeMap<String, Vec<String>>,
}

/// Whether a contract counts as approved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Approval {
    Candidate,
    Sealed,
    /// The PHP tool approved it, and seals nothing.
    Unsealed,
    /// It was edited after approval, or its status and its approval disagree.
    Broken,
}

impl Approval {
    pub(crate) fn holds(self) -> bool {
        matches!(self, Self::Sealed | Self::Unsealed)
    }
}

impl Contract {
    /// The candidate that follows `previous`, or the first one. Keys that we do not know carry over.
    pub(crate) fn candidate(
        task: &TaskId,
        brief: Brief,
        baseline: Baseline,
        previous: Option<&Self>,
        planned_by: Option<String>,
        now: Time,
    ) -> Self {
        let mut unknown = previous.map(|previous| previous.unknown.clone()).unwrap_or_default();
        // What the PHP tool notes of a rejection is about the last revision alone.
        unknown.retain(|key, _| !key.starts_with("reject"));
        // The PHP tool's later layout expects these two.
        unknown.entry("operating_prompt_manifest").or_insert(serde_json::Value::Null);
        unknown.entry("operating_prompts").or_insert(serde_json::Value::Array(Vec::new()));
        Self {
            schema_version: version_one(),
            kind: kind(),
            task_id: task.clone(),
            brief,
            status: Status::Candidate,
            revision: previous.map_or(1, |previous| previous.revision.saturating_add(1)),
            created_at: now.clone(),
            updated_at: now,
            planned_by,
            base_commit: baseline.commit.map(String::from),
            approved_by: None,
            approved_at: None,
            amendment_reason: None,
            rejected_by: None,
            rejected_at: None,
            rejection_reason: None,
            baseline: Some(baseline),
            approved_under: None,
            seal: None,
            signature: None,
            closed_as: None,
            unknown,
        }
    }

    pub(crate) fn approve(&mut self, by: &Actor, conditions: Conditions, now: Time) -> Result<()> {
        self.status = Status::Approved;
        (self.rejected_by, self.rejected_at, self.rejection_reason) = (None, None, None);
        self.approved_by = Some(by.to_string());
        self.approved_at = Some(now.clone());
        self.approved_under = Some(conditions);
        self.updated_at = now;
        self.seal = Some(self.digest()?);
        self.signature = None;
        Ok(())
    }

    /// Adds the approver's signature, if they gave a key.
    pub(crate) fn sign(&mut self, approver: &Approver<'_>) -> Result<()> {
        self.signature = approver.sign(&self.statement()?)?;
        Ok(())
    }

    /// Whether the named approver signed this revision as it now reads.
    pub(crate) fn check_signature(&self, signers: &Signers) -> Result<(), Fault> {
        let statement = self.statement().map_err(|_| Fault::Invalid)?;
        let by = self.approved_by.as_deref().unwrap_or_default();
        signers.check(by, &statement, self.signature.as_ref())
    }

    /// Why the approval does not count under `approvals`, going by the work tree's signers.
    pub(crate) fn signature_fault(&self, project: &Project, approvals: Approvals) -> Option<Fault> {
        if approvals != Approvals::Signed {
            return None;
        }
        match Signers::of(project) {
            Ok(signers) => self.check_signature(&signers).err(),
            Err(error) => Some(Fault::Unchecked(project.describe(&error))),
        }
    }

    fn statement(&self) -> Result<Statement> {
        Ok(Statement::of_digest("brief", &self.digest()?))
    }

    pub(crate) fn approval(&self) -> Approval {
        match (self.status, &self.approved_by) {
            (Status::Candidate | Status::Rejected, None) => Approval::Candidate,
            (Status::Approved, Some(_)) => self.past_approval(),
            _ => Approval::Broken,
        }
    }

    /// Like [`Self::approval`], for a revision that may have been superseded since.
    pub(crate) fn past_approval(&self) -> Approval {
        match &self.seal {
            _ if self.approved_by.is_none() => Approval::Candidate,
            Some(seal) if self.digest().is_ok_and(|digest| digest == *seal) => Approval::Sealed,
            None if self.baseline.is_none() && self.approved_under.is_none() => Approval::Unsealed,
            _ => Approval::Broken,
        }
    }

    /// The hash of all that an approval covers.
    ///
    /// Stored seals must hold in every later release: a new field has to be left out while empty.
    pub(crate) fn digest(&self) -> Result<String> {
        #[derive(Serialize)]
        struct Terms<'a> {
            task_id: &'a TaskId,
            revision: u32,
            brief: &'a Brief,
            baseline: Option<&'a Baseline>,
            approved_by: Option<&'a str>,
            approved_under: Option<&'a Conditions>,
        }

        let terms = Terms {
            task_id: &self.task_id,
            revision: self.revision,
            brief: &self.brief,
            baseline: self.baseline.as_ref(),
            approved_by: self.approved_by.as_deref(),
            approved_under: self.approved_under.as_ref(),
        };
        Ok(digest::tagged(&digest::of_json(&terms)?))
    }

    /// The brief's commands, then those that hard constraints and the policy added to the approval.
    pub(crate) fn required_commands(&self) -> Vec<String> {
        let conditions = self.approved_under.iter();
        let added =
            conditions.flat_map(|c| c.constraints.values().flatten().chain(&c.policy.checks));
        text::tidy_list(self.brief.validation.iter().chain(added))
    }

    /// Likewise, with the checks that `policy` has gained since.
    pub(crate) fn commands_under(&self, policy: &Policy) -> Vec<String> {
        text::tidy_list(self.required_commands().iter().chain(&policy.checks))
    }

    /// The agent environment variables that were set when it was approved.
    pub(crate) fn agent_markers(&self) -> &[String] {
        self.approved_under.as_ref().map_or(&[], |under| &under.agent_markers)
    }

    /// The stricter of `current` and the policy that the contract was approved under.
    pub(crate) fn policy(&self, current: &Policy) -> Policy {
        self.approved_under
            .as_ref()
            .map_or_else(|| current.clone(), |under| current.stricter(&under.policy))
    }

    pub(crate) fn was_planned_on_a_commit(&self) -> bool {
        self.baseline.as_ref().is_none_or(|baseline| baseline.commit.is_some())
    }

    /// Whether the PHP tool wrote this revision, and no command of ours has touched its terms.
    pub(crate) fn is_from_php(&self) -> bool {
        self.baseline.is_none()
    }
}

fn kind() -> String {
    "task_contract".into()
}

/// A brief inside a session names its task by any text.
fn task_from_label<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<TaskId, D::Error> {
    Ok(TaskId::for_label(&String::deserialize(deserializer)?))
}
