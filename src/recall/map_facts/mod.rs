//! What the map adds to a briefing. It is gathered first, so that no index is open during a write.

mod context;
mod focus;
mod page;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub(crate) use self::context::EditContext;
pub(super) use self::context::SourceSlice;
pub(super) use self::page::{add_context, add_leads, add_navigation};
use super::facts::{Fact, Payload, Provider, ProviderManifest};
use super::stored_path;
use super::verification::Quiz;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::{digest, text};
use crate::map::{self, Index, Neighbourhood, NeighbourhoodLimits, Place};

/// About 8 KB of a briefing.
const LIMITS: NeighbourhoodLimits = NeighbourhoodLimits { symbols: 40, callers: 15, tests: 10 };
const AUTHORITY: &str = "derived_navigation";

/// What to ask of a map.
#[derive(Debug, Default)]
pub(crate) struct MapQuery<'a> {
    pub(crate) targets: &'a [String],
    /// With any, a target's context is only the lines around them.
    pub(crate) focus: &'a [String],
    /// The files, folders and globs whose neighbourhood is wanted.
    pub(crate) files: &'a [String],
    /// The words to search for, and the most results.
    pub(crate) search: Option<(&'a str, usize)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MapFacts {
    index: String,
    facts: Vec<Fact>,
    /// Only where there is exactly one target.
    quiz: Option<Quiz>,
    /// What the focus left out.
    pub(super) warnings: Vec<String>,
}

/// What lies in a task's scope, and around it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Navigation {
    map_digest: String,
    symbols: Vec<CodeLocation>,
    symbols_omitted: usize,
    callers: Vec<CodeLocation>,
    callers_omitted: usize,
    tests: Vec<String>,
    tests_omitted: usize,
    /// The scope entries that cover no indexed file.
    unmapped: Vec<String>,
}

/// A named place in the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CodeLocation {
    fqn: String,
    path: String,
    line_start: usize,
    /// Of a caller: what it calls in the scope.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SearchResults {
    query: String,
    /// The best first.
    results: Vec<CodeLocation>,
}

impl MapFacts {
    /// `index` is the map at `place`. Fails for a target that it cannot resolve.
    pub(crate) fn gather(
        project: &Project,
        place: &Place,
        index: &Index,
        query: &MapQuery<'_>,
    ) -> Result<Self> {
        let mut found = Self::of(project, place);
        let root = stored_path(project, &place.root);
        let targets = query.targets.iter().map(|typed| Ok((index.target(typed)?, typed)));
        let mut targets = targets.collect::<Result<Vec<_>>>()?;
        targets.order_by_cached_key(|(target, _)| target.id());
        targets.dedup_by_key(|(target, _)| target.id());
        for (target, typed) in &targets {
            let mut context = EditContext::of(index, typed, query.focus, &mut found.warnings)?;
            context.root.clone_from(&root);
            if targets.len() == 1 {
                let quiz = Quiz::on(index, target, &context)?;
                context.hide(&quiz);
                found.quiz = Some(quiz);
            }
            let (id, files) = (format!("map.edit.{}", target.id()), context.files_to_change());
            found.add(id, files, Payload::EditContext(Box::new(context)));
        }
        if !query.files.is_empty() {
            found.add_navigation(query.files, index.neighbourhood(query.files, LIMITS)?);
        }
        if let Some((words, limit)) = query.search.filter(|(words, _)| !words.trim().is_empty()) {
            let hits = index.search(words, limit, false)?.results.into_iter();
            let results = hits.map(|hit| {
                CodeLocation::new(map::label_of(&hit.symbol_id), hit.file_path, hit.start_line)
            });
            let leads = SearchResults { query: words.into(), results: results.collect() };
            found.add("map.search".into(), Vec::new(), Payload::SearchCandidates(leads));
        }
        Ok(found)
    }

    /// The neighbourhood of `files` in the project's own map; `None` if it has none.
    pub(super) fn around(project: &Project, files: &[String]) -> Option<Self> {
        let mut found = Self::of(project, &Place::of(project));
        match map::neighbourhood(project, files, LIMITS).transpose()? {
            Ok(neighbourhood) => found.add_navigation(files, neighbourhood),
            Err(error) => {
                let status = Payload::NavigationStatus { problem: project.describe(&error) };
                found.add("map.status".into(), files.to_vec(), status);
            }
        }
        Some(found)
    }

    /// Each target's fact, and the files that an edit of it may reach.
    pub(super) fn derived(&self) -> impl Iterator<Item = (&String, &[String])> {
        let contexts = self.facts.iter().filter(|f| matches!(f.payload, Payload::EditContext(_)));
        contexts.map(|fact| (&fact.id, &fact.scope[..]))
    }

    /// The one target's context, and the questions on it.
    pub(super) fn subject(&self) -> Option<(&EditContext, &Quiz)> {
        let context = self.facts.iter().find_map(|fact| match &fact.payload {
            Payload::EditContext(context) => Some(&**context),
            _ => None,
        });
        context.zip(self.quiz.as_ref())
    }

    pub(super) fn provider(&self) -> Result<Provider> {
        Ok(Provider {
            manifest: ProviderManifest::optional("agent-map", &[&self.index]),
            source_digest: digest::of_json(&json!({"facts": self.facts}))?,
            facts: self.facts.clone(),
        })
    }

    fn of(project: &Project, place: &Place) -> Self {
        Self { index: stored_path(project, &place.header), ..Self::default() }
    }

    fn add(&mut self, id: String, scope: Vec<String>, payload: Payload) {
        self.facts.push(Fact { scope, ..Fact::new(id, AUTHORITY, &self.index, payload) });
    }

    fn add_navigation(&mut self, files: &[String], found: Neighbourhood) {
        let symbols = found.symbols.into_iter().map(|s| CodeLocation::new(&s.fqn, s.path, s.line));
        let callers = found.callers.into_iter().map(|caller| CodeLocation {
            calls: caller.calls.into_iter().collect(),
            ..CodeLocation::new(&caller.fqn, caller.path, caller.line)
        });
        let navigation = Navigation {
            map_digest: found.map_digest,
            symbols: symbols.collect(),
            symbols_omitted: found.symbols_omitted,
            callers: callers.collect(),
            callers_omitted: found.callers_omitted,
            tests: found.tests,
            tests_omitted: found.tests_omitted,
            unmapped: found.unmapped,
        };
        self.add("map.navigation".into(), text::tidy_list(files), Payload::Navigation(navigation));
    }
}

impl CodeLocation {
    fn new(fqn: &str, path: String, line_start: usize) -> Self {
        Self { fqn: fqn.into(), path, line_start, calls: Vec::new() }
    }
}
