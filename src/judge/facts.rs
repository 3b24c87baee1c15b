//! Everything that the gates depend on, whether it was read from a work tree or from commits.

use std::collections::BTreeSet;

use super::briefing::Briefing;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::ids::TaskId;
use crate::base::project::{self, Policy};
use crate::base::record::LearningDecision;
use crate::base::scope::Scope;
use crate::base::signature::Fault;
use crate::base::step::{Answers, Ask, Next, Step};
use crate::edit;
use crate::proof::Findings;
use crate::proof::syntax::{self, Comparison};
use crate::task::contract::{Allowance, Approval, Brief, Closure, Contract, Receipt};
use crate::task::notes::{Message, Thread};
use crate::task::{Check, Work};

#[derive(Debug)]
pub(crate) struct Facts {
    pub(crate) source: Source,
    pub(crate) id: TaskId,
    pub(crate) contract: Option<Contract>,
    /// Only a sound one, for this revision.
    pub(crate) receipt: Option<Receipt>,
    pub(crate) policy: Policy,
    pub(crate) approval: Approval,
    /// Why the approval does not count, where the policy wants it signed.
    pub(crate) unsigned: Option<Fault>,
    /// The base branch, once this revision's receipt has reached it.
    pub(crate) spent_on: Option<String>,
    /// `None` without a brief; `Err` says why the changes cannot be determined.
    pub(crate) work: Option<Result<Work, String>>,
    /// What the work did to the tests' source.
    pub(crate) tests: Comparison,
    pub(crate) checks: Vec<Check>,
    /// What the tests show of the work. `None` until every check has passed on it.
    pub(crate) found: Option<Findings>,
    pub(crate) decision: Option<LearningDecision>,
    /// How many findings of this task the learning root has. Counted only if the decision claims some.
    pub(crate) learning_findings: usize,
    /// The approved briefs of the other tasks whose changes are judged along with this one's.
    pub(crate) other_briefs: Vec<Brief>,
    pub(crate) open_comments: Vec<Thread>,
    /// Why the agent gave up, until a person has answered.
    pub(crate) block: Option<Message>,
    /// The standing approval that covers the changes outside the scope.
    pub(crate) standing_approval: Option<String>,
    /// The files that a later task has changed since this one finished.
    pub(super) taken_over: BTreeSet<String>,
    pub(crate) local: Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    WorkTree,
    /// Commits, on which the checks were run.
    Commits,
    /// Commits, and what their receipts say of the checks.
    Receipts,
}

/// What only a checkout has: the working files that are not committed.
#[derive(Debug, Default)]
pub(crate) struct Local {
    /// How the task ended, if it did so without a receipt and no session is open.
    pub(crate) closed_as: Option<Closure>,
    /// A session was opened after that, which does not revive the approval.
    pub(crate) was_closed_as: Option<Closure>,
    /// An open session that stands beside another, or is only an experiment.
    pub(crate) surplus_session: Option<String>,
    pub(crate) has_several_sessions: bool,
    /// Who planned the task, if that was someone else and this checkout has not taken it up.
    pub(crate) other_owner: Option<String>,
    pub(crate) briefing: Briefing,
    pub(crate) owed_outcomes: Vec<String>,
    pub(crate) review: Review,
    pub(crate) edit: edit::BundleState,
    pub(crate) edit_folder: String,
    /// What is wrong with the state files that the task uses.
    pub(crate) faults: Vec<Diagnostic>,
    /// What the next `finish` must be told again, since a refused one stores nothing.
    pub(crate) answers: Answers,
    /// How many folders the working directory lies below the root.
    pub(crate) depth: usize,
}

#[derive(Debug, Default)]
pub(crate) enum Review {
    #[default]
    Missing,
    Invalid(String),
    Outdated(Severity),
    Failed,
    Passed {
        status: Severity,
        warnings: Vec<String>,
    },
}

impl Facts {
    /// A task of which nothing is known yet but its contract.
    pub(super) fn new(
        source: Source,
        id: TaskId,
        contract: Option<Contract>,
        policy: Policy,
    ) -> Self {
        Self {
            approval: contract.as_ref().map_or(Approval::Candidate, Contract::approval),
            source,
            id,
            contract,
            policy,
            receipt: None,
            unsigned: None,
            spent_on: None,
            work: None,
            tests: Comparison::default(),
            checks: Vec::new(),
            found: None,
            decision: None,
            learning_findings: 0,
            other_briefs: Vec::new(),
            open_comments: Vec::new(),
            block: None,
            standing_approval: None,
            taken_over: BTreeSet::new(),
            local: Local::default(),
        }
    }

    pub(crate) fn known_work(&self) -> Option<&Work> {
        self.work.as_ref()?.as_ref().ok()
    }

    pub(crate) fn snapshot(&self) -> Option<&str> {
        Some(&self.known_work()?.snapshot)
    }

    pub(super) fn allows(&self, allowance: Allowance) -> bool {
        self.contract.as_ref().is_some_and(|contract| contract.brief.allow.contains(&allowance))
    }

    /// This task's, then those of the tasks that are judged along with it.
    pub(super) fn briefs(&self) -> impl Iterator<Item = &Brief> {
        self.contract.iter().map(|contract| &contract.brief).chain(&self.other_briefs)
    }

    /// Whether a brief names this test as one that may change or go.
    pub(super) fn may_change_test(&self, path: &str, title: &str) -> bool {
        let mut names = self.briefs().flat_map(|brief| &brief.changes_tests);
        names.any(|name| syntax::is_named_by(name, path, title))
    }

    pub(super) fn may_drop_tests(&self, path: &str) -> bool {
        let lets_go = |brief: &Brief| {
            brief.allow.contains(&Allowance::FewerTests)
                && Scope::new(&brief.scope).is_ok_and(|scope| scope.contains(path))
        };
        self.allows(Allowance::FewerTests) || self.other_briefs.iter().any(lets_go)
    }

    /// The receipt, unless work since, a failing check or a comment has opened the task again.
    pub(crate) fn standing_receipt(&self) -> Option<&Receipt> {
        let receipt = self.receipt.as_ref()?;
        let has_failed_since = !receipt.waives(super::gates::VALIDATION)
            && self.spent_on.is_none()
            && self.checks.iter().any(Check::fails_now);
        let is_held = self.spent_on.is_none() && !self.open_comments.is_empty();
        (!self.has_new_work() && !has_failed_since && !is_held).then_some(receipt)
    }

    /// Whether a finished task has been worked on since its receipt.
    pub(crate) fn has_new_work(&self) -> bool {
        self.changed_since_receipt().iter().any(|path| !self.taken_over.contains(*path))
    }

    /// The files in a finished task's scope that hold other content than its receipt records.
    pub(super) fn changed_since_receipt(&self) -> Vec<&String> {
        let (Some(contract), Some(receipt), Some(work), None) =
            (&self.contract, &self.receipt, self.known_work(), &self.spent_on)
        else {
            return Vec::new();
        };
        let scope = Scope::new(&contract.brief.scope).unwrap_or_default();
        let recorded = receipt.changes.iter();
        let altered = recorded.filter(|(path, file)| work.files().get(*path) != file.as_ref());
        let changed = work.changes.iter().map(|change| &change.path);
        let added = changed.filter(|path| !receipt.changes.contains_key(*path));
        altered.map(|(path, _)| path).chain(added).filter(|path| scope.contains(path)).collect()
    }

    /// A path from the root as it must be typed in the working directory.
    pub(super) fn typed(&self, path: &str) -> String {
        project::typed_from(self.local.depth, path)
    }

    /// The step that asks a person for more than the brief grants.
    pub(super) fn amendment(&self, ask: Ask) -> Next {
        Next::agent(Step::Amend(self.id.clone(), ask))
    }

    pub(super) fn plain_finish(&self) -> Step {
        Step::Finish(self.id.clone(), Answers::default())
    }
}
