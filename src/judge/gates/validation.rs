//! agent-loop itself saw each check pass, on exactly this code.

use super::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::record::Evidence;
use crate::base::step::{Ask, Step};
use crate::base::text::{PATHS_SHOWN, count, some_of};
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::Allowance;
use crate::task::{Check, CheckState};

pub(super) const GATE: Gate = Gate::new("validation", Phase::Runs, judge);

fn judge(facts: &Facts) -> Verdict {
    let checks = &facts.checks;
    if checks.is_empty() {
        let plan = Step::Plan { task: facts.id.clone(), by: None };
        return Verdict::fail("there is no brief, so no check", format_args!("run `{plan}`"));
    }
    let open: Vec<_> = checks.iter().filter(|check| check.state != CheckState::Observed).collect();
    if open.is_empty() {
        return passed(facts);
    }
    let detail = open.iter().map(|check| check.describe()).collect::<Vec<_>>().join("; ");
    let validate = Step::Validate(facts.id.clone());
    if let Some(check) = open.iter().find(|check| !check.side_effects().is_empty()) {
        let ask = facts.amendment(Ask::Scope(vec![facts.typed(".gitignore")])).command;
        let remedy = format!(
            "leave the files alone while a check runs. If it writes a cache, list that in \
             .gitignore and ask for `{ask}`; a generated file belongs in policy.exempt"
        );
        Verdict::fail(detail, remedy)
            .needing(format!("see that `{}` changes no file", check.command))
    } else if let Some(check) = open.iter().find(|check| check.fails_now()) {
        Verdict::fail(detail, format_args!("fix the cause, then run `{validate}`"))
            .needing(format_args!("make `{}` pass", check.command))
            .with(open.iter().copied().flat_map(failing_tests))
    } else {
        Verdict::pending(detail, format_args!("run `{validate}`"))
    }
}

fn passed(facts: &Facts) -> Verdict {
    let checks = &facts.checks;
    let records = || checks.iter().filter_map(|check| check.record.as_ref());
    let tests = match records().filter_map(|record| Some(record.tests.as_ref()?.passed)).sum() {
        0 => String::new(),
        tests => format!(", with {}", count(tests, "test")),
    };
    let detail = format!("{} passed on this code{tests}", count(checks.len(), "command"));
    let known: Vec<_> = records().flat_map(Evidence::known_failures).collect();
    let known_ones =
        format!("{detail}; these fail, as on the base: {}", some_of(&known, PATHS_SHOWN));

    if !known.is_empty() && !facts.allows(Allowance::KnownFailures) {
        Verdict::fail(known_ones, "only a brief with `--allow known-failures` excuses them")
    } else if !known.is_empty() {
        Verdict::warn(known_ones, "mend them in a task of their own")
    } else if let Some(flaky) = checks.iter().find(|check| check.is_flaky) {
        Verdict::warn(
            format_args!("{detail}, but `{}` has also failed on it", flaky.command),
            "find out what makes that check unreliable",
        )
    } else {
        Verdict::pass(detail)
    }
}

fn failing_tests(check: &Check) -> impl Iterator<Item = Diagnostic> {
    let failures =
        check.record.iter().flat_map(|record| &record.tests).flat_map(|tests| &tests.failures);
    failures.map(|test| {
        let message = test.message.lines().map(String::from).collect();
        Diagnostic::fail(GATE.id, format_args!("{} fails", test.name))
            .at(&test.path)
            .with_details(message)
    })
}
