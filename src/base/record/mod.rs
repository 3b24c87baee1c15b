//! The records that a session collects and a receipt keeps. This module owns no file.

mod evidence;
mod learning;

pub(crate) use self::evidence::{Evidence, Outcome, Source, TestFailure, TestTally};
pub(crate) use self::learning::{Learning, LearningDecision};

/// The `schema_version` that records are written with.
pub(crate) fn version_one() -> String {
    "1.0".into()
}
