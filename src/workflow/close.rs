//! Closing a task. Every way to `done` ends in [`conclude`].

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use super::follow::{self, Event, Remarks};
use super::risk;
use super::validate::{self, Validation};
use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::record::{Source, version_one};
use crate::base::signature::Approver;
use crate::base::step::{Answers, Step};
use crate::base::store::Transaction;
use crate::judge::work_tree::Reader;
use crate::judge::{self, Assessment, Facts, Judged, Phase, gates};
use crate::proof::{Progress, Setup};
use crate::review;
use crate::session::{self, Session, Status};
use crate::task::contract::{Closure, ContractFiles, GateResult, Mode, Proof, Receipt, Waiver};
use crate::task::{Check, Observer, Task, Work, places};

#[derive(Default)]
pub(crate) struct Close<'a> {
    pub(crate) risk: Option<Risk<'a>>,
    /// For the session.
    pub(crate) reason: Option<&'a str>,
    pub(crate) setup: Setup<'a>,
}

/// A person's word that the task may close whatever its gates say.
#[derive(Debug)]
pub(crate) struct Risk<'a> {
    pub(crate) reason: &'a str,
    pub(crate) by: &'a Actor,
    /// The SSH key that signs the waiver.
    pub(crate) key: Option<&'a Utf8Path>,
}

/// The result of `close` or `finish`. Where `ok` is false, the task is still open.
#[derive(Debug, Serialize)]
pub(crate) struct Closing {
    #[serde(flatten)]
    pub(crate) assessment: Assessment,
    pub(crate) receipt: Option<String>,
    pub(crate) proof: Option<Proof>,
    pub(crate) waiver: Option<Waiver>,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

impl Closing {
    pub(super) fn unchanged(assessment: Assessment) -> Self {
        Self { assessment, receipt: None, proof: None, waiver: None, remarks: Remarks::default() }
    }
}

/// Closes the task as done if its gates pass or are waived.
///
/// It wants a record of each check, and runs those that it has not itself seen to pass.
pub(crate) fn close(
    project: &Project,
    id: &TaskId,
    request: &Close<'_>,
    progress: &mut dyn Progress,
) -> Result<Closing> {
    let _turn = ContractFiles::of(project, id).take_turn();
    let read = || -> Result<_> {
        let (tx, task) = (project.transaction()?, Task::load(project, id)?);
        let facts = Reader::new(project, None).current_facts(&task)?;
        Ok((tx, task, facts))
    };
    let (tx, task, facts) = read()?;
    if request.risk.is_some() || task.open_session().is_none() || !only_needs_confirming(&facts) {
        return close_task(project, tx, &task, &facts, request);
    }
    drop(tx);
    let options = Validation { force: false, setup: request.setup, by: None };
    validate::run_checks(project, &facts, &options, progress)?;
    let (tx, task, facts) = read()?;
    close_task(project, tx, &task, &facts, request)
}

fn only_needs_confirming(facts: &Facts) -> bool {
    let assessment = judge::judge(facts);
    let has_a_claim = |check: &Check| {
        check
            .record
            .as_ref()
            .is_some_and(|record| record.passed() || record.source == Source::Observed)
    };
    !assessment.ok
        && assessment.failed().all(|gate| gate.phase == Phase::Runs)
        && facts.checks.iter().all(has_a_claim)
}

/// `session close`. For a task with a contract, `done` is [`close`]; all else has no gate.
pub(crate) fn close_session(
    project: &Project,
    name: &str,
    closure: Closure,
    request: &Close<'_>,
    progress: &mut dyn Progress,
) -> Result<(Session, Option<Closing>)> {
    let session = session::resolve(project, name).or_else(|error| {
        name.parse().iter().try_for_each(|id| places::ensure_here(project, id))?;
        Err(error)
    })?;
    if closure == Closure::Dropped {
        admit_dropping(project, &session)?;
    }
    let mut tx = project.transaction()?;
    let mut session = session::resolve(project, name)?;
    let task = match Task::load(project, &session.task()) {
        // Dropping is the way out of a session whose brief cannot be read.
        Err(_) if closure == Closure::Dropped => None,
        task => Some(task?),
    };
    if let Some(task) = task.filter(|task| session.is_open() && task.contract.is_some()) {
        let is_finished_elsewhere =
            task.spent_on(project, project.git().as_ref()).is_ok_and(|on| on.is_some());
        if closure == Closure::Done && !is_finished_elsewhere {
            if task.open_session().is_none_or(|own| own.id != session.id) {
                refuse!(Conflict, "{} is not the session that {} works in", session.id, task.id; "close it with --status dropped");
            }
            drop(tx);
            let closing = close(project, &task.id, request, progress)?;
            return Ok((session::resolve(project, &session.id)?, Some(closing)));
        }
        let is_last = task.sessions.open().count() == 1 && task.receipt.is_none();
        let has_own_file = task.contract_path == task.files.contract_path();
        if let Some(mut contract) = task.contract.filter(|_| is_last && has_own_file) {
            contract.closed_as = Some(closure);
            task.files.save(&mut tx, &contract)?;
        }
    }
    let status = if closure == Closure::Done { Status::Done } else { Status::Dropped };
    session.close(&mut tx, status, request.reason, project.now())?;
    tx.commit()?;
    Ok((session, None))
}

/// Dropping ends the gates' hold on a task's changes, so an agent may drop only one that has none.
fn admit_dropping(project: &Project, session: &Session) -> Result<()> {
    let Ok(task) = Task::load(project, &session.task()) else { return Ok(()) };
    let ends_task =
        session.is_open() && task.sessions.open().count() == 1 && task.receipt.is_none();
    let has_changes = || {
        let work = Work::observe(&Observer::new(project), &task);
        work.is_ok_and(|work| work.changes.len() > work.stray.len())
    };
    if ends_task && has_changes() {
        let admitted = task.policy(project)?.approvals.admit("drop a task that has changes");
        let hint = format!(
            "undo the changes first, or say why it cannot be done with `{}`",
            Step::Block(task.id)
        );
        admitted.map_err(|error| refusal(ErrorKind::of(&error), error.to_string(), hint))?;
    }
    Ok(())
}

fn close_task(
    project: &Project,
    tx: Transaction,
    task: &Task,
    facts: &Facts,
    Close { risk, reason, .. }: &Close<'_>,
) -> Result<Closing> {
    let assessment = judge::judge(facts);
    let waiver = match risk {
        Some(Risk { reason, by, key }) if !assessment.fails(gates::WORK_BRIEF) => {
            let approvals = facts.policy.approvals;
            let approver = Approver::admit(project, approvals, "accept a risk", by, *key)?;
            let waiver = Waiver {
                agent_markers: approver.agent_markers.clone(),
                accepted_by: by.to_string(),
                reason: (*reason).to_owned(),
                gates: assessment.failed().map(|gate| gate.id.clone()).collect(),
                signature: None,
            };
            Some((waiver, approver))
        }
        _ if assessment.ok => None,
        _ => {
            let mut refused = Closing::unchanged(assessment);
            let warning = "--accept-risk cannot stand in for the `work_brief` gate";
            refused.remarks.warnings.extend(risk.as_ref().map(|_| warning.into()));
            return Ok(refused);
        }
    };
    let circumstances = Circumstances { waiver, reason: *reason, run: None };
    conclude(project, tx, task, facts, assessment, circumstances)
}

/// What a closing records beside the facts.
#[derive(Default)]
pub(super) struct Circumstances<'a> {
    pub(super) waiver: Option<(Waiver, Approver<'a>)>,
    /// For the session.
    pub(super) reason: Option<&'a str>,
    pub(super) run: Option<&'a str>,
}

/// Closes the session, and writes the receipt and any risk record. The gates have been judged.
pub(super) fn conclude(
    project: &Project,
    mut tx: Transaction,
    task: &Task,
    facts: &Facts,
    mut assessment: Assessment,
    Circumstances { waiver, reason, run }: Circumstances<'_>,
) -> Result<Closing> {
    let (contract, now) = (task.planned()?, project.now());
    let Some(mut session) = task.open_session().cloned() else {
        let finish = Step::Finish(task.id.clone(), Answers::default());
        refuse!(NotFound, "{} has no open session", task.id; "`{finish}` opens one");
    };
    let (waiver, approver) = waiver.unzip();
    if let Some(waiver) = &waiver {
        risk::record(project, &mut tx, waiver, &assessment)?;
    }
    if task.contract_path != task.files.contract_path() {
        task.files.save(&mut tx, contract)?;
    }

    let changes = facts.known_work().into_iter().flat_map(|work| &work.changes);
    let evidence: Vec<_> = facts.checks.iter().filter_map(|check| check.record.clone()).collect();

    let result = |Judged { id, verdict, .. }: &Judged| GateResult {
        id: id.clone(),
        status: verdict.status,
        detail: verdict.detail.clone(),
    };
    let mut receipt = Receipt {
        schema_version: version_one(),
        task_id: task.id.clone(),
        contract_revision: contract.revision,
        contract_sha256: contract.digest()?,
        session_id: session.id.clone(),
        run: run.map(String::from),
        mode: Mode::Enforce,
        snapshot: facts.snapshot().map(String::from),
        before: Some(
            changes
                .clone()
                .filter_map(|change| Some((change.path.clone(), change.before?)))
                .collect(),
        ),
        risks: facts
            .known_work()
            .map(|work| review::risks_for_receipt(project, &tx, task, work, &facts.checks))
            .unwrap_or_default(),
        changes: changes.map(|change| (change.path.clone(), change.after)).collect(),
        ran_no_tests: Vec::new(),
        proof: facts.found.as_ref().map(|found| found.proof.clone()),
        evidence,
        gates: assessment.gates.iter().map(result).collect(),
        learning: facts.decision.clone(),
        waiver,
        closed_at: now.clone(),
    };
    approver.iter().try_for_each(|approver| receipt.sign_waiver(approver))?;
    task.files.save_receipt(&mut tx, &receipt)?;

    let mut remarks = Remarks::default();
    session.close(&mut tx, Status::Done, reason, now)?;
    follow::move_card(project, &mut tx, Event::Finished, contract, &mut remarks)?;
    tx.commit()?;

    receipt.waiver.iter().for_each(|waiver| assessment.waive(waiver));
    Ok(Closing {
        assessment: Assessment { next: None, ..assessment },
        receipt: Some(project.relative(&task.files.receipt_path())),
        proof: receipt.proof,
        waiver: receipt.waiver,
        remarks,
    })
}
