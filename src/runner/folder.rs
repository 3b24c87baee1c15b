//! A run's folder: its state, solver, approvals, journal and trace.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::agent::Question;
use super::budget::Amount;
use super::journal::Journal;
use super::solver::{Solver, SolverName};
use super::trace::{self, Event, Row, Trace};
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::ids::{self, Actor, TaskId};
use crate::base::json::{self, display_as_json_name};
use crate::base::project::Approvals;
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::base::step::{Next, Step};
use crate::base::store::{self, IGNORE_ALL};
use crate::task::Task;
use crate::task::contract::Contract;

const STATE_FILE: &str = "state.json";

pub(super) struct RunFolder {
    pub(super) task: TaskId,
    /// Its number in the task, and random hex, so that a receipt names one run in any clone.
    pub(super) id: String,
    path: Utf8PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct State {
    schema_version: String,
    pub(crate) task_id: TaskId,
    pub(crate) run: String,
    pub(crate) status: Status,
    /// Why it stopped.
    pub(crate) detail: Option<String>,
    pub(crate) hint: Option<String>,
    pub(crate) question: Option<Question>,
    /// The solver that was asked for, or taken over from the run before. Otherwise one is drafted.
    pub(super) given: Option<ChosenSolver>,
    pub(super) objection: Option<String>,
    pub(crate) receipt: Option<String>,
    /// The folders with copies of uncommitted work, the oldest first.
    #[serde(default)]
    pub(crate) saved: Vec<String>,
    pub(crate) spent: Amount,
    contract_revision: u32,
    pub(super) contract_sha256: String,
    started_at: Time,
    pub(super) updated_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ChosenSolver {
    pub(super) name: SolverName,
    /// A model wrote it, so a model may repair it.
    pub(super) generated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    /// The run is at work, or was killed.
    Running,
    WaitingForApproval,
    WaitingForAnswer,
    /// A signal, a spent budget or an error stopped the run, and it can be resumed.
    Paused,
    Failed,
    Done,
}
display_as_json_name!(Status);

/// Where a run stands, and what moves it on.
#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub(crate) ok: bool,
    #[serde(flatten)]
    pub(crate) state: State,
    pub(crate) next: Option<Next>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Log {
    #[serde(flatten)]
    pub(crate) report: Report,
    pub(crate) events: Vec<Row>,
}

/// `workflow log`: the task's latest run, or the project's.
pub(crate) fn log(project: &Project, task: Option<&TaskId>) -> Result<Log> {
    let folder = if let Some(task) = task {
        RunFolder::latest_of(project, task)?
    } else {
        let written = |run: &RunFolder| run.trace_file().metadata().and_then(|m| m.modified()).ok();
        let Some(latest) = RunFolder::latest_of_each(project)?.into_iter().max_by_key(written)
        else {
            refuse!(NotFound, "this project has no run"; "start one with `{}`", Step::Run(None));
        };
        latest
    };
    Ok(Log {
        report: Report::of(project, folder.state()?)?,
        events: trace::read(&folder.trace_file())?,
    })
}

/// `workflow answer`. The run takes it up at its next start.
pub(crate) fn answer(
    project: &Project,
    id: &TaskId,
    text: &str,
    by: Option<&Actor>,
) -> Result<Report> {
    let folder = RunFolder::latest_of(project, id)?;
    Task::load(project, id)?.policy(project)?.approvals.admit("answer a run")?;
    let _lock = lock(project, id)?;
    let mut state = folder.state()?;
    let Some(Question { span, .. }) = state.question.take() else {
        refuse!(Conflict, "the run of {id} waits for no answer"; "see `{}`", Step::RunLog(id.clone()));
    };
    let (journal, trace) = folder.records()?;
    journal.record(span.key(Question::ANSWER), text.into(), state.spent)?;
    let by = project.actor_if_known(by).map_or_else(|| "person".into(), |by| by.to_string());
    trace.add(project.now(), &span, Event::Answer { by, text: text.into() });
    state.set(Status::Paused, Some("its question is answered".into()));
    folder.save(project, &mut state)?;
    Report::of(project, state)
}

/// Held for as long as a run of the task goes on. The system releases it if the holder dies.
pub(super) fn lock(project: &Project, task: &TaskId) -> Result<File> {
    let Some(lock) = try_lock(project, &format!("run-{task}"))? else {
        refuse!(Conflict, "{task} is already being run"; "follow it with `{}`, or stop it first", Step::RunLog(task.clone()));
    };
    Ok(lock)
}

/// `None` if another process holds it.
pub(super) fn try_lock(project: &Project, name: &str) -> Result<Option<File>> {
    let path = project.layout.cache().join(format!("{name}.lock"));
    let mut tx = project.transaction()?;
    tx.create(&project.layout.cache().join(".gitignore"), IGNORE_ALL)?;
    tx.create(&path, "")?;
    tx.commit()?;
    let file = fs_err::OpenOptions::new().append(true).open(&path)?.into_file();
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        other => other.map(|()| Some(file)).with_context(|| format!("cannot lock {path}")),
    }
}

impl RunFolder {
    pub(super) fn latest(project: &Project, task: &TaskId) -> Result<Option<Self>> {
        let folders = store::folders_in(&project.layout.runs().join(task.as_str()))?;
        let runs = folders.into_iter().filter(|path| path.join(STATE_FILE).is_file()).map(|path| {
            Self { task: task.clone(), id: path.file_name().unwrap_or_default().into(), path }
        });
        Ok(runs.max_by_key(Self::number))
    }

    pub(super) fn latest_of(project: &Project, task: &TaskId) -> Result<Self> {
        let Some(folder) = Self::latest(project, task)? else {
            refuse!(NotFound, "{task} has no run"; "start one with `{}`", Step::Run(Some(task.clone())));
        };
        Ok(folder)
    }

    pub(super) fn latest_of_each(project: &Project) -> Result<Vec<Self>> {
        let folders = store::folders_in(&project.layout.runs())?;
        let tasks = folders.iter().filter_map(|folder| folder.file_name()?.parse().ok());
        tasks.filter_map(|task| Self::latest(project, &task).transpose()).collect()
    }

    /// The run after `previous`, whose approvals it takes over.
    pub(super) fn create(
        project: &Project,
        contract: &Contract,
        previous: Option<&Self>,
        given: Option<(ChosenSolver, &Solver)>,
    ) -> Result<Self> {
        let task = contract.task_id.clone();
        let number = previous.map_or(0, Self::number).saturating_add(1);
        let id = format!("{number:03}-{}", ids::random_hex(6));
        let folder = Self { path: project.layout.runs().join(task.as_str()).join(&id), task, id };
        let mut tx = project.transaction()?;
        tx.write(&folder.path.join(".gitignore"), IGNORE_ALL)?;
        if let Some(approvals) =
            previous.map(|run| tx.read(&run.approvals_file())).transpose()?.flatten()
        {
            tx.write(&folder.approvals_file(), approvals)?;
        }
        if let Some((_, solver)) = &given {
            tx.write_json(&folder.solver_file(), solver)?;
        }
        let state = State {
            schema_version: version_one(),
            task_id: folder.task.clone(),
            run: folder.id.clone(),
            status: Status::Running,
            detail: None,
            hint: None,
            question: None,
            given: given.map(|(given, _)| given),
            objection: None,
            receipt: None,
            saved: Vec::new(),
            spent: Amount::default(),
            contract_revision: contract.revision,
            contract_sha256: contract.digest()?,
            started_at: project.now(),
            updated_at: project.now(),
        };
        tx.write_json(&folder.path.join(STATE_FILE), &state)?;
        tx.commit()?;
        Ok(folder)
    }

    fn number(&self) -> u32 {
        self.id.split('-').next().and_then(|digits| digits.parse().ok()).unwrap_or_default()
    }

    pub(super) fn state(&self) -> Result<State> {
        let path = self.path.join(STATE_FILE);
        json::read_versioned(&path, &["1.0"])?.with_context(|| format!("{path} is gone"))
    }

    pub(super) fn save(&self, project: &Project, state: &mut State) -> Result<()> {
        state.updated_at = project.now();
        let mut tx = project.transaction()?;
        tx.write_json(&self.path.join(STATE_FILE), state)?;
        tx.commit()
    }

    /// Puts a drafted or repaired solver where a person can read, edit and approve it.
    pub(super) fn propose(
        &self,
        project: &Project,
        solver: &Solver,
        objection: Option<String>,
    ) -> Result<()> {
        let mut tx = project.transaction()?;
        tx.write_json(&self.solver_file(), solver)?;
        tx.write_json(&self.path.join(STATE_FILE), &State { objection, ..self.state()? })?;
        tx.commit()
    }

    /// Opens the journal and the trace. The caller must hold the [`lock`].
    pub(super) fn records(&self) -> Result<(Journal, Trace)> {
        Ok((Journal::open(&self.path.join("journal.jsonl"))?, Trace::open(&self.trace_file())))
    }

    pub(super) fn solver_file(&self) -> Utf8PathBuf {
        self.path.join("solver.json")
    }

    pub(super) fn approvals_file(&self) -> Utf8PathBuf {
        self.path.join("approvals.jsonl")
    }

    pub(super) fn saved_folder(&self) -> Utf8PathBuf {
        self.path.join("saved")
    }

    pub(super) fn trace_file(&self) -> Utf8PathBuf {
        self.path.join("trace.jsonl")
    }
}

impl State {
    pub(super) fn set(&mut self, status: Status, detail: Option<String>) {
        (self.status, self.detail, self.hint, self.question) = (status, detail, None, None);
    }
}

impl Report {
    pub(super) fn of(project: &Project, state: State) -> Result<Self> {
        let task = state.task_id.clone();
        let next = match state.status {
            Status::Done => None,
            Status::WaitingForApproval => {
                let signed =
                    Task::load(project, &task)?.policy(project)?.approvals == Approvals::Signed;
                Some(Next::human(Step::ApproveSolver { task, signed }))
            }
            Status::WaitingForAnswer => Some(Next::human(Step::AnswerRun(task))),
            Status::Running | Status::Paused => Some(Next::agent(Step::Run(Some(task)))),
            Status::Failed => Some(Next::agent(Step::RestartRun(Some(task)))),
        };
        Ok(Self { ok: state.status == Status::Done, state, next })
    }
}
