//! `session chat` in the console, fed through a pipe.

use std::io::Write;

use super::mock::{failure, stream, together};
use super::*;

pub(super) fn start(bench: &Bench, options: &str, env: &[(&str, &str)], input: &str) -> Child {
    let mut command = bench.command(&format!("session chat {options}"));
    command
        .envs(env.iter().copied())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.as_mut().unwrap().write_all(input.as_bytes());
    child
}

fn chat(bench: &Bench, options: &str, input: &str) -> Run {
    start(bench, options, &[], input).wait_with_output().unwrap().into()
}

#[test]
fn a_conversation_continues_under_its_name_and_git_ignores_it() {
    let bench = Bench::new([
        read("src/Price.php"),
        text("It adds tax."),
        text("Two\u{1b}[2J."),
        text("3"),
        text("4"),
        text("5"),
    ]);
    let status = bench.repo.sh("git status --porcelain -uall");
    let first = chat(&bench, "", "What does Price do?\r\n\nAnd then?\n");
    assert_eq!(
        first.exits(0).has("read_file src/Price.php").stdout,
        "It adds tax.\nTwo\\u{1b}[2J.\n"
    );
    for options in ["", "--name other", "--new"] {
        chat(&bench, options, "More?\n").exits(0);
    }
    let lengths: Vec<_> = bench.model.seen().iter().map(|seen| seen.messages().len()).collect();
    assert_eq!(lengths, [2, 4, 6, 8, 2, 2]);
    assert_eq!(bench.repo.sh("git status --porcelain -uall"), status);
}

#[test]
fn history_is_trimmed_in_whole_turns() {
    let overflow = failure(400, &json!({"error": {"code": "context_length_exceeded"}}));
    let turn = [read("big.txt"), text("Read.")];
    let script =
        [turn.clone(), turn.clone(), turn].concat().into_iter().chain([overflow, text("Fine.")]);
    let bench = Bench::with(script, CHECK, |repo| repo.write("big.txt", "x".repeat(50_000)));
    chat(&bench, "", "one\ntwo\nthree\nfour\n").exits(0).has("Fine.");
    let seen = bench.model.seen();
    assert_eq!(
        (&seen[6].messages()[1]["content"], &seen[7].messages()[1]["content"]),
        (&json!("two"), &json!("three"))
    );
    assert_eq!(seen[7].last(), "four");
}

#[test]
fn an_error_stop_and_ctrl_c_end_only_the_turn() {
    let bench = Bench::new([
        failure(400, &json!({"error": "Bad"})),
        Say::Nothing,
        Say::Nothing,
        text("Here."),
    ]);
    let mut child = start(&bench, "", &[], "fails\nhangs\n");
    wait_until(|| bench.model.requests() == 2);
    chat(&bench, "", "").exits(1).has("is open elsewhere");
    child.stdin.as_mut().unwrap().write_all(b"/stop\nhangs too\nlast\n").unwrap();
    wait_until(|| bench.model.requests() == 3);
    bench.repo.sh(&format!("kill -INT {}", child.id()));
    let run = Run::from(child.wait_with_output().unwrap());
    run.exits(1).has("HTTP 400: Bad").has("Stopped.\nStopped.").has("Here.");
    assert_eq!(bench.model.seen()[3].messages().len(), 2);
}

#[test]
fn without_an_approved_task_it_only_reads() {
    let attempt = [together(&[write("src/A.php", ""), bash("touch src/A.php")]), text("I cannot.")];
    let bench = Bench::new([attempt.clone(), attempt].concat());
    chat(&bench, "", "Write it.\n").exits(0);
    bench.repo.ok("workflow amend T-1 --add-scope tests");
    chat(&bench, "--task T-1", "Write it.\n/status\n")
        .exits(0)
        .has("[FAIL] work_brief: revision 2 is not approved");
    assert!(
        bench.model.seen()[3].results().iter().all(|result| result.contains("there is no tool"))
    );
    assert!(!bench.repo.exists("src/A.php"));
    let agent = [("AGENT_LOOP_BACKEND", "command"), ("AGENT_LOOP_COMMAND", "true")];
    bench.run_with("session chat", &agent).exits(1).has("could not limit it");
    chat(&bench, "--task T-9", "").exits(1).has("has no brief");
}

#[test]
fn with_a_task_it_asks_before_each_change_until_told_always() {
    let writes = ["tests/out", "src/no", "src/once", "src/always", "src/unasked"]
        .map(|path| write(path, "x"));
    let later = [write("src/later", "x"), bash("touch src/command"), text("Over.")];
    let bench = Bench::new([together(&writes), text("Done.")].into_iter().chain(later));
    chat(&bench, "--task T-1", "Write.\nno\nonce\nalways\n")
        .exits(0)
        .has("May src/once be changed?");
    chat(&bench, "--task T-1", "Again.\n")
        .exits(0)
        .has("May this command run")
        .lacks("May src/later");
    assert_eq!(
        bench.repo.sh("LC_ALL=C ls src tests | xargs"),
        "src: Price.php always later once unasked tests: PriceTest.php\n"
    );
}

#[test]
fn always_does_not_carry_over_to_another_task_or_past_confirm_commands() {
    let turn = |name: &str| {
        [together(&[write(name, "x"), bash(&format!("touch {name}.ran"))]), text("Over.")]
    };
    let bench = Bench::new([turn("src/a"), turn("src/b"), turn("src/c")].concat());
    chat(&bench, "--task T-1 --no-sandbox", "Go.\nalways\nalways\n").exits(0);
    chat(&bench, "--task T-1 --confirm-commands", "Go.\n").exits(0).has("no, once?");
    bench.repo.ok("workflow plan T-2 --by ann --goal Other --file src --validation true");
    bench.repo.ok("workflow approve T-2 --by lead");
    chat(&bench, "--task T-2 --no-sandbox", "Go.\n").exits(0).has("May src/c be changed?");
    assert_eq!(bench.repo.sh("LC_ALL=C ls src | xargs"), "Price.php a a.ran b\n");
}

#[test]
fn signed_thinking_does_not_outlive_the_turns_before_it() {
    let block = |index: usize, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let thinking = stream(&[
        block(0, json!({"type": "thinking", "thinking": "", "signature": "bound"})),
        block(1, json!({"type": "tool_use", "id": "t", "name": "list_files", "input": {}})),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
    ]);
    let overflow = failure(400, &json!({"error": {"message": "prompt is too long"}}));
    let bench = Bench::new([text("One."), thinking, overflow, text("Two.")]);
    let child = start(&bench, "", &[("AGENT_LOOP_BACKEND", "anthropic")], "one\ntwo\n");
    Run::from(child.wait_with_output().unwrap()).exits(0).has("Two.");
    let seen = bench.model.seen();
    assert!(seen[2].mentions("bound") && !seen[3].mentions("bound"));
}

#[test]
fn unreadable_reminders_are_named_and_a_full_trace_makes_way() {
    let (bench, folder) = (Bench::new([text("Hello.")]), ".agent-loop/runs/_chat");
    bench.repo.write(&format!("{folder}/default.reminders.json"), "[{");
    bench.repo.write(&format!("{folder}/default.trace.jsonl"), "\n".repeat(9 << 20));
    chat(&bench, "", "Hi.\n").exits(0).has("default.reminders.json is not valid JSON");
    assert!(bench.repo.read(&format!("{folder}/default.trace.jsonl")).len() < 1000);
}

#[test]
fn it_tells_the_date_and_a_reminder_survives_a_restart() {
    let date = |zone: &str| call("current_date", json!({"timezone": zone}));
    let remind = call("schedule", json!({"after_seconds": 60, "message": "Tea"}));
    let bench =
        Bench::new([together(&[date("UTC"), date("../../../etc/passwd"), remind]), text("Set.")]);
    chat(&bench, "", "Remind me.\n").exits(0);
    let seen = bench.model.seen();
    assert_eq!(seen[1].results()[0], "Monday, 2026-01-05 10:00:00 +00:00");
    assert!(seen[1].results()[1].contains("knows no time zone"));
    let at = |time: &str| {
        start(&bench, "", &[("AGENT_LOOP_NOW", time)], "").wait_with_output().unwrap().stdout
    };
    assert_eq!(at("2026-01-05T10:00:59Z"), b"");
    assert_eq!(at("2026-01-05T10:01:00Z"), b"Reminder: Tea\n");
    assert_eq!(at("2026-01-05T10:02:00Z"), b"");
}

#[test]
#[ignore = "needs PHP and Landlock"]
fn php_is_evaluated_in_the_sandbox_and_always_asks() {
    let php = |code: &str| call("php_eval", json!({"code": code}));
    let calls = [php("round(2.5);"), php("file_put_contents('src/x', 'x')"), php("1 + 1")];
    let bench = Bench::new([together(&calls), text("Done.")]);
    chat(&bench, "--task T-1", "Compute.\nalways\nonce\nno\n").exits(0).has("no, once?");
    let seen = bench.model.seen();
    assert_eq!(seen[1].results()[0], "exit code 0\n3.0");
    assert!(!bench.repo.exists("src/x") && seen[1].results()[2].starts_with("Denied"));
}

#[test]
fn php_is_not_evaluated_without_the_sandbox() {
    let bench = Bench::new([call("php_eval", json!({"code": "1"})), text("No.")]);
    chat(&bench, "--no-sandbox", "Compute.\n").exits(0).has("only evaluated in the sandbox");
}

#[test]
fn a_parked_run_is_approved_and_answered_from_the_chat() {
    let ask = json!({"name": "choose", "kind": "ask", "prompt": "Half up?"});
    let bench = Bench::new(drafted(&[ask, ai("fix")], [fix(), done()]));
    bench.run(RUN).exits(1);
    chat(&bench, "", "/approve T-1\n/approve T-1 lead\n")
        .has("Do the fix part.")
        .has("needs a name")
        .has("Recorded.");
    bench.repo.ok("workflow solver show T-1").has("approved by lead");
    bench.run(RUN).exits(1);
    chat(&bench, "", "/answer T-1 Yes, half up.\n/answer T-1 twice\n")
        .has("| Half up?")
        .has("no run of `T-1`");
    bench.run(RUN).exits(0);
    assert!(bench.model.seen()[3].last().contains("Yes, half up."));
}

#[test]
fn under_signed_it_says_that_approval_needs_the_key() {
    let bench = Bench::new(drafted(&[ai("fix")], []));
    bench.run(RUN).exits(1);
    configure(&bench.repo, |settings| settings["policy"]["approvals"] = "signed".into());
    chat(&bench, "", "/approve T-1 lead\n")
        .exits(1)
        .has("Approval needs the key")
        .lacks("Recorded.");
}
