//! What a model must not learn: files that it cannot read, and values that are masked.

mod files;
mod names;
mod values;

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;
use serde_json::Value;

pub(super) use self::files::{HiddenFiles, files_in};
pub(super) use self::names::{is_for_credentials, is_generated};
use super::settings::Settings;
use crate::base::json;
use crate::base::project::Project;
use crate::base::secrets;

/// A shorter key is a placeholder such as `ollama`, and masking it would garble source code.
const SHORTEST_KEY: usize = 8;
const MASK: &str = "[key withheld]";
/// How this mask and that of [`secrets::mask`] end.
pub(super) const MASK_END: &str = "withheld]";

/// Values that are kept out of all that this process sends, stores and shows.
#[derive(Clone, Default)]
pub(crate) struct Secrets {
    values: Vec<String>,
    finder: Option<AhoCorasick>,
}

/// Looks for the user's secrets in the project, the home folder and the environment.
pub(super) fn find(project: &Project, settings: &Settings) -> Result<(HiddenFiles, Secrets)> {
    let found = files::scan(project, &settings.variables)?;
    let values = values::collect(&found);
    Ok((found.hidden, Secrets::of([settings.secrets.values.clone(), values].concat())))
}

impl Secrets {
    pub(crate) fn new(keys: impl IntoIterator<Item = String>) -> Self {
        Self::of(keys.into_iter().filter(|key| key.len() >= SHORTEST_KEY).collect())
    }

    fn of(values: Vec<String>) -> Self {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values);
        Self { finder: finder.ok(), values }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let mut masked = String::new();
        let Some(finder) = &self.finder else { return text.to_owned() };
        finder.replace_all_with(text, &mut masked, |_, _, masked| {
            masked.push_str(MASK);
            true
        });
        masked
    }

    /// A program's output may also hold credentials that no file or variable told us of.
    pub(super) fn mask_output(&self, output: &str) -> String {
        secrets::mask(&self.mask(output)).into_owned()
    }

    /// The value as JSON, with each of its strings masked.
    pub(crate) fn masked(&self, value: json::Data<'_>) -> Result<Value> {
        let mut value = json::value_of(value)?;
        let mut pending = vec![&mut value];
        while let Some(part) = pending.pop() {
            match part {
                Value::String(text) => *text = self.mask(text),
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.values_mut()),
                _ => {}
            }
        }
        Ok(value)
    }
}
