use super::{ARCHIVE, CONFIG, library, library_with, listed};
use crate::support::TestRepo;

#[test]
fn an_unsound_key_is_named() {
    for (key, value) in [
        ("lanes", r#""READY""#),
        ("lanes", "[]"),
        ("lanes", r#"["READY", "ready"]"#),
        ("cardDirectory", "7"),
        ("cardDirectory", r#""../cards""#),
        ("archiveDirectory", r#""/done""#),
        ("archiveDirectory", r#""todo/cards""#),
        ("transitions", r#"{"READY": "DOING"}"#),
        ("transitions", r#"{"READY": ["LATER"]}"#),
        ("statusToLane", r#"{"LATER": []}"#),
        ("wipLimits", r#"{"DOING": -1}"#),
        ("requiredFieldsByLane", r#"{"READY": [1]}"#),
        ("formatVersion", r#""1""#),
        ("externalIssueSystem", "{}"),
    ] {
        let repo = TestRepo::without_git();
        repo.write(CONFIG, format!(r#"{{"projectPrefix": "LIB", "{key}": {value}}}"#));
        repo.refused(5, "board summary").has(CONFIG).has(key);
    }
}

#[test]
fn lanes_may_be_typed_in_lower_case_and_empty_maps_as_php_writes_them() {
    let repo = library_with(r#""lanes": ["doing", "ready", "backlog"], "wipLimits": []"#);
    assert_eq!(listed(&repo, "render"), ["LIB-2", "LIB-1", "LIB-10", "LIB-3"]);
}

#[test]
fn the_prefix_comes_from_the_first_place_that_has_one() {
    let repo = library();
    let prefix = || repo.ok("board summary --format json").json()["projectPrefix"].take();
    repo.write(CONFIG, r#"{"projectPrefix": "ONE"}"#);
    repo.replace("todo/board.md", "LIB", "TWO");
    assert_eq!(prefix(), "ONE");
    repo.sh("rm todo/kanban.config.json");
    assert_eq!(prefix(), "TWO");
    repo.sh("rm todo/board.md");
    assert_eq!(prefix(), "LIB");
    repo.sh("rm todo/cards/*");
    repo.refused(5, "board summary").has("init scaffold --prefix");
    repo.refused(5, "board summary --config nowhere.json").has("nowhere.json");
}

#[test]
fn archived_cards_count_as_done_where_cards_follow_the_work() {
    let repo = library_with(ARCHIVE);
    repo.ok("board card archive LIB-2");
    repo.ok("board summary").has("Total: 3, done: 4, archived: 1");
    repo.write(".agent-loop/init.json", r#"{"policy": {"follow_board": true}}"#);
    repo.ok("board summary").has("done: 5");
    repo.sh("git diff --quiet todo/board.md");
}
