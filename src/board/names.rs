//! Card ids, lanes and the project prefix.

use std::cmp::Ordering;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::base::ids::{InvalidName, TaskId, checked_name};

/// Keeps a card id short enough to be a task id too.
const MAX_PART_BYTES: usize = 50;

/// What the ids of a board's cards start with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Prefix(String);
checked_name!(Prefix);

impl TryFrom<String> for Prefix {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        if is_word(&text, "") {
            return Ok(Self(text));
        }
        Err(InvalidName(format!(
            "{text:?} is not a project prefix: use a capital letter, then capitals and digits, like SHOP"
        )))
    }
}

/// `PREFIX-N`, in upper case. Ids sort by prefix, then by number.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct CardId(String);
checked_name!(CardId);

impl CardId {
    /// The id that a task's card has, if the task is named like a card. Task ids are case-sensitive.
    pub(crate) fn of_task(task: &TaskId) -> Option<Self> {
        task.as_str().parse().ok().filter(|id: &Self| id.0 == task.as_str())
    }

    pub(super) fn of_file(path: &Utf8Path) -> Option<Self> {
        path.file_stem()?.parse().ok()
    }

    pub(super) fn file_name(&self) -> String {
        format!("{self}.md")
    }

    pub(super) fn prefix(&self) -> &str {
        self.parts().0
    }

    /// `None` for a number too large to count on from.
    pub(super) fn number(&self) -> Option<u64> {
        self.parts().1.parse().ok()
    }

    fn parts(&self) -> (&str, &str) {
        self.0.split_once('-').unwrap_or_default()
    }
}

impl TryFrom<String> for CardId {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        let id = text.trim().to_ascii_uppercase();
        let is_number = |digits: &str| {
            (1..=MAX_PART_BYTES).contains(&digits.len())
                && !digits.starts_with('0')
                && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        if id.split_once('-').is_some_and(|(prefix, n)| is_word(prefix, "") && is_number(n)) {
            return Ok(Self(id));
        }
        Err(InvalidName(format!(
            "{text:?} is not a card id: use the prefix, `-` and a number without leading zeros, like SHOP-12"
        )))
    }
}

impl Ord for CardId {
    fn cmp(&self, other: &Self) -> Ordering {
        let ((prefix, digits), (other_prefix, other_digits)) = (self.parts(), other.parts());
        (prefix, digits.len(), digits).cmp(&(other_prefix, other_digits.len(), other_digits))
    }
}

impl PartialOrd for CardId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A lane's name, in upper case however it was typed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Lane(String);
checked_name!(Lane);

impl Lane {
    pub(super) const BACKLOG: &str = "BACKLOG";
    pub(super) const READY: &str = "READY";
    pub(super) const DOING: &str = "DOING";
    pub(super) const VERIFY: &str = "VERIFY";
    pub(super) const DONE: &str = "DONE";
    pub(super) const BLOCKED: &str = "BLOCKED";

    pub(super) fn known(name: &'static str) -> Self {
        Self(name.into())
    }
}

impl TryFrom<String> for Lane {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        let lane = text.trim().to_ascii_uppercase();
        if is_word(&lane, "_") {
            return Ok(Self(lane));
        }
        Err(InvalidName(format!(
            "{text:?} is not a lane name: use a letter, then letters, digits and `_`, like IN_REVIEW"
        )))
    }
}

/// `A, B, C`.
pub(crate) fn listed<'a, T: ToString + 'a>(names: impl IntoIterator<Item = &'a T>) -> String {
    names.into_iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn is_word(text: &str, also: &str) -> bool {
    text.len() <= MAX_PART_BYTES
        && text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || also.contains(c))
}
