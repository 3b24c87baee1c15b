//! Making a card, under an id that no worktree has used.

use anyhow::{Context, Result};

use super::draft::{Draft, Mutation};
use super::worktrees::{TakenId, Worktrees};
use super::{Board, CardId, Document, Fault, Field, Lane};
use crate::base::error::Hint;
use crate::base::store::{self, Transaction};

const NEXT_FREE_HINT: &str = "leave the id out to take the next free one";

impl Board<'_> {
    /// Without an id, the card takes the next free one.
    pub(crate) fn create(
        &self,
        id: Option<&CardId>,
        lane: &Lane,
        fields: &[(Field, String)],
        dry_run: bool,
    ) -> Result<Mutation> {
        self.check_lane(lane, id)?;
        let transaction = self.begin()?;
        let mut draft = self.new_draft(&transaction, id, lane)?;
        draft.update(fields)?;
        draft.warn_of_new_faults()?;
        draft.commit(transaction, "create", dry_run)
    }

    /// The id that the next new card or task should get.
    pub(crate) fn next_id(&self) -> Result<CardId> {
        self.next_free_id(&Worktrees::read(self)?)
    }

    pub(super) fn new_draft(
        &self,
        pending: &Transaction,
        id: Option<&CardId>,
        lane: &Lane,
    ) -> Result<Draft<'_>> {
        let mut worktrees = Worktrees::lock(self, pending)?;
        let id = match id {
            Some(id) => self.check_free(pending, &worktrees, id).map(|()| id.clone())?,
            None => self.next_free_id(&worktrees)?,
        };
        worktrees.record_id(&id);
        let file = format!("{}/{}", self.active_folder(), id.file_name());
        let document = Document::blank(&id, lane, self.now(), self.config.format_version, &file)?;
        Ok(Draft { before: None, worktrees: Some(worktrees), ..Draft::of(self, document) })
    }

    fn check_free(&self, pending: &Transaction, worktrees: &Worktrees, id: &CardId) -> Result<()> {
        if let Some(file) = self.occupied(pending, self.folder_names(), id) {
            return Err(Fault::conflict(id).because(format!("{file} exists"), NEXT_FREE_HINT));
        }
        if id.prefix() != self.prefix().as_str() {
            let reason = format!("ids on this board start with {}-", self.prefix());
            return Err(Fault::invalid(id, Field::Ticket).because(reason, NEXT_FREE_HINT));
        }
        let reason =
            match worktrees.taken_elsewhere().into_iter().find(|taken| taken.card_id == *id) {
                None => return Ok(()),
                Some(TakenId { worktree: Some(root), .. }) => {
                    format!("the worktree {root} has this id")
                }
                Some(_) => "a worktree that has been removed took this id for its branch".into(),
            };
        let hint = format!("merge that branch to get its card, or {NEXT_FREE_HINT}");
        Err(Fault::conflict(id).because(reason, hint))
    }

    /// One above the highest that a card or a task has: a gap may be a deleted card, to which
    /// commits and receipts still refer.
    fn next_free_id(&self, worktrees: &Worktrees) -> Result<CardId> {
        let mut used: Vec<_> =
            worktrees.taken_elsewhere().into_iter().map(|it| it.card_id).collect();
        used.extend(worktrees.recorded_ids().cloned());
        for folder in self.folders() {
            used.extend(
                store::files_in(&folder, "md")?.iter().filter_map(|it| CardId::of_file(it)),
            );
        }
        used.extend(worktrees.ids_of_tasks());
        let own = used.iter().filter(|id| id.prefix() == self.prefix().as_str());
        let highest = own.filter_map(CardId::number).max().unwrap_or(0);
        let next =
            highest.checked_add(1).context("the ids have run out").hint("give the card an id")?;
        Ok(format!("{}-{next}", self.prefix()).parse()?)
    }
}
