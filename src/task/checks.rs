//! What the evidence says of each required command.

use crate::base::record::{Evidence, Source};
use crate::task::contract::Contract;

#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub(crate) command: String,
    pub(crate) standing: Standing,
    /// The record that decides the standing.
    pub(crate) record: Option<Evidence>,
    /// That record is of a run on exactly this code.
    pub(crate) is_current: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// agent-loop saw it pass on exactly this code.
    Observed,
    /// Someone says that it passed.
    Reported,
    /// It was seen to pass, but the code has changed since.
    Outdated,
    /// It exited with 0, but changed files.
    Void,
    Failed,
    /// There is evidence only for another revision.
    OtherRevision,
    Missing,
}

impl Check {
    pub(super) fn all(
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
            let standing = match record {
                None if records.is_empty() => Standing::Missing,
                None => Standing::OtherRevision,
                Some(record) if record.is_void() => Standing::Void,
                Some(record) if !record.passed() => Standing::Failed,
                Some(record) if record.observed_on(snapshot) => Standing::Observed,
                Some(record) if record.source == Source::Observed => Standing::Outdated,
                Some(_) => Standing::Reported,
            };
            let is_current = record.is_some_and(|record| record.observed_on(snapshot));
            Self { command, standing, record: record.cloned(), is_current }
        };
        contract.required_commands().into_iter().map(judge).collect()
    }

    /// The files that the command's own run changed.
    pub(crate) fn side_effects(&self) -> &[String] {
        self.record.as_ref().map_or(&[], |record| &record.changed_files)
    }
}

impl Standing {
    /// The word for it in reports: `passed`, `failed`, `stale` or `missing`.
    pub(crate) fn status(self) -> &'static str {
        match self {
            Self::Observed | Self::Reported => "passed",
            Self::Failed | Self::Void => "failed",
            Self::Outdated | Self::OtherRevision => "stale",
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
