//! agent-loop itself saw each check pass, on exactly this code.

use super::Gate;
use crate::base::step::{Ask, Step};
use crate::base::text::count;
use crate::judge::{Facts, Phase, Verdict};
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
        return passed(checks);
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
    } else {
        Verdict::pending(detail, format_args!("run `{validate}`"))
    }
}

fn passed(checks: &[Check]) -> Verdict {
    let detail = format!("{} passed on this code", count(checks.len(), "command"));
    match checks.iter().find(|check| check.is_flaky) {
        Some(flaky) => Verdict::warn(
            format_args!("{detail}, but `{}` has also failed on it", flaky.command),
            "find out what makes that check unreliable",
        ),
        None => Verdict::pass(detail),
    }
}
