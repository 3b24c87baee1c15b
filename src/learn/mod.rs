//! The learning root: findings, the proposals made from them, and the history of their use.
//!
//! `rules` is the quick reader that briefings use. All other commands read a checked `Ledger`,
//! and change it through an `Editor`, which commits only a root that still validates.

mod applied;
mod by_hand;
mod candidates;
mod check;
mod checked_files;
mod classification;
mod constraints;
mod create;
mod dream;
mod editor;
mod events;
mod evolve;
mod fields;
mod finding;
mod history;
mod import;
mod ledger;
mod life_cycle;
mod lineage;
mod logs;
mod manifest;
mod prepare;
mod problems;
mod projection;
mod proposal;
mod record;
mod root;
mod rules;
mod runs;
mod signed;
mod succession;
mod transitions;
mod validate;

pub(crate) use self::applied::{Application, ApplicationEvidence};
pub(crate) use self::by_hand::{NewRule, Person, RuleChange, add_rule, drop_rule};
pub(crate) use self::candidates::Candidates;
pub(crate) use self::checked_files::only_checked_files;
pub(crate) use self::constraints::{
    Activation, ConstraintFiles, ConstraintLoop, activate_constraint, export_constraint,
    run_constraint_loop,
};
pub(crate) use self::create::{
    Created, Enforcement, Evidence, NewFinding, NewProposal, create_finding, create_proposal,
    new_finding_id,
};
pub(crate) use self::dream::{Dream, DreamOptions, dream, remedy};
pub(crate) use self::events::{
    Evaluated, EventLog, ExclusionReason, LoggedOutcomes, Outcome, OutcomeEvent, RunResult,
    SelectionEvent, SelectionReason, Summary, Verdict,
};
pub(crate) use self::evolve::{Evaluation, WrittenCandidates, evaluate};
pub(crate) use self::finding::FindingStatus;
pub(crate) use self::import::import_proposal;
pub(crate) use self::lineage::{Entry, Lineage, Listing, backlog, lineage, list};
pub(crate) use self::manifest::{Engine, Manifest};
pub(crate) use self::prepare::{Selectors, prepare};
pub(crate) use self::projection::{rebuild_projections, stale_projections};
pub(crate) use self::proposal::{Action, Proposal, Tier};
pub(crate) use self::root::{Overrides, Root};
pub(crate) use self::rules::{Closed, Guidance, Rules};
pub(crate) use self::runs::{TaskCounts, run_decision, task_counts};
pub(crate) use self::transitions::{Moved, Transition, move_finding, move_proposal};
pub(crate) use self::validate::{Validation, validate, validate_proposal, validate_root};

/// The `schema_version` of every record that has one.
pub(crate) const VERSION: &str = "1.0";
