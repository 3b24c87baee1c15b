//! Which paths a list of files, folders and globs covers.

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::error::Hint;

/// Compiled scope entries. Paths are relative to the project root, with `/`.
///
/// An entry covers itself and all beneath it; `.` covers everything. In a glob, `*` and `?` stay
/// within one folder and `**` crosses folders.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    literals: Vec<String>,
    globs: GlobSet,
    /// How many `..` each glob starts with.
    steps_up: Vec<usize>,
}

impl Scope {
    pub(crate) fn new<S: AsRef<str>>(entries: &[S]) -> Result<Self> {
        let (mut literals, mut steps_up) = (Vec::new(), Vec::new());
        let mut globs = GlobSetBuilder::new();
        for entry in entries.iter().map(|entry| without_dots(entry.as_ref())) {
            if is_glob(&entry) {
                // No wildcard may stand for `..`, which only a path in a sibling package has.
                let glob = GlobBuilder::new(&entry).literal_separator(true).build();
                steps_up.push(steps_up_in(&entry));
                globs.add(glob.hint("close each `[` and `{`, or write a literal one as `[[]`")?);
            }
            // A glob also names itself: `pages/[id].php` is a real file name.
            literals.push(entry);
        }
        Ok(Self { literals, globs: globs.build()?, steps_up })
    }

    /// Whether `path`, which must be in [`normalize`]d form, is covered.
    pub(crate) fn contains(&self, path: &str) -> bool {
        if self.literals.iter().any(|entry| is_within(path, entry)) {
            return true;
        }
        let folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
        let matches = |place: &str| self.globs.matches(place);
        let starts_alike = |glob: usize| self.steps_up.get(glob) == Some(&steps_up_in(path));
        !self.globs.is_empty() && folders.chain([path]).flat_map(matches).any(starts_alike)
    }
}

/// Resolves `.`, `..`, `\` and doubled or outer slashes. The root is `.`; above it is `None`.
pub(crate) fn normalize(path: &str) -> Option<String> {
    Some(without_dots(path)).filter(|path| !is_outside(path))
}

/// Whether a path from the root leads out of the project, as into a sibling package.
pub(crate) fn is_outside(path: &str) -> bool {
    steps_up_in(path) > 0
}

fn steps_up_in(path: &str) -> usize {
    path.split('/').take_while(|part| *part == "..").count()
}

/// Like [`normalize`], but keeps the `..` that lead above the root.
pub(crate) fn without_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.trim().split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// Whether `path` is `folder` or lies beneath it. Both are in [`normalize`]d form.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    (folder == "." && !is_outside(path))
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn is_glob(entry: &str) -> bool {
    entry.contains(['*', '?', '[', '{'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_cover_whole_segments() {
        for (entry, path, covered) in [
            ("src", "src/A.php", true),
            ("src/", "src", true),
            ("./src", "src/a/B.php", true),
            ("src/Cart", "src/CartExtra.php", false),
            (".", "any/thing", true),
            ("../src", "src/A.php", false),
            ("src/*.php", "src/A.php", true),
            ("src/*.php", "src/a/B.php", false),
            ("src/**/*Test.php", "src/ATest.php", true),
            ("packages/*/src", "packages/a/src/b/C.php", true),
            ("docs/**", "docs/a/b.md", true),
            ("pages/[id].php", "pages/[id].php", true),
            ("SRC", "src/A.php", false),
            ("../money", "../money/src/A.php", true),
            ("../*/src", "../money/src/A.php", true),
            (".", "../money/A.php", false),
            ("**/*.php", "../money/A.php", false),
        ] {
            assert_eq!(Scope::new(&[entry]).unwrap().contains(path), covered, "{entry} {path}");
        }
    }

    #[test]
    fn dots_are_resolved() {
        assert_eq!(normalize("src/../x.php").as_deref(), Some("x.php"));
        assert_eq!(normalize(".\\src//a/").as_deref(), Some("src/a"));
        assert_eq!(normalize("a/../.."), None);
    }
}
