//! The pull-request check: every committed change is covered by an approved, finished task.
//!
//! It reads commits, not sessions or the work tree. The rules come from the base branch, since
//! the branch under review could rewrite its own.

mod branch;
mod claims;
mod commands;
mod coverage;
mod guidance;
mod report;

use std::time::Duration;

use anyhow::Result;

use self::branch::Branch;
use self::claims::Claim;
pub(crate) use self::report::{File, Finding, Proof, Report, Severity, TaskSummary};
use self::report::{Findings, Rule};
use super::Progress;
use crate::base::git::Change;
use crate::base::project::{CONFIG_FILE, Project};
use crate::base::signature::SIGNERS_FILE;
use crate::base::text::some_of;
use crate::proof::syntax;
use crate::task::Observer;
use crate::task::contract::{Allowance, GateId};

/// Where `init ci` writes, from the repository's top.
pub(crate) const GITHUB_JOB: &str = ".github/workflows/agent-loop.yml";
pub(crate) const GITLAB_JOB: &str = ".gitlab-ci.yml";
const POLICY_FILES: [&str; 2] = [CONFIG_FILE, SIGNERS_FILE];
const PATHS_SHOWN: usize = 10;

#[derive(Debug)]
pub(crate) struct Request<'a> {
    /// The branch that the work is to be merged into.
    pub(crate) base: &'a str,
    /// Run the approved commands, instead of trusting the receipts.
    pub(crate) run_commands: bool,
    /// For each command.
    pub(crate) timeout: Duration,
}

/// Judges `HEAD` against `request.base`. Writes nothing.
pub(crate) fn check(
    project: &Project,
    request: &Request<'_>,
    progress: &mut dyn Progress,
) -> Result<Report> {
    let observer = Observer::new(project);
    let branch = Branch::read(&observer, request.base)?;
    let mut findings = Findings::default();
    let mut claims = claims::load(&branch, &mut findings);
    let coverage = coverage::judge(&branch, &mut claims, request.run_commands, &mut findings);
    check_tests(&branch, &claims, &mut findings);
    let guidance = guidance::changes(&branch, &mut findings)?;
    warn_of_policy_changes(&branch, &mut findings);
    warn_of_uncommitted_work(&observer, &branch, &mut findings)?;
    // Last, because a command can change anything that the other steps read.
    let evidence = if request.run_commands {
        commands::run(project, &claims, request.timeout, progress, &mut findings)?
    } else {
        commands::recorded(&claims, &mut findings)
    };
    let tasks = claims.into_iter().zip(evidence).map(|(claim, evidence)| claim.summary(evidence));
    Ok(Report {
        ok: !findings.any_fails(),
        base: request.base.to_owned(),
        merge_base: branch.merge_base,
        head: branch.head,
        folder: branch.git.prefix().to_owned(),
        approvals: branch.rules.config.policy.approvals,
        ran_commands: request.run_commands,
        tasks: tasks.collect(),
        uncovered: coverage.uncovered,
        exempt: coverage.exempt,
        guidance,
        findings: findings.into_sorted(),
    })
}

fn check_tests(branch: &Branch<'_>, claims: &[Claim], findings: &mut Findings) {
    let mut changes = branch.changes.clone();
    changes.retain(|change| {
        !branch.is_exempt(change) || claims.iter().any(|claim| claim.scope.contains(&change.path))
    });
    let contents = |change: &Change| branch.contents(change);
    let comparison = syntax::compare(&changes, &contents);
    for loss in &comparison.losses {
        let excuses = |claim: &&Claim| {
            let is_allowed = claim.contract.brief.allow.contains(&Allowance::FewerTests);
            claim.reaches(&loss.path) && (is_allowed || claim.is_waived(GateId::TestsIntact))
        };
        let what = format!("{} {}", loss.test, loss.fate);
        let finding = match claims.iter().find(excuses) {
            Some(claim) => findings
                .warn(Rule::TestsIntact, format!("{what}, which {} may do", claim.task()))
                .of(claim.task()),
            None => findings.fail(Rule::TestsIntact, what),
        };
        finding.at(&loss.path).line = loss.line;
    }
    for weakening in syntax::weakenings(&changes, &contents, &comparison) {
        findings.warn(Rule::Weakened(weakening.sign), weakening.detail).at(&weakening.path).line =
            weakening.line;
    }
}

fn warn_of_policy_changes(branch: &Branch<'_>, findings: &mut Findings) {
    for change in branch.changes.iter().filter(|change| POLICY_FILES.contains(&&*change.path)) {
        let message = format!("{}; once merged, it judges all later work", change.verb());
        findings.warn(Rule::Policy, message).at(&change.path);
    }
}

fn warn_of_uncommitted_work(
    observer: &Observer<'_>,
    branch: &Branch<'_>,
    findings: &mut Findings,
) -> Result<()> {
    let committed = observer.files(branch.git, branch.head)?;
    let changes = Change::between(&committed, &observer.snapshot()?.files);
    let paths: Vec<_> = changes.into_iter().map(|change| change.path).collect();
    if !paths.is_empty() {
        let message = format!("only commits are judged, so not {}", some_of(&paths, PATHS_SHOWN));
        findings.warn(Rule::Uncommitted, message);
    }
    Ok(())
}
