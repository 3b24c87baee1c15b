//! Where one file's calls and overrides lead, given all the other files.

use serde::{Deserialize, Serialize};

use super::code::{CallKind, Site};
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
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct TextId(pub(super) usize);

#[derive(Debug, Serialize, Deserialize)]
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

    /// The ids of all that the call runs or makes.
    pub(super) fn reached<'a>(&'a self, link: &'a Link) -> impl Iterator<Item = &'a str> {
        link.targets.iter().chain(&link.constructors).map(|&target| self.text(target))
    }
}
