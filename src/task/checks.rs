//! What the evidence says of each required command.

use crate::base::record::{Evidence, Source};
use crate::base::text::{PATHS_SHOWN, some_of};
use crate::task::contract::Contract;

#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub(crate) command: String,
    pub(crate) state: CheckState,
    /// The record that decides the state.
    pub(crate) record: Option<Evidence>,
    /// That record is of a run on exactly this code.
    pub(crate) is_current: bool,
    /// It passed, but it has also failed on exactly this code.
    pub(crate) is_flaky: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CheckState {
    /// agent-loop saw it pass on exactly this code.
    Observed,
    /// Someone says that it passed.
    Reported,
    /// It was seen to pass, but the code has changed since.
    Outdated,
    /// It was seen to pass on this code, but with other packages, settings or `PATH`.
    OtherEnvironment,
    /// It exited with 0, but changed files.
    Void,
    Failed,
    /// There is evidence only for another revision.
    OtherRevision,
    Missing,
}

impl Check {
    /// How each of `commands` stands on the code that `snapshot` names.
    pub(crate) fn all(
        commands: Vec<String>,
        contract: &Contract,
        evidence: &[Evidence],
        snapshot: Option<&str>,
    ) -> Vec<Self> {
        let judge = |command: String| {
            let records: Vec<_> =
                evidence.iter().filter(|record| record.command == command).collect();
            let current: Vec<_> =
                records.iter().copied().filter(|record| is_for(record, contract)).collect();
            let record = deciding(&current, snapshot);
            let state = match record {
                None if records.is_empty() => CheckState::Missing,
                None => CheckState::OtherRevision,
                Some(record) => CheckState::of(record, snapshot),
            };
            let is_current = record.is_some_and(|record| record.observed_on(snapshot));
            let failed_alike = |earlier: &&Evidence| {
                earlier.observed_on(snapshot)
                    && !earlier.passed()
                    && !earlier.is_void()
                    && record.is_some_and(|pass| pass.environment == earlier.environment)
            };
            let is_flaky = state == CheckState::Observed && records.iter().any(failed_alike);
            Self { command, state, record: record.cloned(), is_current, is_flaky }
        };
        commands.into_iter().map(judge).collect()
    }

    /// For a check that has only just run.
    pub(crate) fn just_run(record: Evidence) -> Self {
        let state = CheckState::of(&record, record.snapshot.as_deref());
        Self {
            command: record.command.clone(),
            state,
            record: Some(record),
            is_current: true,
            is_flaky: false,
        }
    }

    /// Takes back a pass that was seen in another environment than `current` gives.
    pub(crate) fn hold_to<'a>(&mut self, current: impl FnOnce() -> &'a str) {
        let seen_in = self.record.as_ref().and_then(|record| record.environment.as_deref());
        if self.state == CheckState::Observed && seen_in != Some(current()) {
            (self.state, self.is_current) = (CheckState::OtherEnvironment, false);
        }
    }

    /// The command's state as a clause.
    pub(crate) fn describe(&self) -> String {
        let changed = some_of(self.side_effects(), PATHS_SHOWN);
        let state = match (self.state, &self.record) {
            (CheckState::Observed, _) => "passed".into(),
            (CheckState::Reported, _) => "is reported to pass, but was not observed".into(),
            (CheckState::Outdated, _) => "passed, but the code has changed since".into(),
            (CheckState::OtherEnvironment, _) => {
                "passed, but with other packages, local settings or PATH".into()
            }
            (CheckState::OtherRevision, _) => "has evidence only for another revision".into(),
            (CheckState::Void, _) => format!("does not count: {changed} changed while it ran"),
            (CheckState::Failed, Some(Evidence { exit_code: 0, note: Some(why), log, .. })) => {
                let log = log.as_ref().map(|log| format!(" (log: {log})")).unwrap_or_default();
                format!("exited with 0, but {why}{log}")
            }
            (CheckState::Failed, Some(record)) => {
                let why = record.note.as_ref().map(|note| format!(", {note}")).unwrap_or_default();
                let log = record.log.as_ref().map(|log| format!(" (log: {log})"));
                let when = if !changed.is_empty() {
                    format!(", and changed {changed}")
                } else if record.source == Source::Reported || self.is_current {
                    String::new()
                } else {
                    ", before the code last changed".into()
                };
                let (code, log) = (record.exit_code, log.unwrap_or_default());
                format!("failed with exit code {code}{why}{when}{log}")
            }
            _ => "has not run".into(),
        };
        format!("`{}` {state}", self.command)
    }

    /// Whether it ran on exactly this code, and failed.
    pub(crate) fn fails_now(&self) -> bool {
        self.state == CheckState::Failed && self.is_current
    }

    /// The files that the command's own run changed.
    pub(crate) fn side_effects(&self) -> &[String] {
        self.record.as_ref().map_or(&[], |record| &record.changed_files)
    }
}

impl CheckState {
    fn of(record: &Evidence, snapshot: Option<&str>) -> Self {
        match record.source {
            _ if record.is_void() => Self::Void,
            _ if !record.passed() => Self::Failed,
            _ if record.observed_on(snapshot) => Self::Observed,
            Source::Observed => Self::Outdated,
            Source::Reported => Self::Reported,
        }
    }

    /// The word for it in reports: `passed`, `failed`, `stale` or `missing`.
    pub(crate) fn status(self) -> &'static str {
        match self {
            Self::Observed | Self::Reported => "passed",
            Self::Failed | Self::Void => "failed",
            Self::Outdated | Self::OtherEnvironment | Self::OtherRevision => "stale",
            Self::Missing => "missing",
        }
    }
}

/// The PHP tool, whose records have no snapshot, took evidence for revisions yet to come.
fn is_for(record: &Evidence, contract: &Contract) -> bool {
    let premature =
        record.snapshot.is_none() && record.executed_at.instant() < contract.created_at.instant();
    record.revision == contract.revision && !premature
}

/// The last record decides, except that a reported pass never outweighs what was observed.
fn deciding<'a>(records: &[&'a Evidence], snapshot: Option<&str>) -> Option<&'a Evidence> {
    let last = *records.last()?;
    let observed_on =
        |snapshot| records.iter().copied().rfind(|record| record.observed_on(snapshot));
    Some(match last.source {
        Source::Reported if !last.passed() => last,
        Source::Reported => observed_on(snapshot)
            .or_else(|| observed_on(last.snapshot.as_deref()))
            .filter(|seen| !seen.is_void() && (!seen.passed() || seen.observed_on(snapshot)))
            .unwrap_or(last),
        Source::Observed => observed_on(snapshot).unwrap_or(last),
    })
}
