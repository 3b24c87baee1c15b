//! The tool that reads the board.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::{Reply, Tool, given};
use crate::base::project::Project;
use crate::board::{Board, Card, Entry, Field, Filter, Listing};
use crate::ui::{Page, Tag};

const CARDS_IN_A_LANE: usize = 20;

/// List cards, the next ones to do, or one in full
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Cards {
    card: String,
    next: bool,
    lane: String,
    search: String,
}

impl Tool for Cards {
    const NAME: &str = "board";
    const READS_ONLY: bool = true;

    fn call(self, project: &Project) -> Result<Reply> {
        let board = Board::open(project, None)?;
        if let Some(id) = given(&self.card) {
            let card = board.card(&id.parse()?)?;
            return Ok(Reply::page(true, |page| show(page, &card)));
        }
        let filter = Filter {
            lanes: given(&self.lane).map(str::parse).transpose()?.into_iter().collect(),
            search: given(&self.search).map(String::from),
            limit: CARDS_IN_A_LANE,
            ..Filter::default()
        };
        let listing = if self.next { board.next_pull() } else { board.list(&filter) }?;
        Ok(Reply::page(true, |page| list(page, &listing)))
    }
}

fn list(page: &mut Page, listing: &Listing) {
    for column in &listing.columns {
        let total = column.entries.len() + column.more;
        page.line(format_args!("{} ({total})", column.name));
        for Entry { card, held_by, waits_for } in column.entries.iter().take(CARDS_IN_A_LANE) {
            let holder =
                held_by.iter().map(|holder| format!(" [claimed by {}]", holder.claim.actor));
            let waits = waits_for.iter().map(|other| format!(" [waits for {other}]"));
            page.line(format_args!(
                "  {}: {}{}",
                card.id,
                card.title,
                holder.chain(waits).collect::<String>()
            ));
        }
        if total > CARDS_IN_A_LANE {
            page.line(format_args!("  and {} more", total - CARDS_IN_A_LANE));
        }
    }
    listing.warnings.iter().for_each(|warning| page.tagged(Tag::Warn, warning));
    listing
        .unreadable
        .iter()
        .for_each(|fault| page.tagged(Tag::Warn, crate::board::describe(fault)));
}

fn show(page: &mut Page, card: &Card) {
    use Field::{Assignee, DependsOn, Lane, Next, Priority, Status, Summary, Validation};
    page.line(format_args!("{}: {}", card.id, card.title));
    let fields = [Lane, Status, Assignee, Priority, DependsOn, Summary, Next, Validation];
    for (label, value) in fields.map(|field| (field.label(), card.value(field))) {
        if !value.is_empty() {
            page.line(format_args!("{label}: {value}"));
        }
    }
    for (field, text) in [(Field::Brief, &card.task_brief), (Field::Handoff, &card.handoff_notes)] {
        if !text.is_empty() {
            page.line(format_args!("{}:", field.label()));
            page.block(text);
        }
    }
}
