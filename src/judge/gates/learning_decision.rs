//! Someone has said whether the task taught anything, and the findings that they speak of exist.

use super::Gate;
use crate::base::record::Learning;
use crate::judge::{Facts, Phase, Verdict};

pub(super) const GATE: Gate = Gate::new("learning_decision", Phase::Records, judge);

fn judge(facts: &Facts) -> Verdict {
    let finish = facts.plain_finish();
    match &facts.decision {
        Some(decided)
            if decided.decision == Learning::FindingsRecorded && facts.learning_findings == 0 =>
        {
            Verdict::fail(
                format_args!("findings are said to be recorded, but {} has none", facts.id),
                format_args!("record a finding first, or pass `--learning none` to `{finish}`"),
            )
        }
        Some(decided) => {
            Verdict::pass(format_args!("{}, by {}", decided.decision, decided.decided_by))
        }
        None => Verdict::fail(
            "nobody has said whether this revision taught anything",
            format_args!(
                "pass `--learning none|findings_recorded|follow_up_required` to `{finish}`"
            ),
        ),
    }
}
