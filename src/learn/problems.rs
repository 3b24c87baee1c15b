//! Collecting all that is wrong with the files of a root.

use std::sync::LazyLock;

use anyhow::Result;
use camino::Utf8Path;
use regex::Regex;
use serde_json::Value;

use super::fields::Faults;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::{secrets, text};

/// How many faults an error spells out.
const SHOWN_FAULTS: usize = 20;

/// A stored credential that this does not match was valid when written, and is only a warning.
static PHP_TOOLS_FILTER: LazyLock<Regex> = LazyLock::new(|| {
    constant_pattern(r"(?i)(^|[^a-z0-9_])(password|token|api[_-]?key|ms-Mcs-AdmPwd)\s*[=:]\s*\S")
});

/// A file, or one line of a log.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) path: &'a Utf8Path,
    pub(super) line: Option<usize>,
    /// The id of the record there.
    pub(super) id: Option<&'a str>,
}

impl<'a> Place<'a> {
    pub(super) fn file(path: &'a Utf8Path) -> Self {
        Self { path, line: None, id: None }
    }

    pub(super) fn of(path: &'a Utf8Path, line: Option<usize>, record: &'a Value) -> Self {
        let id = record.get("id").and_then(Value::as_str).filter(|id| !secrets::in_text(id));
        Self { path, line, id }
    }
}

pub(super) struct Problems<'a> {
    project: &'a Project,
    pub(super) faults: Vec<Diagnostic>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl<'a> Problems<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, faults: Vec::new(), warnings: Vec::new() }
    }

    pub(super) fn fault(&mut self, place: Place, message: impl AsRef<str>) {
        self.faults.push(self.diagnostic(Severity::Fail, place, message.as_ref()));
    }

    pub(super) fn warn(&mut self, place: Place, message: impl AsRef<str>) {
        self.warnings.push(self.diagnostic(Severity::Warn, place, message.as_ref()));
    }

    /// The value, or else `None` with the error noted as a fault.
    pub(super) fn take<T>(&mut self, place: Place, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fault(place, self.project.describe(&error))).ok()
    }

    /// Notes the faults that `check` finds in the record at `place`, and gives its result.
    pub(super) fn check<T>(&mut self, place: Place, check: impl FnOnce(&mut Faults) -> T) -> T {
        let mut faults = Faults::default();
        let result = check(&mut faults);
        for message in text::tidy_list(faults.0) {
            self.fault(place, message);
        }
        result
    }

    pub(super) fn look_for_secrets(&mut self, place: Place, record: &Value) {
        const MESSAGE: &str = "holds what looks like a credential; take it out, and rotate it";
        match secrets::in_json(record).then(|| PHP_TOOLS_FILTER.is_match(&record.to_string())) {
            Some(true) => self.fault(place, MESSAGE),
            Some(false) => self.warn(place, MESSAGE),
            None => {}
        }
    }

    /// Refuses if there is any fault; `lead` introduces them.
    pub(super) fn require_none(&self, lead: &str) -> Result<()> {
        let shown = self.faults.iter().take(SHOWN_FAULTS).map(ToString::to_string);
        let mut lines: Vec<_> = shown.map(|fault| text::one_line(&fault).into_owned()).collect();
        match self.faults.len() - lines.len() {
            0 if lines.is_empty() => return Ok(()),
            0 => {}
            more => lines.push(format!("and {more} more")),
        }
        refuse!(
            Damaged,
            "{lead}:\n{}", lines.join("\n");
            "correct that and run this again; `{}` lists every fault of the root", Step::ValidateLearning
        )
    }

    fn diagnostic(&self, severity: Severity, place: Place, message: &str) -> Diagnostic {
        let path = self.project.relative(place.path);
        // An error from reading the file starts with its name.
        let message = message.strip_prefix(&path).unwrap_or(message).trim_start_matches([':', ' ']);
        let id = place.id.filter(|id| !path.contains(id));
        let message = id.map_or(message.into(), |id| format!("{message} (in {id})"));
        let diagnostic = Diagnostic::new(severity, "learning_root", message);
        Diagnostic { subject: place.id.map(Into::into), ..diagnostic }.at(path).on_line(place.line)
    }
}

#[expect(clippy::expect_used, reason = "the patterns are constants")]
pub(super) fn constant_pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
