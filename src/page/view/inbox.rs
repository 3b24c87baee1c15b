//! The inbox: as a view of its own, and beside whatever is open.

use maud::{Markup, html};

use super::{Frame, link, pill, plain, sentence};
use crate::base::clock::Time;
use crate::base::text;
use crate::desk::{self, Inbox, Item, Kind, State};

const SUMMARY_BYTES: usize = 400;

pub(in crate::page) fn inbox(frame: &Frame<'_>, inbox: &Inbox, now: &Time) -> String {
    frame
        .around("Inbox", &html! { h1.hidden { "Inbox" } #inbox .wide { (inbox_list(inbox, now)) } })
}

pub(in crate::page) fn inbox_list(inbox: &Inbox, now: &Time) -> Markup {
    let summary = |text: &str| plain(text::cut(text, SUMMARY_BYTES)).into_owned();
    html! {
        @for warning in &inbox.warnings { p.notice.warn { (sentence(warning)) } }
        h2 { "Waiting for you" }
        @if inbox.items.is_empty() {
            .empty { strong { "Nothing waits for you." } p { "Plans, finished work and questions appear here as they come." } }
        } @else {
            ol.items { @for item in &inbox.items { li { a.item href=(link_to(item)) {
                (kind_pill(item.kind))
                span.id { @if item.kind != Kind::Proposal { (item.task_id) } }
                span.summary { (summary(&item.summary)) }
                span.branch title=(item.place) { (plain(item.branch.as_deref().unwrap_or("detached"))) }
                time datetime=(item.since) { (desk::age(&item.since, now)) }
            } } } }
        }
        @if !inbox.others.is_empty() {
            h2 { "Not merged yet" }
            ol.items.quiet { @for other in &inbox.others { li {
                a.item href=(link("task", other.task_id.as_str(), &other.place, &[])) {
                    (state_pill(other.state))
                    span.id { (other.task_id) }
                    span.summary { (summary(&other.goal)) }
                }
            } } }
        }
    }
}

pub(super) fn link_to(item: &Item) -> String {
    let view = match item.kind {
        Kind::Proposal => "proposal",
        Kind::Question => "question",
        Kind::Plan | Kind::Amendment | Kind::Blocked | Kind::Finished => "task",
    };
    link(view, &item.task_id, &item.place, &[])
}

pub(super) fn kind_pill(kind: Kind) -> Markup {
    match kind {
        Kind::Plan => state_pill(State::Plan),
        Kind::Amendment => state_pill(State::Amendment),
        Kind::Blocked => state_pill(State::Blocked),
        Kind::Finished => state_pill(State::Finished),
        Kind::Question => pill("warn", "Question"),
        Kind::Proposal => pill("rule", "Rule"),
    }
}

pub(super) fn state_pill(state: State) -> Markup {
    let (tone, label) = match state {
        State::Plan => ("accent", "Plan"),
        State::Amendment => ("accent", "Amendment"),
        State::Blocked => ("bad", "Blocked"),
        State::Finished => ("good", "Finished"),
        State::Rejected => ("", "Rejected"),
        State::Working => ("", "In progress"),
        State::Commented => ("", "Answering"),
        State::Accepted => ("", "Accepted"),
        State::Merged => ("", "Merged"),
        State::Closed => ("", "Closed"),
    };
    pill(tone, label)
}
