//! Reading the fields of one JSON object, with a note for each that breaks its rule.
//!
//! A note never repeats a value: that could be a credential.

use std::cell::RefCell;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::constant_pattern;

static TIME: LazyLock<Regex> =
    LazyLock::new(|| constant_pattern(r"(?-u)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:?\d\d)$"));
static ID_TAIL: LazyLock<Regex> = LazyLock::new(|| {
    constant_pattern(r"(?-u)^\.\d{4}-\d\d-\d\d\.(\d{3,}|[0-9a-f]{6}|[0-9a-f]{12})$")
});
static PATTERN_KEY: LazyLock<Regex> =
    LazyLock::new(|| constant_pattern(r"^[a-z][a-z0-9_-]*(\.[a-z][a-z0-9_-]*)+$"));

const CLASSIFICATIONS: [&str; 4] = ["CREATE_SKILL", "UPDATE_SKILL", "ADD_LEARNING_NOTE", "IGNORE"];

/// Each getter gives `None` after noting that its field is missing or has the wrong shape.
pub(super) struct Fields<'a, 'n> {
    object: &'a Value,
    /// The path to a nested object, ending in a dot.
    prefix: String,
    notes: &'n RefCell<Vec<String>>,
}

/// Runs `check` on `record`, and gives its result with the breaches that it noted.
pub(super) fn inspect<'a, T>(
    record: &'a Value,
    check: impl FnOnce(&Fields<'a, '_>) -> T,
) -> (T, Vec<String>) {
    let notes = RefCell::default();
    let result = check(&Fields { object: record, prefix: String::new(), notes: &notes });
    (result, notes.into_inner())
}

impl<'a> Fields<'a, '_> {
    /// The value, unless it is absent or null. Notes nothing.
    pub(super) fn get(&self, key: &str) -> Option<&'a Value> {
        self.object.get(key).filter(|value| !value.is_null())
    }

    pub(super) fn whole(&self) -> &'a Value {
        self.object
    }

    pub(super) fn is_null(&self, key: &str) -> bool {
        self.object.get(key).is_some_and(Value::is_null)
    }

    /// Whether the field is a string that is not blank. Notes nothing.
    pub(super) fn is_text(&self, key: &str) -> bool {
        self.get(key).and_then(filled).is_some()
    }

    /// Applies `rule` only to a field that is there.
    pub(super) fn optional<T>(
        &self,
        key: &str,
        rule: impl FnOnce(&Self, &str) -> Option<T>,
    ) -> Option<T> {
        self.get(key).and_then(|_| rule(self, key))
    }

    /// Notes "`key` {demand}" unless `holds`.
    pub(super) fn require(&self, holds: bool, key: &str, demand: &str) {
        if !holds {
            self.notes.borrow_mut().push(format!("`{}{key}` {demand}", self.prefix));
        }
    }

    pub(super) fn read<T>(
        &self,
        key: &str,
        shape: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let found = self.get(key).and_then(read);
        if found.is_none() {
            self.require(false, key, &format!("must be {shape}"));
        }
        found
    }

    pub(super) fn string(&self, key: &str) -> Option<&'a str> {
        self.read(key, "a string", Value::as_str)
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.read(key, "text that is not blank", filled)
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        self.read(key, "true or false", Value::as_bool)
    }

    pub(super) fn time(&self, key: &str) -> Option<&'a str> {
        let is_time = |text: &&str| TIME.is_match(text) && text.parse::<jiff::Timestamp>().is_ok();
        self.read(key, "a time like 2026-01-05T10:00:00+00:00", |v| v.as_str().filter(is_time))
    }

    pub(super) fn id(&self, kind: &str) -> Option<&'a str> {
        let id = self.get("id").and_then(Value::as_str);
        if !id.and_then(|id| id.strip_prefix(kind)).is_some_and(|tail| ID_TAIL.is_match(tail)) {
            self.require(false, "id", &format!("must look like {kind}.2026-01-05.001"));
        }
        id
    }

    pub(super) fn strings(&self, key: &str) -> Option<Vec<&'a str>> {
        self.read(key, "a list of strings", |v| v.as_array()?.iter().map(Value::as_str).collect())
    }

    pub(super) fn texts(&self, key: &str) -> Option<Vec<&'a str>> {
        self.read(key, "a list with no blank entry", |v| v.as_array()?.iter().map(filled).collect())
    }

    pub(super) fn some_texts(&self, key: &str) -> Option<Vec<&'a str>> {
        self.texts(key).inspect(|list| self.require(!list.is_empty(), key, "must not be empty"))
    }

    pub(super) fn one_of(&self, key: &str, names: &[&str]) -> Option<&'a str> {
        let found = self.get(key).and_then(Value::as_str).filter(|name| names.contains(name));
        if found.is_none() {
            self.require(false, key, &format!("must be one of {}", names.join(", ")));
        }
        found
    }

    /// `names` lists the variants of `T`, for the note.
    pub(super) fn variant<T: DeserializeOwned>(&self, key: &str, names: &str) -> Option<T> {
        self.read(key, names, |value| T::deserialize(value).ok().filter(|_| value.is_string()))
    }

    pub(super) fn object(&self, key: &str) -> Option<Self> {
        self.read(key, "an object", |value| value.is_object().then(|| self.inside(key, value)))
    }

    pub(super) fn inside(&self, name: &str, object: &'a Value) -> Self {
        Self { object, prefix: format!("{}{name}.", self.prefix), notes: self.notes }
    }

    /// Checks the classification under `key`, with the two fields that most classes need.
    pub(super) fn classification(&self, key: &str) -> Option<&'a str> {
        let class = self.optional(key, |fields, key| fields.one_of(key, &CLASSIFICATIONS));
        let needed = class.is_some_and(|class| class != "IGNORE");
        if needed || self.get("pattern_key").is_some() {
            let shape = "two or more lower-case words joined by dots, like cache.key_locale";
            self.read("pattern_key", shape, |v| v.as_str().filter(|key| PATTERN_KEY.is_match(key)));
        }
        if (needed || self.get("validation_case").is_some())
            && let Some(case) = self.object("validation_case")
        {
            for part in ["given", "when", "then"] {
                case.text(part);
            }
        }
        class
    }

    /// Checks the optional fields that name other records.
    pub(super) fn references(&self, lists: &[&str], singles: &[&str]) {
        let own = self.get("id").and_then(Value::as_str);
        let lists = lists.iter().map(|key| (key, self.optional(key, Self::some_texts)));
        let singles =
            singles.iter().map(|key| (key, self.optional(key, Self::text).map(|id| vec![id])));
        for (key, ids) in lists.chain(singles) {
            let names_itself = ids.into_iter().flatten().any(|id| Some(id) == own);
            self.require(!names_itself, key, "must not name the record itself");
        }
    }
}

fn filled(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
