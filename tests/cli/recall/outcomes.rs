use serde_json::{Value, json};

use super::compile;
use crate::learn::{Records, in_root, rule_id};
use crate::support::TestRepo;

const DRAFT: &str = "out/recall-log.draft.json";
const LOG: &str = "recall log-outcome --by ann --commit abc";

/// Rule 1 is selected, and rule 2 is not.
fn briefed() -> TestRepo {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({}));
    repo.rule(2, "approved", json!({"scope": ["lib"], "scope_justification": "Prices too."}));
    compile(&repo, "--file src");
    repo
}

#[test]
fn a_draft_is_logged_once() {
    let repo = briefed();
    repo.ok(&format!("{LOG} {DRAFT} --outcome '{}=harmful: Broke yen'", rule_id(1)));
    assert_eq!(repo.lines("recall-selections").len(), 2);
    let outcome = &repo.lines("outcomes")[0];
    assert_eq!([&outcome["outcome"], &outcome["comment"]], ["harmful", "Broke yen"]);
    repo.refused(1, &format!("{LOG} {DRAFT}")).has("logged already");
    repo.ok("learn validate");
}

#[test]
fn the_draft_defaults_to_that_of_the_one_open_task() {
    let repo = briefed();
    repo.refused(1, LOG).has("no task is open");
    for task in ["SHOP-1", "SHOP-2"] {
        repo.ok(&format!("workflow start {task} --by ann --file src"));
    }
    repo.refused(1, LOG).has("SHOP-1, SHOP-2");
    repo.ok(&format!("{LOG} --task SHOP-2"));
    repo.ok("session close SHOP-2 --status dropped");
    repo.ok(LOG).has("compilation.SHOP-1.");
}

#[test]
fn an_unsound_draft_appends_nothing() {
    let repo = briefed();
    for (pointer, value, fault) in [
        ("/guidance_outcomes", json!([]), "has no outcome"),
        ("/guidance_outcomes/0/outcome", json!("great"), "great"),
        ("/guidance_outcomes/0/guidance_id", json!(rule_id(2)), "an outcome too many"),
        ("/guidance_outcomes/0/comment", json!("with DB_PASSWORD=hunter2"), "credential"),
        ("/evaluated_guidance/0/guidance_type", json!("skill"), "is of type memory"),
        ("/evaluated_guidance/0/eligible", json!(false), "not eligible"),
        ("/evaluated_guidance/1/guidance_id", json!("gone"), "no current rule"),
        ("/evaluated_guidance/1/exclusion_reason", Value::Null, "exclusion_reason"),
    ] {
        let mut draft = repo.read_json(DRAFT);
        *draft.pointer_mut(pointer).unwrap() = value;
        repo.write("draft.json", draft.to_string());
        repo.refused(1, &format!("{LOG} draft.json")).has(fault).lacks("hunter2");
    }
    repo.refused(1, &format!("{LOG} {DRAFT} --outcome {}=helpful", rule_id(2)))
        .has("was not selected");
    repo.write(&in_root("history/recall-selections.jsonl"), "{oops\n");
    repo.refused(1, &format!("{LOG} {DRAFT}")).has("recall-selections.jsonl:1");
}

#[test]
fn a_draft_of_the_older_form_is_checked_like_any_other() {
    let repo = briefed();
    let write = |helpful: &[String], comment: &str| {
        let draft = json!({"task_id": "SHOP-1", "guidance_used": [rule_id(1)], "helpful": helpful, "comment": comment});
        repo.write("draft.json", draft.to_string());
    };
    let command = format!("{LOG} draft.json");
    write(&[], "");
    repo.refused(1, &command).has("exactly one");
    write(&[rule_id(1)], "token=hunter2");
    repo.refused(1, &command).has("credential");
    write(&[rule_id(1)], "");
    repo.ok(&command).has("outcome.2026-01-05.");
    repo.refused(1, &command).has("logged already");
    repo.ok("learn validate");
}

#[test]
fn a_log_with_no_final_newline_keeps_its_records_apart() {
    let repo = briefed();
    repo.outcome(&rule_id(1), "memory", 7, "helpful");
    repo.replace(&in_root("history/outcomes.jsonl"), "\n", "");
    repo.ok(&format!("{LOG} {DRAFT}"));
    assert_eq!(repo.lines("outcomes").len(), 2);
}

fn log_on_two_branches_and_merge(repo: &TestRepo) {
    for branch in ["one", "two"] {
        repo.sh(&format!("git checkout -q -b {branch} main"));
        compile(repo, "--file src");
        repo.ok(&format!("{LOG} {DRAFT}"));
        repo.commit();
    }
    repo.sh("git merge -q --no-edit one");
}

#[test]
fn the_logs_of_two_branches_merge_and_still_refuse_a_repeat() {
    let repo = briefed();
    repo.write(".gitignore", "out\n");
    repo.commit();
    log_on_two_branches_and_merge(&repo);
    repo.ok("learn validate").has("4 selections, 2 guidance outcomes");
    repo.refused(1, &format!("{LOG} {DRAFT}")).has("logged already");
}

#[test]
fn a_full_log_goes_on_in_a_new_file_that_branches_can_share() {
    let repo = briefed();
    repo.outcome(&rule_id(1), "memory", 7, "harmful");
    let first = in_root("history/outcomes.jsonl");
    repo.replace(&first, "}\n", &format!("{}}}\n", " ".repeat(8 << 20)));
    repo.write(&in_root("history/.gitattributes"), "*.jsonl merge=union\n");
    repo.write(".gitignore", "out\n");
    repo.commit();
    let full = repo.read(&first);
    log_on_two_branches_and_merge(&repo);
    assert!(repo.read(&first) == full);
    assert_eq!(repo.lines("outcomes.002").len(), 2);
    repo.ok("learn validate").has("3 guidance outcomes");
    repo.refused(1, &format!("{LOG} {DRAFT}")).has("logged already");
    assert_eq!(compile(&repo, "--file src")["outcome_stats"][rule_id(1)]["selected_count"], 3);
}

#[test]
fn a_log_that_is_too_large_is_told_to_be_split_and_not_shortened() {
    let repo = briefed();
    repo.outcome(&rule_id(1), "memory", 7, "helpful");
    let log = in_root("history/outcomes.jsonl");
    repo.write(&in_root("history/outcomes.02.jsonl"), repo.read(&log));
    std::fs::File::create(repo.path(&log)).unwrap().set_len(65 << 20).unwrap();
    repo.run(&format!("{LOG} {DRAFT}")).exits(1).has("outcomes.jsonl").has(".002.jsonl");
    std::fs::remove_file(repo.path(&log)).unwrap();
    repo.ok(&format!("{LOG} {DRAFT}"));
    assert_eq!(repo.lines("outcomes.02").len(), 2);
}

#[test]
fn finish_logs_only_the_rules_that_were_selected() {
    let repo = briefed();
    repo.commit();
    repo.ok("workflow plan SHOP-1 --by ann --goal Fix --file src --validation true");
    repo.ok("workflow approve SHOP-1 --by lead");
    repo.write("src/A.php", "<?php\n");
    repo.ok(&format!(
        "workflow finish SHOP-1 --by ann --learning none --outcome {}=helpful",
        rule_id(1)
    ));
    assert_eq!(repo.lines("recall-selections").len(), 1);
    repo.ok("learn validate");
}
