//! The board's diagnostics, and the forms in which its reports have always shown them.
//!
//! A diagnostic's subject is the card, and its one detail, if it has one, is the field.

use std::fmt::Display;

use serde::{Serialize, Serializer};

use super::Card;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::json::display_as_json_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Code {
    MalformedMetadata,
    DuplicateMetadataField,
    DuplicateCardId,
    InvalidFilename,
    InvalidProjectPrefix,
    UnsupportedLane,
    InvalidStatusLaneMapping,
    MissingTaskBrief,
    MissingRequiredField,
    InvalidTimestamp,
    InvalidClaim,
    InvalidTransitionState,
    IncompatibleFormatVersion,
    StaleFormatVersion,
    UnclearDependency,
    UnknownDependency,
    DependencyCycle,
    InvalidWipCount,
    SourceDirectoryAmbiguity,
    ArchiveConflict,
    BoardMetadataInconsistency,
}
display_as_json_name!(Code);

impl Code {
    pub(super) fn because(self, reason: impl Display) -> Diagnostic {
        let severity = match self {
            Self::InvalidTransitionState
            | Self::StaleFormatVersion
            | Self::UnclearDependency
            | Self::SourceDirectoryAmbiguity => Severity::Warn,
            _ => Severity::Fail,
        };
        Diagnostic::new(severity, self, reason)
    }

    pub(super) fn on_card(self, card: &Card, reason: impl Display) -> Diagnostic {
        self.because(reason).about(&card.id).at(&card.source_file)
    }

    pub(super) fn on_field(self, card: &Card, field: &str, reason: impl Display) -> Diagnostic {
        self.on_card(card, reason).with_details(vec![field.into()])
    }
}

/// One sentence that starts with the card's id, or else with the file.
pub(crate) fn describe(violation: &Diagnostic) -> String {
    match &violation.subject {
        Some(card) => format!("{card}: {}", violation.message),
        None => violation.to_string(),
    }
}

/// For `serialize_with`.
pub(crate) fn violations_as_json<S: Serializer>(
    violations: &[Diagnostic],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(violations.iter().map(|it| {
        serde_json::json!({
            "code": it.rule,
            "message": describe(it),
            "severity": if it.fails() { "error" } else { "warning" },
            "cardId": it.subject,
            "field": it.details.first(),
            "file": it.path,
        })
    }))
}
