//! No test was deleted, emptied or newly skipped.

use super::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::scope::Scope;
use crate::base::step::Ask;
use crate::base::text::{PATHS_SHOWN, count, some_of};
use crate::judge::{Facts, Phase, Verdict};
use crate::proof::syntax::{Comparison, Loss};
use crate::task::contract::{Allowance, Brief};

pub(super) const GATE: Gate = Gate::new("tests_intact", Phase::Changes, judge);

fn judge(facts: &Facts) -> Verdict {
    let (Some(contract), Some(_)) = (&facts.contract, facts.known_work()) else {
        return Verdict::skip("the changes are not known");
    };
    let Comparison { tests, losses, unknown, .. } = &facts.tests;
    let lets_go = |brief: &Brief, loss: &Loss| {
        brief.allow.contains(&Allowance::FewerTests)
            && Scope::new(&brief.scope).is_ok_and(|scope| scope.contains(&loss.path))
    };
    let is_allowed = |loss: &Loss| {
        facts.allows(Allowance::FewerTests) || facts.other_briefs.iter().any(|b| lets_go(b, loss))
    };
    let finding = |loss: &Loss| {
        let what = format!("{} {}", loss.test, loss.fate);
        let finding = if is_allowed(loss) {
            Diagnostic::warn(GATE.id, format_args!("{what}, which a brief allows"))
        } else {
            Diagnostic::fail(GATE.id, what)
        };
        finding.at(&loss.path).on_line(loss.line)
    };
    let lost = losses.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
    let unread = format!("the earlier tests of {} cannot be read", some_of(unknown, PATHS_SHOWN));

    if !losses.iter().all(is_allowed) {
        let ask = facts.amendment(Ask::Allow(Allowance::FewerTests.to_string()));
        let first = "restore the tests that the `tests_intact` gate names; ask for this only if they must go";
        let verdict = Verdict::fail(lost, format_args!("undo that, or ask with `{}`", ask.command));
        verdict.then(ask.after(first)).with(losses.iter().map(finding))
    } else if facts.tests.lacks_old_content && contract.was_planned_on_a_commit() {
        Verdict::fail(unread, "this clone lacks their content; fetch it from the remote")
    } else if !unknown.is_empty() {
        Verdict::warn(
            unread,
            "commit test files before planning, so that there is something to compare",
        )
    } else if !losses.is_empty() {
        Verdict::pass(format_args!("as the brief allows, {lost}")).with(losses.iter().map(finding))
    } else if *tests == 0 {
        Verdict::pass("no existing test was touched")
    } else {
        Verdict::pass(format_args!("{} compared, none lost", count(*tests, "test")))
    }
}
