//! Running a task's checks, and recording what was observed.

use anyhow::Result;
use serde::Serialize;

use super::prepare;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::record::Evidence;
use crate::base::step::Step;
use crate::judge::work_tree::Reader;
use crate::judge::{self, Facts, Judged, Phase, gates};
use crate::proof::{Checker, Progress, Setup};
use crate::task::contract::ContractFiles;
use crate::task::{Check, CheckState, Observer, Task, Work};

pub(crate) struct Validation<'a> {
    /// Also run the commands that have passed on this code.
    pub(crate) force: bool,
    pub(crate) setup: Setup<'a>,
    pub(crate) by: Option<&'a Actor>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Validated {
    pub(crate) task_id: TaskId,
    /// Every command has been seen to pass on `snapshot`.
    pub(crate) ok: bool,
    snapshot: Option<String>,
    pub(crate) commands: Vec<CommandResult>,
    pub(crate) remedy: Option<String>,
    pub(crate) failing_tests: Vec<Diagnostic>,
    /// The other gates about tests that `finish` would refuse or warn at.
    pub(crate) gates: Vec<Judged>,
}

#[derive(Debug, Serialize)]
pub(crate) struct CommandResult {
    command: String,
    pub(crate) passed: bool,
    /// False where an earlier pass on the same code stood in.
    pub(crate) ran: bool,
    pub(crate) detail: String,
    pub(crate) evidence: Option<Evidence>,
}

/// Runs each required command that has not yet passed on the code as it is.
pub(crate) fn validate(
    project: &Project,
    id: &TaskId,
    options: &Validation<'_>,
    progress: &mut dyn Progress,
) -> Result<Validated> {
    let _turn = ContractFiles::of(project, id).take_turn();
    let facts = || Reader::new(project, options.by).current_facts(&Task::load(project, id)?);
    prepare::ensure_approved(project, &Task::load(project, id)?)?;
    let before = facts()?;
    if let Some(owner) = &before.local.other_owner {
        let start = Step::Start(id.clone());
        refuse!(Conflict, "{owner} planned {id} in another checkout"; "if it is yours to do, take it up with `{start}`");
    }
    let ran = run_checks(project, &before, options, progress)?;

    let after = facts()?;
    let gates = judge::judge(&after).gates.into_iter();
    let (validation, mut gates): (Vec<_>, Vec<_>) =
        gates.partition(|gate| gate.id == gates::VALIDATION);
    gates.retain(|gate| gate.phase == Phase::Runs && gate.verdict.status >= Severity::Warn);
    let failed = validation.into_iter().find(Judged::fails).map(|gate| gate.verdict);
    let result = |check: &Check| CommandResult {
        command: check.command.clone(),
        passed: check.state == CheckState::Observed,
        ran: ran.contains(&check.command),
        detail: check.describe(),
        evidence: check.record.clone(),
    };
    Ok(Validated {
        task_id: id.clone(),
        ok: failed.is_none(),
        snapshot: after.snapshot().map(String::from),
        commands: after.checks.iter().map(result).collect(),
        remedy: failed.as_ref().and_then(|verdict| verdict.remedy.clone()),
        failing_tests: failed.map(|verdict| verdict.findings).unwrap_or_default(),
        gates,
    })
}

/// Runs the checks that need it, and gives their commands. Once all pass, it has the tests judged.
pub(super) fn run_checks(
    project: &Project,
    facts: &Facts,
    options: &Validation<'_>,
    progress: &mut dyn Progress,
) -> Result<Vec<String>> {
    if facts.found.is_some() && !options.force {
        return Ok(Vec::new());
    }
    let (id, checks) = (&facts.id, &facts.checks);
    let task = prepare::resume(project, id, options.by)?;
    let observe = || Work::observe(&Observer::new(project), &task);
    let work = facts.known_work().cloned().map_or_else(observe, Ok)?;
    let mut checker = Checker::for_task(project, &task, work, options.setup, progress)?;
    let (settled, due): (Vec<_>, Vec<_>) = checks.iter().partition(|check| {
        let pass =
            check.record.as_ref().filter(|_| !options.force && check.state == CheckState::Observed);
        pass.is_some_and(|pass| checker.reuse(pass))
    });
    let mut passes: Vec<_> = settled.iter().filter_map(|check| check.record.clone()).collect();
    for check in &due {
        passes.retain(|pass| pass.observed_on(Some(&checker.work.snapshot)));
        let evidence = Evidence {
            revision: task.revision(),
            recorded_by: project.actor_if_known(options.by).map(|actor| actor.to_string()),
            ..checker.run(&check.command)?
        };
        // What a check may write, such as an exempt file, takes no other check's pass away.
        let mut records = Vec::new();
        for pass in passes.iter_mut().filter(|_| evidence.changed_files.is_empty()) {
            if (&pass.snapshot, &pass.environment) != (&evidence.snapshot, &evidence.environment) {
                pass.snapshot.clone_from(&evidence.snapshot);
                pass.environment.clone_from(&evidence.environment);
                records.push(pass.clone());
            }
        }
        passes.extend(evidence.passed().then(|| evidence.clone()));
        records.push(evidence);
        record(project, id, records)?;
    }
    let pass_of = |check: &Check| {
        passes.iter().find(|pass| {
            pass.command == check.command && pass.observed_on(Some(&checker.work.snapshot))
        })
    };
    if let Some(passes) = checks.iter().map(pass_of).collect::<Option<Vec<_>>>() {
        checker.prove(&passes, task.planned()?.brief.kind)?;
    }
    Ok(due.into_iter().map(|check| check.command.clone()).collect())
}

fn record(project: &Project, id: &TaskId, records: Vec<Evidence>) -> Result<()> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    let Some(session) = task.open_session() else {
        let status = Step::Status(Some(id.clone()));
        refuse!(Conflict, "the session of {id} was closed while its checks ran"; "see `{status}`");
    };
    for evidence in records {
        session
            .add_evidence(&mut tx, &Evidence { task_id: session.task_id.clone(), ..evidence })?;
    }
    tx.commit()
}
