//! Reading a record into its type, and naming each field that is wrong.
//!
//! A fault never repeats a value, because that could be a credential.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::base::clock::Time;
use crate::base::json::if_fits;

/// A field that only some records need. A value of another type reads as the default.
#[derive(Clone, Debug, Default)]
pub(super) struct Loose<T>(pub(super) T);

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Loose<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if_fits(deserializer).map(Self)
    }
}

/// What is wrong with one record, as sentences that start with a field's name.
#[derive(Debug, Default)]
pub(super) struct Faults(pub(super) Vec<String>);

impl Faults {
    /// The typed record, or else `None` with a fault for each field of the wrong type.
    pub(super) fn parse<T: DeserializeOwned>(&mut self, record: &Value) -> Option<T> {
        if let Ok(typed) = T::deserialize(record) {
            return Some(typed);
        }
        // Serde stops at the first wrong field, so each is taken out to find the next.
        let mut rest = record.clone();
        loop {
            let error = serde_json::from_str::<T>(&format!("{rest:#}")).err()?;
            let (path, demand) = describe(&error, &rest);
            let top = path.first()?;
            if record.get(top).is_some() && rest.get(top).is_none() {
                return None;
            }
            self.add(&path.join("."), demand);
            rest.as_object_mut()?.shift_remove(top)?;
        }
    }

    pub(super) fn add(&mut self, field: &str, demand: impl Display) {
        self.0.push(format!("`{field}` {demand}"));
    }

    pub(super) fn require(&mut self, holds: bool, field: &str, demand: impl Display) {
        if !holds {
            self.add(field, demand);
        }
    }

    pub(super) fn text<'a>(&mut self, field: &str, value: impl Into<Option<&'a String>>) {
        let is_text = value.into().is_some_and(|text| !is_blank(text));
        self.require(is_text, field, "must be text that is not blank");
    }

    pub(super) fn texts(&mut self, field: &str, list: &[String]) {
        let is_filled = !list.is_empty() && !list.iter().any(|entry| is_blank(entry));
        self.require(is_filled, field, "must be a list of texts that is not empty");
    }

    pub(super) fn time<'a>(&mut self, field: &str, value: impl Into<Option<&'a Time>>) {
        let is_time = value.into().is_some_and(|time| {
            is_date(time.date()) && time.instant().is_some() && !time.as_str().contains('.')
        });
        self.require(is_time, field, "must be a time with its zone, like 2026-01-05T10:00:00Z");
    }

    /// `kind`, a date, and then a number or random hex digits.
    pub(super) fn id(&mut self, kind: &str, id: &str) {
        let is_id = matches!(id.split('.').collect::<Vec<_>>()[..], [own, date, end] if {
            let is_number = end.len() >= 3 && end.bytes().all(|c| c.is_ascii_digit());
            let is_hex = end.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
            own == kind && is_date(date) && (is_number || (is_hex && [6, 12].contains(&end.len())))
        });
        self.require(is_id, "id", format_args!("must look like {kind}.2026-01-05.001"));
    }

    /// A field, if it is there, that names other records than the one with the id `own`.
    pub(super) fn others(&mut self, field: &str, ids: &[String], own: &str) {
        let are_others = ids.iter().all(|id| id != own && !is_blank(id));
        self.require(are_others, field, "must name other records than this one");
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn is_date(text: &str) -> bool {
    text.replace(|c: char| c.is_ascii_digit(), "0") == "0000-00-00"
}

/// The path to the field that `error` is about, and what is expected of that field.
fn describe(error: &serde_json::Error, record: &Value) -> (Vec<String>, String) {
    let mut path = path_on_line(record, &mut error.line()).unwrap_or_default();
    let message = error.to_string().replace('`', "");
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    if let Some(field) = message.strip_prefix("missing field ") {
        path.push(field.into());
        return (path, "is missing".into());
    }
    let expected = message.rsplit_once(", expected ").map_or("one of its known words", |it| it.1);
    (path, format!("must be {}", expected.replace("a sequence", "a list")))
}

/// The keys that lead to the part of `value` that starts or ends on `line` of its indented form.
fn path_on_line(value: &Value, line: &mut usize) -> Option<Vec<String>> {
    let parts: Vec<_> = match value {
        Value::Object(fields) => fields.iter().map(|(key, part)| (key.clone(), part)).collect(),
        Value::Array(items) => (0_usize..).map(|index| index.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    let is_reached = |line: &mut usize| {
        *line = line.saturating_sub(1);
        *line == 0
    };
    if is_reached(line) {
        return Some(Vec::new());
    }
    let inside = parts
        .iter()
        .find_map(|(key, part)| Some([vec![key.clone()], path_on_line(part, line)?].concat()));
    inside.or_else(|| (!parts.is_empty() && is_reached(line)).then(Vec::new))
}
