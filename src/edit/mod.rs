//! One method, one bounded bundle, and a verdict on the work that was done from it.
//!
//! This module owns the bundles, and the record that remembers each one.

mod bundle;
mod changes;
mod command;
mod execution;
mod locate;
mod mechanical;
mod prepare;
mod prompt;
mod record;
mod request;
mod sheet;
mod standing;
mod verify;

pub(crate) use self::command::Command;
pub(crate) use self::execution::Status;
pub(crate) use self::mechanical::Replacement;
pub(crate) use self::prepare::{Edited, edit};
pub(crate) use self::record::discard;
pub(crate) use self::request::{MapOptions, Rebuild, Request, Runner, RunnerName};
pub(crate) use self::standing::{Standing, standing};
pub(crate) use self::verify::{Grade, Tally, Verdict, Verification, verify};
