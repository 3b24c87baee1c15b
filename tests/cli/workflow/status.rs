//! `workflow status`.

use serde_json::json;

use super::*;

#[track_caller]
fn next(repo: &TestRepo) -> String {
    let status = repo.refused(0, "workflow status T-1 --format json").json();
    status["next"]["command"].as_str().unwrap().trim_start_matches("agent-loop ").to_owned()
}

#[test]
fn next_leads_to_finish() {
    let repo = project("");
    approve(&repo, "true");
    assert_eq!(next(&repo), "workflow finish T-1 --by ann --learning none");
}

#[test]
fn a_closed_task_is_done_not_missing_even_after_pruning() {
    let repo = at_work("true");
    repo.ok(FINISH);
    repo.ok("workflow status T-1").has("T-1 is done.").lacks("missing");
    repo.ok("session prune --keep-days 0");
    let status = repo.ok("workflow status T-1 --format json").json();
    assert_eq!(
        [&status["ok"], &status["next"], &status["state"]],
        [&json!(true), &json!(null), &json!("done")]
    );
}

#[test]
fn without_a_task_it_lists_the_open_ones_and_who_is_next() {
    let repo = at_work("true");
    repo.ok("workflow plan T-2 --by bob --goal 'Round money' --file lib --validation true");
    repo.ok("workflow plan T-3 --by bob --goal gone --file lib --validation true");
    repo.ok("session close T-3 --status dropped");
    insta::assert_snapshot!(repo.ok("workflow status").stdout, @"
    T-1: Tidy the cart
      agent: agent-loop workflow finish T-1 --by ann --learning none
    T-2: Round money
      human: agent-loop workflow approve T-2 --by NAME
    ");
}
