mod cards;
mod claims;
mod config;
mod external;
mod listings;
mod saved_files;
mod verify;
mod worktrees;

use serde_json::Value;

use crate::support::{Run, TestRepo};

const CONFIG: &str = "todo/kanban.config.json";
const ARCHIVE: &str = r#""archiveDirectory": "todo/done""#;

/// LIB-1 and LIB-10 are READY, bob holds LIB-2 in DOING, and LIB-3 waits for LIB-1 in BACKLOG.
fn library() -> TestRepo {
    TestRepo::from_fixture("board")
}

/// The library with these keys in its configuration.
fn library_with(rules: &str) -> TestRepo {
    let repo = library();
    repo.write(CONFIG, format!(r#"{{"projectPrefix": "LIB", {rules}}}"#));
    repo
}

#[track_caller]
fn card(repo: &TestRepo, id: &str) -> Value {
    repo.ok(&format!("board card show {id} --format json")).json()["card"].take()
}

/// The text under `key` in each item of the JSON output's `list`.
#[track_caller]
fn each(run: &Run, list: &str, key: &str) -> Vec<String> {
    let text = |item: &Value| item[key].as_str().unwrap_or("-").to_owned();
    run.json()[list].as_array().unwrap().iter().map(text).collect()
}

#[track_caller]
fn listed(repo: &TestRepo, command: &str) -> Vec<String> {
    each(&repo.ok(&format!("board {command} --format json")), "cards", "id")
}
