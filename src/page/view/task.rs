//! One task: its plan, or its work with the proof and the discussion.

use maud::{Markup, html};

use super::inbox::state_pill;
use super::{Frame, TextForm, decision, diff, link, plain, proof, prose, request, sentence};
use crate::base::clock::Time;
use crate::base::order::Order;
use crate::base::text;
use crate::desk::{self, Anchored, Shown, State};
use crate::page::act::Action;
use crate::task::notes::Message;
use crate::workflow::{Term, TermChange};

/// A longer goal is cut in the title, and stands whole among the terms.
const TITLE_BYTES: usize = 200;

/// What a served view has, and a file has not.
pub(in crate::page) struct Live<'a> {
    pub(in crate::page) frame: &'a Frame<'a>,
    pub(in crate::page) version: String,
    /// Of the files, from 1.
    pub(in crate::page) page: usize,
    pub(in crate::page) whole_file: Option<&'a str>,
    pub(in crate::page) now: Time,
}

/// A task, and how it is being shown.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) shown: &'a Shown,
    pub(super) live: Option<&'a Live<'a>>,
}

pub(in crate::page) fn task(live: &Live<'_>, shown: &Shown) -> String {
    live.frame.around(
        &format!("{}: {}", shown.task_id, text::cut(&shown.goal, 60)),
        &article(Some(live), shown),
    )
}

pub(super) fn article(live: Option<&Live<'_>>, shown: &Shown) -> Markup {
    let view = View { shown, live };
    let is_plan = matches!(shown.state, State::Plan | State::Amendment | State::Rejected);
    let title = text::cut(shown.goal.lines().next().unwrap_or_default(), TITLE_BYTES);
    let files = shown.work.as_ref().map_or(&[][..], |work| &work.files);
    let is_in_diff = |comment: &&Anchored| {
        files.iter().any(|file| file.is_compared && comment.is_in(&file.path))
    };
    let loose: Vec<_> = shown.comments.iter().filter(|comment| !is_in_diff(comment)).collect();
    html! { article data-version=[live.map(|live| &live.version)] {
        header.head {
            .line {
                (state_pill(shown.state)) span.id { (shown.task_id) }
                @if let Some(branch) = &shown.branch { span.branch title=[live.map(|_| &shown.place)] { (plain(branch)) } }
            }
            @if view.may_decide() { .buttons { (view.buttons()) } }
            @if live.is_some() { p #moved .notice.warn role="status" hidden { "This task has moved on since you opened it. " a href="" { "Reload" } } }
        }
        h1 { (prose(title)) @if title.len() < shown.goal.len() { "…" } }
        p.muted { (sentence(&shown.standing())) }
        (view.notices())
        @if view.may_decide() { (view.forms()) }
        @if is_plan || shown.work.is_none() { section.card { (plan(shown)) } }
        @if !loose.is_empty() { section.card.discussion { h2 { "Comments" } @for comment in loose { (view.thread(comment, true)) } } }
        @if let Some(work) = &shown.work {
            (proof::cards(view, work))
            (diff::files(view, work))
            @if !is_plan { section.card { (plan(shown)) } }
        }
        @if let Some(handoff) = &shown.handoff { details.card { summary { "Saved handoff" } p.text { (plain(handoff)) } } }
    } }
}

impl View<'_> {
    pub(super) fn may_decide(self) -> bool {
        self.shown.is_checked_out && self.live.is_some_and(|live| !live.frame.site.is_read_only)
    }

    /// The address of another part of this task.
    pub(super) fn link(self, since_review: bool, more: &[(&str, &str)]) -> String {
        let since = [("since", if since_review { "review" } else { "plan" })];
        link("task", self.shown.task_id.as_str(), &self.shown.place, &[&since, more].concat())
    }

    fn buttons(self) -> Markup {
        let Shown { task_id, place, revision, snapshot, .. } = self.shown;
        let task = task_id.clone();
        html! { @match self.shown.state {
            State::Plan | State::Amendment => {
                button type="button" data-open="reject" data-key="r" { "Reject…" }
                (decision(place, Action::Approve { task, revision: *revision }, &format!("Approve revision {revision}")))
            }
            state => {
                button type="button" data-open="comment" data-key="c" { @if state == State::Blocked { "Answer…" } @else { "Comment…" } }
                @if state == State::Finished { (decision(place, Action::Accept { task, snapshot: snapshot.clone() }, "Accept")) }
            }
        } }
    }

    fn forms(self) -> Markup {
        let Shown { task_id, place, revision, snapshot, state, .. } = self.shown;
        let comment = || Action::Comment {
            task: task_id.clone(),
            snapshot: snapshot.clone(),
            file: None,
            line: None,
        };
        let form =
            |id, label, button| TextForm { id, label, button, is_open: false, leaves: false };
        let reject = TextForm {
            leaves: true,
            ..form("reject", "What should the agent do differently?", "Reject the plan")
        };
        let general = match state {
            State::Blocked => TextForm {
                is_open: true,
                leaves: true,
                ..form("comment", "Tell the agent how to go on", "Send, and lift the block")
            },
            _ => form("comment", "Comment on the whole task", "Comment"),
        };
        html! {
            @if matches!(state, State::Plan | State::Amendment) {
                (reject.posting(place, Action::Reject { task: task_id.clone(), revision: *revision }))
            }
            (general.posting(place, comment()))
            template #line-form { (form("line-comment", "Comment", "Comment").posting(place, comment())) }
        }
    }

    fn notices(self) -> Markup {
        let shown = self.shown;
        let lacks_key = self.live.is_some_and(|live| live.frame.site.key.is_none());
        html! {
            @if let Some(block) = &shown.block { .notice.bad { strong { (plain(&block.by)) " cannot go on" } p.text { (prose(&block.text)) } } }
            @if let Some(rejection) = &shown.rejection { p.notice.text { (sentence(&rejection.to_string())) } }
            @for warning in &shown.warnings { p.notice.warn { (sentence(warning)) } }
            @if self.live.is_some() && !shown.is_checked_out {
                p.notice { "This is only on a branch, and agent-loop never commits. To decide on it, check " code { (plain(&shown.place)) } " out in a worktree." }
            }
            @if shown.needs_signature && lacks_key && self.may_decide() && matches!(shown.state, State::Plan | State::Amendment) {
                p.notice.warn { (prose("Approvals must be signed here. Start the page with `agent-loop review serve --sign KEY`.")) }
            }
        }
    }

    /// `names_place` is for a comment that does not stand beneath its line.
    pub(super) fn thread(
        self,
        Anchored { thread, was, .. }: &Anchored,
        names_place: bool,
    ) -> Markup {
        let is_open = thread.replies.is_empty();
        let byline = |message: &Message| {
            html! {
                strong { (plain(&message.by)) }
                time datetime=(message.at) { (self.live.map_or_else(|| message.at.date().into(), |live| desk::age(&message.at, &live.now))) }
            }
        };
        let withdraw = Action::Reply { task: self.shown.task_id.clone(), number: thread.number };
        html! { .thread.open[is_open] {
            .message {
                .line {
                    (byline(&thread.comment))
                    @if let Some(spot) = thread.spot.as_ref().filter(|_| names_place) { code { (plain(&spot.to_string())) } }
                    span.number { "#" (thread.number) @if is_open { " waits for an answer" } }
                    @if is_open && self.may_decide() { form data-request=(request(&self.shown.place, withdraw)) { button.link { "Withdraw" } } }
                }
                @if let Some(was) = was { p.was { span { "The line was" } code { (plain(was.trim())) } } }
                p.text { (prose(&thread.comment.text)) }
            }
            @for reply in &thread.replies { .message { .line { (byline(reply)) } p.text { (prose(&reply.text)) } } }
        } }
    }
}

fn plan(shown: &Shown) -> Markup {
    let mut labels: Vec<_> = shown
        .terms
        .iter()
        .map(|term| term.label)
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect();
    // The title says it.
    let is_title = |goal: &Term| {
        goal.change == TermChange::None
            && goal.text.len() <= TITLE_BYTES
            && !goal.text.contains('\n')
    };
    labels.retain(|label| {
        *label != "goal" || !shown.terms.iter().filter(|term| term.label == "goal").all(is_title)
    });
    labels.order_by_key(|label| ["from", "into"].contains(label));
    html! {
        h2 {
            @if shown.approved_by.is_some() { "What was approved" } @else { "What is asked for" }
            @if let Some(last) = shown.compared_with { span.muted { "compared with revision " (last) ", which was approved" } }
        }
        dl.terms {
            @if let Some(reason) = &shown.reason { dt { "Because" } dd.text { (prose(reason)) } }
            @for label in labels {
                dt { (heading_of(label)) }
                @for term in shown.terms.iter().filter(|term| term.label == label) { (statement(term)) }
            }
            @if !shown.excused.lines().is_empty() {
                dt { "Excused" }
                dd { (plain(&shown.excused.lines().join(", "))) span.muted { " changed outside the scope before the plan, and may stay so" } }
            }
        }
        @for test in &shown.tests { (proof::named_test(test)) }
    }
}

fn heading_of(label: &str) -> &str {
    match label {
        "goal" => "Goal",
        "kind" => "Kind",
        "scope" => "May change",
        "check" => "Must pass",
        "non-goal" => "Must not",
        "criterion" => "Done when",
        "anchor" => "Shows in",
        "tag" => "Tags",
        "changes" => "Changes the test",
        "allow" => "Lifts a gate",
        "from" => "Starts from",
        "into" => "Goes into",
        other => other,
    }
}

fn statement(Term { label, text, change }: &Term) -> Markup {
    let is_code = ["scope", "check", "changes", "allow", "into"].contains(label);
    let caution = match (*label, text.as_str()) {
        _ if *change == TermChange::Removed => None,
        ("scope", "." | "**") => Some("the whole project"),
        ("check", "true" | ":") => Some("cannot fail"),
        ("allow", _) => Some("needs your leave"),
        _ => None,
    };
    html! {
        dd.text.added[*change == TermChange::Added].removed[*change == TermChange::Removed] {
            @if *change != TermChange::None { span.hidden { @if *change == TermChange::Added { "Added: " } @else { "Removed: " } } }
            @if is_code { code { (plain(text)) } } @else { (prose(text)) }
            @if let Some(caution) = caution { " " (super::pill("warn", caution)) }
        }
    }
}
