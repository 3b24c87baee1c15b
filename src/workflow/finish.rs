//! The short way to done: run the checks, review, record, close.

use anyhow::Result;

use super::close::{self, Circumstances, Closing};
use super::validate::{self, Validation};
use super::{prepare, records};
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::base::store::Transaction;
use crate::judge::work_tree::{self, Reader};
use crate::judge::{self, Assessment, Facts, Phase, Review, Verdict, briefing};
use crate::proof::Progress;
use crate::recall::{self, Recorder, RuleOutcome};
use crate::review;
use crate::task::contract::{ContractFiles, Mode};
use crate::task::{CheckState, Task};

pub(crate) struct Finish<'a> {
    pub(crate) checks: Validation<'a>,
    pub(crate) learning: Option<Learning>,
    /// The reason for the learning decision.
    pub(crate) reason: Option<&'a str>,
    /// How each selected rule turned out, by its id.
    pub(crate) outcomes: &'a [RuleOutcome],
    /// The supervised run that asks.
    pub(crate) run: Option<&'a str>,
}

/// Runs the checks only once the cheap gates pass, and judges all gates again afterwards.
pub(crate) fn finish(
    project: &Project,
    id: &TaskId,
    request: &Finish<'_>,
    progress: &mut dyn Progress,
) -> Result<Closing> {
    let Validation { by, force, .. } = request.checks;
    if request.learning.is_some() || !request.outcomes.is_empty() {
        project.actor(by)?;
    }
    let _turn = ContractFiles::of(project, id).take_turn();
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    if !force && let Some(finished) = already_finished(project, &task)? {
        return Ok(finished);
    }
    if prepare::ensure_approved(project, &task).is_ok() && task.other_owner(project, by).is_none() {
        prepare::stage_missing(project, &mut tx, &task, by)?;
    }
    tx.commit()?;

    match attempt(project, id, request, force)? {
        Attempt::Ended(closing) => Ok(*closing),
        Attempt::NeedsRun(facts, _) => {
            validate::run_checks(project, &facts, &request.checks, progress)?;
            match attempt(project, id, request, false)? {
                Attempt::Ended(closing) => Ok(*closing),
                Attempt::NeedsRun(_, assessment) => Ok(refusal(assessment)),
            }
        }
    }
}

/// The receipt is for exactly this code, and either was earned in full or cannot be renewed.
fn already_finished(project: &Project, task: &Task) -> Result<Option<Closing>> {
    if task.receipt.is_none() {
        return Ok(None);
    }
    let facts = Reader::new(project, None).current_facts(task)?;
    let is_settled = facts.receipt.as_ref().is_some_and(|receipt| {
        let is_earned = receipt.mode == Mode::Enforce
            && receipt.waiver.is_none()
            && task.open_session().is_none()
            && facts.checks.iter().all(|check| check.state == CheckState::Observed);
        receipt.snapshot.is_some()
            && facts.standing_receipt().is_some()
            && receipt.snapshot.as_deref() == facts.snapshot()
            && (is_earned || facts.spent_on.is_some())
    });
    let receipt = Some(project.relative(&task.files.receipt_path()));
    Ok(is_settled.then(|| Closing {
        receipt,
        proof: task.receipt.as_ref().and_then(|receipt| receipt.proof.clone()),
        ..Closing::unchanged(judge::assess(&facts))
    }))
}

enum Attempt {
    Ended(Box<Closing>),
    /// Nothing but a run of the checks stands in the way.
    NeedsRun(Box<Facts>, Assessment),
}

/// Closes the task if, with the request's records and a fresh review, every gate passes.
/// Otherwise it writes nothing.
fn attempt(
    project: &Project,
    id: &TaskId,
    request: &Finish<'_>,
    must_run: bool,
) -> Result<Attempt> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    let mut facts = Reader::new(project, request.checks.by).current_facts(&task)?;
    stage_records(project, &mut tx, &task, &mut facts, request)?;

    let ended = |closing| Ok(Attempt::Ended(Box::new(closing)));
    let assessment = judge::judge(&facts);
    if assessment.failed().any(|gate| gate.phase != Phase::Runs && !gate.verdict.is_pending) {
        return ended(refusal(assessment));
    }
    if must_run || assessment.failed().any(|gate| gate.phase == Phase::Runs) {
        return Ok(Attempt::NeedsRun(Box::new(facts), assessment));
    }

    let git = project.git();
    let subject = review::Subject {
        task: &task,
        git: git.as_ref(),
        folder: briefing::folder(project, id),
        work: facts.known_work(),
        checks: &facts.checks,
        owed_outcomes: &facts.local.owed_outcomes,
        is_closing: true,
    };
    facts.local.review = Review::of(&review::blindspots(project, &mut tx, &subject)?.report, &task);
    let assessment = judge::judge(&facts);
    if !assessment.ok {
        return ended(Closing::unchanged(assessment));
    }
    let circumstances = Circumstances { run: request.run, ..Circumstances::default() };
    ended(close::conclude(project, tx, &task, &facts, assessment, circumstances)?)
}

/// Shows only the failures that someone has to act on, if there are any.
fn refusal(mut assessment: Assessment) -> Closing {
    let has_cause = assessment.failed().any(|gate| !gate.verdict.is_pending);
    let is_premature = |gate: &&mut judge::Judged| {
        gate.verdict.is_pending && (has_cause || gate.phase == Phase::Records)
    };
    for gate in assessment.gates.iter_mut().filter(is_premature) {
        gate.verdict = Verdict::skip("comes once the other gates pass");
    }
    Closing::unchanged(assessment)
}

/// Adds the request's decision and outcomes to the transaction, and to the facts.
fn stage_records(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    facts: &mut Facts,
    request: &Finish<'_>,
) -> Result<()> {
    let by = || project.actor(request.checks.by);
    if let Some(learning) = request.learning {
        let decision = records::decision(project, task, learning, &by()?, request.reason);
        task.open_session().map(|session| session.decide_learning(tx, &decision)).transpose()?;
        facts.decision = Some(decision);
        work_tree::count_findings(project, facts)?;
        facts.local.answers.learning = Some(learning);
        facts.local.answers.reason = request.reason.map(String::from);
    }
    let local = &mut facts.local;
    if let Some(compiled) = local.briefing.compiled().filter(|_| !request.outcomes.is_empty()) {
        let head = project.git().and_then(|git| git.commit("HEAD").ok()?);
        let commit = &head.map_or_else(|| "none".into(), |head| format!("{head:.12}"));
        recall::log_outcomes(
            project,
            tx,
            &compiled.meta,
            request.outcomes,
            Recorder { by: &by()?, commit },
        )?;
        local.owed_outcomes.retain(|owed| request.outcomes.iter().all(|stated| stated.id != *owed));
        local.answers.outcomes.extend(request.outcomes.iter().map(ToString::to_string));
    }
    Ok(())
}
