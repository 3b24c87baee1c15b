//! The map: what a project's PHP declares, and who calls whom.
//!
//! A file goes three steps. [`extract`] reads it alone, into declarations ([`model`]) and the
//! expressions behind its calls ([`code`]). [`resolve`] evaluates those against all declarations,
//! into [`links`]. [`index`] stores each step and repeats only those that a change reaches.
//! [`query`] answers from the store. [`frameworks`] add the calls that a framework makes.

mod code;
mod extract;
mod frameworks;
mod index;
mod key;
mod links;
mod literal;
mod model;
mod problems;
mod query;
mod resolve;
mod routing;
mod stamp;
mod structure;
mod terms;
mod types;

pub(crate) use self::index::{
    Freshness, Index, NO_PROGRESS, Place, Progress, Selection, StaleFile, Totals,
};

pub(crate) use self::model::label_of;
pub(crate) use self::query::*;
