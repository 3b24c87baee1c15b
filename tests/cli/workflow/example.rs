//! `examples/basic-loop/run`, the README's first command.

use super::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/basic-loop/run");

#[track_caller]
fn assert_shows_two_refusals_and_a_finish(run: &Run) {
    run.exits(0)
        .has("[FAIL] validation")
        .has("outside the scope: debug.php")
        .has("[OK] SHOP-1 is done");
}

#[test]
fn the_example_runs_without_php_and_says_what_it_checks() {
    let repo = TestRepo::without_git();
    repo.sh("mkdir ../bin; for tool in sh env git grep sed mv cp rm mktemp dirname; do ln -s $(command -v $tool) ../bin; done");
    let run = Run::from(repo.program(SCRIPT).env("PATH", repo.path("../bin")).output().unwrap());
    assert_shows_two_refusals_and_a_finish(run.has("PHP is not installed"));
}

#[test]
#[ignore = "needs php"]
fn the_example_runs_its_php_tests() {
    let run = Run::from(TestRepo::without_git().program(SCRIPT).output().unwrap());
    assert_shows_two_refusals_and_a_finish(run.has("All totals are right."));
}
