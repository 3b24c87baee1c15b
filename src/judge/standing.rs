//! Standing approvals: small changes of a kind that the policy has approved once and for all.

use super::commits::POLICY_FILES;
use crate::base::git::{Change, FileMode};
use crate::base::project::{Policy, StandingApproval};
use crate::review::Texts;

/// The first entry that covers all of `changes`. Otherwise, why each that has their paths does not.
pub(crate) fn covering<'a>(
    policy: &'a Policy,
    changes: &[Change],
    contents: &dyn Fn(&Change) -> [Option<Vec<u8>>; 2],
) -> Result<&'a StandingApproval, Vec<String>> {
    let is_plain = |change: &Change| {
        let is_file = change
            .after
            .is_none_or(|file| matches!(file.mode, FileMode::Regular | FileMode::Executable));
        is_file && !POLICY_FILES.contains(&change.path.as_str())
    };
    let lines = std::cell::LazyCell::new(|| {
        let counts =
            changes.iter().map(|change| Some(Texts::of(change, contents(change))?.counts()));
        counts.map(|counts| counts.map(|(added, removed)| added + removed)).sum::<Option<usize>>()
    });
    let mut objections = Vec::new();
    for entry in
        policy.standing.iter().filter(|_| !changes.is_empty() && changes.iter().all(is_plain))
    {
        if !entry.covers(changes.iter().map(|change| change.path.as_str())) {
            continue;
        }
        let Some(most) = entry.max_lines else { return Ok(entry) };
        let lead = format!("the standing approval `{}` allows {most} changed lines", entry.name);
        match *lines {
            Some(lines) if lines <= most => return Ok(entry),
            Some(lines) => objections.push(format!("{lead}, and these are {lines}")),
            None => objections.push(format!("{lead}, and not all of these files are text")),
        }
    }
    Err(objections)
}
