//! The learning root: findings, the proposals made from them, and the history of their use.

mod events;
mod finding;
mod history;
mod lenient;
mod manifest;
mod proposal;
mod record;
mod root;
mod rules;
mod runs;
mod secrets;
mod validate;

pub(crate) use self::events::{
    Evaluated, EventLog, ExclusionReason, Outcome, OutcomeEvent, RunResult, SelectionEvent,
    SelectionReason, Summary, Verdict, guidance_with_outcome,
};
pub(crate) use self::lenient::{if_fits, or_default};
pub(crate) use self::manifest::{Engine, Manifest};
pub(crate) use self::proposal::{Action, Proposal, Tier};
pub(crate) use self::root::Root;
pub(crate) use self::rules::{Closed, Guidance, Rules};
pub(crate) use self::runs::{RunDecision, TaskCounts, run_decision, task_counts};
pub(crate) use self::validate::{Problem, Validation, validate};

/// The `schema_version` of every record that has one.
pub(crate) const VERSION: &str = "1.0";
