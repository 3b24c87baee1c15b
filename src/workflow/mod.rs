//! What people and agents do with a task, from plan to finish.

mod approve;
mod briefing;
mod close;
mod context;
mod discuss;
mod finish;
mod follow;
mod handoff;
mod plan;
mod prepare;
mod prune;
pub(crate) mod pull_request;
mod records;
mod reject;
mod report;
mod risk;
mod status;
mod validate;

pub(crate) use self::approve::{
    Approved, Briefs, Consent, Term, TermChange, approve, terms_to_approve,
};
pub(crate) use self::close::{Close, Closing, Risk, close, close_session};
pub(crate) use self::context::{Budget, context};
pub(crate) use self::discuss::{
    Comment, Noted, Reviewer, accept, block, comment, fingerprint, reply, work_to_review,
};
pub(crate) use self::finish::{Finish, finish};
pub(crate) use self::follow::Remarks;
pub(crate) use self::handoff::{handoff, save_handoff, saved_handoff};
pub(crate) use self::plan::{Amendment, Plan, Planned, Revise, amend, plan, write_brief};
pub(crate) use self::prepare::{Opening, ensure_approved, start};
pub(crate) use self::prune::{Prune, prune};
pub(crate) use self::records::{Reported, decide_learning, record_reported};
pub(crate) use self::reject::reject;
pub(crate) use self::report::{Report, report, shown_brief};
pub(crate) use self::status::{Overview, Status, overview, status};
pub(crate) use self::validate::{Validated, Validation, validate};
