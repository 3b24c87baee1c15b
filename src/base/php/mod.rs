//! PHP source as a syntax tree, and the syntax check. PHP itself is optional.

mod gaps;
mod lint;
mod node;
mod problems;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{Language, ParseOptions, ParseState, Parser};
pub(crate) use tree_sitter::{Node, Tree};

pub(crate) use self::lint::{Checker, Lint, Linter};
pub(crate) use self::node::NodeExt;
pub(crate) use self::problems::problems;
use crate::base::text::Encoding;

/// Larger files are not parsed: a tree costs up to 80 times its source in memory.
pub(crate) const MAX_SOURCE_BYTES: usize = 2 << 20;
const EXTENSIONS: [&str; 6] = ["php", "inc", "module", "install", "theme", "phtml"];

/// Parses a file, broken or not. Offsets in the tree are offsets in `source`.
///
/// `None` if it is larger than [`MAX_SOURCE_BYTES`], or so unlike PHP that parsing was given up.
pub(crate) fn parse(source: &[u8]) -> Option<Tree> {
    let tree = parse_as_it_is(source)?;
    let faults = |tree: &Tree| problems(tree, source).len();
    let filled =
        tree.root_node().has_error().then(|| parse_as_it_is(&gaps::filled(source)?)).flatten();
    Some(filled.filter(|filled| faults(filled) < faults(&tree)).unwrap_or(tree))
}

fn parse_as_it_is(source: &[u8]) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Option<Parser>> = RefCell::new(new_parser());
    }
    if source.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let source = as_utf8(source);
    // Work is counted, not timed, so that the same file always gives the same answer.
    let mut rounds_left = 2_000 + source.len() / 8;
    let mut within_budget = |_: &ParseState| {
        rounds_left = rounds_left.saturating_sub(1);
        if rounds_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        let parser = parser.as_mut()?;
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut within_budget);
        let mut read = |at: usize, _| source.get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    })
}

pub(crate) fn language() -> Language {
    tree_sitter_php::LANGUAGE_PHP.into()
}

/// Whether the file name has one of the extensions that PHP source goes by.
pub(crate) fn is_source_path(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// Whether the path has a folder `test` or `tests`, or ends in `test.php` or `cest.php`, in any case.
pub(crate) fn is_test_path(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    path.rsplit('/').skip(1).any(|folder| matches!(folder, "test" | "tests"))
        || path.ends_with("test.php")
        || path.ends_with("cest.php")
}

/// A piece of source as text: UTF-8 where it is that, else Latin-1.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| Encoding::decode(bytes).0, Cow::Borrowed)
}

fn new_parser() -> Option<Parser> {
    let mut parser = Parser::new();
    parser.set_language(&language()).ok()?;
    Some(parser)
}

/// PHP takes any byte above 127 for a letter, and the grammar only those of valid UTF-8.
/// So a stray byte is parsed as `_`, which keeps every offset.
fn as_utf8(source: &[u8]) -> Cow<'_, [u8]> {
    if str::from_utf8(source).is_ok() {
        return source.into();
    }
    let mut clean = Vec::with_capacity(source.len());
    for chunk in source.utf8_chunks() {
        clean.extend_from_slice(chunk.valid().as_bytes());
        clean.extend(chunk.invalid().iter().map(|_| b'_'));
    }
    clean.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latin1_name_parses_and_reads_back() {
        let source = b"<?php\nclass Gr\xf6\xdfe {\n  function a() {}\n}";
        let tree = parse(source).unwrap();
        let class = tree.root_node().descendants().find(|node| node.kind() == "class_declaration");
        let class = class.unwrap();
        assert_eq!(class.name(source).as_deref(), Some("Größe"));
        assert_eq!(class.first_line(), 2);
        assert!(!tree.root_node().has_error());
    }

    #[test]
    fn test_paths_are_known_by_folder_or_ending() {
        for path in ["tests/a.php", "a/Test/b.php", "src/CartTest.php", "LoginCest.php"] {
            assert!(is_test_path(path), "{path}");
        }
        for path in ["src/tests.php", "testing/a.php", "tests"] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
