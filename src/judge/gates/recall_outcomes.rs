//! Each rule in the briefing has an outcome.

use super::Gate;
use crate::judge::{Facts, Phase, Verdict};

pub(super) const GATE: Gate =
    Gate::new("recall_outcomes", Phase::Records, judge).on_working_files();

fn judge(facts: &Facts) -> Verdict {
    match (facts.local.briefing.compiled(), facts.local.owed_outcomes.as_slice()) {
        (None, _) => Verdict::skip("there is no briefing to judge"),
        (_, []) => Verdict::pass("no outcome is owed"),
        (_, owed) => Verdict::fail(
            format_args!("no outcome is logged for {}", owed.join(", ")),
            format_args!(
                "pass `--outcome ID=helpful|irrelevant|harmful|not_used|unknown` to `{}`",
                facts.plain_finish()
            ),
        ),
    }
}
