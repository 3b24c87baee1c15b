//! The statements on a file's changed lines, and the file with a call before each that says it ran.

use std::collections::BTreeMap;

use crate::base::order;
use crate::base::php::{self, Node, NodeExt};
use crate::proof::changeset::Changed;

const BLOCKS: [&str; 5] =
    ["compound_statement", "colon_block", "case_statement", "default_statement", "program"];
const NOT_RUN: [&str; 4] =
    ["declare_statement", "compound_statement", "empty_statement", "named_label_statement"];

/// A changed PHP file.
pub(super) struct Source<'a> {
    pub(super) path: &'a str,
    pub(super) bytes: &'a [u8],
    /// Where each changed line's statement starts. A line that no statement holds is left out.
    pub(super) statements: BTreeMap<usize, usize>,
}

impl<'a> Source<'a> {
    pub(super) fn of(file: &'a Changed) -> Option<Self> {
        let (path, bytes) = (file.path(), file.new.as_deref()?);
        let is_template = path.ends_with(".blade.php");
        let tree = php::parse(bytes).filter(|tree| {
            php::is_source_path(path) && !is_template && !tree.root_node().has_error()
        })?;
        let [_, added] = file.lines();
        let words = tree.root_node().descendants().filter(is_word);
        let mut statements = BTreeMap::new();
        for word in words.filter(|word| added.contains_key(&word.first_line())) {
            if let Some(statement) = statement_around(word) {
                statements.entry(word.first_line()).or_insert(statement.start_byte());
            }
        }
        (!statements.is_empty()).then_some(Self { path, bytes, statements })
    }

    /// The file with `AgentLoopProbe::hit(N)` before each statement, on its line. `number` gives N.
    pub(super) fn marked(&self, mut number: impl FnMut(usize) -> usize) -> Vec<u8> {
        let (mut marked, mut done) = (Vec::new(), 0);
        for start in order::distinct(self.statements.values().copied()) {
            marked.extend(self.bytes.get(done..start).unwrap_or_default());
            let hit = format!(
                "\\class_exists('AgentLoopProbe', false) && \\AgentLoopProbe::hit({}); ",
                number(start)
            );
            marked.extend(hit.bytes());
            done = start;
        }
        marked.extend(self.bytes.get(done..).unwrap_or_default());
        marked
    }
}

/// A name or a value, or a jump, which may have neither: `return [];`.
fn is_word(node: &Node<'_>) -> bool {
    let is_jump = matches!(node.kind(), "return" | "break" | "continue");
    is_jump || (node.is_named() && node.child_count() == 0 && node.kind() != "comment")
}

/// The innermost statement that has room for another before it. A declaration ends the search.
fn statement_around(word: Node<'_>) -> Option<Node<'_>> {
    let outwards = std::iter::successors(Some(word), Node::parent);
    let mut outwards = outwards.take_while(|node| {
        !node.kind().ends_with("_declaration") && !node.kind().ends_with("_definition")
    });
    outwards.find(|node| {
        node.kind().ends_with("_statement")
            && !NOT_RUN.contains(&node.kind())
            && node.parent().is_some_and(|block| BLOCKS.contains(&block.kind()))
    })
}
