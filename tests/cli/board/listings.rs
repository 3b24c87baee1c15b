use super::{ARCHIVE, each, library, library_with, listed};

#[test]
fn piped_output_is_markdown_with_cards_in_natural_order() {
    let repo = library();
    repo.ok("board card create LIB-9 --lane READY --title Nine --brief x");
    insta::assert_snapshot!(repo.ok("board render --lanes ready,blocked --limit 2").stdout, @r"
    ## READY (3)

    | Ticket | Status | Domain | Assignee | Updated | Summary |
    | --- | --- | --- | --- | --- | --- |
    | LIB-1 | Selected | Gebühren | ann | 2025-11-04T10:30:00+00:00 | Fees skip weekends \| holidays |
    | LIB-9 |  |  |  | 2026-01-05T10:00:00+00:00 | Nine |

    And 1 more.

    ## BLOCKED (0)

    No cards.
    ");
}

#[test]
fn filters_ignore_case_and_must_all_match() {
    let repo = library();
    assert_eq!(listed(&repo, "render --domain GEBÜHR --search weekend"), ["LIB-1"]);
    assert_eq!(listed(&repo, "render --search lib-1"), ["LIB-1", "LIB-10"]);
    assert_eq!(listed(&repo, "render --search 'print receipts'"), ["LIB-3"]);
    assert!(listed(&repo, "render --domain mail --assignee ann").is_empty());
}

#[test]
fn an_unknown_lane_is_refused() {
    let repo = library();
    repo.refused(1, "board render --lanes READY,LATER").has("no lane LATER");
    repo.refused(1, "board lane LATER").has("BACKLOG, READY");
}

#[test]
fn an_unreadable_card_is_named_and_hides_no_other() {
    let repo = library();
    repo.replace("todo/cards/LIB-3.md", "** 1", "** high");
    for (command, shown) in [("render", "LIB-10"), ("next-pull", "LIB-10"), ("summary", "Total: 3")]
    {
        let run = repo.refused(1, &format!("board {command}"));
        run.has(shown).has("ERROR: todo/cards/LIB-3.md:4: Priority");
    }
    let run = repo.refused(1, "board lane READY --format json");
    assert_eq!(each(&run, "cards", "id"), ["LIB-1", "LIB-10"]);
    assert_eq!(each(&run, "unreadable", "file"), ["todo/cards/LIB-3.md"]);
    repo.ok("board next-pull --claim --by ann").has("LIB-10").has("WARNING: todo/cards/LIB-3.md");
}

#[test]
fn next_pull_leaves_out_what_is_blocked() {
    let repo = library_with(ARCHIVE);
    assert_eq!(listed(&repo, "next-pull"), ["LIB-10", "LIB-1"]);
    repo.ok("board card archive LIB-1");
    assert_eq!(listed(&repo, "next-pull"), ["LIB-3", "LIB-10"]);
    repo.ok("board card move LIB-10 --to BLOCKED");
    repo.ok("board card update LIB-3 --depends-on LIB-99")
        .has("WARNING: LIB-3: it depends on LIB-99");
    assert!(listed(&repo, "next-pull").is_empty());
}

#[test]
fn without_an_archive_a_card_in_verify_is_finished() {
    let repo = library();
    repo.replace("todo/cards/LIB-1.md", "READY", "VERIFY");
    repo.ok("board next-pull --claim --by ann").has("LIB-3");
    repo.ok("board next-pull --claim --by ann").has("LIB-10");
    repo.refused(2, "board next-pull --claim --by ann");
}

#[test]
fn the_summary_shows_limits_and_claims() {
    let repo = library_with(r#""wipLimits": {"READY": 1, "DOING,VERIFY": 1}"#);
    insta::assert_snapshot!(repo.ok("board summary").stdout, @"
    # Board LIB

    - BACKLOG: 1
    - READY: 2
    - DOING: 1
    - VERIFY: 0
    - BLOCKED: 0
    - DONE: 0

    Total: 4, done: 4

    ## WIP limits

    - READY: 2 of 1, over the limit
    - DOING,VERIFY: 1 of 1, ok

    ## Claims

    - LIB-2: bob until 2026-01-09T08:00:00+00:00
    ");
}

#[test]
#[ignore = "needs util-linux's script for a terminal"]
fn a_terminal_gets_columns_that_fit() {
    use unicode_width::UnicodeWidthStr;
    let repo = library();
    for width in [20, 45, 80, 200] {
        let command = format!("stty cols {width} rows 50; NO_COLOR=1 $AGENT_LOOP board render");
        let screen = repo.sh(&format!("script -qec '{command}' /dev/null"));
        assert!(screen.contains("蔵書") && screen.contains("@bob"), "{screen}");
        assert_eq!(screen.contains('│'), width > 20, "{screen}");
        assert!(screen.lines().all(|line| line.width() <= width), "{width}:\n{screen}");
    }
}
