//! `init scaffold`.

use super::*;

#[test]
fn a_fresh_clone_of_any_scaffold_verifies_strictly() {
    for options in ["", "--prefix SHOP", "--enforce", "--prefix SHOP --enforce"] {
        let repo = TestRepo::new();
        repo.refused(0, &format!("init scaffold {options} --dry-run")).has("[DRY-RUN]");
        repo.ok(&format!("init scaffold {options}"));
        repo.refused(0, &format!("init scaffold {options}")).lacks("[CREATE]");
        repo.commit();
        repo.sh("git clone -q . ../fresh");
        repo.ok("-C ../fresh verify --strict");
        assert_eq!(repo.exists("todo/cards/DEMO-1.md"), !options.contains("SHOP"));
    }
}

#[test]
fn a_board_with_another_prefix_gets_no_demo_card() {
    let repo = project("");
    repo.refused(0, "init scaffold");
    repo.refused(1, "init scaffold --prefix SHOP").has("already has the prefix T");
}

#[test]
fn a_legacy_board_is_not_hidden() {
    let repo = TestRepo::new();
    repo.write("todo/jira/OLD-1.md", "# OLD-1: Old\n\n- **Lane:** BACKLOG\n");
    repo.ok("init scaffold");
    assert_eq!(repo.ok("board summary --format json").json()["totalCards"], 1);
}

#[test]
fn enforce_adds_its_keys_to_existing_settings() {
    let repo = TestRepo::new();
    repo.write(
        ".agent-loop/init.json",
        r#"{"team": "x", "policy": {"approvals": "human", "mode": "advise", "follow_board": false}}"#,
    );
    repo.ok("init scaffold --enforce");
    assert_eq!(
        repo.read_json(".agent-loop/init.json").to_string(),
        r#"{"team":"x","policy":{"approvals":"human","follow_board":false}}"#
    );
}

#[test]
fn a_dry_run_flag_with_a_value_is_refused() {
    TestRepo::new().refused(2, "init scaffold --dry-run=1");
}
