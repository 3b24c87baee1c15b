//! What the tests show of the work, and what deserves a closer look.

use maud::{Markup, html};

use super::task::View;
use super::{diff, plain, prose, request, sentence};
use crate::base::diagnostic::Severity;
use crate::base::text::count;
use crate::desk::ShownWork;
use crate::page::act::Action;
use crate::proof::NamedTest;
use crate::review;
use crate::task::contract::{ChangedTest, Level, Proof};

const ENTRIES_SHOWN: usize = 8;

pub(super) fn cards(view: View<'_>, work: &ShownWork) -> Markup {
    let changed_tests = work.proof.as_ref().map_or(&[][..], |proof| &proof.changed_tests);
    html! {
        .pair { section.card { (evidence(work)) } section.card { (risks(view, work)) } }
        @if !changed_tests.is_empty() { section.card { h2 { "Changed expectations" } @for test in changed_tests { (expectation(test)) } } }
    }
}

fn evidence(work: &ShownWork) -> Markup {
    html! {
        h2 { "Proof" @if let Some(proof) = &work.proof { (level(proof.level)) } }
        ul.facts {
            @if work.finished_at.is_none() { li.skip { "This code has no receipt yet." } }
            @if let Some(proof) = &work.proof { (tests(proof)) }
            @for check in &work.checks {
                @let (class, result) = match check.passed {
                    Some(true) => ("ok", "passed"),
                    Some(false) => ("fail", "failed"),
                    None => ("skip", "has not been seen to pass on this code"),
                };
                li class=(class) {
                    code { (plain(&check.command)) } " " (result)
                    @if let Some(tenths) = check.duration_ms.map(|ms| ms.div_ceil(100)) { span.muted { " in " (tenths / 10) "." (tenths % 10) " s" } }
                }
            }
        }
    }
}

fn level(level: Level) -> Markup {
    let tone = match level {
        Level::Proved | Level::Held => "good",
        Level::Reported | Level::ExitCode => "warn",
    };
    html! { span class={ "level " (tone) } {
        @for step in [Level::ExitCode, Level::Reported, Level::Held, Level::Proved] { i.on[step <= level] {} }
        (level.in_words())
    } }
}

fn tests(proof: &Proof) -> Markup {
    let passed = count(proof.tests, "test");
    html! {
        @if !proof.witnesses.is_empty() { li.ok {
            "Failed before the change, and " @if proof.witnesses.len() == 1 { "passes" } @else { "pass" } " now:"
            ul.names {
                @for witness in proof.witnesses.iter().take(ENTRIES_SHOWN) { li { code { (plain(witness)) } } }
                @if let Some(more @ 1..) = proof.witnesses.len().checked_sub(ENTRIES_SHOWN) { li { "and " (more) " more" } }
            }
        } }
        @match (proof.level, proof.changed_tests.len()) {
            (Level::ExitCode, _) => li.warn { "The checks reported no single tests, only an exit code" },
            (Level::Reported, _) => li.warn { (passed) " passed, but nothing could be replayed against the base" },
            (_, 0) => li.ok { (passed) " passed, and all that passed before still passes" },
            (_, changed) => li.warn { (passed) " passed, and the old tests hold but for " (count(changed, "changed test")) },
        }
        @if proof.level == Level::Held { li.skip { "No test fails on the old code" } }
    }
}

fn risks(view: View<'_>, work: &ShownWork) -> Markup {
    let marked = &work.marks;
    let is_clear = marked.is_empty()
        && work.gates.is_empty()
        && work.risks.is_empty()
        && work.waiver.is_none();
    html! {
        h2 { "Look closely" }
        ul.facts {
            @if let Some(waiver) = &work.waiver { li.fail { (plain(&waiver.accepted_by)) " accepted the risk: " (prose(&waiver.reason)) } }
            @for gate in &work.gates { li class=(gate.status) { (sentence(&gate.detail)) } }
            @for mark in marked.iter().take(ENTRIES_SHOWN) { li.warn {
                @let name = mark.path.rsplit('/').next().unwrap_or_default();
                a href=(diff::address(view, work, &mark.path, Some(*mark.lines.start()))) { (plain(name)) ":" (mark.lines.start()) } " " (prose(&mark.message))
            } }
            @if let Some(more @ 1..) = marked.len().checked_sub(ENTRIES_SHOWN) { li.warn { (more) " more are marked in the diff." } }
            @for risk in &work.risks { li class=(if risk.severity >= Severity::Warn { "warn" } else { "skip" }) {
                (prose(&risk.message))
                @if risk.rule == review::NO_MAP && view.may_decide() {
                    " " form data-request=(request(&view.shown.place, Action::BuildMap)) { button.link { "Build it" } }
                }
                @if !risk.details.is_empty() { ul { @for detail in &risk.details { li { (prose(detail)) } } } }
            } }
            @if is_clear { li.ok { "Nothing stands out." } }
        }
    }
}

fn expectation(test: &ChangedTest) -> Markup {
    html! { .expectation {
        p { code { (plain(&test.name)) } @if test.is_removed { " no longer runs" } }
        (old_and_new(&test.old, &test.new))
        @if !test.message.is_empty() { p.muted.text { "Its old version says on the new code: " (plain(test.message.trim())) } }
    } }
}

/// A test that a plan asks to change.
pub(super) fn named_test(NamedTest { name, old, new, .. }: &NamedTest) -> Markup {
    html! { .expectation {
        p { code { (plain(name)) } @if new.is_none() { " is gone" } @else if new.as_ref() == Some(old) { " may change, and still reads:" } }
        @if new.as_ref() == Some(old) { figure { pre { (plain(&unindented(old))) } } } @else { (old_and_new(old, new.as_deref().unwrap_or_default())) }
    } }
}

fn old_and_new(old: &str, new: &str) -> Markup {
    let (old, new) = (&unindented(old), &unindented(new));
    html! { .pair { @for (class, label, text, other) in [("removed", "Before", old, new), ("added", "Now", new, old)] {
        @let changed = diff::differing(text, other).unwrap_or_default();
        @if !text.is_empty() { figure class=(class) { figcaption { (label) } pre { (diff::code(text, &[], &changed)) } } }
    } } }
}

/// Without the indentation that its lines share. A method's first line comes without any.
fn unindented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let lines = || text.trim_end().lines();
    let indented = lines()
        .enumerate()
        .filter(|(at, line)| !line.trim().is_empty() && (*at > 0 || indent(line) > 0));
    let shared = indented.map(|(_, line)| indent(line)).min().unwrap_or(0);
    lines().map(|line| &line[shared.min(indent(line))..]).collect::<Vec<_>>().join("\n")
}
