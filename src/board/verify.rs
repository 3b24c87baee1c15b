//! Checking the board against its rules.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;
use serde::Serialize;

use super::dependencies::Dependencies;
use super::files::ActiveCards;
use super::metadata::METADATA_FILE;
use super::summary::Wip;
use super::violation::Code;
use super::{Board, Card, CardId, Field, Lane, listed};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TaskId;
use crate::base::store;

const INDEX_FILE: &str = "TODO.md";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Verification {
    /// No violation is an error.
    pub(crate) is_valid: bool,
    #[serde(serialize_with = "super::violations_as_json")]
    pub(crate) violations: Vec<Diagnostic>,
}

impl Board<'_> {
    /// Unreadable files first, then card by card, then the board as a whole.
    pub(crate) fn verify(&self) -> Result<Verification> {
        let ActiveCards { cards, unreadable: mut violations } = self.active_cards()?;
        let archived = self.archived_ids()?;
        violations.extend(self.card_faults(&cards, &archived));
        violations.extend(self.wip(&cards).iter().filter_map(Wip::violation));
        violations.extend(self.layout_faults(archive_conflicts(&cards, &archived))?);
        let is_valid = violations.iter().all(|it| !it.fails());
        Ok(Verification { is_valid, violations })
    }

    /// The faults that lie in no single card. Only a WIP limit makes it read the cards.
    pub(crate) fn shared_faults(&self) -> Result<Vec<Diagnostic>> {
        self.refuse_links(self.active_folder())?;
        let mut found = self.layout_faults(Vec::new())?;
        if !self.config.wip_limits.is_empty() {
            found.extend(self.wip(&self.active_cards()?.cards).iter().filter_map(Wip::violation));
        }
        Ok(found)
    }

    /// The faults in the task's card and in those that it waits for. It reads no other card.
    pub(crate) fn faults_around(&self, task: &TaskId) -> Result<Vec<Diagnostic>> {
        let (mut cards, mut found) = (Vec::new(), Vec::new());
        let mut wanted: IndexSet<_> = CardId::of_task(task).into_iter().collect();
        let mut read = 0;
        while let Some(id) = wanted.get_index(read) {
            let file = self.path(self.active_folder()).join(id.file_name());
            let active = self.cards_in(&[file])?;
            wanted.extend(active.cards.iter().flat_map(|card| card.depends_on.clone()));
            cards.extend(active.cards);
            found.extend(active.unreadable);
            read += 1;
        }
        let archived = wanted.into_iter().filter(|id| self.has_archived(id)).collect();
        found.extend(self.card_faults(&cards, &archived));
        found.extend(archive_conflicts(&cards, &archived));
        Ok(found)
    }

    fn card_faults(&self, cards: &[Card], archived: &BTreeSet<CardId>) -> Vec<Diagnostic> {
        let (mut found, dependencies) = (Vec::new(), Dependencies::among(cards, archived));
        for card in cards {
            found.extend(self.naming_faults(card));
            found.extend(self.lane_faults(card));
            found.extend(self.value_faults(card));
            found.extend(unknown_dependencies(&dependencies, card));
        }
        found.extend(dependencies.cycles().iter().filter_map(|ring| cycle(ring)));
        found
    }

    fn naming_faults(&self, card: &Card) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let name = card.id.file_name();
        if card.source_file.rsplit('/').next() != Some(&name) {
            let reason = format!("its file {} must be named {name}", card.source_file);
            found.push(Code::InvalidFilename.on_card(card, reason));
        }
        if card.id.prefix() != self.prefix().as_str() {
            let reason = format!("ids on this board start with {}-", self.prefix());
            found.push(Code::InvalidProjectPrefix.on_field(card, "id", reason));
        }
        found
    }

    /// What the card's lane asks of it, and it lacks.
    pub(super) fn lane_faults(&self, card: &Card) -> Vec<Diagnostic> {
        let (config, lane) = (&self.config, &card.lane);
        let mut found = Vec::new();
        if !config.lanes.contains(lane) {
            let reason = format!("{lane} is none of the lanes {}", listed(&config.lanes));
            found.push(Code::UnsupportedLane.on_field(card, "lane", reason));
        }
        if let Some(allowed) = config.statuses.get(lane).filter(|it| !it.contains(&card.status)) {
            let reason = format!("{lane} allows the statuses {allowed:?}, not {:?}", card.status);
            found.push(Code::InvalidStatusLaneMapping.on_field(card, "status", reason));
        }
        let required = config.required.get(lane).into_iter().flatten();
        for field in required.filter(|field| card.value(**field).is_empty()) {
            let code = match field {
                Field::Brief => Code::MissingTaskBrief,
                _ => Code::MissingRequiredField,
            };
            let reason = format!("a card in {lane} needs its {} filled in", field.label());
            found.push(code.on_field(card, field.key(), reason));
        }
        found
    }

    fn value_faults(&self, card: &Card) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut add = |code: Code, field: &str, reason: String| {
            found.push(code.on_field(card, field, reason));
        };
        for (field, reason) in &card.unclear {
            let code = match field {
                Field::DependsOn => Code::UnclearDependency,
                _ => Code::InvalidTimestamp,
            };
            add(code, field.label(), format!("{}: {reason}", field.label()));
        }
        if let Some(claim) = &card.claim
            && claim.expires_at.is_some_and(|end| end.instant < claim.claimed_at.instant)
        {
            let reason = format!("the claim of {} expires before it was made", claim.actor);
            add(Code::InvalidClaim, Field::Claim.label(), reason);
        }
        let (lane, mut steps) = (&card.lane, self.config.transitions.iter());
        if self.config.lanes.contains(lane)
            && lane.as_str() != Lane::DONE
            && !steps.any(|(from, to)| from == lane || to.contains(lane))
        {
            add(
                Code::InvalidTransitionState,
                "lane",
                format!("no transition leads to or from {lane}"),
            );
        }
        let (own, expected) = (card.format_version, self.config.format_version);
        if own != expected {
            let code = if own > expected {
                Code::IncompatibleFormatVersion
            } else {
                Code::StaleFormatVersion
            };
            let reason = format!("its format version is {own}, and the board's is {expected}");
            add(code, Field::FormatVersion.label(), reason);
        }
        found
    }

    fn layout_faults(&self, archive_conflicts: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let mut found = Vec::new();
        let (folder, legacy) = (self.active_folder(), &self.config.legacy_folder);
        if folder != legacy && self.path(legacy).is_dir() {
            let message = format!("{folder} and {legacy} both exist, and only {folder} is listed");
            found.push(Code::SourceDirectoryAmbiguity.because(message));
        }
        found.extend(archive_conflicts);
        let inconsistent =
            |file: &str, reason: String| Code::BoardMetadataInconsistency.because(reason).at(file);
        if let Some(other) =
            self.metadata.prefix.as_ref().filter(|it| *it != self.prefix().as_str())
        {
            let reason = format!("has the prefix {other}, and the configuration {}", self.prefix());
            found.push(inconsistent(METADATA_FILE, reason));
        }
        let index = store::read_text(&self.path(INDEX_FILE))?;
        if index.is_some_and(|text| !text.contains(&format!("{folder}/"))) {
            found.push(inconsistent(
                INDEX_FILE,
                format!("must say that the cards are in {folder}/"),
            ));
        }
        Ok(found)
    }
}

fn archive_conflicts(cards: &[Card], archived: &BTreeSet<CardId>) -> Vec<Diagnostic> {
    let reason = "it is both active and archived; remove one of its files";
    let in_both = cards.iter().filter(|card| archived.contains(&card.id));
    in_both.map(|card| Code::ArchiveConflict.on_card(card, reason)).collect()
}

pub(super) fn unknown_dependencies<'a>(
    dependencies: &Dependencies<'a>,
    card: &'a Card,
) -> impl Iterator<Item = Diagnostic> {
    dependencies.unknown(card).map(move |id| {
        let reason = format!("it depends on {id}, which is neither on the board nor archived");
        Code::UnknownDependency.on_field(card, Field::DependsOn.label(), reason)
    })
}

pub(super) fn cycle(ring: &[&Card]) -> Option<Diagnostic> {
    let first = ring.first()?;
    let ids: Vec<_> = ring.iter().chain([first]).map(|card| card.id.as_str()).collect();
    let reason = format!("it waits for itself: {}", ids.join(" -> "));
    Some(Code::DependencyCycle.on_field(first, Field::DependsOn.label(), reason))
}
