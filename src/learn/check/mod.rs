//! The rules that records must keep. A check reports every breach, not the first.

mod constraint;
mod fields;
mod finding;
mod logs;
mod proposal;

use std::fmt;
use std::sync::LazyLock;

use anyhow::Result;
use camino::Utf8Path;
use regex::Regex;
use serde::Serialize;
use serde_json::Value;

pub(super) use self::finding::{check_finding, is_task_id};
pub(super) use self::logs::History;
pub(super) use self::proposal::check_proposal;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::secrets;
use crate::base::text;

/// How many faults an error spells out.
const SHOWN_FAULTS: usize = 20;

/// A stored credential that this does not match was valid when written, and is only a warning.
static PHP_TOOLS_FILTER: LazyLock<Regex> = LazyLock::new(|| {
    constant_pattern(r"(?i)(^|[^a-z0-9_])(password|token|api[_-]?key|ms-Mcs-AdmPwd)\s*[=:]\s*\S")
});

/// Its `Display` is one line that starts with the file.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Problem {
    /// Relative to the project.
    file: String,
    line: Option<usize>,
    id: Option<String>,
    message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An error from reading the file names it already.
        if !self.message.contains(&self.file) {
            write!(f, "{}", self.file)?;
            if let Some(line) = self.line {
                write!(f, ":{line}")?;
            }
            if let Some(id) = self.id.as_ref().filter(|id| !self.file.contains(*id)) {
                write!(f, " ({id})")?;
            }
            write!(f, ": ")?;
        }
        f.write_str(&self.message)
    }
}

/// Where a record is stored.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) path: &'a Utf8Path,
    pub(super) line: Option<usize>,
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

/// What the checks have found so far.
pub(super) struct Problems<'a> {
    project: &'a Project,
    pub(super) faults: Vec<Problem>,
    pub(super) warnings: Vec<Problem>,
}

impl<'a> Problems<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        Self { project, faults: Vec::new(), warnings: Vec::new() }
    }

    pub(super) fn fault(&mut self, place: Place, message: impl Into<String>) {
        self.faults.push(self.problem(place, message.into()));
    }

    pub(super) fn add_faults(&mut self, place: Place, messages: Vec<String>) {
        for message in messages {
            self.fault(place, message);
        }
    }

    pub(super) fn warn(&mut self, place: Place, message: impl Into<String>) {
        self.warnings.push(self.problem(place, message.into()));
    }

    /// The value, or else `None` with the error noted as a fault.
    pub(super) fn take<T>(&mut self, place: Place, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fault(place, self.project.describe(&error))).ok()
    }

    pub(super) fn look_for_secrets(&mut self, place: Place, record: &Value) {
        const MESSAGE: &str = "holds what looks like a credential; take it out, and rotate it";
        if !secrets::in_json(record) {
            return;
        }
        if PHP_TOOLS_FILTER.is_match(&record.to_string()) {
            self.fault(place, MESSAGE);
        } else {
            self.warn(place, MESSAGE);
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
            "correct that and run this again; `agent-loop learn validate` lists every fault of the root"
        )
    }

    fn problem(&self, Place { path, line, id }: Place, message: String) -> Problem {
        Problem { file: self.project.relative(path), line, id: id.map(Into::into), message }
    }
}

#[expect(clippy::expect_used, reason = "the patterns are constants")]
pub(super) fn constant_pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}
