//! A person approves a revision, and the approval is sealed.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use super::follow::{self, Event, Remarks};
use super::{briefing, discuss, prepare, reject};
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::{Approvals, Policy, Project};
use crate::base::record::Learning;
use crate::base::signature::Approver;
use crate::base::step::{Answers, Next, Step};
use crate::base::store::Transaction;
use crate::judge::briefing::{self as on_disk, needs_compiling};
use crate::proof::NamedTest;
use crate::task::contract::{Approval, Conditions, Contract, Fingerprints};
use crate::task::{self, Excused, Origin, Task};

/// Whether approving also compiles the briefing. `session brief approve` does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Briefs {
    Yes,
    No,
}

/// Who approves, and what they read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Consent<'a> {
    pub(crate) by: &'a Actor,
    /// The SSH key that signs the approval.
    pub(crate) key: Option<&'a Utf8Path>,
    /// The approval is refused if the plan has moved on from this revision.
    pub(crate) revision: Option<u32>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Approved {
    pub(crate) task_id: TaskId,
    pub(crate) revision: u32,
    pub(crate) approved_by: String,
    pub(crate) signed: bool,
    /// It was approved before, and nothing was sealed now.
    pub(crate) already_approved: bool,
    /// The revision that `terms` are compared with.
    pub(crate) compared_with: Option<u32>,
    pub(crate) terms: Vec<Term>,
    /// The tests that the brief lets the task change.
    pub(crate) tests: Vec<NamedTest>,
    #[serde(flatten)]
    pub(crate) excused: Excused,
    /// The folder of the briefing.
    pub(crate) briefing: Option<String>,
    /// `None` if the task is finished under this approval.
    pub(crate) next: Option<Next>,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

/// One statement of what is approved.
#[derive(Debug, Serialize)]
pub(crate) struct Term {
    pub(crate) label: &'static str,
    pub(crate) text: String,
    pub(crate) change: TermChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TermChange {
    None,
    Added,
    Removed,
}

/// Approval, session, briefing and card change together or not at all.
pub(crate) fn approve(
    project: &Project,
    id: &TaskId,
    Consent { by, key, revision }: Consent<'_>,
    briefs: Briefs,
) -> Result<Approved> {
    // A person may be asked to confirm, and must not hold the project's lock meanwhile.
    let approvals = Task::load(project, id)?.policy(project)?.approvals;
    let approver = Approver::admit(project, approvals, "approve a brief", by, key)?;
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    reject::ensure_revision(&task, revision)?;
    prepare::ensure_not_over(project, &task)?;
    discuss::lift_block(project, &mut tx, &task, by)?;
    let agent_markers = approver.agent_markers.clone();
    let mut remarks = Remarks::default();
    let approval = on_disk::approval(project, &task);
    let wanted = if key.is_some() { Approvals::Signed } else { approvals };
    let falls_short = task.planned()?.signature_fault(project, wanted).is_some()
        || (approvals == Approvals::Human && !task.planned()?.agent_markers().is_empty());
    let already_approved = approval == Approval::Sealed && !falls_short;
    if briefs == Briefs::No && approval.holds() && !falls_short {
        refuse!(Conflict, "revision {} of {id} is already approved", task.revision(); "see `{}`", Step::Status(Some(id.clone())));
    }

    let mut contract = approvable(project, &mut tx, &task, approval, &mut remarks)?;
    let source = task.files.contract_path();
    if !already_approved {
        if !agent_markers.is_empty() {
            let markers = agent_markers.join(", ");
            remarks.warnings.push(format!(
                "this is an agent's shell ({markers} set), and the approval says so"
            ));
        }
        let compile = |tx: &mut Transaction| briefing::compile(project, tx, &contract, &source);
        let constraints =
            if briefs == Briefs::Yes { compile(&mut tx)? } else { tx.rehearse(compile)? };
        let conditions = Conditions {
            policy: Policy { mode: None, ..project.config.policy.clone() },
            agent_markers,
            constraints,
        };
        contract.approve(by, conditions, project.now())?;
        contract.sign(&approver)?;
        task.files.save(&mut tx, &contract)?;
    } else if needs_compiling(project, &task) {
        briefing::compile(project, &mut tx, &contract, &source)?;
    }
    if task.receipt.is_none() || !already_approved {
        // Approving someone's plan does not make it the approver's task.
        if task.is_own(project) {
            prepare::ensure_session(project, &mut tx, &task, None)?;
        }
        follow::move_card(project, &mut tx, Event::Approved, &contract, &mut remarks)?;
    }
    // The briefing quotes the card, which has just moved.
    if briefs == Briefs::Yes && !already_approved && !remarks.notes.is_empty() {
        briefing::compile(project, &mut tx, &contract, &source)?;
    }
    let last = task.files.last_approved()?.filter(|_| !already_approved);
    let next = next_step(&task, &contract, &mut remarks);
    tx.commit()?;

    Ok(Approved {
        next,
        task_id: id.clone(),
        revision: contract.revision,
        approved_by: contract.approved_by.clone().unwrap_or_default(),
        signed: key.is_some(),
        already_approved,
        compared_with: last.as_ref().map(|last| last.revision),
        terms: compare(last.as_ref(), &contract),
        tests: super::plan::named_tests(project, &contract),
        excused: Excused::by(project, &contract)?,
        briefing: (briefs == Briefs::Yes).then(|| project.relative(&on_disk::folder(project, id))),
        remarks,
    })
}

/// `task` is as it was before `contract` was approved.
fn next_step(task: &Task, contract: &Contract, remarks: &mut Remarks) -> Option<Next> {
    let answers = Answers { learning: Some(Learning::Nothing), ..Answers::default() };
    let finish = Next::agent(Step::Finish(task.id.clone(), answers));
    match &task.receipt {
        None => Some(finish.after("do the work")),
        Some(receipt) if receipt.is_for(contract) => None,
        Some(_) => {
            let warning = "its receipt is for the earlier approval, so it has to be finished again";
            remarks.warnings.push(warning.into());
            Some(finish)
        }
    }
}

/// The contract as it will be sealed: with a baseline, and as a new revision if it was tampered with.
fn approvable(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    approval: Approval,
    remarks: &mut Remarks,
) -> Result<Contract> {
    let mut contract = task.planned()?.clone();
    contract.brief.clone().checked()?;
    let baseline = contract.baseline.take().map_or_else(|| late_baseline(project, task), Ok)?;
    if approval != Approval::Broken {
        contract.baseline = Some(baseline);
        return Ok(contract);
    }
    let revision = contract.revision;
    remarks
        .warnings
        .push(format!("revision {revision} was edited after its approval: read all of it again"));
    let (brief, by) = (contract.brief.clone(), contract.planned_by.clone());
    let mut next =
        Contract::candidate(&task.id, brief, baseline, Some(&contract), by, project.now());
    task.files.supersede(tx, task.planned()?, &mut next)?;
    Ok(next)
}

/// For a brief of the PHP tool. Work may have begun, so what is dirty now is not excused.
fn late_baseline(project: &Project, task: &Task) -> Result<crate::task::contract::Baseline> {
    let in_session = task.sessions.current().and_then(|session| session.base_commit.as_deref());
    let commit = in_session.or(task.planned()?.base_commit.as_deref());
    let mut baseline =
        task::take_baseline(project, commit.map_or(Origin::Head, Origin::Commit), None)?;
    if baseline.commit.is_some() {
        baseline.dirty.clear();
        baseline.dirty_fingerprints = Fingerprints::default();
    }
    Ok(baseline)
}

/// A revision's terms against the `last` approval. For a candidate, with the checks that the policy will add.
pub(crate) fn terms_to_approve(
    project: &Project,
    last: Option<&Contract>,
    contract: &Contract,
) -> Vec<Term> {
    let mut contract = contract.clone();
    contract.approved_under.get_or_insert_with(|| Conditions {
        policy: project.config.policy.clone(),
        agent_markers: Vec::new(),
        constraints: last
            .and_then(|last| last.approved_under.as_ref())
            .map(|it| it.constraints.clone())
            .unwrap_or_default(),
    });
    compare(last, &contract)
}

fn compare(last: Option<&Contract>, contract: &Contract) -> Vec<Term> {
    let new = statements(contract);
    let old = last.map_or_else(|| new.clone(), statements);
    let term =
        |(label, text): &(&'static str, String), change| Term { label, text: text.clone(), change };
    let kept_or_added = new
        .iter()
        .map(|s| term(s, if old.contains(s) { TermChange::None } else { TermChange::Added }));
    let removed = old.iter().filter(|s| !new.contains(s)).map(|s| term(s, TermChange::Removed));
    kept_or_added.chain(removed).collect()
}

fn statements(contract: &Contract) -> Vec<(&'static str, String)> {
    let mut statements = contract.brief.statements();
    for (id, commands) in contract.approved_under.iter().flat_map(|under| &under.constraints) {
        statements.extend(
            commands.iter().map(|command| ("check", format!("{command} (required by {id})"))),
        );
    }
    let of_project = contract.approved_under.iter().flat_map(|under| &under.policy.checks);
    let added = of_project.filter(|command| !contract.brief.validation.contains(command));
    statements
        .extend(added.map(|command| ("check", format!("{command} (required by the policy)"))));
    if let Some(baseline) = &contract.baseline {
        statements.extend(baseline.commit.map(|commit| ("from", format!("commit {commit:.12}"))));
        statements.extend(baseline.branch.clone().map(|branch| ("into", branch)));
    }
    statements
}
