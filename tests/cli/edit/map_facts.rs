//! What the map adds to a briefing.

use super::*;

const COMPILE: &str = "recall compile --task T-1 --map-index .agent-map/php-symbols.json";

fn mapped() -> TestRepo {
    let repo = library();
    repo.ok("map build");
    repo
}

#[test]
fn one_target_gives_a_plan_and_a_key_and_two_give_none() {
    let repo = mapped();
    repo.ok(&format!("{COMPILE} --target Loan::fee"));
    let meta = repo.read_json("recall/T-1/meta.json");
    let key_hash = meta["output_hashes"]["verification-key.json"].as_str().unwrap();
    assert_eq!(meta["verification_key_sha256"], format!("sha256:{key_hash}"));
    let scope = &repo.read_json("recall/T-1/recall.bundle.json")["effective_scope"];
    assert_eq!(scope["derived_files"], json!(["src/Desk.php", LOAN, "tests/LoanTest.php"]));

    repo.ok(&format!("{COMPILE} --target Loan::fee --target shout"));
    assert_eq!(repo.read("recall/T-1/system.md").matches("## Edit context").count(), 2);
    assert!(!repo.exists("recall/T-1/verification-key.json"));
}

#[test]
fn equal_inputs_give_equal_files() {
    let repo = mapped();
    let hashes = || {
        repo.ok(&format!("{COMPILE} --target Loan::fee --file src --edit-focus max"));
        repo.read_json("recall/T-1/meta.json")["output_hashes"].clone()
    };
    assert_eq!(hashes(), hashes());
}

#[test]
fn a_constraint_on_a_callers_file_is_selected_and_checked() {
    let repo = library();
    let manifest = json!({
        "schema_version": "1.0", "id": "constraint.desk", "engine": "test", "rule_identifier": "desk.polite",
        "source_proposal": "proposal.1", "status": "active", "scope": ["src/Desk.php"],
        "validation_commands": ["true"],
    });
    repo.write("rules/constraints/active/desk.json", manifest.to_string());
    repo.ok("edit Loan::fee --task T-1 --recall-root rules -- x");
    assert!(repo.read(&in_bundle("prompt.md")).contains("keeps to the rule `desk.polite`"));
    repo.ok("edit Loan::fee --task T-1 --recall-root rules --focus max -- x");
    assert!(!repo.read(&in_bundle("prompt.md")).contains("desk.polite"));
}

#[test]
fn a_search_adds_leads_and_selects_no_guidance() {
    let repo = mapped();
    repo.ok(&format!(
        "{COMPILE} --description 'strtoupper text' --map-search-index s --map-search-limit 1"
    ));
    let briefing = repo.read("recall/T-1/system.md");
    assert!(briefing.contains("- `Library\\shout` at `src/functions.php:5`\n\n"), "{briefing}");
    assert_eq!(
        repo.read_json("recall/T-1/recall.bundle.json")["effective_scope"]["files"],
        json!([])
    );
}

#[test]
fn map_facts_need_a_map_and_a_real_target() {
    let repo = library();
    repo.refused(1, "recall compile --task T-1 --target Loan::fee").has("--map-index");
    repo.refused(1, "recall compile --task T-1 --map-search-index s").has("--map-index");
    repo.refused(1, COMPILE).has("there is no map");
    repo.ok("map build");
    repo.refused(1, &format!("{COMPILE} --target Loan::fe")).has(r"Library\Loan::fee");
}

#[test]
fn files_bring_their_symbols_outside_callers_and_tests() {
    let repo = mapped();
    repo.ok(&format!("{COMPILE} --file {LOAN}"));
    let briefing = repo.read("recall/T-1/system.md");
    let section = briefing.split("## ").find(|section| section.starts_with("Navigation"));
    insta::assert_snapshot!(section.unwrap(), @r"
    Navigation

    In the scope:

    - `Library\Loan` at `src/Loan.php:5`
    - `Library\Loan::__construct` at `src/Loan.php:7`
    - `Library\Loan::fee` at `src/Loan.php:12`
    - `Library\Loan::isLate` at `src/Loan.php:17`
    - `Library\ShortLoan` at `src/Loan.php:23`

    Callers outside it:

    - `Library\Desk::takeBack` at `src/Desk.php:15` calls `Library\Loan::fee`, `Library\Loan::isLate`

    Likely tests:

    - `tests/LoanTest.php`
    ");
}

#[test]
fn an_approval_uses_the_map_if_there_is_one_and_outlives_a_bad_one() {
    let approve = |repo: &TestRepo| {
        repo.ok(&format!("workflow plan T-1 --by ann --goal Fees --file {LOAN} --validation true"));
        repo.ok("workflow approve T-1 --by bob");
        repo.read("recall/T-1/system.md")
    };
    assert!(approve(&mapped()).contains(r"`Library\Desk::takeBack` at `src/Desk.php:15`"));
    let (without, broken) = (library(), library());
    assert!(!approve(&without).contains("## Navigation") && !without.exists(".agent-map"));
    broken.write(".agent-map/php-symbols.json", "not a map");
    assert!(approve(&broken).contains("is not a map index"));
}
