//! A fix or feature has a witness: a test that fails on the base's code, and passes now.

use super::Gate;
use crate::base::step::Ask;
use crate::base::text::some_of;
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::{Kind, Level};

pub(super) const GATE: Gate = Gate::new("new_tests", Phase::Runs, judge).on_findings();

fn judge(facts: &Facts) -> Verdict {
    let Some(found) = &facts.found else { return super::not_yet(facts) };
    let kind = facts.contract.as_ref().and_then(|contract| contract.brief.kind);
    let proof = &found.proof;
    if !proof.witnesses.is_empty() {
        return Verdict::pass(format_args!(
            "{} fails on the base, and passes now",
            some_of(&proof.witnesses, 3)
        ));
    }
    // Findings about several tasks at once do not tell whose test or code it was.
    let is_alone = facts.other_briefs.is_empty();
    if !kind.map_or(found.looks_like_a_fix && is_alone, Kind::needs_witness) {
        return Verdict::pass("no witness is needed");
    }
    let was_proved = facts
        .receipt
        .iter()
        .flat_map(|receipt| &receipt.proof)
        .any(|proof| proof.level == Level::Proved);
    let remedy = "a person has to see that the new tests fail without the change";
    match (proof.level, &found.not_replayed) {
        (_, Some(why)) => Verdict::warn(format_args!("not judged: {why}"), remedy),
        (Level::ExitCode, _) if found.changes_tests => {
            Verdict::warn("not judged: no check reports its tests", remedy)
        }
        _ if was_proved && !is_alone => Verdict::warn(
            "its witness passes on the base, and failed only after another task",
            remedy,
        ),
        _ => {
            let ask = facts.amendment(Ask::Kind(Kind::Refactor.to_string())).command;
            let work = "write a test that fails without the change, and passes with it";
            let remedy = format!("{work}; if no behaviour is meant to change, ask with `{ask}`");
            Verdict::fail(
                "no test fails on the base's code, so nothing shows that the change does anything",
                remedy,
            )
            .needing(work)
        }
    }
}
