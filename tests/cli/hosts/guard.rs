//! The pre-tool hook on file tools.

use serde_json::json;

use super::{approved, denial, feed, hook, hook_with, write_denial};
use crate::workflow::{self, BRIEFING, CONTRACT, FINISH, RECEIPT, SESSION};

#[test]
fn a_stray_write_is_denied_with_the_way_to_amend() {
    let repo = approved();
    assert_eq!(write_denial(&repo, "src/new/Tax.php"), None);
    assert_eq!(write_denial(&repo, "../home/notes.txt"), None);
    insta::assert_snapshot!(write_denial(&repo, "lib/My Money.php").unwrap(), @"lib/My Money.php is outside the approved scope of T-1: src. If the task needs it, run `agent-loop workflow amend T-1 --add-scope 'lib/My Money.php'`, then stop and ask a person to approve.");
}

#[test]
fn each_host_is_read_and_answered_in_its_own_form() {
    let repo = approved();
    let patch = |path| {
        format!(
            "*** Begin Patch\n*** Update File: src/Cart.php\n*** Move to: {path}\n*** End Patch"
        )
    };
    let payloads = |path: &'static str| {
        [
            ("claude", json!({"tool_name": "NotebookEdit", "tool_input": {"notebook_path": path}})),
            ("claude", json!({"tool_name": "Write", "tool_input": {"path": path}})),
            ("codex", json!({"tool_name": "apply_patch", "tool_input": {"command": patch(path)}})),
            ("gemini", json!({"tool_name": "replace", "tool_input": {"file_path": path}})),
            ("copilot", json!({"toolName": "edit", "toolArgs": {"path": path}})),
            (
                "copilot",
                json!({"toolName": "create", "toolArgs": json!({"path": path}).to_string()}),
            ),
            ("copilot", json!({"toolName": "apply_patch", "toolArgs": patch(path)})),
            (
                "opencode",
                json!({"input": {"tool": "write"}, "output": {"args": {"filePath": path}}}),
            ),
            (
                "opencode",
                json!({"input": {"tool": "apply_patch"}, "output": {"args": {"patchText": patch(path)}}}),
            ),
        ]
    };
    for (host, payload) in payloads("src/A.php") {
        assert_eq!(hook(&repo, &format!("{host} pre-tool"), payload).to_string(), "exit: 0\n");
    }
    let why = write_denial(&repo, "lib/A.php").unwrap();
    for (host, payload) in payloads("lib/A.php") {
        let expected = match host {
            "claude" | "codex" => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why,
            }}),
            "copilot" => json!({"permissionDecision": "deny", "permissionDecisionReason": why}),
            _ => json!({"decision": "deny", "reason": why}),
        };
        assert_eq!(hook(&repo, &format!("{host} pre-tool"), payload).exits(0).json(), expected);
    }
}

#[test]
fn dots_and_links_lead_where_they_really_do() {
    let repo = approved();
    repo.sh(
        "ln -s ../lib src/door && ln -s ../lib/New.php src/Dangling.php && ln -s repo ../alias",
    );
    for path in [
        "src/../lib/A.php",
        "src/door/A.php",
        "src/Dangling.php",
        "src/door/../A.php",
        "../alias/A.php",
    ] {
        assert!(write_denial(&repo, path).is_some(), "{path}");
    }
    assert!(write_denial(&repo, &format!("{}A.php", "a/../".repeat(50_000))).is_some());
    assert_eq!(write_denial(&repo, "../alias/lib/../src/A.php"), None);
    let from_src =
        json!({"cwd": "src", "tool_name": "write_file", "tool_input": {"file_path": "../A.php"}});
    hook(&repo, "gemini pre-tool", from_src).has("--add-scope ../A.php");
}

#[test]
fn a_write_is_judged_by_the_project_that_it_lands_in() {
    let repo = approved();
    repo.sh(
        "git worktree add -q ../other && git worktree add -q src/nested && git init -q lib/module",
    );
    for path in ["../other/src/Cart.php", "src/nested/src/Cart.php"] {
        assert!(
            write_denial(&repo, path).unwrap().starts_with("No approved task covers src/Cart.php")
        );
    }
    for cwd in ["../home", "lib/module"] {
        let input = json!({"file_path": repo.path("lib/module/A.php")});
        let payload = json!({"cwd": cwd, "tool_name": "Write", "tool_input": input});
        hook(&repo, "claude pre-tool", payload).has("outside the approved scope");
    }
}

#[test]
fn without_an_approved_task_a_write_is_denied_whatever_the_stored_mode() {
    let repo = workflow::project("");
    repo.write(".agent-loop/init.json", r#"{"policy": {"mode": "advise"}}"#);
    assert!(write_denial(&repo, "src/Cart.php").unwrap().contains("workflow plan"));
    repo.ok("workflow plan T-1 --by ann --goal Tidy --file src --validation true");
    assert!(write_denial(&repo, "src/Cart.php").unwrap().contains("workflow approve T-1"));
}

#[test]
fn a_standing_approval_opens_its_scope_but_not_the_policy() {
    let repo = workflow::project("");
    repo.write(
        ".agent-loop/init.json",
        r#"{"policy": {"standing": [{"name": "typos", "scope": ["docs", "**/*.json"]}]}}"#,
    );
    assert_eq!(write_denial(&repo, "docs/a.md"), None);
    assert!(write_denial(&repo, "src/Cart.php").is_some());
    assert!(write_denial(&repo, ".agent-loop/init.json").is_some());
}

#[test]
fn a_reviewers_commands_are_denied_and_a_rejection_is_named() {
    let repo = workflow::project("");
    for command in
        ["workflow reject T-1", "review comment T-1 x", "review accept T-1", "review serve"]
    {
        assert!(
            super::shell_denial(&repo, &format!("agent-loop {command}")).is_some(),
            "{command}"
        );
    }
    for command in ["workflow block T-1", "review reply T-1 1 x", "review show T-1"] {
        assert_eq!(super::shell_denial(&repo, &format!("agent-loop {command}")), None);
    }
    repo.ok("workflow plan T-1 --by ann --goal Tidy --file src --validation true");
    repo.ok("workflow reject T-1 --by lead --reason 'Too wide'");
    assert!(write_denial(&repo, "src/Cart.php").unwrap().contains("rejected by lead: Too wide"));
}

#[test]
fn exempt_paths_need_no_task_unless_the_approval_knew_no_such_rule() {
    let repo = workflow::project("--enforce");
    repo.replace(
        ".agent-loop/init.json",
        "\"follow_board\"",
        "\"exempt\": [\"docs/**\"], \"follow_board\"",
    );
    assert_eq!(write_denial(&repo, "docs/a.md"), None);
    workflow::approve(&repo, "true");
    repo.replace(".agent-loop/init.json", "\"docs/**\"", "\"docs/**\", \"lib\"");
    assert_eq!(write_denial(&repo, "docs/a.md"), None);
    assert!(write_denial(&repo, "lib/Money.php").is_some());
}

#[test]
fn neither_amending_nor_editing_the_contract_opens_a_path() {
    for options in ["--enforce", ""] {
        let repo = workflow::project(options);
        workflow::approve(&repo, "true");
        repo.ok("workflow amend T-1 --add-scope lib");
        assert!(
            write_denial(&repo, "lib/Money.php")
                .unwrap()
                .contains("revision 2 of T-1 is not approved")
        );
        repo.ok("workflow approve T-1 --by lead");
        assert_eq!(write_denial(&repo, "lib/Money.php"), None);
        repo.replace(CONTRACT, "\"lib\"", "\".\"");
        assert!(write_denial(&repo, "A.php").unwrap().contains("edited after its approval"));
    }
}

#[test]
fn a_finished_task_keeps_its_scope_until_its_receipt_is_merged() {
    let repo = workflow::at_work("true");
    repo.ok(FINISH);
    assert_eq!(write_denial(&repo, "src/Cart.php"), None);
    assert!(write_denial(&repo, "lib/Money.php").is_some());
    repo.commit();
    assert!(write_denial(&repo, "src/Cart.php").unwrap().starts_with("No approved task"));
}

#[test]
fn the_named_task_is_the_only_one_that_counts() {
    let repo = approved();
    repo.ok("workflow plan T-2 --by ann --goal Money --file lib --validation true");
    repo.ok("workflow approve T-2 --by lead");
    repo.write(".agent-loop/contracts/T-3/contract.json", "{");
    assert_eq!((write_denial(&repo, "src/A.php"), write_denial(&repo, "lib/A.php")), (None, None));
    let payload = json!({"tool_name": "Write", "tool_input": {"file_path": "lib/A.php"}});
    hook_with(&repo, "claude pre-tool", payload, &[("AGENT_LOOP_TASK", "T-1")]).has("scope of T-1");
}

#[test]
fn no_scope_opens_what_the_agent_is_judged_by() {
    let repo = workflow::project("--enforce");
    repo.ok("workflow plan T-1 --by ann --goal All --file . --validation true");
    repo.ok("workflow approve T-1 --by lead");
    for path in [
        CONTRACT,
        RECEIPT,
        ".Agent-Loop/Contracts/T-1/contract.json",
        ".agent-loop/init.json",
        ".agent-loop/allowed_signers",
        ".agent-loop/logs/T-1/a.log",
        ".agent-loop/edit/T-1/verification-result.json",
        &format!("{SESSION}/validation-evidence.jsonl"),
        &format!("{SESSION}/approval.json"),
        &format!("{BRIEFING}/reviews/T-1.blindspots.json"),
        "infra/doc/agent-learning/proposals/approved/p.json",
        "infra/doc/agent-learning/constraints/active/c.json",
        ".claude/settings.local.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".github/hooks/agent-loop.json",
        ".opencode/plugins/agent-loop.js",
        "../home/.claude/settings.json",
    ] {
        let reason = write_denial(&repo, path).unwrap_or_default();
        assert!(reason.contains("an agent may not change it"), "{path}: {reason}");
    }
}

#[test]
fn notes_cards_and_answer_sheets_need_no_scope() {
    let repo = approved();
    for path in [
        &format!("{SESSION}/plan.md"),
        &format!("{SESSION}/checkpoints/001-start.md"),
        &format!("{BRIEFING}/recall-log.draft.json"),
        ".agent-loop/edit/T-1/agent-result.json",
        "infra/doc/agent-learning/findings/validated/f.json",
        "infra/doc/agent-learning/proposals/candidate/p.json",
        "todo/cards/T-2.md",
        "tasks/T-2.md",
    ] {
        assert_eq!(write_denial(&repo, path), None, "{path}");
    }
    assert!(write_denial(&repo, "tasks/Deploy.php").is_some());
}

#[test]
fn the_answer_key_cannot_be_read() {
    let (repo, folder) = (approved(), ".agent-loop/edit/T-1/recall");
    let key = format!("{folder}/verification-key.json");
    repo.write(&key, "{}");
    repo.sh(&format!("ln -s ../{key} src/hint"));
    for (tool, input) in [
        ("Read", json!({"file_path": key})),
        ("Read", json!({"file_path": "src/hint"})),
        ("Grep", json!({"pattern": "a", "path": ".agent-loop/edit"})),
        ("Bash", json!({"command": format!("cd {folder} && jq . verification-key.json")})),
        ("Bash", json!({"command": format!("cat {folder}/*.json")})),
        ("Bash", json!({"command": format!("cat < {key}")})),
    ] {
        assert!(denial(&repo, tool, &input).unwrap_or_default().contains("answer key"), "{input}");
    }
    for (tool, input) in [
        ("Read", json!({"file_path": format!("{folder}/verification-plan.json")})),
        ("Read", json!({"file_path": CONTRACT})),
        (
            "Bash",
            json!({"command": format!("cat {folder}/*.md; grep -r verification-key.json docs")}),
        ),
        ("Bash", json!({"command": "agent-loop edit verify --bundle .agent-loop/edit/T-1"})),
    ] {
        assert_eq!(denial(&repo, tool, &input), None, "{input}");
    }
}

#[test]
fn an_unreadable_payload_exits_2_with_the_reason() {
    let repo = approved();
    let deep = format!("{{\"tool_input\": {}", "[".repeat(100_000));
    for payload in [
        "",
        "[]",
        "{",
        "{}",
        r#"{"tool_name": "Write"}"#,
        r#"{"tool_name": "Bash", "tool_input": {"command": 1}}"#,
        &deep,
    ] {
        let run = feed(repo.command("hook claude pre-tool"), payload.as_bytes());
        run.exits(2).has("payload");
        assert_eq!(run.stdout, "");
    }
    // There, 2 would keep the agent from ever stopping.
    feed(repo.command("hook codex stop"), b"{").exits(1).has("payload");
}

#[test]
fn unreadable_settings_stop_writes_but_not_commands() {
    let repo = approved();
    repo.write(".agent-loop/init.json", "{");
    assert_eq!(super::shell_denial(&repo, "git restore .agent-loop/init.json"), None);
    let payload = json!({"tool_name": "Write", "tool_input": {"file_path": "src/A.php"}});
    hook(&repo, "claude pre-tool", payload).exits(2).has("init.json is not valid JSON");
}

#[test]
fn hooks_leave_nothing_for_git_to_see() {
    let repo = workflow::project("");
    repo.sh("git rm -q .agent-loop/.gitignore && git commit -qm bare");
    write_denial(&repo, "src/A.php");
    assert_eq!(repo.sh("git status --porcelain"), "");
    let bare = crate::support::TestRepo::new();
    assert_eq!(write_denial(&bare, "A.php"), None);
    assert!(bare.files().is_empty());
}

#[test]
fn where_approvals_must_be_signed_an_unsigned_one_opens_nothing() {
    let repo = approved();
    repo.replace(
        ".agent-loop/init.json",
        "\"follow_board\"",
        "\"approvals\": \"signed\", \"follow_board\"",
    );
    let reason = write_denial(&repo, "src/Cart.php").unwrap();
    assert!(
        reason.contains("lacks a valid signature") && reason.contains("--sign KEY"),
        "{reason}"
    );
}
