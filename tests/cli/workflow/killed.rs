//! A command that is killed at any moment leaves the old state or the new, and can be run again.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::*;

const STEPS: [&str; 5] = [
    "workflow plan T-1 --by ann --goal g --file src --validation true",
    "workflow approve T-1 --by lead",
    "session checkpoint T-1 --title note",
    FINISH,
    "session prune --keep-days 0",
];

/// How long each step takes here, so that the kills fall inside it on any machine.
fn durations() -> [Duration; 5] {
    let repo = project("--enforce");
    work(&repo);
    STEPS.map(|step| {
        let started = Instant::now();
        repo.ok(step);
        started.elapsed()
    })
}

#[test]
fn a_kill_leaves_consistent_state_and_a_rerun_finishes_the_job() {
    let (durations, mut random) = (durations(), fastrand::Rng::with_seed(7));
    for _ in 0..12 {
        let repo = project("--enforce");
        work(&repo);
        for (step, duration) in STEPS.into_iter().zip(durations) {
            let mut child =
                repo.command(step).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(duration.mul_f32(0.4 + 0.6 * random.f32()));
            child.kill().unwrap();
            child.wait().unwrap();
            repo.ok("verify --strict");
            assert!(!repo.sh("git status --porcelain -uall").contains("tmp"), "{step}");
            repo.ok(step);
        }
        repo.ok("workflow status T-1").has("T-1 is done.");
    }
}

#[test]
fn a_full_disk_changes_nothing() {
    let repo = project("--enforce");
    repo.ok(STEPS[0]);
    let before = repo.files();
    // With the signal ignored, a write past the size limit fails as it does on a full disk.
    let script = format!("trap '' XFSZ; ulimit -f 1; $AGENT_LOOP {}", STEPS[1]);
    Run::from(repo.program("sh").args(["-c", &script]).output().unwrap())
        .exits(1)
        .has("nothing was changed");
    assert_eq!(repo.files(), before);
    repo.ok(STEPS[1]);
}
