//! Reports and findings that are kept beside a task's logs, so that nothing has to run twice.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::Evidence;
use crate::base::{digest, json, store};
use crate::task::{Check, Work};

const FINDINGS: &str = "proof.json";

#[derive(Serialize, Deserialize)]
struct Kept<T> {
    /// A digest of all that the value was made from.
    made_from: String,
    value: T,
}

pub(crate) fn log_folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.logs().join(task.as_str())
}

/// The findings for exactly these runs of the checks and these changes, if there are any.
pub(crate) fn findings(
    project: &Project,
    task: &TaskId,
    work: &Work,
    checks: &[Check],
) -> Option<Findings> {
    let evidence: Vec<_> =
        checks.iter().map(|check| check.record.as_ref()).collect::<Option<_>>()?;
    read(project, task, FINDINGS, &proof_key(work, &evidence).ok()?)
}

pub(super) fn keep_findings(
    project: &Project,
    task: &TaskId,
    work: &Work,
    evidence: &[&Evidence],
    findings: &Findings,
) -> Result<()> {
    write(project, task, FINDINGS, proof_key(work, evidence)?, findings)
}

pub(super) fn results<T: DeserializeOwned>(
    project: &Project,
    task: &TaskId,
    evidence: &Evidence,
) -> Option<T> {
    read(project, task, &results_file(evidence), &digest::of_json(&run_key(evidence)).ok()?)
}

pub(super) fn keep_results(
    project: &Project,
    task: &TaskId,
    evidence: &Evidence,
    results: json::Data<'_>,
) -> Result<()> {
    write(project, task, &results_file(evidence), digest::of_json(&run_key(evidence))?, results)
}

fn results_file(evidence: &Evidence) -> String {
    format!("tests-{:.12}.json", digest::sha256(&evidence.command))
}

fn run_key(evidence: &Evidence) -> impl Serialize {
    (&evidence.log, &evidence.output_sha256, &evidence.executed_at, evidence.duration_ms)
}

fn proof_key(work: &Work, evidence: &[&Evidence]) -> Result<String> {
    let changes: Vec<_> = work.changes.iter().map(|change| (&change.path, change.before)).collect();
    let runs: Vec<_> = evidence.iter().map(|record| (record.revision, run_key(record))).collect();
    digest::of_json(&(&work.snapshot, changes, runs))
}

/// What cannot be read is simply made again.
fn read<T: DeserializeOwned>(
    project: &Project,
    task: &TaskId,
    name: &str,
    made_from: &str,
) -> Option<T> {
    let text = store::read_text(&log_folder(project, task).join(name)).ok()??;
    let kept: Kept<T> = serde_json::from_str(&text).ok()?;
    (kept.made_from == made_from).then_some(kept.value)
}

fn write(
    project: &Project,
    task: &TaskId,
    name: &str,
    made_from: String,
    value: json::Data<'_>,
) -> Result<()> {
    let kept = json::compact(&Kept { made_from, value })?;
    store::cache::write(&project.layout.logs(), &format!("{task}/{name}"), kept.as_bytes())
}
