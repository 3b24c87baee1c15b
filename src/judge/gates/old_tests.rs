//! Each of the base's tests that passed there still passes, unless the brief names it.

use super::Gate;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text::{count, some_of};
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::{ChangedTest, Level};

pub(super) const GATE: Gate = Gate::new("old_tests", Phase::Runs, judge).on_findings();

fn judge(facts: &Facts) -> Verdict {
    let Some(found) = &facts.found else { return super::not_yet(facts) };
    let changed = &found.proof.changed_tests;
    let names = |tests: &mut dyn Iterator<Item = &ChangedTest>| {
        some_of(&tests.map(|test| &test.name).collect::<Vec<_>>(), 5)
    };
    let findings = changed.iter().map(|test| finding(test, is_excused(facts, test)));
    if unexcused(facts).next().is_some() {
        let ask = super::ask_for_tests(facts);
        let detail =
            format!("as the base has it, {} fails on the new code", names(&mut unexcused(facts)));
        let remedy =
            format!("mend the code; if the expectation has to change, ask with `{}`", ask.command);
        return Verdict::fail(detail, remedy).then(ask).with(findings);
    }
    let remedy = "a person has to read the changes to the tests";
    let unasked =
        found.turned_green.iter().filter(|(test, path)| !facts.may_change_test(path, test));
    let turned_green: Vec<_> = unasked.map(|(test, _)| test).collect();
    match (found.proof.level, &found.not_replayed) {
        (Level::ExitCode, _) => Verdict::skip("not judged: no check reports its tests"),
        (_, Some(why)) => Verdict::warn(format_args!("not judged: {why}"), remedy),
        _ if !found.unjudged.is_empty() => {
            let tests = some_of(&found.unjudged, 5);
            Verdict::warn(
                format_args!("not judged, as they fail in a copy of the work tree: {tests}"),
                remedy,
            )
            .with(findings)
        }
        _ if !turned_green.is_empty() => {
            let tests = some_of(&turned_green, 5);
            let detail = format!(
                "{tests} failed on the base; the test was changed, and the old one still fails"
            );
            Verdict::warn(detail, remedy).with(findings)
        }
        _ if changed.is_empty() => Verdict::pass("all that passed on the base still passes"),
        _ => {
            let (number, names) = (count(changed.len(), "test"), names(&mut changed.iter()));
            Verdict::pass(format_args!("{number} changed, as the brief allows: {names}"))
                .with(findings)
        }
    }
}

pub(super) fn unexcused(facts: &Facts) -> impl Iterator<Item = &ChangedTest> {
    let changed = facts.found.iter().flat_map(|found| &found.proof.changed_tests);
    changed.filter(|test| !is_excused(facts, test))
}

fn is_excused(facts: &Facts, test: &ChangedTest) -> bool {
    facts.may_change_test(&test.path, &test.name)
        || (test.is_removed && facts.may_drop_tests(&test.path))
}

fn finding(test: &ChangedTest, is_excused: bool) -> Diagnostic {
    let marked = |mark: &str, text: &str| {
        text.lines().map(|line| format!("{mark}{line}")).collect::<Vec<_>>()
    };
    let mut details = [marked("- ", &test.old), marked("+ ", &test.new)].concat();
    let (severity, what) = if is_excused {
        (Severity::Info, "changed, as a brief allows")
    } else {
        details.extend(marked("", &test.message).into_iter().take(6));
        (Severity::Fail, "passed on the base, and fails on the new code")
    };
    Diagnostic::new(severity, GATE.id, format_args!("{} {what}", test.name))
        .at(&test.path)
        .with_details(details)
}
