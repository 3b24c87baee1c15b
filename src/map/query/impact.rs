//! `impact`: what a change can break, and the tests that would notice.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::changes::{BranchChanges, ChangeKind, ChangedSymbol, FileChange, changed_symbols};
use super::cut;
use super::graph::{Edge, Graph, Vertex};
use crate::base::php::is_test_path;
use crate::map::Index;
use crate::map::key::KeyKind;
use crate::map::model::{Method, Outline, SymbolKind, label_of, short_name};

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
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Caller {
    pub(crate) id: String,
    /// The id of what it calls on the way to the change.
    pub(crate) calls: String,
    /// 1 for a direct caller.
    pub(crate) depth: usize,
    pub(crate) path: String,
    pub(crate) line: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TestFile {
    pub(crate) path: String,
    /// The ids of its routines that changed or reach a change.
    pub(crate) routines: BTreeSet<String>,
    /// The ids of what those call on the way.
    pub(crate) calls: BTreeSet<String>,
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
    let mut graph = if changed.is_empty() { Graph::default() } else { index.graph()? };
    let describe = |symbol: ChangedSymbol| {
        let (mut callers, tests) = index.spread(&mut graph, std::slice::from_ref(&symbol), 1)?;
        let mut tests = tests.into_keys().collect();
        let (callers_omitted, tests_omitted) = (cut(&mut callers, limit), cut(&mut tests, limit));
        Ok(ChangedMethod { symbol, callers, callers_omitted, tests, tests_omitted })
    };
    changed.into_iter().map(describe).collect()
}

impl Index {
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
        self.impact(Some(branch.base.clone()), changed, depth, limit)
    }

    /// `name` is a method, a function or a class-like.
    pub(crate) fn impact_of_symbol(
        &self,
        name: &str,
        depth: usize,
        limit: usize,
    ) -> Result<Impact> {
        let target = self.symbol(name)?;
        let (path, line) = (target.path().into(), target.lines().0);
        let named = ChangedSymbol {
            id: target.id(),
            change: ChangeKind::Named,
            path,
            line,
            is_public: true,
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
        let (mut callers, tests) = self.spread(&mut self.graph()?, &changed, depth)?;
        let (changed_omitted, callers_omitted) =
            (cut(&mut changed, limit), cut(&mut callers, limit));
        let tests = self.runnable(tests)?;
        Ok(Impact { base, changed, changed_omitted, depth, callers, callers_omitted, tests })
    }

    /// Follows the calls backwards, breadth first, as far as they go.
    fn spread(
        &self,
        graph: &mut Graph,
        changed: &[ChangedSymbol],
        max_depth: usize,
    ) -> Result<(Vec<Caller>, BTreeMap<String, TestFile>)> {
        let mut tests = BTreeMap::new();
        let mut pending: VecDeque<(Vertex, Vec<Edge>, usize)> = VecDeque::new();
        for symbol in changed {
            let vertex = graph.add(&symbol.id);
            let edges = self.first_calls(graph, symbol)?;
            pending.push_back((vertex, edges, 1));
            if is_test_path(&symbol.path) {
                TestFile::within(&mut tests, &symbol.path).routines.insert(symbol.id.clone());
            }
        }
        let mut seen: FxHashSet<_> = pending.iter().map(|(vertex, ..)| *vertex).collect();
        let mut callers = Vec::new();
        while let Some((callee, edges, depth)) = pending.pop_front() {
            for Edge { caller, path, line } in
                edges.into_iter().filter(|edge| seen.insert(edge.caller))
            {
                let (id, calls) = (graph.id(caller), graph.id(callee));
                if is_test_path(path) {
                    let test = TestFile::within(&mut tests, path);
                    test.routines.insert(id.into());
                    test.calls.insert(calls.into());
                } else if depth <= max_depth {
                    callers.push(Caller {
                        id: id.into(),
                        calls: calls.into(),
                        depth,
                        path: path.into(),
                        line,
                    });
                }
                pending.push_back((caller, graph.calls_reaching(caller), depth + 1));
            }
        }
        callers.sort_by(|a, b| (a.depth, &a.path, a.line).cmp(&(b.depth, &b.path, b.line)));
        Ok((callers, tests))
    }

    /// A change to a class or a file, such as of a constant or an import, touches all that is in it.
    fn first_calls<'a>(
        &self,
        graph: &mut Graph<'a>,
        symbol: &ChangedSymbol,
    ) -> Result<Vec<Edge<'a>>> {
        let mut whole = match self.file_at(&symbol.path)? {
            Some(file) if !symbol.id.starts_with("method:") => {
                self.targets_in(file.id, &file.path)?
            }
            _ => Vec::new(),
        };
        whole.retain(|inside| symbol.id.starts_with("file:") || inside.id() == symbol.id);
        let parts = whole.iter().flat_map(|inside| inside.methods().chain([inside.clone()]));
        let mut edges = Vec::new();
        for id in parts.map(|part| part.id()).chain([symbol.id.clone()]) {
            let vertex = graph.add(&id);
            edges.extend(
                graph.calls_reaching(vertex).into_iter().chain(graph.calls_beneath(vertex)),
            );
        }
        if symbol.change == ChangeKind::Removed {
            match label_of(&symbol.id).split_once("::") {
                Some((_, method)) => edges.extend(graph.loose_calls(method)),
                None => edges.extend(
                    graph.calls_of(&format!("function:{}", short_name(label_of(&symbol.id)))),
                ),
            }
        }
        Ok(edges)
    }

    /// The files that a test runner can be given. A base class or trait stands for its users.
    fn runnable(&self, mut tests: BTreeMap<String, TestFile>) -> Result<Vec<TestFile>> {
        let mut pending: Vec<_> = tests.keys().cloned().collect();
        let mut runnable = BTreeSet::new();
        while let Some(path) = pending.pop() {
            let Some(file) = self.file_at(&path)? else { continue };
            let outline = self.outline(file.id)?;
            let calls = tests.get(&path).map(|test| test.calls.clone()).unwrap_or_default();
            for symbol in outline.listed().filter(|symbol| !symbol.is_function()) {
                for subclass in self.declarations(KeyKind::Parent.key(&symbol.fqn))? {
                    if is_test_path(&subclass.path) && !tests.contains_key(&*subclass.path) {
                        TestFile::within(&mut tests, &subclass.path).calls.clone_from(&calls);
                        pending.push(subclass.path.to_string());
                    }
                }
            }
            if holds_tests(&path, &outline) {
                runnable.insert(path);
            }
        }
        Ok(tests.into_values().filter(|test| runnable.contains(&test.path)).collect())
    }
}

/// Not a helper, fixture or abstract base.
fn holds_tests(path: &str, outline: &Outline) -> bool {
    let is_named =
        ["test.php", "cest.php"].iter().any(|end| path.to_ascii_lowercase().ends_with(end));
    let mut classes = outline.listed().filter(|symbol| !symbol.is_function()).peekable();
    let is_test = |method: &Method| {
        method.name.starts_with("test")
            || method.attributes.iter().any(|name| short_name(name) == "Test")
    };
    let has_none = classes.peek().is_none();
    let mut concrete =
        classes.filter(|class| class.kind == SymbolKind::Class && !class.is_abstract);
    (is_named && has_none) || concrete.any(|class| is_named || class.methods.iter().any(is_test))
}

impl TestFile {
    fn within<'a>(tests: &'a mut BTreeMap<String, Self>, path: &str) -> &'a mut Self {
        let new = || Self { path: path.into(), routines: BTreeSet::new(), calls: BTreeSet::new() };
        tests.entry(path.into()).or_insert_with(new)
    }
}
