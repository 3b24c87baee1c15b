//! Following calls backwards, from a change to the tests that reach it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::changes::{ChangeKind, ChangedSymbol};
use super::graph::{Edge, Graph, Vertex};
use crate::base::order::Order;
use crate::base::php::is_test_path;
use crate::map::code::CallKind;
use crate::map::key::KeyKind;
use crate::map::model::{
    Method, Outline, SymbolKind, Visibility, attributes_named, label_of, short_name,
};
use crate::map::resolve::wiring::class_id;
use crate::map::routing::{EVERY_REQUEST, ROUTE};
use crate::map::{Index, frameworks};

/// A call on an unknown receiver is followed for a name that this many methods have at most.
const RARE_NAME: usize = 3;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Caller {
    pub(crate) id: String,
    /// The id of what it calls on the way to the change.
    pub(crate) calls: String,
    /// 1 for a direct caller.
    pub(crate) depth: usize,
    pub(crate) path: String,
    pub(crate) line: usize,
    /// Why this counts as a call, if it is no plain one.
    pub(crate) reason: Option<String>,
    /// Only a name suggests it.
    pub(crate) possible: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct TestFile {
    pub(crate) path: String,
    /// The ids of its routines that changed or reach a change.
    pub(crate) routines: BTreeSet<String>,
    /// The ids of what those call on the way.
    pub(crate) calls: BTreeSet<String>,
}

/// What reaches one changed symbol.
pub(super) struct Trace {
    /// Outside tests.
    pub(super) callers: Vec<Caller>,
    /// The files that a test runner can be given, by path.
    pub(super) tests: BTreeMap<String, TestFile>,
}

pub(super) struct Tracer<'a> {
    index: &'a Index,
    graph: Graph<'a>,
    /// How many methods outside tests have each name, in lower case.
    namesakes: FxHashMap<String, usize>,
    /// What [`Self::callers_of`] has found so far.
    callers: FxHashMap<Vertex, Vec<Edge<'a>>>,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(index: &'a Index) -> Result<Self> {
        let mut namesakes = FxHashMap::default();
        index.each_terms(|_, terms| {
            for (_, method) in terms.methods().filter(|_| !is_test_path(&terms.path)) {
                *namesakes.entry(method.to_ascii_lowercase()).or_default() += 1;
            }
        })?;
        Ok(Self { index, graph: index.graph()?, namesakes, callers: FxHashMap::default() })
    }

    /// Follows the calls backwards, breadth first, as far as they go.
    pub(super) fn trace(&mut self, symbol: &ChangedSymbol, max_depth: usize) -> Result<Trace> {
        let (mut tests, mut callers) = (BTreeMap::new(), Vec::new());
        let start = self.graph.add(&symbol.id);
        let mut pending = VecDeque::from([(start, self.first_calls(symbol)?, 1)]);
        let mut seen = FxHashSet::from_iter([start]);
        if is_test_path(&symbol.path) {
            TestFile::within(&mut tests, &symbol.path).routines.insert(symbol.id.clone());
        }
        while let Some((callee, mut edges, depth)) = pending.pop_front() {
            edges.order_by_key(|edge| edge.is_possible);
            for edge in edges.into_iter().filter(|edge| seen.insert(edge.caller)) {
                let (id, calls) = (self.graph.id(edge.caller), self.graph.id(callee));
                let is_in_test = is_test_path(edge.path);
                if is_in_test {
                    let test = TestFile::within(&mut tests, edge.path);
                    test.routines.insert(id.into());
                    test.calls.insert(calls.into());
                } else if depth <= max_depth {
                    callers.push(Caller {
                        id: id.into(),
                        calls: calls.into(),
                        depth,
                        path: edge.path.into(),
                        line: edge.line,
                        reason: edge.reason.map(|reason| self.graph.id(reason).into()),
                        possible: edge.is_possible,
                    });
                }
                pending.push_back((
                    edge.caller,
                    self.callers_of(edge.caller, is_in_test)?,
                    depth + 1,
                ));
            }
        }
        let mut tests = self.runnable(tests)?;
        // The class's own test may get there by a way that the map does not see.
        if let Some((class, _)) =
            label_of(&symbol.id).split_once("::").filter(|_| !tests.is_empty())
        {
            let name = format!("/{}Test.php", short_name(class));
            if let Some(edge) = self.users_of(class).iter().find(|edge| edge.path.ends_with(&name))
            {
                TestFile::within(&mut tests, edge.path);
            }
        }
        Ok(Trace { callers, tests })
    }

    /// A change to a class or a file, such as of a constant or an import, touches all that is in it.
    fn first_calls(&mut self, symbol: &ChangedSymbol) -> Result<Vec<Edge<'a>>> {
        let (index, is_file) = (self.index, symbol.id.starts_with("file:"));
        let mut whole = match index.file_at(&symbol.path)? {
            Some(file) if !symbol.id.starts_with("method:") => {
                index.targets_in(file.id, &file.path)?
            }
            _ => Vec::new(),
        };
        whole.retain(|inside| is_file || inside.id() == symbol.id);
        let parts = whole
            .iter()
            .flat_map(|inside| inside.methods().map(|own| own.id()).chain([inside.id()]));
        let mut vertices: Vec<_> =
            parts.chain([symbol.id.clone()]).map(|id| self.graph.add(&id)).collect();
        let mut edges = Vec::new();
        if is_file && whole.is_empty() && self.graph.calls_of(&symbol.id).is_empty() {
            // Of a file that is no PHP, only routes tell what depends on it.
            let declared = self.graph.declared_in(&symbol.path);
            let has_routes = |&own: &Vertex| {
                [ROUTE, EVERY_REQUEST].iter().any(|start| self.graph.id(own).starts_with(start))
            };
            if frameworks::is_plain_php(&symbol.path) || declared.iter().any(has_routes) {
                vertices.extend(declared);
            }
        }
        for class in whole.iter().filter(|inside| !inside.symbol.is_function()) {
            edges.extend(self.users_of(&class.symbol.fqn));
        }
        for vertex in vertices {
            edges.extend(self.callers_of(vertex, is_test_path(&symbol.path))?);
            edges.extend(self.graph.calls_beneath(vertex));
        }
        match label_of(&symbol.id).split_once("::") {
            _ if symbol.change != ChangeKind::Removed => {}
            // On a class that extends one from a package, such a call is now booked on that one.
            Some((class, method)) => {
                edges.extend(self.possible_calls(class, method)?);
                let (names, class) =
                    (index.names_of(class, method)?, self.graph.add(&class_id(class)));
                let is_named = |edge: &&Edge| {
                    let own = edge.name.map_or("", |name| self.graph.id(name));
                    names.iter().any(|(_, name)| name.eq_ignore_ascii_case(own))
                };
                edges.extend(self.graph.used.get(&class).into_iter().flatten().filter(is_named));
            }
            None => edges.extend(
                self.graph.calls_of(&format!("function:{}", short_name(label_of(&symbol.id)))),
            ),
        }
        Ok(edges)
    }

    /// The calls of a vertex. Where code outside tests has none, whatever may be behind it.
    fn callers_of(&mut self, vertex: Vertex, is_in_test: bool) -> Result<Vec<Edge<'a>>> {
        if let Some(known) = self.callers.get(&vertex) {
            return Ok(known.clone());
        }
        let id = self.graph.id(vertex).to_owned();
        // What a test overrides runs for that test alone, not for all that share its base class.
        let mut edges = if is_in_test {
            self.graph.calls_of(&id).to_vec()
        } else {
            self.graph.calls_reaching(vertex)
        };
        let is_called = edges.iter().any(|edge| is_in_test || !is_test_path(edge.path));
        if id.starts_with("class:") {
            edges.extend(self.graph.subclasses.get(&vertex).into_iter().flatten());
            let named = self.graph.named.get(&vertex).into_iter().flatten();
            edges.extend(named.filter(|edge| !is_called || is_test_path(edge.path)));
            edges.extend(self.graph.used.get(&vertex).into_iter().flatten().filter(|_| !is_called));
        } else if let Some(function) = id.strip_prefix("function:") {
            edges.extend(self.graph.strings_naming(short_name(function)));
        } else if let Some(method) = id.strip_prefix("method:").and_then(|own| own.split_once("::"))
        {
            let guesses = self.guesses(&id, method, is_called, is_in_test)?;
            // A method's own test says enough about the other tests that use its class.
            let has_own_test = !is_called && !edges.is_empty();
            let is_new =
                |edge: &Edge| !(has_own_test && is_test_path(edge.path) && edge.reason.is_some());
            edges.extend(guesses.into_iter().filter(is_new));
        }
        Ok(self.callers.entry(vertex).or_insert(edges).clone())
    }

    /// What may call a method although nothing proves it, and is likely enough to be followed.
    fn guesses(
        &mut self,
        id: &str,
        (class, method): (&str, &str),
        is_called: bool,
        is_in_test: bool,
    ) -> Result<Vec<Edge<'a>>> {
        let Some(declared) = self.index.declared_as(id)?.into_iter().next() else {
            return Ok(Vec::new());
        };
        let visibility = declared.method().map(|own| own.modifiers.visibility).unwrap_or_default();
        let may_be_implicit = !is_called
            && !is_in_test
            && (method.starts_with("__")
                || (visibility != Visibility::Private
                    && self.index.outside_ancestor(class)?.is_some()));
        // A name of one word, such as `merge`, is as likely to be that of a package's method.
        let is_distinct = method.contains(|c: char| c.is_uppercase() || c == '_');
        let is_rare = self
            .namesakes
            .get(&method.to_ascii_lowercase())
            .is_none_or(|&count| count <= RARE_NAME);
        let follows_name =
            if is_called { is_distinct && is_rare } else { is_distinct || !may_be_implicit };
        let mut guesses = self.possible_calls(class, method)?;
        guesses.retain(|edge| {
            let is_in_reach = match visibility {
                _ if is_in_test => is_test_path(edge.path),
                Visibility::Public => true,
                Visibility::Protected => {
                    edge.path == declared.path() || edge.kind == CallKind::Property
                }
                Visibility::Private => edge.path == declared.path(),
            };
            is_in_reach && (follows_name || edge.reason.is_some())
        });
        if !is_called {
            let computed = self.users_of(class).into_iter();
            guesses.extend(computed.filter(|edge| edge.kind == CallKind::DynamicMethod));
        }
        if may_be_implicit
            && (method.starts_with("__") || guesses.iter().all(|edge| is_test_path(edge.path)))
        {
            guesses.extend(self.users_of(class));
        }
        Ok(guesses)
    }

    fn possible_calls(&self, class: &str, method: &str) -> Result<Vec<Edge<'a>>> {
        let names = self.index.names_of(class, method)?;
        let loose = names.iter().flat_map(|(kind, name)| self.graph.loose_calls(*kind, name));
        Ok(loose.chain(self.graph.strings_naming(method)).collect())
    }

    /// PHP or a package may call a method of the class wherever the class is in use.
    fn users_of(&mut self, class: &str) -> Vec<Edge<'a>> {
        let (id, reason) = (class_id(class), Some(self.graph.add("it uses the class")));
        let vertex = self.graph.add(&id);
        let Graph { named, used, subclasses, .. } = &self.graph;
        let others =
            [named, used, subclasses].into_iter().filter_map(|edges| edges.get(&vertex)).flatten();
        let users = self.graph.calls_of(&id).iter().chain(others);
        users.map(|edge| Edge { reason: edge.reason.or(reason), ..edge.possibly() }).collect()
    }

    /// A base class or trait stands for its users, if what was reached runs without their asking.
    fn runnable(
        &self,
        mut tests: BTreeMap<String, TestFile>,
    ) -> Result<BTreeMap<String, TestFile>> {
        let runs_unasked = |id: &String| {
            let name = id.rsplit("::").next().unwrap_or_default();
            let is_hook =
                ["setUp", "tearDown", "_before", "_after"].iter().any(|own| name.starts_with(own));
            is_hook
                || (self.graph.calls_of(id).is_empty()
                    && self.graph.loose_calls(CallKind::Method, name).next().is_none())
        };
        let shared = tests.values().filter(|test| test.routines.iter().any(runs_unasked));
        let mut pending: Vec<_> =
            shared.map(|test| (test.path.clone(), test.calls.clone())).collect();
        let mut seen: BTreeSet<_> = pending.iter().map(|(path, _)| path.clone()).collect();
        while let Some((path, calls)) = pending.pop() {
            let Some(file) = self.index.file_at(&path)? else { continue };
            let mut users = Vec::new();
            for symbol in
                self.index.outline(file.id)?.listed().filter(|symbol| !symbol.is_function())
            {
                let subclasses = self.index.declarations(KeyKind::Parent.key(&symbol.fqn))?;
                users.extend(subclasses.iter().map(|own| own.path.to_string()));
            }
            let is_top_level =
                tests.get(&path).is_some_and(|own| own.routines.contains(&format!("file:{path}")));
            if let Some((folder, "Pest.php" | "bootstrap.php")) =
                path.rsplit_once('/').filter(|_| is_top_level)
            {
                let all = self.index.files()?.iter().map(|file| &file.path);
                users.extend(all.filter(|own| crate::base::scope::is_within(own, folder)).cloned());
            }
            for user in
                users.into_iter().filter(|user| is_test_path(user) && seen.insert(user.clone()))
            {
                TestFile::within(&mut tests, &user).calls.extend(calls.iter().cloned());
                pending.push((user, calls.clone()));
            }
        }
        let mut runnable = BTreeMap::new();
        for (path, test) in tests {
            if self.index.holds_tests(&path)? {
                runnable.insert(path, test);
            }
        }
        Ok(runnable)
    }
}

impl Index {
    /// Whether any test requests a route, fires a hook or the like. If none does, the direct
    /// callers tell a method's tests well enough, and the whole graph need not be loaded.
    pub(super) fn has_framework_tests(&self) -> Result<bool> {
        let key = KeyKind::FrameworkInTest.key("").short();
        for file in self.files_by_keys(|keys| keys.has(key))? {
            let path = self.row(file)?.path;
            if holds_tests(&path, &self.outline(file)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a test runner can be given the file: it is no helper, fixture or abstract base.
    pub(super) fn holds_tests(&self, path: &str) -> Result<bool> {
        let file =
            self.file_at(path)?.filter(|_| is_test_path(path) && frameworks::is_plain_php(path));
        Ok(file
            .map(|file| self.outline(file.id))
            .transpose()?
            .is_some_and(|own| holds_tests(path, &own)))
    }
}

fn holds_tests(path: &str, outline: &Outline) -> bool {
    let is_named =
        ["test.php", "cest.php"].iter().any(|end| path.to_ascii_lowercase().ends_with(end));
    let mut classes = outline.listed().filter(|symbol| !symbol.is_function()).peekable();
    let is_test = |method: &Method| {
        method.name.starts_with("test")
            || attributes_named(&method.attributes, "Test").next().is_some()
    };
    let has_none = classes.peek().is_none();
    let mut concrete =
        classes.filter(|class| class.kind == SymbolKind::Class && !class.is_abstract);
    (is_named && has_none) || concrete.any(|class| is_named || class.methods.iter().any(is_test))
}

impl TestFile {
    pub(super) fn within<'a>(tests: &'a mut BTreeMap<String, Self>, path: &str) -> &'a mut Self {
        let new = || Self { path: path.into(), routines: BTreeSet::new(), calls: BTreeSet::new() };
        tests.entry(path.into()).or_insert_with(new)
    }
}
