//! The board's own JSON envelope, warnings, errors and exit codes.

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;

use crate::base::clock::Time;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{ErrorKind, hint_of};
use crate::base::json;
use crate::board::{CardId, Fault, describe};
use crate::cli::Exit;
use crate::ui::{Page, Ui};

pub(super) const NOT_FOUND: Exit = Exit(2);
pub(super) const CONFLICT: Exit = Exit(3);
pub(super) const RULE_BROKEN: Exit = Exit(4);
pub(super) const MISCONFIGURED: Exit = Exit(5);
pub(super) const PROVIDER_FAILED: Exit = Exit(6);

pub(super) struct Reporter<'a> {
    pub(super) ui: &'a Ui,
    pub(super) now: Time,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    schema_version: u32,
    r#type: &'a str,
    generated_at: &'a Time,
    #[serde(flatten)]
    content: json::Data<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Failure<'a> {
    exception: &'static str,
    kind: ErrorKind,
    message: String,
    hint: Option<&'a str>,
    card_id: Option<&'a CardId>,
    #[serde(flatten)]
    detail: Detail<'a>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Detail<'a> {
    Field { field: Option<&'a str> },
    Revisions { expected_revision: Option<&'a str>, actual_revision: Option<&'a str> },
}

/// Prints a mistake in the command line in the board's JSON shape.
pub(in crate::cli) fn report_usage_error(ui: &Ui, error: &anyhow::Error) {
    if Reporter::without_project(ui).failure(error).is_err() {
        ui.error(error);
    }
}

impl<'a> Reporter<'a> {
    pub(super) fn without_project(ui: &'a Ui) -> Self {
        Self { ui, now: Time::pinned().ok().flatten().unwrap_or_else(Time::now) }
    }

    /// Prints `content` as JSON of this `type`, or else what `render` writes.
    pub(super) fn show(
        &self,
        r#type: &str,
        content: json::Data<'_>,
        render: impl FnOnce(&mut Page),
    ) -> Result<()> {
        let envelope = Envelope { schema_version: 1, r#type, generated_at: &self.now, content };
        self.ui.show_as(&envelope, render)
    }

    /// JSON carries its warnings itself.
    pub(super) fn warn(&self, warnings: &[impl Display]) {
        if !self.ui.is_json() {
            for warning in warnings {
                self.ui.aside(|page| page.line(format_args!("WARNING: {warning}")));
            }
        }
    }

    /// Ends a listing, which fails if it had to leave files out.
    pub(super) fn name_unreadable(&self, unreadable: &[Diagnostic]) -> Exit {
        if !self.ui.is_json() {
            for file in unreadable {
                self.ui.aside(|page| page.line(format_args!("ERROR: {}", describe(file))));
            }
        }
        Exit::success_if(unreadable.is_empty())
    }

    pub(super) fn failure(&self, error: &anyhow::Error) -> Result<Exit> {
        let fault = error.downcast_ref::<Fault>();
        let (exit, exception) = match fault {
            Some(Fault::NotFound { .. }) => (NOT_FOUND, "NotFoundException"),
            Some(Fault::Conflict { .. }) => (CONFLICT, "ConflictException"),
            Some(Fault::Configuration) => (MISCONFIGURED, "ConfigurationException"),
            Some(Fault::Provider) => (PROVIDER_FAILED, "ExternalProviderException"),
            Some(Fault::Storage) => (Exit::FAILURE, "IoException"),
            Some(Fault::Invalid { .. }) | None => (Exit::FAILURE, "ValidationException"),
        };
        if !self.ui.is_json() {
            self.ui.error(error);
            return Ok(exit);
        }
        let detail = match fault {
            Some(Fault::Conflict { revisions, .. }) => Detail::Revisions {
                expected_revision: revisions.as_ref().map(|it| it.expected.as_str()),
                actual_revision: revisions.as_ref().map(|it| it.actual.as_str()),
            },
            Some(Fault::Invalid { field, .. }) => Detail::Field { field: field.as_deref() },
            _ => Detail::Field { field: None },
        };
        let failure = Failure {
            exception,
            kind: ErrorKind::of(error),
            message: self.ui.message_of(error),
            hint: hint_of(error),
            card_id: fault.and_then(Fault::card),
            detail,
        };
        self.show(if exit == CONFLICT { "conflict-error" } else { "error" }, &failure, |_| {})?;
        Ok(exit)
    }
}
