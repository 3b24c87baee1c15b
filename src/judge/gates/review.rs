//! The blind-spot review ran for this revision, and did not fail.

use super::Gate;
use crate::base::step::Step;
use crate::judge::Review;
use crate::judge::{Facts, Phase, Verdict};

pub(super) const GATE: Gate = Gate::new("review", Phase::Records, judge).on_working_files();

fn judge(facts: &Facts) -> Verdict {
    let detail = match &facts.local.review {
        Review::Passed { warnings, .. } if warnings.is_empty() => {
            return Verdict::pass("no blind spot found");
        }
        Review::Passed { warnings, .. } => {
            return Verdict::pass(format_args!("passed; look at {}", warnings.join(", ")));
        }
        Review::Missing => "there is no blind-spot review",
        Review::Failed => "the blind-spot review failed",
        Review::Outdated(_) => "the blind-spot review is of an earlier revision",
        Review::Invalid(why) => why,
    };
    Verdict::pending(detail, format_args!("run `{}`", Step::Review(facts.id.clone())))
}
