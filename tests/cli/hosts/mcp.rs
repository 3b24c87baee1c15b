//! `agent-loop mcp`

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::{approved, feed};
use crate::support::TestRepo;
use crate::workflow::{self, RECEIPT};

struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    /// What each request carries.
    meta: Value,
}

impl Client {
    fn start(mut command: Command, meta: Value) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        Self { server, replies, meta }
    }

    /// A client of the protocol's generation with a handshake.
    fn with_handshake(repo: &TestRepo, version: &str) -> Self {
        let mut client = Self::start(repo.command("mcp"), json!({}));
        let hello = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["protocolVersion"], version);
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn new(repo: &TestRepo) -> Self {
        Self::start(repo.command("mcp"), meta("2026-07-28"))
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = self.meta.clone();
        self.send(&json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params}));
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: &Value, fails: bool) -> String {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], fails, "{reply}");
        reply["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn says(&mut self, tool: &str, arguments: &Value, text: &str) {
        let reply = self.call(tool, arguments, false);
        assert!(reply.contains(text), "{reply}");
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

fn meta(version: &str) -> Value {
    json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}})
}

#[test]
fn both_generations_get_the_same_tools_and_none_approves() {
    let repo = approved();
    let mut new = Client::new(&repo);
    let versions = new.ask("server/discover", json!({}))["result"]["supportedVersions"].clone();
    assert!(versions.as_array().unwrap().contains(&json!("2026-07-28")));
    let listed = new.ask("tools/list", json!({}))["result"].clone();
    assert_eq!(listed["resultType"], "complete");
    assert!(listed["ttlMs"].is_u64() && listed["cacheScope"].is_string());
    let tools = listed["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "status context board map plan amend note validate finish reply block findings record_finding"
    );
    for version in ["2025-06-18", "2025-11-25"] {
        let mut old = Client::with_handshake(&repo, version);
        assert_eq!(old.ask("tools/list", json!({}))["result"]["tools"], listed["tools"]);
        old.says("status", &json!({"task": "T-1"}), "approved");
        assert_eq!(old.ask("tools/call", json!({"name": "approve"}))["error"]["code"], -32602);
    }
    new.meta = meta("2099-01-01");
    assert_eq!(new.ask("tools/list", json!({}))["error"]["code"], -32022);
}

#[test]
fn tools_take_a_task_from_plan_to_done_but_for_the_approval() {
    let repo = workflow::project("--enforce");
    let (mut client, task) = (Client::new(&repo), json!({"task": "T-1"}));
    let plan =
        json!({"task": "T-1", "goal": "Tidy the cart", "scope": ["src"], "validation": ["true"]});
    client.says("plan", &plan, "for a person to run");
    client.says("amend", &json!({"task": "T-1", "add_scope": ["lib"]}), "revision 2");
    assert!(client.call("validate", &task, true).contains("not approved"));
    repo.ok("workflow approve T-1 --by lead");
    client.says("board", &json!({"lane": "DOING"}), "T-1: Tidy the cart");
    client.says("board", &json!({"card": "T-1"}), "Lane: DOING");
    client.says(
        "note",
        &json!({"task": "T-1", "kind": "decision", "title": "Keep cents"}),
        "decisions.md",
    );
    client.says("context", &json!({"task": null}), "Keep cents");
    assert!(client.call("finish", &task, true).contains("the task has changed nothing"));
    workflow::work(&repo);
    let finding = json!({"task": "T-1", "observation": "Off by a cent", "conclusion": "Floats lose cents", "files": ["src/Cart.php:2"]});
    client.says("record_finding", &finding, "findings/validated/");
    let listed = client.call("findings", &json!({"search": "A CENT"}), false);
    let id = listed.split_whitespace().find(|word| word.starts_with("finding."));
    client.says("findings", &json!({"id": id}), "Floats lose cents");
    client.says("finish", &json!({"task": "T-1", "learning": "findings_recorded"}), "T-1 is done");
    assert!(repo.exists(RECEIPT));
}

#[test]
fn an_agent_answers_comments_and_can_give_up() {
    let repo = workflow::at_work("true");
    let (mut client, task) = (Client::new(&repo), json!({"task": "T-1"}));
    client.says("block", &json!({"task": "T-1", "reason": "No unit"}), "stop now");
    repo.ok("workflow inbox").has("blocked T-1: No unit");
    repo.ok("review comment T-1 --by lead 'Use cents'");
    client.says("context", &task, "#1 lead: Use cents");
    client.says("reply", &json!({"task": "T-1", "number": 1, "text": "Done"}), "workflow finish");
    let done = client.call("finish", &json!({"task": "T-1", "learning": "none"}), false);
    assert!(done.contains("T-1 is done") && !done.contains("[OK] scope"), "{done}");
}

#[test]
fn a_noisy_check_gives_only_the_end_of_its_output() {
    let repo = workflow::at_work(r"cat; seq 200000; printf '\033[31mexpected %s\n' 42; false");
    let reply = Client::new(&repo).call("validate", &json!({"task": "T-1"}), true);
    assert!(reply.len() < 10_000 && reply.ends_with("200000\nexpected 42"), "{reply}");
}

#[test]
fn a_long_reply_is_cut_and_says_so() {
    let repo = approved();
    repo.append(
        "todo/cards/T-1.md",
        &format!("\n## Handoff / Context\n\n{}\n", "é".repeat(50_000)),
    );
    let reply = Client::new(&repo).call("board", &json!({"card": "T-1"}), false);
    assert!(reply.len() < 16_100 && reply.ends_with("ask for less]"));
}

#[test]
fn bad_arguments_are_the_tools_error_and_change_nothing() {
    let repo = approved();
    let (before, mut client) = (repo.files(), Client::new(&repo));
    for (tool, arguments, reason) in [
        ("finish", json!({"task": "T-1", "accept_risk": "please"}), "unknown field `accept_risk`"),
        ("finish", json!({"task": "T-1", "learning": "lots"}), "`learning` is none"),
        ("validate", json!({}), "missing field `task`"),
        ("status", json!({"task": "../x"}), "not a task id"),
        ("amend", json!({"task": "T-1", "add_scope": ["../x"]}), "outside the project"),
    ] {
        let reply = client.call(tool, &arguments, true);
        assert!(reply.contains(reason), "{reply}");
    }
    assert!(repo.files() == before);
}

#[test]
fn the_project_is_found_when_the_server_starts_elsewhere() {
    let repo = approved();
    let elsewhere = |args: &str| {
        let mut command = repo.command(args);
        command.current_dir(repo.path("../home"));
        command
    };
    let mut by_variable = elsewhere("mcp");
    by_variable.env("CLAUDE_PROJECT_DIR", repo.path(""));
    let mut with_workspace = meta("2026-07-28");
    with_workspace["x-codex-turn-metadata"] =
        json!({"workspaces": {repo.path("").to_str().unwrap(): {}}});
    for (command, meta) in [
        (elsewhere("mcp -C ../repo"), meta("2026-07-28")),
        (by_variable, meta("2026-07-28")),
        (elsewhere("mcp"), with_workspace),
    ] {
        Client::start(command, meta).says("status", &json!({}), "T-1: Tidy the cart");
    }
}

#[test]
fn the_server_ends_quietly_with_its_input() {
    assert_eq!(feed(TestRepo::new().command("mcp"), b"").to_string(), "exit: 0\n");
}

#[test]
fn the_map_is_built_on_first_use_and_follows_the_code() {
    let repo = approved();
    repo.write("src/Cart.php", "<?php\nclass Cart { function total(): int { return 1; } }\n");
    let mut client = Client::new(&repo);
    client.says("map", &json!({"question": "find", "subject": "Cart"}), "src/Cart.php");
    assert!(repo.exists(".agent-map/php-symbols.json"));
    repo.write(
        "src/Till.php",
        "<?php\nclass Till { function pay(Cart $cart) { $cart->total(); } }\n",
    );
    for (question, subject, text) in [
        ("callers", "Cart::total", "src/Till.php"),
        ("callees", "Till::pay", "total"),
        ("file", "src/Till.php", "pay"),
        ("search", "pay", "src/Till.php"),
        ("context", "Cart::total", "return 1;"),
        ("impact", "Cart::total", "Till"),
        ("impact", "", "Till"),
        ("outline", "src", "Cart"),
    ] {
        client.says("map", &json!({"question": question, "subject": subject}), text);
    }
}

#[test]
fn a_long_call_reports_progress_to_a_client_that_asks() {
    let repo = workflow::project("");
    workflow::approve(&repo, "while ! test -e ../go; do sleep 0.05; done");
    let mut client = Client::with_handshake(&repo, "2025-11-25");
    client.meta = json!({"progressToken": "t"});
    let first = client.ask("tools/call", json!({"name": "validate", "arguments": {"task": "T-1"}}));
    repo.write("../go", "");
    assert_eq!(
        [&first["method"], &first["params"]["progressToken"]],
        ["notifications/progress", "t"]
    );
    assert!(client.replies.any(|line| line.unwrap().contains("\"isError\":false")));
}

#[test]
fn a_message_past_the_limit_is_refused_and_the_session_goes_on() {
    let repo = approved();
    let mut client = Client::new(&repo);
    let params = json!({"name": "note", "arguments": {"id": 1, "title": "x".repeat(9 << 20)}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}),
        json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": 7}),
    ] {
        client.send(&message);
        let reply: Value = serde_json::from_str(&client.replies.next().unwrap().unwrap()).unwrap();
        assert!(
            reply["id"] == 7 && reply["error"]["message"].to_string().contains("4 MB"),
            "{reply}"
        );
    }
    client.says("status", &json!({}), "T-1");
}
