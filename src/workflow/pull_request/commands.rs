//! Whether each task's commands pass: by its receipt, or by running them.

use std::collections::btree_map::{BTreeMap, Entry};
use std::time::Duration;

use anyhow::Result;

use super::PATHS_SHOWN;
use super::claims::Claim;
use super::report::{Evidence, Findings, Proof, Rule, Severity};
use crate::base::error::refuse;
use crate::base::git::Change;
use crate::base::process::{End, Job};
use crate::base::project::Project;
use crate::base::text::some_of;
use crate::proof::syntax;
use crate::task::Observer;
use crate::task::contract::GateId;
use crate::workflow::Progress;

/// How much of a command's output is kept to look for its summing-up.
const TAIL_BYTES: usize = 8 << 10;

/// Each claim's evidence, as its receipt has it.
pub(super) fn recorded(claims: &[Claim], findings: &mut Findings) -> Vec<Vec<Evidence>> {
    let outcome = |claim: &Claim, command: &str| {
        let receipt = &claim.receipt;
        let record = receipt.evidence.iter().find(|record| record.command == command);
        let is_observed =
            !receipt.unobserved_commands(&claim.contract).iter().any(|c| c == command);
        let (proof, fault) = match record {
            _ if is_observed => (Proof::Observed, None),
            Some(record) if record.passed() => {
                (Proof::Reported, Some("is reported to pass, but was not observed on this code"))
            }
            Some(_) => (Proof::Failed, Some("failed")),
            None => (Proof::Missing, Some("has not run")),
        };
        let ran_no_tests = receipt.ran_no_tests.iter().any(|other| other == command);
        Outcome { proof, fault: fault.map(String::from), ran_no_tests }
    };
    claims
        .iter()
        .map(|claim| evidence(claim, |command| outcome(claim, command), findings))
        .collect()
}

/// Each claim's evidence, from running every distinct command once.
pub(super) fn run(
    project: &Project,
    claims: &[Claim],
    timeout: Duration,
    progress: &mut dyn Progress,
    findings: &mut Findings,
) -> Result<Vec<Vec<Evidence>>> {
    let mut outcomes = BTreeMap::new();
    for command in claims.iter().flat_map(|claim| claim.contract.required_commands()) {
        if let Entry::Vacant(entry) = outcomes.entry(command) {
            let outcome = run_one(project, entry.key(), timeout, progress)?;
            entry.insert(outcome);
        }
    }
    let outcome = |command: &str| outcomes[command].clone();
    Ok(claims.iter().map(|claim| evidence(claim, outcome, findings)).collect())
}

#[derive(Clone)]
struct Outcome {
    proof: Proof,
    fault: Option<String>,
    ran_no_tests: bool,
}

fn evidence(
    claim: &Claim,
    outcome: impl Fn(&str) -> Outcome,
    findings: &mut Findings,
) -> Vec<Evidence> {
    let task = claim.task();
    let severity =
        if claim.is_waived(GateId::Validation) { Severity::Warn } else { Severity::Fail };
    let judge = |command: String| {
        let Outcome { proof, fault, ran_no_tests } = outcome(&command);
        if let Some(fault) = fault {
            findings
                .add(severity, Rule::Validation, format!("`{command}` of {task} {fault}"))
                .of(task);
        } else if ran_no_tests {
            let message = format!("`{command}` of {task} passed without running any test");
            findings.warn(Rule::NoTestsExecuted, message).of(task);
        }
        Evidence { command, proof }
    };
    claim.contract.required_commands().into_iter().map(judge).collect()
}

fn run_one(
    project: &Project,
    command: &str,
    timeout: Duration,
    progress: &mut dyn Progress,
) -> Result<Outcome> {
    let before = Observer::new(project).snapshot()?;
    let mut tail = Vec::new();
    progress.starting(command);
    let end = Job::shell(command, &project.root).timeout(timeout).run(|_, bytes| {
        progress.output(bytes);
        tail.extend_from_slice(bytes);
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    })?;
    let fault = match end {
        End::Interrupted => {
            refuse!(Interrupted, "interrupted while `{command}` ran"; "run this again")
        }
        End::TimedOut => Some(format!("was stopped after {} s", timeout.as_secs())),
        // New files are let pass: CI lacks the personal ignore rules that hide a cache elsewhere.
        End::Exited(0) => {
            let changes = Change::between(&before.files, &Observer::new(project).snapshot()?.files);
            let rewritten = changes.into_iter().filter(|change| change.before.is_some());
            let paths: Vec<_> = rewritten.map(|change| change.path).collect();
            (!paths.is_empty())
                .then(|| format!("does not count, as it changed {}", some_of(&paths, PATHS_SHOWN)))
        }
        End::Exited(code) => Some(format!("failed with exit code {code}")),
    };
    let proof = if fault.is_none() { Proof::Passed } else { Proof::Failed };
    Ok(Outcome { proof, fault, ran_no_tests: syntax::reports_no_tests(&tail) })
}
