//! What the map has to say about a task's scope, unasked.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::cut;
use super::related::TestNames;
use crate::base::php::is_test_path;
use crate::base::project::Project;
use crate::base::scope::Scope;
use crate::map::key::KeyKind;
use crate::map::{Freshness, Index, NO_PROGRESS, Place, label_of};

#[derive(Clone, Copy, Debug)]
pub(crate) struct NeighbourhoodLimits {
    pub(crate) symbols: usize,
    pub(crate) callers: usize,
    pub(crate) tests: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Neighbourhood {
    pub(crate) map_digest: String,
    /// By path and line; a class is followed by its methods.
    pub(crate) symbols: Vec<ScopeSymbol>,
    pub(crate) symbols_omitted: usize,
    /// Outside the scope and outside tests, by path and line.
    pub(crate) callers: Vec<OutsideCaller>,
    pub(crate) callers_omitted: usize,
    /// The paths of tests that are named for a file of the scope, then of those that call into it.
    pub(crate) tests: Vec<String>,
    pub(crate) tests_omitted: usize,
    /// The entries that cover no indexed file.
    pub(crate) unmapped: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ScopeSymbol {
    /// `A\B`, `A\B::m` or `A\f`.
    pub(crate) fqn: String,
    pub(crate) path: String,
    pub(crate) line: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct OutsideCaller {
    /// The calling method or function, or the path for top-level code.
    pub(crate) fqn: String,
    pub(crate) path: String,
    /// The line of its first call into the scope.
    pub(crate) line: usize,
    /// The names of what it calls.
    pub(crate) calls: BTreeSet<String>,
}

/// Answers for the source as it is now, and writes no file.
/// `None` if no map has been built; an error if the one that is there cannot be used.
pub(crate) fn neighbourhood(
    project: &Project,
    scope: &[String],
    limits: NeighbourhoodLimits,
) -> Result<Option<Neighbourhood>> {
    let place = Place::of(project);
    let open =
        || Index::open(&place, Freshness::InMemory, NO_PROGRESS)?.neighbourhood(scope, limits);
    place.exists().then(open).transpose()
}

impl Index {
    pub(crate) fn neighbourhood(
        &self,
        entries: &[String],
        limits: NeighbourhoodLimits,
    ) -> Result<Neighbourhood> {
        let (scope, files) = (Scope::new(entries)?, self.files()?);
        let inside: Vec<_> = files.iter().filter(|file| scope.contains(&file.path)).collect();
        let mut found =
            Neighbourhood { map_digest: self.totals()?.map_digest, ..Neighbourhood::default() };
        for entry in entries {
            let own = Scope::new(&[entry])?;
            found.unmapped.extend(
                (!inside.iter().any(|file| own.contains(&file.path))).then(|| entry.clone()),
            );
        }
        let mut ids = BTreeSet::new();
        for file in &inside {
            for symbol in self.targets_in(file.id, &file.path)? {
                for part in [symbol.clone()].into_iter().chain(symbol.methods()) {
                    found.symbols.push(ScopeSymbol {
                        fqn: part.label(),
                        path: file.path.clone(),
                        line: part.lines().0,
                    });
                    ids.insert(part.id());
                }
            }
            // A call through an interface comes here too.
            let links = self.links(file.id)?;
            ids.extend(links.overrides.iter().map(|link| links.text(link.overridden).to_owned()));
        }

        let mut callers: BTreeMap<(String, String), OutsideCaller> = BTreeMap::new();
        let mut calling_tests = BTreeSet::new();
        for (path, links) in self.links_by_keys(ids.iter().map(|id| KeyKind::Target.key(id)))? {
            for link in &links.calls {
                let Some(target) = links.reached(link).find(|id| ids.contains(*id)) else {
                    continue;
                };
                if is_test_path(&path) {
                    calling_tests.insert(path.clone());
                } else if !scope.contains(&path) {
                    let (fqn, line) =
                        (label_of(links.text(link.source)).to_owned(), link.site.line_start);
                    let caller = callers.entry((path.clone(), fqn.clone()));
                    let new =
                        || OutsideCaller { fqn, path: path.clone(), line, calls: BTreeSet::new() };
                    caller.or_insert_with(new).calls.insert(label_of(target).into());
                }
            }
        }
        found.callers = callers.into_values().collect();
        found.callers.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

        let names = TestNames::for_files(inside.iter().map(|file| file.path.as_str()));
        let namesakes = files.iter().map(|file| file.path.clone()).filter(|path| names.name(path));
        found.tests = crate::base::text::tidy_list(namesakes.chain(calling_tests));
        found.symbols_omitted = cut(&mut found.symbols, limits.symbols);
        found.callers_omitted = cut(&mut found.callers, limits.callers);
        found.tests_omitted = cut(&mut found.tests, limits.tests);
        Ok(found)
    }
}
