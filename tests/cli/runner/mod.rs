//! `agent-loop workflow run` and its companions, against a scripted model.

mod backends;
mod chat;
mod direct;
mod durability;
mod formats;
mod mock;
mod secrets;
mod servers;
mod solvers;
mod supervision;
mod telegram;
mod tools;

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use self::mock::{Model, Say, call, text};
use crate::support::{Run, TestRepo};

const KEY: &str = "dummy-key-0123456789";
const RECEIPT: &str = ".agent-loop/contracts/T-1/receipt.json";
const CHECK: &str = "grep -q 'round(' src/Price.php || { echo expected 1189; exit 1; }";
/// Tests that are not about the sandbox must pass on any system.
const RUN: &str = "workflow run T-1 --no-sandbox";
const DIRECT: &str = "workflow run T-1 --no-sandbox --solver direct";
const AUTO: &str = "workflow run T-1 --no-sandbox --auto-approve";

/// A shop whose task `T-1` is approved, and the model that it is set up to call.
struct Bench {
    repo: TestRepo,
    model: Model,
}

impl Bench {
    fn new(script: impl IntoIterator<Item = Say>) -> Self {
        Self::with(script, CHECK, |_| {})
    }

    /// `prepare` runs before the commit that the task starts from.
    fn with(
        script: impl IntoIterator<Item = Say>,
        check: &str,
        prepare: impl FnOnce(&TestRepo),
    ) -> Self {
        let repo = TestRepo::from_fixture("runner/shop");
        repo.ok("init scaffold --prefix T --enforce");
        prepare(&repo);
        repo.commit();
        let check = shlex::try_quote(check).unwrap();
        repo.ok(&format!(
            "workflow plan T-1 --by ann --goal 'Round the tax' --file src --validation {check}"
        ));
        repo.ok("workflow approve T-1 --by lead");
        Self { repo, model: Model::new(script) }
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.repo.command(args);
        command.envs([
            ("AGENT_LOOP_BACKEND", "openai-compatible"),
            ("AGENT_LOOP_BASE_URL", &self.model.url),
            ("AGENT_LOOP_MODEL", "small"),
            ("AGENT_LOOP_API_KEY", KEY),
            ("TMPDIR", self.repo.path("../home").to_str().unwrap()),
        ]);
        command
    }

    fn run(&self, args: &str) -> Run {
        self.run_with(args, &[])
    }

    fn run_with(&self, args: &str, env: &[(&str, &str)]) -> Run {
        self.command(args).envs(env.iter().copied()).output().unwrap().into()
    }

    fn spawn(&self, args: &str) -> Child {
        self.command(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn log(&self) -> Value {
        self.repo.ok("workflow log T-1 --format json").json()
    }

    fn run_file(&self, name: &str) -> String {
        format!(".agent-loop/runs/T-1/{}/{name}", self.log()["run"].as_str().unwrap())
    }
}

fn configure(repo: &TestRepo, change: impl FnOnce(&mut Value)) {
    let mut settings = repo.read_json(".agent-loop/init.json");
    change(&mut settings);
    repo.write(".agent-loop/init.json", settings.to_string());
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let happened = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(happened, "it did not happen");
}

fn fix() -> Say {
    let (old, new) = ("intdiv($cents * $percent, 100)", "(int) round($cents * $percent / 100)");
    call("edit_file", json!({"path": "src/Price.php", "old": old, "new": new}))
}

fn write(path: &str, content: &str) -> Say {
    call("write_file", json!({"path": path, "content": content}))
}

fn read(path: &str) -> Say {
    call("read_file", json!({"path": path}))
}

fn bash(command: &str) -> Say {
    call("bash", json!({"command": command}))
}

fn done() -> Say {
    call("done", json!({"summary": "It is fixed."}))
}

fn accept() -> Say {
    call("verdict", json!({"verdict": "accept"}))
}

fn reject(reason: &str) -> Say {
    call("verdict", json!({"verdict": "reject", "reason": reason}))
}

fn ai(name: &str) -> Value {
    json!({"name": name, "kind": "ai", "prompt": format!("Do the {name} part.")})
}

#[expect(clippy::needless_pass_by_value, reason = "scripts read better without `&`")]
fn with(mut step: Value, more: Value) -> Value {
    step.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    step
}

fn solver(steps: &[Value]) -> Value {
    json!({"name": "tax", "summary": "Rounds the tax.", "steps": steps})
}

/// The three replies that size the task, draft a solver and accept it, and then `rest`.
fn drafted(steps: &[Value], rest: impl IntoIterator<Item = Say>) -> Vec<Say> {
    let start = [text("Round it.\nsize: simple"), call("define_workflow", solver(steps)), accept()];
    start.into_iter().chain(rest).collect()
}
