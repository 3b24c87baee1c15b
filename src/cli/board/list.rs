//! `agent-loop board render`, `lane` and `next-pull`

use anyhow::Result;
use serde::Serialize;

use super::mutation::{self, ClaimTerms};
use super::{Reporter, columns};
use crate::base::diagnostic::Diagnostic;
use crate::base::markdown;
use crate::board::{Board, Column, Entry, Field, Filter, Lane, Listing};
use crate::cli::{Exit, non_blank};
use crate::desk::{self, CardElsewhere};
use crate::ui::Page;

const TABLE_FIELDS: [Field; 6] =
    [Field::Ticket, Field::Status, Field::Domain, Field::Assignee, Field::Updated, Field::Summary];

/// Show the cards by lane: as columns on a terminal, as Markdown in a pipe
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board render --lanes READY,DOING --assignee ann")]
pub(super) struct RenderArgs {
    /// Only these lanes, in this order
    #[arg(long, visible_alias = "lane", value_name = "A,B", value_delimiter = ',')]
    lanes: Vec<Lane>,
    /// Only cards with TEXT in their domain, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = non_blank)]
    domain: Option<String>,
    /// Only cards with TEXT in their assignee
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = non_blank)]
    assignee: Option<String>,
    /// Only cards with TEXT in their status
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = non_blank)]
    status: Option<String>,
    /// Only cards with TEXT in their id, title, status, domain, assignee or summary
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = non_blank)]
    search: Option<String>,
    /// At most N cards in each lane; 0 for all
    #[arg(long, value_name = "N", default_value_t)]
    limit: usize,
}

/// List the cards of one lane
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board lane READY")]
pub(super) struct LaneArgs {
    /// The lane to list
    lane: Lane,
}

/// List what to work on next: cards with a priority that nothing blocks
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board next-pull --claim --by ann --move-to-doing")]
#[command(mut_group("ClaimTerms", |terms| terms.requires("claim")))]
pub(super) struct NextPullArgs {
    /// Claim the first one that nobody holds, in any worktree; exit with 2 if there is none
    #[arg(long)]
    claim: bool,
    #[command(flatten)]
    terms: ClaimTerms,
    /// Say which card would be claimed, and write nothing
    #[arg(long, requires = "claim")]
    dry_run: bool,
}

#[derive(Serialize)]
struct CardList<'a> {
    count: usize,
    cards: Vec<&'a Entry>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    elsewhere: &'a [CardElsewhere],
    warnings: &'a [String],
    #[serde(serialize_with = "crate::board::violations_as_json")]
    unreadable: &'a [Diagnostic],
}

pub(super) fn render(out: &Reporter, board: &Board, args: &RenderArgs) -> Result<Exit> {
    let filter = Filter {
        lanes: args.lanes.clone(),
        domain: args.domain.clone(),
        assignee: args.assignee.clone(),
        status: args.status.clone(),
        search: args.search.clone(),
        limit: args.limit,
    };
    let (listing, elsewhere) = (board.list(&filter)?, desk::cards_elsewhere(board, &filter));
    show(out, &listing, &elsewhere, |page| {
        match out.ui.terminal_width() {
            Some(width) => columns::draw(page, &listing.columns, width),
            None => tables(page, &listing.columns, &[]),
        }
        if !elsewhere.is_empty() {
            page.blank();
            page.heading("## In other worktrees");
            page.blank();
        }
        for CardElsewhere { entry: Entry { card, .. }, place } in &elsewhere {
            page.line(format_args!("- {} is in {} in {place}: {}", card.id, card.lane, card.title));
        }
    })
}

pub(super) fn lane(out: &Reporter, board: &Board, args: &LaneArgs) -> Result<Exit> {
    let listing = board.list(&Filter { lanes: vec![args.lane.clone()], ..Filter::default() })?;
    show(out, &listing, &[], |page| tables(page, &listing.columns, &[]))
}

pub(super) fn next_pull(out: &Reporter, board: &Board, args: &NextPullArgs) -> Result<Exit> {
    if args.claim {
        return mutation::show(out, &board.pull(&args.terms.request(), args.dry_run)?);
    }
    let listing = board.next_pull()?;
    let more = [Field::Lane, Field::Priority, Field::Claim];
    show(out, &listing, &[], |page| tables(page, &listing.columns, &more))
}

fn show(
    out: &Reporter,
    listing: &Listing,
    elsewhere: &[CardElsewhere],
    render: impl FnOnce(&mut Page),
) -> Result<Exit> {
    let Listing { columns, warnings, unreadable } = listing;
    let cards: Vec<_> = columns.iter().flat_map(|column| &column.entries).collect();
    out.show(
        "card-list",
        &CardList { count: cards.len(), cards, elsewhere, warnings, unreadable },
        render,
    )?;
    out.warn(warnings);
    Ok(out.name_unreadable(unreadable))
}

fn tables(page: &mut Page, columns: &[Column], more_fields: &[Field]) {
    let fields = [&TABLE_FIELDS, more_fields].concat();
    let row = |page: &mut Page, cell: &dyn Fn(Field) -> String| {
        let cells: Vec<_> = fields.iter().map(|field| markdown::cell(&cell(*field))).collect();
        page.line(format_args!("| {} |", cells.join(" | ")));
    };
    for (place, Column { name, entries, more }) in columns.iter().enumerate() {
        if place > 0 {
            page.blank();
        }
        page.heading(format_args!("## {name} ({})", entries.len() + more));
        page.blank();
        if entries.is_empty() {
            page.line("No cards.");
            continue;
        }
        row(page, &|field| field.label().into());
        row(page, &|_| "---".into());
        for entry in entries {
            row(page, &|field| cell(entry, field));
        }
        if *more > 0 {
            page.blank();
            page.line(format_args!("And {more} more."));
        }
    }
}

fn cell(Entry { card, held_by, .. }: &Entry, field: Field) -> String {
    match field {
        Field::Summary if card.summary.is_empty() => card.title.clone(),
        Field::Claim => held_by.as_ref().map(|it| it.claim.actor.clone()).unwrap_or_default(),
        _ => card.value(field),
    }
}
