//! What the code of one test does, apart from its layout and comments.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, Hash};
use std::ops::AddAssign;

use rustc_hash::FxBuildHasher;

use crate::base::php::{Node, NodeExt};

const CALLS: [&str; 4] = [
    "function_call_expression",
    "member_call_expression",
    "nullsafe_member_call_expression",
    "scoped_call_expression",
];
/// Starts of the names of PHPUnit's, Mockery's, Prophecy's and Codeception's checks.
const ASSERTIONS: [&str; 7] = ["assert", "expect", "should", "see", "dontsee", "cansee", "cantsee"];
/// These keep a runner from calling a test risky, and check nothing.
const FILLERS: [&str; 3] = ["expectnottoperformassertions", "addtoassertioncount", "pass"];
const LITERALS: [&str; 6] = ["boolean", "integer", "float", "null", "string", "encapsed_string"];

#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    /// Equal for equal code.
    pub(super) print: u64,
    /// The names and literals in it, hashed, to tell what a renamed test has become.
    pub(super) words: HashSet<u64>,
    /// What it is about: its numbers and strings, and what it calls besides assertions.
    pub(super) values: BTreeSet<String>,
    /// The print of each assertion that can be reached.
    pub(super) assertions: Vec<u64>,
    /// Whether it reaches any code besides skips and assertions about literals.
    pub(super) does_work: bool,
    /// An unconditional `return` leaves statements unreached.
    pub(super) is_cut_short: bool,
    pub(super) skips: Skips,
    /// The lower-case names that it calls on `$this`, `self` or `static`.
    pub(super) own_calls: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Skips {
    pub(super) always: bool,
    pub(super) conditions: usize,
}

impl Skips {
    pub(super) const ALWAYS: Self = Self { always: true, conditions: 0 };
    pub(super) const SOMETIMES: Self = Self { always: false, conditions: 1 };

    pub(super) fn exceed(self, before: Self) -> bool {
        !before.always && (self.always || self.conditions > before.conditions)
    }
}

impl AddAssign for Skips {
    fn add_assign(&mut self, other: Self) {
        self.always |= other.always;
        self.conditions += other.conditions;
    }
}

impl Body {
    /// `code` is a block, a whole file, or one expression.
    pub(super) fn of(code: Node<'_>, source: &[u8]) -> Self {
        let mut body = Self { print: print(code, source), ..Self::default() };
        let words = tokens(code).filter(Node::is_named);
        body.words = words.map(|word| hash(word.text(source))).collect();
        let called = code.descendants().filter_map(|node| Some((node, called_name(node, source)?)));
        let is_own = |call| matches!(&*receiver(call, source), "$this" | "self" | "static");
        let used = called.filter(|(call, name)| {
            name != "expect" && !is_own(*call) && !is_assertion(name, *call, source)
        });
        body.values = used.map(|(_, name)| name).chain(literals(code, source)).collect();

        let mut statements = match code.kind() {
            "compound_statement" | "program" => children(code),
            _ => vec![code],
        };
        if let Some(end) = statements.iter().position(|node| node.kind() == "return_statement") {
            body.is_cut_short = end + 1 < statements.len();
            statements.truncate(end + 1);
        }
        for statement in statements {
            body.add(statement, source);
        }
        body
    }

    /// Counts what a helper does as done by this test.
    pub(super) fn include(&mut self, helper: &Self) {
        self.assertions.extend(&helper.assertions);
        self.words.extend(&helper.words);
        self.skips += helper.skips;
    }

    /// From 0, for nothing in common, to 100.
    pub(super) fn likeness(&self, other: &Self) -> usize {
        let shared = self.words.intersection(&other.words).count();
        (200 * shared).checked_div(self.words.len() + other.words.len()).unwrap_or(0)
    }

    fn add(&mut self, statement: Node<'_>, source: &[u8]) {
        let is_plain = statement.kind().ends_with("expression")
            || matches!(statement.kind(), "expression_statement" | "return_statement");
        let outermost = if is_plain { children(statement).first().copied() } else { None };
        let is_idle = is_idle(statement, source);
        self.does_work |= !is_idle;
        for node in statement.descendants() {
            if is_skip(node, source) {
                let is_certain = is_plain && (node == statement || Some(node) == outermost);
                self.skips += if is_certain { Skips::ALWAYS } else { Skips::SOMETIMES };
            } else if let Some(name) = called_name(node, source) {
                if !is_idle && is_assertion(&name, node, source) {
                    self.assertions.push(print(node, source));
                }
                if matches!(&*receiver(node, source), "$this" | "self" | "static") {
                    self.own_calls.push(name);
                }
            }
        }
    }
}

/// A statement that runs none of the project's code, such as `$this->assertTrue(true)`.
fn is_idle(statement: Node<'_>, source: &[u8]) -> bool {
    let mut calls = statement.descendants().filter(|node| CALLS.contains(&node.kind())).peekable();
    if calls.peek().is_none() {
        let acts = ["object_creation_expression", "throw_expression", "variable_name"];
        return !statement.descendants().any(|node| acts.contains(&node.kind()));
    }
    calls.all(|call| {
        let name = called_name(call, source).unwrap_or_default();
        let is_check = FILLERS.contains(&name.as_str())
            || ["asserttrue", "assertfalse", "assertnull", "assertsame", "assertequals", "expect"]
                .contains(&name.as_str())
            || name.starts_with("tobe");
        is_check && arguments(call).iter().all(|argument| is_literal(*argument))
    })
}

/// The numbers and strings in `code`, however they are spelled.
pub(in crate::proof) fn literals<'a>(
    code: Node<'a>,
    source: &'a [u8],
) -> impl Iterator<Item = String> {
    code.descendants().filter_map(move |node| match node.kind() {
        "string_content" | "nowdoc_string" => Some(node.text(source).trim().to_owned()),
        "integer" | "float" => {
            let text = node.text(source).replace('_', "");
            Some(text.parse::<f64>().map_or(text, |number| number.to_string()))
        }
        _ => None,
    })
}

fn is_literal(node: Node<'_>) -> bool {
    LITERALS.contains(&node.kind()) && node.descendants().all(|part| part.kind() != "variable_name")
}

fn is_assertion(name: &str, call: Node<'_>, source: &[u8]) -> bool {
    let is_function = call.kind() == "function_call_expression";
    // Pest's `expect($x)` checks nothing until a `to…` follows.
    let is_expectation = || name.starts_with("to") && receiver(call, source).starts_with("expect(");
    match name {
        "expect" if is_function => false,
        _ if FILLERS.contains(&name) || name.starts_with("seed") || name == "seek" => false,
        "fail" => true,
        _ => ASSERTIONS.iter().any(|start| name.starts_with(start)) || is_expectation(),
    }
}

fn is_skip(node: Node<'_>, source: &[u8]) -> bool {
    if node.kind() == "throw_expression" {
        let thrown = children(node).first().and_then(|new| children(*new).first().copied());
        let class = thrown.map(|class| class.text(source)).unwrap_or_default();
        return ["SkippedTest", "SkippedWithMessage", "IncompleteTest"]
            .iter()
            .any(|name| class.contains(name));
    }
    match called_name(node, source).as_deref() {
        Some("marktestskipped" | "marktestincomplete") => true,
        Some("skip" | "incomplete") => receiver(node, source).to_lowercase().contains("scenario"),
        _ => false,
    }
}

/// In lower case and without its namespace, if `node` is a call.
pub(in crate::proof) fn called_name(node: Node<'_>, source: &[u8]) -> Option<String> {
    if !CALLS.contains(&node.kind()) {
        return None;
    }
    let name = node.child_by_field_name("name").or_else(|| node.child_by_field_name("function"))?;
    Some(short_name(&name.text(source)).to_ascii_lowercase())
}

pub(super) fn short_name(name: &str) -> &str {
    name.rsplit('\\').next().unwrap_or(name)
}

/// The start of what a method is called on.
fn receiver<'s>(call: Node<'_>, source: &'s [u8]) -> std::borrow::Cow<'s, str> {
    const SHOWN: usize = 40;
    let object = call.child_by_field_name("object").or_else(|| call.child_by_field_name("scope"));
    let range =
        object.map(|node| node.start_byte()..node.end_byte().min(node.start_byte() + SHOWN));
    crate::base::php::decode(range.and_then(|range| source.get(range)).unwrap_or_default())
}

/// The expressions that a call is given.
pub(super) fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    let arguments = call.child_by_field_name("arguments").map(children).unwrap_or_default();
    arguments.into_iter().filter_map(|argument| children(argument).pop()).collect()
}

/// The named children, less comments.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(in crate::proof) fn tokens(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    code.descendants().filter(|node| node.child_count() == 0 && node.kind() != "comment")
}

fn print(code: Node<'_>, source: &[u8]) -> u64 {
    tokens(code).fold(0, |print, token| hash((print, source.get(token.byte_range()))))
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
