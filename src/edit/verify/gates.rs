//! The objective gates. Each looks at the work tree itself, never at the answer sheet.

use anyhow::{Context, Result};
use serde::de::IntoDeserializer;
use serde::de::value::Error as NameError;
use serde::{Deserialize, Serialize};

use super::contents::{Contents, Row};
use super::{Grade, Verification};
use crate::base::git::{Change, FileMode};
use crate::base::parallel;
use crate::base::php::{self, Lint, Linter};
use crate::base::project::Project;
use crate::base::record::Evidence;
use crate::base::step::Step;
use crate::base::{ids, text};
use crate::edit::bundle::{self, Bundle};
use crate::edit::outcome::{Status, Transcript};
use crate::map::{Freshness, Index, NO_PROGRESS, Place};
use crate::proof::{Checker, Progress, Setup};
use crate::recall::GateKind;
use crate::task::{Check, Observer};
use crate::verify;

#[derive(Debug, Serialize)]
pub(crate) struct GradedGate {
    id: String,
    pub(crate) kind: String,
    pub(crate) required: bool,
    pub(crate) status: Grade,
    pub(crate) detail: String,
}

type Graded = (Grade, String);

/// What the gates share. Each `Err` says why a gate cannot run.
pub(super) struct Inspection<'a> {
    project: &'a Project,
    observer: &'a Observer<'a>,
    bundle: &'a Bundle,
    contents: &'a Contents,
    options: &'a Verification,
    changes: Result<Vec<Change>, String>,
    /// The bundle's own copy, refreshed.
    map: Result<Index, String>,
    /// Each command's output, by its name in the bundle.
    logs: Vec<(String, Vec<u8>)>,
}

impl<'a> Inspection<'a> {
    pub(super) fn begin(
        observer: &'a Observer<'a>,
        bundle: &'a Bundle,
        contents: &'a Contents,
        options: &'a Verification,
    ) -> Self {
        let project = observer.project;
        let shared = contents.map.as_ref().map(|map| Place {
            root: project.root.join(&map.map_root).components().collect(),
            header: project.root.join(&map.map_index),
        });
        let before = contents.before.as_ref().context("the bundle has no snapshot");
        let changes = before.and_then(|before| before.changes(observer, bundle, shared.as_ref()));
        let changes = changes.map_err(|error| {
            format!("the changed files are unknown: {}", project.describe(&error))
        });
        let map = shared.context("the bundle has no request.json");
        let map = map.and_then(|shared| copy_map(project, &shared, bundle));
        let map = map.map_err(|error| project.describe(&error));
        Self { project, observer, bundle, contents, options, changes, map, logs: Vec::new() }
    }

    pub(super) fn changed_files(&self) -> Option<Vec<String>> {
        Some(self.changes.as_ref().ok()?.iter().map(|change| change.path.clone()).collect())
    }

    /// The files that declare the symbol now, from the map's root.
    pub(super) fn files_of(&self, symbol: &str) -> Vec<String> {
        let declared = self.map.iter().flat_map(|map| map.declared_as(symbol).unwrap_or_default());
        declared.map(|target| target.path().to_owned()).collect()
    }

    pub(super) fn into_logs(self) -> Vec<(String, Vec<u8>)> {
        self.logs
    }

    /// Fails if the user interrupts it, or the work tree cannot be read.
    pub(super) fn run(&mut self, gate: &Row) -> Result<GradedGate> {
        let kind: Result<_, NameError> =
            GateKind::deserialize(gate.kind.as_str().into_deserializer());
        let finding = match kind {
            Err(_) => Err("this release does not know the gate".into()),
            Ok(GateKind::RunnerExit) => self.runner_exit(),
            Ok(GateKind::PhpLintChangedFiles) => self.lint(),
            Ok(GateKind::PostEditMapFresh) => self.map_is_fresh(),
            Ok(GateKind::TargetResolvable) => self.target_resolves(),
            Ok(_) if !self.options.run_commands => Err("it needs --run-commands".into()),
            Ok(GateKind::AgentLoopVerify) => Ok(self.state_is_consistent()),
            Ok(GateKind::ApprovedValidationCommand) => match &gate.provenance.command {
                Some(command) => Ok(self.command(&gate.id, command)?),
                None => Err("the plan names no command".into()),
            },
        };
        let (status, detail) = finding.unwrap_or_else(|why| (Grade::NotRun, why));
        let (id, kind) = (gate.id.clone(), gate.kind.clone());
        Ok(GradedGate { id, kind, required: gate.is_required(), status, detail })
    }

    fn runner_exit(&self) -> Result<Graded, String> {
        let executed = &self.contents.executed;
        let failed = |why: &str| Ok((Grade::Failed, format!("{why}; run `{}` again", Step::Edit)));
        match (executed.status, executed.runner.exit_code) {
            (Status::Prepared, _) if executed.runner.dry_run => {
                Err(format!("this was a dry run; run `{}` without --dry-run", Step::Edit))
            }
            // The default runner leaves the work to its caller, so only the work tree can tell.
            (Status::Prepared, _) => match self.changes.as_ref()?.len() {
                0 => Err("no file has changed since the bundle was written".into()),
                files => Ok((Grade::Passed, format!("{} changed", text::count(files, "file")))),
            },
            (Status::RunnerSucceeded, Some(0)) => Ok((Grade::Passed, "it exited with 0".into())),
            (Status::EscalationRequired, _) => failed("no runner took the edit"),
            (_, Some(code)) => failed(&format!("the runner exited with {code}")),
            (_, None) => failed("the runner has not finished"),
        }
    }

    fn lint(&self) -> Result<Graded, String> {
        let is_php = |change: &&Change| {
            let is_file = |mode| matches!(mode, FileMode::Regular | FileMode::Executable);
            php::is_source_path(&change.path) && change.after.is_some_and(|file| is_file(file.mode))
        };
        let old = |change| self.contents.before.as_ref()?.content(self.observer, change);
        let files = self.changes.as_ref()?.iter().filter(is_php);
        let files: Vec<_> = files.map(|change| (&change.path, old(change))).collect();
        if files.is_empty() {
            return Ok((Grade::Passed, "no PHP file has changed".into()));
        }
        let describe = |error| self.project.describe(&error);
        let linter = Linter::new(self.project).map_err(describe)?;
        let lints = parallel::try_map(&files, |(path, old)| linter.check(path, old.as_deref()));
        let lints: Vec<Lint> = lints.map_err(describe)?;
        let faults = lints.iter().filter_map(|lint| {
            let problem = lint.problems.first()?;
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            Some(format!("{}{line} ({})", lint.path, problem.message))
        });
        let (faults, checker) = (faults.collect::<Vec<_>>(), linter.checker());
        Ok(if faults.is_empty() {
            (Grade::Passed, format!("{checker} accepts {}", text::count(lints.len(), "file")))
        } else {
            (Grade::Failed, format!("{checker} rejects {}", text::some_of(&faults, 5)))
        })
    }

    fn map_is_fresh(&self) -> Result<Graded, String> {
        let stale: Vec<_> = self.map.as_ref()?.stale.iter().map(|file| &file.path).collect();
        Ok(if stale.is_empty() {
            (Grade::Passed, format!("{} shows the code as it is", bundle::MAP))
        } else {
            (Grade::Failed, format!("still changing: {}", text::some_of(&stale, 20)))
        })
    }

    fn target_resolves(&self) -> Result<Graded, String> {
        let id = &self.contents.plan.target;
        let declared = self.map.as_ref()?.declared_as(id).map_err(|e| self.project.describe(&e))?;
        Ok(match declared.len() {
            0 => (Grade::Failed, format!("{id} is no longer declared")),
            1 => (Grade::Passed, "it is still declared".into()),
            copies => (Grade::Failed, format!("{id} is now declared {copies} times")),
        })
    }

    /// In this process, so that it does not matter how agent-loop was installed.
    fn state_is_consistent(&self) -> Graded {
        let lines = verify::verify(self.project, verify::Options::default());
        let faults = lines.iter().filter(|line| line.fails());
        let faults: Vec<_> = faults.map(|line| format!("{}: {}", line.rule, line)).collect();
        if faults.is_empty() {
            (Grade::Passed, format!("`{}` finds no fault", Step::Verify(None)))
        } else {
            (Grade::Failed, text::some_of(&faults, 5))
        }
    }

    fn command(&mut self, id: &str, command: &str) -> Result<Graded> {
        let (project, mut output) = (self.project, Transcript::default());
        let setup = Setup::with_timeout(self.options.timeout);
        let evidence = Checker::new(project, &project.config.policy.exempt, setup, &mut output)?
            .run(command)?;

        let name = format!("{}/{}.txt", bundle::GATE_LOGS, ids::slug(id).unwrap_or_default());
        let log = Some(project.relative(&self.bundle.path(&name)));
        self.logs.push((name, output.finish().0));
        let grade = if evidence.passed() { Grade::Passed } else { Grade::Failed };
        Ok((grade, Check::just_run(Evidence { log, ..evidence }).describe()))
    }
}

impl Progress for Transcript {
    fn starting(&mut self, _: &str) {}

    fn output(&mut self, bytes: &[u8]) {
        self.push(bytes);
    }
}

/// The shared index is only read.
fn copy_map(project: &Project, shared: &Place, bundle: &Bundle) -> Result<Index> {
    let mut tx = project.transaction()?;
    for name in [bundle::MAP, bundle::MAP_DATABASE, bundle::GATE_LOGS] {
        tx.remove(&bundle.path(name))?;
    }
    tx.commit()?;
    let copy = Place { root: shared.root.clone(), header: bundle.path(bundle::MAP) };
    Index::open(shared, Freshness::InMemory, NO_PROGRESS)?.copy_to(&copy, None, NO_PROGRESS)?;
    Index::open(&copy, Freshness::AsIs, NO_PROGRESS)
}
