//! The tools, paths and answers that are particular to Copilot in VS Code, Gemini CLI and Cursor.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{approved, hook};
use crate::support::Run;

const APPROVAL: &str = "agent-loop workflow approve T-1 --by me";

#[test]
fn the_tools_of_vs_code_are_judged_and_it_gets_its_form_of_answer() {
    let repo = approved();
    let ask = |tool: &str, input: Value| {
        let payload =
            json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
        hook(&repo, "copilot pre-tool", payload)
    };
    let file = |path| json!({"filePath": repo.path(path)});
    for (tool, input) in [
        ("create_file", file("lib/A.php")),
        ("replace_string_in_file", file("lib/A.php")),
        ("insert_edit_into_file", file("lib/A.php")),
        (
            "multi_replace_string_in_file",
            json!({"replacements": [file("src/A.php"), file("lib/A.php")]}),
        ),
        ("apply_patch", json!({"input": "*** Begin Patch\n*** Add File: lib/A.php\n"})),
        ("run_in_terminal", json!({"command": APPROVAL})),
        ("create_and_run_task", json!({"task": {"command": "sh", "args": ["-c", APPROVAL]}})),
    ] {
        assert_eq!(
            ask(tool, input).json()["hookSpecificOutput"]["permissionDecision"],
            "deny",
            "{tool}"
        );
    }
    assert_eq!(ask("create_file", file("src/A.php")).stdout, "");

    repo.write("src/A.php", "<?php\n");
    let named = || json!({"hookEventName": "any", "sessionId": "s", "session_id": "s"});
    assert_eq!(
        hook(&repo, "copilot stop", named()).json()["hookSpecificOutput"]["decision"],
        "block"
    );
    let start = hook(&repo, "copilot session-start", named()).json();
    assert!(start["hookSpecificOutput"]["additionalContext"].to_string().contains("T-1"));
}

#[test]
fn a_path_means_what_gemini_takes_it_for() {
    let repo = approved();
    repo.write("lib/src/Twin.php", "<?php\n");
    repo.write("src/deep/Own.php", "<?php\n");
    let ask = |tool: &str, path: &str| {
        let input = json!({"file_path": path, "old_string": "a"});
        hook(&repo, "gemini pre-tool", json!({"tool_name": tool, "tool_input": input}))
    };
    ask("replace", "src/Twin.php").has("lib/src/Twin.php is outside");
    ask("replace", "init.json").has("policy");
    ask("write_file", "src/%2e%2e/lib/A.php").has("lib/A.php is outside");
    ask("write_file", "@.agent-loop/init.json").has("policy");
    for (tool, path) in
        [("replace", "Own.php"), ("write_file", "src/Twin.php"), ("write_file", "@src/A.php")]
    {
        assert_eq!(ask(tool, path).stdout, "", "{path}");
    }
}

#[test]
fn cursor_is_wired_and_answered() {
    let repo = approved();
    repo.ok("init setup --agent cursor");
    assert_eq!(
        repo.read_json(".cursor/hooks.json")["hooks"]["preToolUse"],
        json!([{"type": "command", "command": "agent-loop hook cursor pre-tool", "failClosed": true}])
    );
    let ask = |tool: &str, input: Value| {
        hook(&repo, "cursor pre-tool", json!({"tool_name": tool, "tool_input": input})).json()
    };
    assert_eq!(ask("Write", json!({"file_path": "src/A.php"})), json!({"permission": "allow"}));
    assert_eq!(ask("Delete", json!({"file_path": ".cursor/hooks.json"}))["permission"], "deny");
    let shell = ask("Shell", json!({"command": "echo > A.php", "working_directory": "lib"}));
    assert!(shell["agent_message"].to_string().contains("lib/A.php is outside"));

    repo.write("src/A.php", "<?php\n");
    let stop =
        |status| hook(&repo, "cursor stop", json!({"conversation_id": "c", "status": status}));
    assert!(stop("completed").json()["followup_message"].is_string());
    assert_eq!(stop("aborted").stdout, "");
    hook(&repo, "cursor session-start", json!({})).has("additional_context");
}

#[test]
fn a_payload_without_end_is_denied_at_the_limit() {
    let repo = approved();
    let mut command = repo.command("hook claude pre-tool");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, piece) = (child.stdin.take().unwrap(), vec![b' '; 1 << 20]);
    assert!((0..64).any(|_| input.write_all(&piece).is_err()));
    Run::from(child.wait_with_output().unwrap()).exits(2).has("larger than 16 MB");
}
