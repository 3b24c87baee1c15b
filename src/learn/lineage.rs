//! Looking through the root: what waits for a decision, and where a record came from and led.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::evolve::{Counters, Usage};
use super::finding::{Finding, FindingStatus, Findings};
use super::ledger::Ledger;
use super::problems::Problems;
use super::proposal::ProposalStatus;
use super::record::View;
use super::{Action, Manifest, Proposal, Root};
use crate::base::project::Project;

/// One record, in a line.
#[derive(Debug, Serialize)]
pub(crate) struct Entry {
    pub(crate) id: String,
    pub(crate) status: String,
    /// A finding's task, a proposal's action and type, a constraint's engine.
    pub(crate) about: String,
    pub(crate) scope: Vec<String>,
    pub(crate) summary: String,
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        Self {
            id: finding.id.clone(),
            status: finding.status.to_string(),
            about: finding.task_id.clone(),
            scope: finding.scope.clone(),
            summary: finding.observation.clone(),
        }
    }
}

impl From<&Proposal> for Entry {
    fn from(proposal: &Proposal) -> Self {
        let action = proposal.action.unwrap_or(Action::Add);
        Self {
            id: proposal.id.clone(),
            status: proposal.status.unwrap_or(ProposalStatus::Unknown).to_string(),
            about: proposal
                .target_type
                .as_ref()
                .map_or(action.to_string(), |kind| format!("{action} {kind}")),
            scope: proposal.scope().to_vec(),
            summary: proposal.gist().to_owned(),
        }
    }
}

impl From<&Manifest> for Entry {
    fn from(manifest: &Manifest) -> Self {
        Self {
            id: manifest.id.clone(),
            status: manifest.status.clone(),
            about: manifest.engine.to_string(),
            scope: manifest.scope.clone(),
            summary: manifest.validation_commands.join("; "),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Listing {
    pub(crate) findings: Vec<Entry>,
    pub(crate) proposals: Vec<Entry>,
    /// How many faults the root has. A record that cannot be read is not listed.
    pub(crate) faults: usize,
}

/// The validated findings, which have not been consolidated yet.
pub(crate) fn backlog(project: &Project, root: &Root) -> Result<Vec<Entry>> {
    let findings = Findings::valid(project, root)?;
    let waiting = findings.iter().filter(|finding| finding.status == FindingStatus::Validated);
    Ok(waiting.map(|finding| Entry::from(&finding.record)).collect())
}

/// The records whose status `keep` accepts.
pub(crate) fn list(project: &Project, root: &Root, keep: impl Fn(&str) -> bool) -> Listing {
    let mut problems = Problems::new(project);
    let ledger = Ledger::read(&View::of(root), &mut problems);
    let findings = ledger.findings.iter().map(|finding| Entry::from(&finding.record));
    let proposals = ledger.proposals.iter().map(|proposal| Entry::from(&proposal.record));
    Listing {
        findings: findings.filter(|entry| keep(&entry.status)).collect(),
        proposals: proposals.filter(|entry| keep(&entry.status)).collect(),
        faults: problems.faults.len(),
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Lineage {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    pub(crate) path: String,
    /// The whole file.
    pub(crate) record: Value,
    /// The findings and rules that it rests on or replaces.
    pub(crate) sources: Vec<Entry>,
    /// The proposals and constraints that came of it.
    pub(crate) results: Vec<Entry>,
    pub(crate) usage: Option<Counters>,
}

/// `id` is a finding's, a proposal's or a constraint's.
pub(crate) fn lineage(project: &Project, root: &Root, id: &str) -> Result<Lineage> {
    let Ledger { findings, proposals, history } =
        Ledger::read(&View::of(root), &mut Problems::new(project));
    let files = Manifest::files(root)?;
    let manifests: Vec<_> =
        files.iter().filter_map(|path| Some((path, Manifest::read(path).ok()?))).collect();
    let (entry, path, record, sources): (Entry, _, _, Vec<_>) = if let Some((path, manifest)) =
        manifests.iter().find(|(_, manifest)| manifest.id == id)
    {
        (manifest.into(), *path, serde_json::to_value(manifest)?, vec![&manifest.source_proposal])
    } else if id.contains("finding.") {
        let finding = findings.find(id)?;
        let sources = finding.supersedes_findings.iter().collect();
        ((&finding.record).into(), &finding.path, finding.raw.clone(), sources)
    } else {
        let proposal = proposals.find(id)?;
        (
            (&proposal.record).into(),
            &proposal.path,
            proposal.raw.clone(),
            sources_of(proposal).collect(),
        )
    };

    let describe = |id: &String| {
        let finding = findings.get(id).map(|finding| Entry::from(&finding.record));
        finding.or_else(|| Some(Entry::from(&proposals.get(id)?.record)))
    };
    let derived =
        proposals.iter().filter(|proposal| sources_of(proposal).any(|id| *id == entry.id));
    let enforced = manifests.iter().filter(|(_, manifest)| manifest.source_proposal == entry.id);
    let results = derived.map(|proposal| Entry::from(&proposal.record));
    Ok(Lineage {
        path: project.relative(path),
        record,
        sources: sources.into_iter().filter_map(describe).collect(),
        results: results.chain(enforced.map(|(_, manifest)| manifest.into())).collect(),
        usage: Usage::of_each(&history).get(entry.id.as_str()).map(|usage| usage.counters),
        entry,
    })
}

fn sources_of(proposal: &Proposal) -> impl Iterator<Item = &String> {
    let judged = proposal.evolution_decision.iter().map(|origin| &origin.guidance_id);
    let replaced = proposal.supersedes_proposal_id.iter().chain(&proposal.corrects_proposal_id);
    proposal.source_findings.iter().chain(replaced).chain(judged)
}
