//! The frame around every view, and the parts that several share.

mod board;
mod diff;
mod inbox;
mod proof;
mod task;
mod waiting;

use std::borrow::Cow;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(super) use self::board::board;
pub(super) use self::diff::FILES_ON_A_PAGE;
pub(super) use self::inbox::{inbox, inbox_list};
pub(super) use self::task::{Live, task};
pub(super) use self::waiting::{proposal, question};
use super::act::{Action, Request};
use super::routes::{Refused, Site};
use crate::base::{json, text};
use crate::desk::Shown;

pub(super) const STYLE: &str = concat!(
    include_str!("../assets/frame.css"),
    include_str!("../assets/task.css"),
    include_str!("../assets/diff.css"),
    include_str!("../assets/board.css"),
    include_str!("../assets/widths.css")
);
pub(super) const SCRIPT: &str = include_str!("../assets/script.js");
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Ccircle cx='8' cy='8' r='5.5' fill='none' stroke='%235b5bd6' stroke-width='3'/%3E%3C/svg%3E";

const KEYS: [(&str, &str); 10] = [
    ("j k", "Next or previous item, card or line"),
    ("n p", "Next or previous file"),
    ("c", "Comment on the line, or on the task"),
    ("a", "Go to the button that approves or accepts"),
    ("r", "Reject"),
    ("s", "Switch between all changes and the new ones"),
    ("] [", "Open the next or previous item of the inbox"),
    ("i b", "Open the inbox or the board"),
    ("Ctrl+Enter", "Send what you typed"),
    ("Esc", "Close a form"),
];

pub(super) struct Frame<'a> {
    pub(super) site: &'a Site,
    pub(super) tab: Tab,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tab {
    Inbox,
    Board,
    /// One thing from the inbox, with the inbox beside it.
    Item,
}

/// Tasks as one file that needs no server and runs no script.
pub(crate) fn document(tasks: &[Shown]) -> String {
    let ids: Vec<_> = tasks.iter().map(|shown| shown.task_id.as_str()).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                (head(&format!("Review of {}", text::some_of(&ids, 5))))
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                style { (PreEscaped(STYLE)) }
            }
            body { main.alone {
                @for shown in tasks { (task::article(None, shown)) }
                @if tasks.is_empty() { p.empty { "No task is part of this change." } }
            } }
        }
    };
    page.into_string() + "\n"
}

pub(super) fn refusal(frame: &Frame<'_>, refused: &Refused) -> String {
    let content = html! {
        .empty role="alert" {
            h1 { (sentence(&refused.message)) }
            @if let Some(hint) = &refused.hint { p { (sentence(hint)) } }
            p { a.button href="./" { "Back to the inbox" } }
        }
    };
    frame.around("Not shown", &content)
}

impl Frame<'_> {
    fn around(&self, title: &str, content: &Markup) -> String {
        let site = self.site;
        let current = |tab| (self.tab == tab).then_some("page");
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    (head(title))
                    link rel="stylesheet" href="style.css";
                    script type="module" src="script.js" {}
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    header.top {
                        a.brand href="./" { (plain(site.root.file_name().unwrap_or("agent-loop"))) }
                        nav aria-label="Views" {
                            a href="./" data-key="i" aria-current=[current(Tab::Inbox)] { "Inbox" span #waiting .count hidden {} }
                            a href="board" data-key="b" aria-current=[current(Tab::Board)] { "Board" }
                        }
                        span #offline .pill.bad role="status" hidden { "Not connected" }
                        @if site.is_read_only {
                            span.pill.warn title="The page was started in an agent's shell." { "Read-only" }
                        } @else {
                            label.name {
                                span { @if site.key.is_some() { "Signing as" } @else { "Deciding as" } }
                                input #name value=[site.name.as_ref()] placeholder="Your name" aria-label="Your name" autocomplete="off";
                            }
                        }
                        button.keys type="button" popovertarget="keys" data-key="?" aria-label="Keyboard shortcuts" { "?" }
                    }
                    .columns {
                        @if self.tab == Tab::Item { aside #inbox .side aria-label="Inbox" {} }
                        main #content { (content) }
                    }
                    #toast role="status" hidden {}
                    #keys popover {
                        h2 { "Keys" }
                        dl { @for (keys, does) in KEYS {
                            dt { @for key in keys.split(' ') { kbd { (key) } } }
                            dd { (does) }
                        } }
                    }
                }
            }
        };
        page.into_string()
    }
}

fn head(title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { (plain(title)) }
        link rel="icon" href=(ICON);
    }
}

/// A decision that takes one press. Afterwards the script opens the inbox.
fn decision(place: &str, action: Action, label: &str) -> Markup {
    html! {
        form data-request=(request(place, action)) data-then="inbox" {
            button.primary data-key="a" data-focus { (label) }
        }
    }
}

/// A form with a text. `id` is what the button that opens it names.
struct TextForm<'a> {
    id: &'a str,
    label: &'a str,
    button: &'a str,
    is_open: bool,
    /// Afterwards the script opens the inbox. Otherwise it stays with the task.
    leaves: bool,
}

impl TextForm<'_> {
    fn posting(&self, place: &str, action: Action) -> Markup {
        html! {
            form.write id=(self.id) data-request=(request(place, action)) data-then=[self.leaves.then_some("inbox")] hidden[!self.is_open] {
                label { span { (self.label) } textarea rows="3" required {} }
                .buttons {
                    @if !self.is_open { button type="button" data-close { "Cancel" } }
                    button.primary { (self.button) }
                }
            }
        }
    }
}

fn request(place: &str, action: Action) -> String {
    let request = Request { action, place: place.into(), by: String::new(), text: String::new() };
    json::compact(&request).unwrap_or_default()
}

/// The address of a task, proposal or question, relative to any view.
fn link(view: &str, id: &str, place: &str, more: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!(
        "{view}?{}",
        query.extend_pairs([("id", id), ("where", place)].iter().chain(more)).finish()
    )
}

fn pill(tone: &str, label: &str) -> Markup {
    html! { span class={ "pill " (tone) } { (label) } }
}

/// Someone's text, with the characters spelled out that would reorder or hide it.
fn plain(text: &str) -> Cow<'_, str> {
    text::printable(text)
}

/// Text whose spans in backticks are code.
fn prose(text: &str) -> Markup {
    let text = plain(text);
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! { @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// One of our own messages, which start in lower case and have no full stop.
fn sentence(message: &str) -> Markup {
    let first = message.split(' ').next().unwrap_or_default();
    let mut text = message.trim_end_matches('.').to_owned() + ".";
    if let Some(initial) =
        text.get_mut(..1).filter(|_| first.chars().all(|c| c.is_ascii_lowercase()))
    {
        initial.make_ascii_uppercase();
    }
    prose(&text)
}
