//! Colours for PHP, from its syntax tree.

use std::ops::Range;

use crate::base::php::{self, Node};

/// The tokens of one text that have a colour, in order, and where each line starts.
#[derive(Default)]
pub(super) struct Colours {
    tokens: Vec<(Range<usize>, &'static str)>,
    line_starts: Vec<usize>,
}

impl Colours {
    /// Other languages, and PHP that is too large to parse, get none.
    pub(super) fn of(path: &str, text: &str) -> Self {
        let Some(tree) = php::is_source_path(path).then(|| php::parse(text.as_bytes())).flatten()
        else {
            return Self::default();
        };
        let (mut tokens, mut cursor, mut parents) =
            (Vec::new(), tree.walk(), Vec::<Node<'_>>::new());
        'walk: loop {
            let node = cursor.node();
            let class = class_of(node, parents.last().map_or("", Node::kind), cursor.field_name());
            tokens.extend(class.map(|class| (node.byte_range(), class)));
            if class.is_none() && cursor.goto_first_child() {
                parents.push(node);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if parents.pop().is_none() || !cursor.goto_parent() {
                    break 'walk;
                }
            }
        }
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self { tokens, line_starts: std::iter::once(0).chain(breaks).collect() }
    }

    /// The coloured parts of a line (from 1) of `length` bytes, as ranges in that line.
    pub(super) fn in_line(&self, line: usize, length: usize) -> Vec<(Range<usize>, &'static str)> {
        let Some(&start) = self.line_starts.get(line.wrapping_sub(1)) else { return Vec::new() };
        let first = self.tokens.partition_point(|(range, _)| range.end <= start);
        let inside =
            self.tokens[first..].iter().take_while(|(range, _)| range.start < start + length);
        inside
            .map(|(range, class)| {
                (range.start.saturating_sub(start)..(range.end - start).min(length), *class)
            })
            .collect()
    }
}

/// The style sheet's class for a whole node. `field` is its role in its parent.
fn class_of(node: Node<'_>, parent: &str, field: Option<&str>) -> Option<&'static str> {
    let is_word = |kind: &str| kind.starts_with(|c: char| c.is_ascii_lowercase());
    Some(match node.kind() {
        "comment" => "comment",
        "string" | "string_content" | "escape_sequence" | "nowdoc_body" | "\""
            if parent != "primitive_type" =>
        {
            "string"
        }
        "integer" | "float" | "boolean" | "null" => "constant",
        "variable_name" => "variable",
        "primitive_type" | "cast_type" | "named_type" | "qualified_name" | "namespace_name" => {
            "type"
        }
        "php_tag" | "php_end_tag" => "keyword",
        "name" => match (parent, field) {
            ("function_call_expression" | "function_definition" | "method_declaration", _)
            | (
                "member_call_expression"
                | "nullsafe_member_call_expression"
                | "scoped_call_expression",
                Some("name"),
            ) => "function",
            (
                "member_access_expression" | "nullsafe_member_access_expression" | "argument",
                Some("name"),
            ) => return None,
            ("const_element" | "enum_case", _) => "constant",
            _ => "type",
        },
        kind if !node.is_named() && is_word(kind) => "keyword",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_that_spans_lines_colours_each_of_them() {
        let text = "<?php\n/* a\nb */ return f($x, 'é');\n";
        let (colours, line) = (Colours::of("a.php", text), text.lines().nth(2).unwrap());
        let parts: Vec<_> = colours
            .in_line(3, line.len())
            .into_iter()
            .map(|(at, class)| (&line[at], class))
            .collect();
        let expected = [
            ("b */", "comment"),
            ("return", "keyword"),
            ("f", "function"),
            ("$x", "variable"),
            ("'é'", "string"),
        ];
        assert_eq!(parts, expected);
        assert_eq!(Colours::of("a.txt", text).in_line(3, line.len()), []);
    }
}
