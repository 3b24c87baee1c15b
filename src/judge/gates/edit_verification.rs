//! The task has no edit bundle, or a verified one.

use super::Gate;
use crate::edit::BundleState;
use crate::judge::{Facts, Phase, Verdict};

pub(super) const GATE: Gate =
    Gate::new("edit_verification", Phase::Records, judge).on_working_files();

fn judge(facts: &Facts) -> Verdict {
    let edit = &facts.local.edit;
    let detail = match edit {
        BundleState::None => return Verdict::pass("there is no edit bundle"),
        BundleState::Verified => return Verdict::pass("the edit bundle is verified"),
        BundleState::Discarded { by, reason } => {
            return Verdict::pass(format_args!("{by} discarded the edit bundle: {reason}"));
        }
        BundleState::Unverified => "the edit bundle has not been verified",
        BundleState::Rejected { why, .. } => why,
    };
    Verdict::fail_until(detail, edit.way_forward(&facts.id, facts.typed(&facts.local.edit_folder)))
}
