//! What a branch has changed, by file and by symbol.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use serde::Serialize;

use super::cut;
use super::listing::{FileView, Limits};
use crate::base::digest::Hasher;
use crate::base::error::refuse;
use crate::base::git::{Change, FileMode, Git, Snapshot};
use crate::base::json::display_as_json_name;
use crate::base::order::{self, Order};
use crate::base::parallel;
use crate::base::php::{self, NodeExt};
use crate::map::Index;
use crate::map::extract::extract;
use crate::map::extract::on_workers;
use crate::map::extract::wanted::AllWanted;
use crate::map::frameworks::{is_plain_php, is_readable};
use crate::map::index::is_always_skipped;
use crate::map::model::{Modifiers, Outline, Signature, Span, Visibility};
use crate::map::stamp::read_source;

/// One file before and after; `None` where it does not exist.
#[derive(Clone, Debug)]
pub(crate) struct FileChange {
    pub(crate) path: String,
    pub(crate) before: Option<Vec<u8>>,
    pub(crate) after: Option<Vec<u8>>,
}

/// The PHP files and templates that differ from where the branch left its base, committed or not.
#[derive(Debug)]
pub(crate) struct BranchChanges {
    pub(crate) base: String,
    /// If the base is not known, only uncommitted changes are listed.
    pub(crate) is_base_known: bool,
    pub(crate) files: Vec<FileChange>,
    /// The changed files that the map does not read although tests may depend on them.
    pub(super) settings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ChangedFiles {
    pub(crate) base: String,
    pub(crate) files: Vec<FileView>,
    pub(crate) files_omitted: usize,
    pub(crate) unindexed: Vec<String>,
    pub(crate) unindexed_omitted: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ChangedSymbol {
    /// `file:<path>` stands for the code outside any symbol, a class for what is outside its methods.
    pub(crate) id: String,
    pub(crate) change: ChangeKind,
    pub(crate) path: String,
    /// For a removed symbol, the line where it was.
    pub(crate) line: usize,
    #[serde(skip)]
    pub(super) is_public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChangeKind {
    Added,
    /// Its parameters, result or modifiers changed.
    Signature,
    Body,
    Removed,
    /// It was named, and need not have changed.
    Named,
}
display_as_json_name!(ChangeKind);

/// Without a `base`, it is `main`, or else the repository's default branch.
pub(crate) fn changes_since(root: &camino::Utf8Path, base: Option<&str>) -> Result<BranchChanges> {
    let Some(git) = Git::around(root) else {
        refuse!(NotFound, "{root} is not in a git repository"; "run this in one");
    };
    let base = match base {
        Some(base) => base.into(),
        None if git.commit("main")?.is_some() => "main".into(),
        None => git.default_branch()?.unwrap_or_else(|| "main".into()),
    };
    let head = git.commit("HEAD")?;
    let fork = git
        .commit(&base)?
        .zip(head)
        .map(|(base, head)| git.merge_base(base, head))
        .transpose()?
        .flatten();
    let [at_fork, at_head] =
        [fork.or(head), head].map(|commit| commit.map(|commit| git.files(commit)).transpose());
    let (at_fork, at_head) = (at_fork?.unwrap_or_default(), at_head?.unwrap_or_default());
    let is_other =
        |path: &str| !(is_readable(path) || is_settings(path)) || is_always_skipped(path);
    let now = Snapshot::take(root, Some(&git), &is_other)?.files;
    let changes =
        Change::between(&at_fork, &at_head).into_iter().chain(Change::between(&at_head, &now));
    let paths: BTreeSet<_> =
        changes.map(|change| change.path).filter(|path| !is_other(path)).collect();
    let (paths, settings): (Vec<_>, _) = paths.into_iter().partition(|path| is_readable(path));
    let read = |path: String| {
        let before = at_fork.get(&path).filter(|file| file.mode != FileMode::Repository);
        let before = before.map(|file| git.content(file.content)).transpose()?;
        Ok(FileChange { before, after: read_source(&root.join(&path)).ok(), path })
    };
    Ok(BranchChanges {
        base,
        is_base_known: fork.is_some(),
        settings,
        files: paths.into_iter().map(read).collect::<Result<_>>()?,
    })
}

/// Whether it is of a kind that an application or its tests read as they run.
fn is_settings(path: &str) -> bool {
    let mut segments = path.rsplit('/');
    let name = segments.next().unwrap_or_default();
    let is_read =
        |folder| ["config", "lang", "translations", "migrations", "database"].contains(&folder);
    ["composer.", "phpunit.", "codeception.", ".env"].iter().any(|start| name.starts_with(start))
        || ((php::is_test_path(path) || segments.any(is_read))
            && camino::Utf8Path::new(name).extension() != Some("md"))
}

impl ChangedSymbol {
    pub(super) fn named(id: String, path: &str, line: usize) -> Self {
        Self { id, change: ChangeKind::Named, path: path.into(), line, is_public: true }
    }
}

impl Index {
    pub(crate) fn changed(&self, changes: &BranchChanges, limits: Limits) -> Result<ChangedFiles> {
        let (mut indexed, mut unindexed) = (Vec::new(), Vec::new());
        for FileChange { path, .. } in &changes.files {
            match self.file_at(path)? {
                Some(_) => indexed.push(path),
                None => unindexed.push(path.clone()),
            }
        }
        Ok(ChangedFiles {
            base: changes.base.clone(),
            files_omitted: cut(&mut indexed, limits.entries),
            files: indexed
                .into_iter()
                .map(|path| self.file(path, limits))
                .collect::<Result<_>>()?,
            unindexed_omitted: cut(&mut unindexed, limits.entries),
            unindexed,
        })
    }
}

/// One version of a symbol.
struct Version {
    path: String,
    line: usize,
    head: (Modifiers, Signature),
    /// A hash of its tokens, less those of the symbols inside it.
    digest: String,
}

/// By path and line. A symbol that only moved, even to another file, has not changed.
pub(super) fn changed_symbols(files: &[FileChange]) -> Result<Vec<ChangedSymbol>> {
    let versions = |side: fn(&FileChange) -> Option<&Vec<u8>>| -> HashMap<String, Version> {
        let source = |file| side(file).filter(|_| is_readable(&file.path));
        let each = parallel::map(files, |file| Some(versions_in(&file.path, source(file)?)));
        each.flatten().flatten().collect()
    };
    let (mut before, after) = on_workers(|| {
        (versions(|file| file.before.as_ref()), versions(|file| file.after.as_ref()))
    })?;
    let symbol = |id, change, Version { path, line, head, .. }| ChangedSymbol {
        id,
        change,
        path,
        line,
        is_public: head.0.visibility == Visibility::Public,
    };
    let mut changed = Vec::new();
    for (id, new) in order::by_key(after) {
        match before.remove(&id) {
            None => changed.push(symbol(id, ChangeKind::Added, new)),
            Some(old) if old.head != new.head => {
                let is_public = [&old, &new]
                    .iter()
                    .any(|version| version.head.0.visibility == Visibility::Public);
                changed.push(ChangedSymbol { is_public, ..symbol(id, ChangeKind::Signature, new) });
            }
            Some(old) if old.digest != new.digest => {
                changed.push(symbol(id, ChangeKind::Body, new))
            }
            Some(_) => {}
        }
    }
    changed.extend(
        order::by_key(before).into_iter().map(|(id, old)| symbol(id, ChangeKind::Removed, old)),
    );
    changed.order_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
    Ok(changed)
}

fn versions_in(path: &str, source: &[u8]) -> Vec<(String, Version)> {
    let (outline, tokens) = if is_plain_php(path) {
        (extract(path, source, &AllWanted::default()).0, tokens_of(source))
    } else {
        (Outline::default(), std::iter::once(0..source.len()).collect())
    };
    let version = |span: &Span, head, inner: &[&Span]| {
        let mut hasher = Hasher::default();
        let from = tokens.partition_point(|token| token.start < span.bytes.start);
        for token in tokens.iter().skip(from).take_while(|token| token.start < span.bytes.end) {
            let before = inner.partition_point(|span| span.bytes.start <= token.start);
            let enclosing = before.checked_sub(1).and_then(|at| inner.get(at));
            if enclosing.is_none_or(|span| span.bytes.end <= token.start) {
                let text = source.get(token.clone()).unwrap_or_default();
                text.split(|&byte| byte == b'\r').for_each(|piece| hasher.update(piece));
                hasher.update("\0");
            }
        }
        Version { path: path.into(), line: span.line_start, head, digest: hasher.finish() }
    };
    let named = || outline.symbols.iter().filter(|symbol| symbol.is_listed());
    let file = Span { line_start: 1, line_end: 1, bytes: 0..source.len() };
    let spans: Vec<_> = named().map(|symbol| &symbol.span).collect();
    let mut versions = vec![(format!("file:{path}"), version(&file, Default::default(), &spans))];
    for symbol in named() {
        let spans: Vec<_> = symbol.methods.iter().map(|method| &method.span).collect();
        let head = (Modifiers::default(), symbol.signature.clone());
        versions.push((symbol.id(), version(&symbol.span, head, &spans)));
        for method in &symbol.methods {
            let head = (method.modifiers, method.signature.clone());
            versions.push((symbol.method_id(method), version(&method.span, head, &[])));
        }
    }
    versions
}

/// Without comments, so that neither they nor the layout count as a change.
fn tokens_of(source: &[u8]) -> Vec<Range<usize>> {
    let Some(tree) = php::parse(source) else {
        return std::iter::once(0..source.len()).collect();
    };
    let is_token = |node: &php::Node| {
        node.kind() != "comment" && (node.child_count() == 0 || node.kind() == "text")
    };
    tree.root_node().descendants().filter(is_token).map(|node| node.byte_range()).collect()
}
