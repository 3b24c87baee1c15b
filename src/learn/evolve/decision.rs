//! Something that a person should decide about a rule.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use crate::base::digest;
use crate::base::json::Unknown;
use crate::learn::proposal::DecisionType;
use crate::learn::record::Stored;
use crate::learn::{Action, Proposal, Tier};

/// How many ids of one list a report shows.
pub(in crate::learn) const SHOWN_IDS: usize = 20;

#[derive(Clone, Debug)]
pub(in crate::learn) struct Decision<'a> {
    pub(in crate::learn) kind: DecisionType,
    pub(super) guidance_id: String,
    pub(super) source_tier: Tier,
    pub(super) target_tier: Option<Tier>,
    pub(super) events: BTreeSet<&'a str>,
    pub(super) tasks: BTreeSet<&'a str>,
    pub(super) findings: BTreeSet<&'a str>,
    pub(super) reason: String,
    /// The action of the candidate to write, if there is to be one.
    pub(super) action: Option<Action>,
    pub(super) scope: Vec<String>,
    pub(super) old: Option<&'a str>,
    pub(super) new: Option<&'a str>,
    /// The proposal whose boundary and checks a candidate takes over.
    pub(super) source: Option<&'a Stored<Proposal>>,
    /// Further fields of the candidate.
    pub(super) extra: Unknown,
}

impl<'a> Decision<'a> {
    pub(super) fn new(kind: DecisionType, guidance_id: &str, tier: Tier, reason: String) -> Self {
        Self {
            kind,
            guidance_id: guidance_id.to_owned(),
            source_tier: tier,
            target_tier: None,
            events: BTreeSet::new(),
            tasks: BTreeSet::new(),
            findings: BTreeSet::new(),
            reason,
            action: None,
            scope: Vec::new(),
            old: None,
            new: None,
            source: None,
            extra: Unknown::new(),
        }
    }

    /// Takes over the scope and the findings of `source`.
    pub(super) fn resting_on(mut self, source: &'a Stored<Proposal>) -> Self {
        self.findings.extend(source.source_findings.iter().map(String::as_str));
        Self { scope: source.scope().to_vec(), source: Some(source), ..self }
    }

    /// A hash that identifies the decision: the same conclusion from the same evidence.
    pub(in crate::learn) fn key(&self) -> String {
        let Self {
            kind,
            guidance_id,
            source_tier,
            target_tier,
            events,
            findings,
            scope,
            old,
            new,
            ..
        } = self;
        let parts =
            json!([kind, guidance_id, source_tier, target_tier, events, findings, scope, old, new]);
        digest::sha256(parts.to_string())
    }

    pub(super) fn uncertainty(&self) -> &'static str {
        match self.kind {
            DecisionType::Promotion => "Counts show that it recurs, not that its wording is right.",
            DecisionType::Stale => "A rule can guard a case that none of these tasks met.",
            DecisionType::Replacement => "The newer rule may not cover every case of the older.",
            DecisionType::Conflict => "Only a person can say which side is right.",
        }
    }

    pub(in crate::learn) fn report(&self) -> DecisionReport {
        let shown =
            |ids: &BTreeSet<&str>| ids.iter().take(SHOWN_IDS).map(|&id| id.to_owned()).collect();
        DecisionReport {
            decision_key: self.key(),
            kind: self.kind,
            guidance_id: self.guidance_id.clone(),
            source_tier: self.source_tier,
            target_tier: self.target_tier,
            evidence_event_count: self.events.len(),
            evidence_event_ids: shown(&self.events),
            independent_task_count: self.tasks.len(),
            independent_task_ids: shown(&self.tasks),
            reason: self.reason.clone(),
            remaining_uncertainty: [self.uncertainty()],
            source_finding_count: self.findings.len(),
            source_findings: shown(&self.findings),
            proposal_action: self.action,
            old_text: self.old.map(Into::into),
            new_text: self.new.map(Into::into),
        }
    }
}

/// A decision as reports show it.
#[derive(Debug, Serialize)]
pub(crate) struct DecisionReport {
    decision_key: String,
    #[serde(rename = "type")]
    pub(crate) kind: DecisionType,
    pub(crate) guidance_id: String,
    source_tier: Tier,
    target_tier: Option<Tier>,
    evidence_event_count: usize,
    evidence_event_ids: Vec<String>,
    independent_task_count: usize,
    independent_task_ids: Vec<String>,
    pub(crate) reason: String,
    remaining_uncertainty: [&'static str; 1],
    source_finding_count: usize,
    source_findings: Vec<String>,
    proposal_action: Option<Action>,
    old_text: Option<String>,
    new_text: Option<String>,
}
