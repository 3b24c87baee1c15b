//! Writing decisions as candidates, once.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::decision::Decision;
use crate::base::clock::Time;

use crate::base::secrets;
use crate::learn::check::check_proposal;
use crate::learn::editor::Editor;
use crate::learn::fields::Faults;
use crate::learn::finding::Findings;
use crate::learn::proposal::{Origin, ProposalStatus, Proposals, USUAL_BOUNDARY, USUAL_CHECK};
use crate::learn::record::without_nulls;
use crate::learn::{Proposal, Tier, VERSION, record};

/// The decisions that have been put to a person already.
pub(in crate::learn) struct Suppressions<'a> {
    keys: HashSet<&'a str>,
    by_guidance: HashMap<&'a str, Vec<(&'a Proposal, &'a Origin)>>,
}

impl<'a> Suppressions<'a> {
    pub(in crate::learn) fn of(proposals: &'a Proposals) -> Self {
        let mut all = Self { keys: HashSet::new(), by_guidance: HashMap::new() };
        for proposal in proposals.iter() {
            if let Some(origin) = &proposal.evolution_decision {
                all.keys.insert(&origin.decision_key.0);
                all.by_guidance.entry(&origin.guidance_id).or_default().push((proposal, origin));
            }
        }
        all
    }

    /// An open or accepted proposal covers its decision for good; one that was turned down, only
    /// until there is evidence that it did not have.
    pub(in crate::learn) fn cover(&self, decision: &Decision) -> bool {
        let covers = |(proposal, origin): &(&Proposal, &Origin)| {
            let same = origin.decision_type.0 == Some(decision.kind)
                && origin.source_tier.0 == Some(decision.source_tier)
                && origin.target_tier.0 == decision.target_tier;
            let turned_down = matches!(
                proposal.status,
                Some(ProposalStatus::Rejected | ProposalStatus::Acknowledged)
            );
            let seen = &origin.evidence_event_ids.0;
            let new_event =
                !seen.is_empty() && decision.events.iter().any(|id| !seen.contains(*id));
            let cites = |id: &&str| proposal.source_findings.iter().any(|own| own == id);
            let new_finding = decision.events.is_empty() && !decision.findings.iter().all(cites);
            same && !(turned_down && (new_event || new_finding))
        };
        let earlier = self.by_guidance.get(decision.guidance_id.as_str());
        self.keys.contains(decision.key().as_str()) || earlier.into_iter().flatten().any(covers)
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct WrittenCandidates {
    /// The ids of the new candidates.
    pub(crate) written: Vec<String>,
    /// Why a decision could not be made a valid proposal.
    pub(crate) skipped: Vec<String>,
}

/// One decision that makes no valid proposal does not stop the others.
pub(in crate::learn) fn write_candidates<'a>(
    editor: &mut Editor,
    findings: &Findings,
    decisions: impl Iterator<Item = &'a Decision<'a>>,
) -> Result<WrittenCandidates> {
    let mut result = WrittenCandidates::default();
    let mut taken = HashSet::new();
    for decision in decisions.filter(|d| d.action.is_some() && !d.findings.is_empty()) {
        let mut ids = std::iter::repeat_with(|| record::new_id("proposal", &editor.now));
        let id = ids.find(|id| taken.insert(id.clone())).unwrap_or_default();
        let record = candidate(decision, &id, &editor.now);
        let mut faults = Faults::default();
        check_proposal(&record, findings.if_kept(), &mut faults);
        if secrets::in_json(&record) {
            faults.0.push("it would repeat what looks like a credential".into());
        }
        if faults.0.is_empty() {
            editor.add("proposals/candidate", &id, &record)?;
            result.written.push(id);
        } else {
            result.skipped.push(format!(
                "no candidate for {}: {}",
                decision.guidance_id,
                faults.0.join("; ")
            ));
        }
    }
    Ok(result)
}

fn candidate(decision: &Decision, id: &str, now: &Time) -> Value {
    let Decision { guidance_id, source, source_tier, target_tier, .. } = decision;
    let last_part = guidance_id.rsplit('.').next().unwrap_or_default();
    let checks = source.map(|source| source.validation()).filter(|checks| !checks.is_empty());
    let mut record = without_nulls(json!({
        "schema_version": VERSION,
        "id": id,
        "created_at": now,
        "action": decision.action,
        "target_type": target_tier.unwrap_or(*source_tier),
        "target": target_tier.map_or_else(|| guidance_id.clone(), |tier| format!("{tier}.{last_part}")),
        "scope": decision.scope,
        "source_findings": decision.findings,
        "reason": decision.reason,
        "boundary": source.and_then(|source| source.boundary()).unwrap_or(USUAL_BOUNDARY),
        "validation": checks.unwrap_or(&[USUAL_CHECK.into()]),
        "status": ProposalStatus::Candidate,
        "proposed_by": "guidance-evaluate",
        "evolution_decision": {
            "decision_type": decision.kind,
            "guidance_id": guidance_id,
            "source_tier": source_tier,
            "target_tier": target_tier,
            "evidence_event_ids": decision.events,
            "independent_task_ids": decision.tasks,
            "remaining_uncertainty": [decision.uncertainty()],
            "decision_key": decision.key(),
        },
        "old": decision.old,
        "new": decision.new,
        "scope_justification": source.and_then(|source| source.scope_justification.as_ref()),
    }));
    if let Some(fields) = record.as_object_mut() {
        fields.extend(decision.extra.clone());
        // A conflict between constraints proposes none, and so may not have their type.
        if !fields.contains_key("constraint")
            && target_tier.unwrap_or(*source_tier) == Tier::Constraint
        {
            fields.shift_remove("target_type");
        }
    }
    record
}
