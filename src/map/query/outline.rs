//! `outline`: the signatures that the rest of the code uses most, within a budget.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;
use serde::Serialize;

use super::graph::Graph;
use super::listing::{Limits, MethodView, SymbolView};
use crate::base::error::refuse;
use crate::base::order::Order;
use crate::base::php::is_test_path;
use crate::base::scope::Scope;
use crate::base::step::Step;
use crate::map::Index;
use crate::map::model::{Symbol, Visibility};

/// Kept free for the line that says how much was left out.
const FOOTER_BYTES: usize = 48;

#[derive(Debug, Serialize)]
pub(crate) struct RankedOutline {
    pub(crate) budget: usize,
    /// The most used first.
    pub(crate) files: Vec<OutlinedFile>,
    pub(crate) signatures_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct OutlinedFile {
    pub(crate) path: String,
    /// By line.
    pub(crate) signatures: Vec<Ranked>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Ranked {
    id: String,
    signature: String,
    line: usize,
    /// How many other files use it.
    references: usize,
}

impl Ranked {
    /// Its line in the text form, by which the budget is counted.
    pub(crate) fn text(&self) -> String {
        let indent = if self.id.starts_with("method:") { "    " } else { "  " };
        format!("{indent}{} #L{}", self.signature, self.line)
    }
}

/// A signature, and for a method the position of its class among the entries.
struct Entry<'a> {
    path: &'a str,
    ranked: Ranked,
    class: Option<usize>,
    is_private: bool,
}

impl Index {
    /// `paths` are files, folders or globs; none means all.
    pub(crate) fn ranked_outline(&self, paths: &[String], budget: usize) -> Result<RankedOutline> {
        let entries = self.ranked_entries(paths)?;
        let mut order: Vec<_> = entries.iter().enumerate().collect();
        order.order_by_cached_key(|(_, entry)| {
            (is_test_path(entry.path), Reverse(entry.ranked.references), entry.is_private)
        });

        let mut room = budget.saturating_sub(FOOTER_BYTES);
        let mut taken = HashSet::new();
        let mut files: indexmap::IndexMap<&str, Vec<Ranked>> = indexmap::IndexMap::new();
        for (at, entry) in order {
            let new: Vec<_> =
                entry.class.into_iter().chain([at]).filter(|at| !taken.contains(at)).collect();
            let lines = || new.iter().filter_map(|&at| entries.get(at)).map(|entry| &entry.ranked);
            let heading = if files.contains_key(entry.path) { 0 } else { entry.path.len() + 1 };
            let cost = heading + lines().map(|line| line.text().len() + 1).sum::<usize>();
            if let Some(left) = room.checked_sub(cost) {
                room = left;
                files.entry(entry.path).or_default().extend(lines().cloned());
                taken.extend(new);
            }
        }
        let files = files.into_iter().map(|(path, mut signatures)| {
            signatures.order_by_key(|ranked| ranked.line);
            OutlinedFile { path: path.into(), signatures }
        });
        Ok(RankedOutline {
            budget,
            files: files.collect(),
            signatures_omitted: entries.len() - taken.len(),
        })
    }

    fn ranked_entries(&self, paths: &[String]) -> Result<Vec<Entry<'_>>> {
        let files = self.files()?;
        for path in paths {
            let scope = Scope::new(&[path])?;
            if !files.iter().any(|file| scope.contains(&file.path)) {
                refuse!(NotFound, "the map has no file in `{path}`"; "`{}` shows what it holds", Step::SummarizeMap);
            }
        }
        let (scope, graph) = (Scope::new(paths)?, self.graph()?);
        let outlines =
            files.iter().map(|file| self.outline(file.id)).collect::<Result<Vec<_>>>()?;
        // The files that extend a class or have it in a signature.
        let mut mentions: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (file, outline) in files.iter().zip(&outlines) {
            for symbol in outline.listed() {
                let signatures = symbol
                    .methods
                    .iter()
                    .map(|method| &method.signature)
                    .chain([&symbol.signature]);
                let classes = signatures.flat_map(|signature| signature.classes());
                for class in classes.chain(symbol.inheritance.parents().map(String::as_str)) {
                    mentions.entry(class).or_default().insert(&file.path);
                }
            }
        }
        let mut entries = Vec::new();
        for (file, outline) in files
            .iter()
            .zip(&outlines)
            .filter(|(file, _)| paths.is_empty() || scope.contains(&file.path))
        {
            for symbol in outline.listed() {
                let users = mentions.get(symbol.fqn.as_str()).cloned().unwrap_or_default();
                add_entries(&mut entries, &graph, &file.path, symbol, users);
            }
        }
        Ok(entries)
    }
}

/// A class is used by whoever uses one of its methods.
fn add_entries<'a, 'u>(
    entries: &mut Vec<Entry<'a>>,
    graph: &Graph<'u>,
    path: &'a str,
    symbol: &Symbol,
    mut users: BTreeSet<&'u str>,
) {
    let callers = |id: &str| -> BTreeSet<_> {
        graph.calls_of(id).iter().map(|edge| edge.path).filter(|user| *user != path).collect()
    };
    let class = Some(entries.len() + symbol.methods.len());
    for method in &symbol.methods {
        let id = symbol.method_id(method);
        let own = callers(&id);
        let ranked = Ranked {
            id,
            signature: MethodView::of(method).heading(),
            line: method.span.line_start,
            references: own.len(),
        };
        entries.push(Entry {
            path,
            ranked,
            class,
            is_private: method.modifiers.visibility == Visibility::Private,
        });
        users.extend(own);
    }
    users.extend(callers(&symbol.id()));
    let references = users.iter().filter(|user| **user != path).count();
    let signature = SymbolView::new(
        symbol,
        Limits { entries: 0, symbols: 0, methods: 0 },
        |_| false,
        |_| false,
    )
    .heading();
    let ranked = Ranked { id: symbol.id(), signature, line: symbol.span.line_start, references };
    entries.push(Entry { path, ranked, class: None, is_private: false });
}
