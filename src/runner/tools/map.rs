//! The map's queries, on a map that is built or refreshed first.

use anyhow::Result;

use super::catalog::{AskMap, MapQuery};
use crate::base::json::compact;
use crate::base::project::Project;
use crate::map::{ContextLimits, Freshness, Index, Limits, NO_PROGRESS, Place, Selection};

const LIMITS: Limits = Limits { entries: 20, symbols: 10, methods: 20 };
const IMPACT_DEPTH: usize = 2;

pub(super) fn ask(project: &Project, AskMap { what, query }: &AskMap) -> Result<String> {
    let place = Place::of(project);
    let index = if place.exists() {
        Index::open(&place, Freshness::Refresh, NO_PROGRESS)?
    } else {
        Index::build(&place, &Selection::default(), NO_PROGRESS)?
    };
    match what {
        MapQuery::Search => compact(&index.search(query, LIMITS.entries, false)?),
        MapQuery::Symbol => compact(&index.query(query, LIMITS)?),
        MapQuery::Related => compact(&index.related(query, LIMITS)?),
        MapQuery::File => compact(&index.file(query, LIMITS)?),
        MapQuery::Callers => compact(&index.callers(&index.target(query)?, LIMITS.entries)?),
        MapQuery::Callees => compact(&index.callees(&index.target(query)?, LIMITS.entries)?),
        MapQuery::Context => compact(&index.context(query, ContextLimits::default())?),
        MapQuery::Impact => {
            compact(&index.impact_of_symbol(query, IMPACT_DEPTH, LIMITS.entries)?)
        }
    }
}
