//! Values as the source spells them. Frameworks are configured with these.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Stands for the part of a text that only the running program knows.
pub(super) const ANY: &str = "*";
/// A value with more alternatives than this keeps the first ones.
const MAX_OPTIONS: usize = 64;

/// The variants from [`Self::This`] on refer to other code. The resolver replaces them by the
/// values that they stand for before a framework's rules see them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Literal {
    #[default]
    Unknown,
    /// A string or a number.
    Text(String),
    /// `A::class`
    Class(String),
    /// An array, or the arguments of a call.
    List(Vec<Item>),
    Either(Vec<Literal>),
    New(String, Box<Literal>),
    Closure(Box<Closure>),
    This,
    /// A concatenation, or a string with variables in it.
    Joined(Vec<Literal>),
    /// The routine's parameter at this position, and its default.
    Parameter(usize, Box<Literal>),
    /// The values that `foreach` takes from an array.
    Values(Box<Literal>),
    Keys(Box<Literal>),
    /// `$array[key]`
    Offset(Box<Literal>, String),
    /// A class and one of its constants.
    Constant(String, String),
    Property(Box<Literal>, String),
    Call(Box<LiteralCall>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Item {
    /// An array's key or an argument's name.
    pub(super) key: Option<Literal>,
    pub(super) value: Literal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Closure {
    pub(super) bytes: Range<usize>,
    /// The classes that its first parameter accepts.
    pub(super) accepts: Vec<String>,
    pub(super) returns: Literal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LiteralCall {
    /// `None` for a function.
    pub(super) receiver: Option<Literal>,
    /// The receiver's bytes, by which the call's link and so the receiver's type is found.
    /// `None` in a declaration, which other files read.
    pub(super) subject: Option<Range<usize>>,
    pub(super) name: String,
    pub(super) arguments: Literal,
}

impl Literal {
    pub(super) fn of(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn list(values: impl IntoIterator<Item = Self>) -> Self {
        Self::List(values.into_iter().map(|value| Item { key: None, value }).collect())
    }

    /// Flat, and without repeats.
    pub(super) fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut options = Vec::new();
        for value in values {
            for option in value.options() {
                if options.len() < MAX_OPTIONS && !options.contains(option) {
                    options.push(option.clone());
                }
            }
        }
        if options.len() > 1 { Self::Either(options) } else { options.pop().unwrap_or_default() }
    }

    /// Its alternatives; any other value is its own only one.
    pub(super) fn options(&self) -> &[Self] {
        match self {
            Self::Either(options) => options,
            value => std::slice::from_ref(value),
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.options().iter().flat_map(|option| match option {
            Self::List(items) => &items[..],
            _ => &[],
        })
    }

    /// The items that have a key, each with it.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&Self, &Self)> {
        self.items().filter_map(|item| Some((item.key.as_ref()?, &item.value)))
    }

    pub(super) fn get(&self, key: &str) -> &Self {
        let found = self.entries().find(|(own, _)| own.text() == Some(key));
        found.map_or(&Self::Unknown, |(_, value)| value)
    }

    /// The item at this position among those without a key.
    pub(super) fn at(&self, position: usize) -> &Self {
        let found = self.items().filter(|item| item.key.is_none()).nth(position);
        found.map_or(&Self::Unknown, |item| &item.value)
    }

    /// An argument that may be given by name or by position.
    pub(super) fn argument(&self, position: usize, name: &str) -> &Self {
        self.get(name).or(self.at(position))
    }

    pub(super) fn or<'a>(&'a self, other: &'a Self) -> &'a Self {
        if *self == Self::Unknown { other } else { self }
    }

    /// All that it may be or hold, at any depth, that is no list.
    pub(super) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Either(options) => options.iter().flat_map(Self::leaves).collect(),
            Self::List(items) => items.iter().flat_map(|item| item.value.leaves()).collect(),
            leaf => vec![leaf],
        }
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        self.leaves().into_iter().filter_map(Self::text).collect()
    }

    /// The classes that it names or makes.
    pub(super) fn classes(&self) -> Vec<&str> {
        self.leaves().into_iter().filter_map(Self::class).collect()
    }

    pub(super) fn class(&self) -> Option<&str> {
        match self {
            Self::Class(class) | Self::New(class, _) => Some(class),
            Self::Text(text) if text.contains('\\') => Some(text.trim_start_matches('\\')),
            _ => None,
        }
    }
}

/// Whether `text` is one of the texts that `pattern` stands for.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, more)) = pattern.split_once(ANY) else { return pattern == text };
    let (middle, last) = more.rsplit_once(ANY).unwrap_or(("", more));
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let find = |rest: &'_ str, piece: &str| rest.find(piece).map(|at| at + piece.len());
    inner.is_some_and(|inner| {
        middle.split(ANY).try_fold(inner, |rest, piece| rest.get(find(rest, piece)?..)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_pattern_stands_for_any_text_in_place_of_its_stars() {
        assert!(fits("a", "a") && fits("a*", "a") && fits("*b*d", "abcd") && fits("a*b*c*", "abc"));
        assert!(!fits("a", "ab") && !fits("ab*b", "ab") && !fits("*c*b*", "abcd"));
    }
}
