//! The whole call graph in memory, backwards, for questions that follow it far.

use anyhow::Result;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::map::Index;
use crate::map::links::UNRESOLVED_CALL;

/// A position among the graph's ids.
pub(super) type Vertex = usize;

#[derive(Default)]
pub(super) struct Graph<'a> {
    ids: IndexSet<String, FxBuildHasher>,
    incoming: FxHashMap<Vertex, Vec<Edge<'a>>>,
    /// Calls whose receiver is unknown, by their name in lower case.
    unresolved: FxHashMap<String, Vec<Edge<'a>>>,
    overridden: FxHashMap<Vertex, Vec<Vertex>>,
    overriding: FxHashMap<Vertex, Vec<Vertex>>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge<'a> {
    pub(super) caller: Vertex,
    pub(super) path: &'a str,
    pub(super) line: usize,
}

impl Index {
    pub(super) fn graph(&self) -> Result<Graph<'_>> {
        let mut graph = Graph::default();
        for file in self.files()? {
            let links = self.links(file.id)?;
            let vertices: Vec<_> = links.texts.iter().map(|text| graph.add(text)).collect();
            let vertex =
                |text: crate::map::links::TextId| vertices.get(text.0).copied().unwrap_or_default();
            for link in &links.calls {
                let edge = Edge {
                    caller: vertex(link.source),
                    path: &file.path,
                    line: link.site.line_start,
                };
                for &target in link.targets.iter().chain(&link.constructors) {
                    if links.text(target) == UNRESOLVED_CALL {
                        graph
                            .unresolved
                            .entry(links.text(link.name).to_ascii_lowercase())
                            .or_default()
                            .push(edge);
                    } else {
                        graph.incoming.entry(vertex(target)).or_default().push(edge);
                    }
                }
            }
            for link in &links.overrides {
                graph
                    .overridden
                    .entry(vertex(link.method))
                    .or_default()
                    .push(vertex(link.overridden));
                graph
                    .overriding
                    .entry(vertex(link.overridden))
                    .or_default()
                    .push(vertex(link.method));
            }
        }
        Ok(graph)
    }
}

impl<'a> Graph<'a> {
    pub(super) fn add(&mut self, id: &str) -> Vertex {
        self.ids.get_index_of(id).unwrap_or_else(|| self.ids.insert_full(id.into()).0)
    }

    pub(super) fn id(&self, vertex: Vertex) -> &str {
        self.ids.get_index(vertex).map_or("", String::as_str)
    }

    /// The calls that name exactly this id.
    pub(super) fn calls_of(&self, id: &str) -> &[Edge<'a>] {
        self.ids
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

    /// The calls of this name that lead nowhere, as those of a removed method do.
    pub(super) fn loose_calls(&self, name: &str) -> &[Edge<'a>] {
        self.unresolved.get(&name.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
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
