//! Choosing cards: by lane and filter, or the next one to work on.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::dependencies::Dependencies;
use super::draft::{Draft, Mutation};
use super::files::ActiveCards;
use super::worktrees::{Holder, Worktrees};
use super::{Board, Card, CardId, ClaimRequest, Fault, Field, Lane};
use crate::base::diagnostic::Diagnostic;
use crate::base::order::Order;

/// Each text is looked for as a part of its field, in any case. All must be found.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    /// All of them, if empty.
    pub(crate) lanes: Vec<Lane>,
    pub(crate) domain: Option<String>,
    pub(crate) assignee: Option<String>,
    pub(crate) status: Option<String>,
    pub(crate) search: Option<String>,
    /// For each lane; 0 is none.
    pub(crate) limit: usize,
}

#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) columns: Vec<Column>,
    pub(crate) warnings: Vec<String>,
    pub(crate) unreadable: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) entries: Vec<Entry>,
    /// How many more the limit left out.
    pub(crate) more: usize,
}

/// A card, with what only the whole board knows about it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    #[serde(flatten)]
    pub(crate) card: Card,
    /// Its unfinished dependencies.
    pub(crate) waits_for: Vec<CardId>,
    /// Its unexpired claim, in any worktree.
    pub(crate) held_by: Option<Holder>,
}

impl Board<'_> {
    /// A column for each lane.
    pub(crate) fn list(&self, filter: &Filter) -> Result<Listing> {
        filter.lanes.iter().try_for_each(|lane| self.check_lane(lane, None))?;
        let chosen: IndexSet<_> = filter.lanes.iter().cloned().collect();
        let lanes = if chosen.is_empty() { &self.config.lanes } else { &chosen };
        let column = |lane: &Lane| Column { name: lane.to_string(), entries: Vec::new(), more: 0 };
        let mut columns: Vec<_> = lanes.iter().map(column).collect();

        let mut warnings = Vec::new();
        let (entries, unreadable) = self.entries(&Worktrees::read_or_warn(self, &mut warnings))?;
        for entry in entries.into_iter().filter(|entry| filter.admits(&entry.card)) {
            let Card { id, lane, .. } = &entry.card;
            match lanes.get_index_of(lane).and_then(|place| columns.get_mut(place)) {
                Some(column) if filter.limit > 0 && column.entries.len() == filter.limit => {
                    column.more += 1;
                }
                Some(column) => column.entries.push(entry),
                None if chosen.is_empty() => {
                    warnings.push(format!("{id} is left out: there is no lane {lane}"));
                }
                None => {}
            }
        }
        Ok(Listing { columns, warnings, unreadable })
    }

    /// One column: the cards with a priority that nothing blocks, the most urgent first.
    pub(crate) fn next_pull(&self) -> Result<Listing> {
        let mut warnings = Vec::new();
        let (entries, unreadable) = self.entries(&Worktrees::read_or_warn(self, &mut warnings))?;
        let column = Column { name: "Next pull".into(), entries: ranked(entries), more: 0 };
        Ok(Listing { columns: vec![column], warnings, unreadable })
    }

    /// Claims the first card of [`Self::next_pull`] that nobody holds, in any worktree.
    pub(crate) fn pull(&self, request: &ClaimRequest, dry_run: bool) -> Result<Mutation> {
        self.claimant_and_expiry(request)?;
        let transaction = self.begin()?;
        let worktrees = Worktrees::lock(self, &transaction)?;
        let (entries, unreadable) = self.entries(&worktrees)?;
        let mut warnings: Vec<_> = unreadable.iter().map(super::describe).collect();
        let is_free = |entry: &&Entry| entry.held_by.is_none() && !self.is_finished(&entry.card);
        for Entry { card, .. } in ranked(entries).iter().filter(is_free) {
            let Ok(Some(document)) = self.active(Some(&transaction), &card.id) else {
                warnings.push(format!(
                    "{} is passed over: it is not named {}",
                    card.source_file,
                    card.id.file_name()
                ));
                continue;
            };
            let mut draft = Draft { warnings, ..Draft::of(self, document) };
            draft.claim(worktrees, request)?;
            draft.warn_of_new_faults()?;
            return draft.commit(transaction, "claim", dry_run);
        }
        warnings.insert(0, "no card is free to pull".into());
        Err(Fault::NotFound { card: None }.because(
            warnings.join("\n"),
            "a card needs a --priority above 0, no claim and nothing that blocks it",
        ))
    }

    /// Without an archive, VERIFY counts too: earlier releases left finished cards there.
    fn is_finished(&self, card: &Card) -> bool {
        let lane = card.lane.as_str();
        lane == Lane::DONE || (lane == Lane::VERIFY && self.config.archive_folder.is_none())
    }

    fn entries(&self, worktrees: &Worktrees) -> Result<(Vec<Entry>, Vec<Diagnostic>)> {
        let ActiveCards { cards, unreadable } = self.active_cards()?;
        let needs_archive = cards.iter().any(|card| !card.depends_on.is_empty());
        let archived = if needs_archive { self.archived_ids()? } else { BTreeSet::new() };
        let dependencies = Dependencies::among(&cards, &archived);
        let finished = |card: &Card| self.is_finished(card);
        let unmet: Vec<_> = cards.iter().map(|card| dependencies.unmet(card, finished)).collect();
        let entry =
            |(card, waits_for)| Entry { held_by: worktrees.holders(&card).next(), card, waits_for };
        Ok((cards.into_iter().zip(unmet).map(entry).collect(), unreadable))
    }
}

fn ranked(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.retain(|Entry { card, waits_for, .. }| {
        card.priority > Some(0)
            && ![Lane::BLOCKED, Lane::DONE].contains(&card.lane.as_str())
            && waits_for.is_empty()
    });
    entries.order_by_key(|entry| entry.card.priority);
    entries
}

impl Filter {
    fn admits(&self, card: &Card) -> bool {
        use Field::{Assignee, Domain, Status, Summary, Ticket, Title};
        let found = |wanted: &Option<String>, fields: &[Field]| {
            wanted.as_deref().map(folded).is_none_or(|wanted| {
                fields.iter().any(|field| folded(&card.value(*field)).contains(&wanted))
            })
        };
        found(&self.domain, &[Domain])
            && found(&self.assignee, &[Assignee])
            && found(&self.status, &[Status])
            && found(&self.search, &[Ticket, Title, Status, Domain, Assignee, Summary])
    }
}

/// Upper case, in which `ß` meets `SS` and both forms of sigma meet.
pub(super) fn folded(text: &str) -> String {
    text.to_lowercase().to_uppercase()
}
