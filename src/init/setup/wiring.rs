//! What each host needs, and in which of its files.
//!
//! Codex asks for trust again whenever a hook's entry changes, so these should stay as they are.

use serde_json::json;

use super::launcher::Program;
use super::managed_text::{Form, ManagedText};
use super::piece::Piece;
use crate::init::{Event, Host};

const CLAUDE_SKILL: &str = ".claude/skills/agent-loop/SKILL.md";
const SHARED_SKILL: &str = ".agents/skills/agent-loop/SKILL.md";

const INSTRUCTIONS: Piece = text("instructions", include_str!("instructions.md"), Form::Block);
const INSTRUCTIONS_WITH_LAUNCHER: Piece = text(
    "instructions",
    concat!(
        include_str!("instructions.md"),
        "Composer installs it here: in place of `agent-loop`, type `.agent-loop/bin/agent-loop`.\n\n"
    ),
    Form::Block,
);
const SKILL: Piece = text("skill", include_str!("skill.md"), Form::MarkdownFile);
const PLUGIN: Piece = text("plugin", include_str!("opencode-plugin.js"), Form::ScriptFile);
const OPENCODE_IGNORES: Piece = text(
    "ignore rules",
    "node_modules\npackage.json\npackage-lock.json\nbun.lock\n",
    Form::IgnoreFile,
);

/// How long a host is to wait for a tool, since `finish` runs the test suite.
const TOOL_MILLISECONDS: u32 = 1_800_000;
/// Codex hands a server almost no environment, and would give up on a test suite after a minute.
const CODEX_SERVER_SETTINGS: &str = r#"env_vars = ["AGENT_LOOP_TASK", "AGENT_LOOP_ACTOR"]
tool_timeout_sec = 1800
"#;

const fn text(label: &'static str, body: &'static str, form: Form) -> Piece {
    Piece::Text(ManagedText { label, body, form })
}

/// Each entry names the files that will do: the first that exists, else the first.
pub(super) fn of(host: Host, program: &Program) -> Vec<(Vec<&'static str>, Vec<Piece>)> {
    let server = || {
        let entry =
            json!({"command": program.file(), "args": ["mcp"], "timeout": TOOL_MILLISECONDS});
        Piece::Server { within: "mcpServers", entry }
    };
    let mut files = vec![(vec![hook_file(host)], hooks(host, program))];
    match host {
        Host::Claude | Host::Copilot => files.push((vec![".mcp.json"], vec![server()])),
        Host::Cursor => {
            // Cursor has no setting for the time, and may start a server outside the project.
            let folder = if *program == Program::OnPath { "" } else { "${workspaceFolder}/" };
            let command = [folder, program.file()].concat();
            let entry = json!({"command": command, "args": ["mcp", "-C", "${workspaceFolder}"]});
            files.push((
                vec![".cursor/mcp.json"],
                vec![Piece::Server { within: "mcpServers", entry }],
            ));
        }
        Host::Codex => files.push((vec![".codex/config.toml"], vec![codex_server(program)])),
        Host::Gemini => files.iter_mut().for_each(|(_, pieces)| pieces.push(server())),
        Host::Opencode => {
            let entry = json!({"type": "local", "command": [program.file(), "mcp"], "timeout": TOOL_MILLISECONDS});
            // OpenCode would add the key and the ignore file itself, in the middle of a task.
            let schema =
                Piece::Required { key: "$schema", value: json!("https://opencode.ai/config.json") };
            let pieces = vec![schema, Piece::Server { within: "mcp", entry }];
            files.push((vec![".opencode/.gitignore"], vec![OPENCODE_IGNORES]));
            files.push((vec!["opencode.json", "opencode.jsonc"], pieces));
        }
    }
    // A new file of the first name would make the host stop reading the user's others.
    let (instructions, skill) = match host {
        Host::Claude => (vec!["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"], CLAUDE_SKILL),
        Host::Gemini => (vec!["GEMINI.md"], SHARED_SKILL),
        Host::Codex | Host::Cursor => (vec!["AGENTS.md"], SHARED_SKILL),
        Host::Copilot | Host::Opencode => (vec!["AGENTS.md", "CLAUDE.md"], SHARED_SKILL),
    };
    let text = if *program == Program::OnPath { INSTRUCTIONS } else { INSTRUCTIONS_WITH_LAUNCHER };
    files.extend([(instructions, vec![text]), (vec![skill], vec![SKILL])]);
    files
}

fn codex_server(program: &Program) -> Piece {
    let start = if *program == Program::OnPath {
        "command = \"agent-loop\"\nargs = [\"mcp\"]".into()
    } else {
        let script = format!("exec {} mcp", program.in_hook_of(Host::Codex));
        format!("command = \"sh\"\nargs = [\"-c\", {}]", json!(script))
    };
    Piece::TomlServer(format!("[mcp_servers.agent-loop]\n{start}\n{CODEX_SERVER_SETTINGS}"))
}

pub(super) fn hook_file(host: Host) -> &'static str {
    match host {
        Host::Claude => ".claude/settings.json",
        Host::Codex => ".codex/hooks.json",
        Host::Gemini => ".gemini/settings.json",
        Host::Copilot => ".github/hooks/agent-loop.json",
        Host::Cursor => ".cursor/hooks.json",
        Host::Opencode => ".opencode/plugins/agent-loop.js",
    }
}

pub(super) fn hook_words(host: Host, event: Event) -> String {
    format!("agent-loop hook {host} {event}")
}

pub(super) fn hooks(host: Host, program: &Program) -> Vec<Piece> {
    let hooks = host.events().iter().map(|event| hook(host, *event, program));
    match host {
        Host::Opencode => vec![PLUGIN],
        Host::Copilot | Host::Cursor => {
            [Piece::Required { key: "version", value: json!(1) }].into_iter().chain(hooks).collect()
        }
        _ => hooks.collect(),
    }
}

fn hook(host: Host, event: Event, program: &Program) -> Piece {
    let words = hook_words(host, event);
    let command = format!("{} hook {host} {event}", program.in_hook_of(host));
    let mut handler = json!({"type": "command", "command": command});
    // Hosts let a call through when its hook fails, unless told otherwise.
    if event == Event::PreTool && host == Host::Cursor {
        handler["failClosed"] = json!(true);
    } else if event == Event::PreTool {
        handler["command"] = json!(format!("{command} || exit 2"));
        if matches!(host, Host::Claude | Host::Codex) {
            handler["onFailure"] = json!("block");
        }
    }
    let [start, tool, stop] = match host {
        Host::Gemini => ["SessionStart", "BeforeTool", "AfterAgent"],
        Host::Copilot => ["sessionStart", "preToolUse", "agentStop"],
        Host::Cursor => ["sessionStart", "preToolUse", "stop"],
        _ => ["SessionStart", "PreToolUse", "Stop"],
    };
    let event = match event {
        Event::SessionStart => start,
        Event::PreTool => tool,
        Event::Stop => stop,
    };
    let entry = if matches!(host, Host::Copilot | Host::Cursor) {
        handler
    } else {
        json!({"hooks": [handler]})
    };
    Piece::Hook { event, words, entry }
}

/// What the user must do before the host runs the project's hooks.
pub(in crate::init) fn trust_step(host: Host) -> Option<&'static str> {
    Some(match host {
        Host::Claude => {
            "start it in the project's root, trust the folder, and approve the server `agent-loop`"
        }
        Host::Codex => {
            "trust the project, then review the three hooks in /hooks; until then it skips them silently"
        }
        Host::Gemini => {
            "start it in the project's root and trust the folder; headless, set GEMINI_CLI_TRUST_WORKSPACE=true"
        }
        Host::Copilot => {
            "trust the folder; headless, pass --trust-folder, or it skips the hooks silently"
        }
        Host::Cursor => {
            "trust the workspace, and switch the server `agent-loop` on in its settings"
        }
        Host::Opencode => return None,
    })
}
