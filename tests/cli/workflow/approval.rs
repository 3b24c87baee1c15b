//! Plans, amendments, seals and who may approve.

use super::*;

#[test]
fn approve_shows_what_changed_since_the_last_approval() {
    let repo = project("");
    repo.write("notes.txt", "mine");
    approve(&repo, "true");
    repo.ok("workflow amend T-1 --add-scope lib/Money.php");
    repo.ok("workflow amend T-1 --goal 'Tidy both' --allow no-change");
    let shown = repo.ok("workflow approve T-1 --by lead").stdout;
    let without_commit: Vec<_> = shown.lines().filter(|line| !line.contains("commit")).collect();
    insta::assert_snapshot!(without_commit.join("\n"), @"
    [OK] T-1: revision 3 is approved by lead; + and - compare it with revision 1
    + goal      Tidy both
      scope     src
    + scope     lib/Money.php
      check     true
    + allow     no-change
      into      main
    - goal      Tidy the cart
    [NOTE] changed outside the scope before the plan, and excused while they stay so:
      notes.txt
    [OK] the agent's briefing is infra/doc/agent-learning/recall-output/T-1/system.md
    Next:
      # first do the work
      agent-loop workflow finish T-1 --learning none
    ");
}

#[test]
fn any_edit_to_the_sealed_terms_withdraws_the_approval() {
    for (old, new) in [
        ("\"false\"", "\"true\""),
        ("\"src\"", "\".\""),
        ("\"allow\": []", "\"allow\": [\"no-change\"]"),
        ("\"dirty\": {}", "\"dirty\": {\"lib/Money.php\": null}"),
        ("\"human\"", "\"named\""),
        ("\"lead\"", "\"boss\""),
        ("\"seal\"", "\"no_seal\""),
    ] {
        let repo = at_work("false");
        repo.replace(CONTRACT, old, new);
        repo.refused(1, FINISH).has("revision 1 is not as it was approved");
        repo.refused(1, "verify").has(CONTRACT);
    }
}

#[test]
fn an_edited_contract_is_approved_again_as_a_new_revision() {
    let repo = at_work("false");
    repo.replace(CONTRACT, "\"false\"", "\"true\"");
    repo.ok("workflow approve T-1 --by lead")
        .has("revision 2 is approved")
        .has("was edited after its approval");
    repo.ok(FINISH);
}

#[test]
fn a_seal_survives_other_line_ends_and_unknown_keys_survive_us() {
    let repo = at_work("true");
    repo.write(
        CONTRACT,
        repo.read(CONTRACT).replacen('{', "\u{FEFF}{\"x_team\": 7,", 1).replace('\n', "\r\n"),
    );
    repo.ok("verify");
    repo.ok("workflow amend T-1 --add-scope lib");
    let contract = repo.read(CONTRACT);
    assert!(
        contract.starts_with('\u{FEFF}') && contract.contains("\"x_team\": 7\r\n"),
        "{contract}"
    );
}

#[test]
fn an_amendment_that_changes_nothing_keeps_the_approval() {
    at_work("true").refused(0, "workflow amend T-1 --add-scope ./src/").has("already says that");
}

#[test]
fn approving_twice_changes_nothing() {
    at_work("true").refused(0, "workflow approve T-1 --by bob").has("was already approved by lead");
}

#[test]
fn a_failed_compile_leaves_no_approval_and_can_be_retried() {
    let repo = project("");
    repo.ok("workflow plan T-1 --by ann --goal g --file src --validation true");
    repo.write("infra/doc/agent-learning/recall-documents.json", "{");
    repo.refused(1, "workflow approve T-1 --by lead").has("recall-documents.json");
    repo.sh("rm -r infra");
    repo.ok("workflow approve T-1 --by lead");
    assert!(repo.exists("recall/T-1/system.md"));
}

#[test]
fn a_dropped_task_needs_a_new_revision() {
    let repo = at_work("true");
    repo.ok("session close T-1 --status dropped");
    repo.refused(1, "workflow approve T-1 --by lead").has("was closed as dropped");
    repo.ok("session start --task T-1");
    repo.refused(1, FINISH).has("was closed as dropped");
    repo.ok("workflow amend T-1");
    repo.ok("workflow approve T-1 --by lead");
    repo.ok(FINISH);
}

#[test]
fn plan_says_whose_session_it_is_and_leaves_experiments_aside() {
    let repo = project("");
    let plan = "workflow plan T-1 --goal g --file src --validation true";
    repo.ok("session start --task T-1 --ephemeral --slug try");
    repo.ok(&format!("{plan} --by ann"))
        .has("[WARN] the ephemeral session 2026-01-05-try is left aside");
    repo.ok(&format!("{plan} --by bob"))
        .has("[WARN] the session 2026-01-05-t-1 stays claimed by ann");
}

#[test]
fn an_approval_in_an_agents_shell_is_marked() {
    let repo = project("");
    repo.ok("workflow plan T-1 --by ann --goal g --file src --validation true");
    let by_agent = || repo.run_with("workflow approve T-1 --by lead", &[("CODEX_CI", "1")]);
    by_agent().exits(1).has("only a person may approve");
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "named"}}"#);
    by_agent().exits(0).has("[WARN]");
    repo.ok("workflow status T-1").has("[WARN] work_brief").has("in an agent's shell (CODEX_CI)");

    repo.write(".agent-loop/init.json", "{}");
    repo.ok("workflow status T-1").has("[OPEN] work_brief");
    repo.ok("workflow approve T-1 --by lead");
    repo.ok("workflow status T-1").lacks("work_brief");
}

#[test]
fn under_the_human_policy_an_agent_neither_approves_nor_waives_nor_loosens_it() {
    let repo = project("");
    let agent = [("CLAUDECODE", "1")];
    repo.write(".agent-loop/init.json", r#"{"policy": {"mode": "enforce", "approvals": "human"}}"#);
    approve(&repo, "false");
    repo.write(".agent-loop/init.json", "{}");
    let waive = format!("{CLOSE} --accept-risk x --accept-risk-by lead");
    repo.run_with(&waive, &agent).exits(1).has("only a person may");
    repo.ok("workflow amend T-1 --add-scope .agent-loop/init.json");
    repo.run_with("workflow approve T-1 --by lead", &agent).exits(1).has("only a person may");
    repo.run_with("session brief approve T-1 --by lead", &agent).exits(1).has("only a person may");
    repo.refused(1, "session close T-1 --status done");
    repo.refused(1, &waive).has("cannot stand in for the `work_brief` gate");
}

#[test]
fn the_actor_comes_from_the_environment_then_git_but_never_for_an_approval() {
    let repo = project("");
    let plan = "workflow plan T-1 --goal g --file src --validation true";
    repo.refused(1, plan).has("AGENT_LOOP_ACTOR");
    repo.sh("git config user.name 'Jo Doe'");
    repo.ok(plan);
    assert_eq!(repo.read_json(CONTRACT)["planned_by"], "Jo Doe");
    repo.run_with(plan, &[("AGENT_LOOP_ACTOR", "bot")]).exits(0);
    assert_eq!(repo.read_json(CONTRACT)["planned_by"], "bot");
    repo.refused(2, "workflow approve T-1").has("--by");
}
