//! Bad input names its file or argument and the way out, and loses nothing.

use std::process::Stdio;

use super::*;

#[test]
fn a_damaged_state_file_is_named_and_left_alone() {
    let repo = at_work("true");
    repo.ok("workflow validate T-1");
    repo.ok("session learning decide T-1 --status none --by ann");
    let deep = "[".repeat(100_000);
    let in_session = ["session.json", "validation-evidence.jsonl", "learning-decision.json"]
        .map(|f| format!("{SESSION}/{f}"));
    for file in in_session.iter().map(String::as_str).chain([CONTRACT, ".agent-loop/init.json"]) {
        let good = repo.read(file);
        let newer = good
            .replace("\"1.0\"", "\"9.0\"")
            .replace("\"1.1\"", "\"9.0\"")
            .replace("\"version\": 1", "\"version\": 9");
        for (bad, cause) in [
            (&good[..good.len() / 2], "not valid JSON"),
            (&format!("<<<<<<< ours\n{good}=======\n>>>>>>> theirs\n"), "merge conflict markers"),
            (&newer, "upgrade agent-loop"),
            ("7", "unexpected content"),
            (&deep, "hint: "),
        ] {
            repo.write(file, bad);
            repo.refused(1, FINISH).has(file).has(cause).has("hint: ");
            repo.refused(1, "workflow status T-1").has(file);
            repo.refused(1, "verify").has(file);
        }
        repo.write(file, good);
    }
    repo.ok(FINISH);
}

#[test]
fn a_misspelt_policy_is_refused_rather_than_ignored() {
    let repo = project("");
    for policy in
        [r#"{"approvals": "humane"}"#, r#"{"aprovals": "human"}"#, r#"{"exempt": ["docs/["]}"#]
    {
        repo.write(".agent-loop/init.json", format!(r#"{{"policy": {policy}}}"#));
        repo.refused(1, "workflow status T-1").has(".agent-loop/init.json");
    }
}

#[test]
fn mistakes_in_the_command_line_exit_2_and_name_the_argument() {
    let repo = project("");
    let plan = "--by ann --goal g --file src --validation true";
    repo.refused(2, &format!("workflow plan ../x {plan}")).has("is not a task id");
    repo.refused(2, &format!("workflow plan T-1 {plan} --colour")).has("--colour");
    repo.refused(2, &format!("workflow plan T-1 {plan} --validation ' '")).has("must not be blank");
    repo.refused(1, &format!("workflow plan T-1 {plan} --file ../x")).has("outside the project");
    repo.refused(1, &format!("workflow plan T-1 {plan} --base nowhere")).has("no branch nowhere");
}

#[test]
fn errors_are_json_on_request() {
    let repo = project("");
    let refused = repo.refused(1, "workflow approve T-1 --by lead --format json").json();
    assert_eq!(refused["error"]["message"], "T-1 has no brief");
    assert!(refused["error"]["hint"].as_str().unwrap().contains("workflow plan T-1"));
    assert_eq!(repo.refused(2, "workflow approve --format=json").json()["ok"], false);
}

#[test]
fn help_is_answered_everywhere_with_an_example() {
    let repo = TestRepo::new();
    for args in [
        "",
        "help",
        "session",
        "session help",
        "verify help",
        "workflow help plan",
        "init scaffold --help",
    ] {
        assert!(repo.refused(0, args).stdout.contains("Example:"), "{args}");
    }
}

#[test]
fn user_text_forges_no_line_and_no_escape() {
    let repo = project("");
    let plan =
        "workflow plan T-1 --by ann --file src --validation true --goal 'a\n[OK] forged\x1b[2J'";
    for args in [
        plan,
        "workflow approve T-1 --by lead",
        "workflow context T-1",
        "workflow report T-1",
        "workflow status",
    ] {
        repo.ok(args).has("forged").lacks("\n[OK] forged").lacks("\x1b");
    }
    assert_eq!(repo.read("tasks/T-1.md").lines().count(), 1);
}

#[test]
fn no_write_follows_a_link() {
    let repo = project("");
    repo.sh("mkdir ../elsewhere && ln -s ../../elsewhere .agent-loop/contracts");
    repo.refused(1, "workflow plan T-1 --by ann --goal g --file src --validation true")
        .has("symbolic link");
    assert_eq!(repo.sh("ls ../elsewhere"), "");
}

#[test]
fn a_write_that_fails_midway_changes_nothing() {
    let repo = project("");
    repo.write(".agent-loop/contracts", "a file where a folder belongs");
    repo.refused(1, "workflow plan T-1 --by ann --goal g --file src --validation true")
        .has(".agent-loop/contracts")
        .has("nothing was changed");
    assert!(!repo.exists(SESSION));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let repo = at_work("true");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(
        repo.command("workflow report T-1").stdout(writer).stderr(Stdio::piped()).output().unwrap(),
    );
    assert_eq!((run.code, run.stderr.as_str()), (0, ""));
}
