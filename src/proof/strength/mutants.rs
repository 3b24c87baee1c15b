//! Small faults to plant in changed lines. Each changes what the line does for ordinary input.

use std::ops::Range;

use super::statements::Source;
use crate::base::php::{self, Node, NodeExt};
use crate::proof::syntax::called_name;

/// Comparisons are turned around, not moved by one: that would often leave the code right.
const OPERATORS: [(&str, &str); 20] = [
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("===", "!=="),
    ("!==", "==="),
    ("==", "!="),
    ("!=", "=="),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
];
const FUNCTIONS: [(&str, &str); 7] = [
    ("min", "max"),
    ("max", "min"),
    ("round", "floor"),
    ("floor", "ceil"),
    ("ceil", "floor"),
    ("strtolower", "strtoupper"),
    ("strtoupper", "strtolower"),
];
/// Tests are not expected to notice when a call of these is missing.
const INCIDENTAL: [&str; 14] = [
    "assert",
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "log",
    "logger",
    "report",
    "trigger_error",
    "fclose",
    "usleep",
    "__construct",
];

pub(super) struct Mutant<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) line: usize,
    range: Range<usize>,
    replacement: String,
}

impl Mutant<'_> {
    pub(super) fn file(&self) -> Vec<u8> {
        self.applied_to(0..self.source.bytes.len())
    }

    /// The lines that it changes, as they are and as it makes them.
    pub(super) fn lines(&self) -> [String; 2] {
        let bytes = self.source.bytes;
        let start = memchr::memrchr(b'\n', &bytes[..self.range.start]).map_or(0, |at| at + 1);
        let end = memchr::memchr(b'\n', &bytes[self.range.end..])
            .map_or(bytes.len(), |at| self.range.end + at);
        [&bytes[start..end], &self.applied_to(start..end)[..]].map(|text| {
            let text = php::decode(text).split_whitespace().collect::<Vec<_>>().join(" ");
            crate::base::text::cut(&text, 200).to_owned()
        })
    }

    fn applied_to(&self, part: Range<usize>) -> Vec<u8> {
        let bytes = self.source.bytes;
        [
            &bytes[part.start..self.range.start],
            self.replacement.as_bytes(),
            &bytes[self.range.end..part.end],
        ]
        .concat()
    }
}

/// In the order of the source.
pub(super) fn of<'a>(source: &'a Source<'a>) -> Vec<Mutant<'a>> {
    let Some(tree) = php::parse(source.bytes) else { return Vec::new() };
    let faults = tree.root_node().descendants().filter_map(|node| fault_in(node, source.bytes));
    let faults = faults.filter(|(node, _)| source.statements.contains_key(&node.first_line()));
    faults
        .map(|(node, replacement)| Mutant {
            source,
            line: node.first_line(),
            range: node.byte_range(),
            replacement,
        })
        .collect()
}

/// The part of `node` to replace, and what with.
fn fault_in<'t>(node: Node<'t>, source: &[u8]) -> Option<(Node<'t>, String)> {
    let swap = |part: Node<'t>, table: &[(&str, &str)]| {
        let text = part.text(source);
        let (_, to) = table
            .iter()
            .find(|(from, _)| text.trim_start_matches('\\').eq_ignore_ascii_case(from))?;
        Some((part, (*to).to_owned()))
    };
    let field = |name: &str| node.child_by_field_name(name);
    match node.kind() {
        "binary_expression" | "augmented_assignment_expression" => {
            swap(field("operator")?, &OPERATORS)
        }
        "function_call_expression" => swap(field("function")?, &FUNCTIONS),
        "return_statement" => swap(node.named_child(0)?, &[("true", "false"), ("false", "true")]),
        "if_statement" | "else_if_clause" => {
            let condition = field("condition")?;
            let is_comparison = condition
                .named_child(0)?
                .child_by_field_name("operator")
                .is_some_and(|o| swap(o, &OPERATORS).is_some());
            (!is_comparison).then(|| (condition, format!("(!{})", condition.text(source))))
        }
        "expression_statement" => {
            has_an_effect(node.named_child(0)?, source).then(|| (node, ";".to_owned()))
        }
        _ => None,
    }
}

/// A call whose result is not used, a throw, or a write to a property.
fn has_an_effect(expression: Node<'_>, source: &[u8]) -> bool {
    match expression.kind() {
        "throw_expression" => true,
        "assignment_expression" => expression
            .child_by_field_name("left")
            .is_some_and(|to| to.text(source).starts_with("$this->")),
        _ => {
            called_name(expression, source).is_some_and(|name| !INCIDENTAL.contains(&name.as_str()))
        }
    }
}
