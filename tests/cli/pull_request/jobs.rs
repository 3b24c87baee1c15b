//! `verify` in a CI job.

use serde_json::json;

use super::{CI, finished, governed_by};

const GITHUB: (&str, &str) = ("GITHUB_ACTIONS", "true");

#[test]
fn a_pull_request_job_finds_its_base() {
    let repo = finished();
    repo.write("stray.php", "");
    repo.commit();
    let main = repo.sh("git rev-parse main");
    let queue = ("GITHUB_REF", "refs/heads/gh-readonly-queue/main/pr-1-abc");
    for env in [
        &[GITHUB, ("GITHUB_EVENT_NAME", "pull_request"), ("GITHUB_BASE_REF", "main")][..],
        &[GITHUB, ("GITHUB_EVENT_NAME", "merge_group"), queue],
        &[("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")],
        &[
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "gone"),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", main.trim()),
        ],
    ] {
        repo.run_with("verify --strict", env).exits(1).has("stray.php");
        repo.run_with("verify --strict --no-base", env).exits(0);
    }
    repo.run_with("verify --strict", &[GITHUB, ("GITHUB_EVENT_NAME", "push")]).exits(0);
}

#[test]
fn the_bases_checks_run_even_where_no_task_is_needed() {
    let repo = governed_by(&json!({"exempt": ["lib"], "checks": ["! grep bug lib/Money.php"]}));
    repo.append("lib/Money.php", "// bug\n");
    repo.commit();
    repo.run(CI).exits(1).has("`! grep bug lib/Money.php` failed");
}

#[test]
fn no_output_of_a_check_is_a_workflow_command() {
    let check = "printf '::error::%s\\n' forged";
    let repo = governed_by(&json!({"exempt": ["lib"], "checks": [check]}));
    repo.append("lib/Money.php", "//\n");
    repo.commit();
    let log = repo.ok(&format!("{CI} --format github")).stdout;
    let token = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let (silenced, rest) = log.split_once(&format!("\n::{token}::\n")).unwrap();
    assert!(silenced.contains("::error::forged") && !rest.contains("forged"), "{log}");
}

#[test]
fn a_test_whose_old_content_the_clone_lacks_does_not_pass() {
    let repo = finished();
    let blob = repo.sh("git rev-parse main:tests/CartTest.php");
    repo.sh("git rm -q tests/CartTest.php && git commit -qm gone");
    repo.sh(&format!("rm .git/objects/{}/{}", &blob[..2], blob[2..].trim()));
    repo.run(CI).exits(1).has("tests/CartTest.php cannot be read");
}
