//! Each task's sessions, contract and receipt.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Log, Options, RECALL, RECEIPTS, SESSIONS, WORK_BRIEF, briefings};
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::project::Approvals;
use crate::base::signature::Signers;
use crate::base::step::{Answers, Step};
use crate::base::text::count;
use crate::session::{self, TaskSessions};
use crate::task::Task;
use crate::task::contract::{Approval, Contract, Receipt};

#[derive(Default)]
struct Tally {
    open_sessions: usize,
    contracts: usize,
    receipts: usize,
}

/// `known` names the tasks that have a task file.
pub(super) fn check_all(
    log: &mut Log<'_>,
    options: Options<'_>,
    known: &BTreeSet<String>,
) -> Result<()> {
    let project = log.project;
    let mut tally = Tally::default();
    let mut check = |log: &mut Log<'_>, task: Result<Task>, known| match task {
        Ok(task) => {
            check_sessions(log, &task, known, &mut tally);
            log.guard(WORK_BRIEF, |log| check_contract(log, &task, &mut tally));
        }
        Err(error) => log.error(WORK_BRIEF, &error),
    };
    let none = BTreeSet::new();
    if let Some(label) = options.task {
        let sessions = TaskSessions::of(project, label)?;
        check(log, Task::with_sessions(project, &TaskId::for_label(label), sessions), &none);
    } else {
        let listing = session::list(project)?;
        listing.unreadable.iter().for_each(|error| log.error(SESSIONS, error));
        Task::load_all(project, listing.sessions)?.for_each(|(_, task)| check(log, task, known));
    }

    if project.layout.sessions.is_dir() {
        log.conclude(SESSIONS, count(tally.open_sessions, "open session"));
    } else {
        let what = format!("there is no {}/", project.relative(&project.layout.sessions));
        log.absent(SESSIONS, options.strict, &what);
    }
    log.conclude(
        WORK_BRIEF,
        format_args!("{}, none altered since approval", count(tally.contracts, "contract")),
    );
    log.conclude(RECEIPTS, format_args!("{}, none unearned", count(tally.receipts, "receipt")));
    Ok(())
}

fn check_sessions(log: &mut Log<'_>, task: &Task, known: &BTreeSet<String>, tally: &mut Tally) {
    // A briefing comes with the approval.
    let awaits_approval =
        task.contract.as_ref().is_some_and(|contract| contract.approval() == Approval::Candidate);
    // Briefings stay in the checkout that compiled them.
    let needs_briefing = !awaits_approval && task.receipt.is_none() && task.is_own(log.project);
    for session in task.sessions.open() {
        let (id, label) = (&session.id, &session.task_id);
        if session.ephemeral {
            log.add(Severity::Skip, SESSIONS, format_args!("{id} is ephemeral"));
            continue;
        }
        if task.is_dormant(log.project) {
            log.add(
                Severity::Skip,
                SESSIONS,
                format_args!("{id} is dormant: its contract is on another branch"),
            );
            continue;
        }
        tally.open_sessions += 1;
        log.guard(SESSIONS, |_| session.evidence().and(session.learning_decision()));
        if !known.is_empty() && !known.contains(label) {
            let file = log.project.relative(&log.project.layout.tasks.join(format!("{label}.md")));
            log.add(
                Severity::Fail,
                SESSIONS,
                format_args!("{id} is for {label}, which is unknown; write {file}"),
            );
        }
        if needs_briefing && briefings::find(log.project, &task.id).is_none() {
            let remedy = match task.contract {
                Some(_) => Step::Start(task.id.clone()),
                None => Step::CompileBriefing(task.id.clone()),
            };
            log.add(Severity::Fail, RECALL, format_args!("{id} has no briefing; run `{remedy}`"));
        }
    }
    if task.sessions.open().filter(|session| !session.ephemeral).count() > 1 {
        log.add(
            Severity::Fail,
            SESSIONS,
            format_args!("{} has several open sessions; close all but one", task.id),
        );
    }
}

fn check_contract(log: &mut Log<'_>, task: &Task, tally: &mut Tally) -> Result<()> {
    let id = &task.id;
    // What the PHP tool left in a closed session is history.
    let is_history =
        task.contract_path != task.files.contract_path() && task.open_session().is_none();
    if let Some(contract) = task.contract.as_ref().filter(|_| !is_history) {
        tally.contracts += 1;
        if contract.approval() == Approval::Broken {
            let path = log.project.relative(&task.contract_path);
            let remedy = format!(
                "restore it, or have a person run `{}`",
                log.project.config.policy.approvals.approval_of(id)
            );
            log.add(
                Severity::Fail,
                WORK_BRIEF,
                format_args!("{path} is not as it was approved; {remedy}"),
            );
        }
    }
    check_signatures(log, task)?;
    let Some(receipt) = task.files.receipt()? else { return Ok(()) };
    tally.receipts += 1;
    let path = log.project.relative(&task.files.receipt_path());
    let faults = match contract_of(task, &receipt)? {
        Some(contract) => receipt.faults(&contract),
        None => vec![format!(
            "is for revision {}, of which there is no contract",
            receipt.contract_revision
        )],
    };
    for fault in &faults {
        log.add(
            Severity::Fail,
            RECEIPTS,
            format_args!("{path} {fault}; run `{}`", Step::Finish(id.clone(), Answers::default())),
        );
    }
    Ok(())
}

/// Work that has reached the base branch is history: its signer may have left since.
fn check_signatures(log: &mut Log<'_>, task: &Task) -> Result<()> {
    let project = log.project;
    let in_force = |contract: &&Contract| contract.approval().holds() && task.closure().is_none();
    let Some(contract) = task.contract.as_ref().filter(in_force) else { return Ok(()) };
    if task.policy(project)?.approvals != Approvals::Signed {
        return Ok(());
    }
    let (id, signers) = (&task.id, Signers::of(project)?);
    let approval = contract.check_signature(&signers).err();
    let waiver = task.receipt.as_ref().and_then(|receipt| receipt.check_signature(&signers).err());
    if (approval.is_none() && waiver.is_none())
        || task.spent_on(project, project.git().as_ref())?.is_some()
    {
        return Ok(());
    }
    if let Some(fault) = approval {
        let remedy = format!("have a person run `{}`", Approvals::Signed.approval_of(id));
        log.add(Severity::Fail, WORK_BRIEF, format_args!("the approval of {id} {fault}; {remedy}"));
    }
    if let Some(fault) = waiver {
        let remedy = format!("run `{}`", Step::Finish(id.clone(), Answers::default()));
        log.add(Severity::Fail, RECEIPTS, format_args!("the waiver of {id} {fault}; {remedy}"));
    }
    Ok(())
}

fn contract_of(task: &Task, receipt: &Receipt) -> Result<Option<Contract>> {
    if task.revision() == receipt.contract_revision {
        return Ok(task.contract.clone());
    }
    task.files.past_contract(receipt.contract_revision)
}
