//! What shows that a change works: its checks, and the tests that they run.
//!
//! This is the only place that runs a check.

mod check;
pub(crate) mod environment;
mod log;
mod shell;
pub(crate) mod syntax;
mod watch;

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

pub(crate) use self::check::{Checker, log_folder};
use crate::base::process::Job;

pub(crate) const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;

/// Restricts a check that is about to run in the given folder, as a sandbox does.
pub(crate) type Confine<'a> = &'a dyn Fn(Job, &Utf8Path) -> Result<Job>;

/// How checks are run.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    /// For each command.
    pub(crate) timeout: Duration,
    pub(crate) confine: Option<Confine<'a>>,
}

impl Setup<'_> {
    pub(crate) fn with_timeout(timeout: Duration) -> Self {
        Self { timeout, confine: None }
    }
}

impl Default for Setup<'_> {
    fn default() -> Self {
        Self::with_timeout(Duration::from_secs(DEFAULT_TIMEOUT_SECONDS))
    }
}

/// Where a running check's output goes.
pub(crate) trait Progress {
    fn starting(&mut self, command: &str);
    fn output(&mut self, bytes: &[u8]);
}
