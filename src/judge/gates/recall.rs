//! The briefing is compiled, for this revision.

use super::Gate;
use crate::base::step::Step;
use crate::judge::briefing::Briefing;
use crate::judge::{Facts, Phase, Verdict};

pub(super) const GATE: Gate = Gate::new("recall", Phase::Records, judge).on_working_files();

fn judge(facts: &Facts) -> Verdict {
    let detail = match &facts.local.briefing {
        Briefing::Compiled(_) => return Verdict::pass("the briefing is compiled"),
        Briefing::Missing => "there is no briefing",
        Briefing::Unusable(why) => why,
    };
    let step = if facts.approval.holds() {
        Step::Start(facts.id.clone())
    } else {
        facts.policy.approvals.approval_of(&facts.id)
    };
    Verdict::pending(detail, format_args!("`{step}` compiles it"))
}
