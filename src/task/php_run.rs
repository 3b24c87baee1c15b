//! What the PHP tool's later layout records of a task's run. Only read.

use anyhow::Result;
use clap::ValueEnum;
use serde::Deserialize;

use crate::base::json;
use crate::base::project::Project;
use crate::base::record::{Learning, LearningDecision, version_one};
use crate::learn;
use crate::task::contract::Contract;

#[derive(Debug)]
pub(super) struct PhpRun {
    pub(super) done: bool,
    pub(super) decision: Option<LearningDecision>,
}

#[derive(Deserialize)]
struct Run {
    run_id: String,
    contract_revision: u32,
}

#[derive(Deserialize)]
struct Verification {
    contract_revision: u32,
    verdict: String,
}

impl PhpRun {
    /// The run of this revision, if there was one.
    pub(super) fn of(project: &Project, contract: &Contract) -> Result<Option<Self>> {
        let folder = project.layout.runs().join(contract.task_id.as_str());
        let run: Option<Run> = json::read(&folder.join("run.json"))?;
        let Some(run) = run.filter(|run| run.contract_revision == contract.revision) else {
            return Ok(None);
        };
        let verification: Option<Verification> = json::read(&folder.join("verification.json"))?;
        let done = verification.is_some_and(|closed| {
            closed.contract_revision == contract.revision
                && ["satisfied", "accepted_risk"].contains(&closed.verdict.as_str())
        });
        let decided = learn::run_decision(project, &run.run_id)?;
        let known = decided.and_then(|decided| {
            Some((Learning::from_str(&decided.decision, false).ok()?, decided))
        });
        let decision = known.map(|(learning, decided)| LearningDecision {
            schema_version: version_one(),
            task_id: contract.task_id.to_string(),
            decision: learning,
            decided_by: decided.decided_by,
            reason: decided.reason,
            decided_at: decided.decided_at,
            revision: Some(contract.revision),
        });
        Ok(Some(Self { done, decision }))
    }
}
