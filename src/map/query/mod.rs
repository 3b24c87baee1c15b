//! Questions to a map. Each is a method of [`Index`](super::Index) that returns plain data.

mod calls;
mod changes;
mod context;
mod export;
mod find;
mod graph;
mod impact;
mod lint;
mod listing;
mod neighbourhood;
mod outline;
mod references;
mod related;
mod relation;
mod requests;
mod routes;
mod scope;
mod search;
mod summary;
mod target;
mod trace;

pub(crate) use self::calls::Relations;
pub(crate) use self::changes::{ChangeKind, ChangedFiles, FileChange, changes_since};
pub(crate) use self::context::{Context, ContextLimits, Omission, Role, Slice, with_lead};
pub(crate) use self::export::DiagnosticView;
pub(crate) use self::find::Matches;
pub(crate) use self::impact::{ChangedMethod, Impact, changed_methods};
pub(crate) use self::lint::{LintReport, lint};
pub(crate) use self::listing::{FileView, Limits, SymbolView};
pub(crate) use self::neighbourhood::{
    Neighbourhood, NeighbourhoodLimits, neighbourhood, neighbourhood_for,
};
pub(crate) use self::outline::RankedOutline;
pub(crate) use self::references::{Reference, References};
pub(crate) use self::related::Related;
pub(crate) use self::relation::{Relation, Resolution};
pub(crate) use self::routes::Routes;
pub(crate) use self::scope::{ScopeAnswer, ScopeReport};
pub(crate) use self::search::SearchResults;
pub(crate) use self::summary::{Stats, Summary};
pub(crate) use self::target::Target;

/// Cuts a list to `limit`, and tells how many entries that left out.
fn cut<T>(list: &mut Vec<T>, limit: usize) -> usize {
    let omitted = list.len().saturating_sub(limit);
    list.truncate(limit);
    omitted
}
