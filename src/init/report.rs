//! What an `init` command found or did, line by line.

use std::fmt::Display;

use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::json::display_as_json_name;

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    pub(crate) lines: Vec<Line>,
    /// The changes were not made.
    pub(crate) is_dry_run: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Line {
    /// Its `rule` is the file, asset or topic that was checked.
    Checked(Diagnostic),
    Changed {
        change: Change,
        path: String,
        detail: String,
    },
    /// Something that only the user can do in a host.
    ForUser {
        host: String,
        step: &'static str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Create,
    Update,
    Remove,
}
display_as_json_name!(Change);

impl Line {
    pub(super) fn fails(&self) -> bool {
        matches!(self, Self::Checked(diagnostic) if diagnostic.fails())
    }
}

impl Report {
    pub(crate) fn is_ok(&self) -> bool {
        !self.lines.iter().any(Line::fails)
    }

    pub(crate) fn add(&mut self, severity: Severity, topic: impl Display, message: impl Display) {
        self.lines.push(Line::Checked(Diagnostic::new(severity, topic, message)));
    }

    pub(super) fn changed(&mut self, change: Change, path: String, detail: impl Display) {
        self.lines.push(Line::Changed { change, path, detail: detail.to_string() });
    }

    pub(super) fn ask_user(&mut self, host: impl Display, step: &'static str) {
        self.lines.push(Line::ForUser { host: host.to_string(), step });
    }

    pub(super) fn mark_as_dry_run(&mut self) {
        self.is_dry_run = true;
        self.add(Severity::Ok, "dry run", "nothing was written");
    }
}
