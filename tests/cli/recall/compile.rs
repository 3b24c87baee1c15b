use serde_json::json;

use super::{COMPILE, compile};
use crate::learn::{Records, in_root, rule_id};
use crate::support::TestRepo;

#[test]
fn with_no_learning_root_the_briefing_is_short() {
    let repo = TestRepo::new();
    repo.ok("recall compile --task=SHOP-1 --description 'Round totals' --file src")
        .has("[ACTION REQUIRED]");
    let briefing = repo.read("recall/SHOP-1/system.md");
    assert!(briefing.len() < 2000 && briefing.contains("No approved rule"), "{briefing}");
    assert!(!repo.exists("infra"));
}

#[test]
fn rules_are_selected_by_scope_and_tag_however_the_files_are_spelled() {
    let repo = TestRepo::new();
    repo.rule(1, "approved", json!({"scope": ["src/"]}));
    repo.rule(2, "applied", json!({"scope": ["lib"], "tags": ["mail"]}));
    repo.rule(3, "approved", json!({"scope": []}));
    repo.rule(4, "candidate", json!({"scope": []}));
    for (options, selected) in [
        ("", &[3][..]),
        ("--file src", &[1, 3]),
        ("--file ./src/A.php", &[1, 3]),
        ("--file 'src/**/*.php'", &[1, 3]),
        ("--file srcs/A.php --tag mai", &[3]),
        ("--tag mail", &[2, 3]),
        ("--file '*'", &[1, 2, 3]),
        ("--file /", &[1, 2, 3]),
    ] {
        let expected: Vec<_> = selected.iter().copied().map(rule_id).collect();
        assert_eq!(compile(&repo, options)["selected_guidance"], json!(expected), "{options}");
    }
}

#[test]
fn paths_typed_in_a_subfolder_are_stored_from_the_top() {
    let repo = TestRepo::new();
    repo.write("src/Cart/Total.php", "");
    repo.run_in("src", "recall compile --task SHOP-1 --file Cart").exits(0);
    assert_eq!(repo.read_json("recall/SHOP-1/meta.json")["task_files"], json!(["src/Cart"]));
}

#[test]
fn equal_inputs_give_equal_bytes_in_any_clone() {
    let [one, two] = [("\n", "2026-01-05T10:00:00Z"), ("\r\n", "2027-01-05T10:00:00Z")].map(
        |(line_end, now)| {
            let repo = TestRepo::new();
            repo.replace(&repo.rule(1, "approved", json!({})), "\n", line_end);
            repo.write(
                "brief.json",
                json!({"id": "SHOP-1", "files": [repo.path("src")]}).to_string(),
            );
            let brief = repo.path("brief.json");
            let command = format!("{COMPILE} --task-brief {}", brief.display());
            repo.run_with(&command, &[("AGENT_LOOP_NOW", now)]).exits(0);
            repo.read_json("out/meta.json")
        },
    );
    assert_eq!(one["selected_guidance"], json!([rule_id(1)]));
    assert_eq!(one["output_hashes"], two["output_hashes"]);
    assert_ne!(one["compilation_id"], two["compilation_id"]);
}

#[test]
fn the_plan_requires_a_constraint_unless_its_command_is_about_other_files() {
    let repo = TestRepo::new();
    repo.manifest("a", json!({"validation_commands": ["make check", "php -l src/Cart/B.php"]}));
    repo.manifest("off", json!({"status": "disabled"}));
    let report = repo.ok(&format!("{COMPILE} --file src/Cart/A.php --format json")).json();
    assert_eq!(report["selected_constraints"][0]["commands"], json!(["make check"]));
    insta::assert_snapshot!(repo.read("out/validation-plan.md"), @r"
    # Validation plan for SHOP-1

    ## Hard constraints: ci

    Rules: `a`

    ```bash
    make check
    ```

    ## Set aside

    Not required: these check only PHP files that this task cannot touch.

    - `php -l src/Cart/B.php`

    ## Where the constraints come from

    - proposal.2026-01-03.050
    ");
}

#[test]
fn outcomes_are_counted_and_only_harm_warns() {
    let repo = TestRepo::new();
    repo.rule(1, "approved", json!({}));
    repo.outcome(&rule_id(1), "memory", 7, "harmful");
    repo.outcome(&rule_id(1), "memory", 8, "irrelevant");
    let id = [rule_id(1)];
    repo.add_line("outcomes", json!({"task_id": "SHOP-9", "guidance_used": id, "helpful": id, "result": "violation_detected"}));
    let meta = compile(&repo, "--file src");
    assert_eq!(meta["warnings"], json!([format!("{} was HARMFUL in SHOP-7", rule_id(1))]));
    assert_eq!(
        meta["outcome_stats"][rule_id(1)],
        json!({"selected_count": 3, "helpful_count": 1, "irrelevant_count": 1, "harmful_count": 1, "violation_detected_count": 1})
    );
}

#[test]
fn user_text_forges_no_section() {
    let repo = TestRepo::new();
    repo.rule(1, "approved", json!({"target": "a\n## Forged", "new": "```\n## Forged"}));
    compile(&repo, "--file src --description 'b\n## Forged'");
    let briefing = repo.read("out/system.md");
    assert_eq!(briefing.matches("\n## Forged").count(), 1);
    assert!(
        briefing.contains("````text\n```\n## Forged\n(Limit: Prices only.)\n````"),
        "{briefing}"
    );
}

#[test]
fn the_memory_at_the_top_is_read_beside_the_standard_root() {
    let repo = TestRepo::with_finding();
    repo.write("MEMORY.md", "Deploy on weekdays.\n");
    compile(&repo, "");
    assert!(repo.read("out/system.md").contains("Deploy on weekdays."));
    repo.write(&in_root("MEMORY.md"), "Tag releases.\n");
    compile(&repo, "");
    assert!(!repo.read("out/system.md").contains("Deploy on weekdays."));
}

#[test]
fn explain_gives_the_reason_for_each_rule() {
    let repo = TestRepo::new();
    repo.rule(1, "approved", json!({}));
    repo.rule(2, "approved", json!({"scope": ["lib"], "tags": ["mail"]}));
    repo.rule(3, "approved", json!({"scope": ["lib"], "tags": ["tax"]}));
    repo.refused(1, "recall explain SHOP-1").has("neither a brief nor a briefing");
    repo.ok("recall compile --task SHOP-1 --file src/Cart/A.php --tag mail");
    repo.manifest("off", json!({"status": "disabled"}));
    repo.rule(4, "approved", json!({"scope": ["*"]}));
    insta::assert_snapshot!(repo.refused(0, "recall explain SHOP-1").stdout, @r"
    Task SHOP-1
    Files: src/Cart/A.php
    Tags: mail
    [OK] proposal.2026-01-03.001 is selected: its scope src/Cart overlaps src/Cart/A.php
    [OK] proposal.2026-01-03.002 is selected: it shares the tag mail
    [OK] proposal.2026-01-03.004 is selected: it holds everywhere
    [SKIP] constraint.off is not selected: its scope src/Cart overlaps src/Cart/A.php, but it is inactive
    [SKIP] proposal.2026-01-03.003 is not selected: its scope lib overlaps none of the task's files, and the task has none of its tags (tax)
    [WARN] The compiled briefing is older, and has other rules than these.
    ");
}
