//! `impact`: what a change can break, and the tests that would notice.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Serialize;

use super::changes::{BranchChanges, ChangeKind, ChangedSymbol, FileChange, changed_symbols};
use super::cut;
use super::trace::{Caller, TestFile, Trace, Tracer};
use crate::base::order::Order;
use crate::base::php::is_test_path;
use crate::map::Index;
use crate::map::model::label_of;

#[derive(Debug, Serialize)]
pub(crate) struct Impact {
    /// `None` if a symbol was named.
    pub(crate) base: Option<String>,
    pub(crate) changed: Vec<ChangedSymbol>,
    pub(crate) changed_omitted: usize,
    pub(crate) depth: usize,
    /// Outside tests, by depth, path and line.
    pub(crate) callers: Vec<Caller>,
    pub(crate) callers_omitted: usize,
    /// All of them, at any depth, by path.
    pub(crate) tests: Vec<TestFile>,
    /// The changed symbols and files from which no test was found. Any test may depend on them.
    pub(crate) untraced: Vec<String>,
    /// What to run: the files in `tests`, or all test folders if anything is untraced.
    pub(crate) paths: Vec<String>,
}

/// A public method outside the tests that a change added, altered or removed.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct ChangedMethod {
    #[serde(flatten)]
    pub(crate) symbol: ChangedSymbol,
    /// The direct ones outside tests, by path and line.
    pub(crate) callers: Vec<Caller>,
    pub(crate) callers_omitted: usize,
    /// The paths of the tests that reach it, at any depth.
    pub(crate) tests: Vec<String>,
    pub(crate) tests_omitted: usize,
}

/// For a review. `index` must show the source after the change; each list holds `limit` at most.
pub(crate) fn changed_methods(
    index: &Index,
    files: &[FileChange],
    limit: usize,
) -> Result<Vec<ChangedMethod>> {
    let mut changed = changed_symbols(files)?;
    changed.retain(|symbol| {
        symbol.is_public && symbol.id.starts_with("method:") && !is_test_path(&symbol.path)
    });
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let mut tracer = Tracer::new(index)?;
    let describe = |symbol: ChangedSymbol| {
        let Trace { mut callers, tests } = tracer.trace(&symbol, 1)?;
        // A guess is worth a reviewer's time only where the method's name or signature has changed.
        callers.retain(|caller| {
            !caller.possible || matches!(symbol.change, ChangeKind::Removed | ChangeKind::Signature)
        });
        callers.order_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        let mut tests = tests.into_keys().collect();
        let (callers_omitted, tests_omitted) = (cut(&mut callers, limit), cut(&mut tests, limit));
        Ok(ChangedMethod { symbol, callers, callers_omitted, tests, tests_omitted })
    };
    changed.into_iter().map(describe).collect()
}

impl Index {
    /// For each place, the test files that reach it, or `None` where the map cannot tell.
    ///
    /// A place is a file, or the method or function around one of its lines. The lists may lack a
    /// test that gets there in a way that the map does not follow.
    pub(crate) fn tests_reaching(
        &self,
        places: &[(&str, Option<usize>)],
    ) -> Result<Vec<Option<Vec<String>>>> {
        let mut tracer = Tracer::new(self)?;
        let tests = |&(path, line): &(&str, Option<usize>)| {
            let Some(file) = self.file_at(path)? else { return Ok(None) };
            let symbols = self.targets_in(file.id, path)?;
            let mut parts =
                symbols.iter().flat_map(|symbol| symbol.methods().chain([symbol.clone()]));
            let around = parts.find(|own| {
                line.is_some_and(|line| (own.lines().0..=own.lines().1).contains(&line))
            });
            let id = around.map_or_else(|| format!("file:{path}"), |own| own.id());
            let tests = tracer.trace(&ChangedSymbol::named(id, path, line.unwrap_or(1)), 0)?.tests;
            Ok((!tests.is_empty()).then(|| tests.into_keys().collect()))
        };
        places.iter().map(tests).collect()
    }

    pub(crate) fn impact_of_changes(
        &self,
        branch: &BranchChanges,
        depth: usize,
        limit: usize,
    ) -> Result<Impact> {
        let mut changed = changed_symbols(&branch.files)?;
        // The code around a file's symbols is mostly imports, which say nothing by themselves.
        let with_symbols: BTreeSet<_> =
            changed.iter().filter(|s| !s.id.starts_with("file:")).map(|s| s.path.clone()).collect();
        changed.retain(|symbol| {
            !symbol.id.starts_with("file:") || !with_symbols.contains(&symbol.path)
        });
        changed.extend(branch.settings.iter().map(|path| ChangedSymbol {
            change: ChangeKind::Body,
            ..ChangedSymbol::named(format!("file:{path}"), path, 1)
        }));
        self.impact(Some(branch.base.clone()), changed, depth, limit)
    }

    /// `name` is a method, a function, a class-like, or the path of a file from the root.
    pub(crate) fn impact_of_symbol(
        &self,
        name: &str,
        depth: usize,
        limit: usize,
    ) -> Result<Impact> {
        let named = if self.file_at(name)?.is_some() {
            ChangedSymbol::named(format!("file:{name}"), name, 1)
        } else {
            let target = self.symbol(name)?;
            ChangedSymbol::named(target.id(), target.path(), target.lines().0)
        };
        self.impact(None, vec![named], depth, limit)
    }

    fn impact(
        &self,
        base: Option<String>,
        mut changed: Vec<ChangedSymbol>,
        depth: usize,
        limit: usize,
    ) -> Result<Impact> {
        let (mut tracer, mut tests) = (Tracer::new(self)?, BTreeMap::new());
        let (mut callers, mut untraced) = (Vec::new(), Vec::new());
        for symbol in &changed {
            let trace = tracer.trace(symbol, depth)?;
            // What is gone and has no caller left, or is a test that is gone, breaks nothing.
            let is_gone = symbol.change == ChangeKind::Removed
                && !symbol.id.starts_with("file:")
                && (trace.callers.is_empty() || is_test_path(&symbol.path));
            if trace.tests.is_empty() && !is_gone {
                untraced.push(label_of(&symbol.id).to_owned());
            }
            callers.extend(trace.callers);
            for (path, own) in trace.tests {
                let test = TestFile::within(&mut tests, &path);
                test.routines.extend(own.routines);
                test.calls.extend(own.calls);
            }
        }
        callers.order_by(|a, b| {
            (a.depth, a.possible, &a.path, a.line).cmp(&(b.depth, b.possible, &b.path, b.line))
        });
        let mut seen: BTreeSet<_> = changed.iter().map(|symbol| symbol.id.clone()).collect();
        callers.retain(|caller| seen.insert(caller.id.clone()));
        let paths = if untraced.is_empty() {
            tests.keys().cloned().collect()
        } else {
            self.test_folders()?
        };
        let (changed_omitted, callers_omitted) =
            (cut(&mut changed, limit), cut(&mut callers, limit));
        let tests = tests.into_values().collect();
        Ok(Impact {
            base,
            changed,
            changed_omitted,
            depth,
            callers,
            callers_omitted,
            tests,
            untraced,
            paths,
        })
    }

    /// The outermost test folders that hold tests, and the tests that lie in none.
    fn test_folders(&self) -> Result<Vec<String>> {
        let mut folders = BTreeSet::new();
        for path in self.files()?.iter().map(|file| &file.path).filter(|path| is_test_path(path)) {
            let mut ends = path.match_indices('/').filter_map(|(end, _)| path.get(..=end));
            let folder = ends
                .find(|folder| is_test_path(folder))
                .map_or(&**path, |own| own.trim_end_matches('/'));
            if !folders.contains(folder) && self.holds_tests(path)? {
                folders.insert(folder);
            }
        }
        Ok(folders.into_iter().map(String::from).collect())
    }
}
