//! The board, with each card as the worktree that works on it has it.

use anyhow::Result;
use serde::Serialize;

use crate::base::project::Project;
use crate::board::{Board, Column, Entry, Filter};
use crate::task::places::{self, Place};

/// A card that another worktree has moved with its task, or that only that worktree has.
#[derive(Debug, Serialize)]
pub(crate) struct CardElsewhere {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    /// The project's folder in that worktree.
    #[serde(rename = "worktree")]
    pub(crate) place: String,
}

/// What this checkout's board will learn when the other worktrees' branches are merged.
pub(crate) fn cards_elsewhere(own: &Board<'_>, filter: &Filter) -> Vec<CardElsewhere> {
    let project = own.project();
    let (worktrees, mut warnings) = Place::worktrees(project);
    let Some(others @ [_, ..]) = worktrees.get(1..) else { return Vec::new() };
    let tasks = places::unmerged(project, &worktrees, &mut warnings);
    let mut found: Vec<CardElsewhere> = Vec::new();
    for (place, other) in others.iter().filter_map(|place| Some((place.name(), place.project()?))) {
        let listing = Board::find(other).ok().flatten().and_then(|board| board.list(filter).ok());
        for entry in listing.into_iter().flat_map(|it| it.columns).flat_map(|column| column.entries)
        {
            let card = &entry.card;
            let is_worked_on = tasks
                .iter()
                .any(|it| it.id().as_str() == card.id.as_str() && it.place.name() == place);
            let is_news = match own.card(&card.id) {
                Ok(known) => is_worked_on && known.lane != card.lane,
                Err(_) => is_worked_on || !is_committed(other, &card.source_file),
            };
            if is_news && !found.iter().any(|earlier| earlier.entry.card.id == card.id) {
                found.push(CardElsewhere { entry, place: place.into() });
            }
        }
    }
    found
}

/// The columns of all worktrees together; `None` if the project has no board.
pub(crate) fn board(project: &Project) -> Result<Option<Vec<Column>>> {
    let Some(board) = Board::find(project)? else { return Ok(None) };
    let mut columns = board.list(&Filter::default())?.columns;
    for CardElsewhere { entry, .. } in cards_elsewhere(&board, &Filter::default()) {
        for column in &mut columns {
            column.entries.retain(|own| own.card.id != entry.card.id);
        }
        if let Some(column) =
            columns.iter_mut().find(|column| column.name == entry.card.lane.as_str())
        {
            column.entries.insert(0, entry);
        }
    }
    Ok(Some(columns))
}

/// A card that the default branch and an older worktree once shared, and that is gone here, is no news.
fn is_committed(other: &Project, source_file: &str) -> bool {
    let at_fork = || {
        let git = other.git()?;
        let fork = git
            .merge_base(git.commit("HEAD").ok()??, git.commit(&git.default_branch().ok()??).ok()??)
            .ok()??;
        git.file_at(fork, &other.relative(&other.layout.board.join(source_file))).ok()?
    };
    at_fork().is_some()
}
