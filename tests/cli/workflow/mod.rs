//! `agent-loop workflow`, `verify`, `review` and `init scaffold`.

mod approval;
mod bad_input;
mod baseline;
mod checks;
mod context;
mod cost;
mod example;
mod finish;
mod formats;
mod git_settings;
mod navigation;
mod owners;
mod php_state;
mod property;
mod repositories;
mod review;
mod scaffold;
mod status;
mod verify;

use crate::support::{Run, TestRepo};

pub(crate) const CONTRACT: &str = ".agent-loop/contracts/T-1/contract.json";
pub(crate) const RECEIPT: &str = ".agent-loop/contracts/T-1/receipt.json";
pub(crate) const SESSION: &str = ".agent-loop/sessions/2026-01-05-t-1";
pub(crate) const BRIEFING: &str = "infra/doc/agent-learning/recall-output/T-1";
pub(crate) const FINISH: &str = "workflow finish T-1 --by ann --learning none";
pub(crate) const CLOSE: &str = "workflow close T-1 --status done";

/// A committed project with `src/Cart.php` and `lib/Money.php`, scaffolded with `options`.
pub(crate) fn project(options: &str) -> TestRepo {
    let repo = TestRepo::new();
    add_sources(&repo);
    repo.ok(&format!("init scaffold --prefix T {options}"));
    repo.commit();
    repo
}

pub(crate) fn add_sources(repo: &TestRepo) {
    repo.write("src/Cart.php", "<?php\nclass Cart {}\n");
    repo.write("lib/Money.php", "<?php\nclass Money {}\n");
}

/// Plans and approves `T-1` for `src/`, with one check.
pub(crate) fn approve(repo: &TestRepo, check: &str) -> Run {
    let check = shlex::try_quote(check).unwrap();
    repo.ok(&format!(
        "workflow plan T-1 --by ann --goal 'Tidy the cart' --file src --validation {check}"
    ));
    repo.ok("workflow approve T-1 --by lead")
}

/// A project in which `T-1` is approved and has made a change in its scope.
pub(crate) fn at_work(check: &str) -> TestRepo {
    let repo = project("");
    approve(&repo, check);
    work(&repo);
    repo
}

pub(crate) fn work(repo: &TestRepo) {
    repo.append("src/Cart.php", "// tidied\n");
}

/// The steps that the PHP tool wants before `close`, for the check `true`.
pub(crate) fn report_everything(repo: &TestRepo, revision: u32) {
    repo.ok(&format!("session validation record T-1 --brief-revision {revision} --command true --status passed --exit-code 0"));
    repo.ok("review blindspots T-1");
    repo.ok("session learning decide T-1 --status no_durable_learning --by ann");
}

/// The paths that the `scope` gate objects to.
#[track_caller]
pub(crate) fn stray(repo: &TestRepo) -> Vec<String> {
    let report = repo.ok("workflow report T-1 --format json").json();
    assert_ne!(report["gates"][8]["detail"], "the changes cannot be determined", "{report}");
    serde_json::from_value(report["scope"]["outside_approved_scope"].clone()).unwrap()
}

pub(crate) const NOTHING: [&str; 0] = [];
