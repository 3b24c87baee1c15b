//! Which task answers for each changed path.

use super::branch::Branch;
use super::claims::Claim;
use super::standing::Standing;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Change;
use crate::base::step::{Answers, Step};
use crate::base::text::{PATHS_SHOWN, some_of};
use crate::base::{php, scope};
use crate::judge::standing;

const RULE: &str = "coverage";
const STANDING: &str = "standing";

/// The changes that no task answers for.
#[derive(Default)]
pub(crate) struct Coverage {
    pub(crate) uncovered: Vec<Change>,
    pub(crate) exempt: Vec<Change>,
    pub(crate) standing: Option<Standing>,
    /// In a monorepo's other packages, which may have tasks of their own.
    pub(crate) in_siblings: Vec<Change>,
}

/// Gives each claim its files, and drops the superseded ones that cover nothing of their own.
pub(crate) fn coverage(
    branch: &Branch<'_>,
    claims: &mut Vec<Claim>,
    runs_checks: bool,
    findings: &mut Vec<Diagnostic>,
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
                claim.files.push(change.clone());
            }
        } else if branch.is_exempt(change) {
            coverage.exempt.push(change.clone());
        } else if let Some(finding) = blame_later_edit(claims, change, runs_checks) {
            findings.push(finding);
        } else if scope::is_outside(path) {
            coverage.in_siblings.push(change.clone());
        } else {
            coverage.uncovered.push(change.clone());
        }
    }
    coverage.apply_standing(branch, runs_checks, findings);
    findings.extend(coverage.uncovered.iter().map(|change| {
        let message = format!("{}, and no approved, finished task covers it", change.verb());
        Diagnostic::fail(RULE, message).at(&change.path)
    }));
    claims.retain(|claim| !claim.is_superseded || !claim.files.is_empty());
    findings.extend(claims.iter().flat_map(|claim| missing_changes(branch, claim)));

    let added = branch.state_changes.iter().filter(|change| change.after.is_some());
    for change in added.filter(|change| php::is_source_path(&change.path)) {
        let message = "PHP source in a folder of disposable files";
        findings.push(Diagnostic::warn(RULE, message).at(&change.path));
    }
    coverage
}

impl Coverage {
    /// Gives the uncovered changes to the standing approval that they all fit, if there is one.
    fn apply_standing(
        &mut self,
        branch: &Branch<'_>,
        runs_checks: bool,
        findings: &mut Vec<Diagnostic>,
    ) {
        let policy = &branch.rules.config.policy;
        match standing::covering(policy, &self.uncovered, &|change| branch.contents(change)) {
            Ok(entry) => {
                let changes = std::mem::take(&mut self.uncovered);
                let paths: Vec<_> = changes.iter().map(|change| &change.path).collect();
                let covers = format!(
                    "the standing approval `{}` covers {}",
                    entry.name,
                    some_of(&paths, PATHS_SHOWN)
                );
                findings.push(if runs_checks || policy.checks.is_empty() {
                    Diagnostic::new(Severity::Info, STANDING, covers)
                } else {
                    Diagnostic::fail(
                        STANDING,
                        covers + ", but there is no receipt to trust; let this job run the checks",
                    )
                });
                self.standing = Some(Standing { entry: entry.clone(), changes });
            }
            Err(objections) => {
                findings.extend(objections.iter().map(|why| Diagnostic::warn(STANDING, why)))
            }
        }
    }

    /// Whether `finding` only repeats an entry of [`Self::uncovered`].
    pub(crate) fn is_repeated_by(finding: &Diagnostic) -> bool {
        finding.fails() && finding.rule == RULE && finding.subject.is_none()
    }
}

/// The claims that fit; superseded ones only if no other does.
fn latest_that(claims: &mut [Claim], fits: impl Fn(&Claim) -> bool) -> Vec<&mut Claim> {
    let mut found: Vec<_> = claims.iter_mut().filter(|claim| fits(claim)).collect();
    if found.iter().any(|claim| !claim.is_superseded) {
        found.retain(|claim| !claim.is_superseded);
    }
    found
}

/// For a change that no receipt records. `None` if it lies in no scope.
fn blame_later_edit(
    claims: &mut [Claim],
    change: &Change,
    runs_checks: bool,
) -> Option<Diagnostic> {
    let owners = latest_that(claims, |claim| claim.scope.contains(&change.path));
    let task = owners.first()?.task().clone();
    for claim in owners {
        claim.is_current = false;
        claim.files.push(change.clone());
    }
    let (severity, remedy) = if runs_checks {
        (Severity::Warn, "this run of its commands stands in".to_owned())
    } else {
        (Severity::Fail, format!("run `{}` again", Step::Finish(task.clone(), Answers::default())))
    };
    let message = format!("is not as the receipt of {task} records it; {remedy}");
    Some(Diagnostic::new(severity, RULE, message).about(&task).at(&change.path))
}

/// What the receipt records and the branch lacks, such as a file that was never committed.
fn missing_changes(branch: &Branch<'_>, claim: &Claim) -> impl Iterator<Item = Diagnostic> {
    let task = claim.task();
    let is_changed = |path| branch.changes.binary_search_by(|change| change.path.cmp(path)).is_ok();
    let missing = claim.receipt.changes.iter();
    let missing =
        missing.filter(move |(path, file)| !is_changed(path) && !branch.holds(path, file.as_ref()));
    missing.map(move |(path, _)| {
        let message = format!("{task} was checked with a change here that the branch lacks");
        Diagnostic::warn(RULE, message).about(task).at(path)
    })
}
