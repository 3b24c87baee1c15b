#![cfg(unix)]

use super::{library, library_with};
use crate::support::TestRepo;

const SYNC: &str = "board external-sync --provider-command ./provider";

fn install(repo: &TestRepo, name: &str, script: &str) {
    repo.write("script.txt", format!("#!/bin/sh\n{script}\n"));
    // Copied by another process: a file that this one has open for writing cannot be run.
    repo.sh(&format!("cp script.txt {name} && chmod +x {name}"));
}

#[test]
fn every_kind_of_drift_is_listed_and_numeric_keys_match() {
    let repo = library_with(r#""statusToLane": {"VERIFY": ["In review"]}"#);
    repo.ok("board card update LIB-3 --external-issue elsewhere:1");
    install(
        &repo,
        "provider",
        r#"cat <<END
{"system": "tracker", "issues": [
  {"key": 90, "summary": "Send reminders", "status": "In progress"},
  {"key": "91", "summary": "$1", "status": "Open", "updatedAt": null},
  {"key": "LIB-1", "summary": "Fees", "status": "IN REVIEW", "updatedAt": "2025-11-04T12:00:00Z"}]}
END"#,
    );
    insta::assert_snapshot!(repo.refused(0, &format!("{SYNC} --query 'is:open $HOME'")).stdout, @"
    6 differences from tracker.
    [missing-locally] 91 (-): - -> is:open $HOME
    [status-drift] LIB-1 (LIB-1): Selected -> IN REVIEW
    [summary-drift] LIB-1 (LIB-1): Fees skip weekends | holidays -> Fees
    [update-time-drift] LIB-1 (LIB-1): 2025-11-04T10:30:00+00:00 -> 2025-11-04T12:00:00+00:00
    [lane-drift] LIB-1 (LIB-1): READY -> VERIFY
    [no-longer-active-remotely] LIB-10 (LIB-10): - -> -
    ");
    assert_eq!(repo.ok(&format!("{SYNC} --format json")).json()["type"], "external-issue-drift");
}

#[test]
fn a_provider_that_fails_exits_6_with_its_reason() {
    let repo = library();
    repo.refused(6, SYNC).has("provider");
    for (script, reason) in [
        ("echo not logged in >&2; exit 4", "not logged in"),
        ("echo '<html>'", "printed no list of issues"),
        (r#"echo '{"system": "x", "issues": [{"key": 1}]}'"#, "missing field `summary`"),
    ] {
        install(&repo, "provider", script);
        repo.refused(6, SYNC).has(reason);
    }
    install(&repo, "provider", "sleep 60");
    repo.refused(6, &format!("{SYNC} --timeout 0")).has("did not answer");
}

#[test]
fn a_provider_class_is_told_what_replaces_it() {
    let repo = library();
    repo.refused(5, r"board external-sync '--provider-class=App\Jira'").has("--provider-command");
    repo.refused(5, "board external-sync").has("--provider-command");
}

#[test]
#[ignore = "needs jq"]
fn the_github_example_turns_the_answer_of_gh_into_issues() {
    let repo = library();
    repo.ok("board card update LIB-1 --external-issue github:7 --status Open");
    let issues = r#"[{"number": 7, "title": "Fees"}]"#;
    install(&repo, "gh", &format!("for filter; do :; done; echo '{issues}' | jq \"$filter\""));
    let path = format!("{}:{}", repo.path("").display(), std::env::var("PATH").unwrap());
    let provider = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/github-issues/provider");
    let run = repo.run_with(
        &format!("board external-sync --provider-command '{provider}'"),
        &[("PATH", &path)],
    );
    run.exits(0).has("[summary-drift] 7 (LIB-1)").lacks("status-drift");
}
