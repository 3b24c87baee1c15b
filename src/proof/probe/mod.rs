//! Looking inside a check: a folder with `probe.php`, which PHP loads first, and what that leaves there.

use std::fs::File;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::results::Results;
use super::{Setup, junit, shell};
use crate::base::composer::Manifest;
use crate::base::error::{Hint, refuse};
use crate::base::process::{End, Janitor, Job};
use crate::base::project::Project;
use crate::base::store::{self, cache};
use crate::base::{env, ids, json, text};

const PROBE: &str = include_str!("probe.php");
pub(crate) const LOADER: &str = include_str!("../loader.php");
/// Where a project keeps [`LOADER`], unless the Composer package brings it.
pub(crate) const LOADER_FILE: &str = ".agent-loop/loader.php";
/// Where the loader looks for the probe.
const SHARED_FOLDER: &str = ".agent-loop/cache/run";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Check,
    /// The runner only says that it was reached, and runs no test.
    Detect,
    Replay,
    /// A replay that may stop at its first failure.
    Mutant,
}

/// The folder is gone once this is dropped, or this process is killed.
pub(super) struct Probe {
    pub(super) folder: Utf8PathBuf,
    janitor: Janitor,
    _locks: [Option<File>; 2],
}

impl Probe {
    /// Waits until no replay runs in any worktree; with `is_replay`, until no check does either.
    pub(super) fn create(project: &Project, is_replay: bool) -> Result<Self> {
        let is_nested = env::var(env::IN_CHECK).is_some();
        let is_shared = has_loader(project) && !is_nested;
        // The loader knows one folder, so the checks of one worktree take turns in it.
        let cache = project.root.join(".agent-loop/cache");
        let shared = is_shared.then(|| cache::place(&cache, "run")).transpose()?;
        let folder_lock = is_shared.then(|| lock(&cache, true)).flatten();
        let turn = (!is_nested).then(|| wait_for_turn(project, is_replay)).flatten();
        let folder = if let Some(folder) = shared {
            store::if_exists(fs_err::remove_dir_all(&folder))?;
            folder
        } else {
            let temporary = Utf8PathBuf::try_from(fs_err::canonicalize(std::env::temp_dir())?)?;
            temporary.join(format!("agent-loop-{}", ids::random_hex(12)))
        };
        let janitor = Janitor::of(&folder)?;
        // A container's user is seldom ours.
        make_folder(&folder, if is_shared { 0o755 } else { 0o700 })
            .context("cannot make a folder for the check")
            .hint("free some space, or point TMPDIR at a folder that you may write to")?;
        fs_err::write(folder.join("probe.php"), PROBE)?;
        let quoted = folder.as_str().replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$");
        let ini = format!(
            "agent_loop.prepend=${{auto_prepend_file}}\nauto_prepend_file=\"{quoted}/probe.php\"\n"
        );
        fs_err::write(folder.join("probe.ini"), ini)?;
        Ok(Self { folder, janitor, _locks: [turn, folder_lock] })
    }

    /// Forgets the last run, and makes `job` report here. `tree` is the project's root in a replay.
    pub(super) fn arm(
        &self,
        job: Job,
        mode: Mode,
        forgives_failures: bool,
        tree: &Utf8Path,
    ) -> Result<Job> {
        #[derive(Serialize)]
        struct Settings<'a> {
            mode: Mode,
            forgives_failures: bool,
            tree: &'a Utf8Path,
        }
        for name in ["notes", "reports"] {
            store::if_exists(fs_err::remove_dir_all(self.folder.join(name)))?;
            make_folder(&self.folder.join(name), 0o777)?;
        }
        let tree = tree.strip_prefix(&self.folder).unwrap_or("".into());
        let settings = json::compact(&Settings { mode, forgives_failures, tree })?;
        fs_err::write(self.folder.join("settings.json"), settings)?;

        // An empty first entry stands for the folder that PHP reads by default.
        let scanned =
            format!("{}:{}", env::var("PHP_INI_SCAN_DIR").unwrap_or_default(), self.folder);
        job.env("PHP_INI_SCAN_DIR", Some(&scanned))
            .env("AGENT_LOOP_REPORTS", Some(self.folder.join("reports").as_str()))
            .env("AGENT_LOOP_RUNNER", None)
            .env("AGENT_LOOP_RELAUNCHED", None)
            .watched_by(&self.janitor)
    }

    /// What the last run left. Its tests' files are named from `root`.
    pub(super) fn collect(&self, root: &Utf8Path) -> Result<Results> {
        let notes = |kind: &str| store::files_in(&self.folder.join("notes"), kind);
        let read = |file: &Utf8PathBuf| store::read_text(file).map(Option::unwrap_or_default);
        // A container sees the project at a place of its own.
        let inside = notes("root")?.first().map(read).transpose()?;
        let mounts = inside.as_deref().and_then(|inside| {
            Some((
                inside.strip_suffix(SHARED_FOLDER)?,
                self.folder.as_str().strip_suffix(SHARED_FOLDER)?,
            ))
        });
        let on_host = |path: &str| match mounts {
            Some((inside, host)) => {
                path.strip_prefix(inside).map_or_else(|| path.into(), |rest| [host, rest].concat())
            }
            None => path.to_owned(),
        };
        let seen_root = match mounts {
            Some((inside, host)) => format!("{root}/").replacen(host, inside, 1),
            None => format!("{root}/"),
        };

        let mut results = Results { came_through_loader: mounts.is_some(), ..Results::default() };
        for file in notes("files")? {
            results.loaded.extend(read(&file)?.lines().map(on_host));
        }
        for file in notes("hits")? {
            let text = read(&file)?.replace(&seen_root, "");
            let hits = text.lines().filter_map(|line| line.split_once(' '));
            results
                .hits
                .extend(hits.filter_map(|(at, test)| Some((at.parse().ok()?, test.into()))));
        }
        let reports = self.folder.join("reports");
        for note in notes("runner")? {
            let report = reports.join(note.file_name().unwrap_or_default()).with_extension("xml");
            let is_real = !note.with_extension("imitation").exists();
            results.has_php_runner |= is_real;
            if is_real && report.metadata().map_or(true, |report| report.len() == 0) {
                results.fault =
                    Some(format!("{} ended before it had reported its tests", read(&note)?));
            }
        }
        for report in store::files_in(&reports, "xml")? {
            match junit::read(&report, &seen_root) {
                Ok(cases) => {
                    results.has_report = true;
                    results.cases.extend(cases);
                }
                Err(error) => {
                    let why = format!("{error:#}").replace(reports.as_str(), "$AGENT_LOOP_REPORTS");
                    results.fault.get_or_insert_with(|| {
                        format!("its test report is unusable: {}", text::cut(&why, 300))
                    });
                }
            }
        }
        Ok(results)
    }
}

/// The way by which a check's per-test results arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    Variables,
    Loader,
    /// The runner writes its report itself.
    ReportsFolder,
}

/// Starts `command` to see whether it reports. A PHP runner that is reached runs no test.
pub(crate) fn route_of(project: &Project, command: &str) -> Result<Option<Route>> {
    let (probe, setup) = (Probe::create(project, false)?, Setup::default());
    let job = shell::job(command, &project.root, &probe.folder, &setup, setup.timeout)?;
    if probe.arm(job, Mode::Detect, false, &project.root)?.run(|_, _| {})? == End::Interrupted {
        refuse!(Interrupted, "interrupted while `{command}` ran"; "run this again");
    }
    let results = probe.collect(&project.root)?;
    Ok(match (results.has_php_runner, results.came_through_loader) {
        (true, true) => Some(Route::Loader),
        (true, false) => Some(Route::Variables),
        (false, _) => results.has_report.then_some(Route::ReportsFolder),
    })
}

pub(crate) fn has_loader(project: &Project) -> bool {
    project.root.join(LOADER_FILE).is_file()
        || project.root.join(Manifest::of(&project.root).package_folder()).is_dir()
}

/// Runs of one suite share a database, also across worktrees. `None` where nothing can be locked.
fn wait_for_turn(project: &Project, is_exclusive: bool) -> Option<File> {
    lock(&project.git()?.common_folder().ok()?.join("objects"), is_exclusive)
}

fn lock(folder: &Utf8Path, is_exclusive: bool) -> Option<File> {
    let folder = File::open(folder).ok()?;
    if is_exclusive { folder.lock() } else { folder.lock_shared() }.ok()?;
    Some(folder)
}

fn make_folder(
    folder: &Utf8Path,
    #[cfg_attr(not(unix), expect(unused))] mode: u32,
) -> std::io::Result<()> {
    fs_err::create_dir(folder)?;
    #[cfg(unix)]
    fs_err::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    Ok(())
}
