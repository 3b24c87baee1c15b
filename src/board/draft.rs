//! One card on its way to a new state, and the report of what changed.

use anyhow::{Context, Result};
use serde::Serialize;

use super::fault::Revisions;
use super::worktrees::Worktrees;
use super::{Board, Card, CardId, CardTime, Document, Fault, Field, Lane};
use crate::base::ids::Actor;
use crate::base::step::Step;
use crate::base::store::Transaction;

/// What `changedFields` says of a card that was made or changed folders.
const WHOLE_CARD: &str = "*";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Mutation {
    pub(crate) operation: &'static str,
    pub(crate) card: CardId,
    pub(crate) dry_run: bool,
    #[serde(flatten)]
    pub(crate) effect: Effect,
    pub(crate) transition: Option<Transition>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Effect {
    pub(crate) previous_revision: Option<String>,
    pub(crate) new_revision: String,
    pub(crate) warnings: Vec<String>,
    pub(crate) changed_fields: Vec<&'static str>,
    pub(crate) timestamp: CardTime,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Transition {
    pub(crate) previous_lane: Lane,
    pub(crate) new_lane: Lane,
    pub(crate) actor: Option<Actor>,
    #[serde(flatten)]
    pub(crate) effect: Effect,
}

/// Nothing is written until it is staged or committed.
pub(super) struct Draft<'a> {
    pub(super) board: &'a Board<'a>,
    /// `None` for a new card.
    pub(super) before: Option<Card>,
    pub(super) document: Document,
    pub(super) changed: Vec<&'static str>,
    pub(super) warnings: Vec<String>,
    /// Locked, once the change has something to tell the other worktrees.
    pub(super) worktrees: Option<Worktrees<'a>>,
}

impl<'a> Draft<'a> {
    pub(super) fn of(board: &'a Board<'a>, document: Document) -> Self {
        let before = Some(document.card.clone());
        Self { board, before, document, changed: Vec::new(), warnings: Vec::new(), worktrees: None }
    }

    pub(super) fn card(&self) -> &Card {
        &self.document.card
    }

    pub(super) fn expect_revision(&self, expected: Option<&str>) -> Result<()> {
        let Card { id, revision, .. } = self.card();
        let Some(expected) = expected.filter(|expected| expected != revision) else {
            return Ok(());
        };
        let revisions = Revisions { expected: expected.into(), actual: revision.clone() };
        Err(Fault::Conflict { card: id.clone(), revisions: Some(revisions) }.because(
            format!("its revision is {revision}, not {expected}"),
            format!(
                "someone changed it; read it again with `{}`",
                Step::ShowCard { card: id.to_string() }
            ),
        ))
    }

    pub(super) fn set(&mut self, field: Field, value: &str) -> Result<()> {
        if self.document.set(field, value)? {
            self.changed.push(field.key());
        }
        Ok(())
    }

    /// Sets `Updated`, which is no change of its own.
    pub(super) fn touch(&mut self) -> Result<()> {
        self.document.set(Field::Updated, &self.board.now().to_string()).map(drop)
    }

    /// Takes the card to another folder, with its bytes as they are.
    pub(super) fn relocate(&mut self, folder: &str) {
        let card = &mut self.document.card;
        card.source_file = format!("{folder}/{}", card.id.file_name());
    }

    /// Adds the card to `transaction`, and tells the other worktrees at once.
    pub(super) fn stage(&mut self, transaction: &mut Transaction) -> Result<()> {
        let path = self.board.path_of(self.card());
        let old_path = self.before.as_ref().map_or(path.clone(), |it| self.board.path_of(it));
        let edited = self.before.as_ref().is_none_or(|it| it.revision != self.card().revision);
        if edited || old_path != path {
            transaction.write_like(&path, self.document.bytes.clone(), &old_path)?;
        }
        if old_path != path {
            transaction.remove(&old_path)?;
        }
        self.warnings.extend(self.worktrees.take().and_then(Worktrees::save));
        Ok(())
    }

    pub(super) fn commit(
        mut self,
        mut transaction: Transaction,
        operation: &'static str,
        dry_run: bool,
    ) -> Result<Mutation> {
        if dry_run {
            self.worktrees = None;
        }
        self.stage(&mut transaction).context(Fault::Storage)?;
        if !dry_run {
            transaction.commit().context(Fault::Storage)?;
        }
        let card = self.document.card;
        let in_place = self.before.as_ref().is_some_and(|it| it.source_file == card.source_file);
        let effect = Effect {
            previous_revision: self.before.map(|card| card.revision),
            new_revision: card.revision,
            warnings: self.warnings,
            changed_fields: if in_place { self.changed } else { vec![WHOLE_CARD] },
            timestamp: self.board.now(),
        };
        Ok(Mutation { operation, card: card.id, dry_run, effect, transition: None })
    }
}
