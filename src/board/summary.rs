//! The board in numbers.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use super::config::WipLimit;
use super::shelf::Shelf;
use super::{Board, Card, Lane, Prefix, Violation};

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
    pub(crate) warnings: Vec<String>,
    pub(crate) unreadable: Vec<Violation>,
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
        let Shelf { cards, unreadable } = self.shelf()?;
        let mut lane_counts: IndexMap<_, _> =
            self.config.lanes.iter().map(|lane| (lane.clone(), 0)).collect();
        for card in &cards {
            *lane_counts.entry(card.lane.clone()).or_default() += 1;
        }
        let mut warnings = Vec::new();
        let recorded = self.metadata.done_count().map_err(|why| warnings.push(why)).unwrap_or(0);
        let archived_cards = self.archived_ids()?.len();
        // Derived, since a number that every branch rewrites would conflict in every merge.
        let followed = if self.project.config.policy.follow_board { archived_cards } else { 0 };
        Ok(Summary {
            project_prefix: self.prefix().clone(),
            lane_counts,
            total_cards: cards.len(),
            done_count: recorded.saturating_add(followed),
            archived_cards,
            format_version: self.config.format_version,
            wip: self.wip(&cards),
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
}
