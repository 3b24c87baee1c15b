//! `learn rule-add` and `rule-drop`, and how rules reach an agent.

use serde_json::json;

use super::{Records, in_root, rule_id};
use crate::support::TestRepo;

const ADD: &str = "learn rule-add 'Keep money in cents' --scope src/Cart --by lead";

fn with_task(repo: &TestRepo) {
    repo.write("src/Cart/Cart.php", "<?php\n");
    repo.commit();
    repo.ok("workflow plan SHOP-1 --by ann --goal Tidy --file src/Cart --validation true");
    repo.ok("workflow approve SHOP-1 --by lead");
}

#[test]
fn a_rule_is_added_and_dropped_with_one_command_and_reaches_the_agent_in_words() {
    let repo = TestRepo::new();
    let id = repo.ok(&format!("{ADD} --format json")).json()["id"].as_str().unwrap().to_owned();
    repo.ok("learn rule-add 'Escape every subject' --scope src/Mail --by lead");
    repo.ok("learn validate").has("2 findings, 2 proposals");
    repo.ok("learn backlog");
    with_task(&repo);
    let line = format!("Keep money in cents ({id})");
    repo.ok("workflow context SHOP-1").has(&line).lacks("Escape every subject");
    assert!(repo.sh(&start_hook()).contains(&line));

    repo.ok("learn rule-drop 'MONEY in cents' --by lead").has(&id).has("no longer holds");
    repo.ok("learn rule-add 'Round once' --by lead").has("the whole project");
    repo.ok("workflow context SHOP-1").has("Round once").lacks("Keep money");
    repo.ok(ADD);
    repo.ok("recall compile --task SHOP-2 --file src/Cart");
    repo.ok("learn validate");
}

fn start_hook() -> String {
    format!("echo '{{}}' | '{}' hook claude session-start", env!("CARGO_BIN_EXE_agent-loop"))
}

#[test]
fn a_rule_with_a_check_binds_tasks_until_it_is_dropped() {
    let repo = TestRepo::new();
    let add = format!("{ADD} --check 'sh cents.sh' --rule-file cents.sh");
    repo.refused(1, &add).has("cents.sh");
    repo.write("cents.sh", "exit 1\n");
    repo.ok(&add);
    with_task(&repo);
    repo.ok("workflow context SHOP-1").has("Keep money in cents [checked by `sh cents.sh`]");
    repo.run("workflow validate SHOP-1").exits(1).has("sh cents.sh");
    let selected = || repo.ok("recall compile --task SHOP-2 --file src --format json").json();
    repo.ok("learn rule-drop constraint.keep-money-in-cents --by lead");
    assert_eq!(selected()["selected_constraints"], json!([]));
    repo.ok(&add);
    assert_eq!(selected()["selected_constraints"][0]["commands"], json!(["sh cents.sh"]));
}

#[test]
fn what_is_unclear_or_a_repeat_is_refused() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({}));
    repo.rule(2, "applied", json!({}));
    repo.refused(1, "learn rule-drop Rule --by lead").has(&rule_id(1)).has(&rule_id(2));
    repo.refused(1, "learn rule-drop nothing --by lead").has("no rule in force");
    repo.refused(1, "learn rule-add 'Rule  1.' --by lead").has("says that already");
    repo.refused(1, "learn rule-add 'Use APP_SECRET=f00dfeed' --by lead").has("credential");
    repo.write(&in_root("config.json"), r#"{"task_id_pattern": "/^SHOP-\\d+$/"}"#);
    repo.ok(ADD);
}

#[test]
fn only_a_person_adds_or_drops_a_rule_and_signs_where_that_is_the_policy() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({}));
    let drop = format!("learn rule-drop {} --by lead", rule_id(1));
    let before = repo.files();
    for command in [ADD, &drop] {
        repo.run_with(command, &[("CLAUDECODE", "1")]).exits(1).has("only a person");
    }
    assert_eq!(repo.files(), before);
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "signed"}}"#);
    for command in [ADD, &drop] {
        repo.refused(1, command).has("--sign KEY");
    }
}

#[test]
fn a_pull_request_that_takes_a_rule_out_of_force_says_so() {
    let repo = TestRepo::new();
    repo.ok(ADD);
    repo.commit();
    repo.sh("git checkout -qb work");
    repo.ok("learn rule-drop cents --by lead");
    repo.commit();
    repo.ok("verify --base main").has("[WARN] guidance").has("no longer holds");
}

#[test]
fn checked_rules_whose_wordings_share_a_slug_both_hold() {
    let repo = TestRepo::new();
    repo.write("rule.sh", "");
    for (rule, check) in [("PHP 8 では型を書く", "a.sh"), ("PHP 8 では浮動小数を使わない", "b.sh")]
    {
        repo.ok(&format!(
            "learn rule-add '{rule}' --by lead --check 'sh {check}' --rule-file rule.sh"
        ));
    }
    with_task(&repo);
    repo.ok("workflow context SHOP-1").has("sh a.sh").has("sh b.sh");
}

#[test]
fn a_hard_constraint_that_is_approved_on_the_page_binds_the_next_task() {
    let repo = TestRepo::with_finding();
    repo.write("cents.sh", "");
    let created = repo.ok(&format!(
        "learn proposal-create --by agent --finding {} --rule 'Use cents' --scope src --check 'sh cents.sh' \
         --reason 'All prices' --engine ci --rule-file cents.sh --critical-incident 'A cent was lost' --format json",
        super::finding_id(1)
    ));
    let view = format!("proposal?id={}", created.json()["id"].as_str().unwrap());
    let [_, approved] = crate::desk::server::Page::serve(&repo, "", &[]).fill_in(&view, "");
    assert!(approved.contains("approved.\""), "{approved}");
    with_task(&repo);
    repo.ok("workflow context SHOP-1").has("checked by `sh cents.sh`");
}
