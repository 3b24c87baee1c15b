//! A kill, a full disk or a read-only folder leaves the old state or the new, and running the
//! command again finishes the job.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::{DISPOSABLE, State, WRITERS, busy_project, copy_of, runs_checks, sample};
use crate::support::{Run, TestRepo};

/// One command, with the states before and after an undisturbed run.
struct Trial<'a> {
    project: &'a TestRepo,
    command: &'a str,
    old: State,
    new: State,
    duration: Duration,
}

impl<'a> Trial<'a> {
    fn new(project: &'a TestRepo, command: &'a str) -> Self {
        let (repo, started) = (copy_of(project), Instant::now());
        repo.ok(command);
        let duration = started.elapsed();
        Self {
            project,
            command,
            old: state(project, command),
            new: state(&repo, command),
            duration,
        }
    }

    /// `disturb` runs the command in a fresh copy. Gives what went wrong, if anything did.
    fn fault(&self, how: &str, disturb: impl FnOnce(&TestRepo) -> Run) -> Option<String> {
        let (repo, command) = (copy_of(self.project), self.command);
        let run = disturb(&repo);
        let fault = |what: String| Some(format!("{command}, {how}: {what}\n{run}"));
        if run.stderr.contains("panicked") {
            return fault("panics".into());
        }
        let status = repo.sh("git status --porcelain -uall");
        if status.contains("tmp") || DISPOSABLE.iter().any(|folder| status.contains(folder)) {
            return fault("leaves litter".into());
        }
        repo.ok("init paths");
        let found = state(&repo, command);
        if found == self.new {
            return None;
        }
        if run.code == 0 || found != self.old {
            return fault(format!("is half done: {:?} is missing", found.paths_unlike(&self.new)));
        }
        let again = repo.run(command);
        let unlike = state(&repo, command).paths_unlike(&self.new).join(", ");
        if again.code != 0 || !unlike.is_empty() {
            return fault(format!("is not finished by a second run: {unlike}\n{again}"));
        }
        None
    }
}

fn state(repo: &TestRepo, command: &str) -> State {
    let state = State::of(repo).without_new_card_id();
    if runs_checks(command) { state.without_evidence() } else { state }
}

/// Fails with every fault that `faults_of` finds in a sample of `size` writers.
fn check(size: usize, faults_of: impl Fn(&Trial<'_>) -> Vec<String>) {
    let project = busy_project();
    let writers = sample(WRITERS.to_vec(), size).into_iter();
    let faults: Vec<_> = writers.flat_map(|w| faults_of(&Trial::new(&project, w))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The command, started by a shell that first runs `lead`.
fn run_after(repo: &TestRepo, lead: &str, command: &str) -> Run {
    let script = format!("{lead} \"$AGENT_LOOP\" {command}");
    repo.program("sh").args(["-c", &script]).output().unwrap().into()
}

#[test]
fn a_kill_at_a_random_moment() {
    check(WRITERS.len(), |trial| {
        let mut random = fastrand::Rng::with_seed(trial.command.len() as u64);
        let moments = sample((0..10).map(|_| 0.5 + random.f32() / 2.0).collect(), 1);
        let kill_at = |share: f32| {
            trial.fault("killed", |repo| {
                let mut command = repo.command(trial.command);
                let mut child =
                    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
                std::thread::sleep(trial.duration.mul_f32(share));
                child.kill().unwrap();
                child.wait_with_output().unwrap().into()
            })
        };
        moments.into_iter().filter_map(kill_at).collect()
    });
}

#[test]
fn a_full_disk() {
    check(20, |trial| {
        // With the signal ignored, a write past the size limit fails as it does on a full disk.
        let limited = |blocks| {
            let lead = format!("trap '' XFSZ; ulimit -f {blocks};");
            trial.fault(&lead, |repo| run_after(repo, &lead, trial.command))
        };
        [0, 2].into_iter().filter_map(limited).collect()
    });
}

#[test]
fn a_full_disk_is_reported_and_changes_no_byte() {
    let (repo, approve) = (busy_project(), "workflow approve T-3 --by lead");
    let before = repo.files();
    run_after(&repo, "trap '' XFSZ; ulimit -f 1;", approve).exits(1).has("nothing was changed");
    assert_eq!(repo.files(), before);
    repo.ok(approve);
}

#[test]
fn a_read_only_folder() {
    // Root may write anywhere. This takes that right from the programs that this thread starts.
    #[cfg(target_os = "linux")]
    if rustix::process::geteuid().is_root() {
        use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};
        remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE).unwrap();
    }
    check(20, |trial| {
        let existing_folder = |path| {
            let above = std::path::Path::new(path).ancestors().skip(1);
            above.map(|up| up.to_str().unwrap()).find(|up| trial.project.exists(up)).unwrap()
        };
        let changed = trial.old.paths_unlike(&trial.new);
        let folders: BTreeSet<_> = changed.into_iter().map(existing_folder).collect();
        let locked = |folder: &str| {
            trial.fault(&format!("{folder}/ read-only"), |repo| {
                let run = run_after(repo, &format!("chmod a-w './{folder}';"), trial.command);
                repo.sh("chmod -R u+w .");
                run
            })
        };
        folders.into_iter().filter_map(locked).collect()
    });
}

#[test]
#[ignore = "needs strace"]
fn a_kill_or_an_error_at_each_call_that_changes_the_disk() {
    check(4, |trial| {
        let mut faults = Vec::new();
        for calls in ["/^rename", "/^mkdir", "/^unlink", "fdatasync"] {
            for effect in ["signal=KILL", "error=ENOSPC"] {
                let mut was_hit = true;
                for number in 1.. {
                    let lead = format!(
                        "strace -o ../trace -e trace={calls} -e inject={calls}:{effect}:when={number}"
                    );
                    faults.extend(trial.fault(&lead, |repo| {
                        let run = run_after(repo, &lead, trial.command);
                        let trace = repo.read("../trace");
                        was_hit = trace.contains("INJECTED") || trace.contains("killed by");
                        run
                    }));
                    if !was_hit {
                        break;
                    }
                }
            }
        }
        faults
    });
}
