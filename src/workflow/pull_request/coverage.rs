//! Which task answers for each changed path.

use super::branch::Branch;
use super::claims::Claim;
use super::report::{File, Findings, Rule, Severity};
use crate::base::git::Change;
use crate::base::php;
use crate::task::contract::{Allowance, GateId};

#[derive(Default)]
pub(super) struct Coverage {
    pub(super) uncovered: Vec<File>,
    pub(super) exempt: Vec<File>,
}

/// Gives each claim its files, and drops the superseded ones that cover nothing of their own.
pub(super) fn judge(
    branch: &Branch<'_>,
    claims: &mut Vec<Claim>,
    runs_commands: bool,
    findings: &mut Findings,
) -> Coverage {
    let mut coverage = Coverage::default();
    for change in &branch.changes {
        let path = &change.path;
        let records = |claim: &Claim| {
            let recorded = claim.receipt.changes.get(path);
            claim.reaches(path) && recorded.is_some_and(|file| branch.holds(path, file.as_ref()))
        };
        let owners = latest_that(claims, records);
        if !owners.is_empty() {
            for claim in owners {
                claim.files.push(change.into());
            }
        } else if branch.is_exempt(change) {
            coverage.exempt.push(change.into());
        } else if !blame_later_edit(claims, change, runs_commands, findings) {
            coverage.uncovered.push(change.into());
            let message = format!("{}, and no approved, finished task covers it", change.verb());
            findings.fail(Rule::Coverage, message).at(path);
        }
    }
    claims.retain(|claim| !claim.is_superseded || !claim.files.is_empty());
    for claim in &*claims {
        review(branch, claim, findings);
    }
    for change in &branch.state_changes {
        if change.after.is_some() && php::is_source_path(&change.path) {
            findings
                .warn(Rule::Coverage, "PHP source in a folder of disposable files")
                .at(&change.path);
        }
    }
    coverage
}

/// The claims that fit; superseded ones only if no other does.
fn latest_that(claims: &mut [Claim], fits: impl Fn(&Claim) -> bool) -> Vec<&mut Claim> {
    let mut found: Vec<_> = claims.iter_mut().filter(|claim| fits(claim)).collect();
    if found.iter().any(|claim| !claim.is_superseded) {
        found.retain(|claim| !claim.is_superseded);
    }
    found
}

/// For a change that no receipt records. Says whether it lies in any scope.
fn blame_later_edit(
    claims: &mut [Claim],
    change: &Change,
    runs_commands: bool,
    findings: &mut Findings,
) -> bool {
    let owners = latest_that(claims, |claim| claim.scope.contains(&change.path));
    let Some(task) = owners.first().map(|claim| claim.task().clone()) else { return false };
    for claim in owners {
        claim.is_current = false;
        claim.files.push(change.into());
    }
    let (severity, remedy) = if runs_commands {
        (Severity::Warn, "this run of its commands stands in".to_owned())
    } else {
        (Severity::Fail, format!("run `agent-loop workflow finish {task}` again"))
    };
    let message = format!("is not as the receipt of {task} records it; {remedy}");
    findings.add(severity, Rule::Coverage, message).of(&task).at(&change.path);
    true
}

/// What a reviewer should know of one task, beside its files.
fn review(branch: &Branch<'_>, claim: &Claim, findings: &mut Findings) {
    let task = claim.task();
    let may_be_idle = claim.contract.brief.allow.contains(&Allowance::NoChange)
        || claim.receipt.waives(GateId::Change);
    if !may_be_idle && !branch.changes.iter().any(|change| claim.reaches(&change.path)) {
        findings.fail(Rule::Change, format!("{task} is called done, but changes nothing")).of(task);
    }
    for (path, file) in &claim.receipt.changes {
        let is_changed = branch.changes.binary_search_by(|change| change.path.cmp(path)).is_ok();
        if !is_changed && !branch.holds(path, file.as_ref()) {
            let message = format!("{task} was checked with a change here that the branch lacks");
            findings.warn(Rule::Coverage, message).of(task).at(path);
        }
    }
    if let Some(waiver) = &claim.receipt.waiver {
        let gates: Vec<_> = waiver.gates.iter().map(|gate| format!("`{gate}`")).collect();
        let gates = if gates.is_empty() { "no gate".into() } else { gates.join(", ") };
        let message =
            format!("{} waived {gates} for {task}: {}", waiver.accepted_by, waiver.reason);
        findings.warn(Rule::Waiver, message).of(task);
    }
}
