//! `learn` and `memory`, and the records that the `recall` tests use too.

mod constraints;
mod create;
mod dream;
mod lifecycle;
mod memory;
mod rules;
mod transitions;
mod validate;

use serde_json::{Value, json};

use crate::support::{NOW, TestRepo};

pub(crate) const ROOT: &str = "infra/doc/agent-learning";

pub(crate) fn finding_id(number: u32) -> String {
    format!("finding.2026-01-02.{number:03}")
}

pub(crate) fn rule_id(number: u32) -> String {
    format!("proposal.2026-01-03.{number:03}")
}

pub(crate) fn in_root(path: &str) -> String {
    format!("{ROOT}/{path}")
}

/// Writes valid records into the learning root; the object `changes` overrides their fields.
pub(crate) trait Records {
    /// A repository whose root has finding 1, about `src/Cart`.
    fn with_finding() -> Self;
    fn finding(&self, number: u32, status: &str, changes: Value) -> String;
    /// A rule for `src/Cart` that rests on finding 1.
    fn rule(&self, number: u32, status: &str, changes: Value) -> String;
    fn manifest(&self, name: &str, changes: Value);
    fn add_line(&self, log: &str, line: Value);
    fn lines(&self, log: &str) -> Vec<Value>;
    /// The events of task `SHOP-<task>`, for which `rule` was selected.
    fn outcome(&self, rule: &str, tier: &str, task: u32, verdict: &str);
    fn candidates(&self) -> Vec<Value>;
}

impl Records for TestRepo {
    fn with_finding() -> Self {
        let repo = Self::new();
        repo.finding(1, "validated", json!({}));
        repo
    }

    fn finding(&self, number: u32, status: &str, changes: Value) -> String {
        let id = finding_id(number);
        let proof = match status {
            "candidate" => "unverified",
            "invalidated" => "invalidated",
            _ => "validated",
        };
        let record = json!({
            "id": id, "task_id": format!("SHOP-{number}"), "session": "", "created_by": "agent",
            "created_at": "2026-01-02T09:00:00Z", "scope": ["src/Cart"],
            "observation": "A total was a cent off.", "hypothesis": "Rounding.",
            "validated_conclusion": "Floats lose cents.",
            "evidence": [{"type": "manual_verification", "summary": "Added it up."}],
            "confidence": "high", "sensitivity": "public", "status": status, "validation_status": proof,
        });
        store(self, &format!("findings/{status}/{id}.json"), record, changes)
    }

    fn rule(&self, number: u32, status: &str, changes: Value) -> String {
        let id = rule_id(number);
        let decided = ["approved", "applied", "retired"].contains(&status);
        let record = json!({
            "id": id, "created_at": format!("2026-01-03T09:{number:02}:00Z"), "action": "ADD",
            "source_findings": [finding_id(1)], "reason": "Cents matter.", "status": status,
            "proposed_by": "agent", "target_type": "memory", "target": format!("Subject {number}"),
            "scope": ["src/Cart"], "new": format!("Rule {number}."), "boundary": "Prices only.",
            "validation": ["true"], "approved_by": decided.then_some("lead"),
            "approved_at": decided.then_some("2026-01-04T09:00:00Z"),
        });
        store(self, &format!("proposals/{status}/{id}.json"), record, changes)
    }

    fn manifest(&self, name: &str, changes: Value) {
        let record = json!({
            "schema_version": "1.0", "id": format!("constraint.{name}"), "engine": "ci",
            "rule_identifier": name, "scope": ["src/Cart"], "validation_commands": ["make check"],
            "source_proposal": rule_id(50), "status": "active",
        });
        store(self, &format!("constraints/active/constraint.{name}.json"), record, changes);
    }

    fn add_line(&self, log: &str, line: Value) {
        let path = in_root(&format!("history/{log}.jsonl"));
        let old = if self.exists(&path) { self.read(&path) } else { String::new() };
        self.write(&path, format!("{old}{line}\n"));
    }

    fn lines(&self, log: &str) -> Vec<Value> {
        let text = self.read(&in_root(&format!("history/{log}.jsonl")));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn outcome(&self, rule: &str, tier: &str, task: u32, verdict: &str) {
        let digits: String = rule.chars().filter(char::is_ascii_digit).collect();
        let event = |kind: &str, rest: Value| {
            let head = json!({
                "schema_version": "1.0", "id": format!("{kind}.2026-01-05.{task:03}{digits}"),
                "compilation_id": format!("c-{task}"), "task_id": format!("SHOP-{task}"),
                "guidance_id": rule, "recorded_at": NOW,
            });
            merged(head, rest)
        };
        let selection =
            json!({"guidance_type": tier, "eligible": true, "selected": true, "task_files": []});
        self.add_line("recall-selections", event("recall-selection", selection));
        let outcome = json!({"outcome": verdict, "applied": verdict == "helpful", "commit": "abc", "recorded_by": "agent"});
        self.add_line("outcomes", event("guidance-outcome", outcome));
    }

    fn candidates(&self) -> Vec<Value> {
        let folder = self.path(&in_root("proposals/candidate"));
        let files = self.files().into_iter().filter(|(path, _)| path.starts_with(&folder));
        files.map(|(_, bytes)| serde_json::from_slice(&bytes).unwrap()).collect()
    }
}

fn store(repo: &TestRepo, path: &str, record: Value, changes: Value) -> String {
    let path = in_root(path);
    repo.write(&path, format!("{:#}\n", merged(record, changes)));
    path
}

pub(crate) fn merged(mut record: Value, changes: Value) -> Value {
    if let Value::Object(changes) = changes {
        record.as_object_mut().unwrap().extend(changes);
    }
    record
}

/// A sound `constraint` object, checked by `tools/check.sh`.
pub(crate) fn constraint() -> Value {
    json!({
        "rule_id": "cart.cents", "engine": "ci", "rule_class_name": "Cents",
        "target_rule_path": "tools/check.sh", "registration_files": ["tools/check.sh"],
        "scope": ["src/Cart"], "violation": "A price is a float.", "allowed_boundaries": [],
        "detectability": "static", "false_positive_risk": "low",
        "validation_commands": ["sh tools/check.sh"], "example_rule_paths": [],
    })
}
