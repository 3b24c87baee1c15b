//! The rules for a finding.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::learn::Root;
use crate::learn::classification::check_classified;
use crate::learn::fields::Faults;
use crate::learn::finding::{
    EvidenceKind as Kind, Finding, RULE_TASK, StoredEvidence, ValidationStatus,
};
use crate::learn::problems::constant_pattern;

static TASK_ID: LazyLock<Regex> = LazyLock::new(|| {
    constant_pattern(r"(?-u)^([A-Z][A-Z0-9_-]*-\d+|TODO@[\w:/.-]+|[A-Za-z0-9][\w.]*(-[\w.]+){2,})$")
});
static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| constant_pattern("^[a-z0-9][a-z0-9_.-]*/[a-z0-9][a-z0-9_.-]*$"));

pub(in crate::learn) fn is_task_id(root: &Root, id: &str) -> bool {
    id == RULE_TASK || root.task_pattern.as_ref().unwrap_or_else(|| &TASK_ID).is_match(id)
}

pub(in crate::learn) fn check_finding(
    root: &Root,
    raw: &Value,
    faults: &mut Faults,
) -> Option<Finding> {
    let finding: Finding = faults.parse(raw)?;
    let Finding { id, status, validation_status, hypothesis, .. } = &finding;
    faults.id("finding", id);
    let shape = match &root.task_pattern {
        Some(_) => "must match the task id pattern",
        None => {
            "must be like SHOP-12 or TODO@topic (`task_id_pattern` in config.json allows others)"
        }
    };
    faults.require(is_task_id(root, &finding.task_id), "task_id", shape);
    faults.time("created_at", &finding.created_at);
    let demand = format_args!("cannot be {validation_status} in a {status} finding");
    faults.require(status.allows(*validation_status), "validation_status", demand);

    faults.text("observation", &finding.observation);
    faults.text("hypothesis", hypothesis);
    if *validation_status == ValidationStatus::Validated {
        faults.text("validated_conclusion", &finding.validated_conclusion);
    }
    let observation = Some(finding.observation.trim());
    for (field, text) in
        [("observation", observation), ("validated_conclusion", finding.conclusion())]
    {
        faults.require(text != Some(hypothesis.trim()), field, "must differ from the hypothesis");
    }
    faults.require(!finding.evidence.is_empty(), "evidence", "must not be empty");
    for (index, evidence) in finding.evidence.iter().enumerate() {
        check_evidence(evidence, |field| format!("evidence.{index}.{field}"), faults);
    }

    let (key, case) = (finding.pattern_key.as_deref(), finding.validation_case.as_ref());
    check_classified(finding.classification, key, case, faults);
    faults.others("conflicts_with", &finding.conflicts_with, id);
    faults.others("supersedes_findings", &finding.supersedes_findings, id);
    faults.others("contradicts_proposal_id", finding.contradicts_proposal_id.as_slice(), id);
    finding.tested_ref.iter().for_each(|tested| faults.text("tested_ref", tested));
    let is_package = finding.target_package.as_ref().is_none_or(|name| PACKAGE.is_match(name));
    faults.require(is_package, "target_package", "must be like vendor/name");
    Some(finding)
}

fn check_evidence(evidence: &StoredEvidence, field: impl Fn(&str) -> String, faults: &mut Faults) {
    let texts: &[&str] = match evidence.kind {
        Kind::FileReference => &["path"],
        Kind::TestResult | Kind::PhpstanResult => &["command", "summary"],
        Kind::Commit => &["commit"],
        Kind::ReviewComment => &["reference"],
        Kind::IssueReference => &["issue"],
        Kind::SchemaReference | Kind::RuntimeObservation | Kind::ManualVerification => &["summary"],
        Kind::AgentHistoryReference => &["query", "summary"],
    };
    for name in texts {
        faults.text(&field(name), evidence.text(name));
    }
    if evidence.kind == Kind::FileReference {
        faults.require(evidence.line.0 > 0, &field("line"), "must be a line number from 1");
    } else if evidence.kind == Kind::AgentHistoryReference {
        faults.time(&field("retrieved_at"), &evidence.retrieved_at.0);
        let statuses = ["found", "inspected", "rejected", "stale"];
        for (name, words) in [("source", &["ctx"][..]), ("verification_status", &statuses)] {
            let is_known = evidence.text(name).is_some_and(|word| words.contains(&word.as_str()));
            faults.require(is_known, &field(name), format_args!("must be {}", words.join(" or ")));
        }
        let place = evidence.text("ctx_session_id").or(evidence.text("ctx_event_id"));
        faults.require(place.is_some(), &field("ctx_session_id"), "or `ctx_event_id` is needed");
    }
}
