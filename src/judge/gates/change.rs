//! The task changed something.

use super::Gate;
use crate::base::step::Ask;
use crate::base::text::count;
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::Allowance;

pub(super) const GATE: Gate = Gate::new("change", Phase::Changes, judge);

fn judge(facts: &Facts) -> Verdict {
    let Some(work) = facts.known_work() else { return Verdict::skip("the changes are not known") };
    match work.changes.len() {
        0 if facts.allows(Allowance::NoChange) => {
            Verdict::pass("nothing changed, which the brief allows")
        }
        0 => {
            let ask = facts.amendment(Ask::Allow(Allowance::NoChange.to_string())).command;
            Verdict::fail(
                "the task has changed nothing",
                format_args!("do the work, or ask with `{ask}`"),
            )
            .needing("do the work that the brief asks for")
        }
        files => Verdict::pass(format_args!("{} changed", count(files, "file"))),
    }
}
