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
}

impl Scope {
    pub(crate) fn new<S: AsRef<str>>(entries: &[S]) -> Result<Self> {
        let mut literals = Vec::new();
        let mut globs = GlobSetBuilder::new();
        for entry in entries.iter().filter_map(|entry| normalize(entry.as_ref())) {
            if is_glob(&entry) {
                let glob = GlobBuilder::new(&entry).literal_separator(true).build();
                globs.add(glob.hint("close each `[` and `{`, or write a literal one as `[[]`")?);
            }
            // A glob also names itself: `pages/[id].php` is a real file name.
            literals.push(entry);
        }
        Ok(Self { literals, globs: globs.build()? })
    }

    /// Whether `path`, which must be in [`normalize`]d form, is covered.
    pub(crate) fn contains(&self, path: &str) -> bool {
        if self.literals.iter().any(|entry| is_within(path, entry)) {
            return true;
        }
        let mut folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at));
        !self.globs.is_empty()
            && (self.globs.is_match(path) || folders.any(|folder| self.globs.is_match(folder)))
    }
}

/// Resolves `.`, `..`, `\` and doubled or outer slashes. The root is `.`; above it is `None`.
pub(crate) fn normalize(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.trim().split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

/// Whether `path` is `folder` or lies beneath it. Both are in [`normalize`]d form.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    folder == "."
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
