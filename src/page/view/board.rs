//! The board, with each card leading to its task.

use maud::{Markup, html};

use super::inbox::{kind_pill, link_to, state_pill};
use super::{Frame, link, plain, prose};
use crate::board::{Column, Entry};
use crate::desk::Inbox;

const CARDS_IN_A_LANE: usize = 200;

pub(in crate::page) fn board(
    frame: &Frame<'_>,
    columns: Option<&[Column]>,
    inbox: &Inbox,
) -> String {
    let content = html! {
        h1.hidden { "Board" }
        @if let Some(columns) = columns {
            .lanes { @for Column { name, entries, .. } in columns { section.lane {
                h2 { (name) span.count { (entries.len()) } }
                @for entry in entries.iter().take(CARDS_IN_A_LANE) { (card(entry, inbox)) }
                @if let Some(more @ 1..) = entries.len().checked_sub(CARDS_IN_A_LANE) { p.muted { "And " (more) " more." } }
            } } }
        } @else {
            .empty { strong { "This project has no board." } p { (prose("`agent-loop init scaffold` starts one.")) } }
        }
    };
    frame.around("Board", &content)
}

fn card(Entry { card, waits_for, held_by }: &Entry, inbox: &Inbox) -> Markup {
    let id = card.id.as_str();
    let waiting = inbox
        .items
        .iter()
        .find(|item| item.task_id == id)
        .map(|item| (link_to(item), kind_pill(item.kind)));
    let other = || {
        let other = inbox.others.iter().find(|other| other.task_id.as_str() == id)?;
        Some((link("task", id, &other.place, &[]), state_pill(other.state)))
    };
    let (address, pill) = waiting.or_else(other).unzip();
    let face = html! {
        span.line { span.id { (id) } @if let Some(pill) = pill { (pill) } }
        span.title { (plain(&card.title)) }
        span.muted {
            @if let Some(priority) = card.priority.filter(|priority| *priority > 0) { span { "Priority " (priority) } }
            @if let Some(holder) = held_by { span { (plain(&holder.claim.actor)) } }
            @for other in waits_for { span { "Waits for " (other) } }
        }
    };
    html! {
        @if let Some(address) = address {
            a.ticket href=(address) { (face) }
        } @else {
            details.ticket {
                summary { (face) }
                @for text in [&card.summary, &card.task_brief, &card.next_action] {
                    @if !text.is_empty() { p.text { (prose(text)) } }
                }
            }
        }
    }
}
