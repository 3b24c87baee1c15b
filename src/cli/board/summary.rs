//! `agent-loop board summary`

use anyhow::Result;

use super::Reporter;
use crate::board::{Board, Summary};
use crate::cli::Exit;
use crate::ui::Page;

/// Count the cards in each lane, and show WIP limits and who holds what
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop board summary")]
pub(super) struct SummaryArgs {}

pub(super) fn run(out: &Reporter, board: &Board) -> Result<Exit> {
    let summary = board.summary()?;
    out.show("board-summary", &summary, |page| render(page, &summary))?;
    out.warn(&summary.warnings);
    Ok(out.name_unreadable(&summary.unreadable))
}

fn render(page: &mut Page, summary: &Summary) {
    page.heading(format_args!("# Board {}", summary.project_prefix));
    page.blank();
    for (lane, count) in &summary.lane_counts {
        page.line(format_args!("- {lane}: {count}"));
    }
    page.blank();
    let Summary { total_cards, done_count, archived_cards, .. } = summary;
    let archived = match archived_cards {
        0 => String::new(),
        count => format!(", archived: {count}"),
    };
    page.line(format_args!("Total: {total_cards}, done: {done_count}{archived}"));
    section(page, "WIP limits", &summary.wip, |wip| {
        let state = if wip.over { "over the limit" } else { "ok" };
        format!("{}: {} of {}, {state}", wip.group, wip.count, wip.limit)
    });
    section(page, "Claims", &summary.claims, |it| format!("{}: {}", it.card_id, it.describe()));
    section(page, "Cards made in other worktrees", &summary.ids_taken_elsewhere, |taken| {
        let place = taken.worktree.as_ref().map_or("a removed worktree", |root| root.as_str());
        format!("{}: {place}", taken.card_id)
    });
}

fn section<T>(page: &mut Page, title: &str, rows: &[T], line: impl Fn(&T) -> String) {
    if rows.is_empty() {
        return;
    }
    page.blank();
    page.heading(format_args!("## {title}"));
    page.blank();
    for row in rows {
        page.line(format_args!("- {}", line(row)));
    }
}
