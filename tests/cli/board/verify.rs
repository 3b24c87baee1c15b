use super::{each, library, library_with};

#[test]
fn every_rule_is_reported_in_order() {
    let repo = library_with(
        r#""archiveDirectory": "todo/done", "wipLimits": {"READY": 1},
           "transitions": {"BACKLOG": ["READY"]}, "statusToLane": {"DOING": ["Busy"]},
           "requiredFieldsByLane": {"BACKLOG": ["wave", "taskBrief", "colour"]}"#,
    );
    for (name, text) in [
        ("cards/LIB-4", "No lane"),
        ("cards/LIB-5", "- **Lane:** READY\n- **lane:** DOING"),
        ("cards/LIB-6", "- **Ticket:** LIB-1\n- **Lane:** READY"),
        ("cards/LIB-7", "- **Ticket:** X-7\n- **Lane:** LATER\n- **Created:** soon"),
        (
            "cards/LIB-8",
            "- **Lane:** READY\n- **Depends on:** the vendor, LIB-99\n- **Format version:** 0",
        ),
        ("done/LIB-10", ""),
        ("jira/LIB-20", ""),
    ] {
        repo.write(&format!("todo/{name}.md"), text);
    }
    repo.replace("todo/cards/LIB-2.md", "expires=2026", "expires=2025");
    repo.append("todo/cards/LIB-2.md", "- **Format version:** 2\n");
    repo.replace("todo/board.md", "LIB", "OLD");
    repo.write("TODO.md", "Nothing.");
    let run = repo.refused(4, "board verify --format json");
    let [cards, codes, severities] =
        ["cardId", "code", "severity"].map(|key| each(&run, "violations", key));
    let rows = cards.iter().zip(codes).zip(severities).map(|((a, b), c)| format!("{a} {b} {c}"));
    insta::assert_snapshot!(rows.collect::<Vec<_>>().join("\n"), @"
    - malformed-metadata error
    - duplicate-metadata-field error
    LIB-1 duplicate-card-id error
    LIB-2 invalid-status-lane-mapping error
    LIB-2 invalid-claim error
    LIB-2 invalid-transition-state warning
    LIB-2 incompatible-format-version error
    LIB-3 missing-required-field error
    LIB-3 missing-task-brief error
    X-7 invalid-filename error
    X-7 invalid-project-prefix error
    X-7 unsupported-lane error
    X-7 invalid-timestamp error
    LIB-8 unclear-dependency warning
    LIB-8 stale-format-version warning
    LIB-8 unknown-dependency error
    - invalid-wip-count error
    - source-directory-ambiguity warning
    LIB-10 archive-conflict error
    - board-metadata-inconsistency error
    - board-metadata-inconsistency error
    ");
}

#[test]
fn cycles_are_found_and_diamonds_are_none() {
    let repo = library();
    repo.ok("board card update LIB-2 --depends-on LIB-1");
    repo.ok("board card update LIB-10 --depends-on LIB-2,LIB-3").lacks("WARNING");
    repo.ok("board verify");
    let ring = "LIB-1 -> LIB-10 -> LIB-2 -> LIB-1";
    repo.ok("board card update LIB-1 --depends-on LIB-10").has(ring);
    repo.refused(4, "board verify").has("[ERROR] dependency-cycle").has(ring);
    repo.ok("board card update LIB-1 --depends-on LIB-1").has("LIB-1 -> LIB-1");
}

#[test]
fn a_large_board_with_one_long_cycle_is_verified() {
    let repo = library();
    for number in 100..600 {
        let next = if number == 599 { 100 } else { number + 1 };
        let text = format!("- **Lane:** BACKLOG\n- **Depends on:** LIB-{next}\n");
        repo.write(&format!("todo/cards/LIB-{number}.md"), text);
    }
    let run = repo.run("board verify --format json");
    assert_eq!(each(run.exits(4), "violations", "cardId"), ["LIB-100"]);
}

#[test]
fn the_alias_takes_the_same_options() {
    let repo = library();
    repo.write("other.json", r#"{"projectPrefix": "LIB", "wipLimits": {"READY": 0}}"#);
    repo.ok("board:verify").has("passed");
    let run = repo.refused(4, "board:verify --config other.json --format=json");
    assert_eq!(each(&run, "violations", "code"), ["invalid-wip-count"]);
    repo.refused(1, "board:verify --nonsense");
}
