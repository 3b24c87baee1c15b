//! Running checks, and saying what was seen.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::changeset::Changeset;
use super::log::Log;
use super::probe::{Mode, Probe};
use super::replay::Checked;
use super::results::{self, Case, Results};
use super::watch::{self, Stamps};
use super::{Findings, Progress, Setup, environment, kept, prove, shell, summary};
use crate::base::error::refuse;
use crate::base::git::Change;
use crate::base::process::End;
use crate::base::project::Project;
use crate::base::record::{Evidence, Outcome, Source, TestFailure, TestTally};
use crate::base::scope::{self, Scope};
use crate::base::text;
use crate::task::contract::{Allowance, Kind};
use crate::task::{Observer, Task, Work};

const FAILURES_KEPT: usize = 10;
/// As `timeout(1)` reports it.
pub(crate) const TIMED_OUT: u32 = 124;

/// Runs checks in the work tree, one after the other.
///
/// The project is not locked meanwhile: a check may take long, and call agent-loop itself.
pub(crate) struct Checker<'a> {
    project: &'a Project,
    setup: Setup<'a>,
    progress: &'a mut dyn Progress,
    /// Whose ignore rules hold. Without one, the checks run for a commit or an edit bundle.
    task: Option<&'a Task>,
    may_rewrite: Scope,
    may_add_files: bool,
    excuses_known_failures: bool,
    /// A branch's changes, where they are not those of `work`.
    committed: Option<Vec<Change>>,
    /// The latest run of each command.
    runs: HashMap<String, Run>,
    /// The code as it was last seen.
    pub(crate) work: Work,
}

#[derive(Serialize, Deserialize)]
struct Run {
    results: Results,
    began: SystemTime,
    duration: Duration,
}

impl<'a> Checker<'a> {
    /// `work` is the task's work as it was just seen.
    pub(crate) fn for_task(
        project: &'a Project,
        task: &'a Task,
        work: Work,
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Result<Self> {
        let mut checker =
            Self::with(project, Some(task), work, &task.policy(project)?.exempt, setup, progress)?;
        checker.excuses_known_failures =
            task.planned()?.brief.allow.contains(&Allowance::KnownFailures);
        Ok(checker)
    }

    /// For checks that belong to no open task. `exempt` names the files that they may rewrite.
    pub(crate) fn new(
        project: &'a Project,
        exempt: &[String],
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Result<Self> {
        Self::with(project, None, look(project, None)?, exempt, setup, progress)
    }

    fn with(
        project: &'a Project,
        task: Option<&'a Task>,
        work: Work,
        exempt: &[String],
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Result<Self> {
        Ok(Self {
            work,
            may_rewrite: Scope::new(exempt)?,
            may_add_files: false,
            excuses_known_failures: false,
            committed: None,
            runs: HashMap::new(),
            project,
            setup,
            progress,
            task,
        })
    }

    /// For a branch in CI, which lacks the personal ignore rules that hide a cache elsewhere.
    pub(crate) fn for_commits(self, changes: Vec<Change>, excuses_known_failures: bool) -> Self {
        Self { may_add_files: true, committed: Some(changes), excuses_known_failures, ..self }
    }

    /// Takes an earlier pass as if it had just been seen. False if its report is no longer there.
    pub(crate) fn reuse(&mut self, pass: &Evidence) -> bool {
        let run = self.task.and_then(|task| kept::results(self.project, &task.id, pass));
        run.map(|run| self.runs.insert(pass.command.clone(), run)).is_some()
    }

    /// Replays what the change calls for, once `passes`, one for each check, are in.
    pub(crate) fn prove(&mut self, passes: &[&Evidence], kind: Option<Kind>) -> Result<Findings> {
        let (project, task) = (self.project, self.task);
        let commands: Vec<_> = passes.iter().map(|pass| pass.command.clone()).collect();
        let began = self.runs.values().map(|run| run.began).min();
        let period = task.and_then(|task| task.taken_up_at(project)).zip(began);
        let findings = self.with_checked(&commands, |checked, setup, progress| {
            prove::prove(checked, kind, period, setup, progress)
        })?;
        if let Some(task) = task {
            kept::keep_findings(project, &task.id, &self.work, passes, &findings)?;
        }
        Ok(findings)
    }

    fn with_checked<T>(
        &mut self,
        commands: &[String],
        action: impl for<'c> FnOnce(&'c Checked<'c>, Setup<'c>, &'c mut dyn Progress) -> Result<T>,
    ) -> Result<T> {
        let project = self.project;
        let changes = self.committed.as_ref().unwrap_or(&self.work.changes);
        let changes = Changeset::read(project, project.git().as_ref(), changes, commands);
        let (mut results, mut duration, mut reporting) =
            (Results::default(), Duration::ZERO, Vec::new());
        for (command, run) in commands.iter().filter_map(|command| self.runs.get_key_value(command))
        {
            results.add(run.results.clone());
            if run.results.has_report {
                duration += run.duration;
                reporting.push(command.clone());
            }
        }
        let commands = if reporting.is_empty() { commands.to_vec() } else { reporting };
        let checked = Checked {
            project,
            files: self.work.files(),
            changes: &changes,
            commands,
            results: &results,
            duration,
        };
        let result = action(&checked, self.setup, &mut *self.progress);
        self.progress.stage_ended();
        result
    }

    /// The evidence names no task yet. It is a pass only if the files stayed as they were.
    pub(crate) fn run(&mut self, command: &str) -> Result<Evidence> {
        let before = std::mem::take(&mut self.work);
        let root = &self.project.root;
        let (mut evidence, touched) = self.run_once(command, &before)?;
        if evidence.passed() && !touched.is_empty() {
            // A generator writes the same files in every run. A passing `git stash` does not.
            let (again, altered) =
                watch::altered_during(root, &touched, || self.run_once(command, &before));
            let (second, touched_again) = again?;
            let unexplained = touched_again.into_iter().filter(|path| !touched.contains(path));
            evidence = second;
            evidence.changed_files.extend(unexplained.chain(altered).map(String::from));
            evidence.changed_files = text::tidy_list(&evidence.changed_files);
        }
        if evidence.changed_files.is_empty() {
            evidence.snapshot = Some(self.work.snapshot.clone());
        } else {
            (evidence.status, evidence.snapshot) = (Outcome::Failed, Some(before.snapshot));
        }
        evidence.environment = Some(environment::digest(self.project));
        if let Some((task, run)) =
            self.task.zip(self.runs.get(command)).filter(|_| evidence.passed())
        {
            kept::keep_results(self.project, &task.id, &evidence, run)?;
        }
        Ok(evidence)
    }

    /// Also gives the files that were written, and are now as they were before.
    fn run_once<'w>(
        &mut self,
        command: &str,
        before: &'w Work,
    ) -> Result<(Evidence, Vec<&'w str>)> {
        let stamps = Stamps::take(&self.project.root, before);
        let mut evidence = self.execute(command)?;
        let mut touched = stamps.touched();
        self.work = look(self.project, self.task)?;
        self.judge_tests(&mut evidence)?;

        let counts = |path: &str| !self.may_rewrite.contains(path);
        let mut changes = Change::between(before.files(), self.work.files());
        // A sibling package's logs and caches are not this project's to ignore.
        let may_add = |path: &str| self.may_add_files || scope::is_outside(path);
        changes.retain(|change| change.before.is_some() || !may_add(&change.path));
        let paths = changes.into_iter().map(|change| change.path);
        evidence.changed_files = paths.filter(|path| counts(path)).collect();
        if !evidence.changed_files.is_empty() {
            evidence.status = Outcome::Failed;
        }
        touched.retain(|path| counts(path));
        Ok((evidence, touched))
    }

    fn execute(&mut self, command: &str) -> Result<Evidence> {
        let (project, timeout) = (self.project, self.setup.timeout);
        let blank = Evidence::new(command, project.now());
        let log = self.task.map(|task| Log::create(project, &task.id));
        let mut log = log.transpose()?.unwrap_or_default();

        let probe = Probe::create(project, false)?;
        let job = shell::job(command, &project.root, &probe.folder, &self.setup, timeout)?;
        let job = probe.arm(job, Mode::Check, self.excuses_known_failures, &project.root)?;

        self.progress.starting(command);
        let (started, began) = (Instant::now(), SystemTime::now());
        let end = job.run(|_, bytes| {
            self.progress.output(bytes);
            log.push(bytes);
        })?;
        let duration = started.elapsed();
        let (exit_code, note) = match end {
            End::Exited(code) => (code, None),
            End::TimedOut => (TIMED_OUT, Some(format!("stopped after {} s", timeout.as_secs()))),
            End::Interrupted => {
                refuse!(Interrupted, "interrupted while `{command}` ran"; "nothing was recorded for it; run this again")
            }
        };
        let output = log.finish()?;
        let results = probe.collect(&project.root)?;
        let unreported = || {
            summary::fault(command, &output.excerpt)
                .filter(|_| !results.has_report && exit_code == 0)
        };
        let note =
            note.or_else(|| results.fault.clone()).or_else(|| unreported().map(String::from));
        self.runs.insert(command.to_owned(), Run { results, began, duration });
        let log = output.file.filter(|file| file.starts_with(&project.root));
        Ok(Evidence {
            status: if exit_code == 0 && note.is_none() {
                Outcome::Passed
            } else {
                Outcome::Failed
            },
            exit_code,
            duration_ms: duration.as_millis().try_into().ok(),
            note,
            source: Source::Observed,
            output_sha256: Some(output.sha256),
            log: log.map(|file| project.relative(&file)),
            ..blank
        })
    }

    /// Holds the run to its reports, whatever its exit code.
    fn judge_tests(&mut self, evidence: &mut Evidence) -> Result<()> {
        let Some(Run { results, .. }) =
            self.runs.get_mut(&evidence.command).filter(|run| run.results.has_report)
        else {
            return Ok(());
        };
        results.locate(self.work.files().keys());
        let number = |outcome| results.with(outcome).count();
        let (passed, skipped) =
            (number(results::Outcome::Passed), number(results::Outcome::Skipped));
        let mut failing: Vec<Case> = results.with(results::Outcome::Failed).cloned().collect();
        let mut tally =
            TestTally { passed, skipped, failed: failing.len(), ..TestTally::default() };
        // The probe has cleared a PHP runner's exit code, so a bad one is another step's.
        let may_be_excused =
            evidence.note.is_none() && (evidence.exit_code == 0 || !results.has_php_runner);

        if self.excuses_known_failures && may_be_excused && !failing.is_empty() {
            tally.known_failures = self.with_checked(
                std::slice::from_ref(&evidence.command),
                |checked, setup, progress| {
                    let known = prove::known_failures(checked, setup, progress)?;
                    failing.retain(|case| known.iter().all(|known| known.id() != case.id()));
                    Ok(known.iter().map(|case| case.title()).collect())
                },
            )?;
            if failing.is_empty() {
                evidence.status = Outcome::Passed;
            }
        }
        let fault = match failing.len() {
            0 => (passed + tally.failed == 0).then(|| summary::NO_TEST_RAN.to_owned()),
            failed => Some(format!("{} failed", text::count(failed, "test"))),
        };
        if let Some(fault) = fault {
            evidence.status = Outcome::Failed;
            evidence.note.get_or_insert(fault);
        }
        let failure = |case: &Case| TestFailure {
            name: case.title(),
            path: case.file.clone(),
            message: results::for_the_record(&case.message),
        };
        tally.failures = failing.iter().take(FAILURES_KEPT).map(failure).collect();
        evidence.tests = Some(tally);
        Ok(())
    }
}

fn look(project: &Project, task: Option<&Task>) -> Result<Work> {
    let observer = Observer::new(project);
    if let Some(task) = task {
        return Work::observe(&observer, task);
    }
    let tree = observer.snapshot()?;
    Ok(Work { snapshot: tree.digest(), tree, ..Work::default() })
}
