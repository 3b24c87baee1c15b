//! One task as a reviewer reads it: the plan, the work, its proof and risks, and the discussion.

use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;

use super::files::{Anchored, File, Mark, Source, Window};
use crate::base::clock::Time;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::project::{Approvals, Project};
use crate::judge::work_tree::Reader;
use crate::judge::{self, Facts};
use crate::map;
use crate::proof::{self, NamedTest};
use crate::review::{self, Copies};
use crate::task::Excused;
use crate::task::contract::{Contract, GateResult, Proof, Receipt, Rejection, Status, Waiver};
use crate::task::notes::Message;
use crate::task::places::Records;
use crate::task::{Check, CheckState, Task, Work};
use crate::workflow::{self, Term};

#[derive(Debug, Serialize)]
pub(crate) struct Shown {
    pub(crate) task_id: TaskId,
    pub(crate) state: State,
    /// The project's folder in a worktree, or the name of a branch.
    #[serde(rename = "where")]
    pub(crate) place: String,
    pub(crate) branch: Option<String>,
    /// Otherwise it is only on a branch, where no decision can be written.
    pub(crate) is_checked_out: bool,
    pub(crate) needs_signature: bool,
    pub(crate) revision: u32,
    pub(crate) goal: String,
    pub(crate) planned_by: Option<String>,
    pub(crate) approved_by: Option<String>,
    /// Why this revision was proposed.
    pub(crate) reason: Option<String>,
    /// The approved revision that a candidate's `terms` are compared with.
    pub(crate) compared_with: Option<u32>,
    pub(crate) terms: Vec<Term>,
    /// The tests that a candidate asks to change.
    pub(crate) tests: Vec<NamedTest>,
    #[serde(flatten)]
    pub(crate) excused: Excused,
    /// The latest one since the last approval.
    pub(crate) rejection: Option<Rejection>,
    pub(crate) block: Option<Message>,
    pub(crate) accepted_by: Option<String>,
    pub(crate) handoff: Option<String>,
    pub(crate) comments: Vec<Anchored>,
    /// Names the work that is shown, for a comment or an acceptance.
    pub(crate) snapshot: String,
    pub(crate) work: Option<ShownWork>,
    /// Why work that there may be is not shown.
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Plan,
    Amendment,
    Rejected,
    Working,
    /// The agent has comments to answer.
    Commented,
    Blocked,
    Finished,
    Accepted,
    Merged,
    /// It ended without a receipt.
    Closed,
}
display_as_json_name!(State);

#[derive(Debug, Serialize)]
pub(crate) struct ShownWork {
    /// `files` has only what differs from the last comment or acceptance.
    pub(crate) since_review: bool,
    /// How many files differ from the last review, if there was one.
    pub(crate) changed_since_review: Option<usize>,
    pub(crate) finished_at: Option<Time>,
    pub(crate) proof: Option<Proof>,
    /// The lines that the proof has something against.
    #[serde(skip)]
    pub(crate) marks: Vec<Mark>,
    pub(crate) checks: Vec<ShownCheck>,
    /// Those that fail or warn.
    pub(crate) gates: Vec<GateResult>,
    pub(crate) waiver: Option<Waiver>,
    pub(crate) risks: Vec<Diagnostic>,
    pub(crate) files: Vec<File>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ShownCheck {
    pub(crate) command: String,
    /// `None` if agent-loop has not run it on this code.
    pub(crate) passed: Option<bool>,
    pub(crate) duration_ms: Option<u64>,
}

/// Runs no check. `here` is the checkout that asks; the task may lie elsewhere.
pub(crate) fn show(here: &Project, records: &Records, window: &Window<'_>) -> Result<Shown> {
    let (id, contract, notes) = (records.id(), &records.contract, &records.notes);
    let project = records.place.project().unwrap_or(here);
    let task = records.place.project().map(|project| Task::load(project, id)).transpose()?;
    let facts = task.as_ref().map(|task| Reader::new(project, None).facts(task)).transpose()?;
    let state = State::of(records, facts.as_ref());
    let receipt =
        records.receipt.as_ref().filter(|_| facts.as_ref().is_none_or(|f| !f.has_new_work()));
    let (checks, gates) = verdicts(receipt, facts.as_ref());

    let (git, mut warnings) = (project.git(), Vec::new());
    let all_checks = facts.as_ref().map(|facts| facts.checks.clone()).unwrap_or_default();
    let work = match (facts, receipt) {
        _ if state == State::Closed => Ok(Work::default()),
        (Some(facts), _) => workflow::work_to_review(project, facts),
        (None, Some(receipt)) => Work::recorded(git.as_ref(), contract, receipt, Rc::default()),
        (None, None) => {
            if contract.approval().holds() {
                warnings
                    .push("unfinished work is shown only where its branch is checked out".into());
            }
            Ok(Work::default())
        }
    };
    let work = work.unwrap_or_else(|error| {
        warnings.push(project.describe(&error));
        Work::default()
    });
    let copies = if notes.len() == 0 { Copies::default() } else { Copies::of(project, id) };
    let source = Source { project, git: git.as_ref(), work: &work, copies };
    let comments = source.anchor(notes.threads());
    let new = notes.last_seen().map(|seen| source.changes_since(seen, contract));

    let risks = match &task {
        Some(task)
            if state != State::Merged && !receipt.is_some_and(|it| has_all_risks(project, it)) =>
        {
            review::risks(project, task, &work, &all_checks)
        }
        _ => receipt.map(|receipt| receipt.risks.clone()).unwrap_or_default(),
    };
    let shown_work = (receipt.is_some() || !work.changes.is_empty()).then(|| {
        let since = new.as_deref().filter(|_| window.since_review);
        let proof = receipt.and_then(|receipt| receipt.proof.clone());
        let marks = proof.as_ref().map(Mark::all).unwrap_or_default();
        ShownWork {
            since_review: since.is_some(),
            changed_since_review: new.as_ref().map(Vec::len),
            finished_at: receipt.map(|receipt| receipt.closed_at.clone()),
            checks,
            gates,
            waiver: receipt.and_then(|receipt| receipt.waiver.clone()),
            risks,
            files: source.files(since, &comments, &marks, window),
            proof,
            marks,
        }
    });

    let last = records.last_approved().filter(|_| !contract.approval().holds());
    let accepted = receipt.and_then(|receipt| notes.acceptance(receipt));
    Ok(Shown {
        task_id: id.clone(),
        state,
        place: records.place.name().into(),
        branch: records.place.branch(),
        is_checked_out: task.is_some(),
        needs_signature: contract.policy(&project.config.policy).approvals == Approvals::Signed,
        revision: contract.revision,
        goal: contract.brief.goal.clone(),
        planned_by: contract.planned_by.clone(),
        approved_by: contract.approved_by.clone(),
        reason: contract.amendment_reason.clone(),
        compared_with: last.map(|last| last.revision),
        terms: workflow::terms_to_approve(project, last, contract),
        tests: proof::named_tests(
            project,
            git.as_ref(),
            &work,
            if contract.approval().holds() { &[] } else { &contract.brief.changes_tests },
        ),
        excused: Excused::by(project, contract)?,
        rejection: rejection(records),
        block: notes.block(records.receipt.as_ref()),
        accepted_by: accepted.map(|note| note.by.clone()),
        handoff: records.handoff.clone(),
        comments,
        snapshot: workflow::fingerprint(&work.changes)?,
        work: shown_work,
        warnings,
    })
}

impl Shown {
    /// The state as a sentence without its subject.
    pub(crate) fn standing(&self) -> String {
        let revision = self.revision;
        let by = |name: &Option<String>| {
            name.as_ref().map(|name| format!(" by {name}")).unwrap_or_default()
        };
        let approved = format!("revision {revision} is approved{}", by(&self.approved_by));
        match self.state {
            State::Plan | State::Amendment => {
                format!("revision {revision}, planned{}, waits for approval", by(&self.planned_by))
            }
            State::Rejected => format!("revision {revision} is rejected"),
            State::Working => format!("{approved}, and the work is not finished"),
            State::Commented => format!("{approved}, and comments wait for an answer"),
            State::Blocked => format!("{approved}, and the work is blocked"),
            State::Finished => format!("{approved}, and the finished work waits for a review"),
            State::Accepted => {
                format!("{approved}, and the work is accepted{}", by(&self.accepted_by))
            }
            State::Merged => format!("{approved}, and the work is merged"),
            State::Closed => format!("revision {revision} was closed without a receipt"),
        }
    }
}

impl State {
    /// `facts` are the work tree's. Without them, the records are taken at their word.
    pub(super) fn of(records: &Records, facts: Option<&Facts>) -> Self {
        let (contract, notes, receipt) =
            (&records.contract, &records.notes, records.receipt.as_ref());
        let is_approved = facts
            .map_or(contract.approval().holds(), |f| f.approval.holds() && f.unsigned.is_none());
        let standing = facts.map_or(receipt, Facts::standing_receipt);
        if facts.is_some_and(|facts| facts.spent_on.is_some()) {
            Self::Merged
        } else if contract.closed_as.is_some()
            || facts.is_some_and(|f| f.local.was_closed_as.is_some())
        {
            Self::Closed
        } else if contract.status == Status::Rejected {
            Self::Rejected
        } else if !is_approved {
            if records.last_approved().is_some() { Self::Amendment } else { Self::Plan }
        } else if notes.block(receipt).is_some() {
            Self::Blocked
        } else if !notes.open_comments(receipt).is_empty() {
            Self::Commented
        } else {
            match standing {
                Some(receipt) if notes.acceptance(receipt).is_some() => Self::Accepted,
                Some(_) => Self::Finished,
                None => Self::Working,
            }
        }
    }
}

/// An older receipt records none, and one that was made without a map knows no callers.
fn has_all_risks(project: &Project, receipt: &Receipt) -> bool {
    let lacked_map = receipt.risks.iter().any(|risk| risk.rule == review::NO_MAP);
    receipt.before.is_some() && !(lacked_map && map::Place::of(project).exists())
}

/// The checks and the gates worth a word: the receipt's while it fits the work, else today's.
fn verdicts(
    receipt: Option<&Receipt>,
    facts: Option<&Facts>,
) -> (Vec<ShownCheck>, Vec<GateResult>) {
    let mut checks: Vec<_> =
        facts.iter().flat_map(|facts| &facts.checks).map(ShownCheck::from).collect();
    let mut gates = Vec::new();
    if let Some(receipt) = receipt {
        gates.clone_from(&receipt.gates);
        // A check that has failed since must not be hidden behind the receipt's pass.
        if checks.iter().all(|check| check.passed != Some(false)) {
            let snapshot = receipt.snapshot.as_deref();
            let recorded = receipt.evidence.iter().map(|record| ShownCheck {
                command: record.command.clone(),
                passed: record.observed_on(snapshot).then(|| record.passed()),
                duration_ms: record.duration_ms,
            });
            checks = recorded.collect();
        }
    } else if let Some(facts) = facts {
        let judged = judge::judge(facts).gates.into_iter();
        let current = judged.filter(|gate| {
            matches!(gate.phase, judge::Phase::Changes | judge::Phase::Runs)
                && !gate.verdict.is_pending
                && gate.id != judge::gates::COMMENTS
        });
        gates.extend(current.map(|gate| GateResult {
            id: gate.id,
            status: gate.verdict.status,
            detail: gate.verdict.detail,
        }));
    }
    // The marks on the lines say the same.
    let is_marked = |gate: &GateResult| {
        gate.id == judge::gates::TEST_STRENGTH
            && receipt.is_some()
            && gate.detail.split(", ").all(|part| part.contains(": no test "))
    };
    gates.retain(|gate| gate.status >= Severity::Warn && !is_marked(gate));
    (checks, gates)
}

impl From<&Check> for ShownCheck {
    fn from(check: &Check) -> Self {
        let passed = if check.fails_now() {
            Some(false)
        } else {
            (check.state == CheckState::Observed).then_some(true)
        };
        let duration_ms = passed.and(check.record.as_ref()).and_then(|record| record.duration_ms);
        Self { command: check.command.clone(), passed, duration_ms }
    }
}

fn rejection(records: &Records) -> Option<Rejection> {
    let approved = Some(&records.contract).filter(|contract| contract.approval().holds());
    let since = approved.or(records.last_approved()).map_or(0, |approved| approved.revision);
    let revisions = records.history.iter().chain([&records.contract]);
    revisions
        .filter_map(Contract::rejection)
        .filter(|it| it.revision > since)
        .max_by_key(|it| it.revision)
}
