use serde_json::json;

use super::{COMPILE, compile};
use crate::learn::{Records, in_root, rule_id};
use crate::support::TestRepo;

/// Something done to a root that has rule 1, and the words that then name the trouble.
type Trouble = (fn(&TestRepo), &'static str);

fn briefed() -> TestRepo {
    let repo = TestRepo::with_finding();
    repo.rule(1, "approved", json!({}));
    compile(&repo, "--file src");
    repo
}

fn reject(repo: &TestRepo, changes: serde_json::Value) {
    repo.rule(2, "rejected", changes);
    repo.add_line("rejected-proposals", json!({"proposal_id": rule_id(2), "reason": "Too broad"}));
}

#[test]
fn a_contradiction_blocks_and_leaves_no_old_briefing() {
    let troubles: [Trouble; 8] = [
        (
            |repo| repo.manifest("old", json!({"status": "superseded"})),
            "constraint.old is superseded",
        ),
        (|repo| repo.outcome("gone", "memory", 1, "helpful"), "unknown rules: gone"),
        (
            |repo| drop(repo.rule(1, "approved", json!({"status": "retired"}))),
            "not approved or applied",
        ),
        (
            |repo| {
                drop(repo.rule(
                    2,
                    "approved",
                    json!({"target_type": "constraint", "validation": []}),
                ))
            },
            "no validation",
        ),
        (|repo| drop(repo.rule(2, "applied", json!({"target": "Subject 1"}))), "the same target"),
        (|repo| drop(repo.rule(2, "applied", json!({"new": " Rule 1.\n"}))), "the same wording"),
        (|repo| reject(repo, json!({"target": "Subject 1"})), "which was rejected"),
        (|repo| drop(repo.rule(2, "retired", json!({"target": "Subject 1"}))), "which was retired"),
    ];
    for (cause, reason) in troubles {
        let repo = briefed();
        cause(&repo);
        repo.run(&format!("{COMPILE} --file src"))
            .exits(1)
            .has("BLOCKED:")
            .has(reason)
            .has("hint:");
        assert_eq!(repo.sh("ls out"), "meta.json\n", "{reason}");
        assert_eq!(repo.read_json("out/meta.json")["blocked"], true);
    }
}

#[test]
fn a_blocked_briefing_fails_verify_and_review() {
    let repo = briefed();
    repo.ok("workflow plan SHOP-1 --by ann --goal Fix --file src --validation true");
    repo.ok("workflow approve SHOP-1 --by lead");
    repo.manifest("old", json!({"status": "superseded"}));
    repo.run("recall compile --task SHOP-1 --file src").exits(1);
    repo.run("verify").exits(1).has("blocked");
    repo.run("review blindspots SHOP-1").exits(1);
}

#[test]
fn a_rule_that_refines_a_rejected_one_passes_with_a_warning() {
    let repo = briefed();
    repo.rule(1, "approved", json!({"pattern_key": "cart.cents"}));
    reject(&repo, json!({"target": "Subject 1", "pattern_key": "cart.cents"}));
    assert_eq!(compile(&repo, "--file src")["selected_rejections"], json!([rule_id(2)]));
    assert!(repo.read("out/system.md").contains("Too broad"));
}

#[test]
fn a_corrupt_record_is_named_in_or_out_of_scope_and_fails_verify() {
    let troubles: [Trouble; 6] = [
        (|repo| repo.write(&in_root("proposals/applied/cut.json"), "{\"id\":"), "cut.json"),
        (|repo| drop(repo.rule(2, "approved", json!({"scope": "src"}))), "002.json"),
        (|repo| repo.write(&in_root("history/outcomes.jsonl"), "\n{oops\n"), "outcomes.jsonl:2"),
        (
            |repo| repo.write(&in_root("history/rejected-proposals.jsonl"), "[]\n"),
            "rejected-proposals.jsonl:1",
        ),
        (|repo| repo.manifest("a", json!({"engine": "phpstan"})), "runs its engine"),
        (|repo| repo.manifest("a", json!({"schema_version": "2.0"})), "schema_version"),
    ];
    for (cause, name) in troubles {
        let repo = briefed();
        cause(&repo);
        repo.refused(1, &format!("{COMPILE} --file docs")).has("Error:").has(name);
        repo.run("verify").exits(1).has(name);
    }
}

#[test]
fn an_emptied_record_is_named_too() {
    let repo = briefed();
    repo.write(&in_root("proposals/approved/empty.json"), "");
    repo.ok(COMPILE).has("[WARN] proposals/approved/empty.json");
}

#[test]
fn rejecting_a_repeat_or_the_deletion_of_a_rule_leaves_that_rule_in_briefings() {
    let repo = briefed();
    repo.rule(2, "candidate", json!({"target": "Subject 1", "new": "Rule 1."}));
    let deletion =
        json!({"target": "Subject 1", "action": "DELETE", "old": "Rule 1.", "new": null});
    repo.rule(3, "candidate", deletion);
    for number in [2, 3] {
        repo.ok(&format!("learn proposal-reject {} --by lead --reason No", rule_id(number)));
    }
    let meta = compile(&repo, "--file src");
    assert_eq!(meta["selected_guidance"], json!([rule_id(1)]));
    assert_eq!(meta["selected_rejections"], json!([rule_id(3)]));
}

#[test]
fn a_rule_can_be_replaced_again_and_again_in_either_order() {
    let repo = briefed();
    let step = |step: &str, number| {
        repo.ok(&format!("learn proposal-{step} {} --by lead", rule_id(number)))
    };
    let retire = |number| {
        step("mark-applied --commit abc", number);
        step("retire --reason Replaced", number);
    };
    for number in [2, 3] {
        let old = format!("Rule {}.", number - 1);
        repo.rule(
            number,
            "candidate",
            json!({"target": "Subject 1", "action": "REPLACE", "old": old}),
        );
    }
    step("approve", 2).has(&format!("Next: agent-loop learn rule-drop {}", rule_id(1)));
    retire(1);
    assert_eq!(compile(&repo, "--file src")["selected_guidance"], json!([rule_id(2)]));
    retire(2);
    step("approve", 3).lacks("[WARN]");
    assert_eq!(compile(&repo, "--file src")["selected_guidance"], json!([rule_id(3)]));
}

#[test]
fn retiring_one_of_two_rules_with_one_target_lifts_the_block() {
    let repo = briefed();
    repo.rule(2, "applied", json!({"target": "Subject 1"}));
    repo.run(&format!("{COMPILE} --file src")).exits(1).has("drop one");
    repo.ok(&format!("learn proposal-retire {} --by lead --reason Twice", rule_id(2)));
    compile(&repo, "--file src");
}
