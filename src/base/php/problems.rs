//! The places where the grammar does not fit a file.

use tree_sitter::{Node, Tree};

use super::NodeExt;
use crate::base::diagnostic::Diagnostic;
use crate::base::text;

const QUOTED_BYTES: usize = 40;

pub(super) fn syntax_error(line: Option<usize>, message: &str) -> Diagnostic {
    Diagnostic::fail("syntax_error", message).on_line(line)
}

/// The tree's errors in source order. Valid PHP that the grammar lacks is among them.
pub(crate) fn problems(tree: &Tree, source: &[u8]) -> Vec<Diagnostic> {
    let root = tree.root_node();
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(root.has_error().then_some(root));
    while let Some(node) = pending.pop() {
        let mut cursor = node.walk();
        let faulty: Vec<_> = node.children(&mut cursor).filter(Node::has_error).collect();
        if node.is_error() || faulty.is_empty() {
            found.push(syntax_error(Some(node.first_line()), &describe(node, source)));
        }
        pending.extend(faulty.into_iter().rev());
    }
    found.dedup();
    found
}

fn describe(node: Node, source: &[u8]) -> String {
    if node.is_missing() {
        return format!("syntax error, missing `{}`", node.kind());
    }
    let end = node.end_byte().min(node.start_byte() + 4 * QUOTED_BYTES);
    let start = super::decode(source.get(node.start_byte()..end).unwrap_or_default());
    let first_line = start.lines().next().unwrap_or_default();
    format!("syntax error at `{}`", text::cut(first_line, QUOTED_BYTES).trim())
}
