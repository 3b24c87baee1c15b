//! `follow_board`: the card moves with its task.

use anyhow::Result;
use serde::Serialize;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::store::Transaction;
use crate::board::{self, Board, Followed};
use crate::task::contract::Contract;

/// What a transition has to say beside its result.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Remarks {
    pub(crate) notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Planned,
    Approved,
    Finished,
}

pub(super) fn goal_on_card(project: &Project, task: &TaskId) -> Result<Option<String>> {
    let card = followed_board(project)?.map(|board| board.card_of(task)).transpose()?.flatten();
    Ok(card.and_then(|card| card.goal().map(String::from)))
}

/// Call it last before the commit: other worktrees learn of a claim at once.
pub(super) fn move_card(
    project: &Project,
    tx: &mut Transaction,
    event: Event,
    contract: &Contract,
    remarks: &mut Remarks,
) -> Result<()> {
    let Some(board) = followed_board(project)? else { return Ok(()) };
    let named = contract.planned_by.as_ref().or(contract.approved_by.as_ref());
    let planner: Actor = named.map_or("unknown", String::as_str).parse()?;
    let brief = &contract.brief;
    let work = board::Work {
        task: &contract.task_id,
        goal: &brief.goal,
        validation: &brief.validation,
        planner: &planner,
    };
    let Followed { notes, warnings } = match event {
        Event::Planned => board.follow_plan(tx, &work)?,
        Event::Approved => board.follow_approval(tx, &work)?,
        Event::Finished => board.follow_finish(tx, &work)?,
    };
    remarks.notes.extend(notes);
    remarks.warnings.extend(warnings);
    Ok(())
}

fn followed_board(project: &Project) -> Result<Option<Board<'_>>> {
    if project.config.policy.follow_board { Board::find(project) } else { Ok(None) }
}
