//! The session-start and stop hooks.

use serde_json::json;

use super::{approved, hook, hook_with};
use crate::support::TestRepo;
use crate::workflow::{self, FINISH};

fn context(repo: &TestRepo, env: &[(&str, &str)]) -> String {
    let answer = hook_with(repo, "claude session-start", json!({}), env).exits(0).json();
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

/// The reason for which the stop is blocked, if it is.
fn block(repo: &TestRepo, session: &str, again: bool) -> Option<String> {
    let run = hook(repo, "codex stop", json!({"session_id": session, "stop_hook_active": again}));
    (!run.exits(0).stdout.is_empty()).then(|| {
        assert_eq!(run.json()["decision"], "block");
        run.json()["reason"].as_str().unwrap().to_owned()
    })
}

#[test]
fn a_session_starts_with_its_task_or_with_how_to_plan_one() {
    let repo = workflow::project("--enforce");
    assert!(context(&repo, &[]).contains("agent-loop workflow plan TASK"));
    assert!(context(&repo, &[("AGENT_LOOP_TASK", "T-7")]).contains("workflow plan T-7"));
    workflow::approve(&repo, "true");
    let text = context(&repo, &[]);
    assert!(text.contains("Tidy the cart") && text.contains("workflow finish T-1"), "{text}");
    assert_eq!(
        hook(&repo, "copilot session-start", json!({})).json(),
        json!({"additionalContext": text})
    );
}

#[test]
fn the_context_stays_within_what_hosts_take() {
    let repo = workflow::project("");
    let files: Vec<_> = (0..200).map(|n| format!("--file src/some/long/folder/{n}.php")).collect();
    for task in 1..=5 {
        let (goal, files) = ("é".repeat(9000), files.join(" "));
        repo.ok(&format!(
            "workflow plan T-{task} --by ann --goal {goal} {files} --validation true"
        ));
    }
    let text = context(&repo, &[]);
    assert!(text.len() < 9000 && text.contains("Also here: "), "{}", text.len());
    assert_eq!(text.matches("Next: a person has to run").count(), 3);
    let named = context(&repo, &[("AGENT_LOOP_TASK", "T-2")]);
    assert_eq!(
        named.lines().filter(|line| line.starts_with("Task: ")).collect::<Vec<_>>(),
        ["Task: T-2"]
    );
}

#[test]
fn a_stop_is_blocked_from_the_first_change_until_the_task_is_finished() {
    let repo = workflow::project("--enforce");
    workflow::approve(&repo, "touch ../ran");
    assert_eq!(block(&repo, "a", false), None);
    workflow::work(&repo);
    insta::assert_snapshot!(block(&repo, "a", false).unwrap(), @r"
    T-1 has changes, and is not finished:
    - validation: `touch ../ran` has not run
    - learning_decision: nobody has said whether this revision taught anything
    Next: run `agent-loop workflow finish T-1 --by ann --learning none`
    If it cannot be done as approved, say why with `agent-loop workflow block T-1 --reason TEXT`, and stop.
    ");
    assert!(!repo.exists("../ran"));
    repo.ok(FINISH);
    assert_eq!(block(&repo, "a", true), None);
    workflow::work(&repo);
    assert!(block(&repo, "a", false).is_some());
}

#[test]
fn each_conversation_is_blocked_three_times_in_a_row_at_most() {
    let repo = workflow::at_work("true");
    let stops = |session, again: &[bool]| -> Vec<_> {
        again.iter().map(|again| block(&repo, session, *again).is_some()).collect()
    };
    assert_eq!(stops("a", &[false, true, true, true, true]), [true, true, true, false, false]);
    assert_eq!(stops("../b", &[false; 4]), [true, true, true, false]);
    assert_eq!(stops("a", &[false]), [true]);
}

#[test]
fn a_block_that_cannot_be_counted_is_not_repeated() {
    let repo = workflow::at_work("true");
    repo.sh("mkdir -p .agent-loop/cache ../elsewhere && ln -s ../../../elsewhere .agent-loop/cache/hooks");
    assert_eq!((block(&repo, "a", false).is_some(), block(&repo, "a", true)), (true, None));
    assert_eq!(repo.sh("ls -A ../elsewhere"), "");
}

#[test]
fn a_stray_change_is_named_until_a_person_is_awaited() {
    let repo = approved();
    repo.append("lib/Money.php", "// by a shell command\n");
    assert!(block(&repo, "a", false).unwrap().contains("changed outside the scope: lib/Money.php"));
    repo.ok("workflow amend T-1 --add-scope lib/Money.php");
    assert_eq!(block(&repo, "a", true), None);
}
