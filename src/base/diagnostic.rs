//! One thing that a check has to say. Every output format is made from this.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::json::display_as_json_name;

/// Ordered by how much it matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Ok,
    /// It was not judged.
    Skip,
    Info,
    Warn,
    Fail,
}
display_as_json_name!(Severity);

/// A front end whose JSON has other keys converts it when it prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    pub(crate) severity: Severity,
    /// The stable name of what was checked, such as `tests_intact`.
    pub(crate) rule: String,
    /// The id of the task, card, record or symbol that it is about.
    pub(crate) subject: Option<String>,
    /// Relative to the project root.
    pub(crate) path: Option<String>,
    /// From 1.
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
    /// What backs the message up, such as a list of files.
    pub(crate) details: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, rule: impl Display, message: impl Display) -> Self {
        let (rule, message) = (rule.to_string(), message.to_string());
        Self { severity, rule, subject: None, path: None, line: None, message, details: Vec::new() }
    }

    pub(crate) fn fail(rule: impl Display, message: impl Display) -> Self {
        Self::new(Severity::Fail, rule, message)
    }

    pub(crate) fn warn(rule: impl Display, message: impl Display) -> Self {
        Self::new(Severity::Warn, rule, message)
    }

    pub(crate) fn about(self, subject: impl Display) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    pub(crate) fn at(self, path: impl Display) -> Self {
        Self { path: Some(path.to_string()), ..self }
    }

    pub(crate) fn on_line(self, line: impl Into<Option<usize>>) -> Self {
        Self { line: line.into(), ..self }
    }

    pub(crate) fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    pub(crate) fn fails(&self) -> bool {
        self.severity == Severity::Fail
    }
}

/// `path:line: message`, as compilers write it.
impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{path}:{line}: ")?,
            (Some(path), None) => write!(f, "{path}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.message)
    }
}
