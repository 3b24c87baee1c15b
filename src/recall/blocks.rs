//! Contradictions that no briefing may be built on.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::selection::Selection;
use crate::base::step::Step;
use crate::base::text;
use crate::learn::{Closed, Outcome, Proposal, Rules, Tier};

/// Why a task gets no briefing.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Block {
    /// Names the ids.
    pub(crate) reason: String,
    pub(crate) hint: String,
}

impl Block {
    pub(super) fn new(reason: String, hint: &str) -> Self {
        Self { reason, hint: hint.to_owned() }
    }
}

/// The first contradiction among the selected rules.
pub(super) fn find(rules: &Rules, selection: &Selection) -> Option<Block> {
    let selected: Vec<_> = selection.guidance.iter().map(|item| &item.proposal).collect();
    superseded(selection)
        .or_else(|| unknown_outcome(rules))
        .or_else(|| inactive(&selected))
        .or_else(|| unchecked_constraint(selection))
        .or_else(|| duplicates(&selected, "target", Proposal::target))
        .or_else(|| duplicates(&selected, "wording", Proposal::new_text))
        .or_else(|| rejected(&selected, selection))
        .or_else(|| retired(&selected, selection))
}

fn superseded(selection: &Selection) -> Option<Block> {
    let id = &selection.superseded.first()?.id;
    Some(Block::new(
        format!("the constraint {id} is superseded, but still covers this task"),
        "activate its successor, and set this manifest's status to `retired`",
    ))
}

fn unknown_outcome(rules: &Rules) -> Option<Block> {
    let known = rules.known_ids();
    let named = rules.outcomes.iter().flat_map(|outcome| match outcome {
        Outcome::Event(event) => std::slice::from_ref(&event.guidance_id).iter().chain(&[]),
        Outcome::Summary(summary) => summary.guidance_used.iter().chain(&summary.applied_proposals),
    });
    let unknown: BTreeSet<_> = named.filter(|id| !known.contains(*id)).collect();
    let unknown = Vec::from_iter(unknown);
    (!unknown.is_empty()).then(|| {
        Block::new(
            format!("history/outcomes.jsonl names unknown rules: {}", text::some_of(&unknown, 10)),
            "restore those rules' files (retire a rule, never delete it), or correct the ids",
        )
    })
}

fn inactive(selected: &[&Proposal]) -> Option<Block> {
    let proposal = selected.iter().find(|p| p.status.is_some_and(|status| !status.is_active()))?;
    Some(Block::new(
        format!("{} is selected, but its own status is not approved or applied", proposal.id),
        "move its file to the folder that its status names",
    ))
}

fn unchecked_constraint(selection: &Selection) -> Option<Block> {
    let unchecked = selection.guidance.iter().find(|item| {
        item.tier == Tier::Constraint && text::tidy_list(item.proposal.validation()).is_empty()
    })?;
    Some(Block::new(
        format!("{} is a constraint with no validation command", unchecked.proposal.id),
        "add the command that checks it to its `validation` list",
    ))
}

fn duplicates(
    selected: &[&Proposal],
    what: &str,
    key: fn(&Proposal) -> Option<&str>,
) -> Option<Block> {
    let mut seen = HashMap::new();
    let (first, second) = selected.iter().find_map(|proposal| {
        let first = seen.insert(key(proposal)?, &proposal.id)?;
        Some((first, &proposal.id))
    })?;
    Some(Block::new(
        format!("{first} and {second} are both selected and have the same {what}"),
        &format!(
            "drop one with `{}`, or keep their scopes apart",
            Step::DropRule { id: second.clone() }
        ),
    ))
}

fn rejected(selected: &[&Proposal], selection: &Selection) -> Option<Block> {
    let (new, old) = barred(selected, &selection.rejections, Proposal::barred_by_rejected)?;
    Some(Block::new(
        format!("{new} has the target of {old}, which was rejected"),
        "give it another target, or the rejected proposal's `pattern_key` if it refines that one",
    ))
}

fn retired(selected: &[&Proposal], selection: &Selection) -> Option<Block> {
    let (new, old) = barred(selected, &selection.retirements, Proposal::barred_by_retired)?;
    Some(Block::new(
        format!("{new} has the target of {old}, which was retired"),
        "give it another target, or name the rule that it replaces in its `supersedes_proposal_id`",
    ))
}

/// The ids of a selected proposal, and of the closed one with its target that `bars` finds.
fn barred<'a>(
    selected: &[&'a Proposal],
    closed: &[&'a Closed],
    bars: fn(&Proposal, &[&'a Proposal]) -> Option<&'a Proposal>,
) -> Option<(&'a str, &'a str)> {
    let mut by_target = HashMap::<_, Vec<_>>::new();
    for Closed { proposal, .. } in closed {
        by_target.entry(proposal.target()).or_default().push(proposal);
    }
    selected.iter().filter(|new| new.target().is_some()).find_map(|new| {
        let old = bars(new, by_target.get(&new.target())?)?;
        Some((new.id.as_str(), old.id.as_str()))
    })
}
