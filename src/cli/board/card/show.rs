//! `agent-loop board card show`

use anyhow::Result;
use serde::Serialize;

use super::Reporter;
use crate::board::{Board, Card, CardId, Field};
use crate::cli::Exit;
use crate::ui::Page;

/// Print a card with all its fields and its revision
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board card show SHOP-1 --format json")]
pub(super) struct ShowArgs {
    /// The card to show
    id: CardId,
}

#[derive(Serialize)]
struct Shown<'a> {
    card: &'a Card,
}

pub(super) fn run(out: &Reporter, board: &Board, args: &ShowArgs) -> Result<Exit> {
    let card = &board.card(&args.id)?;
    out.show("card", &Shown { card }, |page| render(page, card))?;
    Ok(Exit::SUCCESS)
}

fn render(page: &mut Page, card: &Card) {
    use Field::{
        Assignee, DependsOn, Domain, ExternalIssue, Lane, Next, Priority, Status, Summary, Updated,
        Validation, Wave,
    };
    page.heading(format_args!("# {}: {}", card.id, card.title));
    page.blank();
    let about = [Lane, Status, Domain, Assignee, Updated, Summary, Next, Validation];
    let fields = about.into_iter().chain([Priority, Wave, DependsOn, ExternalIssue]);
    let rows = fields
        .map(|field| (field.label(), card.value(field)))
        .chain(card.extension_fields.iter().map(|(label, value)| (label.as_str(), value.clone())))
        .chain(card.claim.as_ref().map(|claim| ("Claimed by", claim.describe())))
        .chain([("Revision", card.revision.clone())]);
    for (label, value) in rows.filter(|(_, value)| !value.is_empty()) {
        page.line(format_args!("- {label}: {value}"));
    }
    for (field, text) in [(Field::Brief, &card.task_brief), (Field::Handoff, &card.handoff_notes)] {
        if !text.is_empty() {
            page.blank();
            page.heading(format_args!("## {}", field.label()));
            page.block(text);
        }
    }
}
