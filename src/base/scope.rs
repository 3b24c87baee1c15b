//! Which paths a list of files, folders and globs covers.

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::base::error::Hint;

const BACKSLASH: &str = "[\\]";

/// Compiled scope entries. Paths are relative to the project root, with `/`.
///
/// An entry covers itself and all beneath it; `.` covers everything. In a glob, `*` and `?` stay
/// within one folder and `**` crosses folders. A word in brackets, as in `pages/[id].php`, and
/// braces without a comma are part of a name.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    literals: Vec<String>,
    globs: GlobSet,
    /// How many `..` each glob starts with.
    steps_up: Vec<usize>,
}

impl Scope {
    pub(crate) fn new<S: AsRef<str>>(entries: &[S]) -> Result<Self> {
        Self::compile(entries, as_glob)
    }

    /// What a shell would expand `pattern` to: there, brackets always list characters.
    pub(crate) fn of_shell_pattern(pattern: &str) -> Result<Self> {
        Self::compile(&[pattern], |pattern| is_glob(pattern).then(|| pattern.to_owned()))
    }

    fn compile<S: AsRef<str>>(entries: &[S], as_glob: fn(&str) -> Option<String>) -> Result<Self> {
        let (mut literals, mut steps_up) = (Vec::new(), Vec::new());
        let mut globs = GlobSetBuilder::new();
        for entry in entries.iter().map(|entry| without_dots(entry.as_ref())) {
            if let Some(glob) = as_glob(&entry) {
                // No wildcard may stand for `..`, which only a path in a sibling package has.
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                steps_up.push(steps_up_in(&entry));
                globs.add(glob.hint("close each `[` and `{`, or write a literal one as `[[]`")?);
            }
            // A glob also names itself, for a file that has such a name.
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
    let path = with_slashes(path.trim());
    for part in path.split('/') {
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

/// Whether `entry` has a character that can have a meaning in a glob.
pub(crate) fn is_glob(entry: &str) -> bool {
    entry.contains(['*', '?', '[', '{'])
}

/// `entry` with each `\` read as `/`, except in `[\]`, which stands for one in a name.
pub(crate) fn with_slashes(entry: &str) -> String {
    let pieces: Vec<_> = entry.split(BACKSLASH).map(|piece| piece.replace('\\', "/")).collect();
    pieces.join(BACKSLASH)
}

/// The entry that covers `path`, as a snapshot spells it, and no other file.
pub(crate) fn entry_for(path: &str) -> String {
    // Entries are trimmed, and are shown on one line.
    let is_lost = |at: usize, c: char| {
        c.is_control() || (c.is_whitespace() && (at == 0 || at + c.len_utf8() == path.len()))
    };
    let is_plain = |(at, c)| c != '\\' && !is_lost(at, c);
    if as_glob(path).is_none() && path.char_indices().all(is_plain) {
        return path.to_owned();
    }
    let spell = |(at, c): (usize, char)| match c {
        '*' | '?' | '[' | '{' | '}' | '\\' => format!("[{c}]"),
        ' ' if is_lost(at, c) => "[ ]".into(),
        _ if is_lost(at, c) => "?".repeat(c.len_utf8()),
        _ => c.into(),
    };
    path.char_indices().map(spell).collect()
}

/// The glob that `entry` stands for; `None` if it is only a name.
fn as_glob(entry: &str) -> Option<String> {
    if !is_glob(entry) {
        return None;
    }
    let (mut glob, mut has_wildcard) = (String::new(), false);
    for name in entry.split_inclusive('/') {
        let mut rest = name;
        while let Some(first) = rest.chars().next() {
            let is_class = |class: &&str| name.contains(['*', '?']) || !is_word(class);
            let single = rest.split_at(first.len_utf8()).0;
            let (piece, is_wildcard) = match first {
                // One that is never closed is for the compiler to report.
                '[' => class_at(rest).map_or((single, true), |class| {
                    Some(class).filter(is_class).map_or((single, false), |class| (class, true))
                }),
                '{' | '}' => (single, entry.contains(',')),
                _ => (single, matches!(first, '*' | '?')),
            };
            has_wildcard |= is_wildcard;
            match piece {
                "[" | "{" | "}" if !is_wildcard => glob.extend(["[", piece, "]"]),
                _ => glob.push_str(piece),
            }
            rest = rest.split_at(piece.len()).1;
        }
    }
    has_wildcard.then_some(glob)
}

/// The brackets that `text` starts with. A `]` right after the `[` does not close them.
fn class_at(text: &str) -> Option<&str> {
    let (end, _) = text.match_indices(']').find(|(at, _)| *at > 1)?;
    text.get(..=end)
}

/// Tells a router's `[id]`, `[user-id]` or `[...Slug]` from a glob's `[Cc]` or `[a-fx-z]`.
fn is_word(class: &str) -> bool {
    let letters = if class.contains('-') { 3 } else { 2 };
    !class.starts_with("[!")
        && !class.starts_with("[^")
        && class.split(|c: char| !c.is_lowercase()).any(|run| run.len() >= letters)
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
            ("pages/[id].php", "pages/d.php", false),
            ("pages/[lang]/*.php", "pages/[lang]/home.php", true),
            ("pages/[lang]/*.php", "pages/a/home.php", false),
            ("app/[[...slug]]/*", "app/[[...slug]]/page.js", true),
            ("pages/{id}.php", "pages/id.php", false),
            ("src/{A,B}.php", "src/B.php", true),
            ("src/[Cc]art", "src/cart/A.php", true),
            ("src/[ab]*.php", "src/bag.php", true),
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
    fn the_entry_for_a_path_covers_it_and_no_neighbour() {
        for (path, neighbour) in [
            ("*", "src/A.php"),
            ("src/**", "src/A.php"),
            ("a?.php", "ab.php"),
            ("report[1].txt", "report1.txt"),
            ("[open", "open"),
            ("[id]/{a,b}.php", "[id]/a.php"),
            (r"caf\xE9.php", "caf/xE9.php"),
            (" a ", "a"),
            ("a\nb", "a"),
        ] {
            let scope = Scope::new(&[entry_for(path)]).unwrap();
            assert!(scope.contains(path) && !scope.contains(neighbour), "{path}");
        }
        assert_eq!(entry_for("pages/[id].php"), "pages/[id].php");
    }

    #[test]
    fn dots_are_resolved() {
        assert_eq!(normalize("src/../x.php").as_deref(), Some("x.php"));
        assert_eq!(normalize(".\\src//a/").as_deref(), Some("src/a"));
        assert_eq!(normalize("a/../.."), None);
    }
}
