//! The short way to done: validate, review, record, close. It enforces in either mode.

use std::time::Duration;

use anyhow::Result;

use super::close::{self, Circumstances, Closing};
use super::facts::{Facts, Review};
use super::validate::{self, Validation};
use super::{Progress, briefing, gates, prepare, records};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::{Mode, Project};
use crate::base::record::Learning;
use crate::base::store::Transaction;
use crate::base::text::shell_word;
use crate::recall::{self, Recorder, Stated};
use crate::review;
use crate::task::contract::{GateId, GateStatus};
use crate::task::{Standing, Task};

#[derive(Debug)]
pub(crate) struct Finish<'a> {
    pub(crate) by: Option<&'a Actor>,
    pub(crate) learning: Option<Learning>,
    /// The reason for the learning decision.
    pub(crate) reason: Option<&'a str>,
    /// How each selected rule turned out, by its id.
    pub(crate) outcomes: &'a [Stated],
    /// For each command.
    pub(crate) timeout: Duration,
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
    if request.learning.is_some() || !request.outcomes.is_empty() {
        project.actor(request.by)?;
    }
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    if let Some(finished) = already_finished(project, &task)? {
        return Ok(finished);
    }
    if prepare::ensure_approved(project, &task).is_ok() {
        prepare::stage_missing(project, &mut tx, &task, request.by)?;
    }
    tx.commit()?;

    match check_and_close(project, id, request, progress) {
        Ok(closing) if closing.assessment.ok => Ok(closing),
        // Another `finish` of the same code may have won while the checks ran.
        refused => already_finished(project, &Task::load(project, id)?)?.map_or(refused, Ok),
    }
}

fn already_finished(project: &Project, task: &Task) -> Result<Option<Closing>> {
    if task.receipt.is_none() || task.open_session().is_some() {
        return Ok(None);
    }
    let facts = Facts::gather(project, Task::load(project, &task.id)?)?;
    let receipt = Some(project.relative(&task.files.receipt_path()));
    Ok(has_nothing_to_renew(&facts)
        .then(|| Closing { receipt, ..Closing::unchanged(gates::assess(&facts)) }))
}

fn check_and_close(
    project: &Project,
    id: &TaskId,
    request: &Finish<'_>,
    progress: &mut dyn Progress,
) -> Result<Closing> {
    let mut closing = attempt(project, id, request)?;
    if closing.assessment.failed().map(|gate| gate.id).eq([GateId::Validation]) {
        let options = Validation { force: false, timeout: request.timeout, by: request.by };
        validate::validate(project, id, &options, progress)?;
        closing = attempt(project, id, request)?;
    }
    Ok(closing)
}

/// The receipt is for exactly this code, and either was earned in full or cannot be renewed.
fn has_nothing_to_renew(facts: &Facts) -> bool {
    facts.task.receipt.as_ref().is_some_and(|receipt| {
        let earned = receipt.mode == Mode::Enforce && receipt.waiver.is_none();
        receipt.snapshot.is_some()
            && receipt.snapshot.as_deref() == facts.snapshot()
            && (earned || facts.spent_on.is_some())
    })
}

/// Closes the task if, with the request's records and a fresh review, every gate passes.
/// Otherwise it writes nothing.
fn attempt(project: &Project, id: &TaskId, request: &Finish<'_>) -> Result<Closing> {
    let mut tx = project.transaction()?;
    let mut facts = Facts::for_closing(project, Task::load(project, id)?)?;
    stage_records(project, &mut tx, &mut facts, request)?;

    let mut assessment = gates::judge(&facts, Mode::Enforce);
    if assessment.failed().any(|gate| gate.id != GateId::Review) {
        assessment.amend(GateId::Review, GateStatus::Skip, "comes once the other gates pass", None);
        let is_untried = facts.checks.iter().all(|check| {
            check.standing == Standing::Observed
                || (!check.is_current && check.side_effects().is_empty())
        });
        if is_untried && assessment.fails(GateId::Validation) && assessment.failed().count() > 1 {
            assessment.amend(
                GateId::Validation,
                GateStatus::Skip,
                "runs once the other gates pass",
                None,
            );
        }
        return Ok(Closing::unchanged(assessment));
    }

    let git = project.git();
    let subject = review::Subject {
        task: &facts.task,
        git: git.as_ref(),
        folder: briefing::folder(project, id),
        work: facts.known_work(),
        checks: &facts.checks,
        owed_outcomes: &facts.owed_outcomes,
        is_closing: true,
    };
    facts.review = Review::of(&review::blindspots(project, &mut tx, &subject)?.report, &facts.task);
    let assessment = gates::judge(&facts, Mode::Enforce);
    if !assessment.ok {
        return Ok(Closing::unchanged(assessment));
    }
    let circumstances = Circumstances { run: request.run, ..Circumstances::default() };
    close::conclude(project, tx, &facts, Mode::Enforce, assessment, circumstances)
}

/// Adds the request's decision and outcomes to the transaction, and to the facts.
fn stage_records(
    project: &Project,
    tx: &mut Transaction,
    facts: &mut Facts,
    request: &Finish<'_>,
) -> Result<()> {
    if let Some(learning) = request.learning {
        let decision = records::decision(
            project,
            &facts.task,
            learning,
            &project.actor(request.by)?,
            request.reason,
        );
        facts
            .task
            .open_session()
            .map(|session| session.decide_learning(tx, &decision))
            .transpose()?;
        facts.decision = Some(decision);
        facts.pending_flags = format!(" --learning {learning}");
        facts
            .pending_flags
            .extend(request.reason.map(|reason| format!(" --reason {}", shell_word(reason))));
    }
    if let Some(compiled) = facts.briefing.compiled().filter(|_| !request.outcomes.is_empty()) {
        let (by, commit) = (project.actor(request.by)?, facts.head.as_deref().unwrap_or("none"));
        recall::log_outcomes(
            project,
            tx,
            &compiled.meta,
            request.outcomes,
            Recorder { by: &by, commit },
        )?;
        facts.owed_outcomes.retain(|owed| request.outcomes.iter().all(|stated| stated.id != *owed));
        let flags = request
            .outcomes
            .iter()
            .map(|stated| format!(" --outcome {}", shell_word(&stated.to_string())));
        facts.pending_flags.extend(flags);
    }
    Ok(())
}
