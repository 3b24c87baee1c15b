//! A task's way from plan to finish: its facts, its gates, and the transitions between its stages.

mod approve;
mod briefing;
mod close;
mod context;
mod facts;
mod finish;
mod follow;
mod gates;
mod next;
mod plan;
mod prepare;
mod prune;
pub(crate) mod pull_request;
mod records;
mod report;
mod risk;
mod status;
mod validate;

pub(crate) use self::approve::{Approved, Briefs, TermChange, approve};
pub(crate) use self::close::{Closing, Risk, close, close_session};
pub(crate) use self::context::{Budget, context};
pub(crate) use self::finish::{Finish, finish};
pub(crate) use self::follow::Remarks;
pub(crate) use self::gates::Gate;
pub(crate) use self::next::{Mover, Next};
pub(crate) use self::plan::{Amendment, Plan, Planned, Revise, amend, plan, write_brief};
pub(crate) use self::prepare::{Opening, ensure_approved, start};
pub(crate) use self::prune::{Prune, prune};
pub(crate) use self::records::{Reported, decide_learning, record_reported};
pub(crate) use self::report::{Report, report, shown_brief};
pub(crate) use self::status::{Overview, State, Status, overview, status};
pub(crate) use self::validate::{DEFAULT_TIMEOUT_SECONDS, Validation, validate};

/// Where a running check's output goes.
pub(crate) trait Progress {
    fn starting(&mut self, command: &str);
    fn output(&mut self, bytes: &[u8]);
}
