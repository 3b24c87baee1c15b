//! What shows that a change works: its checks, and the tests that they run.
//!
//! This is the only place that runs a check. [`check`] runs one under a [`probe`], which has the
//! test runner report each test. [`prove`] then has tests and code of different ages [`replay`]ed
//! in a [`scratch`] tree: for [`old_tests`], their [`losses`], a [`witness`] and their [`strength`].

mod changeset;
mod check;
pub(crate) mod environment;
mod junit;
mod kept;
mod log;
mod losses;
mod named;
mod old_tests;
mod probe;
mod prove;
mod replay;
mod results;
mod scratch;
mod selection;
mod shell;
mod strength;
mod summary;
pub(crate) mod syntax;
mod tampering;
mod watch;
mod witness;

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;

pub(crate) use self::check::{Checker, TIMED_OUT};
pub(crate) use self::kept::{findings as kept_findings, log_folder};
pub(crate) use self::named::{NamedTest, named_tests};
pub(crate) use self::probe::{LOADER, LOADER_FILE, Route, has_loader, route_of};
pub(crate) use self::prove::Findings;
use crate::base::process::Job;

pub(crate) const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;

/// Restricts a check as a sandbox does. It gets the folder that the check runs in, and then the one
/// that holds its reports and any scratch tree, which the check must be able to read and write.
pub(crate) type Confine<'a> = &'a dyn Fn(Job, &Utf8Path, &Utf8Path) -> Result<Job>;

/// How checks are run.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a> {
    /// For each command.
    pub(crate) timeout: Duration,
    pub(crate) confine: Option<Confine<'a>>,
    /// The files that a confined check may not read. A scratch tree gets no copy of them.
    pub(crate) hides: &'a dyn Fn(&Utf8Path) -> bool,
}

impl Setup<'_> {
    pub(crate) fn with_timeout(timeout: Duration) -> Self {
        Self { timeout, confine: None, hides: &|_| false }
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
    /// A replay begins, whose output is of no interest.
    fn stage(&mut self, _what: &str) {}
    fn stage_ended(&mut self) {}
}
