//! What the map knows about a task's scope: its symbols, their callers and their tests.

use super::budget::{Need, Section};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::text::some_of;
use crate::map::{self, NeighbourhoodLimits};

/// More than any budget shows of callers and tests; symbols are listed in full, and then cut.
const LIMITS: NeighbourhoodLimits =
    NeighbourhoodLimits { symbols: usize::MAX, callers: 20, tests: 10 };

/// Reads the map only if one is built, and answers for the code as it is now.
pub(super) fn sections(
    project: &Project,
    scope: &[String],
    goal: &str,
    skipped: &mut Vec<String>,
) -> Vec<Section> {
    let found = match map::neighbourhood_for(project, scope, goal, LIMITS) {
        Ok(Some(found)) => found,
        Ok(None) => {
            skipped.push(format!("map: there is none; run `{}`", Step::BuildMap));
            return Vec::new();
        }
        Err(error) => {
            skipped.push(format!("map: {}", project.describe(&error)));
            return Vec::new();
        }
    };
    if !found.unmapped.is_empty() {
        skipped.push(format!("map: no PHP is indexed in {}", some_of(&found.unmapped, 10)));
    }
    let more = |count: usize| (count > 0).then(|| format!("and {count} more"));
    let callers = found
        .callers
        .iter()
        .map(|caller| format!("{} — {}:{}", caller.fqn, caller.path, caller.line));
    let symbols = found
        .symbols
        .iter()
        .map(|symbol| format!("{} — {}:{}", symbol.fqn, symbol.path, symbol.line));
    vec![
        Section::new(
            Some("Likely tests"),
            Need::Leads,
            "test",
            found.tests.iter().cloned().chain(more(found.tests_omitted)),
        ),
        Section::new(
            Some("Callers outside the scope"),
            Need::Leads,
            "caller",
            callers.chain(more(found.callers_omitted)),
        ),
        Section::new(Some("Relevant symbols"), Need::Leads, "symbol", symbols),
    ]
}
