//! Carrying a task's card along with plan, approve and finish.
//!
//! Each step may be repeated, and ignores `transitions`. The board never stops the workflow: what
//! cannot be done becomes a warning. Since a board that fails `verify` would stop every `finish`,
//! a card rather stays where it is than break a rule.
//!
//! The other worktrees learn of an id or a claim at once, so call these just before the commit.

use anyhow::Result;
use serde::Serialize;

use super::draft::Draft;
use super::worktrees::Worktrees;
use super::{Board, CardId, Fault, Field, Lane};
use crate::base::ids::{Actor, TaskId};
use crate::base::step::Step;
use crate::base::store::Transaction;
use crate::base::{markdown, text};

const MAX_TITLE_BYTES: usize = 100;

/// What the workflow knows about a task, which fills the fields that a lane requires.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work<'a> {
    pub(crate) task: &'a TaskId,
    pub(crate) goal: &'a str,
    pub(crate) validation: &'a [String],
    pub(crate) planner: &'a Actor,
}

/// Sentences to show. Both lists are empty if the card was where it belongs.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Followed {
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

impl Board<'_> {
    /// Makes the task's card if it is missing, and brings it back if it is archived.
    pub(crate) fn follow_plan(&self, pending: &mut Transaction, work: &Work) -> Result<Followed> {
        self.follow(pending, work, |pending, id, log| self.provide(pending, id, work, log))
    }

    /// Also claims the card for the planner, unless it is claimed, and moves it to DOING.
    pub(crate) fn follow_approval(
        &self,
        pending: &mut Transaction,
        work: &Work,
    ) -> Result<Followed> {
        self.follow(pending, work, |pending, id, log| {
            self.provide(pending, id, work, log)?;
            self.advance(pending, id, log, |draft, pending, log| {
                let worktrees = Worktrees::lock(self, pending)?;
                let Some(holder) = worktrees.holders(draft.card()).next() else {
                    draft.take(worktrees, work.planner, None)?;
                    return Ok(Some(format!("{id} is claimed for {}", work.planner)));
                };
                if holder.claim.actor != work.planner.as_str() {
                    log.warnings.push(format!("{id} stays claimed by {}", holder.describe()));
                }
                Ok(None)
            })?;
            self.advance(pending, id, log, |draft, _, _| draft.enter(Lane::DOING, work))
        })
    }

    /// Ends the claim, and archives the card. With no archive it moves to DONE, or else to VERIFY.
    pub(crate) fn follow_finish(&self, pending: &mut Transaction, work: &Work) -> Result<Followed> {
        self.follow(pending, work, |pending, id, log| {
            self.advance(pending, id, log, |draft, pending, _| {
                Ok(draft.end_claim(pending)?.then(|| format!("{id} is no longer claimed")))
            })?;
            self.advance(pending, id, log, |draft, pending, _| {
                if self.config.archive_folder.is_none() {
                    let has_done = self.config.lane(Lane::DONE).is_some();
                    return draft.enter(if has_done { Lane::DONE } else { Lane::VERIFY }, work);
                }
                draft.archive(pending)?;
                Ok(Some(format!("{id} is archived as {}", draft.card().source_file)))
            })
        })
    }

    fn follow(
        &self,
        pending: &mut Transaction,
        work: &Work,
        step: impl FnOnce(&mut Transaction, &CardId, &mut Followed) -> Result<()>,
    ) -> Result<Followed> {
        let mut log = Followed::default();
        if let Some(id) =
            CardId::of_task(work.task).filter(|it| it.prefix() == self.prefix().as_str())
        {
            let outcome = step(pending, &id, &mut log);
            log.absorb(outcome)?;
        }
        Ok(log)
    }

    fn provide(
        &self,
        pending: &mut Transaction,
        id: &CardId,
        work: &Work,
        log: &mut Followed,
    ) -> Result<()> {
        if self.active(Some(pending), id)?.is_some() {
            return Ok(());
        }
        let archived =
            self.config.archive_folder.as_ref().map(|it| self.document(Some(pending), it, id));
        if let Some(document) = archived.transpose()?.flatten() {
            let mut draft = Draft::of(self, document);
            draft.restore(pending)?;
            draft.refuse_new_faults("archived")?;
            return log.stage(draft, pending, format!("{id} is back on the board"));
        }
        let Some(lane) = self.config.lane(Lane::BACKLOG).or(self.config.lanes.first()) else {
            return Ok(());
        };
        let mut draft = self.new_draft(pending, Some(id), lane)?;
        draft.set(Field::Title, &headline(work.goal))?;
        draft.set(Field::Brief, &markdown::body(work.goal.trim()))?;
        draft.meet_lane_rules(work)?;
        draft.warn_of_new_faults()?;
        let note = format!("{id} has a new card, {}", draft.card().source_file);
        log.stage(draft, pending, note)
    }

    /// Stages what `step` does to the active card, if it says that it did something.
    fn advance<'a>(
        &'a self,
        pending: &mut Transaction,
        id: &CardId,
        log: &mut Followed,
        step: impl FnOnce(&mut Draft<'a>, &Transaction, &mut Followed) -> Result<Option<String>>,
    ) -> Result<()> {
        let Some(document) = self.active(Some(pending), id)? else { return Ok(()) };
        let mut draft = Draft::of(self, document);
        let outcome = step(&mut draft, pending, log).and_then(|note| {
            let Some(note) = note else { return Ok(()) };
            if !draft.changed.is_empty() {
                draft.touch()?;
            }
            log.stage(draft, pending, note)
        });
        log.absorb(outcome)
    }
}

impl Draft<'_> {
    fn enter(&mut self, name: &'static str, work: &Work) -> Result<Option<String>> {
        let (id, from) = (self.card().id.clone(), self.card().lane.clone());
        if from.as_str() == name {
            return Ok(None);
        }
        self.board.check_lane(&Lane::known(name), Some(&id))?;
        self.set(Field::Lane, name)?;
        self.meet_lane_rules(work)?;
        self.refuse_new_faults(&format!("in {from}"))?;
        Ok(Some(format!("{id} moved from {from} to {name}")))
    }

    /// Takes a status that the lane allows, and fills the required fields that `work` knows.
    fn meet_lane_rules(&mut self, work: &Work) -> Result<()> {
        let (config, lane) = (&self.board.config, self.card().lane.clone());
        let allowed = config.statuses.get(&lane).filter(|it| !it.contains(&self.card().status));
        if let Some(status) = allowed.and_then(|statuses| statuses.first()) {
            self.set(Field::Status, status)?;
        }
        for field in config.required.get(&lane).into_iter().flatten() {
            let value = match field {
                _ if !self.card().value(*field).is_empty() => continue,
                Field::Summary => headline(work.goal),
                Field::Brief => markdown::body(work.goal.trim()),
                Field::Assignee => work.planner.to_string(),
                Field::Validation => text::one_line(&work.validation.join(" && ")).into(),
                Field::Next => Step::Status(Some(work.task.clone())).to_string(),
                _ => continue,
            };
            self.set(*field, &value)?;
        }
        Ok(())
    }

    fn refuse_new_faults(&self, place: &str) -> Result<()> {
        let (id, faults) = (&self.card().id, self.new_faults()?);
        if faults.is_empty() {
            return Ok(());
        }
        let reason = format!("it stays {place}, or the board would fail: {}", faults.join("; "));
        Err(Fault::conflict(id).because(reason, "mend that, then move the card"))
    }
}

impl Followed {
    fn stage(&mut self, mut draft: Draft, pending: &mut Transaction, note: String) -> Result<()> {
        draft.stage(pending)?;
        self.notes.push(note);
        self.warnings.append(&mut draft.warnings);
        Ok(())
    }

    /// Turns the board's own refusals into warnings.
    fn absorb(&mut self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(error) if error.is::<Fault>() => {
                self.warnings.push(format!("the card does not follow: {error:#}"));
                Ok(())
            }
            other => other,
        }
    }
}

/// The goal's first line, cut at a word if it is long.
fn headline(goal: &str) -> String {
    let line = text::one_line(goal.trim().lines().next().unwrap_or_default());
    let start = text::cut(&line, MAX_TITLE_BYTES);
    if start.len() == line.len() {
        return line.into();
    }
    format!("{}…", start.rsplit_once(' ').map_or(start, |(words, _)| words))
}

#[cfg(test)]
mod tests;
