//! Which files a map covers.

use anyhow::{Context, Result};
use camino::Utf8Path;
use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

use crate::base::error::{Hint, refuse};
use crate::base::project::Project;
use crate::base::scope::is_within;

const SKIPPED_FOLDERS: [&str; 5] = ["vendor", "node_modules", ".git", ".agent-map", ".agent-loop"];

/// A build's scope. Paths start at the root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Selection {
    pub(crate) paths: Vec<String>,
    /// PCRE patterns, with delimiters and flags.
    pub(crate) exclude: Vec<String>,
    /// Folders that are read only for their types.
    pub(crate) scan: Vec<String>,
    /// Earlier builds that this one was merged into. They decide outside `paths`.
    pub(crate) merged: Vec<Selection>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { paths: vec![".".into()], exclude: Vec::new(), scan: Vec::new(), merged: Vec::new() }
    }
}

impl Selection {
    /// Checks what was typed. No `paths` means the whole project.
    pub(crate) fn new(
        project: &Project,
        paths: &[String],
        exclude: &[String],
        scan: &[String],
    ) -> Result<Self> {
        let mut selection = Self { exclude: exclude.to_vec(), ..Self::default() };
        let (paths, scan) =
            (crate::base::text::tidy_list(paths), crate::base::text::tidy_list(scan));
        if !paths.is_empty() {
            selection.paths =
                paths.iter().map(|path| indexable(project, path)).collect::<Result<_>>()?;
        }
        for typed in scan {
            let folder = project.typed_path(&typed);
            if !folder.is_dir() {
                refuse!(NotFound, "`{typed}` is not a folder"; "name existing folders with --scan");
            }
            selection.scan.push(relative_to(&project.root, &folder));
        }
        selection.filter(&project.root)?;
        Ok(selection)
    }

    /// This selection, and outside its paths the `earlier` one.
    pub(crate) fn merged_into(mut self, mut earlier: Self) -> Self {
        self.scan = crate::base::text::tidy_list(earlier.scan.drain(..).chain(self.scan));
        self.merged = std::mem::take(&mut earlier.merged);
        self.merged.insert(0, earlier);
        let covers = |path: &String| self.paths.iter().any(|own| is_within(path, own));
        self.merged.retain(|earlier| !earlier.paths.iter().all(covers));
        self
    }

    /// For a refresh: with the paths, patterns and scanned folders that `typed` adds. `.` adds none.
    pub(crate) fn widened_by(mut self, mut typed: Self) -> Self {
        self.scan = crate::base::text::tidy_list(self.scan.iter().chain(&typed.scan));
        self.exclude = crate::base::text::tidy_list(self.exclude.iter().chain(&typed.exclude));
        typed.paths.retain(|path| path != "." && !self.reaches(path));
        self.paths.extend(typed.paths);
        self
    }

    /// Whether `path` lies within the paths of this build or an earlier one.
    fn reaches(&self, path: &str) -> bool {
        self.all_paths().any(|own| is_within(path, own))
    }

    fn all_paths(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(self.merged.iter().flat_map(|earlier| &earlier.paths))
    }

    pub(super) fn filter<'a>(&'a self, root: &'a Utf8Path) -> Result<Filter<'a>> {
        let compile = |part: &'a Self| {
            let patterns = part.exclude.iter().map(|pattern| {
                pcre(pattern)
                    .with_context(|| format!("cannot use the exclude pattern `{pattern}`"))
                    .hint("write a regular expression with delimiters, such as '~/Legacy/~i'")
            });
            Ok((&part.paths[..], patterns.collect::<Result<_>>()?))
        };
        let parts = [self].into_iter().chain(&self.merged).map(compile).collect::<Result<_>>()?;
        Ok(Filter { root, selection: self, parts })
    }
}

/// A selection with its patterns compiled.
pub(super) struct Filter<'a> {
    root: &'a Utf8Path,
    pub(super) selection: &'a Selection,
    parts: Vec<(&'a [String], Vec<Regex>)>,
}

impl Filter<'_> {
    pub(super) fn takes(&self, file: &str) -> bool {
        let mut parts = self.parts.iter();
        let part = parts.find(|(paths, _)| paths.iter().any(|path| is_within(file, path)));
        let excludes = |pattern: &Regex| {
            [file, self.root.join(file).as_str()]
                .iter()
                .any(|path| pattern.is_match(path).unwrap_or(false))
        };
        part.is_some_and(|(_, patterns)| !patterns.iter().any(excludes)) && !is_always_skipped(file)
    }

    pub(super) fn enters(&self, folder: &str) -> bool {
        (self.selection.reaches(folder) || self.names(folder)) && !is_always_skipped(folder)
    }

    /// Whether the path, or one beneath it, was asked for by name. No ignore rule hides it then.
    pub(super) fn names(&self, path: &str) -> bool {
        self.selection.all_paths().any(|own| is_within(own, path))
    }
}

pub(in crate::map) fn is_always_skipped(path: &str) -> bool {
    let segments = || path.split('/');
    segments().any(|segment| SKIPPED_FOLDERS.contains(&segment))
        || segments().zip(segments().skip(1)).any(|pair| pair == ("var", "cache"))
}

fn indexable(project: &Project, typed: &str) -> Result<String> {
    let Ok(real) = project.typed_path(typed).canonicalize_utf8() else {
        refuse!(NotFound, "`{typed}` does not exist"; "name existing folders or files with --paths");
    };
    let path = project.typed_entry(real.as_str())?;
    if is_always_skipped(&path) {
        refuse!(Invalid, "`{typed}` lies in a folder that is never indexed"; "to read its types, name it with --scan");
    }
    Ok(path)
}

fn relative_to(root: &Utf8Path, path: &Utf8Path) -> String {
    let (ups, rest) = (root.ancestors().enumerate())
        .find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?)))
        .unwrap_or((0, path));
    let parts: Vec<_> = std::iter::repeat_n("..", ups).chain(rest).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

fn pcre(pattern: &str) -> Result<Regex> {
    let mut chars = pattern.trim_start().chars();
    let closing = match chars.next().filter(|c| !c.is_alphanumeric() && *c != '\\') {
        Some('(') => ')',
        Some('{') => '}',
        Some('[') => ']',
        Some('<') => '>',
        other => other.context("it has no delimiters")?,
    };
    let (body, flags) =
        chars.as_str().rsplit_once(closing).context("its closing delimiter is missing")?;
    let mut prefix = String::new();
    for flag in flags.chars() {
        match flag {
            'i' | 'm' | 's' | 'x' | 'U' => prefix.extend(['(', '?', flag, ')']),
            'A' => prefix.push('^'),
            'u' | 'D' | 'S' | 'X' => {}
            _ => anyhow::bail!("`{flag}` is not a flag"),
        }
    }
    Ok(Regex::new(&format!("{prefix}(?:{body})"))?)
}
