//! `agent-loop hook`, `mcp`, and `init` beyond `scaffold`.

mod diagnostics;
mod dialects;
mod guard;
mod mcp;
mod own_files;
mod session_hooks;
mod setup;
mod shell;
mod sync;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Run, TestRepo};
use crate::workflow;

/// An enforcing project in which `T-1` is approved for `src/`.
fn approved() -> TestRepo {
    let repo = workflow::project("--enforce");
    workflow::approve(&repo, "true");
    repo
}

fn feed(mut command: Command, input: &[u8]) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap().into()
}

/// Runs `hook ARGS` from outside the project, which only the payload's `cwd` names.
fn hook_with(repo: &TestRepo, args: &str, mut payload: Value, env: &[(&str, &str)]) -> Run {
    payload["cwd"] = json!(repo.path(payload["cwd"].as_str().unwrap_or_default()));
    let mut command = repo.command(&format!("hook {args}"));
    command.current_dir(repo.path("../home")).envs(env.iter().copied());
    feed(command, payload.to_string().as_bytes())
}

fn hook(repo: &TestRepo, args: &str, payload: Value) -> Run {
    hook_with(repo, args, payload, &[])
}

/// The reason for which Claude's call is denied, if it is.
#[track_caller]
fn denial(repo: &TestRepo, tool: &str, input: &Value) -> Option<String> {
    let run = hook(repo, "claude pre-tool", json!({"tool_name": tool, "tool_input": input}));
    run.exits(0);
    let reason = || run.json()["hookSpecificOutput"]["permissionDecisionReason"].clone();
    (!run.stdout.is_empty()).then(|| reason().as_str().unwrap().to_owned())
}

#[track_caller]
fn write_denial(repo: &TestRepo, path: &str) -> Option<String> {
    denial(repo, "Write", &json!({"file_path": repo.path(path), "content": ""}))
}

#[track_caller]
fn shell_denial(repo: &TestRepo, command: &str) -> Option<String> {
    denial(repo, "Bash", &json!({"command": command}))
}
