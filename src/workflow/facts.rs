//! Everything that the gates depend on, read once.

use std::cell::OnceCell;

use anyhow::Result;

use super::briefing::{self, Briefing};
use crate::base::project::{Policy, Project};
use crate::base::record::LearningDecision;
use crate::base::scope::Scope;
use crate::base::signature::Fault;
use crate::base::text;
use crate::proof::syntax::{self, Comparison};
use crate::task::contract::Approval;
use crate::task::{Check, Observer, Task, Work};
use crate::{edit, recall, review, verify};

#[derive(Debug)]
pub(crate) struct Facts {
    pub(super) task: Task,
    pub(super) policy: Policy,
    pub(super) approval: Approval,
    /// Why the approval does not count, where the policy wants it signed.
    pub(super) unsigned: Option<Fault>,
    /// The base branch, once this revision's receipt has reached it.
    pub(super) spent_on: Option<String>,
    /// `None` without a brief; `Err` says why the changes cannot be determined.
    pub(super) work: Option<Result<Work, String>>,
    /// What the work did to the tests.
    pub(super) tests: Comparison,
    pub(super) checks: Vec<Check>,
    pub(super) briefing: Briefing,
    pub(super) owed_outcomes: Vec<String>,
    pub(super) review: Review,
    pub(super) decision: Option<LearningDecision>,
    pub(super) edit: edit::Standing,
    pub(super) verify_failures: Vec<verify::Line>,
    pub(super) briefing_folder: String,
    pub(super) edit_folder: String,
    pub(super) head: Option<String>,
    /// ` --by NAME` where commands would find no default name, else empty.
    pub(super) by_flag: String,
    /// The options of a `finish` whose records these facts count, though they are not yet stored.
    pub(super) pending_flags: String,
    /// The way from the working directory up to the root, such as `../../`.
    to_root: String,
}

#[derive(Debug)]
pub(super) enum Review {
    Missing,
    Invalid(String),
    Outdated(review::Status),
    Failed,
    Passed { status: review::Status, warnings: Vec<String> },
}

/// What all tasks of a project have in common.
pub(super) struct Shared<'a> {
    observer: Observer<'a>,
    verified: OnceCell<Vec<verify::Line>>,
    owed: recall::OwedOutcomes,
}

impl<'a> Shared<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        let (verified, owed) = Default::default();
        Self { observer: Observer::new(project), verified, owed }
    }
}

impl Facts {
    pub(super) fn gather(project: &Project, task: Task) -> Result<Self> {
        Self::gather_with(&Shared::new(project), task)
    }

    pub(super) fn gather_with(shared: &Shared<'_>, task: Task) -> Result<Self> {
        let observer = &shared.observer;
        let (project, git) = (observer.project, observer.git.as_ref());
        let work = task
            .contract
            .as_ref()
            .map(|_| Work::observe(observer, &task).map_err(|e| project.describe(&e)));
        let briefing = Briefing::of(project, &task);
        let owed = briefing.compiled().map(|compiled| shared.owed.of(project, &compiled.meta));
        let briefing_folder = briefing::folder(project, &task.id);
        let edit_folder = project.layout.edits().join(task.id.as_str());
        let mut verify_failures = verify::for_closing(project, &task);
        verify_failures.retain(verify::Line::fails);
        let project_wide = shared.verified.get_or_init(|| verify::project_wide(project));
        verify_failures.extend(project_wide.iter().filter(|line| line.fails()).cloned());
        let depth = project.cwd.strip_prefix(&project.root).map_or(0, |below| below.iter().count());

        let policy = task.policy(project)?;
        let changes = work.iter().flatten().next().map_or(&[][..], |work| &work.changes);

        let snapshot = work.as_ref().and_then(|work| Some(work.as_ref().ok()?.snapshot.as_str()));
        let edit = edit::standing(project, &task, snapshot);

        let mut facts = Self {
            unsigned: task
                .contract
                .as_ref()
                .and_then(|c| c.signature_fault(project, policy.approvals)),
            tests: syntax::compare(changes, &|change| Work::contents(project, git, change)),
            policy,
            approval: briefing::approval(project, &task),
            // A repository that cannot be read fails the `scope` gate.
            spent_on: task.spent_on(project, git).ok().flatten(),
            work,
            checks: Vec::new(),
            briefing,
            owed_outcomes: owed.transpose()?.unwrap_or_default(),
            review: match review::Report::read(&briefing_folder, &task.id) {
                Ok(report) => report.map_or(Review::Missing, |report| Review::of(&report, &task)),
                Err(error) => Review::Invalid(project.describe(&error)),
            },
            decision: task.learning_decision()?,
            edit,
            verify_failures,
            briefing_folder: project.relative(&briefing_folder),
            edit_folder: project.relative(&edit_folder),
            head: git.and_then(|git| git.commit("HEAD").ok()?).map(|head| format!("{head:.12}")),
            by_flag: by_flag(observer, &task),
            pending_flags: String::new(),
            to_root: "../".repeat(depth),
            task,
        };
        // A receipt is worth no more than its approval. Merged work is history: its signer may have left.
        if facts.unsigned.is_some() && facts.spent_on.is_none() {
            facts.task.receipt = None;
        }
        let settled = facts.task.receipt.as_ref().filter(|_| !facts.has_new_work());
        facts.checks = facts
            .task
            .checks(settled.map_or(facts.snapshot(), |receipt| receipt.snapshot.as_deref()))?;
        Ok(facts)
    }

    /// Judges the checks on the code as it is, even for a task whose receipt still stands.
    pub(super) fn for_closing(project: &Project, task: Task) -> Result<Self> {
        let mut facts = Self::gather(project, task)?;
        facts.checks = facts.task.checks(facts.snapshot())?;
        Ok(facts)
    }

    pub(super) fn known_work(&self) -> Option<&Work> {
        self.work.as_ref()?.as_ref().ok()
    }

    pub(super) fn snapshot(&self) -> Option<&str> {
        Some(&self.known_work()?.snapshot)
    }

    pub(super) fn approval_counts(&self) -> bool {
        self.approval.holds() && self.unsigned.is_none()
    }

    pub(super) fn is_approved(&self) -> bool {
        self.approval_counts() && self.spent_on.is_none() && self.task.closure().is_none()
    }

    pub(super) fn needs_briefing(&self) -> bool {
        self.briefing.compiled().is_none()
            || self.verify_failures.iter().any(verify::Line::is_about_briefing)
    }

    /// Whether a finished task's scope holds other content than its receipt records.
    pub(super) fn has_new_work(&self) -> bool {
        let (Some(contract), Some(receipt), Some(work), None) =
            (&self.task.contract, &self.task.receipt, self.known_work(), &self.spent_on)
        else {
            return false;
        };
        let scope = Scope::new(&contract.brief.scope).unwrap_or_default();
        let recorded = receipt.changes.iter().filter(|(path, _)| scope.contains(path));
        recorded.into_iter().any(|(path, file)| work.files().get(path) != file.as_ref())
            || work.changes.iter().any(|change| {
                scope.contains(&change.path) && !receipt.changes.contains_key(&change.path)
            })
    }

    /// A root-relative path as it must be typed in the working directory.
    pub(super) fn typed(&self, path: &str) -> String {
        let lead =
            if self.to_root.is_empty() && path.starts_with('-') { "./" } else { &self.to_root };
        format!("{lead}{path}")
    }
}

impl Review {
    /// The PHP tool's reports name no revision, and are trusted only for its own briefs, or a first one.
    pub(super) fn of(report: &review::Report, task: &Task) -> Self {
        let from_php =
            task.contract.as_ref().is_none_or(crate::task::contract::Contract::is_from_php);
        let is_current = report
            .revision
            .map_or(from_php || task.revision() == 1, |r| r.max(1) == task.revision().max(1));
        match report.status {
            review::Status::Fail => Self::Failed,
            status if !is_current => Self::Outdated(status),
            status => Self::Passed { status, warnings: report.warnings() },
        }
    }
}

fn by_flag(observer: &Observer<'_>, task: &Task) -> String {
    if Project::default_actor(observer.git.as_ref()).is_some() {
        return String::new();
    }
    let holder = task.sessions.current().and_then(|session| session.claimed_by.as_deref());
    let name = holder.or_else(|| task.contract.as_ref()?.planned_by.as_deref());
    format!(" --by {}", text::shell_word(name.unwrap_or("NAME")))
}
