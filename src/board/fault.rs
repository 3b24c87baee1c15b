//! The kinds of failure that scripts tell apart on the board.

use std::fmt::{self, Display};

use super::{CardId, Field};
use crate::base::error::{ErrorKind, refusal};

/// Context on an [`anyhow::Error`]: what kind of failure it is, and what it is about.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    Invalid {
        card: Option<CardId>,
        field: Option<String>,
    },
    NotFound {
        card: Option<CardId>,
    },
    Conflict {
        card: CardId,
        revisions: Option<Revisions>,
    },
    Configuration,
    Provider,
    /// A file could not be read or written.
    Storage,
}

#[derive(Clone, Debug)]
pub(crate) struct Revisions {
    pub(crate) expected: String,
    pub(crate) actual: String,
}

impl Fault {
    pub(super) fn invalid(card: &CardId, field: Field) -> Self {
        Self::Invalid { card: Some(card.clone()), field: Some(field.key().into()) }
    }

    pub(super) fn not_found(card: &CardId) -> Self {
        Self::NotFound { card: Some(card.clone()) }
    }

    pub(super) fn conflict(card: &CardId) -> Self {
        Self::Conflict { card: card.clone(), revisions: None }
    }

    pub(crate) fn because(self, reason: impl Display, hint: impl Display) -> anyhow::Error {
        let kind = match self {
            Self::Invalid { .. } => ErrorKind::Invalid,
            Self::NotFound { .. } => ErrorKind::NotFound,
            Self::Conflict { .. } => ErrorKind::Conflict,
            Self::Configuration => ErrorKind::Settings,
            Self::Provider => ErrorKind::External,
            Self::Storage => ErrorKind::Io,
        };
        self.of_kind(kind, reason, hint)
    }

    /// Like [`Self::because`], for a failure that has a more exact kind than its exit code tells.
    pub(super) fn of_kind(
        self,
        kind: ErrorKind,
        reason: impl Display,
        hint: impl Display,
    ) -> anyhow::Error {
        refusal(kind, reason, hint).context(self)
    }

    pub(crate) fn card(&self) -> Option<&CardId> {
        match self {
            Self::Invalid { card, .. } | Self::NotFound { card } => card.as_ref(),
            Self::Conflict { card, .. } => Some(card),
            Self::Configuration | Self::Provider | Self::Storage => None,
        }
    }
}

/// The subject with which the error's message starts.
impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.card(), self) {
            (Some(card), _) => card.fmt(f),
            (None, Self::Configuration) => f.write_str("board configuration"),
            (None, Self::Provider) => f.write_str("issue provider"),
            (None, _) => f.write_str("board"),
        }
    }
}
