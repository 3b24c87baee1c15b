//! What was observed when a task closed: all that a later check needs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Contract, Proof};
use crate::base::clock::Time;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::{FileId, Files};
use crate::base::ids::TaskId;
use crate::base::record::{Evidence, LearningDecision};
use crate::base::signature::{Approver, Fault, Signature, Signers, Statement};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) schema_version: String,
    pub(crate) task_id: TaskId,
    pub(crate) contract_revision: u32,
    pub(crate) contract_sha256: String,
    pub(crate) session_id: String,
    /// The supervised run that finished the task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) run: Option<String>,
    pub(crate) mode: Mode,
    /// `None` if the code could not be read, which only a waiver lets pass.
    pub(crate) snapshot: Option<String>,
    /// Each path that the task changed, with what it holds now; `null` if deleted.
    pub(crate) changes: BTreeMap<String, Option<FileId>>,
    /// What those paths held before the task, unless they are new. Older receipts do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) before: Option<Files>,
    /// What the review of the work advised a closer look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) risks: Vec<Diagnostic>,
    /// The deciding record of each required command.
    pub(crate) evidence: Vec<Evidence>,
    /// Only in stored receipts: the commands that passed while saying that no test ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) ran_no_tests: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<Proof>,
    pub(crate) gates: Vec<GateResult>,
    pub(crate) learning: Option<LearningDecision>,
    pub(crate) waiver: Option<Waiver>,
    pub(crate) closed_at: Time,
}

/// How strictly the gates were judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    /// Only in stored receipts: the task was allowed to close on reported evidence.
    Advise,
    Enforce,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GateResult {
    /// Any text, since a later release may have more gates.
    pub(crate) id: String,
    pub(crate) status: Severity,
    pub(crate) detail: String,
}

/// A person's decision to close a task whatever these gates say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Waiver {
    pub(crate) accepted_by: String,
    pub(crate) reason: String,
    pub(crate) gates: Vec<String>,
    pub(crate) agent_markers: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) signature: Option<Signature>,
}

impl Waiver {
    pub(crate) fn covers(&self, gate: &str) -> bool {
        self.gates.iter().any(|waived| waived == gate)
    }
}

impl Receipt {
    pub(crate) fn is_for(&self, contract: &Contract) -> bool {
        self.task_id == contract.task_id
            && self.contract_revision == contract.revision
            && contract.digest().is_ok_and(|digest| digest == self.contract_sha256)
    }

    pub(crate) fn waives(&self, gate: &str) -> bool {
        self.waiver.as_ref().is_some_and(|waiver| waiver.covers(gate))
    }

    /// Adds the approver's signature to the waiver, if they gave a key.
    pub(crate) fn sign_waiver(&mut self, approver: &Approver<'_>) -> Result<()> {
        let Some(mut waiver) = self.waiver.take() else { return Ok(()) };
        waiver.signature = approver.sign(&self.statement(&waiver)?)?;
        self.waiver = Some(waiver);
        Ok(())
    }

    /// Whether the waiver, if there is one, was signed for this revision and this code.
    pub(crate) fn check_signature(&self, signers: &Signers) -> Result<(), Fault> {
        let Some(waiver) = &self.waiver else { return Ok(()) };
        let statement = self.statement(waiver).map_err(|_| Fault::Invalid)?;
        signers.check(&waiver.accepted_by, &statement, waiver.signature.as_ref())
    }

    fn statement(&self, waiver: &Waiver) -> Result<Statement> {
        #[derive(Serialize)]
        struct Terms<'a> {
            contract_sha256: &'a str,
            snapshot: Option<&'a str>,
            changes: &'a BTreeMap<String, Option<FileId>>,
            accepted_by: &'a str,
            reason: &'a str,
            gates: &'a [String],
            agent_markers: &'a [String],
        }

        let terms = Terms {
            contract_sha256: &self.contract_sha256,
            snapshot: self.snapshot.as_deref(),
            changes: &self.changes,
            accepted_by: &waiver.accepted_by,
            reason: &waiver.reason,
            gates: &waiver.gates,
            agent_markers: &waiver.agent_markers,
        };
        Statement::new("waiver", &terms)
    }

    /// The required commands that were not observed to pass on the receipt's snapshot.
    fn unobserved_commands(&self, contract: &Contract) -> Vec<String> {
        let mut commands = contract.required_commands();
        commands.retain(|command| {
            !self.evidence.iter().any(|record| {
                record.command == *command
                    && record.revision == contract.revision
                    && record.passed()
                    && record.observed_on(self.snapshot.as_deref())
            })
        });
        commands
    }

    /// Why the receipt does not show `contract`, the revision that it names, to be done.
    pub(crate) fn faults(&self, contract: &Contract) -> Vec<String> {
        let revision = self.contract_revision;
        if !self.is_for(contract) {
            return vec![format!("is not for revision {revision} as the contract now reads")];
        }
        let mut faults = Vec::new();
        let enforced = self.mode == Mode::Enforce;
        if !contract.past_approval().holds() && (enforced || !self.waives("work_brief")) {
            faults.push(format!("is for revision {revision}, which is not approved"));
        }
        let stored_mode = contract.approved_under.as_ref().map(|u| u.policy.mode.as_deref());
        if !enforced && stored_mode.is_some_and(|mode| mode != Some("advise")) {
            faults.push("was judged under `advise`, which its approval did not allow".into());
        }
        for gate in ["work_brief", "validation", "scope", "change"] {
            if !self.gates.iter().any(|result| result.id == gate) {
                faults.push(format!("lacks the `{gate}` gate"));
            }
        }
        let failed = self
            .gates
            .iter()
            .filter(|gate| gate.status == Severity::Fail && !self.waives(&gate.id));
        faults.extend(
            failed.map(|gate| format!("shows the `{}` gate failed, and not waived", gate.id)),
        );
        if enforced && !self.waives("validation") {
            let commands = self.unobserved_commands(contract).into_iter();
            faults.extend(commands.map(|command| format!("has no observed pass of `{command}`")));
        }
        faults
    }
}
