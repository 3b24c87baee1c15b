//! What waits beside tasks: a proposed rule, and a supervised run's question.

use anyhow::Result;
use maud::{Markup, html};
use serde::Deserialize;

use super::inbox::kind_pill;
use super::{Frame, TextForm, decision, plain, prose};
use crate::desk::Kind;
use crate::learn::{Lineage, Proposal};
use crate::page::act::{self, Action};
use crate::runner::chat::{Need, Waiting};
use crate::task::places::Place;

pub(in crate::page) fn proposal(
    frame: &Frame<'_>,
    lineage: &Lineage,
    place: &Place,
) -> Result<String> {
    let (entry, rule) = (&lineage.entry, Proposal::deserialize(&lineage.record)?);
    let (id, digest) = (entry.id.clone(), act::digest_of(lineage)?);
    let is_open = entry.status == "candidate" && !frame.site.is_read_only;
    let reject = TextForm {
        id: "reject",
        label: "What is wrong with this rule?",
        button: "Reject the rule",
        is_open: false,
        leaves: true,
    };
    let content = html! { article {
        header.head {
            (heading(Kind::Proposal, &entry.id, place))
            @if is_open { .buttons {
                button type="button" data-open="reject" data-key="r" { "Reject…" }
                (decision(place.name(), Action::ApproveProposal { id: id.clone(), digest: digest.clone() }, "Approve the rule"))
            } }
        }
        h1 { (prose(&entry.summary)) }
        p.muted { @if entry.status == "candidate" { "Once it is approved, this goes to every agent that works in its scope." } @else { "This proposal is " (entry.status) "." } }
        @if is_open { (reject.posting(place.name(), Action::RejectProposal { id, digest })) }
        section.card { h2 { "The rule" } dl.terms {
            dt { "Change" } dd { (plain(&entry.about)) }
            @if let Some(old) = rule.old_text() { dt { "Takes out" } dd.removed { (prose(old)) } }
            @if let Some(new) = rule.new_text() { dt { "Puts in" } dd.added { (prose(new)) } }
            @if let Some(target) = rule.target().filter(|target| *target != entry.summary) { dt { "Target" } dd { code { (plain(target)) } } }
            dt { "Scope" } @for entry in rule.scope() { dd { code { (plain(entry)) } } }
            @if let Some(boundary) = rule.own_boundary() { dt { "Boundary" } dd { (prose(boundary)) } }
            dt { "Checks" } @for check in rule.validation() { dd { (prose(check)) } }
            @for command in rule.constraint.iter().flat_map(|it| &it.validation_commands) { dt { "Runs" } dd { code { (plain(command)) } } }
            dt { "Because" } dd { (prose(&rule.reason)) }
        } }
        @if !lineage.sources.is_empty() { section.card { h2 { "It rests on" } dl.terms {
            @for source in &lineage.sources { dt { (plain(&source.about)) } dd { (prose(&source.summary)) } }
        } } }
    } };
    Ok(frame.around("Proposed rule", &content))
}

pub(in crate::page) fn question(frame: &Frame<'_>, waiting: &Waiting, place: &Place) -> String {
    let action = || Action::Answer { task: waiting.task.clone(), token: waiting.token.clone() };
    let may_decide = !frame.site.is_read_only;
    let content = html! { article {
        header.head {
            (heading(Kind::Question, waiting.task.as_str(), place))
            @if may_decide && matches!(waiting.need, Need::Approval(_)) { .buttons { (decision(place.name(), action(), "Approve the solver")) } }
        }
        @match &waiting.need {
            Need::Answer(question) => {
                h1 { "The run has a question" }
                section.card { p.text { (prose(&question.text)) } }
                @if may_decide {
                    (TextForm { id: "answer", label: "Your answer", button: "Answer", is_open: true, leaves: true }.posting(place.name(), action()))
                }
            }
            Need::Approval(proposal) => {
                h1 { "May the run use the solver " (proposal.solver.name) "?" }
                p.muted { (prose(&proposal.solver.summary)) }
                @if let Some(objection) = &proposal.objection { p.notice.warn { "The critic objects: " (prose(objection)) } }
                @for (title, statements) in proposal.solver.outline() { section.card { h2 { (title) } dl.terms {
                    @for (label, text) in statements { dt { (label) } dd.text { (plain(&text)) } }
                } } }
            }
        }
    } };
    frame.around(waiting.task.as_str(), &content)
}

fn heading(kind: Kind, id: &str, place: &Place) -> Markup {
    html! { .line {
        (kind_pill(kind)) span.id { (plain(id)) }
        @if let Some(branch) = place.branch() { span.branch title=(place.name()) { (plain(&branch)) } }
    } }
}
