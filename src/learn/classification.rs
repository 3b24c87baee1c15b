//! What kind of guidance a finding or proposal says that its lesson should become.

use serde::Deserialize;

use super::fields::Faults;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Classification {
    CreateSkill,
    UpdateSkill,
    AddLearningNote,
    Ignore,
}

/// An example by which to tell whether the lesson holds.
#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct ValidationCase {
    given: String,
    when: String,
    then: String,
}

/// Every class but `IGNORE` needs a pattern key and a case.
pub(super) fn check_classified(
    class: Option<Classification>,
    pattern_key: Option<&str>,
    case: Option<&ValidationCase>,
    faults: &mut Faults,
) {
    let is_needed = class.is_some_and(|class| class != Classification::Ignore);
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
    };
    faults.require(
        pattern_key.map_or(!is_needed, |key| key.contains('.') && key.split('.').all(is_word)),
        "pattern_key",
        "must be two or more lower-case words joined by dots, like cache.key_locale",
    );
    faults.require(case.is_some() || !is_needed, "validation_case", "is missing");
    if let Some(ValidationCase { given, when, then }) = case {
        for (part, text) in [("given", given), ("when", when), ("then", then)] {
            faults.text(&format!("validation_case.{part}"), text);
        }
    }
}
