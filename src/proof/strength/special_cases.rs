//! Code that singles out the very values of a new test.

use std::collections::HashSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::php::{self, Node, NodeExt};
use crate::proof::changeset::{Changed, Changeset};
use crate::proof::syntax::literals;

/// How many lines after the comparison its canned answer may stand.
const REACH: usize = 2;

pub(in crate::proof) fn find(changes: &Changeset, rule: &str) -> Vec<Diagnostic> {
    let of_tests: HashSet<_> =
        changes.tests().flat_map(added_literals).map(|(_, value, _)| value).collect();
    let mut found = Vec::new();
    for file in changes.code().filter(|_| !of_tests.is_empty()) {
        let old = file.old.as_deref().unwrap_or_default();
        let known: HashSet<_> =
            php::parse(old).iter().flat_map(|tree| literals(tree.root_node(), old)).collect();
        let mut shared = added_literals(file);
        shared.retain(|(_, value, _)| {
            of_tests.contains(value) && !known.contains(value) && value.len() > 1
        });
        for (line, value, _) in shared.iter().filter(|(.., is_compared)| *is_compared) {
            let is_answer = |(at, other, is_compared): &(usize, String, bool)| {
                !is_compared && other != value && (*line..=line + REACH).contains(at)
            };
            // Round numbers and HTTP status codes are compared with for good reasons.
            let is_odd_number = value.parse::<u64>().is_ok_and(|number| {
                number >= 600 && number % 100 != 0 && !number.is_power_of_two()
            });
            if is_odd_number || shared.iter().any(is_answer) {
                let message = format!("singles out {value}, a value that a new test uses");
                found.push(Diagnostic::warn(rule, message).at(file.path()).on_line(*line));
            }
        }
    }
    found
}

/// Each literal on an added line, with that line and whether something is compared with it.
fn added_literals(file: &Changed) -> Vec<(usize, String, bool)> {
    let source =
        file.new.as_deref().filter(|_| php::is_source_path(file.path())).unwrap_or_default();
    let Some(tree) = php::parse(source) else { return Vec::new() };
    let [_, added] = file.lines();
    let is_literal =
        |node: &Node| matches!(node.kind(), "integer" | "float" | "string" | "encapsed_string");
    let nodes = tree
        .root_node()
        .descendants()
        .filter(is_literal)
        .filter(|node| added.contains_key(&node.first_line()));
    nodes
        .filter_map(|node| {
            Some((node.first_line(), literals(node, source).next()?, is_compared(node)))
        })
        .collect()
}

fn is_compared(literal: Node<'_>) -> bool {
    let is_container = |node: &Node| {
        matches!(node.kind(), "array_element_initializer" | "array_creation_expression")
    };
    let Some(outer) =
        std::iter::successors(literal.parent(), Node::parent).find(|node| !is_container(node))
    else {
        return false;
    };
    let is_key = literal.next_sibling().is_some_and(|next| next.kind() == "=>");
    match outer.kind() {
        "binary_expression" => {
            outer.child_by_field_name("operator").is_some_and(|o| matches!(o.kind(), "==" | "==="))
        }
        "match_condition_list" | "case_statement" => true,
        // A table that is looked up at once, or numbered by hand.
        kind => is_key && (kind == "subscript_expression" || literal.kind() == "integer"),
    }
}
