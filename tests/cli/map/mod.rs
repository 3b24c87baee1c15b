mod building;
mod frameworks;
mod impact;
mod queries;
mod refreshing;
mod resolving;
mod trees;

use serde_json::Value;

use crate::support::TestRepo;

/// The fixture, with its map built.
fn library() -> TestRepo {
    let repo = TestRepo::from_fixture("map/library");
    repo.ok("map build");
    repo
}

/// A folder without git that holds these files, with its map built.
fn mapped(files: &[(&str, &str)]) -> TestRepo {
    let repo = TestRepo::without_git();
    for (path, content) in files {
        repo.write(path, content);
    }
    repo.ok("map build");
    repo
}

/// The text of `field` in each entry of a JSON list.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[field].as_str().unwrap()).collect()
}

fn callers(repo: &TestRepo, target: &str) -> Vec<String> {
    let answer = repo.run(&format!("map callers '{target}' --limit 99 --format json")).json();
    column(&answer["relations"], "source_id").into_iter().map(String::from).collect()
}

fn indexed_paths(repo: &TestRepo) -> Vec<String> {
    column(&repo.ok("map export").json()["files"], "path").into_iter().map(String::from).collect()
}
