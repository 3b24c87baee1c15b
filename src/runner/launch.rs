//! `workflow run`: choosing between resuming and starting anew, and recording how the run stopped.

use anyhow::Result;
use camino::Utf8Path;

use super::agent::{Agent, Frontend, Halt, block_on};
use super::budget::{Amount, Exhausted, Meter};
use super::folder::{self, ChosenSolver, Report, RunFolder, State, Status};
use super::settings::{Limits, Settings};
use super::solver::{self, Proposal, Solver, SolverName};
use super::tools::{Isolation, Shell};
use super::trace::{Event, Span};
use super::{backup, engine};
use crate::base::error::{ErrorKind, hint_of, refusal, refuse};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::{Approvals, Project, shorten_paths};
use crate::base::record::Learning;
use crate::base::scope::Scope;
use crate::base::step::Step;
use crate::base::text;
use crate::task::Task;
use crate::task::contract::Contract;
use crate::workflow::{self, Opening};

pub(crate) struct Options<'a> {
    pub(crate) solver: Option<&'a SolverName>,
    pub(crate) restart: bool,
    /// Restart, and draft a new solver even if one is approved.
    pub(crate) redraft: bool,
    pub(crate) auto_approve: bool,
    pub(crate) learning: Option<Learning>,
    pub(crate) by: Option<&'a Actor>,
    pub(crate) isolation: Isolation,
    pub(crate) limits: Limits,
    pub(crate) env_file: Option<&'a Utf8Path>,
}

pub(crate) fn run(
    project: &Project,
    id: &TaskId,
    options: &Options<'_>,
    frontend: &dyn Frontend,
) -> Result<Report> {
    let task = Task::load(project, id)?;
    workflow::ensure_approved(project, &task)?;
    let contract = task.planned()?;
    if options.auto_approve {
        let approvals = task.policy(project)?.approvals;
        if approvals == Approvals::Signed {
            refuse!(Forbidden, "it takes a signature to approve a solver here"; "leave --auto-approve out, or use `--solver direct`");
        }
        approvals.admit("approve a solver")?;
    }
    let settings = Settings::load(project, options.env_file)?;
    let asked_for = options.solver.map(|name| usable(project, name, contract)).transpose()?;

    let _lock = folder::lock(project, id)?;
    let folder = choose(project, &task, options, asked_for)?;
    let mut state = folder.state()?;
    if state.status == Status::Done {
        ensure_still_done(project, id)?;
        return Report::of(project, state);
    }
    if task.receipt.is_none() {
        let opening = Opening { files: Vec::new(), by: options.by, base_commit: None };
        workflow::start(project, id, &opening)?;
    }
    state.set(Status::Running, None);
    folder.save(project, &mut state)?;

    let (journal, trace) = folder.records()?;
    let limit = options.limits.over(settings.project.budget.over(Amount::DEFAULT_LIMIT));
    // The journal is ahead after a kill, and the state after a pause.
    let spent = std::cmp::max_by_key(journal.spent, state.spent, |spent| (spent.turns, spent.ms));
    let (shell, meter) = (Shell::new(options.isolation)?, Meter::new(limit, spent));
    let agent = Agent::new(project, &settings, frontend, shell, meter, (journal, trace))?;
    let scope = Scope::new(&contract.brief.scope)?;
    if let Some(copy) = backup::save(project, &scope, &agent.hidden, &folder.saved_folder())? {
        let copy = project.relative(&copy);
        agent.emit(&Span::default(), &Event::Saved { folder: copy.clone() });
        state.saved.push(copy);
        folder.save(project, &mut state)?;
    }
    let end = block_on(engine::run(&agent, &folder, contract, options, state.given))?;

    let mut state = folder.state()?;
    state.spent = agent.meter.spent();
    match end {
        Ok(receipt) => {
            state.set(Status::Done, None);
            state.receipt = Some(receipt);
        }
        Err(Halt::Error(_)) if agent.signals.raised() => {
            stop(&agent, &mut state, Halt::Interrupted)
        }
        Err(halt) => stop(&agent, &mut state, halt),
    }
    folder.save(project, &mut state)?;
    Report::of(project, state)
}

/// A run's own record does not know what has happened to the task since.
fn ensure_still_done(project: &Project, id: &TaskId) -> Result<()> {
    let assessment = workflow::status(project, id)?.assessment;
    if assessment.next.is_some() {
        let gates: Vec<_> = assessment.failed().map(|gate| &gate.id).collect();
        refuse!(
            GateFailed,
            "{id} is open again since its run finished it: {}", text::some_of(&gates, 5);
            "see `{}`, or have it worked on again with `{}`",
            Step::Status(Some(id.clone())), Step::RestartRun(Some(id.clone()))
        );
    }
    Ok(())
}

fn usable(project: &Project, name: &SolverName, contract: &Contract) -> Result<Solver> {
    let solver = solver::find(project, name)?;
    solver.check(&contract.brief).map_err(|faults| {
        let message = format!("the solver `{name}` does not fit {}:\n{faults}", contract.task_id);
        refusal(
            ErrorKind::Invalid,
            message,
            "correct its file, or leave --solver out to have one drafted",
        )
    })?;
    Ok(solver)
}

/// The latest run if it is of this revision, or else a new one.
fn choose(
    project: &Project,
    task: &Task,
    options: &Options<'_>,
    asked_for: Option<Solver>,
) -> Result<RunFolder> {
    let (id, contract) = (&task.id, task.planned()?);
    let starts_over = options.restart || options.redraft;
    let previous = RunFolder::latest(project, id)?;
    let state = match previous.as_ref().map(RunFolder::state).transpose() {
        // Starting over is the way out of a run that cannot be read.
        Err(_) if starts_over => None,
        state => state?,
    };
    let digest = contract.digest()?;
    let state = state.filter(|state| state.contract_sha256 == digest);
    let previous = match (previous, &state) {
        (Some(folder), Some(state)) if !starts_over => {
            let has = state.given.as_ref().map(|given| &given.name);
            if let Some(name) = options.solver.filter(|name| has != Some(name)) {
                refuse!(Conflict, "run {} of {id} does not use the solver `{name}`", folder.id; "leave --solver out to resume it, or add --restart");
            }
            return Ok(folder);
        }
        (previous, _) => previous,
    };
    if task.receipt.is_some() && !starts_over {
        refuse!(Conflict, "{id} is already done"; "add --restart to have it worked on again");
    }

    let approved = || {
        let previous = previous.as_ref().filter(|_| state.is_some() && !options.redraft)?;
        let proposal = Proposal::of(project, previous).ok()?;
        (!proposal.needs_approval).then_some(proposal.solver)
    };
    let chosen = asked_for.or_else(approved);
    let given = chosen.as_ref().map(|solver| {
        let generated = !solver::find(project, &solver.name).is_ok_and(|kept| kept == *solver);
        (ChosenSolver { name: solver.name.clone(), generated }, solver)
    });
    RunFolder::create(project, contract, previous.as_ref(), given)
}

fn stop(agent: &Agent<'_>, state: &mut State, halt: Halt) {
    let shown = |text: &str| agent.secrets.mask(&shorten_paths(text, &agent.project.root));
    match halt {
        Halt::Interrupted => state.set(Status::Paused, Some("it was interrupted".into())),
        Halt::Spent(Exhausted { unit, limit }) => {
            state.set(Status::Paused, Some(format!("its budget of {limit} {unit} is spent")));
            state.hint = Some(format!(
                "raise it with --max-{unit} N, or as run.budget.{unit} in .agent-loop/init.json"
            ));
        }
        Halt::NeedsAnswer(question) => {
            state.set(Status::WaitingForAnswer, None);
            state.question = Some(question);
        }
        Halt::NeedsApproval => state.set(Status::WaitingForApproval, None),
        Halt::Broken(why) => {
            state.set(Status::Failed, Some(shown(&format!("the solver is broken: {why}"))))
        }
        Halt::Failed(why) => state.set(Status::Failed, Some(shown(&why))),
        Halt::Error(error) => {
            state.set(Status::Paused, Some(shown(&format!("{error:#}"))));
            state.hint = hint_of(&error).map(String::from);
        }
    }
}
