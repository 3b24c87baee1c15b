//! One method, one bounded bundle, and a verdict on the work that was done from it.
//!
//! This module owns the bundles, and the record that remembers each one.

mod bundle;
mod changes;
mod command;
mod execution;
mod locate;
mod mechanical;
mod outcome;
mod prepare;
mod prompt;
mod record;
mod request;
mod sheet;
mod state;
mod verify;

pub(crate) use self::outcome::Status;
pub(crate) use self::prepare::{Edited, edit};
pub(crate) use self::record::discard;
pub(crate) use self::request::{
    Command, MapOptions, Rebuild, Replacement, Request, Runner, RunnerName,
};
pub(crate) use self::state::{BundleState, bundle_state};
pub(crate) use self::verify::{Grade, Tally, Verdict, Verification, verify};
