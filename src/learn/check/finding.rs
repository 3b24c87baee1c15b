//! The rules for a finding.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::constant_pattern;
use super::fields::{Fields, inspect};
use crate::learn::Root;
use crate::learn::finding::{FindingStatus, Proof};

static TASK_ID: LazyLock<Regex> = LazyLock::new(|| {
    constant_pattern(r"(?-u)^([A-Z][A-Z0-9_-]*-\d+|TODO@[\w:/.-]+|[A-Za-z0-9][\w.]*(-[\w.]+){2,})$")
});
static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| constant_pattern("^[a-z0-9][a-z0-9_.-]*/[a-z0-9][a-z0-9_.-]*$"));

/// Each type of evidence, and the texts that it needs.
const EVIDENCE: [(&str, &[&str]); 10] = [
    ("file_reference", &["path"]),
    ("test_result", &["command", "summary"]),
    ("phpstan_result", &["command", "summary"]),
    ("commit", &["commit"]),
    ("review_comment", &["reference"]),
    ("issue_reference", &["issue"]),
    ("schema_reference", &["summary"]),
    ("runtime_observation", &["summary"]),
    ("manual_verification", &["summary"]),
    ("agent_history_reference", &["query", "summary"]),
];

pub(in crate::learn) fn is_task_id(root: &Root, id: &str) -> bool {
    root.task_pattern.as_ref().unwrap_or_else(|| &TASK_ID).is_match(id)
}

/// Every rule that `record` breaks.
pub(in crate::learn) fn check_finding(root: &Root, record: &Value) -> Vec<String> {
    let ((), breaches) = inspect(record, |finding| {
        finding.id("finding");
        let shape = match &root.task_pattern {
            Some(_) => "an id that matches the task id pattern",
            None => "like SHOP-12 or TODO@topic (`task_id_pattern` in config.json allows others)",
        };
        finding.read("task_id", shape, |id| id.as_str().filter(|id| is_task_id(root, id)));
        for key in ["session", "created_by", "sensitivity"] {
            finding.string(key);
        }
        finding.time("created_at");
        finding.strings("scope");
        finding.one_of("confidence", &["low", "medium", "high"]);
        check_reasoning(finding);
        check_evidence(finding);
        finding.classification("classification");
        finding
            .references(&["conflicts_with", "supersedes_findings"], &["contradicts_proposal_id"]);
        finding.optional("tested_ref", Fields::text);
        if let Some(package) = finding.optional("target_package", Fields::text) {
            finding.require(
                PACKAGE.is_match(package),
                "target_package",
                "must be like vendor/name",
            );
        }
    });
    breaches
}

fn check_reasoning(finding: &Fields) {
    let status: Option<FindingStatus> = finding.variant("status", "a finding's status");
    let proof = finding.variant("validation_status", "unverified, validated or invalidated");
    if let (Some(status), Some(proof)) = (status, proof) {
        let demand = format!("cannot be {proof} in a {status} finding");
        finding.require(status.allows(proof), "validation_status", &demand);
    }
    let observation = finding.text("observation");
    let hypothesis = finding.text("hypothesis");
    let conclusion = if proof == Some(Proof::Validated) {
        finding.text("validated_conclusion")
    } else {
        finding.optional("validated_conclusion", Fields::string)
    };
    for (key, text) in [("observation", observation), ("validated_conclusion", conclusion)] {
        let repeats = text.zip(hypothesis).is_some_and(|(a, b)| a.trim() == b.trim());
        finding.require(!repeats, key, "must differ from the hypothesis");
    }
}

fn check_evidence(finding: &Fields) {
    let list = finding.read("evidence", "a list of at least one object", |value| {
        value.as_array().filter(|list| !list.is_empty())
    });
    for (index, item) in list.into_iter().flatten().enumerate() {
        let evidence = finding.inside(&format!("evidence.{index}"), item);
        let kind = evidence.one_of("type", &EVIDENCE.map(|(kind, _)| kind));
        for (_, keys) in EVIDENCE.iter().filter(|(name, _)| Some(*name) == kind) {
            for key in *keys {
                evidence.text(key);
            }
        }
        if kind == Some("file_reference") {
            evidence.read("line", "a line number from 1", |line| line.as_u64().filter(|n| *n > 0));
        }
        if kind == Some("agent_history_reference") {
            evidence.one_of("source", &["ctx"]);
            evidence.time("retrieved_at");
            evidence.one_of("verification_status", &["found", "inspected", "rejected", "stale"]);
            evidence.optional("provider", Fields::text);
            let located = evidence.is_text("ctx_session_id") || evidence.is_text("ctx_event_id");
            evidence.require(located, "ctx_session_id", "or `ctx_event_id` must be given");
        }
    }
}
