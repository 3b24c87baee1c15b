//! Closing a task. Every way to `done` under `enforce` ends in [`conclude`].

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use super::facts::Facts;
use super::follow::{self, Event, Remarks};
use super::gates::{self, Assessment};
use super::risk;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::{Mode, Project};
use crate::base::record::version_one;
use crate::base::signature::{Approver, Statement};
use crate::base::store::Transaction;
use crate::proof::syntax;
use crate::session::{self, Session, Status};
use crate::task::Task;
use crate::task::contract::{Closure, GateId, GateResult, GateStatus, Receipt, Waiver};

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
    pub(crate) waiver: Option<Waiver>,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

impl Closing {
    pub(super) fn unchanged(assessment: Assessment) -> Self {
        Self { assessment, receipt: None, waiver: None, remarks: Remarks::default() }
    }
}

/// Closes the task as done if its gates pass or are waived. Runs no command.
pub(crate) fn close(project: &Project, id: &TaskId, risk: Option<&Risk<'_>>) -> Result<Closing> {
    let tx = project.transaction()?;
    close_task(project, tx, Task::load(project, id)?, risk, None)
}

/// `session close`: it has no gates, except on the way to `done` under `enforce`.
pub(crate) fn close_session(
    project: &Project,
    name: &str,
    closure: Closure,
    reason: Option<&str>,
) -> Result<(Session, Option<Closing>)> {
    let mut tx = project.transaction()?;
    let mut session = session::resolve(project, name)?;
    let task = match Task::load(project, &session.task()) {
        // Dropping is the way out of a session whose brief cannot be read.
        Err(_) if closure == Closure::Dropped => None,
        task => Some(task?),
    };
    let task = task.filter(|_| session.is_open());
    let policy = task.as_ref().map(|task| task.policy(project)).transpose()?;
    if let Some(task) = task {
        if closure == Closure::Done && policy.is_some_and(|policy| policy.mode == Mode::Enforce) {
            if task.open_session().is_none_or(|own| own.id != session.id) {
                refuse!(Conflict, "{} is not the session that {} works in", session.id, task.id; "close it with --status dropped");
            }
            let closing = close_task(project, tx, task, None, reason)?;
            return Ok((session::resolve(project, &session.id)?, Some(closing)));
        }
        let is_last = task.sessions.open().count() == 1 && task.receipt.is_none();
        if let Some(mut contract) =
            task.contract.filter(|_| is_last && task.contract_path == task.files.contract_path())
        {
            contract.closed_as = Some(closure);
            task.files.save(&mut tx, &contract)?;
        }
    }
    let status = if closure == Closure::Done { Status::Done } else { Status::Dropped };
    session.close(&mut tx, status, reason, project.now())?;
    tx.commit()?;
    Ok((session, None))
}

fn close_task(
    project: &Project,
    tx: Transaction,
    task: Task,
    risk: Option<&Risk<'_>>,
    reason: Option<&str>,
) -> Result<Closing> {
    let facts = Facts::for_closing(project, task)?;
    let mode = facts.policy.mode;
    let mut assessment = gates::judge(&facts, mode);
    let has_session = facts.task.sessions.contenders().len() == 1;
    if !has_session && !assessment.fails(GateId::WorkBrief) {
        let remedy = format!("`agent-loop workflow finish {}` opens one", facts.task.id);
        assessment.amend(
            GateId::WorkBrief,
            GateStatus::Fail,
            "the task has no open session",
            Some(remedy),
        );
    }
    let can_be_waived =
        has_session && !(mode == Mode::Enforce && assessment.fails(GateId::WorkBrief));
    let waiver = match risk {
        Some(Risk { reason, by, key }) if can_be_waived => {
            let approvals = facts.policy.approvals;
            let approver = Approver::admit(project, approvals, "accept a risk", by, *key)?;
            let waiver = Waiver {
                agent_markers: approver.agent_markers.clone(),
                accepted_by: by.to_string(),
                reason: (*reason).to_owned(),
                gates: assessment.failed().map(|gate| gate.id).collect(),
                signature: None,
            };
            Some((waiver, approver))
        }
        _ if assessment.ok => None,
        _ => {
            let mut refused = Closing::unchanged(assessment);
            refused.remarks.warnings.extend(
                risk.map(|_| "--accept-risk cannot stand in for the `work_brief` gate".into()),
            );
            return Ok(refused);
        }
    };
    conclude(project, tx, &facts, mode, assessment, Circumstances { waiver, reason, run: None })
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
    facts: &Facts,
    mode: Mode,
    mut assessment: Assessment,
    Circumstances { waiver, reason, run }: Circumstances<'_>,
) -> Result<Closing> {
    let (task, now) = (&facts.task, project.now());
    let Some(mut session) = task.open_session().cloned() else {
        refuse!(NotFound, "{} has no open session", task.id; "see `agent-loop workflow status {}`", task.id);
    };
    let mut remarks = Remarks::default();
    let (mut waiver, approver) = waiver.unzip();
    if let Some(waiver) = &waiver {
        risk::record(project, &mut tx, waiver, &assessment)?;
    }
    if let Some(contract) = &task.contract {
        if task.contract_path != task.files.contract_path() {
            task.files.save(&mut tx, contract)?;
        }
        let work = facts.known_work();
        let gates = assessment.gates.iter();
        let mut receipt = Receipt {
            schema_version: version_one(),
            task_id: task.id.clone(),
            contract_revision: contract.revision,
            contract_sha256: contract.digest()?,
            session_id: session.id.clone(),
            run: run.map(String::from),
            mode,
            snapshot: work.map(|work| work.snapshot.clone()),
            changes: work
                .iter()
                .flat_map(|work| &work.changes)
                .map(|c| (c.path.clone(), c.after))
                .collect(),
            evidence: facts.checks.iter().filter_map(|check| check.record.clone()).collect(),
            ran_no_tests: syntax::empty_runs(project, &facts.checks),
            gates: gates
                .map(|g| GateResult { id: g.id, status: g.status, detail: g.detail.clone() })
                .collect(),
            learning: facts.decision.clone(),
            waiver: waiver.clone(),
            closed_at: now.clone(),
        };
        approver.iter().try_for_each(|approver| receipt.sign_waiver(approver))?;
        task.files.save_receipt(&mut tx, &receipt)?;
        waiver = receipt.waiver;
    } else if let Some((approver, waiver)) = approver.as_ref().zip(waiver.as_mut()) {
        // With no brief there is no receipt to bind the signature to, but the key must be a listed one.
        waiver.signature = approver.sign(&Statement::new("waiver", &(&session.id, &*waiver))?)?;
    }
    session.close(&mut tx, Status::Done, reason, now)?;
    if let Some(contract) = &task.contract {
        follow::move_card(project, &mut tx, Event::Finished, contract, &mut remarks)?;
    }
    tx.commit()?;

    if let Some(waiver) = &waiver {
        assessment.gates.iter_mut().for_each(|gate| gate.waive(waiver));
    }
    let receipt = task.contract.as_ref().map(|_| project.relative(&task.files.receipt_path()));
    Ok(Closing {
        assessment: Assessment { ok: true, next: None, ..assessment },
        receipt,
        waiver,
        remarks,
    })
}
