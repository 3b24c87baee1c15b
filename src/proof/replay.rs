//! Running tests and code of different ages together, in a scratch tree.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::changeset::{Changed, Changeset};
use super::probe::{Mode, Probe};
use super::results::Results;
use super::scratch::{Deviations, Scratch, Wanted};
use super::selection::{Selection, TestFiles};
use super::{Progress, Setup, environment, shell};
use crate::base::error::refuse;
use crate::base::git::{FileMode, Files};
use crate::base::process::End;
use crate::base::project::Project;
use crate::base::{env, store};

/// Replays show nothing here. Says why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct NotReplayable(pub(super) String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Age {
    Base,
    New,
}

pub(super) struct Replay<'a> {
    pub(super) tests: Age,
    pub(super) code: Age,
    pub(super) selection: &'a Selection,
    /// Files to hold other content than that of their age.
    pub(super) edits: BTreeMap<String, Vec<u8>>,
    /// With one, the replay is of a mutant.
    pub(super) limit: Option<Duration>,
}

impl<'a> Replay<'a> {
    pub(super) fn of(tests: Age, code: Age, selection: &'a Selection) -> Self {
        Self { tests, code, selection, edits: BTreeMap::new(), limit: None }
    }
}

/// The checks' own runs, on the new tests and the new code.
pub(super) struct Checked<'a> {
    pub(super) project: &'a Project,
    pub(super) files: &'a Files,
    pub(super) changes: &'a Changeset,
    /// Those that reported tests.
    pub(super) commands: Vec<String>,
    pub(super) results: &'a Results,
    pub(super) duration: Duration,
}

/// Copies nothing until the first replay.
pub(super) struct Replayer<'a> {
    pub(super) checked: &'a Checked<'a>,
    pub(super) test_files: TestFiles,
    /// How long the latest replay's commands took.
    pub(super) last_duration: Duration,
    setup: Setup<'a>,
    progress: &'a mut dyn Progress,
    place: Option<(Scratch, Probe)>,
    started: Instant,
}

impl<'a> Replayer<'a> {
    pub(super) fn new(
        checked: &'a Checked<'a>,
        setup: Setup<'a>,
        progress: &'a mut dyn Progress,
    ) -> Self {
        let Checked { project, files, changes, commands, results, .. } = checked;
        let test_files = TestFiles::read(project, files, changes, &results.files(), commands);
        let (last_duration, started) = (Duration::ZERO, Instant::now());
        Self { checked, test_files, setup, progress, place: None, last_duration, started }
    }

    /// What optional replays may still take, if all replays are to cost less than the suite did.
    pub(super) fn spare_time(&self) -> Duration {
        self.checked.duration.mul_f64(0.8).saturating_sub(self.started.elapsed())
    }

    pub(super) fn announce(&mut self, stage: &str) {
        self.progress.stage(stage);
    }

    /// The results of the selected files' tests. A run that ended early has a `fault`.
    pub(super) fn run(&mut self, replay: Replay<'_>) -> Result<Results> {
        if replay.selection.is_empty() {
            return Ok(Results::default());
        }
        let mode = if replay.limit.is_some() { Mode::Mutant } else { Mode::Replay };
        // A bug that the task fixes may be an endless loop.
        let limit = replay.limit.unwrap_or(self.checked.duration * 5 + Duration::from_mins(1));
        let (selection, kept) = (replay.selection, self.test_files.with_needs(replay.selection));
        let mut results = self.execute(replay, &kept, mode, limit)?;

        let Checked { project, files, .. } = self.checked;
        results.locate(self.test_files.cases.iter());
        let real_root = format!("{}/", project.root);
        let is_real = |path: &&String| {
            path.strip_prefix(&real_root).is_some_and(|path| files.contains_key(path))
        };
        let was_left_out =
            |file: &String| self.test_files.cases.contains(file) && !kept.contains(file);
        if results.loaded.iter().any(|path| is_real(&path))
            || results.files().iter().any(was_left_out)
        {
            return Err(NotReplayable(
                "in a copy of the work tree, the checks still load the original".into(),
            )
            .into());
        }
        results.cases.retain(|case| selection.contains(&case.file));
        Ok(results)
    }

    /// Like [`Self::run`], but a file that crashes the runner takes no other file's results with it.
    pub(super) fn run_apart(&mut self, replay: &Replay<'_>) -> Result<Results> {
        const MAX_RUNS: usize = 24;
        let (mut pending, mut all) = (vec![replay.selection.clone()], Results::default());
        let mut runs = 0;
        while let Some(mut selection) = pending.pop() {
            let results =
                self.run(Replay { selection: &selection, edits: replay.edits.clone(), ..*replay })?;
            runs += 1;
            let middle =
                selection.iter().nth(selection.len() / 2).cloned().filter(|_| selection.len() > 1);
            match middle.filter(|_| results.fault.is_some() && runs + pending.len() < MAX_RUNS) {
                Some(middle) => pending.extend([selection.split_off(&middle), selection]),
                None => all.add(results),
            }
        }
        Ok(all)
    }

    /// Whether the commands start a PHP test runner on the base. No test is run.
    pub(super) fn base_starts_a_runner(&mut self) -> Result<bool> {
        let all = self.test_files.cases.clone();
        let replay = Replay::of(Age::Base, Age::Base, &all);
        Ok(self.execute(replay, &all, Mode::Detect, Duration::from_mins(1))?.has_php_runner)
    }

    fn execute(
        &mut self,
        replay: Replay<'_>,
        kept: &Selection,
        mode: Mode,
        limit: Duration,
    ) -> Result<Results> {
        let (checked, setup) = (self.checked, self.setup);
        let deviations = self.deviations(replay, kept)?;
        let (scratch, probe) = self.place()?;
        scratch.arrange(deviations).map_err(|error| NotReplayable(format!("{error:#}")))?;

        let (mut all, started) = (Results::default(), Instant::now());
        for command in &checked.commands {
            // A container knows the project by its real folder. The loader moves on from there.
            let (command, folder) = if checked.results.came_through_loader {
                (command.clone(), &checked.project.root)
            } else {
                (scratch.redirected(command), &scratch.root)
            };
            let job =
                shell::job(&command, folder, &probe.folder, &setup, limit.min(setup.timeout))?;
            let path = env::var("PATH")
                .filter(|_| folder == &scratch.root)
                .map(|path| scratch.redirected(&path));
            let job = path.iter().fold(job, |job, path| job.env("PATH", Some(path)));
            let job = job.env("GIT_CEILING_DIRECTORIES", Some(probe.folder.as_str()));
            let end = probe.arm(job, mode, false, &scratch.root)?.run(|_, _| {})?;
            if end == End::Interrupted {
                refuse!(Interrupted, "interrupted while `{command}` was replayed"; "run this again");
            }
            let mut results = probe.collect(&scratch.root)?;
            if !results.has_report {
                results.fault.get_or_insert_with(|| "no test was reported".into());
            }
            all.add(results);
        }
        self.last_duration = started.elapsed();
        Ok(all)
    }

    fn deviations(&self, replay: Replay<'_>, kept: &Selection) -> Result<Deviations> {
        let Checked { project, changes, .. } = self.checked;
        let mut deviations = Deviations::new();
        let is_old =
            |file: &&Changed| (if file.is_test { replay.tests } else { replay.code }) == Age::Base;
        let always_loaded = store::read_text(
            &environment::vendor_folder(&project.root).join("composer/autoload_files.php"),
        )?;
        for file in changes.files.iter().filter(is_old) {
            let version = match (file.change.before, &file.old) {
                (Some(id), _) if id.mode == FileMode::Repository => {
                    return Err(NotReplayable(format!(
                        "the submodule {} has changed",
                        file.path()
                    ))
                    .into());
                }
                (Some(id), Some(bytes)) => Some((id.mode, bytes.as_slice().into())),
                (Some(_), None) => {
                    return Err(NotReplayable(format!(
                        "the base's {} is not at hand",
                        file.path()
                    ))
                    .into());
                }
                // Composer would stop at a missing file that it is to load for every script.
                (None, _)
                    if always_loaded
                        .iter()
                        .any(|list| list.contains(&format!("/{}'", file.path()))) =>
                {
                    Some((FileMode::Regular, b"<?php\n".as_slice().into()))
                }
                (None, _) => None,
            };
            deviations.insert(file.path().to_owned(), version);
        }
        deviations.extend(
            replay
                .edits
                .into_iter()
                .map(|(path, bytes)| (path, Some((FileMode::Regular, bytes.into())))),
        );
        deviations.extend(self.test_files.cases.difference(kept).map(|path| (path.clone(), None)));
        Ok(deviations)
    }

    fn place(&mut self) -> Result<&mut (Scratch, Probe)> {
        let place = match self.place.take() {
            Some(place) => place,
            None => self.copy().context("cannot copy the work tree for a replay")?,
        };
        Ok(self.place.insert(place))
    }

    fn copy(&mut self) -> Result<(Scratch, Probe)> {
        let Checked { project, files, results, .. } = self.checked;
        let Some(git) = project.git() else {
            return Err(NotReplayable("the project is not in git".into()).into());
        };
        let probe = Probe::create(project, true)?;
        let node_modules = results.files().iter().any(|file| !file.contains(".php"));
        let wanted = Wanted { files, node_modules, hidden: self.setup.hides };
        let top = probe.folder.join("tree").join(git.top().file_name().unwrap_or("project"));
        Ok((Scratch::create(project, git.top(), top, &wanted)?, probe))
    }
}
