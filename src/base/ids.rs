//! Names that are checked once, whether they come from a flag or a file.

use serde::{Deserialize, Serialize};

use crate::base::digest;

/// Leaves room for the suffixes that file names add, within the usual 255 bytes.
const MAX_ID_BYTES: usize = 120;
const MAX_SLUG_BYTES: usize = 80;

/// A name was refused; the text says what a good one looks like.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct InvalidName(pub(crate) String);

/// Gives a `struct Name(String)` that has `TryFrom<String>` its `FromStr`, `Display` and `as_str`.
macro_rules! checked_name {
    ($name:ident) => {
        impl $name {
            pub(crate) fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = <Self as TryFrom<String>>::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::try_from(text.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}
pub(crate) use checked_name;

/// A task name that is safe as one path component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct TaskId(String);
checked_name!(TaskId);

impl TaskId {
    /// The id under which a free-text task label keeps its files: the label itself, if that is safe.
    pub(crate) fn for_label(label: &str) -> Self {
        label.parse().unwrap_or_else(|_| {
            let stem = slug(label).unwrap_or_else(|| "task".into());
            Self(format!("{stem}-{:.8}", digest::sha256(label)))
        })
    }
}

impl TryFrom<String> for TaskId {
    type Error = InvalidName;

    fn try_from(id: String) -> Result<Self, InvalidName> {
        let valid = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            && !id.contains("..")
            && id.len() <= MAX_ID_BYTES;
        if valid {
            return Ok(Self(id));
        }
        Err(InvalidName(format!(
            "{id:?} is not a task id: use up to {MAX_ID_BYTES} letters, digits, `.`, `_` and `-`, like SHOP-12"
        )))
    }
}

/// Who does something: one trimmed, non-blank line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Actor(String);
checked_name!(Actor);

impl TryFrom<String> for Actor {
    type Error = InvalidName;

    fn try_from(name: String) -> Result<Self, InvalidName> {
        let trimmed = name.trim();
        if trimmed.is_empty() || trimmed.contains(char::is_control) {
            return Err(InvalidName(format!(
                "{name:?} is not a name: give one line that is not blank"
            )));
        }
        Ok(Self(trimmed.to_owned()))
    }
}

/// The lower-case ASCII words of `text` joined by `-`, or `None` if it has none.
pub(crate) fn slug(text: &str) -> Option<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    slug.make_ascii_lowercase();
    slug.truncate(MAX_SLUG_BYTES);
    let slug = slug.trim_end_matches('-');
    (!slug.is_empty()).then(|| slug.to_owned())
}

/// Random lower-case hex digits, for ids that must not collide across branches.
pub(crate) fn random_hex(digits: usize) -> String {
    (0..digits).map(|_| fastrand::digit(16)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_id_is_one_safe_path_component() {
        for good in ["A", "SHOP-12", "1.x_y"] {
            assert!(good.parse::<TaskId>().is_ok(), "{good}");
        }
        for bad in ["", ".", "..", "a..b", "a/b", "a\\b", "-a", "a b", "é", &"a".repeat(121)] {
            assert!(bad.parse::<TaskId>().is_err(), "{bad}");
        }
    }

    #[test]
    fn unsafe_labels_get_distinct_safe_ids() {
        let (one, two) = (TaskId::for_label("../a b"), TaskId::for_label("a/b"));
        assert_ne!(one, two);
        assert!(one.as_str().parse::<TaskId>().is_ok());
        assert_eq!(TaskId::for_label("A-1").as_str(), "A-1");
    }

    #[test]
    fn slugs_keep_ascii_words() {
        assert_eq!(slug(" Guard: written! ").as_deref(), Some("guard-written"));
        assert_eq!(slug("日本語"), None);
    }
}
