//! What the learning root knows about one task.

use std::collections::HashSet;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::events::LineKeys;
use super::finding::{Finding, FindingStatus};
use super::proposal::ProposalStatus;
use super::record::files_under;
use super::{Proposal, Root, VERSION};
use crate::base::clock::Time;
use crate::base::digest;
use crate::base::json::{self, or_default};
use crate::base::project::Project;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct TaskCounts {
    pub(crate) findings: usize,
    /// Those that cite one of its findings.
    pub(crate) proposals: usize,
    pub(crate) outcomes: usize,
}

/// Records that cannot be read are not counted; [`super::validate`] names them.
pub(crate) fn task_counts(project: &Project, task: &str) -> Result<TaskCounts> {
    let root = Root::of(project)?;
    let findings = readable::<Finding>(&root, FindingStatus::ALL.map(|s| format!("findings/{s}")))?;
    let own = findings.iter().filter(|finding| finding.is_of_task(task));
    let ids: HashSet<_> = own.map(|finding| &finding.id).collect();
    let folders = ProposalStatus::ALL.map(|status| format!("proposals/{status}"));
    let proposals = if ids.is_empty() { Vec::new() } else { readable::<Proposal>(&root, folders)? };
    let cites = |proposal: &&Proposal| proposal.source_findings.iter().any(|id| ids.contains(id));
    Ok(TaskCounts {
        findings: ids.len(),
        proposals: proposals.iter().filter(cites).count(),
        outcomes: LineKeys::of_outcomes(&root, |logged| logged == task)?.len(),
    })
}

fn readable<T: DeserializeOwned>(
    root: &Root,
    folders: impl IntoIterator<Item = String>,
) -> Result<Vec<T>> {
    let mut records = Vec::new();
    for folder in folders {
        let files = files_under(&root.path.join(folder))?;
        records.extend(files.iter().filter_map(|path| json::read(path).ok().flatten()));
    }
    Ok(records)
}

/// The learning decision of a run, where later releases of the PHP tool keep it.
#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "an object")]
pub(crate) struct RunDecision {
    /// `findings_recorded`, `no_durable_learning` or `follow_up_required`.
    pub(crate) decision: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) decided_by: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(crate) decided_at: Time,
    pub(crate) reason: Option<String>,
}

pub(crate) fn run_decision(project: &Project, run_id: &str) -> Result<Option<RunDecision>> {
    let file = format!("history/run-learning/{}.json", digest::sha256(run_id));
    json::read_versioned(&project.layout.learning.join(file), &[VERSION])
}
