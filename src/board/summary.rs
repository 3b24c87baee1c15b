//! The board in numbers.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::config::WipLimit;
use super::files::ActiveCards;
use super::violation::Code;
use super::worktrees::{Holder, TakenId, Worktrees};
use super::{Board, Card, Lane, Prefix};
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    pub(crate) project_prefix: Prefix,
    /// Every configured lane, then the stray ones.
    pub(crate) lane_counts: IndexMap<Lane, usize>,
    pub(crate) total_cards: usize,
    pub(crate) done_count: usize,
    pub(crate) archived_cards: usize,
    pub(crate) format_version: u32,
    pub(crate) wip: Vec<Wip>,
    /// The unexpired claims of all worktrees.
    pub(crate) claims: Vec<Holder>,
    /// Cards that other worktrees made, and this one does not have yet.
    pub(crate) ids_taken_elsewhere: Vec<TakenId>,
    pub(crate) warnings: Vec<String>,
    #[serde(serialize_with = "super::violations_as_json")]
    pub(crate) unreadable: Vec<Diagnostic>,
}

/// How full a group of lanes is.
#[derive(Debug, Serialize)]
pub(crate) struct Wip {
    /// `LANE`, or `A,B`.
    pub(crate) group: String,
    pub(crate) count: usize,
    pub(crate) limit: usize,
    pub(crate) over: bool,
}

impl Board<'_> {
    pub(crate) fn summary(&self) -> Result<Summary> {
        let ActiveCards { cards, unreadable } = self.active_cards()?;
        let mut lane_counts: IndexMap<_, _> =
            self.config.lanes.iter().map(|lane| (lane.clone(), 0)).collect();
        for card in &cards {
            *lane_counts.entry(card.lane.clone()).or_default() += 1;
        }
        let mut warnings = Vec::new();
        let recorded = self.metadata.done_count().map_err(|why| warnings.push(why)).unwrap_or(0);
        let mut present = self.archived_ids()?;
        let archived_cards = present.len();
        present.extend(cards.iter().map(|card| card.id.clone()));
        let worktrees = Worktrees::read_or_warn(self, &mut warnings);
        let ids_taken_elsewhere: Vec<_> =
            worktrees.given_elsewhere().filter(|taken| !present.contains(&taken.card_id)).collect();
        let mut claims: Vec<_> =
            cards.iter().filter_map(|card| worktrees.holders(card).next()).collect();
        let unseen =
            ids_taken_elsewhere.iter().filter_map(|it| worktrees.claim_elsewhere(&it.card_id));
        claims.extend(unseen.filter(|holder| holder.claim.holds_at(self.now())));
        // Derived, since a number that every branch rewrites would conflict in every merge.
        let followed = if self.project.config.policy.follow_board { archived_cards } else { 0 };
        let in_done = cards.iter().filter(|card| card.lane.as_str() == Lane::DONE).count();
        Ok(Summary {
            project_prefix: self.prefix().clone(),
            lane_counts,
            total_cards: cards.len(),
            done_count: recorded.saturating_add(followed + in_done),
            archived_cards,
            format_version: self.config.format_version,
            wip: self.wip(&cards),
            claims,
            ids_taken_elsewhere,
            warnings,
            unreadable,
        })
    }

    pub(super) fn wip(&self, cards: &[Card]) -> Vec<Wip> {
        self.config.wip_limits.iter().map(|limit| Wip::of(limit, cards)).collect()
    }
}

impl Wip {
    pub(super) fn of(WipLimit { lanes, limit }: &WipLimit, cards: &[Card]) -> Self {
        let count = cards.iter().filter(|card| lanes.contains(&card.lane)).count();
        let group = lanes.iter().map(Lane::as_str).collect::<Vec<_>>().join(",");
        Self { group, count, limit: *limit, over: count > *limit }
    }

    pub(super) fn violation(&self) -> Option<Diagnostic> {
        let Self { group, count, limit, over } = self;
        let message = || {
            format!("{group} holds {}, over its WIP limit of {limit}", text::count(*count, "card"))
        };
        over.then(|| Code::InvalidWipCount.because(message()))
    }
}
