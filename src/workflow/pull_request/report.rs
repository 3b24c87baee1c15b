//! What the check found. Every output format is made from this.

use serde::{Serialize, Serializer};

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::{Change, ObjectId};
use crate::base::ids::TaskId;
use crate::base::project::Approvals;
use crate::judge::commits::{Branch, Claim};
use crate::judge::{Assessment, Facts, gates};
use crate::task::contract::{Allowance, Kind, Proof, Waiver};
use crate::task::{Check, CheckState};

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) ok: bool,
    pub(crate) base: String,
    pub(crate) merge_base: ObjectId,
    pub(crate) head: ObjectId,
    /// The project's folder in the repository: empty, or ending in `/`. Paths start inside it.
    pub(crate) folder: String,
    /// As the base branch demands them.
    pub(crate) approvals: Approvals,
    pub(crate) ran_commands: bool,
    /// Those whose approval and receipt count.
    pub(crate) tasks: Vec<TaskSummary>,
    pub(crate) uncovered: Vec<File>,
    /// Changes that need no task.
    pub(crate) exempt: Vec<File>,
    /// Changes to what later tasks will be told.
    pub(crate) guidance: Vec<File>,
    /// Failures first.
    #[serde(serialize_with = "with_task_ids")]
    pub(crate) findings: Vec<Diagnostic>,
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskSummary {
    pub(crate) task_id: TaskId,
    pub(crate) revision: u32,
    pub(crate) goal: String,
    pub(crate) scope: Vec<String>,
    pub(crate) allow: Vec<Allowance>,
    pub(crate) kind: Option<Kind>,
    pub(crate) changes_tests: Vec<String>,
    pub(crate) approved_by: String,
    /// By a key that the base branch lists for the approver.
    pub(crate) signed: bool,
    pub(crate) files: Vec<File>,
    pub(crate) evidence: Vec<Evidence>,
    /// Of this run, or else of the receipt.
    pub(crate) proof: Option<Proof>,
    /// What the receipt says of the task's edit bundle, if it had one.
    pub(crate) edit: Option<String>,
    pub(crate) waiver: Option<Waiver>,
}

#[derive(Debug, Serialize)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) change: &'static str,
    /// For guidance: what it says, and who approved it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<String>,
}

impl From<&Change> for File {
    fn from(change: &Change) -> Self {
        Self { path: change.path.clone(), change: change.verb(), note: None }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Evidence {
    pub(crate) command: String,
    pub(crate) proof: CheckResult,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CheckResult {
    /// This check ran it.
    Passed,
    Failed,
    /// The receipt says that agent-loop saw it pass.
    Observed,
    /// The receipt says that someone said so.
    Reported,
    Missing,
}

impl TaskSummary {
    pub(super) fn of(
        branch: &Branch<'_>,
        claim: &Claim,
        facts: &Facts,
        assessment: &Assessment,
        ran_checks: bool,
    ) -> Self {
        let (contract, project) = (&claim.contract, branch.project);
        let evidence = |check: &Check| Evidence {
            command: check.command.clone(),
            proof: match check.state {
                CheckState::Observed if ran_checks => CheckResult::Passed,
                CheckState::Observed => CheckResult::Observed,
                CheckState::Failed | CheckState::Void => CheckResult::Failed,
                CheckState::Missing | CheckState::OtherRevision => CheckResult::Missing,
                _ => CheckResult::Reported,
            },
        };
        let edit_record = project.layout.contracts().join(claim.task().as_str()).join("edit.json");
        let edit = assessment.gates.iter().find(|gate| gate.id == gates::EDIT_VERIFICATION);
        let edit = edit.filter(|_| branch.at_head.contains_key(&project.relative(&edit_record)));
        Self {
            task_id: contract.task_id.clone(),
            revision: contract.revision,
            goal: contract.brief.goal.clone(),
            scope: contract.brief.scope.clone(),
            allow: contract.brief.allow.clone(),
            kind: contract.brief.kind,
            changes_tests: contract.brief.changes_tests.clone(),
            proof: if ran_checks {
                facts.found.as_ref().map(|found| found.proof.clone())
            } else {
                claim.receipt.proof.clone()
            },
            approved_by: contract.approved_by.clone().unwrap_or_default(),
            signed: contract.check_signature(&branch.signers).is_ok(),
            files: claim.files.iter().map(File::from).collect(),
            evidence: facts.checks.iter().map(evidence).collect(),
            edit: edit.map(|gate| gate.verdict.detail.clone()),
            waiver: claim.receipt.waiver.clone(),
        }
    }
}

fn with_task_ids<S: Serializer>(findings: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Finding<'a> {
        severity: Severity,
        rule: &'a str,
        task_id: Option<&'a str>,
        path: Option<&'a str>,
        line: Option<usize>,
        message: &'a str,
    }
    serializer.collect_seq(findings.iter().map(|finding| Finding {
        severity: finding.severity,
        rule: &finding.rule,
        task_id: finding.subject.as_deref(),
        path: finding.path.as_deref(),
        line: finding.line,
        message: &finding.message,
    }))
}
