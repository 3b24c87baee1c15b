//! A script's syntax tree, and what it takes to get one from the grammar safely.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use anyhow::Result;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::base::order::Order;
use crate::base::php::NodeExt;

/// The script without its line continuations, and the tree of that. `None` after the `deadline`.
pub(super) fn parse(written: &str, deadline: Instant) -> Result<Option<(String, Tree)>> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into())?;
    let mut tree_of = |bytes: &[u8]| {
        let mut in_time = |_: &ParseState| {
            if Instant::now() < deadline {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        let options = ParseOptions::new().progress_callback(&mut in_time);
        parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or(&[]), None, Some(options))
    };
    // The parser reads a stand-in of the same length, and words are taken from the real text.
    let mut mended_tree = |text: &str, mends: &[Mend]| {
        let mut stand_in = in_ascii(text);
        loop {
            let tree = tree_of(&stand_in)?;
            if !mends.iter().any(|mend| mend(&mut stand_in, tree.root_node())) {
                return Some(tree);
            }
        }
    };
    let mut text = written.to_owned();
    if written.contains("\\\n") {
        let Some(tree) = mended_tree(written, &[blank_stray_signs]) else { return Ok(None) };
        text = without_continuations(written, tree.root_node());
    }
    Ok(mended_tree(&text, &[blank_stray_signs, end_run_on_commands]).map(|tree| (text, tree)))
}

/// Rewrites what the grammar misread in a script, and says whether there was any of it.
type Mend = fn(&mut [u8], Node<'_>) -> bool;

/// The grammar's scanner gives whole characters to C's `isdigit`, which then reads out of bounds.
/// To a shell they are all letters.
fn in_ascii(text: &str) -> Vec<u8> {
    text.bytes().map(|byte| if byte.is_ascii() { byte } else { b'z' }).collect()
}

/// After an argument `==` or `=~` the grammar takes what follows for a pattern, even on the next
/// lines. This makes each a plain word.
fn blank_stray_signs(script: &mut [u8], root: Node<'_>) -> bool {
    let commands = root.descendants().filter(|node| node.kind() == "command" || node.is_error());
    let mut has_mended = false;
    for sign in commands.flat_map(children).filter(|part| matches!(part.kind(), "==" | "=~")) {
        if let Some(sign @ [b'=', _]) = script.get_mut(sign.byte_range()) {
            sign.fill(b'z');
            has_mended = true;
        }
    }
    has_mended
}

/// The grammar may take the next line for more arguments, as after `a | b | c`. This puts a `;` in
/// place of each such line end.
fn end_run_on_commands(script: &mut [u8], root: Node<'_>) -> bool {
    let is_one_line = |node: &Node<'_>| {
        matches!(node.kind(), "command" | "declaration_command" | "unset_command" | "file_redirect")
    };
    let mut has_mended = false;
    for node in root.descendants().filter(is_one_line) {
        let parts = children(node).into_iter().filter(|part| !part.is_extra());
        for end in parts.rev().skip(1).map(|part| part.end_byte()) {
            let rest = script.get_mut(end..node.end_byte()).unwrap_or_default();
            let blanks = rest.iter().take_while(|byte| b" \t\r".contains(byte)).count();
            let length = match rest.get(blanks) {
                Some(b'\n') => Some(blanks),
                Some(b'#') if blanks > 0 => memchr::memchr(b'\n', rest),
                _ => None,
            };
            if let Some([comment @ .., line_end]) = length.and_then(|at| rest.get_mut(..=at)) {
                comment.fill(b' ');
                (*line_end, has_mended) = (b';', true);
            }
        }
    }
    has_mended
}

/// The grammar would end a word at each.
fn without_continuations(text: &str, root: Node<'_>) -> String {
    let mut verbatim = verbatim_parts(text, root).into_iter().peekable();
    let (mut joined, mut chars) = (String::new(), text.char_indices());
    while let Some((at, c)) = chars.next() {
        while verbatim.next_if(|part| part.end <= at).is_some() {}
        let is_escape = c == '\\' && verbatim.peek().is_none_or(|part| at < part.start);
        match is_escape.then(|| chars.next()).flatten() {
            Some((_, '\n')) => {}
            Some((_, escaped)) => joined.extend([c, escaped]),
            None => joined.push(c),
        }
    }
    joined
}

/// Where a backslash is only a backslash, in the order of the text.
fn verbatim_parts(text: &str, root: Node<'_>) -> Vec<Range<usize>> {
    let (mut found, mut is_quoted) = (Vec::new(), false);
    for part in root.descendants().flat_map(children) {
        match part.kind() {
            "heredoc_start" => is_quoted = source(part, text).contains(['\'', '"', '\\']),
            "heredoc_body" if is_quoted => found.push(part.byte_range()),
            "comment" | "raw_string" => found.push(part.byte_range()),
            _ => {}
        }
    }
    found.order_by_key(|part| part.start);
    found
}

pub(super) fn source<'a>(node: Node<'_>, text: &'a str) -> &'a str {
    text.get(node.byte_range()).unwrap_or_default()
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

pub(super) fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}
