//! JSON as the state files spell it, and errors that name the file and the way out.

use anyhow::Result;
use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::store;

/// A value may take some hundred bytes in memory, however short its text is.
const MAX_VALUES: usize = 2_000_000;

/// Anything to write as JSON. Behind it, a type's writer is compiled once, not for each way to write.
pub(crate) type Data<'a> = &'a dyn erased_serde::Serialize;

/// Keys that this release does not know, kept for the one that does. Use with `#[serde(flatten)]`.
pub(crate) type Unknown = serde_json::Map<String, Value>;

/// Reads a file of any shape that `T` accepts; `None` if it does not exist.
pub(crate) fn read<T: DeserializeOwned>(path: &Utf8Path) -> Result<Option<T>> {
    let text = store::read_text(path)?;
    text.map(|text| parse(&text, path.as_str())).transpose()
}

/// Reads a file whose `schema_version`, if it has one, must be among `versions`.
pub(crate) fn read_versioned<T: DeserializeOwned>(
    path: &Utf8Path,
    versions: &[&str],
) -> Result<Option<T>> {
    let text = store::read_text(path)?;
    text.map(|text| parse_versioned(&text, path.as_str(), versions)).transpose()
}

/// Reads a JSON Lines file; a missing one is empty, and a bad line fails with its number.
pub(crate) fn read_lines<T: DeserializeOwned>(
    path: &Utf8Path,
    versions: &[&str],
) -> Result<Vec<T>> {
    let text = store::read_text(path)?.unwrap_or_default();
    let numbered = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    numbered
        .map(|(line, number)| parse_versioned(line, &format!("{path}:{number}"), versions))
        .collect()
}

/// Parses `text`; `origin` names it in errors.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, origin: &str) -> Result<T> {
    check_size(text, origin)?;
    serde_json::from_str(text).map_err(|error| explain(&error, text, origin))
}

/// Like [`parse`], but the version is judged first: a newer format may have any shape.
pub(crate) fn parse_versioned<T: DeserializeOwned>(
    text: &str,
    origin: &str,
    versions: &[&str],
) -> Result<T> {
    check_version(text, origin, versions)?;
    parse(text, origin)
}

fn check_size(text: &str, origin: &str) -> Result<()> {
    let separators = || memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count();
    if text.len() > MAX_VALUES && separators() > MAX_VALUES {
        refuse!(
            OverLimit,
            "{origin} has more than {MAX_VALUES} commas and opening brackets, the limit for JSON";
            "shorten it, or restore it from version control"
        );
    }
    Ok(())
}

fn check_version(text: &str, origin: &str, versions: &[&str]) -> Result<()> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned {
        schema_version: Option<Value>,
    }

    if let Some(version) = parse::<Versioned>(text, origin)?.schema_version
        && !version.as_str().is_some_and(|version| versions.contains(&version))
    {
        refuse!(
            NewerFormat,
            "{origin} has schema_version {version}, and this release reads {}", versions.join(", ");
            "upgrade agent-loop if a newer release wrote that file; it was left as it is"
        );
    }
    Ok(())
}

fn explain(error: &serde_json::Error, text: &str, origin: &str) -> anyhow::Error {
    if text.lines().any(|line| line.starts_with("<<<<<<<")) {
        return refusal(
            ErrorKind::Conflict,
            format!("{origin} has merge conflict markers"),
            "resolve the conflict in that file, then run this again",
        );
    }
    let fault = if error.is_data() { "has unexpected content" } else { "is not valid JSON" };
    refusal(
        ErrorKind::Damaged,
        format!("{origin} {fault}: {error}"),
        "correct that file, or restore it from version control",
    )
}

/// For `deserialize_with`: reads `null` as the default.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// For `deserialize_with`: reads a value of the wrong shape as the default, as the PHP tool does.
pub(crate) fn if_fits<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(serde_json::from_value(Value::deserialize(deserializer)?).unwrap_or_default())
}

/// Indented by four, keys in the type's order, no final newline.
pub(crate) fn pretty(value: Data<'_>) -> Result<String> {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(b"    ");
    value.serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(escape_separators(String::from_utf8(bytes)?))
}

/// On one line, keys in the type's order.
pub(crate) fn compact(value: Data<'_>) -> Result<String> {
    Ok(escape_separators(serde_json::to_string(value)?))
}

/// Indented by four, keys sorted at every depth, no final newline.
pub(crate) fn canonical(value: Data<'_>) -> Result<String> {
    pretty(&sorted(value)?)
}

/// The form that digests are taken of.
pub(crate) fn canonical_compact(value: Data<'_>) -> Result<String> {
    compact(&sorted(value)?)
}

pub(crate) fn value_of(value: Data<'_>) -> Result<Value> {
    Ok(serde_json::to_value(value)?)
}

/// The name that serde gives a unit variant, so that text and JSON cannot disagree.
pub(crate) fn name_of(variant: Data<'_>) -> String {
    match value_of(variant) {
        Ok(Value::String(name)) => name,
        _ => String::new(),
    }
}

/// Implements `Display` for enums of unit variants by their serde names.
macro_rules! display_as_json_name {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$crate::base::json::name_of(self))
            }
        }
    )+};
}
pub(crate) use display_as_json_name;

fn sorted(value: Data<'_>) -> Result<Value> {
    let mut value = value_of(value)?;
    value.sort_all_objects();
    Ok(value)
}

/// PHP escapes these two, and digests must agree with the ones that it stored.
fn escape_separators(json: String) -> String {
    if !json.contains("\u{2028}") && !json.contains("\u{2029}") {
        return json;
    }
    json.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
