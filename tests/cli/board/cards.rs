use serde_json::json;

use super::{ARCHIVE, card, library, library_with, listed};
use crate::support::{NOW, TestRepo};

const FIRST: &str = "todo/cards/LIB-1.md";

#[test]
fn create_takes_the_next_id_and_every_field() {
    let repo = library();
    repo.ok("board card create --title Renew --lane ready --status New --domain Loans \
        --assignee cy --summary Online --next Sketch --validation 'make test' --priority -1 \
        --wave Spring --depends-on lib-1,LIB-2 --depends-on LIB-1 --external-issue github:7 \
        --brief '- one\n- two' --handoff Ask")
        .has("create LIB-11");
    insta::assert_snapshot!(repo.read("todo/cards/LIB-11.md"), @"
    # LIB-11: Renew

    - **Ticket:** LIB-11
    - **Lane:** READY
    - **Status:** New
    - **Domain:** Loans
    - **Assignee:** cy
    - **Created:** 2026-01-05T10:00:00+00:00
    - **Updated:** 2026-01-05T10:00:00+00:00
    - **Summary:** Online
    - **Next:** Sketch
    - **Validation:** make test
    - **Priority:** -1
    - **Wave:** Spring
    - **Depends on:** LIB-1, LIB-2
    - **External issue:** github:7
    - **Format version:** 1

    ## Handoff / Context
    Ask

    ## Agent Task Brief
    - one
    - two
    ");
    repo.ok("board verify");
}

#[test]
fn create_refuses_an_id_that_is_used_archived_or_foreign_even_in_a_dry_run() {
    let repo = library_with(ARCHIVE);
    repo.ok("board card archive LIB-10");
    for dry in ["", "--dry-run"] {
        repo.refused(3, &format!("board card create LIB-1 {dry}")).has(FIRST);
        repo.refused(3, &format!("board card create LIB-10 {dry}")).has("todo/done/LIB-10.md");
        repo.refused(1, &format!("board card create SHOP-1 {dry}")).has("start with LIB-");
    }
    repo.refused(0, "board card create --dry-run").has("LIB-11");
    repo.ok("board card create").has("LIB-11");
}

#[test]
fn create_and_restore_hide_no_card_of_a_legacy_board() {
    let repo = library_with(ARCHIVE);
    repo.sh("mv todo/cards todo/jira");
    repo.ok("board card create --title New");
    repo.ok("board card archive LIB-2");
    repo.ok("board card restore LIB-2");
    assert!(!repo.exists("todo/cards"));
    assert_eq!(listed(&repo, "render").len(), 5);
}

#[test]
fn update_keeps_prose_plain_bullets_and_unknown_parts() {
    let repo = library();
    let before = repo.read(FIRST);
    let run = repo.ok("board card update LIB-1 --assignee cy --status Selected --format json");
    assert_eq!(run.json()["changedFields"], json!(["assignee"]));
    assert_eq!(run.json()["newRevision"], card(&repo, "LIB-1")["revision"]);
    let expected = before.replace("** ann", "** cy").replace("04.11.2025 10:30:00", NOW);
    assert_eq!(repo.read(FIRST), expected);
}

#[test]
fn update_does_not_copy_a_brief_that_lies_in_another_section() {
    let repo = library();
    repo.replace("todo/cards/LIB-10.md", "####", "## Notes\n####");
    repo.ok("board card update LIB-10 --wave 1");
    assert_eq!(repo.read("todo/cards/LIB-10.md").matches("Search by title").count(), 1);
    assert_eq!(
        card(&repo, "LIB-10")["taskBrief"],
        "#### LIB-10: Search\nSearch by title and author."
    );
}

#[test]
fn an_empty_value_clears_a_field() {
    let repo = library();
    repo.ok("board card update LIB-1 --assignee= --priority '' --handoff= --brief=")
        .has("WARNING: LIB-1: a card in READY needs its Agent Task Brief");
    let text = repo.read(FIRST);
    assert!(text.ends_with("- ask about the cap\n\n## Links\nThe fee table.\n"), "{text}");
    assert!(!text.contains("Assignee") && !text.contains("Priority"), "{text}");
    repo.ok("board card update LIB-3 --depends-on=");
    assert_eq!(card(&repo, "LIB-3")["dependsOn"], json!([]));
}

#[test]
fn a_value_that_the_format_cannot_hold_is_refused() {
    let repo = library();
    for (option, field) in [
        ("--title 'a\n- **Lane:** DOING'", "title"),
        ("--brief 'a\n## Notes\nb'", "taskBrief"),
        ("--handoff '```\nopen'", "handoffNotes"),
        ("--summary '\x1b[2J'", "summary"),
        (&format!("--status {}", "x".repeat(257)), "status"),
    ] {
        for command in ["update LIB-1", "create"] {
            let run = repo.refused(1, &format!("board card {command} {option} --format json"));
            assert_eq!(run.json()["field"], field);
        }
    }
}

#[test]
fn mistakes_in_the_command_line_exit_1_in_the_format_asked_for() {
    let repo = library();
    for mistake in [
        "summary --colour=red",
        "summary --root=",
        "card move LIB-1 --to=",
        "card update LIB-1 --wave a --wave b",
        "card update LIB-1 --depends-on later",
        "card update LIB-1 --expected-revision abc",
        "card claim LIB-1 --by ann --expires someday",
        "card show ../LIB-1",
        "next-pull --by ann",
    ] {
        repo.refused(1, &format!("board {mistake}"));
        let run = repo.refused(1, &format!("board {mistake} --format json"));
        assert_eq!(run.json()["exception"], "ValidationException", "{mistake}");
    }
}

#[test]
fn a_stale_revision_is_a_conflict() {
    let repo = library();
    let old = card(&repo, "LIB-1")["revision"].as_str().unwrap().to_uppercase();
    let update =
        format!("board card update LIB-1 --wave 1 --expected-revision {old} --format json");
    let foreseen = repo.refused(0, &format!("{update} --dry-run")).json();
    assert_eq!(repo.ok(&update).json()["newRevision"], foreseen["newRevision"]);
    let conflict = repo.refused(3, &update).json();
    assert_eq!(conflict["type"], "conflict-error");
    assert_eq!(conflict["actualRevision"], foreseen["newRevision"]);
}

#[test]
fn a_move_needs_a_transition_and_warns_of_what_it_breaks() {
    let repo = library_with(r#""wipLimits": {"DOING,VERIFY": 1}"#);
    repo.refused(1, "board card move LIB-3 --to DOING").has("it can go to READY");
    repo.ok("board card move LIB-3 --to READY").has("WARNING: LIB-3: a card in READY needs");
    repo.ok("board card move LIB-2 --to VERIFY --actor bob").lacks("WARNING");
    repo.ok("board card move LIB-2 --to DOING --actor ann").has("LIB-2 is claimed by bob");
    repo.ok("board card move LIB-1 --to DOING").has("holds 2 cards, over its WIP limit of 1");
}

#[test]
fn a_card_can_leave_a_lane_that_no_longer_exists() {
    let repo = library();
    repo.replace(FIRST, "READY", "SOMEDAY");
    repo.ok("board render").has("WARNING: LIB-1 is left out");
    repo.ok("board card move LIB-1 --to READY");
    repo.ok("board verify");
}

#[test]
fn archive_works_with_a_relative_root_and_keeps_the_bytes() {
    library().refused(5, "board card archive LIB-1").has("archiveDirectory");
    let repo = library_with(ARCHIVE);
    let before = repo.read(FIRST);
    repo.run_in("todo", "board card archive LIB-1 --root ..").exits(0);
    assert_eq!(repo.read("todo/done/LIB-1.md"), before);
    repo.refused(2, "board card show LIB-1").has("card restore LIB-1");
    repo.write(FIRST, &before);
    repo.refused(3, "board card restore LIB-1");
    repo.refused(3, "board card archive LIB-1");
}

#[test]
fn extension_fields_are_always_an_object() {
    let repo = library();
    assert_eq!(card(&repo, "LIB-1")["extensionFields"], json!({"Branch": "North"}));
    assert_eq!(card(&repo, "LIB-2")["extensionFields"], json!({}));
}

#[test]
#[cfg(unix)]
fn links_are_neither_read_nor_written_through() {
    let repo = library();
    repo.sh(
        "mv todo/cards/LIB-1.md ../outside.md && ln -s ../../../outside.md todo/cards/LIB-1.md",
    );
    for command in ["card show LIB-1", "card update LIB-1 --wave 1", "render"] {
        repo.refused(1, &format!("board {command}")).has("symbolic link").lacks("Fees");
    }
    repo.sh("mv todo/cards ../cards && ln -s ../../cards todo/cards");
    repo.refused(1, "board card create").has("symbolic link");
}

#[test]
fn a_board_works_outside_git_and_in_the_later_layout() {
    let repo = TestRepo::without_git();
    repo.write(".agent-loop/todo/board.md", "- **Project prefix:** OPS\n");
    repo.ok("board card create").lacks("WARNING");
    repo.ok("board card claim OPS-1 --by ann --root .agent-loop");
    assert_eq!(card(&repo, "OPS-1")["sourceFile"], "todo/cards/OPS-1.md");
    assert!(repo.read(".agent-loop/todo/cards/OPS-1.md").contains("ann|"));
}

#[test]
fn the_id_of_a_task_whose_card_is_gone_is_not_given_out_again() {
    let repo = library();
    repo.write(".agent-loop/contracts/LIB-40/receipt.json", "{}");
    assert_eq!(repo.ok("board card create --format json").json()["card"], "LIB-41");
}

#[test]
fn a_card_that_reaches_done_is_released_counted_and_never_pulled() {
    let repo = library();
    repo.ok("board card create LIB-50 --lane VERIFY --priority 1");
    repo.ok("board card claim LIB-50 --by ann");
    let done = || repo.ok("board summary --format json").json()["doneCount"].as_u64().unwrap();
    let before = done();
    repo.ok("board card move LIB-50 --to DONE --actor ann");
    assert!(repo.ok("board card show LIB-50 --format json").json()["card"]["claim"].is_null());
    assert_eq!(done(), before + 1);
    repo.ok("board next-pull").lacks("LIB-50");
}

#[test]
fn an_error_has_its_kind() {
    let repo = library();
    repo.write("todo/cards/LIB-60.md", "# No lane\n");
    for (command, code, kind) in [
        ("card show LIB-99", 2, "not_found"),
        ("card show LIB-60", 1, "damaged"),
        ("card create LIB-1", 3, "conflict"),
        ("card move LIB-1 --to NOWHERE", 1, "invalid"),
        ("card archive LIB-1", 5, "settings"),
        ("external-sync --provider-command no-such-program", 6, "external"),
    ] {
        let error = repo.refused(code, &format!("board {command} --format json")).json();
        assert_eq!(error["kind"], kind, "{command}");
    }
}

#[test]
fn a_card_takes_no_credential() {
    let run = library().run("board card create --title APP_SECRET=9f8e7d6c5b4a");
    run.exits(1).has("looks like a credential").lacks("9f8e7d6c5b4a");
}
