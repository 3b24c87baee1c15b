//! Running the approved commands, and recording what was observed.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use serde::Serialize;

use super::gates::{describe, validation_remedy};
use super::{Progress, prepare};
use crate::base::digest::{self, Hasher};
use crate::base::error::{Hint, refuse};
use crate::base::git::Change;
use crate::base::ids::{self, Actor, TaskId};
use crate::base::process::{End, Job};
use crate::base::project::Project;
use crate::base::record::{Evidence, Outcome, Source, version_one};
use crate::base::store::IGNORE_ALL;
use crate::task::{Check, Observer, Standing, Task, Work};

pub(crate) const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;
/// A log stops here; the output's hash still covers all of it.
const MAX_LOG_BYTES: usize = 32 << 20;
/// As `timeout(1)` reports it.
const TIMED_OUT: u32 = 124;

#[derive(Debug)]
pub(crate) struct Validation<'a> {
    /// Also run the commands that have passed on this code.
    pub(crate) force: bool,
    /// For each command.
    pub(crate) timeout: Duration,
    pub(crate) by: Option<&'a Actor>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Validated {
    pub(crate) task_id: TaskId,
    /// Every command has been seen to pass on `snapshot`.
    pub(crate) ok: bool,
    snapshot: String,
    pub(crate) commands: Vec<CommandResult>,
    pub(crate) remedy: Option<String>,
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
///
/// The project is not locked while a command runs: it may take long, and call agent-loop itself.
pub(crate) fn validate(
    project: &Project,
    id: &TaskId,
    options: &Validation<'_>,
    progress: &mut dyn Progress,
) -> Result<Validated> {
    let mut task = Task::load(project, id)?;
    prepare::ensure_approved(project, &task)?;
    let observe = |task: &Task| Work::observe(&Observer::new(project), task);
    let mut work = observe(&task)?;
    let mut ran = Vec::new();
    for command in task.planned()?.required_commands() {
        let is_settled =
            |check: &Check| check.command == command && check.standing == Standing::Observed;
        if !options.force && task.checks(Some(&work.snapshot))?.iter().any(is_settled) {
            continue;
        }
        if task.open_session().is_none() {
            task = prepare::resume(project, id, options.by)?;
        }
        let mut evidence = run(project, &task, &command, options, progress)?;
        let after = observe(&task)?;
        evidence.changed_files =
            Change::between(work.files(), after.files()).into_iter().map(|c| c.path).collect();
        evidence.snapshot = Some(std::mem::replace(&mut work, after).snapshot);
        if evidence.exit_code == 0 && evidence.changed_files.is_empty() {
            evidence.status = Outcome::Passed;
        }
        record(project, id, &evidence)?;
        ran.push(command);
    }
    let result = |check: Check| CommandResult {
        passed: check.standing == Standing::Observed,
        ran: ran.contains(&check.command),
        detail: describe(&check),
        command: check.command,
        evidence: check.record,
    };
    let checks = task.checks(Some(&work.snapshot))?;
    let ok = checks.iter().all(|check| check.standing == Standing::Observed);
    let remedy = (!ok).then(|| validation_remedy(id, &checks));
    let commands = checks.into_iter().map(result).collect();
    Ok(Validated { task_id: id.clone(), ok, snapshot: work.snapshot, commands, remedy })
}

/// The evidence says `failed` until the caller has seen that the code stayed as it was.
fn run(
    project: &Project,
    task: &Task,
    command: &str,
    options: &Validation<'_>,
    progress: &mut dyn Progress,
) -> Result<Evidence> {
    let executed_at = project.now();
    let (log_path, mut log) = open_log(project, &task.id)?;
    let (mut output, mut room) = (Hasher::default(), MAX_LOG_BYTES);
    let mut logged = Ok(());
    progress.starting(command);
    let started = Instant::now();
    let end = Job::shell(command, &project.root).timeout(options.timeout).run(|_, bytes| {
        progress.output(bytes);
        output.update(bytes);
        let kept = &bytes[..bytes.len().min(room)];
        room -= kept.len();
        if logged.is_ok() {
            logged = log.write_all(kept);
        }
    })?;
    let (exit_code, note) = match end {
        End::Exited(code) => (code, None),
        End::TimedOut => {
            (TIMED_OUT, Some(format!("stopped after {} s", options.timeout.as_secs())))
        }
        End::Interrupted => {
            refuse!(Interrupted, "interrupted while `{command}` ran"; "nothing was recorded for it; run this again")
        }
    };
    logged.context("cannot keep the command's log").hint("free some space, then run this again")?;
    Ok(Evidence {
        schema_version: version_one(),
        task_id: task.id.to_string(),
        revision: task.revision(),
        command: command.to_owned(),
        status: Outcome::Failed,
        exit_code,
        duration_ms: started.elapsed().as_millis().try_into().ok(),
        recorded_by: project.actor_if_known(options.by).map(|actor| actor.to_string()),
        note,
        executed_at,
        source: Source::Observed,
        snapshot: None,
        output_sha256: Some(digest::tagged(&output.finish())),
        log: log_path.starts_with(&project.root).then(|| project.relative(&log_path)),
        changed_files: Vec::new(),
    })
}

pub(super) fn log_folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.logs().join(task.as_str())
}

fn open_log(project: &Project, task: &TaskId) -> Result<(Utf8PathBuf, fs_err::File)> {
    let folder = log_folder(project, task);
    let mut tx = project.transaction()?;
    tx.create(&project.layout.logs().join(".gitignore"), IGNORE_ALL)?;
    tx.make_folder(&folder)?;
    tx.commit()?;
    let stamp: String =
        project.now().as_str().chars().filter(char::is_ascii_digit).take(14).collect();
    let path = folder.join(format!("{stamp}-{}.log", ids::random_hex(6)));
    let file =
        fs_err::File::create_new(&path).hint("check the folder's permissions and free space")?;
    Ok((path, file))
}

fn record(project: &Project, id: &TaskId, evidence: &Evidence) -> Result<()> {
    let mut tx = project.transaction()?;
    let task = Task::load(project, id)?;
    let Some(session) = task.open_session() else {
        refuse!(Conflict, "the session of {id} was closed while its checks ran"; "see `agent-loop workflow status {id}`");
    };
    session.add_evidence(
        &mut tx,
        &Evidence { task_id: session.task_id.clone(), ..evidence.clone() },
    )?;
    tx.commit()
}
