//! What the check found. Every output format is made from this.

use std::fmt::Display;

use serde::Serialize;

use crate::base::git::{Change, ObjectId};
use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::project::Approvals;
use crate::proof::syntax::Sign;
use crate::task::contract::{Allowance, Waiver};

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
    pub(crate) findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub(crate) struct TaskSummary {
    pub(crate) task_id: TaskId,
    pub(crate) revision: u32,
    pub(crate) goal: String,
    pub(crate) scope: Vec<String>,
    pub(crate) allow: Vec<Allowance>,
    pub(crate) approved_by: String,
    /// By a key that the base branch lists for the approver.
    pub(crate) signed: bool,
    pub(crate) files: Vec<File>,
    pub(crate) evidence: Vec<Evidence>,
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
    pub(crate) proof: Proof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Proof {
    /// This check ran it.
    Passed,
    Failed,
    /// The receipt says that agent-loop saw it pass.
    Observed,
    /// The receipt says that someone said so.
    Reported,
    Missing,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub(crate) severity: Severity,
    pub(crate) rule: Rule,
    pub(crate) task_id: Option<TaskId>,
    pub(crate) path: Option<String>,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Fail,
    Warn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rule {
    Approval,
    Receipt,
    Waiver,
    Coverage,
    Change,
    Validation,
    TestsIntact,
    NoTestsExecuted,
    Guidance,
    Policy,
    Uncommitted,
    #[serde(untagged)]
    Weakened(Sign),
}
display_as_json_name!(Rule);

impl Finding {
    /// Whether it only repeats an entry of [`Report::uncovered`].
    pub(crate) fn is_uncovered_path(&self) -> bool {
        (self.severity, self.rule) == (Severity::Fail, Rule::Coverage) && self.task_id.is_none()
    }

    pub(super) fn of(&mut self, task: &TaskId) -> &mut Self {
        self.task_id = Some(task.clone());
        self
    }

    pub(super) fn at(&mut self, path: &str) -> &mut Self {
        self.path = Some(path.to_owned());
        self
    }
}

#[derive(Debug, Default)]
pub(super) struct Findings(Vec<Finding>);

impl Findings {
    pub(super) fn fail(&mut self, rule: Rule, message: impl Display) -> &mut Finding {
        self.add(Severity::Fail, rule, message)
    }

    pub(super) fn warn(&mut self, rule: Rule, message: impl Display) -> &mut Finding {
        self.add(Severity::Warn, rule, message)
    }

    pub(super) fn add(
        &mut self,
        severity: Severity,
        rule: Rule,
        message: impl Display,
    ) -> &mut Finding {
        let message = message.to_string();
        self.0.push_mut(Finding { severity, rule, task_id: None, path: None, line: None, message })
    }

    pub(super) fn any_fails(&self) -> bool {
        self.0.iter().any(|finding| finding.severity == Severity::Fail)
    }

    pub(super) fn into_sorted(mut self) -> Vec<Finding> {
        self.0.sort_by_key(|finding| finding.severity);
        self.0
    }
}
