//! What the map has to say about a task's scope, unasked.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde::Serialize;

use super::cut;
use super::related::TestNames;
use super::search::words_of;
use crate::base::order::{self, Order};
use crate::base::php::is_test_path;
use crate::base::project::Project;
use crate::base::scope::Scope;
use crate::base::text::tidy_list;
use crate::map::key::KeyKind;
use crate::map::model::short_name;
use crate::map::{Freshness, Index, NO_PROGRESS, Place, label_of};

/// The tests of this many files of the scope come first.
const FIRST_FILES: usize = 5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct NeighbourhoodLimits {
    pub(crate) symbols: usize,
    pub(crate) callers: usize,
    pub(crate) tests: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Neighbourhood {
    pub(crate) map_digest: String,
    /// The most relevant to the goal first. Without one, by path and line.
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
    neighbourhood_for(project, scope, "", limits)
}

/// Like [`neighbourhood`], with what a task's `goal` speaks of first in each list.
pub(crate) fn neighbourhood_for(
    project: &Project,
    scope: &[String],
    goal: &str,
    limits: NeighbourhoodLimits,
) -> Result<Option<Neighbourhood>> {
    let place = Place::of(project);
    let open =
        || Index::open(&place, Freshness::InMemory, NO_PROGRESS)?.around(scope, goal, limits);
    place.exists().then(open).transpose()
}

/// How much a symbol has to do with a goal.
struct Relevance<'a> {
    goal: &'a str,
    words: Vec<String>,
    scope: &'a [String],
}

impl Relevance<'_> {
    /// Higher is better: a name that the goal spells out, words in common, a file named in the scope.
    fn of(&self, symbol: &ScopeSymbol) -> (bool, usize, bool, bool) {
        let (class, method) = symbol.fqn.split_once("::").unwrap_or((&symbol.fqn, ""));
        let score = |name: &str| {
            let is_spelt = name.chars().skip(1).any(char::is_uppercase)
                && self
                    .goal
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .any(|word| word == name);
            let is_shared = |own: &&String| {
                self.words.iter().any(|word| {
                    word == *own
                        || (word.len().min(own.len()) > 3
                            && (word.starts_with(*own) || own.starts_with(word)))
                })
            };
            10 * usize::from(is_spelt) + words_of(name).iter().filter(is_shared).count()
        };
        let (of_class, of_method) = (score(short_name(class)), score(method));
        // A class comes before its methods, but for those that the goal speaks of.
        let score = 2 * (of_class + of_method) + usize::from(method.is_empty() && of_class > 0);
        (!is_test_path(&symbol.path), score, self.scope.contains(&symbol.path), method.is_empty())
    }
}

impl Index {
    pub(crate) fn neighbourhood(
        &self,
        entries: &[String],
        limits: NeighbourhoodLimits,
    ) -> Result<Neighbourhood> {
        self.around(entries, "", limits)
    }

    fn around(
        &self,
        entries: &[String],
        goal: &str,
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

        let mut callers: HashMap<(String, String), OutsideCaller> = HashMap::new();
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
        found.callers = order::values(callers);
        found.callers.order_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));

        let mut subjects: Vec<_> = inside.iter().map(|file| file.path.clone()).collect();
        if !goal.is_empty() {
            let relevance = Relevance { goal, words: words_of(goal), scope: entries };
            found.symbols.order_by_cached_key(|symbol| Reverse(relevance.of(symbol)));
            subjects = tidy_list(found.symbols.iter().map(|symbol| &symbol.path).chain(&subjects));
        }
        subjects.retain(|path| !is_test_path(path));
        let (first, others) = subjects.split_at(subjects.len().min(FIRST_FILES));
        let namesakes = |subjects: &[String]| {
            let names = TestNames::for_files(subjects.iter().map(String::as_str));
            files.iter().map(|file| file.path.clone()).filter(move |path| names.name(path))
        };
        let mut tests: Vec<_> = first.chunks(1).flat_map(namesakes).collect();
        if !first.is_empty() && self.has_framework_tests()? {
            let places: Vec<_> = first.iter().map(|path| (path.as_str(), None)).collect();
            let mut reaching: Vec<_> =
                self.tests_reaching(&places)?.into_iter().flatten().collect();
            // The fewer tests reach a file, the more each of them is about it.
            reaching.order_by_key(Vec::len);
            tests.extend(reaching.into_iter().flatten());
        }
        let own_tests =
            inside.iter().map(|file| file.path.clone()).filter(|path| entries.contains(path));
        for path in tidy_list(own_tests.chain(tests).chain(namesakes(others)).chain(calling_tests))
        {
            found.tests.extend(self.holds_tests(&path)?.then_some(path));
        }

        found.symbols_omitted = cut(&mut found.symbols, limits.symbols);
        found.callers_omitted = cut(&mut found.callers, limits.callers);
        found.tests_omitted = cut(&mut found.tests, limits.tests);
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_goal_speaks_of_comes_first() {
        let goal = "Let PageRepo restore a revision";
        let scope = ["app".to_owned(), "app/Named.php".to_owned()];
        let relevance = Relevance { goal, words: words_of(goal), scope: &scope };
        let ranked = [
            (r"App\PageRepo::restoreRevision", "app/PageRepo.php"),
            (r"App\PageRepo", "app/PageRepo.php"),
            (r"App\PageRepo::move", "app/PageRepo.php"),
            (r"App\Revisions", "app/Revisions.php"),
            (r"App\Named", "app/Named.php"),
            (r"App\Access", "app/Access.php"),
            (r"App\Access::check", "app/Access.php"),
            (r"Tests\PageRepoTest", "tests/PageRepoTest.php"),
        ];
        let scores = ranked.map(|(fqn, path)| {
            relevance.of(&ScopeSymbol { fqn: fqn.into(), path: path.into(), line: 1 })
        });
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    }
}
