use serde_json::{Value, json};

use super::{Records, constraint, in_root, merged, rule_id};
use crate::support::TestRepo;

const MANIFEST: &str = "constraints/active/constraint.cart.cents.json";

fn with_constraint(status: &str, changes: Value) -> TestRepo {
    let repo = TestRepo::with_finding();
    let constraint = merged(constraint(), changes);
    repo.rule(
        1,
        status,
        json!({"target_type": "constraint", "critical_incident": true, "constraint": constraint}),
    );
    let proof = json!({
        "generated_files": ["tools/check.sh"], "tests": ["true"], "content_hashes": {"a": "b"},
        "validation_result": {"exit_code": 0}, "registration_file": "tools/check.sh", "commit": "abc",
    });
    repo.write("proof.json", proof.to_string());
    repo
}

fn whole_loop() -> String {
    format!(
        "learn constraint-loop {} --by lead --commit abc --validation proof.json --approve-candidate",
        rule_id(1)
    )
}

#[test]
fn a_loop_that_fails_late_keeps_no_earlier_step() {
    let repo = with_constraint("candidate", json!({}));
    repo.refused(1, &whole_loop()).has("tools/check.sh");
    repo.write("tools/check.sh", "true\n");
    repo.refused(1, &whole_loop().replace("--approve-candidate", "")).has("still a candidate");
    repo.ok(&whole_loop());
    assert!(repo.exists(&in_root(&format!("proposals/applied/{}.json", rule_id(1)))));
    assert_eq!(repo.read_json(&in_root(MANIFEST))["status"], "active");
    repo.refused(1, &whole_loop()).has("--overwrite");
    repo.ok(&(whole_loop() + " --overwrite"));
    assert_eq!(repo.lines("decisions").len(), 2);
}

#[test]
fn a_retired_constraint_is_not_enforced_and_its_outcomes_block_nothing() {
    let repo = with_constraint("candidate", json!({}));
    repo.write("tools/check.sh", "true\n");
    repo.ok(&whole_loop());
    repo.outcome("constraint.cart.cents", "constraint", 1, "harmful");
    repo.ok("learn dream").has("STALE_CANDIDATE constraint.cart.cents");
    repo.ok(&format!("learn proposal-retire {} --by lead --reason Noisy", rule_id(1)));
    let compile = "recall compile --task A-1 --file src --format json";
    assert_eq!(repo.ok(compile).json()["selected_constraints"], json!([]));
    repo.ok("learn dream").lacks("STALE_CANDIDATE");
    repo.sh(&format!("rm {}", in_root(MANIFEST)));
    repo.ok(compile);
}

#[test]
fn a_constraint_is_not_marked_applied_on_thin_evidence() {
    let repo = with_constraint("approved", json!({}));
    let mark = format!("learn proposal-mark-applied {} --by lead --commit abc", rule_id(1));
    repo.refused(1, &mark).has("generated_files");
    repo.ok(&(mark + " --validation proof.json"));
}

#[test]
fn a_record_leads_no_read_or_write_out_of_its_folder() {
    let changes = json!({"rule_id": "../../../x", "example_rule_paths": ["../private.txt", "tools/check.sh"]});
    let repo = with_constraint("approved", changes);
    repo.write("../private.txt", "private");
    repo.write("tools/check.sh", "true\n");
    repo.ok(&format!("learn constraint-export {} --output-dir package", rule_id(1)));
    let examples = &repo.read_json("package/examples.json")["examples"];
    assert_eq!([&examples[0]["content"], &examples[1]["content"]], ["", "true\n"]);
    repo.ok(&format!("learn constraint-activate --proposal {}.json", rule_id(1)));
    assert!(repo.exists(&in_root("constraints/active/constraint...-..-..-x.json")));
}

#[test]
fn a_constraint_that_was_only_activated_can_be_retired() {
    let repo = with_constraint("approved", json!({}));
    repo.write("tools/check.sh", "true\n");
    repo.ok(&format!("learn constraint-activate {}", rule_id(1)));
    repo.ok(&format!("learn proposal-retire {} --by lead --reason Noisy", rule_id(1)));
    assert_eq!(repo.read_json(&in_root(MANIFEST))["status"], "retired");
    repo.ok("learn validate");
}

#[test]
fn an_output_replaces_an_earlier_one_and_no_other_file() {
    let repo = TestRepo::with_finding();
    repo.write("tools/check.sh", "true\n");
    let hard =
        json!({"target_type": "constraint", "critical_incident": true, "constraint": constraint()});
    repo.rule(1, "approved", hard);
    let id = rule_id(1);
    for (command, file) in [
        ("learn prepare SHOP-1 --output a/notes.md".to_owned(), "a/notes.md"),
        ("learn dream --report a/composer.json".to_owned(), "a/composer.json"),
        (format!("learn constraint-activate {id} --overwrite --output a/b.json"), "a/b.json"),
        (format!("learn constraint-export {id} --output-dir b"), "b/examples.json"),
        (format!("learn constraint-export {id} --output-dir c"), "c/generation-prompt.md"),
        ("recall compile --task SHOP-1 --output-dir d".to_owned(), "d/meta.json"),
        ("recall compile --task SHOP-1 --output-dir e".to_owned(), "e/system.md"),
    ] {
        repo.write(file, r#"{"name": "mine"}"#);
        repo.refused(1, &command).has(file);
        repo.sh(&format!("rm {file}"));
        repo.ok(&command);
        repo.ok(&command);
    }
}
