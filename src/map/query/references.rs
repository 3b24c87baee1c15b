//! `references`: every line that a rename of a class would have to touch.

use anyhow::Result;
use memchr::memmem;
use serde::Serialize;

use super::cut;
use crate::base::error::refuse;
use crate::base::git::{Git, Snapshot};
use crate::base::order::{self, Order};
use crate::base::parallel;
use crate::base::php;
use crate::map::extract::{class_names, on_workers, words};
use crate::map::index::is_always_skipped;
use crate::map::model::short_name;
use crate::map::stamp::read_source;
use crate::map::{Index, frameworks};

/// The other files that may name a class. The map does not hold them.
const SETTINGS: [&str; 7] = [".yaml", ".yml", ".xml", ".json", ".neon", ".dist", ".ini"];
const MAX_QUOTED_BYTES: usize = 160;

#[derive(Debug, Serialize)]
pub(crate) struct References {
    pub(crate) target: String,
    /// By file and line.
    pub(crate) references: Vec<Reference>,
    pub(crate) references_omitted: usize,
    /// The class's name in strings, comments, templates and settings.
    pub(crate) possible: Vec<Reference>,
    pub(crate) possible_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct Reference {
    pub(crate) file: String,
    pub(crate) line: usize,
    /// What names the class there, such as `import` or `new`. For a possible one, `text`.
    pub(crate) kind: &'static str,
    pub(crate) text: String,
}

const TEXT: &str = "text";

impl Index {
    pub(crate) fn references(&self, typed: &str, limit: usize) -> Result<References> {
        let target = self.symbol(typed)?;
        if target.method().is_some() || target.symbol.is_function() {
            refuse!(Invalid, "`{typed}` is not a class, interface, trait or enum"; "ask for its callers instead");
        }
        let root = &self.place.root;
        let is_other =
            |path: &str| is_always_skipped(path) || !SETTINGS.iter().any(|own| path.ends_with(own));
        let settings = Snapshot::take(root, Git::around(root).as_ref(), &is_other)?.files;
        let paths =
            order::distinct(self.files()?.iter().map(|file| &file.path).chain(settings.keys()));
        let search = |path: &&String| {
            references_in(
                path,
                &read_source(&root.join(path)).unwrap_or_default(),
                &target.symbol.fqn,
            )
        };
        let found: Vec<_> = on_workers(|| parallel::map(&paths, search).flatten().collect())?;
        let (mut possible, mut references): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|own| own.kind == TEXT);
        Ok(References {
            target: target.id(),
            references_omitted: cut(&mut references, limit),
            possible_omitted: cut(&mut possible, limit),
            references,
            possible,
        })
    }
}

/// One for each line.
fn references_in(path: &str, source: &[u8], class: &str) -> Vec<Reference> {
    let short = short_name(class);
    if memmem::find(&source.to_ascii_lowercase(), short.to_ascii_lowercase().as_bytes()).is_none() {
        return Vec::new();
    }
    let is_php = frameworks::is_plain_php(path);
    let names = if is_php { class_names(source) } else { Vec::new() };
    let is_named = |own: &str| own.eq_ignore_ascii_case(class);
    let mut found: Vec<_> =
        names.iter().filter(|own| is_named(&own.0)).map(|own| (own.1.start, own.2)).collect();
    let in_code: rustc_hash::FxHashSet<_> = names.iter().map(|own| own.1.start).collect();
    for (word, bytes) in
        words(source, 0..source.len()).filter(|(_, bytes)| !in_code.contains(&bytes.start))
    {
        let word = word.replace("\\\\", "\\");
        let word = word.trim_start_matches('\\');
        // A short name alone is an ordinary word, unless it is quoted whole or used as a class.
        let (before, after) = (
            source.get(..bytes.start).unwrap_or_default(),
            source.get(bytes.end..).unwrap_or_default(),
        );
        let is_quoted = matches!(
            (before.last(), after.first()),
            (Some(b'\'' | b'"'), Some(b'\'' | b'"' | b'@'))
        );
        let is_used = after.starts_with(b"::")
            || before.ends_with(b"new ")
            || before.ends_with(b"instanceof ");
        let is_ending =
            class.strip_suffix(word).is_some_and(|start| start.is_empty() || start.ends_with('\\'));
        let is_distinct = word.contains('\\') || short.chars().skip(1).any(char::is_uppercase);
        if is_ending && (is_distinct || is_used || (is_quoted && is_php)) {
            found.push((bytes.start, TEXT));
        }
    }
    let breaks: Vec<_> = memchr::memchr_iter(b'\n', source).collect();
    let mut lines: Vec<_> = found
        .into_iter()
        .map(|(at, kind)| (breaks.partition_point(|&end| end < at), kind))
        .collect();
    lines.order_by_key(|&(line, kind)| (line, kind == TEXT));
    lines.dedup_by_key(|(line, _)| *line);
    let reference = |(line, kind): (usize, _)| {
        let start =
            line.checked_sub(1).and_then(|before| breaks.get(before)).map_or(0, |end| end + 1);
        let text = php::decode(
            source
                .get(start..breaks.get(line).copied().unwrap_or(source.len()))
                .unwrap_or_default(),
        );
        Reference {
            file: path.into(),
            line: line + 1,
            kind,
            text: crate::base::text::cut(text.trim(), MAX_QUOTED_BYTES).into(),
        }
    };
    lines.into_iter().map(reference).collect()
}
