//! Times as the state files spell them.

use std::fmt;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::env;
use crate::base::error::Hint;

/// An RFC 3339 time, kept as it was written: a stored time is never reworded, even a bad one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Time(String);

impl Time {
    /// The present. Commands ask their `Project`, which honours [`Self::pinned`].
    #[expect(clippy::disallowed_methods, reason = "this is the owner")]
    pub(crate) fn now() -> Self {
        Timestamp::now().into()
    }

    /// The time that `AGENT_LOOP_NOW` pins, for reproducible output.
    pub(crate) fn pinned() -> Result<Option<Self>> {
        let pinned = env::var("AGENT_LOOP_NOW").map(|text| text.parse::<Timestamp>());
        let instant = pinned
            .transpose()
            .context("AGENT_LOOP_NOW is not a time")
            .hint("unset it, or write it like 2026-01-05T10:00:00Z")?;
        Ok(instant.map(Self::from))
    }

    /// The moment meant, if the text is a valid time.
    pub(crate) fn instant(&self) -> Option<Timestamp> {
        self.0.parse().ok()
    }

    /// The `YYYY-MM-DD` part.
    pub(crate) fn date(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Timestamp> for Time {
    fn from(instant: Timestamp) -> Self {
        Self(instant.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
