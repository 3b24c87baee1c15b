//! Running one check, and saying what was seen.

use std::time::Instant;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::log::Log;
use super::watch::{self, Stamps};
use super::{Progress, Setup, environment, shell, syntax};
use crate::base::error::refuse;
use crate::base::git::Change;
use crate::base::ids::TaskId;
use crate::base::process::End;
use crate::base::project::Project;
use crate::base::record::{Evidence, Outcome, Source};
use crate::base::scope::{self, Scope};
use crate::base::text;
use crate::task::{Observer, Task, Work};

/// As `timeout(1)` reports it.
const TIMED_OUT: u32 = 124;

/// Runs checks in the work tree, one after the other.
///
/// The project is not locked meanwhile: a check may take long, and call agent-loop itself.
pub(crate) struct Checker<'a> {
    project: &'a Project,
    setup: Setup<'a>,
    progress: &'a mut dyn Progress,
    /// Whose ignore rules hold. Without one, the checks run for a commit or an edit bundle.
    task: Option<&'a Task>,
    /// Where logs are kept, if anywhere.
    logs: Option<Utf8PathBuf>,
    may_rewrite: Scope,
    may_add_files: bool,
    /// The code as it was last seen.
    pub(crate) work: Work,
}

impl<'a> Checker<'a> {
    pub(crate) fn for_task(
        project: &'a Project,
        task: &'a Task,
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Result<Self> {
        Ok(Self {
            work: look(project, Some(task))?,
            may_rewrite: Scope::new(&task.policy(project)?.exempt)?,
            may_add_files: false,
            logs: Some(log_folder(project, &task.id)),
            task: Some(task),
            project,
            setup,
            progress,
        })
    }

    /// For checks that belong to no open task. `exempt` names the files that they may rewrite.
    pub(crate) fn new(
        project: &'a Project,
        exempt: &[String],
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Result<Self> {
        let (work, may_rewrite) = (look(project, None)?, Scope::new(exempt)?);
        let (task, logs, may_add_files) = (None, None, false);
        Ok(Self { project, setup, progress, task, logs, may_rewrite, may_add_files, work })
    }

    /// For CI, which lacks the personal ignore rules that hide a cache elsewhere.
    pub(crate) fn allowing_new_files(self) -> Self {
        Self { may_add_files: true, ..self }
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
        let log = self.logs.as_ref().map(|folder| Log::create(project, folder));
        let mut log = log.transpose()?.unwrap_or_default();

        self.progress.starting(command);
        let started = Instant::now();
        let end = shell::job(command, &project.root, &self.setup, timeout)?.run(|_, bytes| {
            self.progress.output(bytes);
            log.push(bytes);
        })?;
        let (exit_code, note) = match end {
            End::Exited(code) => (code, None),
            End::TimedOut => (TIMED_OUT, Some(format!("stopped after {} s", timeout.as_secs()))),
            End::Interrupted => {
                refuse!(Interrupted, "interrupted while `{command}` ran"; "nothing was recorded for it; run this again")
            }
        };
        let output = log.finish()?;
        let log = output.file.filter(|file| file.starts_with(&project.root));
        Ok(Evidence {
            status: if exit_code == 0 { Outcome::Passed } else { Outcome::Failed },
            exit_code,
            duration_ms: started.elapsed().as_millis().try_into().ok(),
            note,
            source: Source::Observed,
            output_sha256: Some(output.sha256),
            log: log.map(|file| project.relative(&file)),
            ran_no_tests: exit_code == 0 && syntax::reports_no_tests(&output.tail),
            ..blank
        })
    }
}

pub(crate) fn log_folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.logs().join(task.as_str())
}

fn look(project: &Project, task: Option<&Task>) -> Result<Work> {
    let observer = Observer::new(project);
    if let Some(task) = task {
        return Work::observe(&observer, task);
    }
    let tree = observer.snapshot()?;
    Ok(Work { snapshot: tree.digest(), tree, ..Work::default() })
}
