//! Keeping credentials out of records. A match is refused, never masked, and never repeated.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use crate::base::error::refuse;

const NAMES: &str = "(?:password|token|api[_-]?key|ms-Mcs-AdmPwd)";

/// A name, then `=`, `=>` or `:`, then a value. `Token::parse()` and `$token === null` are code.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r#"(?:^|[^a-z0-9]){NAMES}["']?\s*(?:=[ \t]*[^\s=]|:[ \t]*[^\s:])"#))
});
static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?:^|[^a-z0-9]){NAMES}$")));

/// What the PHP tool looks for, in a record's compact JSON.
static PLAIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?:^|[^a-z0-9_]){NAMES}\s*[=:]\s*\S")));

/// Whether a stored record is invalid for its match. One that only the wider search finds was
/// valid when it was written, and merely earns a warning.
pub(super) fn is_plain(record: &Value) -> bool {
    PLAIN.is_match(&record.to_string())
}

pub(super) fn in_text(text: &str) -> bool {
    ASSIGNMENT.is_match(text)
}

pub(super) fn in_value(value: &Value) -> bool {
    match value {
        Value::String(text) => in_text(text),
        Value::Array(items) => items.iter().any(in_value),
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let filled = value.as_str().is_some_and(|text| !text.trim().is_empty());
            (filled && KEY.is_match(key)) || in_value(value)
        }),
        _ => false,
    }
}

/// Refuses a record, called `what`, that is about to be written.
pub(super) fn refuse_in(record: &impl serde::Serialize, what: &str) -> Result<()> {
    if in_value(&serde_json::to_value(record)?) {
        refuse!(
            Forbidden,
            "{what} holds what looks like a credential";
            "take out the value that follows a name such as password, token or api_key"
        );
    }
    Ok(())
}

fn pattern(source: &str) -> Regex {
    super::check::constant_pattern(&format!("(?i){source}"))
}
