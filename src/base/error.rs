//! Errors that say what kind they are, and what to do next.

use std::fmt::Display;

use serde::Serialize;

/// What went wrong, for scripts. The JSON names are stable; messages are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ErrorKind {
    /// The command line does not parse.
    Usage,
    /// An argument or an input file is not acceptable.
    Invalid,
    NotFound,
    /// The present state does not allow the request.
    Conflict,
    NotApproved,
    /// The policy or a safety rule does not allow the request.
    Forbidden,
    GateFailed,
    /// A state file cannot be understood.
    Damaged,
    /// A later release wrote the file.
    NewerFormat,
    /// A setting is missing or wrong.
    Settings,
    OverLimit,
    Interrupted,
    /// Another program or a server failed.
    External,
    Io,
}

impl ErrorKind {
    pub(crate) fn of(error: &anyhow::Error) -> Self {
        match error.downcast_ref::<Refusal>() {
            Some(refusal) => refusal.kind,
            None if error.chain().any(<dyn std::error::Error>::is::<std::io::Error>) => Self::Io,
            None => Self::Invalid,
        }
    }
}

/// Something the product declines to do, with the way forward.
///
/// It travels inside an [`anyhow::Error`], under any amount of context.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Refusal {
    kind: ErrorKind,
    message: String,
    hint: String,
}

/// Builds a [`Refusal`].
pub(crate) fn refusal(kind: ErrorKind, message: impl Display, hint: impl Display) -> anyhow::Error {
    anyhow::Error::new(Refusal { kind, message: message.to_string(), hint: hint.to_string() })
}

/// Returns early with a [`Refusal`]: `refuse!(NotFound, "there is no {path}"; "name a file")`.
macro_rules! refuse {
    ($kind:ident, $($message:expr),+; $($hint:expr),+ $(,)?) => {
        return Err($crate::base::error::refusal(
            $crate::base::error::ErrorKind::$kind,
            format!($($message),+),
            format!($($hint),+),
        ))
    };
}
pub(crate) use refuse;

/// Adds the way forward to an error that has none.
pub(crate) trait Hint<T> {
    fn hint(self, hint: impl Display) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> Hint<T> for Result<T, E> {
    fn hint(self, hint: impl Display) -> anyhow::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            match hint_of(&error) {
                Some(_) => error,
                None => refusal(ErrorKind::of(&error), format!("{error:#}"), hint),
            }
        })
    }
}

/// The way forward that `error` carries, if any.
pub(crate) fn hint_of(error: &anyhow::Error) -> Option<&str> {
    let refusal = error.downcast_ref::<Refusal>()?;
    Some(&refusal.hint)
}
