//! A task as its records and the work tree show it. Nothing here changes a record, or judges a gate.

mod baseline;
mod checkout;
mod checks;
pub(crate) mod contract;
mod history;
pub(crate) mod notes;
mod observer;
mod php_run;
pub(crate) mod places;
mod recorded;
mod work;

use std::collections::HashMap;

use anyhow::Result;
use camino::Utf8PathBuf;

pub(crate) use self::baseline::{Excused, Origin, take_baseline};
pub(crate) use self::checkout::own_tasks;
pub(crate) use self::checks::{Check, CheckState};
use self::contract::{Closure, Contract, ContractFiles, Receipt};
pub(crate) use self::history::Current;
pub(crate) use self::observer::Observer;
use self::php_run::PhpRun;
pub(crate) use self::work::Work;
use crate::base::error::refuse;
use crate::base::git::Git;
use crate::base::ids::TaskId;
use crate::base::order;
use crate::base::project::{Policy, Project};
use crate::base::record::{Evidence, LearningDecision};
use crate::base::step::Step;
use crate::session::{self, PhpBrief, Session, TaskSessions};

#[derive(Debug)]
pub(crate) struct Task {
    pub(crate) id: TaskId,
    pub(crate) sessions: TaskSessions,
    pub(crate) files: ContractFiles,
    pub(crate) contract: Option<Contract>,
    /// The contract's own file, or the brief that the PHP tool left in a session.
    pub(crate) contract_path: Utf8PathBuf,
    /// Only a sound receipt for the contract as it is now.
    pub(crate) receipt: Option<Receipt>,
    php_run: Option<PhpRun>,
}

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Unknown,
    Open,
    /// It has a receipt.
    Finished,
    /// Its session was closed with no receipt: dropped, ungated, or by the PHP tool.
    Closed(Closure),
}

impl Task {
    pub(crate) fn load(project: &Project, id: &TaskId) -> Result<Self> {
        Self::with_sessions(project, id, TaskSessions::of(project, id.as_str())?)
    }

    /// For a caller that has listed all sessions already.
    pub(crate) fn with_sessions(
        project: &Project,
        id: &TaskId,
        sessions: TaskSessions,
    ) -> Result<Self> {
        let files = ContractFiles::of(project, id);
        let (mut contract, mut contract_path) = (files.contract()?, files.contract_path());
        if contract.is_none()
            && let Some(found) = sessions.current().map(Session::php_brief).transpose()?.flatten()
        {
            contract_path.clone_from(&found.path);
            contract = Some(from_php_brief(found));
        }
        let is_sound =
            |receipt: &Receipt| contract.as_ref().is_some_and(|c| receipt.faults(c).is_empty());
        let receipt = files.receipt()?.filter(is_sound);
        let php_contract = contract.as_ref().filter(|contract| contract.is_from_php());
        let php_run =
            php_contract.map(|contract| PhpRun::of(project, contract)).transpose()?.flatten();
        Ok(Self { id: id.clone(), sessions, files, contract, contract_path, receipt, php_run })
    }

    /// Every task that has a session or a contract, by id. One that cannot be read hides no other.
    pub(crate) fn load_all(
        project: &Project,
        sessions: Vec<Session>,
    ) -> Result<impl Iterator<Item = (TaskId, Result<Self>)>> {
        let mut by_task: HashMap<TaskId, Vec<Session>> =
            contract::tasks(project)?.into_iter().map(|id| (id, Vec::new())).collect();
        for session in sessions {
            by_task.entry(session.task()).or_default().push(session);
        }
        let load = |(id, sessions): (TaskId, Vec<Session>)| {
            let task = Self::with_sessions(project, &id, sessions.into_iter().collect());
            (id, task)
        };
        Ok(order::by_key(by_task).into_iter().map(load))
    }

    pub(crate) fn stage(&self) -> Stage {
        let contract = self.contract.as_ref();
        let last_status = self.sessions.current().map(|session| session.status);
        if self.receipt.is_some() {
            Stage::Finished
        } else if self.open_session().is_some() {
            Stage::Open
        } else if let Some(closure) = contract.and_then(|contract| contract.closed_as) {
            Stage::Closed(closure)
        } else if contract.is_some_and(|contract| !contract.is_from_php()) {
            Stage::Open
        } else if last_status == Some(session::Status::Done)
            || self.php_run.as_ref().is_some_and(|run| run.done)
        {
            Stage::Closed(Closure::Done)
        } else if last_status.is_some() {
            Stage::Closed(Closure::Dropped)
        } else if contract.is_some() {
            Stage::Open
        } else {
            Stage::Unknown
        }
    }

    /// How the current revision ended, if it did so without a receipt. A new session does not revive it.
    pub(crate) fn closure(&self) -> Option<Closure> {
        match self.stage() {
            Stage::Closed(closure) => Some(closure),
            _ => self.contract.as_ref()?.closed_as,
        }
    }

    /// The base branch's name, if the current revision's receipt has reached it: its approval is spent.
    pub(crate) fn spent_on(&self, project: &Project, git: Option<&Git>) -> Result<Option<String>> {
        let Some((git, contract)) = git.zip(self.contract.as_ref()) else { return Ok(None) };
        baseline::receipt_on_base_branch(project, git, contract)
    }

    /// Whether this revision can take no more work: it was closed, or its approval is spent.
    pub(crate) fn is_over(&self, project: &Project, git: Option<&Git>) -> bool {
        match self.stage() {
            Stage::Closed(_) => true,
            Stage::Finished => self.spent_on(project, git).is_ok_and(|branch| branch.is_some()),
            Stage::Open | Stage::Unknown => false,
        }
    }

    /// The last approved revision before this one, unless its work is over.
    pub(crate) fn approval_in_force(&self, project: &Project) -> Result<Option<Contract>> {
        let Some(last) = self.files.last_approved()? else { return Ok(None) };
        let spent_on =
            project.git().map(|git| baseline::receipt_on_base_branch(project, &git, &last));
        let is_over = last.closed_as.is_some() || spent_on.transpose()?.flatten().is_some();
        let is_unsigned = last.signature_fault(project, self.policy(project)?.approvals).is_some();
        Ok((!is_over && !is_unsigned).then_some(last))
    }

    pub(crate) fn open_session(&self) -> Option<&Session> {
        self.sessions.current().filter(|session| session.is_open())
    }

    /// The contract, for a command that cannot do without one.
    pub(crate) fn planned(&self) -> Result<&Contract> {
        let id = &self.id;
        let Some(contract) = &self.contract else {
            refuse!(NotFound, "{id} has no brief"; "run `{}`", Step::Plan { task: id.clone(), by: None });
        };
        Ok(contract)
    }

    /// The current revision; 0 before there is a brief.
    pub(crate) fn revision(&self) -> u32 {
        self.contract.as_ref().map_or(0, |contract| contract.revision)
    }

    /// The stricter of the project's policy and the one of the task's latest approval,
    /// so that loosening the settings and amending gains nothing.
    pub(crate) fn policy(&self, project: &Project) -> Result<Policy> {
        let current = &project.config.policy;
        Ok(match &self.contract {
            Some(contract) if contract.approved_under.is_some() => contract.policy(current),
            Some(contract) if contract.revision > 1 => self
                .files
                .last_approved()?
                .map_or_else(|| current.clone(), |last| last.policy(current)),
            _ => current.clone(),
        })
    }

    /// The receipt's evidence, then the session's.
    pub(crate) fn evidence(&self) -> Result<Vec<Evidence>> {
        let mut records: Vec<_> =
            self.receipt.iter().flat_map(|receipt| receipt.evidence.clone()).collect();
        records.extend(
            self.sessions.current().map(Session::evidence).transpose()?.unwrap_or_default(),
        );
        Ok(records)
    }

    /// How each required command stands on the code that `snapshot` names.
    pub(crate) fn checks(&self, policy: &Policy, snapshot: Option<&str>) -> Result<Vec<Check>> {
        let Some(contract) = &self.contract else { return Ok(Vec::new()) };
        Ok(Check::all(contract.commands_under(policy), contract, &self.evidence()?, snapshot))
    }

    /// The learning decision, unless it was made for an earlier revision.
    pub(crate) fn learning_decision(&self) -> Result<Option<LearningDecision>> {
        let is_current = |decision: &LearningDecision| match (decision.revision, &self.contract) {
            (Some(revision), _) => revision.max(1) == self.revision().max(1),
            (None, Some(contract)) => {
                contract.revision == 1
                    || decision.decided_at.instant() >= contract.created_at.instant()
            }
            (None, None) => true,
        };
        let in_session =
            self.sessions.current().map(Session::learning_decision).transpose()?.flatten();
        let in_receipt = || self.receipt.as_ref()?.learning.clone();
        let in_run = || self.php_run.as_ref()?.decision.clone();
        Ok(in_session.filter(is_current).or_else(in_receipt).or_else(in_run))
    }
}

/// An approval of another revision is left off, so that the two files' disagreement shows.
fn from_php_brief(PhpBrief { brief: mut contract, approval, .. }: PhpBrief<Contract>) -> Contract {
    let is_candidate = contract.status == contract::Status::Candidate;
    if let Some(approval) =
        approval.filter(|a| is_candidate || a.work_brief_revision == contract.revision)
    {
        contract.approved_by = Some(approval.approved_by);
        contract.approved_at = Some(approval.approved_at);
    }
    contract
}
