//! Done is observed: `finish`, `validate` and `close`.

use std::process::Stdio;

use serde_json::json;

use super::*;

#[test]
fn three_commands_finish_a_task_and_leave_four_files_to_commit() {
    let repo = at_work("echo checked");
    let finished = repo.ok(FINISH);
    finished.has("[OK] T-1 is done").lacks("[FAIL]").lacks("[WARN]");
    assert_eq!(finished.stderr, "$ echo checked\nchecked\n");
    insta::assert_snapshot!(repo.sh("git status --porcelain -uall"), @"
     M src/Cart.php
    ?? .agent-loop/contracts/T-1/contract.json
    ?? .agent-loop/contracts/T-1/receipt.json
    ?? tasks/T-1.md
    ?? todo/cards/T-1.md
    ");
    repo.commit();
    repo.sh("git clone -q . ../fresh && $AGENT_LOOP -C ../fresh verify --strict");
}

#[test]
fn the_receipt_holds_what_was_observed() {
    let repo = at_work("printf abc");
    repo.ok(FINISH);
    let receipt = repo.read_json(RECEIPT);
    let blob = repo.sh("git hash-object src/Cart.php");
    assert_eq!(receipt["changes"], json!({ "src/Cart.php": format!("100644:{}", blob.trim()) }));
    assert_eq!(receipt["contract_sha256"], repo.read_json(CONTRACT)["seal"]);
    assert_eq!(receipt["learning"]["decision"], "no_durable_learning");
    let evidence = &receipt["evidence"][0];
    assert_eq!(
        (&evidence["source"], &evidence["snapshot"]),
        (&json!("observed"), &receipt["snapshot"])
    );
    assert_eq!(
        evidence["output_sha256"],
        "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(repo.read(evidence["log"].as_str().unwrap()), "abc");
    assert!(!repo.read(RECEIPT).contains(repo.path("").to_str().unwrap()));
}

#[test]
fn the_card_follows_its_task() {
    let repo = project("--enforce");
    repo.ok("board card create T-1 --title 'Round the totals'");
    repo.ok("workflow plan T-1 --by ann --file src --validation true").has("Round the totals");
    repo.ok("workflow approve T-1 --by lead");
    let card = || repo.ok("board card show T-1 --format json").json()["card"].clone();
    assert_eq!((&card()["lane"], &card()["claim"]["actor"]), (&json!("DOING"), &json!("ann")));
    repo.ok("workflow context T-1").has("Round the totals (DOING)");
    work(&repo);
    repo.ok(FINISH);
    assert_eq!(card()["lane"], "DONE");
}

#[test]
fn a_failing_check_refuses_finish_whatever_is_reported() {
    let repo = at_work("false");
    repo.run(FINISH).exits(1).has("`false` failed with exit code 1");
    repo.ok("session validation record T-1 --brief-revision 1 --command false --status passed --exit-code 0");
    repo.run(FINISH).exits(1);
    assert!(!repo.exists(RECEIPT));
}

#[test]
fn a_refused_finish_names_a_next_step_that_repeats_its_decision() {
    let repo = at_work("false");
    repo.run("workflow finish T-1 --by ann --learning follow_up_required --reason 'Ask Jo'")
        .has("# first make `false` pass")
        .has("workflow finish T-1 --by ann --learning follow_up_required --reason 'Ask Jo'\n");
}

#[test]
fn a_failure_on_earlier_code_is_not_held_against_this_code() {
    let repo = at_work("false");
    repo.run(FINISH).exits(1);
    repo.write("stray.php", "");
    repo.refused(1, FINISH).has("[SKIP] validation");
    repo.ok("workflow status T-1").has("before the code last changed");
}

#[test]
fn a_report_does_not_outweigh_an_observed_failure() {
    let repo = project("");
    approve(&repo, "false");
    repo.run("workflow validate T-1").exits(1);
    report_everything(&repo, 1);
    repo.ok("session validation record T-1 --brief-revision 1 --command false --status passed --exit-code 0");
    repo.run(CLOSE).exits(1).has("[FAIL] validation");
    work(&repo);
    repo.run(CLOSE).exits(1).has("[FAIL] validation");
}

#[test]
fn cheap_gates_come_before_any_check() {
    let repo = at_work("touch ../ran");
    repo.write("stray.php", "");
    repo.refused(1, FINISH).has("[FAIL] scope: changed outside the scope: stray.php");
    repo.sh("rm stray.php");
    repo.refused(1, "workflow finish T-1").has("[FAIL] learning_decision");
    assert!(!repo.exists("../ran"));
}

#[test]
fn a_pass_holds_for_one_snapshot_and_survives_a_commit() {
    let repo = at_work("echo run >> ../runs");
    repo.ok("workflow validate T-1");
    repo.commit();
    repo.ok("workflow validate T-1").has("earlier, on this same code");
    assert_eq!(repo.read("../runs"), "run\n");
    repo.ok("workflow validate T-1 --force");
    repo.ok("review blindspots T-1");
    repo.ok("session learning decide T-1 --status none --by ann");
    work(&repo);
    repo.ok("workflow status T-1").has("the code has changed since");
    repo.ok(CLOSE);
    assert_eq!(repo.read("../runs"), "run\nrun\nrun\n");
}

#[test]
fn a_check_that_changes_files_does_not_count() {
    let repo = at_work("echo more >> src/Cart.php");
    repo.run(FINISH).exits(1).has("does not count: src/Cart.php changed while it ran");
}

#[test]
fn a_later_check_that_changes_files_voids_an_earlier_pass() {
    let repo = at_work("true");
    repo.ok("workflow amend T-1 --add-validation 'touch src/cache'");
    repo.ok("workflow approve T-1 --by lead");
    repo.run("workflow validate T-1").exits(1).has("`true` passed, but the code has changed since");
    repo.ok("workflow validate T-1");
}

/// Appends to `../beats` until it is killed.
const HEARTBEAT: &str = "(while :; do echo >> ../beats; sleep 0.05; done) & wait";

fn assert_heartbeat_has_stopped(repo: &TestRepo) {
    let beats = repo.read("../beats");
    repo.sh("sleep 0.3");
    assert_eq!(repo.read("../beats"), beats);
}

#[test]
fn a_time_out_stops_the_whole_process_group() {
    let repo = at_work(HEARTBEAT);
    repo.run("workflow validate T-1 --timeout 1").exits(1).has("exit code 124, stopped after 1 s");
    assert_heartbeat_has_stopped(&repo);
}

#[test]
fn an_interrupt_stops_the_check_and_records_nothing() {
    let repo = at_work(HEARTBEAT);
    let child = repo.command("workflow validate T-1").stderr(Stdio::piped()).spawn().unwrap();
    repo.sh(&format!("until test -f ../beats; do sleep 0.02; done; kill -INT {}", child.id()));
    Run::from(child.wait_with_output().unwrap()).exits(1).has("interrupted");
    assert_heartbeat_has_stopped(&repo);
    assert!(!repo.exists(&format!("{SESSION}/validation-evidence.jsonl")));
}

#[test]
fn a_check_may_call_agent_loop_itself() {
    at_work("$AGENT_LOOP session checkpoint T-1 --title inside && $AGENT_LOOP verify").ok(FINISH);
}

#[test]
fn a_contract_amended_while_its_checks_run_does_not_finish() {
    let repo = at_work("$AGENT_LOOP workflow amend T-1 --add-scope lib");
    repo.run(FINISH).exits(1).has("revision 2 is not approved");
}

#[test]
fn finish_makes_a_missing_session_and_briefing_again() {
    let repo = at_work("true");
    repo.commit();
    repo.sh("git checkout -qb work && git clone -q . ../fresh && cd ../fresh && echo '// more' >> src/Cart.php");
    repo.run_in("../fresh", FINISH).exits(0);
}

#[test]
fn finishing_twice_changes_nothing() {
    let repo = at_work("true");
    repo.ok(FINISH);
    repo.refused(0, FINISH).has("T-1 is done");
}

#[test]
fn a_finished_task_takes_more_work_until_its_receipt_is_merged() {
    let repo = project("--enforce");
    repo.sh("git checkout -qb work");
    approve(&repo, "true");
    work(&repo);
    repo.ok(FINISH);
    repo.commit();
    let first = repo.read(RECEIPT);
    work(&repo);
    repo.ok("workflow status T-1").has("agent-loop workflow finish T-1");
    repo.ok("workflow finish T-1");
    assert_ne!(repo.read(RECEIPT), first);

    repo.commit();
    repo.sh("git checkout -q main && git merge -q work && git checkout -qb more");
    work(&repo);
    repo.refused(1, FINISH).has("is spent");
    repo.sh(&format!("mv {RECEIPT} .."));
    repo.refused(1, FINISH).has("is spent");
    repo.sh(&format!("mv ../receipt.json {RECEIPT}"));
    repo.ok("workflow amend T-1");
    repo.ok("workflow approve T-1 --by lead");
    repo.ok(FINISH);
    assert!(repo.exists(".agent-loop/contracts/T-1/history/receipt.001.json"));
    repo.ok("verify --strict");
}

#[test]
fn close_holds_the_scope_and_runs_what_was_only_reported_whatever_the_stored_mode() {
    let repo = project("");
    repo.write(".agent-loop/init.json", r#"{"policy": {"mode": "advise"}}"#);
    approve(&repo, "true");
    work(&repo);
    repo.write("stray.php", "");
    report_everything(&repo, 1);
    repo.refused(1, CLOSE).has("[FAIL] scope: changed outside the scope: stray.php");
    repo.sh("rm stray.php");
    repo.ok(CLOSE).has("$ true");
    assert_eq!(repo.read_json(RECEIPT)["evidence"][0]["source"], "observed");
}

#[test]
fn finish_holds_every_gate_with_the_default_settings() {
    let repo = project("");
    approve(&repo, "true");
    repo.refused(1, FINISH).has("[FAIL] change");
}

#[test]
fn session_close_passes_the_same_gates() {
    let repo = at_work("test -f ../green");
    let report = "session validation record T-1 --brief-revision 1 --command 'test -f ../green' --status passed --exit-code 0";
    repo.refused(1, "session close T-1").has("has not run");
    report_everything(&repo, 1);
    repo.ok(report);
    repo.run("session close T-1").exits(1).has("failed with exit code 1");
    repo.write("../green", "");
    repo.ok(report);
    repo.ok("session close T-1");
    assert!(repo.exists(RECEIPT));
}

#[test]
fn a_waiver_is_recorded_with_the_gates_it_covers() {
    let repo = at_work("false");
    repo.ok(&format!("{CLOSE} --accept-risk 'CI is down' --accept-risk-by cara"))
        .has("[WARN] cara accepted");
    assert_eq!(
        repo.read_json(RECEIPT)["waiver"]["gates"],
        json!(["review", "validation", "learning_decision"])
    );
    assert_eq!(
        repo.read_json(".agent-loop/risks/T-1.accepted-risk.json")["failed_gates"][1]["gate"],
        "validation"
    );
    repo.ok("verify --strict");
    repo.ok("workflow status T-1").has("waived by cara");
}

#[test]
fn no_risk_is_recorded_without_a_session_to_close() {
    let repo = project("");
    repo.refused(1, &format!("{CLOSE} --accept-risk now --accept-risk-by cara"));
    approve(&repo, "true");
    repo.ok("session close T-1 --status dropped");
    repo.refused(1, &format!("{CLOSE} --accept-risk now --accept-risk-by cara"));
}

#[test]
fn evidence_cannot_pass_with_a_failing_exit_code_or_for_a_future_revision() {
    let repo = at_work("true");
    let record = "session validation record T-1 --command true --status passed";
    repo.refused(1, &format!("{record} --brief-revision 1 --exit-code 3")).has("has not passed");
    repo.refused(1, &format!("{record} --brief-revision 2 --exit-code 0")).has("no revision 2");
}

#[test]
fn what_was_done_for_an_older_revision_does_not_count() {
    let repo = project("");
    approve(&repo, "true");
    report_everything(&repo, 1);
    repo.ok("workflow amend T-1 --goal 'Something else'");
    repo.ok("session brief approve T-1 --by lead");
    let refused = repo.refused(1, CLOSE);
    for gate in ["recall", "review", "validation", "learning_decision"] {
        refused.has(&format!("[FAIL] {gate}:"));
    }
}
