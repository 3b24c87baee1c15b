//! Choosing the rules that concern a task.

use std::collections::HashSet;

use super::reach::{Match, Reach};
use crate::base::order::Order;
use crate::learn::{
    Closed, Evaluated, ExclusionReason, Guidance, Manifest, Rules, SelectionReason, Tier,
};

/// Each list is in the byte order of its ids.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub(super) guidance: Vec<&'a Guidance>,
    pub(super) constraints: Vec<&'a Manifest>,
    /// Constraints in scope that something newer has replaced.
    pub(super) superseded: Vec<&'a Manifest>,
    pub(super) rejections: Vec<&'a Closed>,
    pub(super) retirements: Vec<&'a Closed>,
    pub(super) evaluated: Vec<Evaluated>,
}

pub(super) fn select<'a>(rules: &'a Rules, reach: &Reach, files: &[String]) -> Selection<'a> {
    let in_scope = |all: &'a [Closed]| {
        let concerns = |c: &&Closed| reach.matches(c.proposal.scope(), &c.proposal.tags).is_some();
        all.iter().filter(concerns).collect()
    };
    let mut selection = Selection {
        rejections: in_scope(&rules.rejections),
        retirements: in_scope(&rules.retirements),
        ..Selection::default()
    };
    let reason_and_files = |found: Match| match found {
        Match::Global => (SelectionReason::Global, files.to_vec()),
        Match::Files(files) => (SelectionReason::ScopeOverlap, files),
        Match::Tag(_) => (SelectionReason::TagOverlap, Vec::new()),
    };

    let retired: HashSet<_> = rules.retirements.iter().map(|c| c.proposal.id.as_str()).collect();
    for guidance @ Guidance { tier, proposal } in &rules.guidance {
        // A deletion has done its work once its rule is retired.
        let is_spent = proposal.deleted_rule().is_some_and(|rule| retired.contains(rule));
        let verdict = match reach.matches(proposal.scope(), &proposal.tags) {
            None => Err(ExclusionReason::NoScopeOverlap),
            Some(_) if is_spent => Err(ExclusionReason::Stale),
            Some(found) => {
                selection.guidance.push(guidance);
                Ok(reason_and_files(found))
            }
        };
        selection.evaluated.push(evaluated(&proposal.id, *tier, verdict));
    }
    // A rejected repeat of a rule must not tell the agent to go against that rule.
    selection.rejections.retain(|Closed { proposal: old, .. }| {
        let mut selected = selection.guidance.iter().map(|item| &item.proposal);
        !selected.any(|rule| {
            let has_other_target = rule.new_text().is_some() && old.target() != rule.target();
            (old.leaves(rule) || has_other_target) && old.new_text() == rule.new_text()
        })
    });
    for manifest in &rules.constraints {
        let verdict = match (reach.matches(&manifest.scope, &manifest.tags), &*manifest.status) {
            (None, _) => Err(ExclusionReason::NoScopeOverlap),
            (Some(found), "active") => {
                selection.constraints.push(manifest);
                Ok((SelectionReason::ConstraintScope, reason_and_files(found).1))
            }
            (Some(_), "superseded") => {
                selection.superseded.push(manifest);
                Err(ExclusionReason::Superseded)
            }
            (Some(_), _) => Err(ExclusionReason::Inactive),
        };
        selection.evaluated.push(Evaluated {
            source_proposal: Some(manifest.source_proposal.clone()),
            ..evaluated(&manifest.id, Tier::Constraint, verdict)
        });
    }
    selection.evaluated.order_by(|a, b| a.guidance_id.cmp(&b.guidance_id));
    selection
}

fn evaluated(
    id: &str,
    tier: Tier,
    verdict: Result<(SelectionReason, Vec<String>), ExclusionReason>,
) -> Evaluated {
    Evaluated {
        guidance_id: id.to_owned(),
        guidance_type: tier,
        eligible: verdict.is_ok(),
        selected: verdict.is_ok(),
        selection_reason: verdict.as_ref().ok().map(|(reason, _)| *reason),
        exclusion_reason: verdict.as_ref().err().copied(),
        task_files: verdict.map(|(_, files)| files).unwrap_or_default(),
        source_proposal: None,
    }
}
