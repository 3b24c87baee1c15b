//! Checking the board against its rules.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::dependencies::Dependencies;
use super::metadata::METADATA_FILE;
use super::shelf::Shelf;
use super::summary::Wip;
use super::{Board, Card, CardId, Field, listed};
use crate::base::json::display_as_json_name;
use crate::base::store;

const INDEX_FILE: &str = "TODO.md";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Verification {
    /// No violation is an error.
    pub(crate) is_valid: bool,
    pub(crate) violations: Vec<Violation>,
}

/// Displays as `code: message`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Violation {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) severity: Severity,
    pub(crate) card_id: Option<CardId>,
    pub(crate) field: Option<String>,
    pub(crate) file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Code {
    MalformedMetadata,
    DuplicateMetadataField,
    DuplicateCardId,
    InvalidFilename,
    InvalidProjectPrefix,
    UnsupportedLane,
    InvalidStatusLaneMapping,
    MissingTaskBrief,
    MissingRequiredField,
    InvalidTimestamp,
    InvalidClaim,
    InvalidTransitionState,
    IncompatibleFormatVersion,
    StaleFormatVersion,
    UnclearDependency,
    UnknownDependency,
    DependencyCycle,
    InvalidWipCount,
    SourceDirectoryAmbiguity,
    ArchiveConflict,
    BoardMetadataInconsistency,
}
display_as_json_name!(Code);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Error,
    Warning,
}

impl Board<'_> {
    /// Unreadable files first, then card by card, then the board as a whole.
    pub(crate) fn verify(&self) -> Result<Verification> {
        let Shelf { cards, unreadable: mut violations } = self.shelf()?;
        let archived = self.archived_ids()?;
        let dependencies = Dependencies::among(&cards, &archived);
        for card in &cards {
            violations.extend(self.naming_faults(card));
            violations.extend(self.lane_faults(card));
            violations.extend(self.value_faults(card));
            violations.extend(unknown_dependencies(&dependencies, card));
        }
        violations.extend(dependencies.cycles().iter().filter_map(|ring| cycle(ring)));
        violations.extend(self.wip(&cards).iter().filter_map(Wip::violation));
        violations.extend(self.layout_faults(&cards, &archived)?);
        let is_valid = violations.iter().all(|it| it.severity == Severity::Warning);
        Ok(Verification { is_valid, violations })
    }

    fn naming_faults(&self, card: &Card) -> Vec<Violation> {
        let mut found = Vec::new();
        let name = card.id.file_name();
        if card.source_file.rsplit('/').next() != Some(&name) {
            let reason = format!("its file {} must be named {name}", card.source_file);
            found.push(Violation::of_card(Code::InvalidFilename, card, reason));
        }
        if card.id.prefix() != self.prefix().as_str() {
            let reason = format!("ids on this board start with {}-", self.prefix());
            found.push(Violation::of_card(Code::InvalidProjectPrefix, card, reason).at("id"));
        }
        found
    }

    /// What the card's lane asks of it, and it lacks.
    pub(super) fn lane_faults(&self, card: &Card) -> Vec<Violation> {
        let (config, lane) = (&self.config, &card.lane);
        let mut found = Vec::new();
        if !config.lanes.contains(lane) {
            let reason = format!("{lane} is none of the lanes {}", listed(&config.lanes));
            found.push(Violation::of_card(Code::UnsupportedLane, card, reason).at("lane"));
        }
        if let Some(allowed) = config.statuses.get(lane).filter(|it| !it.contains(&card.status)) {
            let reason = format!("{lane} allows the statuses {allowed:?}, not {:?}", card.status);
            found.push(
                Violation::of_card(Code::InvalidStatusLaneMapping, card, reason).at("status"),
            );
        }
        let required = config.required.get(lane).into_iter().flatten();
        for field in required.filter(|field| card.value(**field).is_empty()) {
            let code = match field {
                Field::Brief => Code::MissingTaskBrief,
                _ => Code::MissingRequiredField,
            };
            let reason = format!("a card in {lane} needs its {} filled in", field.label());
            found.push(Violation::of_card(code, card, reason).at(field.key()));
        }
        found
    }

    fn value_faults(&self, card: &Card) -> Vec<Violation> {
        let mut found = Vec::new();
        let mut add = |code, field: &str, reason: String| {
            found.push(Violation::of_card(code, card, reason).at(field));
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

    fn layout_faults(&self, cards: &[Card], archived: &BTreeSet<CardId>) -> Result<Vec<Violation>> {
        let mut found = Vec::new();
        let (folder, legacy) = (self.active_folder(), &self.config.legacy_folder);
        if folder != legacy && self.path(legacy).is_dir() {
            let message = format!("{folder} and {legacy} both exist, and only {folder} is listed");
            found.push(Violation::new(Code::SourceDirectoryAmbiguity, message));
        }
        for card in cards.iter().filter(|card| archived.contains(&card.id)) {
            let reason = "it is both active and archived; remove one of its files";
            found.push(Violation::of_card(Code::ArchiveConflict, card, reason));
        }
        let inconsistent = |file: &str, reason: String| Violation {
            file: Some(file.into()),
            ..Violation::new(Code::BoardMetadataInconsistency, format!("{file} {reason}"))
        };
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

pub(super) fn unknown_dependencies<'a>(
    dependencies: &Dependencies<'a>,
    card: &'a Card,
) -> impl Iterator<Item = Violation> {
    dependencies.unknown(card).map(move |id| {
        let reason = format!("it depends on {id}, which is neither on the board nor archived");
        Violation::of_card(Code::UnknownDependency, card, reason).at(Field::DependsOn.label())
    })
}

pub(super) fn cycle(ring: &[&Card]) -> Option<Violation> {
    let first = ring.first()?;
    let ids: Vec<_> = ring.iter().chain([first]).map(|card| card.id.as_str()).collect();
    let reason = format!("it waits for itself: {}", ids.join(" -> "));
    Some(Violation::of_card(Code::DependencyCycle, first, reason).at(Field::DependsOn.label()))
}

impl Violation {
    pub(super) fn new(code: Code, message: String) -> Self {
        let severity = match code {
            Code::InvalidTransitionState
            | Code::StaleFormatVersion
            | Code::UnclearDependency
            | Code::SourceDirectoryAmbiguity => Severity::Warning,
            _ => Severity::Error,
        };
        Self { code, message, severity, card_id: None, field: None, file: None }
    }

    pub(super) fn of_card(code: Code, card: &Card, reason: impl Display) -> Self {
        Self {
            card_id: Some(card.id.clone()),
            file: Some(card.source_file.clone()),
            ..Self::new(code, format!("{}: {reason}", card.id))
        }
    }

    fn at(self, field: &str) -> Self {
        Self { field: Some(field.into()), ..self }
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}
