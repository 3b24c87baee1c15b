//! `summary` and `stats`: the map in numbers.

use std::cmp::Reverse;

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;

use crate::base::order::Order;
use crate::base::store;
use crate::map::Index;
use crate::map::model::SymbolKind;

const TOP: usize = 5;
const MAX_ENTRYPOINTS: usize = 10;

#[derive(Debug, Serialize)]
pub(crate) struct Summary {
    pub(crate) files_indexed: usize,
    pub(crate) symbols: usize,
    pub(crate) classes: usize,
    pub(crate) interfaces: usize,
    pub(crate) traits: usize,
    pub(crate) enums: usize,
    pub(crate) functions: usize,
    pub(crate) top_namespaces: Vec<NamespaceSize>,
    pub(crate) top_directories: Vec<DirectorySize>,
    pub(crate) entrypoints: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct NamespaceSize {
    pub(crate) namespace: String,
    pub(crate) symbols: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct DirectorySize {
    pub(crate) directory: String,
    pub(crate) files: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Stats {
    pub(crate) files: usize,
    pub(crate) symbols: usize,
    pub(crate) methods: usize,
    pub(crate) index_size: String,
    pub(crate) largest_files: Vec<FileSize>,
}

#[derive(Debug, Serialize)]
pub(crate) struct FileSize {
    pub(crate) path: String,
    pub(crate) symbols: usize,
}

struct Counted {
    path: String,
    /// Each with its namespace.
    symbols: Vec<(SymbolKind, String)>,
    methods: usize,
}

impl Index {
    pub(crate) fn summary(&self) -> Result<Summary> {
        let files = self.counted()?;
        let symbols = || files.iter().flat_map(|file| &file.symbols);
        let count = |kind| symbols().filter(|(own, _)| *own == kind).count();
        let namespaces =
            symbols().map(|(_, namespace)| namespace.as_str()).filter(|name| !name.is_empty());
        let directories =
            files.iter().map(|file| file.path.rsplit_once('/').map_or("/", |(folder, _)| folder));
        Ok(Summary {
            files_indexed: files.len(),
            symbols: symbols().count(),
            classes: count(SymbolKind::Class),
            interfaces: count(SymbolKind::Interface),
            traits: count(SymbolKind::Trait),
            enums: count(SymbolKind::Enum),
            functions: count(SymbolKind::Function),
            top_namespaces: commonest(namespaces)
                .map(|(namespace, symbols)| NamespaceSize { namespace, symbols })
                .collect(),
            top_directories: commonest(directories)
                .map(|(directory, files)| DirectorySize { directory, files })
                .collect(),
            entrypoints: self.entrypoints(),
        })
    }

    pub(crate) fn stats(&self, limit: usize) -> Result<Stats> {
        let mut files = self.counted()?;
        files.order_by_key(|file| Reverse(file.symbols.len()));
        let size =
            |file: &Counted| FileSize { path: file.path.clone(), symbols: file.symbols.len() };
        Ok(Stats {
            files: files.len(),
            symbols: files.iter().map(|file| file.symbols.len()).sum(),
            methods: files.iter().map(|file| file.methods).sum(),
            index_size: readable_size(self.place.bytes()),
            largest_files: files.iter().take(limit).map(size).collect(),
        })
    }

    /// By path.
    fn counted(&self) -> Result<Vec<Counted>> {
        let mut files = Vec::new();
        self.each_terms(|_, terms| {
            let namespace =
                |fqn: &str| fqn.rsplit_once('\\').map_or("", |(namespace, _)| namespace).to_owned();
            let symbols = terms.symbols().map(|(kind, fqn)| (kind, namespace(fqn))).collect();
            files.push(Counted {
                path: terms.path.to_string(),
                symbols,
                methods: terms.methods().count(),
            });
        })?;
        files.order_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    fn entrypoints(&self) -> Vec<String> {
        let mut found = Vec::new();
        for (folder, mark) in
            [("bin", None), ("scripts/private", Some("cli")), ("src", Some("Cli"))]
        {
            let entries =
                store::if_exists(self.place.root.join(folder).read_dir_utf8()).ok().flatten();
            for entry in
                entries.into_iter().flatten().flatten().filter(|entry| entry.path().is_file())
            {
                let name = entry.file_name();
                let is_marked =
                    |mark| name.strip_suffix(".php").is_some_and(|stem| stem.contains(mark));
                if !name.starts_with('.') && mark.is_none_or(is_marked) {
                    found.push(format!("{folder}/{name}"));
                }
            }
        }
        found.order();
        found.truncate(MAX_ENTRYPOINTS);
        found
    }
}

/// Ties keep the order in which they first came.
fn commonest<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = (String, usize)> {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.order_by_key(|&(_, count)| Reverse(count));
    counts.into_iter().take(TOP).map(|(name, count)| (name.into(), count))
}

fn readable_size(bytes: u64) -> String {
    let (shift, unit) = if bytes >= 1 << 20 { (20, "MB") } else { (10, "KB") };
    let tenths = (bytes * 10) >> shift;
    format!("{}.{} {unit}", tenths / 10, tenths % 10)
}
