use serde_json::json;

use super::{Records, finding_id, in_root, rule_id};
use crate::support::{NOW, TestRepo};

fn step(command: &str, rest: &str) -> String {
    format!("learn proposal-{command} {} --by lead {rest}", rule_id(1))
}

fn stored(repo: &TestRepo, status: &str) -> serde_json::Value {
    repo.read_json(&in_root(&format!("proposals/{status}/{}.json", rule_id(1))))
}

#[test]
fn approval_moves_the_file_keeps_its_keys_and_is_logged() {
    let repo = TestRepo::with_finding();
    let path = repo.rule(1, "candidate", json!({"team_note": {"z": 1, "a": 2}}));
    let keys =
        |record: serde_json::Value| record.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let before = keys(repo.read_json(&path));
    repo.ok(&format!("learn proposal-approve {path} --by lead"));
    assert!(!repo.exists(&path));
    assert_eq!(stored(&repo, "approved")["approved_at"], NOW);
    assert_eq!(keys(stored(&repo, "approved")), before);
    assert_eq!(repo.lines("decisions")[0]["approved_by"], "lead");
    assert_eq!(repo.read(&in_root("history/.gitattributes")), "*.jsonl merge=union\n");
    repo.refused(1, &step("approve", "")).has("is approved");
}

#[test]
fn a_transition_needs_a_name_spelled_out() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "candidate", json!({}));
    repo.sh("git config user.name someone");
    repo.refused(2, &format!("learn proposal-approve {}", rule_id(1))).has("--by");
    repo.refused(2, &format!("learn finding-transition {} archived", finding_id(1))).has("--by");
}

#[test]
fn an_agent_may_not_decide_where_approvals_are_human() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "candidate", json!({}));
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "human"}}"#);
    let (agent, before) = ([("AI_AGENT", "1")], repo.files());
    let archive = format!("learn finding-transition {} archived --by lead", finding_id(1));
    for command in [step("approve", ""), step("reject", "--reason no"), archive] {
        repo.run_with(&command, &agent).exits(1).has("only a person");
    }
    assert_eq!(repo.files(), before);
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "named"}}"#);
    repo.run_with(&step("approve", ""), &agent).exits(0).has("[WARN]");
    assert_eq!(stored(&repo, "approved")["approval_agent_markers"], json!(["AI_AGENT"]));
}

#[test]
fn a_transition_that_leaves_a_fault_changes_nothing_and_one_that_mends_it_passes() {
    let repo = TestRepo::with_finding();
    repo.finding(2, "candidate", json!({}));
    repo.rule(1, "candidate", json!({"source_findings": [finding_id(2)]}));
    repo.refused(1, &step("approve", "")).has("nothing was changed");
    repo.ok(&format!("learn finding-transition {} validated --by lead", finding_id(2)));
    repo.ok(&step("approve", ""));
    repo.refused(1, &format!("learn finding-transition {} superseded --by lead", finding_id(2)));
}

#[test]
fn an_older_candidate_does_not_override_a_newer_approval() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "candidate", json!({"target": "Money"}));
    repo.rule(2, "approved", json!({"target": "Money"}));
    repo.rule(3, "candidate", json!({"target": "Money"}));
    repo.refused(1, &step("approve", "")).has(&rule_id(2));
    repo.ok(&format!("learn proposal-approve {} --by lead", rule_id(3))).has("gets no briefing");
}

#[test]
fn closing_keeps_the_reason_and_records_who_and_when() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "candidate", json!({}));
    repo.refused(1, &step("acknowledge", "--reason Seen"));
    repo.refused(1, &step("reject", "--reason 'DB_PASSWORD=hunter2'")).lacks("hunter2");
    repo.ok(&step("reject", "--reason 'Too broad'"));
    let record = stored(&repo, "rejected");
    let fields =
        ["reason", "rejected_reason", "rejected_by", "rejected_at"].map(|key| &record[key]);
    assert_eq!(fields, ["Cents matter.", "Too broad", "lead", NOW]);
    assert_eq!(repo.lines("rejected-proposals")[0]["reason"], "Too broad");
}

#[test]
fn a_clone_without_the_history_can_mark_a_rule_applied() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({}));
    repo.ok(&step("mark-applied", "--commit abc"));
    let statuses: Vec<_> =
        repo.lines("decisions").iter().map(|line| line["status"].clone()).collect();
    assert_eq!(statuses, ["approved", "applied"]);
    repo.ok("learn validate");
}

#[test]
fn a_target_is_checked_when_marked_and_only_warned_of_later() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({"action": "REPLACE", "old": "Use floats."}));
    for (content, fault) in
        [("Other.", "lacks the proposal's wording"), ("Rule 1. Use floats.", "old wording")]
    {
        repo.write("docs/money.md", content);
        repo.refused(1, &step("mark-applied", "--commit abc --target-file docs/money.md"))
            .has(fault);
    }
    repo.write("docs/money.md", "Rule\n1.\n");
    repo.write("../outside.md", "Rule 1.");
    for (target, fault) in
        [("docs/money.md", "target_content_hash"), ("../outside.md", "no file in the project")]
    {
        repo.write(
            "proof.json",
            json!({"target_source_ref": target, "target_content_hash": "00"}).to_string(),
        );
        repo.refused(1, &step("mark-applied", "--commit abc --validation proof.json")).has(fault);
    }
    repo.ok(&step("mark-applied", "--commit abc --target-file docs/money.md"));
    repo.write("docs/money.md", "Rule\r\n1.\r\n");
    repo.ok("learn validate").lacks("[WARN]");
    repo.append("docs/money.md", "More.");
    repo.ok("learn validate").has("[WARN]").has("docs/money.md");
}

#[test]
fn a_root_with_its_own_task_ids_can_transition() {
    let repo = TestRepo::new();
    repo.finding(1, "validated", json!({"task_id": "shop7"}));
    repo.rule(1, "candidate", json!({}));
    repo.refused(1, &step("approve", ""));
    repo.refused(1, &step("approve", "--task-id-pattern shop")).has("delimiters");
    repo.ok(&step("approve", r"--task-id-pattern '/^SHOP\d+$/i'"));
    repo.write(&in_root("config.json"), r##"{"task_id_pattern": "#^shop[0-9]+$#"}"##);
    repo.ok(&step("mark-applied", "--commit abc"));
}

#[test]
fn parallel_approvals_lose_nothing() {
    let repo = TestRepo::with_finding();
    let approve = |number| {
        repo.rule(number, "candidate", json!({}));
        repo.command(&format!("learn proposal-approve {} --by lead", rule_id(number)))
    };
    let commands: Vec<_> = (1..=6).map(approve).collect();
    let start = |mut command: std::process::Command| {
        command.stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut child in commands.into_iter().map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(repo.lines("decisions").len(), 6);
}
