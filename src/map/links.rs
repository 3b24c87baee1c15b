//! Where one file's calls and overrides lead, given all the other files.

use serde::{Deserialize, Serialize};

use super::code::{CallKind, Site};

pub(super) const UNRESOLVED_CALL: &str = "unresolved:calls";
pub(super) const UNRESOLVED_CLASS: &str = "unresolved:instantiates";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Links {
    /// Each id and name once; a [`Text`] is a position here.
    pub(super) texts: Vec<String>,
    /// In source order.
    pub(super) calls: Vec<Link>,
    pub(super) overrides: Vec<Override>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Text(pub(super) usize);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Link {
    pub(super) source: Text,
    pub(super) kind: CallKind,
    pub(super) name: Text,
    pub(super) site: Site,
    pub(super) receiver: Option<Text>,
    /// Sorted, and never empty.
    pub(super) targets: Vec<Text>,
    /// The methods that `new` runs.
    pub(super) constructors: Vec<Text>,
}

/// It lies with the class that makes it so, which may have the method from a parent or a trait.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Override {
    pub(super) method: Text,
    pub(super) overridden: Text,
    pub(super) line_start: usize,
    pub(super) line_end: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) kind: DiagnosticKind,
    pub(crate) message: String,
    pub(crate) symbol_id: Option<String>,
    pub(crate) file: String,
    pub(crate) line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Info,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DiagnosticKind {
    SyntaxError,
    PartlyRead,
    Skipped,
    SymbolConflict,
}

impl Links {
    pub(super) fn text(&self, text: Text) -> &str {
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

impl Diagnostic {
    pub(super) fn id(&self) -> String {
        let fields = format!("{}\0{:?}\0{}", self.file, self.line, self.message);
        format!("diagnostic:{}", crate::base::digest::sha256(fields))
    }

    pub(super) fn warning(kind: DiagnosticKind, file: &str, message: impl Into<String>) -> Self {
        let (file, message) = (file.into(), message.into());
        Self { severity: Severity::Warning, kind, message, symbol_id: None, file, line: None }
    }
}
