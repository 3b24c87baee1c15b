use serde_json::{Value, json};

use super::{Records, constraint, finding_id, in_root, merged, rule_id};
use crate::support::TestRepo;

fn faults(repo: &TestRepo) -> String {
    repo.refused(1, "learn validate").stdout
}

#[test]
fn every_fault_is_reported_once() {
    let repo = TestRepo::with_finding();
    repo.finding(2, "validated", json!({"confidence": "sure", "evidence": [{"commit": "abc"}]}));
    repo.write(&in_root("findings/validated/finding.2026-01-02.003.json"), "<<<<<<< HEAD\n");
    repo.rule(1, "approved", json!({"source_findings": [finding_id(3)], "boundary": " "}));
    repo.write(&in_root("history/decisions.jsonl"), "\n{oops\n");
    repo.manifest("idle", json!({"validation_commands": []}));
    insta::assert_snapshot!(faults(&repo).replace(&in_root(""), ""), @r"
    [FAIL] findings/validated/finding.2026-01-02.002.json: `evidence.0.type` is missing
    [FAIL] findings/validated/finding.2026-01-02.002.json: `confidence` must be one of low, medium, high
    [FAIL] findings/validated/finding.2026-01-02.003.json: has merge conflict markers; resolve the conflict in that file, then run this again
    [FAIL] proposals/approved/proposal.2026-01-03.001.json: `boundary` must be text that is not blank
    [FAIL] history/decisions.jsonl:2: is not a JSON object
    [FAIL] constraints/active/constraint.idle.json: `validation_commands` of the constraint constraint.idle is empty or blank; fill it in, or remove the manifest
    [FAIL] infra/doc/agent-learning has 6 faults
    ");
    let report = repo.run("learn validate --format json").exits(1).json();
    assert_eq!((&report["ok"], &report["faults"][4]["line"]), (&json!(false), &json!(2)));
    repo.run("verify").exits(1).has("learning root");
}

#[test]
fn each_broken_finding_names_its_field() {
    let repo = TestRepo::with_finding();
    for (changes, field) in [
        (json!({"id": "finding.1"}), "`id`"),
        (json!({"task_id": "shop7"}), "`task_id`"),
        (json!({"created_at": "2026-01-02T09:00:00.5Z"}), "`created_at`"),
        (json!({"created_at": "2026-02-30T09:00:00Z"}), "`created_at`"),
        (json!({"scope": "src"}), "`scope`"),
        (json!({"observation": "Rounding."}), "`observation`"),
        (json!({"validated_conclusion": " Rounding. "}), "`validated_conclusion`"),
        (json!({"validation_status": "unverified"}), "`validation_status`"),
        (json!({"status": "archived"}), "another `status`"),
        (json!({"evidence": []}), "`evidence`"),
        (json!({"evidence": [{"type": "commit"}]}), "`evidence.0.commit`"),
        (
            json!({"evidence": [{"type": "file_reference", "path": "a", "line": 0}]}),
            "`evidence.0.line`",
        ),
        (json!({"evidence": [{"type": "agent_history_reference"}]}), "`evidence.0.ctx_session_id`"),
        (json!({"classification": "CREATE_SKILL"}), "`validation_case`"),
        (json!({"pattern_key": "money"}), "`pattern_key`"),
        (json!({"conflicts_with": [finding_id(1)]}), "`conflicts_with`"),
        (json!({"target_package": "Acme"}), "`target_package`"),
    ] {
        repo.finding(1, "validated", changes.clone());
        assert!(faults(&repo).contains(field), "{changes}");
    }
}

#[test]
fn each_broken_proposal_names_its_field() {
    let repo = TestRepo::with_finding();
    repo.finding(2, "candidate", json!({}));
    let hard = |changes: Value| json!({"target_type": "constraint", "critical_incident": true, "constraint": merged(constraint(), changes)});
    for (changes, field) in [
        (json!({"source_findings": [finding_id(9)]}), "does not exist"),
        (json!({"source_findings": [finding_id(2)]}), "only a validated finding"),
        (json!({"action": "REPLACE"}), "`old`"),
        (json!({"action": "REJECT"}), "`status`"),
        (json!({"approved_by": null}), "`approved_by`"),
        (json!({"validation": []}), "`validation`"),
        (json!({"scope": ["src"]}), "`scope_justification`"),
        (json!({"learning_decision": "IGNORE"}), "`learning_decision`"),
        (json!({"learning_decision": "CREATE_SKILL", "target_type": "skill"}), "`overlap_check`"),
        (json!({"changes": [1, 2]}), "`changes`"),
        (json!({"constraint": null}), "`constraint`"),
        (json!({"target_type": "constraint", "constraint": constraint()}), "two findings"),
        (hard(json!({"engine": "phpstan"})), "`constraint.validation_commands`"),
        (hard(json!({"engine": "phpcs"})), "`constraint.target_rule_path`"),
        (hard(json!({"false_positive_risk": "high"})), "`false_positive_risk_justification`"),
    ] {
        repo.rule(1, "approved", changes.clone());
        assert!(faults(&repo).contains(field), "{changes}");
    }
}

#[test]
fn records_of_later_releases_are_accepted() {
    let repo = TestRepo::new();
    let id = "finding.2026-01-02.0a9fe1";
    repo.finding(
        1,
        "validated",
        json!({"id": id, "task_id": "fix-the-cart", "target_package": "acme/shop"}),
    );
    let later = merged(
        constraint(),
        json!({"engine": "phpstan", "target_rule_path": "phpstan/Cents.php", "validation_commands": ["phpstan"]}),
    );
    repo.rule(1, "approved", json!({"source_findings": [id], "target_type": "constraint", "constraint": later, "critical_incident": true}));
    repo.write(&in_root("history/reanchored-proposals.jsonl"), "anything\n");
    repo.sh("mkdir .agent-loop && mv infra/doc/agent-learning .agent-loop/learning && rm -r infra");
    repo.ok("learn validate").has(".agent-loop/learning is valid: 1 finding, 1 proposal");
}

#[test]
fn a_root_with_rules_but_no_findings_folder_is_valid_with_a_warning() {
    let repo = TestRepo::new();
    repo.rule(1, "approved", json!({}));
    repo.ok("learn validate").has("[WARN]").has("were not checked");
    repo.ok("learn dream").has("guidance_lineage_incomplete");
}

#[test]
fn a_project_with_its_own_templates_is_no_root() {
    let repo = TestRepo::new();
    repo.write("templates/page.twig", "");
    repo.refused(1, "learn validate").has("no learning root");
    repo.refused(1, "learn validate --root .").has("no learning root");
}

#[test]
fn a_stored_credential_fails_or_warns_and_is_never_repeated() {
    let repo = TestRepo::with_finding();
    repo.finding(1, "validated", json!({"observation": "It ran with token=hunter2"}));
    repo.refused(1, "learn validate").has("credential").lacks("hunter2");
    for newly_caught in [
        json!({"observation": "It ran with DB_PASSWORD=hunter2"}),
        json!({"observation": "It ran with\npassword: hunter2"}),
        json!({"login": {"password": "hunter2"}}),
    ] {
        repo.finding(1, "validated", newly_caught);
        repo.ok("learn validate").has("[WARN]").lacks("hunter2");
    }
    repo.finding(1, "validated", json!({"observation": "Token::parse() fails if $token === null"}));
    repo.ok("learn validate").lacks("[WARN]");
}

#[test]
fn events_must_be_unique_and_paired() {
    let repo = TestRepo::with_finding();
    repo.outcome(&rule_id(1), "memory", 1, "helpful");
    repo.ok("learn validate").has("1 selection, 1 guidance outcome");
    let first = repo.lines("outcomes").remove(0);
    repo.add_line(
        "outcomes",
        merged(first.clone(), json!({"id": "guidance-outcome.2026-01-05.002"})),
    );
    repo.add_line("outcomes", merged(first, json!({"compilation_id": "other"})));
    let faults = faults(&repo);
    for expected in [
        "outcomes.jsonl:2",
        "has an earlier event",
        "is an earlier line's too",
        "has no selection event",
    ] {
        assert!(faults.contains(expected), "{expected}\n{faults}");
    }
}

#[test]
fn records_saved_on_windows_are_read_and_keep_their_form() {
    let repo = TestRepo::with_finding();
    let path = repo.rule(1, "candidate", json!({"note": "Größe"}));
    repo.write(&path, format!("\u{FEFF}{}", repo.read(&path).replace('\n', "\r\n")));
    repo.ok(&format!("learn proposal-approve {} --by lead", rule_id(1)));
    let moved = repo.read(&path.replace("candidate", "approved"));
    assert!(moved.starts_with("\u{FEFF}{\r\n") && moved.contains("Größe"), "{moved}");
}

#[test]
fn a_file_that_is_no_log_gives_a_bounded_list_of_faults() {
    let repo = TestRepo::with_finding();
    repo.write(&in_root("history/outcomes.jsonl"), "x\n".repeat(50_000));
    repo.run("learn validate")
        .exits(1)
        .has("outcomes.jsonl:1001: and the lines")
        .has("1001 faults");
}

#[test]
fn what_would_keep_a_rule_from_every_task_is_warned_of() {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({"tags": "money"}));
    repo.manifest("a", json!({"scope": ["src/**/*.php"]}));
    repo.manifest("b", json!({"status": "Active"}));
    repo.manifest("c", json!({"scope": ["*"], "tags": null}));
    let run = repo.ok("learn validate");
    run.has("`tags` is no list").has("in place of src/**/*.php").has("exactly `active`");
    run.lacks("constraint.c.json");
}

#[test]
fn a_bad_task_id_pattern_names_its_file() {
    let repo = TestRepo::with_finding();
    repo.write(&in_root("config.json"), r#"{"task_id_pattern": "SHOP"}"#);
    repo.refused(1, "learn list").has("config.json").has("delimiters");
}

#[test]
fn a_time_may_have_a_space_for_its_t() {
    let repo = TestRepo::with_finding();
    repo.finding(1, "validated", json!({"created_at": "2026-01-02 09:00:00Z"}));
    repo.rule(1, "approved", json!({"approved_at": "2026-01-02 12:00:00+01:00"}));
    let metrics = &repo.ok("learn dream --format json").json()["metrics"];
    assert_eq!(metrics["median_finding_to_decision_hours"], 2);
    repo.finding(1, "validated", json!({"created_at": "2026-01-02 09:00:00"}));
    assert!(faults(&repo).contains("`created_at` must be a time with its zone"));
}

#[test]
fn every_field_of_the_wrong_type_is_named_and_its_value_is_not() {
    let repo = TestRepo::new();
    let changes = json!({"scope": "hunter2", "confidence": "hunter2", "evidence": [{}]});
    repo.finding(1, "validated", changes);
    repo.refused(1, "learn validate")
        .has("`scope` must be a list")
        .has("`confidence` must be one of low, medium, high")
        .has("`evidence.0.type` is missing")
        .has("3 faults")
        .lacks("hunter2");
}
