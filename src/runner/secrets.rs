//! The keys that this process knows, kept out of all that it sends, stores and shows.

use serde_json::Value;

/// A shorter key is a placeholder such as `ollama`, and masking it would garble source code.
const SHORTEST: usize = 8;
const MASK: &str = "[key withheld]";

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn new(values: impl IntoIterator<Item = String>) -> Self {
        let mut values: Vec<_> = values.into_iter().filter(|key| key.len() >= SHORTEST).collect();
        values.sort_by_key(|key| std::cmp::Reverse(key.len()));
        Self(values)
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        self.0.iter().any(|key| text.contains(key))
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, key| text.replace(key, MASK))
    }

    /// The value as JSON, with each of its strings masked.
    pub(crate) fn masked(&self, value: impl serde::Serialize) -> anyhow::Result<Value> {
        let mut value = serde_json::to_value(value)?;
        let mut pending = vec![&mut value];
        while let Some(part) = pending.pop() {
            match part {
                Value::String(text) if self.are_in(text) => *text = self.mask(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
        Ok(value)
    }
}
