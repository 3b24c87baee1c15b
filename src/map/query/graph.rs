//! The whole call graph in memory, backwards, for questions that follow it far.

use anyhow::Result;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::requests::Router;
use super::routes::Served;
use crate::base::order::Order;
use crate::map::Index;
use crate::map::code::CallKind;
use crate::map::links::{Links, Mentioned, TextId, UNRESOLVED_CALL, is_code, name_in};
use crate::map::literal::{ANY, fits};
use crate::map::resolve::wiring::class_id;
use crate::map::routing::{CLICK, EVERY_REQUEST, MIDDLEWARE, REQUEST, ROUTE, ROUTE_NAME, SUBMIT};

/// A position among the graph's ids and other texts.
pub(super) type Vertex = usize;
type Edges<'a, K = Vertex> = FxHashMap<K, Vec<Edge<'a>>>;

#[derive(Default)]
pub(super) struct Graph<'a> {
    texts: IndexSet<String, FxBuildHasher>,
    incoming: Edges<'a>,
    /// Calls whose receiver is unknown, by their name in lower case.
    unresolved: Edges<'a, String>,
    /// Strings, by the name in them in lower case.
    quoted: Edges<'a, String>,
    /// By a class's id: where it is named, the calls on its objects, and its subclasses.
    pub(super) named: Edges<'a>,
    pub(super) used: Edges<'a>,
    pub(super) subclasses: Edges<'a>,
    overridden: FxHashMap<Vertex, Vec<Vertex>>,
    overriding: FxHashMap<Vertex, Vec<Vertex>>,
    /// The ids that are not of code and that a file's links start from, by the file's path.
    declared: FxHashMap<&'a str, FxHashSet<Vertex>>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub(super) caller: Vertex,
    pub(super) path: &'a str,
    pub(super) line: usize,
    pub(super) kind: CallKind,
    /// The name in the call.
    pub(super) name: Option<Vertex>,
    pub(super) reason: Option<Vertex>,
    pub(super) is_possible: bool,
}

impl Index {
    pub(super) fn graph(&self) -> Result<Graph<'_>> {
        let (mut graph, routes) = (Graph::default(), self.served_routes()?);
        let mut by_file: FxHashMap<&str, Vec<&Served>> = FxHashMap::default();
        for served in &routes {
            by_file.entry(&served.file).or_default().push(served);
        }
        for file in self.files()? {
            let own = by_file.get(file.path.as_str()).map_or(&[][..], Vec::as_slice);
            graph.add_file(&file.path, &self.links(file.id)?, own);
        }
        graph.join_patterns();
        let mut paths = Vec::new();
        for served in &routes {
            paths.push(self.file_at(&served.file)?.map_or("", |file| &file.path));
        }
        graph.join_routes(&routes, &paths);
        Ok(graph)
    }
}

impl<'a> Graph<'a> {
    fn add_file(&mut self, path: &'a str, links: &Links, routes: &[&Served]) {
        let vertices: Vec<_> = links.texts.iter().map(|text| self.add(text)).collect();
        let vertex = |text: TextId| vertices.get(text.0).copied().unwrap_or_default();
        let mut served: FxHashMap<&str, Vec<Vertex>> = FxHashMap::default();
        let mut receivers: FxHashMap<TextId, Vec<Vertex>> = FxHashMap::default();
        for own in routes {
            served.entry(&own.local_id).or_default().push(self.add(&own.route.id()));
        }
        for link in &links.calls {
            let (source, own) = (links.text(link.source), [vertex(link.source)]);
            let callers = source.starts_with(ROUTE).then(|| served.get(source)).flatten();
            for &caller in callers.map_or(&own[..], Vec::as_slice) {
                if !is_code(source) {
                    self.declared.entry(path).or_default().insert(caller);
                }
                let (name, reason) = (Some(vertex(link.name)), link.reason.map(vertex));
                let (line, kind, is_possible) = (link.site.line_start, link.kind, link.is_possible);
                let edge = Edge { caller, path, line, kind, name, reason, is_possible };
                for &target in link.targets.iter().chain(&link.constructors) {
                    if links.text(target) == UNRESOLVED_CALL {
                        let name = links.text(link.name).to_ascii_lowercase();
                        self.unresolved
                            .entry(name)
                            .or_default()
                            .push(Edge { is_possible: true, ..edge });
                    } else {
                        self.incoming.entry(vertex(target)).or_default().push(edge);
                    }
                }
                if let Some(receiver) = link.receiver {
                    let classes = || {
                        links
                            .text(receiver)
                            .split('|')
                            .map(|own| self.add(&class_id(own)))
                            .collect()
                    };
                    for &class in &*receivers.entry(receiver).or_insert_with(classes) {
                        self.used.entry(class).or_default().push(edge);
                    }
                }
            }
        }
        // What a file imports may be any route.
        if links.imports.iter().any(|import| !import.is_default) {
            let every = self.add(EVERY_REQUEST);
            self.declared.entry(path).or_default().insert(every);
        }
        for link in &links.overrides {
            let (method, overridden) = (vertex(link.method), vertex(link.overridden));
            self.overridden.entry(method).or_default().push(overridden);
            self.overriding.entry(overridden).or_default().push(method);
        }
        let mut edges = |mentions: &'_ [Mentioned], reason: &str| {
            let reason = Some(self.add(reason));
            let edge = |own: &Mentioned| {
                (
                    own.name,
                    Edge {
                        is_possible: true,
                        ..Edge::new(vertex(own.source), path, own.line, reason)
                    },
                )
            };
            mentions.iter().map(edge).collect::<Vec<_>>()
        };
        let named = edges(&links.named_classes, "it names the class");
        let parents = edges(&links.parents, "it inherits from the class");
        for (name, edge) in edges(&links.quoted_names, "a string holds its name") {
            let name = name_in(links.text(name)).to_ascii_lowercase();
            self.quoted.entry(name).or_default().push(edge);
        }
        for (mentions, edges) in [(named, &mut self.named), (parents, &mut self.subclasses)] {
            for (class, edge) in mentions {
                edges.entry(vertex(class)).or_default().push(edge);
            }
        }
    }

    /// Lets an id with `*` in it meet each id of its kind that it stands for.
    fn join_patterns(&mut self) {
        let sources: FxHashSet<_> = self.declared.values().flatten().copied().collect();
        let is_name = |id: &str| !is_code(id) && !id.starts_with(REQUEST) && id.contains(':');
        let mut names: Vec<_> =
            self.texts.iter().enumerate().filter(|(_, id)| is_name(id)).collect();
        names.order_by_key(|&(_, id)| id);
        let mut joined = Vec::new();
        for &(pattern, text) in names.iter().filter(|(_, id)| id.contains(ANY)) {
            let start = text.split(ANY).next().unwrap_or_default();
            let alike = names.iter().skip(names.partition_point(|(_, id)| id.as_str() < start));
            let alike = alike.take_while(|(_, id)| id.starts_with(start));
            for &(other, _) in alike.filter(|&&(other, id)| other != pattern && fits(text, id)) {
                for (to, from) in [(other, pattern), (pattern, other)] {
                    if sources.contains(&to) {
                        joined.push((to, self.incoming.get(&from).cloned().unwrap_or_default()));
                    }
                }
            }
        }
        for (to, edges) in joined {
            self.incoming.entry(to).or_default().extend(edges.into_iter().map(Edge::possibly));
        }
    }

    /// Leads the tests' requests to the routes, and the routes to what runs before each.
    fn join_routes(&mut self, routes: &[Served], paths: &[&'a str]) {
        let vertices: Vec<_> = routes.iter().map(|own| self.add(&own.route.id())).collect();
        let matcher = Router::new(routes.iter().map(|own| &own.route));
        let mut requests: Vec<(usize, Edge)> = Vec::new();
        for (vertex, id) in self.texts.iter().enumerate().filter(|_| !routes.is_empty()) {
            let edges = self.incoming.get(&vertex).map_or(&[][..], Vec::as_slice);
            let reached = if let Some(request) = id.strip_prefix(REQUEST) {
                matcher.best_for(request, edges.iter().any(|edge| edge.is_possible))
            } else if let Some(name) = id.strip_prefix(ROUTE_NAME) {
                let is_named =
                    |own: &Served| own.route.name.as_ref().is_some_and(|own| fits(name, own));
                (0..routes.len()).filter(|&at| routes.get(at).is_some_and(is_named)).collect()
            } else {
                continue;
            };
            requests.extend(
                reached.into_iter().flat_map(|at| edges.iter().map(move |edge| (at, *edge))),
            );
        }
        requests.extend(self.further_requests(routes, &requests));
        for (at, edge) in requests {
            self.incoming
                .entry(vertices.get(at).copied().unwrap_or_default())
                .or_default()
                .push(edge);
        }
        let reason = Some(self.add("it runs before the route's action"));
        for ((served, caller), path) in routes.iter().zip(vertices).zip(paths) {
            let aliases = served.route.middleware.iter().filter_map(|own| own.split(':').next());
            for id in
                aliases.map(|alias| [MIDDLEWARE, alias].concat()).chain([EVERY_REQUEST.into()])
            {
                let before = self.add(&id);
                self.incoming.entry(before).or_default().push(Edge::new(
                    caller,
                    path,
                    served.route.line,
                    reason,
                ));
            }
        }
    }

    /// A page's forms and links are taken to lead to the other actions of its controller.
    fn further_requests(
        &self,
        routes: &[Served],
        requests: &[(usize, Edge<'a>)],
    ) -> Vec<(usize, Edge<'a>)> {
        let controller = |at: usize| Some(routes.get(at)?.route.action.split_once("::")?.0);
        let mut further = Vec::new();
        for (id, is_link) in [(SUBMIT, false), (CLICK, true)] {
            for edge in self.calls_of(id) {
                let own = requests.iter().filter(|(_, request)| request.caller == edge.caller);
                let visited: FxHashSet<_> = own.filter_map(|&(at, _)| controller(at)).collect();
                for (at, Served { route, .. }) in routes.iter().enumerate() {
                    let takes_get =
                        route.methods.is_empty() || route.methods.iter().any(|own| own == "GET");
                    if takes_get == is_link
                        && controller(at).is_some_and(|own| visited.contains(own))
                    {
                        further.push((at, *edge));
                    }
                }
            }
        }
        further
    }

    pub(super) fn add(&mut self, text: &str) -> Vertex {
        self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0)
    }

    pub(super) fn id(&self, vertex: Vertex) -> &str {
        self.texts.get_index(vertex).map_or("", String::as_str)
    }

    /// The calls that name exactly this id.
    pub(super) fn calls_of(&self, id: &str) -> &[Edge<'a>] {
        self.texts
            .get_index_of(id)
            .and_then(|vertex| self.incoming.get(&vertex))
            .map_or(&[], Vec::as_slice)
    }

    /// The calls that can run `vertex`: its own, and those of the methods that it overrides.
    pub(super) fn calls_reaching(&self, vertex: Vertex) -> Vec<Edge<'a>> {
        self.calls_along(vertex, &self.overridden)
    }

    /// The calls of the methods that override `vertex`, and its own.
    pub(super) fn calls_beneath(&self, vertex: Vertex) -> Vec<Edge<'a>> {
        self.calls_along(vertex, &self.overriding)
    }

    /// The calls of this kind and name that lead nowhere, as those of a removed method do.
    pub(super) fn loose_calls(&self, kind: CallKind, name: &str) -> impl Iterator<Item = Edge<'a>> {
        let calls = self.unresolved.get(&name.to_ascii_lowercase()).into_iter().flatten();
        calls.filter(move |edge| edge.kind.may_be(kind)).copied()
    }

    pub(super) fn strings_naming(&self, name: &str) -> impl Iterator<Item = Edge<'a>> {
        self.quoted.get(&name.to_ascii_lowercase()).into_iter().flatten().copied()
    }

    /// The routes, hooks and other names that a file gives something to run.
    pub(super) fn declared_in(&self, path: &str) -> Vec<Vertex> {
        let mut declared: Vec<_> = self.declared.get(path).into_iter().flatten().copied().collect();
        declared.order();
        declared
    }

    fn calls_along(&self, vertex: Vertex, steps: &FxHashMap<Vertex, Vec<Vertex>>) -> Vec<Edge<'a>> {
        let (mut pending, mut seen, mut edges) = (vec![vertex], FxHashSet::default(), Vec::new());
        while let Some(vertex) = pending.pop() {
            if seen.insert(vertex) {
                edges.extend(self.incoming.get(&vertex).into_iter().flatten());
                pending.extend(steps.get(&vertex).into_iter().flatten());
            }
        }
        edges
    }
}

impl<'a> Edge<'a> {
    fn new(caller: Vertex, path: &'a str, line: usize, reason: Option<Vertex>) -> Self {
        Self {
            caller,
            path,
            line,
            kind: CallKind::Framework,
            name: None,
            reason,
            is_possible: false,
        }
    }

    pub(super) fn possibly(self) -> Self {
        Self { is_possible: true, ..self }
    }
}
