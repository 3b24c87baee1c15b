//! `workflow context`.

use super::*;

#[test]
fn an_empty_omitted_is_an_object() {
    let repo = at_work("true");
    assert_eq!(
        repo.ok("workflow context T-1 --format json").json()["omitted"],
        serde_json::json!({})
    );
}

#[test]
fn goal_scope_and_validation_survive_any_budget() {
    let repo = project("");
    let many = |flag: &str, stem: &str| {
        (1..=30).map(|n| format!(" --{flag} {stem}{n}")).collect::<Vec<_>>().concat()
    };
    let goal = format!("Größe {}", "ü".repeat(3000));
    let lists =
        [many("file", "src/File"), many("validation", "check"), many("non-goal", "not")].concat();
    repo.ok(&format!("workflow plan T-1 --by ann --goal '{goal}'{lists}"));
    repo.ok("session checkpoint T-1 --title note");
    repo.ok("session record T-1 --kind decision --title note");
    for (lines, bytes) in [(12, 512), (12, 12_000), (120, 512), (13, 700), (40, 2000)] {
        let shown =
            repo.ok(&format!("workflow context T-1 --max-lines {lines} --max-bytes {bytes}"));
        shown
            .has("Größe ü")
            .has("src/File1\n")
            .has("[missing] check1\n")
            .has("Omitted: ")
            .has("[SKIP] recall");
        assert!(shown.stdout.lines().count() <= lines && shown.stdout.len() <= bytes, "{shown}");
    }
}
