//! Supervised runs: a model works on an approved task, and only `finish`'s gates make it done.
//!
//! The engine is straight-line code. Each thing that it does to the world goes through
//! [`agent::Agent::once`], which is all that resuming takes.

mod agent;
mod backend;
mod backup;
mod budget;
pub(crate) mod chat;
mod conversation;
mod engine;
mod excerpt;
mod folder;
mod journal;
mod launch;
mod secrets;
mod settings;
mod solver;
mod tools;
mod trace;

pub(crate) use self::agent::{Frontend, Question};
pub(crate) use self::budget::Amount;
pub(crate) use self::folder::{Report, Status, answer, log};
pub(crate) use self::launch::{Options, run};
pub(crate) use self::settings::Limits;
pub(crate) use self::solver::{Listed, Proposal, SolverName, approve, list, proposal};
pub(crate) use self::tools::Isolation;
pub(crate) use self::trace::{CallStatus, Event, Row, Span};
