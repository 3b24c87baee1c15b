//! Where one file's calls and overrides lead, given all the other files.

use serde::{Deserialize, Serialize};

use super::code::{CallKind, Site};
use super::routing::{Import, Route};
use crate::base::diagnostic::Diagnostic;

pub(super) const UNRESOLVED_CALL: &str = "unresolved:calls";
pub(super) const UNRESOLVED_CLASS: &str = "unresolved:instantiates";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Links {
    /// Each id and name once; a [`TextId`] is a position here.
    pub(super) texts: Vec<String>,
    /// In source order.
    pub(super) calls: Vec<Link>,
    pub(super) overrides: Vec<Override>,
    /// From a class to each class of the project that it extends, implements or uses.
    pub(super) parents: Vec<Mentioned>,
    /// From a routine or class to a class of the project that it names.
    pub(super) named_classes: Vec<Mentioned>,
    /// From a routine to the content of a string that may name a method or function.
    pub(super) quoted_names: Vec<Mentioned>,
    pub(super) routes: Vec<Route>,
    pub(super) imports: Vec<Import>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct TextId(pub(super) usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Link {
    pub(super) source: TextId,
    pub(super) kind: CallKind,
    pub(super) name: TextId,
    pub(super) site: Site,
    pub(super) receiver: Option<TextId>,
    /// Sorted, and never empty.
    pub(super) targets: Vec<TextId>,
    /// The methods that `new` runs.
    pub(super) constructors: Vec<TextId>,
    /// The rule of a framework that makes this a call.
    pub(super) reason: Option<TextId>,
    /// Only a name suggests its targets.
    pub(super) is_possible: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Mentioned {
    pub(super) source: TextId,
    pub(super) name: TextId,
    pub(super) line: usize,
}

/// It lies with the class that makes it so, which may have the method from a parent or a trait.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Override {
    pub(super) method: TextId,
    pub(super) overridden: TextId,
    pub(super) line_start: usize,
    pub(super) line_end: usize,
}

impl Links {
    pub(super) fn text(&self, text: TextId) -> &str {
        self.texts.get(text.0).map_or("", String::as_str)
    }

    /// The calls, less those that another on the same line repeats.
    pub(super) fn distinct_calls(&self) -> impl Iterator<Item = &Link> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.calls.iter().filter(move |link| {
            seen.insert((
                link.source,
                link.name,
                link.site.line_start,
                link.site.line_end,
                &link.targets,
            ))
        })
    }

    pub(super) fn is_unresolved(&self, link: &Link) -> bool {
        self.reached(link).any(|id| id == UNRESOLVED_CALL)
    }

    /// The ids of all that the call runs or makes.
    pub(super) fn reached<'a>(&'a self, link: &'a Link) -> impl Iterator<Item = &'a str> {
        link.targets.iter().chain(&link.constructors).map(|&target| self.text(target))
    }
}

/// Whether an id stands for code, and not for a name that a framework looks up, such as a hook's.
pub(super) fn is_code(id: &str) -> bool {
    ["method:", "function:", "file:"].iter().any(|kind| id.starts_with(kind))
}

/// The name of a method or function that a string holds: alone, or after `Class::` or `Class@`.
pub(super) fn name_in(quoted: &str) -> &str {
    quoted.rsplit([':', '@', '\\']).next().unwrap_or(quoted)
}
