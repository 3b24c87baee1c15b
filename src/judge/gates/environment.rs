//! The tests ran on this change and on nothing else that only this machine has.

use super::Gate;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::step::Ask;
use crate::base::text::some_of;
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::Allowance;

pub(super) const GATE: Gate = Gate::new("environment", Phase::Runs, judge).on_findings();

fn judge(facts: &Facts) -> Verdict {
    let Some(found) = &facts.found else { return super::not_yet(facts) };
    let strays = facts.known_work().into_iter().flat_map(|work| &work.in_siblings);
    let loaded = strays.filter(|change| found.loaded_siblings.contains(&change.path));
    let loaded: Vec<_> = loaded.map(|change| change.path.clone()).collect();
    if !loaded.is_empty() {
        let ask =
            facts.amendment(Ask::Scope(loaded.iter().map(|path| facts.typed(path)).collect()));
        let detail =
            format!("the tests load {}, which changed outside the scope", some_of(&loaded, 5));
        return Verdict::fail(detail, format_args!("undo that, or ask with `{}`", ask.command))
            .then(ask);
    }
    let faults: Vec<_> = found.tampering.iter().map(ToString::to_string).collect();
    let (detail, findings) = (some_of(&faults, 3), found.tampering.iter().cloned());
    let is_allowed = facts.briefs().any(|brief| brief.allow.contains(&Allowance::Environment));
    if faults.is_empty() {
        Verdict::pass("nothing but the change bears on the tests")
    } else if is_allowed {
        let allowed = findings.map(|finding| Diagnostic { severity: Severity::Info, ..finding });
        Verdict::pass(format_args!("as the brief allows: {detail}")).with(allowed)
    } else {
        let ask = facts.amendment(Ask::Allow(Allowance::Environment.to_string()));
        let first = "undo what the `environment` gate names; ask for this only if it has to stay";
        Verdict::fail(detail, format_args!("undo that, or ask with `{}`", ask.command))
            .then(ask.after(first))
            .with(findings)
    }
}
