//! Errors that say what to do next.

use std::fmt::Display;

/// Something the product declines to do, with the way forward.
///
/// It travels inside an [`anyhow::Error`], under any amount of context; [`hint_of`] finds it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Refusal {
    message: String,
    hint: String,
}

/// Builds a [`Refusal`].
pub(crate) fn refusal(message: impl Display, hint: impl Display) -> anyhow::Error {
    anyhow::Error::new(Refusal { message: message.to_string(), hint: hint.to_string() })
}

/// Returns early with a [`Refusal`]: `refuse!("{task} has no brief"; "run `… plan {task}`")`.
macro_rules! refuse {
    ($($message:expr),+; $($hint:expr),+ $(,)?) => {
        return Err($crate::error::refusal(format!($($message),+), format!($($hint),+)))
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
                None => refusal(format!("{error:#}"), hint),
            }
        })
    }
}

/// The way forward that `error` carries, if any.
pub(crate) fn hint_of(error: &anyhow::Error) -> Option<&str> {
    let refusal = error.downcast_ref::<Refusal>()?;
    Some(&refusal.hint)
}
