//! Every test and data set that ran on the base still runs, unless the brief names it.

use super::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{PATHS_SHOWN, count, some_of};
use crate::judge::{Facts, Phase, Verdict};
use crate::proof::syntax::{self, Comparison, Loss};

pub(super) const GATE: Gate = Gate::new("tests_intact", Phase::Runs, judge);

fn judge(facts: &Facts) -> Verdict {
    let (Some(contract), Some(_)) = (&facts.contract, facts.known_work()) else {
        return Verdict::skip("the changes are not known");
    };
    let Comparison { tests, unknown, .. } = &facts.tests;
    let finding = |loss: &Loss| {
        let what = format!("{} {}", loss.test, loss.fate);
        let finding = if is_excused(facts, loss) {
            Diagnostic::warn(GATE.id, format_args!("{what}, which a brief allows"))
        } else {
            Diagnostic::fail(GATE.id, what)
        };
        finding.at(&loss.path).on_line(loss.line)
    };
    let listed = |losses: &mut dyn Iterator<Item = &Loss>| {
        some_of(&losses.map(ToString::to_string).collect::<Vec<_>>(), PATHS_SHOWN)
    };
    let findings = losses(facts).map(finding);
    let unread = format!(
        "not judged: the earlier tests of {} cannot be read",
        some_of(unknown, PATHS_SHOWN)
    );

    if unexcused(facts).next().is_some() {
        let ask = super::ask_for_tests(facts);
        let remedy = format!("undo that, or ask with `{}`", ask.command);
        Verdict::fail(listed(&mut unexcused(facts)), remedy).then(ask).with(findings)
    } else if facts.tests.lacks_old_content && contract.was_planned_on_a_commit() {
        Verdict::fail(unread, "this clone lacks their content; fetch it from the remote")
    } else if !unknown.is_empty() {
        Verdict::warn(
            unread,
            "commit test files before planning, so that there is something to compare",
        )
    } else if losses(facts).next().is_some() {
        Verdict::pass(format_args!("as the brief allows, {}", listed(&mut losses(facts))))
            .with(findings)
    } else if *tests == 0 {
        Verdict::pass("no existing test was touched")
    } else {
        Verdict::pass(format_args!("{} compared, none lost", count(*tests, "test")))
    }
}

pub(super) fn unexcused(facts: &Facts) -> impl Iterator<Item = &Loss> {
    losses(facts).filter(|loss| !is_excused(facts, loss))
}

/// What the syntax shows and no run refutes, then what only the runs show.
fn losses(facts: &Facts) -> impl Iterator<Item = &Loss> {
    let (written, found) = (&facts.tests.losses, facts.found.as_ref());
    let is_refuted =
        move |loss: &&Loss| found.is_some_and(|found| found.still_running.contains(&loss.test));
    let is_repeated = move |lost: &&Loss| {
        written.iter().any(|loss| {
            !is_refuted(&loss) && syntax::is_named_by(&loss.test, &lost.path, &lost.test)
        })
    };
    let only_in_runs =
        found.into_iter().flat_map(|found| &found.lost).filter(move |lost| !is_repeated(lost));
    written.iter().filter(move |loss| !is_refuted(loss)).chain(only_in_runs)
}

fn is_excused(facts: &Facts, loss: &Loss) -> bool {
    facts.may_drop_tests(&loss.path) || facts.may_change_test(&loss.path, &loss.test)
}
