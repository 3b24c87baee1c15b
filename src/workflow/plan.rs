//! Making a task's next candidate revision.

use std::cell::LazyCell;

use anyhow::Result;
use serde::Serialize;

use super::follow::{self, Event, Remarks};
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::scope::without_dots;
use crate::base::step::{Next, Step};
use crate::base::store::Transaction;
use crate::base::text;
use crate::proof::{self, NamedTest};
use crate::session::{Opening, Session};
use crate::task::contract::{Allowance, Baseline, Brief, Contract, Kind};
use crate::task::{self, Observer, Origin, Stage, Task, Work};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    /// Under `follow_board`, an empty goal is taken from the card. With no check, the card's or else the policy's stand in.
    pub(crate) brief: Brief,
    pub(crate) by: Actor,
    pub(crate) base_commit: Option<&'a str>,
    pub(crate) base_branch: Option<&'a str>,
    pub(crate) ephemeral: bool,
}

/// What to change in a brief. All else is kept.
#[derive(Debug, Default)]
pub(crate) struct Amendment<'a> {
    pub(crate) goal: Option<&'a str>,
    pub(crate) scope: Vec<String>,
    /// Entries of the scope to take out.
    pub(crate) less_scope: Vec<String>,
    /// For the approver.
    pub(crate) reason: Option<&'a str>,
    pub(crate) validation: &'a [String],
    pub(crate) non_goals: &'a [String],
    pub(crate) allow: &'a [Allowance],
    pub(crate) kind: Option<Kind>,
    pub(crate) changes_tests: &'a [String],
    /// Take a new baseline.
    pub(crate) rebase: bool,
    pub(crate) by: Option<&'a Actor>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Planned {
    pub(crate) task_id: TaskId,
    pub(crate) revision: u32,
    /// False if an amendment changed nothing, so that no revision was made.
    pub(crate) revised: bool,
    pub(crate) session_id: String,
    pub(crate) contract_path: String,
    pub(crate) brief: Brief,
    /// The tests that the brief lets the task change.
    pub(crate) tests: Vec<NamedTest>,
    /// `None` where no revision was made.
    pub(crate) next: Option<Next>,
    #[serde(flatten)]
    pub(crate) remarks: Remarks,
}

/// Writes a whole brief: the task's first, or one that replaces the last. Without an id, a new task's.
pub(crate) fn plan(project: &Project, id: Option<&TaskId>, plan: &Plan<'_>) -> Result<Planned> {
    let mut tx = project.transaction()?;
    let id = &id.cloned().map_or_else(|| follow::next_free_id(project), Ok)?;
    let task = Task::load(project, id)?;
    let mut remarks = Remarks::default();
    let mut brief = plan.brief.clone();
    if brief.goal.is_empty() {
        brief.goal = follow::goal_on_card(project, id)?.unwrap_or_default();
    }
    if brief.validation.is_empty() {
        brief.validation = follow::checks_on_card(project, id)?;
    }
    let brief = brief.or_checks_of(&project.config.policy).checked()?;

    let by = Some(plan.by.as_str());
    let opening = Opening {
        task: id.as_str(),
        by,
        base_commit: plan.base_commit,
        slug: None,
        ephemeral: plan.ephemeral,
    };
    let session = session_for(project, &mut tx, &task, &opening, &mut remarks)?;

    let base_commit = plan.base_commit.or(session.base_commit.as_deref());
    let baseline = baseline_for(project, &task, base_commit, plan.base_branch, false)?;
    if let (Some(wanted), Some(git), None) = (plan.base_commit, project.git(), &task.contract)
        && git.commit(wanted)?.is_none()
    {
        remarks
            .warnings
            .push(format!("{wanted} is no commit here, so changes are measured from HEAD"));
    }
    let contract = revise(project, &mut tx, &task, brief, baseline, by)?;
    if !session.ephemeral {
        let page = format!("# {id}: {}\n", text::one_line(&contract.brief.goal));
        tx.create(&project.layout.tasks.join(format!("{id}.md")), &page)?;
        follow::move_card(project, &mut tx, Event::Planned, &contract, &mut remarks)?;
    }
    tx.commit()?;
    Ok(Planned::of(project, &task, &session, contract, remarks))
}

/// Makes the next candidate from the last one.
pub(crate) fn amend(project: &Project, id: &TaskId, amendment: Amendment<'_>) -> Result<Planned> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    let old = task.planned()?;
    let mut brief = old.brief.clone();
    brief.goal = amendment.goal.map_or(brief.goal, String::from);
    let is_listed =
        |new: &String| old.brief.scope.iter().any(|entry| without_dots(entry) == without_dots(new));
    brief.scope.extend(amendment.scope.into_iter().filter(|entry| !is_listed(entry)));
    for gone in &amendment.less_scope {
        if !is_listed(gone) {
            refuse!(NotFound, "{gone} is not an entry of the scope of {id}"; "name one of {}", text::some_of(&old.brief.scope, text::PATHS_SHOWN));
        }
        brief.scope.retain(|entry| without_dots(entry) != without_dots(gone));
    }
    let reason =
        amendment.reason.map(|reason| super::discuss::checked("the reason", reason)).transpose()?;
    brief.validation.extend_from_slice(amendment.validation);
    brief.non_goals.extend_from_slice(amendment.non_goals);
    brief.allow.extend_from_slice(amendment.allow);
    brief.kind = amendment.kind.or(brief.kind);
    brief.changes_tests.extend_from_slice(amendment.changes_tests);
    let brief = brief.checked()?;

    let actor = project.actor_if_known(amendment.by);
    let by = actor.as_ref().map(Actor::as_str);
    let ephemeral = task.open_session().is_some_and(|session| session.ephemeral);
    let opening = Opening {
        task: id.as_str(),
        by: by.or(old.planned_by.as_deref()),
        ephemeral,
        ..Opening::default()
    };
    let mut remarks = Remarks::default();
    let session = session_for(project, &mut tx, &task, &opening, &mut remarks)?;
    let contract = if brief == old.brief
        && !amendment.rebase
        && old.rejection().is_none()
        && !has_ended(project, &task)?
    {
        old.clone()
    } else {
        let baseline =
            baseline_for(project, &task, session.base_commit.as_deref(), None, amendment.rebase)?;
        let mut contract = revise(project, &mut tx, &task, brief, baseline, opening.by)?;
        contract.amendment_reason = reason;
        task.files.save(&mut tx, &contract)?;
        follow::move_card(project, &mut tx, Event::Planned, &contract, &mut remarks)?;
        contract
    };
    tx.commit()?;
    Ok(Planned::of(project, &task, &session, contract, remarks))
}

/// Whether `session brief` expects a brief to be there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Revise {
    First,
    Next,
}

/// `session brief create` and `revise`: a plan inside a session that is already open.
pub(crate) fn write_brief(
    project: &Project,
    session: &str,
    brief: Brief,
    revise_as: Revise,
) -> Result<Planned> {
    let mut tx = project.transaction()?;
    let session = crate::session::resolve(project, session)?;
    session.ensure_open()?;
    let task = Task::load(project, &session.task())?;
    let (id, is_over) = (&session.id, task.closure().is_some() || task.stage() == Stage::Finished);
    match (revise_as, &task.contract) {
        (Revise::First, Some(_)) if !is_over => {
            refuse!(Conflict, "{} already has a brief", session.task_id; "change it with `{}`", Step::ReviseBrief { session: id.clone() })
        }
        (Revise::Next, None) => {
            refuse!(NotFound, "{} has no brief yet", session.task_id; "write one with `{}`", Step::CreateBrief { session: id.clone() })
        }
        _ => {}
    }
    let baseline = baseline_for(project, &task, session.base_commit.as_deref(), None, false)?;
    let contract = revise(
        project,
        &mut tx,
        &task,
        brief.or_checks_of(&project.config.policy).checked()?,
        baseline,
        session.claimed_by.as_deref(),
    )?;
    tx.commit()?;
    Ok(Planned::of(project, &task, &session, contract, Remarks::default()))
}

impl Planned {
    fn of(
        project: &Project,
        task: &Task,
        session: &Session,
        contract: Contract,
        remarks: Remarks,
    ) -> Self {
        let revised = contract.revision != task.revision();
        let approvals =
            task.policy(project).map_or(project.config.policy.approvals, |policy| policy.approvals);
        Self {
            revision: contract.revision,
            revised,
            next: revised.then(|| Next::human(approvals.approval_of(&task.id))),
            session_id: session.id.clone(),
            contract_path: project.relative(&task.files.contract_path()),
            tests: named_tests(project, &contract),
            task_id: contract.task_id,
            brief: contract.brief,
            remarks,
        }
    }
}

fn revise(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    brief: Brief,
    baseline: Baseline,
    by: Option<&str>,
) -> Result<Contract> {
    let old = task.contract.as_ref();
    if old
        .and_then(|old| old.baseline.as_ref())
        .is_some_and(|old| old.taken_at != baseline.taken_at)
    {
        task.take_up_anew(project, tx)?;
    }
    let mut contract =
        Contract::candidate(&task.id, brief, baseline, old, by.map(String::from), project.now());
    old.map(|old| task.files.supersede(tx, old, &mut contract)).transpose()?;
    task.files.save(tx, &contract)?;
    task.take_up(project, tx)?;
    Ok(contract)
}

/// Later revisions keep the baseline, unless asked for a new one or the last one's work is over.
fn baseline_for(
    project: &Project,
    task: &Task,
    commit: Option<&str>,
    branch: Option<&str>,
    rebase: bool,
) -> Result<Baseline> {
    let old = task.contract.as_ref().and_then(|contract| contract.baseline.as_ref());
    let Some(old) = old else {
        let commit =
            commit.or(task.contract.as_ref().and_then(|contract| contract.base_commit.as_deref()));
        return task::take_baseline(
            project,
            commit.filter(|_| !rebase).map_or(Origin::Head, Origin::Commit),
            branch,
        );
    };
    let renew = rebase || has_ended(project, task)?;
    if !renew && branch.is_none() {
        return Ok(old.clone());
    }
    // The recorded branch may have been deleted since.
    let exists = |name: &&str| {
        project.git().is_some_and(|git| git.commit(name).is_ok_and(|tip| tip.is_some()))
    };
    let new = task::take_baseline(
        project,
        Origin::Fork,
        branch.or(old.branch.as_deref().filter(exists)),
    )?;
    Ok(if renew { new } else { Baseline { branch: new.branch, ..old.clone() } })
}

fn has_ended(project: &Project, task: &Task) -> Result<bool> {
    Ok(task.closure().is_some() || task.spent_on(project, project.git().as_ref())?.is_some())
}

/// The task's open session, or a new one. A real plan never lands in an experiment.
fn session_for(
    project: &Project,
    tx: &mut Transaction,
    task: &Task,
    opening: &Opening<'_>,
    remarks: &mut Remarks,
) -> Result<Session> {
    let id = &task.id;
    let open = match task.sessions.contenders().as_slice() {
        [] => return Session::start(project, tx, opening),
        [open] => (*open).clone(),
        [first, ..] => refuse!(
            Conflict,
            "{id} has several open sessions";
            "close all but one, as with `{}`", Step::DropSession { session: first.id.clone() }
        ),
    };
    if open.ephemeral && !opening.ephemeral {
        remarks
            .warnings
            .push(format!("the ephemeral session {} is left aside, and a new one opened", open.id));
        return Session::start(project, tx, opening);
    }
    if opening.ephemeral && !open.ephemeral {
        remarks
            .warnings
            .push(format!("--ephemeral has no effect: the session {} is already open", open.id));
    }
    if let Some(holder) =
        open.claimed_by.as_deref().filter(|holder| opening.by.is_some_and(|by| by != *holder))
    {
        remarks.warnings.push(format!("the session {} stays claimed by {holder}", open.id));
    }
    Ok(open)
}

/// The tests that the stored contract lets its task change, as they were and as they are.
pub(crate) fn named_tests(project: &Project, contract: &Contract) -> Vec<NamedTest> {
    let (names, observer) =
        (&contract.brief.changes_tests, LazyCell::new(|| Observer::new(project)));
    let work = || Work::observe(&observer, &Task::load(project, &contract.task_id).ok()?).ok();
    let work = (!names.is_empty()).then(work).flatten();
    work.map(|work| proof::named_tests(project, observer.git.as_ref(), &work, names))
        .unwrap_or_default()
}
