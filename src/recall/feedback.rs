//! Claims from other agents. They are quoted as untrusted, and never reach facts or selection.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::store;
use crate::learn::VERSION;

pub(super) const ASSESSMENT_FILE: &str = "feedback-assessment.draft.json";
const USUAL_SOURCE: &str = "external-agent";

#[derive(Debug)]
pub(super) struct Claim {
    pub(super) id: String,
    pub(super) source: String,
    pub(super) text: String,
}

pub(super) fn read(path: &Utf8Path) -> Result<Vec<Claim>> {
    let Some(text) = store::read_text(path)? else {
        refuse!(NotFound, "the feedback file {path} does not exist"; "name an existing file, or leave the option out");
    };
    let entries = match serde_json::from_str(&text) {
        Ok(Value::Array(entries)) => entries,
        Ok(Value::Object(mut object)) => match object.remove("items") {
            Some(Value::Array(entries)) => entries,
            _ => vec![Value::Object(object)],
        },
        Ok(claim @ Value::String(_)) => vec![claim],
        _ => paragraphs(&text).into_iter().map(Value::String).collect(),
    };
    let claims = entries.iter().filter_map(|entry| {
        let field = |key: &str| filled(entry.get(key)?);
        let text =
            filled(entry).or_else(|| ["claim", "text", "message"].into_iter().find_map(field));
        Some((field("source").unwrap_or(USUAL_SOURCE), text?))
    });
    let numbered = claims.zip(1..).map(|((source, text), number)| Claim {
        id: format!("feedback.{number:03}"),
        source: source.to_owned(),
        text: text.to_owned(),
    });
    Ok(numbered.collect())
}

/// The form in which the agent gives its verdict on each claim.
pub(super) fn assessment(
    claims: &[Claim],
    compilation: &str,
    task: &str,
    now: &Time,
) -> impl Serialize {
    let item = |claim: &Claim| {
        json!({
            "id": claim.id,
            "source": claim.source,
            "claim": claim.text,
            "status": "unverified",
            "verified_against_repository": false,
            "verdict": null,
            "evidence": [],
            "reason": null,
        })
    };
    json!({
        "schema_version": VERSION,
        "compilation_id": compilation,
        "task_id": task,
        "created_at": now,
        "trust": "untrusted",
        "instructions": "Check each claim against the repository. Then set its verdict to accepted, \
            rejected or unresolved, and give your evidence and reason.",
        "items": claims.iter().map(item).collect::<Vec<_>>(),
    })
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
}

fn paragraphs(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().collect();
    lines.split(|line| line.trim().is_empty()).map(|block| block.join("\n")).collect()
}
