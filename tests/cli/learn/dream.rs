use serde_json::{Value, json};

use super::{Records, constraint, finding_id, in_root, rule_id};
use crate::support::TestRepo;

/// Each open decision as `TYPE guidance id`, sorted.
fn decisions(repo: &TestRepo, options: &str) -> Vec<String> {
    let report = repo.ok(&format!("learn dream --format json {options}")).json();
    let line = |d: &Value| {
        format!("{} {}", d["type"].as_str().unwrap(), d["guidance_id"].as_str().unwrap())
    };
    let mut all: Vec<_> = report["decisions"].as_array().unwrap().iter().map(line).collect();
    all.sort();
    all
}

fn with_history(tier: &str, changes: Value, verdicts: &[&str]) -> TestRepo {
    let repo = TestRepo::with_finding();
    repo.rule(
        1,
        "applied",
        super::merged(json!({"target_type": tier.replace("constraint", "skill")}), changes),
    );
    for (verdict, task) in verdicts.iter().zip(1..) {
        repo.outcome(&rule_id(1), tier, task, verdict);
    }
    repo
}

#[test]
fn thresholds_decide_between_promotion_retirement_and_nothing() {
    let procedure = json!({"new": "Step 1: count cents."});
    let checkable = json!({
        "objectively_detectable": true, "repetitive_manual_review": true, "false_positive_risk": "low",
        "fixtures": ["a.php"], "constraint_candidate": constraint(), "critical_incident": true,
    });
    for (tier, changes, verdicts, expected) in [
        ("memory", &procedure, &["helpful", "helpful", "unknown"][..], Some("skill")),
        ("memory", &procedure, &["helpful", "helpful"], None),
        ("memory", &procedure, &["helpful", "helpful", "harmful"], None),
        ("memory", &json!({}), &["helpful", "helpful", "helpful"], None),
        ("skill", &checkable, &["helpful", "helpful", "unknown"], Some("constraint")),
        ("memory", &json!({}), &["irrelevant", "not_used", "unknown"], Some("memory")),
        ("memory", &json!({}), &["irrelevant", "not_used", "helpful"], None),
        ("constraint", &json!({}), &["not_used", "not_used", "not_used"], None),
    ] {
        let repo = with_history(tier, changes.clone(), verdicts);
        repo.ok("learn guidance-evaluate --write-candidates").has("eligible=");
        let written = repo.candidates().first().map(|candidate| candidate["target_type"].clone());
        assert_eq!(written, expected.map(Value::from), "{tier} {verdicts:?}");
        repo.ok("learn validate");
    }
}

#[test]
fn a_rejected_decision_returns_only_with_new_evidence_and_an_approved_one_never() {
    let repo = with_history("memory", json!({}), &["not_used"; 3]);
    let decide = |how: &str| {
        assert_eq!(decisions(&repo, "--write-candidates").len(), 1);
        assert!(decisions(&repo, "--write-candidates").is_empty());
        repo.ok(&format!("learn proposal-{how} {} --by lead", repo.candidates()[0]["id"]));
        assert!(decisions(&repo, "--write-candidates").is_empty());
    };
    decide("reject --reason Needed");
    repo.outcome(&rule_id(1), "memory", 4, "not_used");
    decide("approve");
    repo.outcome(&rule_id(1), "memory", 5, "not_used");
    assert!(decisions(&repo, "--write-candidates").is_empty() && repo.candidates().is_empty());
}

#[test]
fn a_decision_that_the_php_tool_recorded_stays_suppressed() {
    let repo = with_history("memory", json!({}), &["not_used"; 3]);
    let origin = json!({
        "decision_type": "STALE_CANDIDATE", "guidance_id": rule_id(1), "source_tier": "memory",
        "target_tier": null, "decision_key": "another key",
    });
    repo.rule(2, "rejected", json!({"evolution_decision": origin}));
    assert!(decisions(&repo, "").is_empty());
}

#[test]
fn only_findings_that_hold_form_a_group() {
    let repo = TestRepo::with_finding();
    repo.finding(2, "candidate", json!({}));
    repo.finding(3, "invalidated", json!({}));
    assert!(decisions(&repo, "").is_empty());
    repo.finding(4, "validated", json!({}));
    assert_eq!(
        decisions(&repo, "--write-candidates"),
        ["PROMOTION_CANDIDATE finding-group.src/Cart"]
    );
    assert_eq!(repo.candidates()[0]["source_findings"], json!([finding_id(1), finding_id(4)]));
}

#[test]
fn replacements_and_conflicts_all_become_valid_candidates() {
    let repo = TestRepo::with_finding();
    let pattern = json!({"pattern_key": "cart.tax", "task_id": "SHOP-9"});
    repo.finding(2, "validated", pattern.clone());
    repo.finding(
        3,
        "validated",
        super::merged(pattern, json!({"conflicts_with": [finding_id(2)]})),
    );
    repo.finding(4, "invalidated", json!({"contradicts_proposal_id": rule_id(1)}));
    repo.rule(1, "applied", json!({"target": "Money"}));
    repo.rule(2, "approved", json!({"target": "Money", "action": "REPLACE", "old": "Rule\n 1."}));
    repo.rule(3, "approved", json!({"target": "Tax", "pattern_key": "cart.tax"}));
    repo.rule(
        4,
        "approved",
        json!({"target": "Tax", "pattern_key": "cart.tax", "conflicts_with": [rule_id(3)]}),
    );
    repo.rule(5, "approved", json!({"target_type": "skill", "new": "Rule 3."}));
    insta::assert_snapshot!(decisions(&repo, "--write-candidates").join("\n"), @r"
    CONFLICT conflict.duplicate.proposal.2026-01-03.003.proposal.2026-01-03.005
    CONFLICT conflict.finding.cart.tax
    CONFLICT conflict.lineage.proposal.2026-01-03.001.finding.2026-01-02.004
    CONFLICT conflict.proposal.proposal.2026-01-03.003.proposal.2026-01-03.004
    REPLACEMENT_CANDIDATE proposal.2026-01-03.001
    ");
    assert_eq!(repo.candidates().len(), 5);
    repo.ok("learn validate");
}

#[test]
fn a_decision_that_makes_no_valid_proposal_stops_no_other() {
    let repo = with_history(
        "memory",
        json!({"action": "DELETE", "old": "Floats.", "new": null}),
        &["not_used"; 3],
    );
    repo.finding(2, "validated", json!({}));
    repo.ok("learn dream --write-candidates").has("[SKIP]").has("[CREATE]");
    assert_eq!(repo.candidates().len(), 1);
}

#[test]
fn a_dry_run_writes_only_the_report_which_is_what_json_prints() {
    let repo = with_history("memory", json!({}), &["not_used", "not_used", "unknown"]);
    let run = repo.ok("learn dream --write-candidates --dry-run --report out/dream.json --format json --review-horizon-days 2");
    assert_eq!(repo.read("out/dream.json"), run.stdout);
    assert!(repo.candidates().is_empty());
    run.has("finding_review_horizon_exceeded").has("outcome_unknown");
    assert_eq!(run.json()["metrics"]["median_finding_to_decision_hours"], 48);
}

#[test]
fn projections_go_stale_with_a_record_but_not_with_line_ends() {
    let repo = TestRepo::with_finding();
    let rule = repo.rule(1, "approved", json!({}));
    repo.refused(0, "learn history-rebuild --dry-run");
    repo.refused(1, "learn history-status");
    repo.ok("learn history-rebuild");
    for path in [&rule, &in_root("history/projection-manifest.json")] {
        repo.replace(path, "\n", "\r\n");
    }
    repo.refused(0, "learn history-status");
    repo.replace(&rule, "Rule 1.", "Rule one.");
    repo.refused(1, "learn history-status").has("history-rebuild");
}

#[test]
fn groups_about_different_files_get_different_targets() {
    let repo = TestRepo::new();
    for (number, file) in (1..).zip(["src/A.php", "src/A.php", "src/B.php", "src/B.php"]) {
        repo.finding(number, "validated", json!({"scope": [file]}));
    }
    repo.ok("learn dream --write-candidates");
    let candidates = repo.candidates();
    assert_ne!(candidates[0]["target"], candidates[1]["target"]);
}
