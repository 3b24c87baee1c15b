//! Records that replace, repeat or contradict each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::decision::Decision;
use super::usage::Usage;
use crate::base::order;
use crate::learn::finding::{Finding, FindingStatus};
use crate::learn::ledger::Ledger;
use crate::learn::proposal::{DecisionType, ProposalStatus};
use crate::learn::record::{Stored, wording};
use crate::learn::{Action, Proposal, Tier};

type Rule = Stored<Proposal>;

pub(in crate::learn) fn contradictions<'a>(
    ledger: &'a Ledger,
    usage: &BTreeMap<&str, Usage>,
) -> Vec<Decision<'a>> {
    let active: Vec<_> = ledger.proposals.iter().filter(|proposal| proposal.is_active()).collect();
    let mut decisions = replacements(ledger, &active, usage);
    decisions.extend(between_findings(ledger));
    decisions.extend(between_rules(ledger, &active));
    decisions.extend(ledger.findings.iter().filter_map(|finding| undermined(ledger, finding)));
    decisions.extend(duplicates(&active));
    decisions
}

fn replacements<'a>(
    ledger: &Ledger,
    active: &[&'a Rule],
    usage: &BTreeMap<&str, Usage>,
) -> Vec<Decision<'a>> {
    let applied = active.iter().copied().filter(|rule| rule.has_status(ProposalStatus::Applied));
    let applied = applied.map(|rule| ((rule.target_type.as_deref(), rule.target()), rule));
    let applied: HashMap<_, _> = order::groups(applied).into_iter().collect();
    let mut decisions = Vec::new();
    for &new in active.iter().filter(|rule| rule.action == Some(Action::Replace)) {
        let same_target =
            applied.get(&(new.target_type.as_deref(), new.target())).into_iter().flatten();
        for &old in same_target.filter(|old| old.created_at.instant() < new.created_at.instant()) {
            let was_harmful = usage.get(old.id.as_str()).is_some_and(|u| u.counters.harmful > 0);
            if !replaces(ledger, new, old, was_harmful) {
                continue;
            }
            let reason = format!("{} replaces it, but both are still in force.", new.id);
            let extra = [
                ("target", old.target().unwrap_or_default()),
                ("replaces_proposal_id", &old.id),
                ("successor_proposal_id", &new.id),
            ];
            decisions.push(Decision {
                target_tier: Some(tier(old)),
                action: Some(Action::Replace),
                old: old.new_text(),
                new: new.new_text(),
                extra: extra.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
                ..Decision::new(DecisionType::Replacement, &old.id, tier(old), reason)
                    .resting_on(old)
                    .resting_on(new)
            });
        }
    }
    decisions
}

fn replaces(ledger: &Ledger, new: &Rule, old: &Rule, was_harmful: bool) -> bool {
    let finding = |id: &String| ledger.findings.get(id);
    let outdates_a_source = |newer: &Stored<Finding>| {
        let older = newer.supersedes_findings.iter().filter(|id| old.source_findings.contains(id));
        newer.status == FindingStatus::Validated
            && older
                .filter_map(finding)
                .any(|older| older.created_at.instant() < newer.created_at.instant())
    };
    new.succeeds(old)
        || (was_harmful && new.corrects_proposal_id.as_ref() == Some(&old.id))
        || (new.shares_pattern(old)
            && new.source_findings.iter().filter_map(finding).any(outdates_a_source))
}

fn between_findings(ledger: &Ledger) -> impl Iterator<Item = Decision<'_>> {
    let mut by_pattern = BTreeMap::<&str, BTreeSet<&str>>::new();
    for one in ledger.findings.iter().filter(|finding| finding.holds()) {
        let others = one.conflicts_with.iter().filter_map(|id| ledger.findings.get(id));
        for other in others.filter(|other| other.holds() && other.pattern_key == one.pattern_key) {
            if let Some(key) = &one.pattern_key {
                by_pattern.entry(key).or_default().extend([one.id.as_str(), &other.id]);
            }
        }
    }
    by_pattern.into_iter().map(|(key, findings)| {
        let reason = format!("Validated findings about {key} contradict each other.");
        let tasks =
            findings.iter().filter_map(|id| Some(ledger.findings.get(id)?.task_id.as_str()));
        Decision {
            tasks: tasks.collect(),
            findings,
            ..conflict(&format!("finding.{key}"), Tier::Memory, reason)
        }
    })
}

fn between_rules<'a>(ledger: &'a Ledger, active: &[&'a Rule]) -> Vec<Decision<'a>> {
    let mut pairs = HashMap::new();
    for &one in active {
        for other in one.conflicts_with.iter().filter_map(|id| ledger.proposals.get(id)) {
            let same_subject =
                one.target_type == other.target_type && one.target() == other.target();
            if other.is_active()
                && same_subject
                && one.shares_pattern(other)
                && share_scope(one, other)
            {
                let (a, b) = if one.id < other.id { (one, other) } else { (other, one) };
                pairs.insert((&a.id, &b.id), (a, b));
            }
        }
    }
    order::values(pairs)
        .into_iter()
        .map(|(a, b)| pair("proposal", a, b, "are both in force, and contradict each other"))
        .collect()
}

/// An invalidated or superseded finding that contradicts a rule. The candidate cites the rule's
/// own findings, because such a finding may not be cited.
fn undermined<'a>(ledger: &'a Ledger, finding: &Finding) -> Option<Decision<'a>> {
    let fell = matches!(finding.status, FindingStatus::Invalidated | FindingStatus::Superseded);
    let rule = ledger.proposals.get(finding.contradicts_proposal_id.as_ref()?)?;
    (fell && rule.is_active()).then(|| {
        let reason = format!(
            "{} ({}) contradicts {}, which is in force.",
            finding.id, finding.status, rule.id
        );
        conflict(&format!("lineage.{}.{}", rule.id, finding.id), tier(rule), reason)
            .resting_on(rule)
    })
}

fn duplicates<'a>(active: &[&'a Rule]) -> Vec<Decision<'a>> {
    let mut decisions = Vec::new();
    let worded = active.iter().filter_map(|&rule| Some((wording(rule.new_text()?), rule)));
    for (_, group) in order::groups(worded) {
        for (at, a) in group.iter().enumerate() {
            let repeats = group.iter().skip(at + 1).filter(|b| {
                a.target_type != b.target_type
                    && share_scope(a, b)
                    && a.source_findings.iter().any(|id| b.source_findings.contains(id))
            });
            decisions.extend(repeats.map(|b| pair("duplicate", a, b, "say the same in two forms")));
        }
    }
    decisions
}

fn pair<'a>(kind: &str, a: &'a Rule, b: &'a Rule, trouble: &str) -> Decision<'a> {
    let reason = format!("{} and {} {trouble}.", a.id, b.id);
    conflict(&format!("{kind}.{}.{}", a.id, b.id), tier(a), reason).resting_on(b).resting_on(a)
}

fn conflict<'a>(name: &str, tier: Tier, reason: String) -> Decision<'a> {
    let decision = Decision::new(DecisionType::Conflict, &format!("conflict.{name}"), tier, reason);
    Decision { action: Some(Action::NoDurableLearning), ..decision }
}

fn tier(rule: &Rule) -> Tier {
    rule.tier().unwrap_or(Tier::Memory)
}

fn share_scope(a: &Rule, b: &Rule) -> bool {
    a.scope().iter().any(|entry| b.scope().contains(entry))
}
