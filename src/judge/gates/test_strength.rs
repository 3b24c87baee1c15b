//! Tests run the changed lines, and notice faults in them. No machine can be sure, so this only warns.

use super::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::some_of;
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::{Level, Place};

pub(super) const GATE: Gate = Gate::new("test_strength", Phase::Runs, judge).on_findings();

fn judge(facts: &Facts) -> Verdict {
    let Some(found) = &facts.found else { return super::not_yet(facts) };
    if found.proof.level == Level::ExitCode && found.special_cases.is_empty() {
        return Verdict::skip("not judged: no check reports its tests");
    }
    let mut findings = found.special_cases.clone();
    let follows = |one: &Place, next: &Place| one.path == next.path && next.line <= one.line + 2;
    for lines in found.proof.unrun_lines.chunk_by(follows) {
        let (Some(first), Some(last)) = (lines.first(), lines.last()) else { continue };
        let which = if first == last {
            "this line".into()
        } else {
            format!("the changed lines up to {}", last.line)
        };
        findings.push(
            Diagnostic::warn(GATE.id, format_args!("no test runs {which}"))
                .at(&first.path)
                .on_line(first.line),
        );
    }
    findings.extend(found.proof.survivors.iter().map(|mutant| {
        let details = vec![format!("- {}", mutant.original), format!("+ {}", mutant.mutated)];
        let finding = Diagnostic::warn(GATE.id, "no test notices a fault planted here");
        finding.at(&mutant.path).on_line(mutant.line).with_details(details)
    }));
    if findings.is_empty() {
        let unjudged = || Verdict::skip("not judged, as nothing was replayed");
        return found.strength.as_ref().map_or_else(unjudged, Verdict::pass);
    }
    let places: Vec<_> = findings.iter().map(ToString::to_string).collect();
    Verdict::warn(some_of(&places, 3), "test these lines, if they matter").with(findings)
}
