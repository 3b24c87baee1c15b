//! `follow_board`: the card moves with its task.

use anyhow::Result;
use serde::Serialize;

use crate::base::env;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store::Transaction;
use crate::board::{self, Board, Followed};
use crate::task::contract::Contract;

/// Outside quotes, a command hardly ever has one of these.
const PROSE_WORDS: [&str; 12] =
    ["the", "an", "that", "sure", "and", "or", "by", "with", "is", "are", "it", "manually"];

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

/// The commands in the card's Validation field, which people also fill with prose.
pub(super) fn checks_on_card(project: &Project, task: &TaskId) -> Result<Vec<String>> {
    let card = followed_board(project)?.map(|board| board.card_of(task)).transpose()?.flatten();
    let text = card.map(|card| card.validation).unwrap_or_default();
    let is_command = |text: &&str| {
        let program = text.split_whitespace().find(|word| !word.contains('=')).unwrap_or_default();
        // A package's program may not be installed yet, nor a script written.
        program.contains("bin/")
            || program.starts_with("./")
            || which::which_in(program, env::var("PATH"), &project.root).is_ok()
    };
    // `make sure totals round` and `test the checkout` start with the names of programs.
    let is_prose = text
        .split(['"', '\''])
        .next()
        .into_iter()
        .flat_map(str::split_whitespace)
        .any(|word| PROSE_WORDS.contains(&word));
    let candidates: Vec<_> = if text.contains('`') {
        text.split('`').skip(1).step_by(2).collect()
    } else {
        Vec::from_iter((!is_prose).then_some(text.as_str()))
    };
    Ok(candidates.into_iter().filter(is_command).map(String::from).collect())
}

/// Call it under the project's lock.
pub(super) fn next_free_id(project: &Project) -> Result<TaskId> {
    let Some(board) = Board::find(project)? else {
        refuse!(NotFound, "there is no board to take the task's id from"; "name an id such as SHOP-1, or run `{}`", Step::Scaffold);
    };
    Ok(board.next_id()?.as_str().parse()?)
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
