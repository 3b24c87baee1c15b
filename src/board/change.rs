//! Changing a card that exists.

use anyhow::{Context, Result};

use super::dependencies::Dependencies;
use super::draft::{Draft, Mutation, Transition};
use super::summary::Wip;
use super::worktrees::Worktrees;
use super::{Board, Card, CardId, ClaimRequest, Fault, Field, Lane, listed, verify};
use crate::base::error::ErrorKind;
use crate::base::ids::Actor;
use crate::base::secrets;
use crate::base::store::Transaction;

#[derive(Debug)]
pub(crate) enum Change {
    /// A blank value clears its field.
    Update(Vec<(Field, String)>),
    Move {
        to: Lane,
        actor: Option<Actor>,
    },
    Claim(ClaimRequest),
    Release {
        by: Option<Actor>,
    },
    Archive,
    Restore,
}

#[derive(Debug, Default)]
pub(crate) struct WriteOptions {
    pub(crate) dry_run: bool,
    /// In lower case.
    pub(crate) expected_revision: Option<String>,
}

impl Board<'_> {
    pub(crate) fn change(
        &self,
        id: &CardId,
        change: &Change,
        options: &WriteOptions,
    ) -> Result<Mutation> {
        let transaction = self.begin()?;
        let mut draft = self.draft_for(change, &transaction, id)?;
        draft.expect_revision(options.expected_revision.as_deref())?;
        let previous_lane = draft.card().lane.clone();
        match change {
            Change::Update(fields) => draft.update(fields)?,
            Change::Move { to, actor } => {
                draft.move_to(to, actor.as_ref())?;
                if to.as_str() == Lane::DONE {
                    draft.end_claim(&transaction)?;
                }
            }
            Change::Claim(request) => draft.claim(Worktrees::lock(self, &transaction)?, request)?,
            Change::Release { by } => {
                let by = self.project.actor(by.as_ref())?;
                draft.release(Worktrees::lock(self, &transaction)?, &by)?;
            }
            Change::Archive => draft.archive(&transaction)?,
            Change::Restore => draft.restore(&transaction)?,
        }
        draft.warn_of_new_faults()?;
        let mut mutation = draft.commit(transaction, change.name(), options.dry_run)?;
        if let Change::Move { to, actor } = change {
            let (new_lane, actor, effect) = (to.clone(), actor.clone(), mutation.effect.clone());
            mutation.transition = Some(Transition { previous_lane, new_lane, actor, effect });
        }
        Ok(mutation)
    }

    pub(super) fn begin(&self) -> Result<Transaction> {
        self.project.transaction().context(Fault::Storage)
    }

    pub(super) fn check_lane(&self, lane: &Lane, card: Option<&CardId>) -> Result<()> {
        if self.config.lanes.contains(lane) {
            return Ok(());
        }
        let fault = Fault::Invalid { card: card.cloned(), field: Some(Field::Lane.key().into()) };
        let hint = format!("name one of {}", listed(&self.config.lanes));
        Err(fault.because(format!("there is no lane {lane}"), hint))
    }

    /// The file, among those that `folders` would hold for `id`, that is in the way of another.
    pub(super) fn occupied<'f>(
        &self,
        pending: &Transaction,
        folders: impl IntoIterator<Item = &'f str>,
        id: &CardId,
    ) -> Option<String> {
        let mut files = folders.into_iter().map(|folder| format!("{folder}/{}", id.file_name()));
        files.find(|file| !matches!(pending.read(&self.path(file)), Ok(None)))
    }

    fn draft_for(&self, change: &Change, pending: &Transaction, id: &CardId) -> Result<Draft<'_>> {
        let document = if matches!(change, Change::Restore) {
            let folder = self.archive_folder()?;
            self.document(Some(pending), folder, id)?.ok_or_else(|| {
                let reason = format!("no such card in {folder}");
                Fault::not_found(id).because(reason, "only an archived card can be restored")
            })?
        } else {
            if matches!(change, Change::Archive) {
                self.archive_folder()?;
            }
            self.active(Some(pending), id)?.ok_or_else(|| self.no_such_card(id))?
        };
        Ok(Draft::of(self, document))
    }

    fn archive_folder(&self) -> Result<&str> {
        self.config.archive_folder.as_deref().ok_or_else(|| {
            let settings = format!(
                r#"{{"projectPrefix": "{}", "archiveDirectory": "todo/done"}}"#,
                self.prefix()
            );
            let hint = format!("name one in {}: {settings}", super::CONFIG_FILE);
            Fault::Configuration.because("there is no archive folder", hint)
        })
    }
}

impl Change {
    fn name(&self) -> &'static str {
        match self {
            Self::Update(_) => "update",
            Self::Move { .. } => "move",
            Self::Claim(_) => "claim",
            Self::Release { .. } => "release",
            Self::Archive => "archive",
            Self::Restore => "restore",
        }
    }
}

impl Draft<'_> {
    pub(super) fn update(&mut self, fields: &[(Field, String)]) -> Result<()> {
        for (field, value) in fields {
            secrets::refuse_in(&format!("the card's {}", field.label()), value)?;
            self.set(*field, value)?;
        }
        self.touch()
    }

    fn move_to(&mut self, to: &Lane, actor: Option<&Actor>) -> Result<()> {
        let board = self.board;
        board.check_lane(to, Some(&self.card().id))?;
        if let Some(reason) = self.why_not(to) {
            let hint = match board.config.next_lanes(&self.card().lane) {
                [] => format!("allow it under `transitions` in {}", super::CONFIG_FILE),
                lanes => format!("from there it can go to {}", listed(lanes)),
            };
            return Err(Fault::invalid(&self.card().id, Field::Lane).of_kind(
                ErrorKind::Conflict,
                reason,
                hint,
            ));
        }
        let worktrees = Worktrees::read_or_warn(board, &mut self.warnings);
        let mover = board.project.actor_if_known(actor);
        let is_mover = |name: &str| mover.as_ref().is_some_and(|it| it.as_str() == name);
        if let Some(holder) = worktrees.holders(self.card()).find(|it| !is_mover(&it.claim.actor)) {
            self.warnings.push(format!("{} is claimed by {}", holder.card_id, holder.describe()));
        }
        self.set(Field::Lane, to.as_str())?;
        self.touch()
    }

    /// Why the card may not move to `lane`. Nothing leads out of a lane that the board does not
    /// have, so from there every move is a repair.
    pub(super) fn why_not(&self, lane: &Lane) -> Option<String> {
        let (config, from) = (&self.board.config, &self.card().lane);
        let allowed =
            from == lane || config.next_lanes(from).contains(lane) || !config.lanes.contains(from);
        (!allowed).then(|| format!("no transition leads from {from} to {lane}"))
    }

    pub(super) fn archive(&mut self, pending: &Transaction) -> Result<()> {
        let folder = self.board.archive_folder()?;
        self.refuse_if_occupied(pending, [folder])?;
        self.relocate(folder);
        Ok(())
    }

    pub(super) fn restore(&mut self, pending: &Transaction) -> Result<()> {
        let config = &self.board.config;
        self.refuse_if_occupied(pending, [config.card_folder.as_str(), &config.legacy_folder])?;
        self.relocate(self.board.active_folder());
        Ok(())
    }

    fn refuse_if_occupied<'f>(
        &self,
        pending: &Transaction,
        folders: impl IntoIterator<Item = &'f str>,
    ) -> Result<()> {
        let Card { id, source_file, .. } = self.card();
        self.board.occupied(pending, folders, id).map_or(Ok(()), |file| {
            let hint = format!("compare it with {source_file}, and remove one of the two");
            Err(Fault::conflict(id).because(format!("{file} exists"), hint))
        })
    }

    pub(super) fn warn_of_new_faults(&mut self) -> Result<()> {
        let faults = self.new_faults()?;
        self.warnings.extend(faults);
        Ok(())
    }

    /// What `verify` will hold against the board because of this change.
    pub(super) fn new_faults(&self) -> Result<Vec<String>> {
        let (board, card) = (self.board, self.card());
        if board.is_archived(card) {
            return Ok(Vec::new());
        }
        let before = self.before.as_ref().filter(|card| !board.is_archived(card));
        let old_faults = before.map(|card| board.lane_faults(card)).unwrap_or_default();
        let mut faults = board.lane_faults(card);
        faults.retain(|fault| !old_faults.contains(fault));

        let limits = board.config.wip_limits.iter();
        let entered: Vec<_> = limits
            .filter(|it| it.lanes.contains(&card.lane))
            .filter(|it| before.is_none_or(|old| !it.lanes.contains(&old.lane)))
            .collect();
        let rewired = self.changed.contains(&Field::DependsOn.key());
        if rewired || !entered.is_empty() {
            let mut cards = board.active_cards()?.cards;
            cards.retain(|other| other.id != card.id);
            cards.insert(0, card.clone());
            faults.extend(entered.iter().filter_map(|limit| Wip::of(limit, &cards).violation()));
            if rewired {
                let archived = board.archived_ids()?;
                let dependencies = Dependencies::among(&cards, &archived);
                faults.extend(verify::unknown_dependencies(&dependencies, card));
                let rings = dependencies.cycles();
                let own = rings.iter().filter(|ring| ring.iter().any(|it| it.id == card.id));
                faults.extend(own.filter_map(|ring| verify::cycle(ring)));
            }
        }
        Ok(faults.iter().map(super::describe).collect())
    }
}
