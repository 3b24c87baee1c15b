//! When a rule has earned a firmer form, or has stopped helping.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::decision::Decision;
use super::usage::{Counters, Usage};
use crate::base::order;
use crate::base::text::{self, count};
use crate::learn::finding::{Finding, Findings};
use crate::learn::ledger::Ledger;
use crate::learn::proposal::{Constraint, DecisionType, ProposalStatus};
use crate::learn::record::{Stored, filled};
use crate::learn::{Action, Proposal, Tier};

pub(in crate::learn) fn decisions<'a>(
    ledger: &'a Ledger,
    usage: &BTreeMap<&'a str, Usage<'a>>,
) -> Vec<Decision<'a>> {
    let retired = retired_ids(ledger);
    let by_use = usage.iter().filter_map(|(id, usage)| {
        let source = ledger.proposals.get(id);
        let is_gone = retired.contains(*id);
        let decision = source
            .and_then(|source| promotion(source, usage))
            .or_else(|| staleness(id, source, usage).filter(|_| !is_gone))?;
        let (events, tasks) = (usage.events.iter().copied().collect(), usage.tasks.clone());
        Some(Decision { events, tasks, ..decision })
    });
    by_use.chain(finding_groups(&ledger.findings)).collect()
}

/// The ids of the rules and constraints that need no second retirement.
fn retired_ids(ledger: &Ledger) -> BTreeSet<String> {
    let retired = ledger.proposals.iter().filter(|p| p.has_status(ProposalStatus::Retired));
    let ids = retired.map(|p| (p.id.clone(), p.constraint.as_ref().map(Constraint::manifest_id)));
    ids.flat_map(|(own, manifest)| manifest.into_iter().chain([own])).collect()
}

fn promotion<'a>(source: &'a Stored<Proposal>, usage: &Usage) -> Option<Decision<'a>> {
    let Counters { selected, applied, helpful, harmful, tasks, .. } = usage.counters;
    if selected < 3 || harmful > 0 {
        return None;
    }
    let (tier, why) = match usage.tier {
        Tier::Memory if helpful >= 2 && tasks >= 2 && is_procedure(source) => {
            (Tier::Skill, "it describes a procedure, so it could be a skill")
        }
        Tier::Skill if applied >= 2 && helpful >= 1 && is_checkable(&source.raw) => {
            (Tier::Constraint, "a program could check it, so it could be a hard constraint")
        }
        _ => return None,
    };
    let reason = format!("It helped in {helpful} of {}, and {why}.", count(selected, "selection"));
    let mut decision = Decision {
        target_tier: Some(tier),
        action: Some(Action::Add),
        new: source.new_text(),
        ..Decision::new(DecisionType::Promotion, &source.id, usage.tier, reason).resting_on(source)
    };
    if tier == Tier::Constraint {
        decision.extra.insert("constraint".into(), source.raw.get("constraint_candidate")?.clone());
        for key in ["critical_incident", "critical_incident_justification"] {
            decision.extra.extend(source.raw.get(key).map(|value| (key.into(), value.clone())));
        }
    }
    Some(decision)
}

fn is_procedure(source: &Stored<Proposal>) -> bool {
    let text = source.new_text().unwrap_or_default().to_lowercase();
    is_set(&source.raw, "recurring_procedure")
        || text.contains("step")
        || text.contains("procedure")
}

fn is_checkable(source: &Value) -> bool {
    let is_filled = |key| match source.get(key) {
        Some(Value::String(text)) => !text.trim().is_empty(),
        Some(Value::Array(items)) => !items.is_empty(),
        Some(Value::Object(items)) => !items.is_empty(),
        _ => false,
    };
    let low_risk = source.get("false_positive_risk").is_some_and(|risk| risk == "low");
    is_set(source, "objectively_detectable")
        && is_set(source, "repetitive_manual_review")
        && (low_risk || is_filled("false_positive_justification"))
        && (is_filled("local_rule_examples") || is_filled("fixtures"))
        && source.get("constraint_candidate").is_some_and(Value::is_object)
}

fn is_set(source: &Value, key: &str) -> bool {
    source.get(key).is_some_and(|value| *value == true)
}

fn staleness<'a>(
    id: &str,
    source: Option<&'a Stored<Proposal>>,
    usage: &Usage,
) -> Option<Decision<'a>> {
    let Counters { eligible, helpful, irrelevant, harmful, not_used, .. } = usage.counters;
    let unused = irrelevant + not_used;
    let (action, reason) = match usage.tier {
        // A constraint that never fires is doing its job.
        Tier::Constraint if harmful >= 1 => {
            (None, format!("It was harmful {}: review the constraint.", count(harmful, "time")))
        }
        Tier::Memory | Tier::Skill if eligible >= 3 && unused >= 2 && helpful == 0 => (
            Some(Action::Delete),
            format!(
                "It never helped, and was of no use in {unused} of {eligible} briefings: retire it."
            ),
        ),
        _ => return None,
    };
    let decision =
        Decision { action, ..Decision::new(DecisionType::Stale, id, usage.tier, reason) };
    Some(match source {
        Some(source) => {
            Decision { old: action.and(source.new_text()), ..decision.resting_on(source) }
        }
        None => decision,
    })
}

fn finding_groups(findings: &Findings) -> impl Iterator<Item = Decision<'_>> {
    let key =
        |finding: &Finding| finding.pattern_key.clone().unwrap_or_else(|| finding.scope.join("|"));
    let holding = findings.iter().filter(|finding| finding.holds());
    let groups = order::groups(holding.map(|finding| (key(finding), &**finding)));
    groups.into_iter().filter_map(|(key, group)| {
        let scope = text::tidy_list(group.iter().flat_map(|finding| &finding.scope));
        let tasks: BTreeSet<_> = group.iter().map(|finding| finding.task_id.as_str()).collect();
        let is_critical =
            |f: &&Finding| filled(f.critical_incident_justification.as_ref()).is_some();
        if group.len() < 2
            || scope.is_empty()
            || (tasks.len() < 2 && !group.iter().any(is_critical))
        {
            return None;
        }
        let reason = format!(
            "{} findings from {} show one pattern: it could be a rule.",
            group.len(),
            count(tasks.len(), "task")
        );
        // The usual target is a key's last dotted part, which for any PHP file would be `php`.
        let by_scope = group.first()?.pattern_key.is_none();
        let target = by_scope.then(|| ("target".to_owned(), format!("memory.{key}").into()));
        Some(Decision {
            extra: target.into_iter().collect(),
            target_tier: Some(Tier::Memory),
            action: Some(Action::Add),
            new: group.first()?.conclusion(),
            findings: group.iter().map(|finding| finding.id.as_str()).collect(),
            tasks,
            scope,
            ..Decision::new(
                DecisionType::Promotion,
                &format!("finding-group.{key}"),
                Tier::Memory,
                reason,
            )
        })
    })
}
