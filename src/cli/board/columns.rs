//! Lanes side by side, within a terminal's width.

use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::board::{Column, Entry, listed};
use crate::ui::Page;

const GAP: &str = " │ ";
const GAP_WIDTH: usize = 3;
/// Below this a title is mostly broken words, so the remaining lanes go underneath.
const MIN_WIDTH: usize = 13;
const MAX_WIDTH: usize = 48;
const TITLE_LINES: usize = 3;
/// No real line has more, but a text may hold any number of characters that have no width.
const MAX_LINE_CHARS: usize = 500;

pub(super) fn draw(page: &mut Page, columns: &[Column], width: usize) {
    let fit = ((width + GAP_WIDTH) / (MIN_WIDTH + GAP_WIDTH)).max(1);
    let bands = columns.len().div_ceil(fit).max(1);
    for (place, band) in columns.chunks(columns.len().div_ceil(bands).max(1)).enumerate() {
        if place > 0 {
            page.blank();
        }
        draw_band(page, band, width);
    }
}

fn draw_band(page: &mut Page, band: &[Column], width: usize) {
    let widths = widths(band, width);
    let row = |cells: Vec<&str>| {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| {
            format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width())))
        });
        padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    let sized = || band.iter().zip(widths.iter().copied());
    let headings: Vec<_> =
        sized().map(|(it, width)| wrap(&heading(it), width, 1).concat()).collect();
    page.heading(row(headings.iter().map(String::as_str).collect()));
    page.line(widths.iter().map(|width| "─".repeat(*width)).collect::<Vec<_>>().join("─┼─"));
    let bodies: Vec<_> = sized().map(|(column, width)| body(column, width)).collect();
    for line in 0..bodies.iter().map(Vec::len).max().unwrap_or(0) {
        page.line(row(bodies.iter().map(|it| it.get(line).map_or("", String::as_str)).collect()));
    }
}

/// An empty lane needs room only for its heading; the others share the rest.
fn widths(band: &[Column], width: usize) -> Vec<usize> {
    let room = width.saturating_sub(GAP_WIDTH * band.len().saturating_sub(1));
    let narrow = |column: &Column| {
        column.entries.is_empty().then(|| heading(column).width().min(room / band.len()))
    };
    let filled = band.iter().filter(|column| !column.entries.is_empty()).count();
    let share = (room - band.iter().filter_map(narrow).sum::<usize>()) / filled.max(1);
    band.iter().map(|column| narrow(column).unwrap_or(share.min(MAX_WIDTH))).collect()
}

fn heading(column: &Column) -> String {
    format!("{} ({})", column.name, column.entries.len() + column.more)
}

fn body(column: &Column, width: usize) -> Vec<String> {
    let mut blocks: Vec<_> = column.entries.iter().map(|entry| card(entry, width)).collect();
    if column.more > 0 {
        blocks.push(wrap(&format!("and {} more", column.more), width, 1));
    }
    blocks.join(&String::new())
}

fn card(Entry { card, waits_for, held_by }: &Entry, width: usize) -> Vec<String> {
    let rank = card.priority.filter(|rank| *rank > 0).map(|rank| format!(" P{rank}"));
    let title = if card.title == card.id.as_str() { &card.summary } else { &card.title };
    let person = match (held_by, card.assignee.as_deref()) {
        (Some(holder), _) => format!("@{}", holder.claim.actor),
        (None, None | Some("-")) => String::new(),
        (None, Some(assignee)) => format!("for {assignee}"),
    };
    let waits =
        if waits_for.is_empty() { String::new() } else { format!("after {}", listed(waits_for)) };
    [
        wrap(&format!("{}{}", card.id, rank.unwrap_or_default()), width, 2),
        wrap(title, width, TITLE_LINES),
        wrap(&person, width, 1),
        wrap(&waits, width, 2),
    ]
    .concat()
}

/// At most `limit` lines of at most `width` cells. `…` stands for what is left out.
fn wrap(content: &str, width: usize, limit: usize) -> Vec<String> {
    let content = text::one_line(content).split_whitespace().collect::<Vec<_>>().join(" ");
    let (mut rest, mut lines) = (content.as_str(), Vec::new());
    while !rest.is_empty() && width > 0 {
        let start = fitting(rest, width);
        if start.len() < rest.len() && (lines.len() + 1 == limit || start.is_empty()) {
            lines.push(format!("{}…", fitting(rest, width - 1).trim_end()));
            break;
        }
        let after = rest.strip_prefix(start).unwrap_or_default();
        let ends_word = after.is_empty() || after.starts_with(' ');
        let line = start.rsplit_once(' ').filter(|_| !ends_word).map_or(start, |(words, _)| words);
        lines.push(line.trim_end().to_owned());
        rest = rest.strip_prefix(line).unwrap_or_default().trim_start();
    }
    lines
}

/// The longest start of `content` within `width` cells. It is measured whole, since an emoji of
/// several characters is narrower than their sum.
fn fitting(content: &str, width: usize) -> &str {
    let starts = content.char_indices().filter_map(|(at, c)| content.get(..at + c.len_utf8()));
    starts
        .take(MAX_LINE_CHARS)
        .take_while(|start| start.width() <= width)
        .last()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_wraps_at_words_and_by_cells() {
        assert_eq!(wrap("Round invoice totals", 13, 3), ["Round invoice", "totals"]);
        assert_eq!(wrap("請求書の合計を丸める", 7, 2), ["請求書", "の合計…"]);
        assert_eq!(wrap("e\u{301}e\u{301}e\u{301}", 2, 2), ["e\u{301}e\u{301}", "e\u{301}"]);
    }

    #[test]
    fn characters_without_width_take_no_long_time() {
        assert_eq!(wrap(&"\u{301}".repeat(100_000), 13, 3).len(), 3);
    }

    #[test]
    fn no_line_is_wider_than_its_column() {
        for width in 0..30 {
            for line in
                wrap("Größe\tprüfen 請求書の合計 👩‍💻🚀 \x1b[2J Donaudampfschifffahrt", width, 5)
            {
                assert!(line.width() <= width, "{line:?} in {width}");
            }
        }
    }
}
