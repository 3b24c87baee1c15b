//! A syntax tree copied into one array, where moving about costs nothing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::condense::{Condensed, Cuts, Docblock};
use super::kinds::Entry;
pub(super) use super::kinds::{Kind, Role};
use super::parser;
use crate::base::diagnostic::Diagnostic;
use crate::base::php;
use crate::map::code::Site;
use crate::map::model::Span;

/// What the grammar's numbers mean.
struct Grammar {
    kinds: Vec<Option<Kind>>,
    roles: Vec<Role>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let language = php::language();
    let kind =
        |id| language.node_kind_is_named(id).then(|| Kind::named(language.node_kind_for_id(id)));
    let role = |id| Role::named(language.field_name_for_id(id));
    Grammar {
        kinds: (0..).take(language.node_kind_count()).map(kind).collect(),
        roles: (0..).take(language.field_count() + 1).map(role).collect(),
    }
});

pub(super) struct Syntax<'a> {
    source: &'a [u8],
    /// In source order, so a node's descendants follow it. Never empty.
    nodes: Vec<Entry>,
    docblocks: Vec<Docblock>,
    line_breaks: Vec<usize>,
    /// The first place where the grammar does not fit.
    pub(super) problem: Option<Diagnostic>,
}

impl<'a> Syntax<'a> {
    pub(super) fn parse(source: &'a [u8]) -> Option<Self> {
        Self::parse_with(source, Cuts::Data)
    }

    /// Also with the content of arrays of literals.
    pub(super) fn parse_whole(source: &'a [u8]) -> Option<Self> {
        Self::parse_with(source, Cuts::Text)
    }

    fn parse_with(source: &'a [u8], cuts: Cuts) -> Option<Self> {
        let condensed = Condensed::of(source, cuts);
        (condensed.text.len() <= php::MAX_SOURCE_BYTES).then_some(())?;
        let (mut nodes, problem) = if let Some(nodes) = parser::parse(&condensed.text) {
            (nodes, None)
        } else {
            // tree-sitter takes ten times as long, but recovers from an error and can name it.
            let tree = php::parse(&condensed.text)?;
            (flatten(&tree), php::problems(&tree, &condensed.text).into_iter().next())
        };
        for node in &mut nodes {
            node.bytes = condensed.original(node.bytes.clone());
        }
        let line_breaks = memchr::memchr_iter(b'\n', source).collect();
        Some(Self { source, nodes, docblocks: condensed.docblocks, line_breaks, problem })
    }

    pub(super) fn root(&self) -> Node<'_> {
        Node { syntax: self, at: 0 }
    }

    pub(super) fn docblock_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.docblocks.iter().map(|docblock| docblock.bytes.clone())
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_breaks.partition_point(|&at| at < offset) + 1
    }
}

/// Keeps the named nodes, and of the tokens only those that play a role.
fn flatten(tree: &php::Tree) -> Vec<Entry> {
    let grammar = &*GRAMMAR;
    let mut nodes: Vec<Entry> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        // Error nodes have a number outside the table.
        let kind = grammar.kinds.get(usize::from(node.kind_id())).map_or(Some(Kind::Block), |k| *k);
        let parent = open.last().and_then(|&at| nodes.get(at)).map(|parent| parent.kind);
        let wanted = kind.map_or(parent.is_some_and(Kind::keeps_tokens), |k| k != Kind::Ignored);
        if wanted || nodes.is_empty() {
            let field = if parent.is_some_and(Kind::has_roles) { cursor.field_id() } else { None };
            let role = field.and_then(|id| grammar.roles.get(usize::from(id.get())).copied());
            if kind.is_some() || role.is_some() || nodes.is_empty() {
                let (kind, bytes) = (kind.unwrap_or(Kind::Other), node.byte_range());
                let role = role.unwrap_or(Role::Other);
                nodes.push(Entry { kind, role, bytes, end: nodes.len() + 1 });
                if !kind.is_leaf() && cursor.goto_first_child() {
                    open.push(nodes.len() - 1);
                    continue;
                }
            }
        }
        while !cursor.goto_next_sibling() {
            let end = nodes.len();
            let Some(closed) = open.pop().and_then(|at| nodes.get_mut(at)) else { return nodes };
            closed.end = end;
            cursor.goto_parent();
        }
    }
}

impl Kind {
    /// Whether nothing inside such a node is needed but its text.
    fn is_leaf(self) -> bool {
        matches!(
            self,
            Self::Name
                | Self::Variable
                | Self::String
                | Self::Literal
                | Self::Type
                | Self::Visibility
        )
    }

    fn keeps_tokens(self) -> bool {
        matches!(self, Self::Binary | Self::AugmentedAssignment | Self::Import | Self::ImportClause)
    }

    /// Asking for a role is slow, and in these the order of the children is enough.
    fn has_roles(self) -> bool {
        !matches!(
            self,
            Self::Block
                | Self::ExpressionStatement
                | Self::Arguments
                | Self::Array
                | Self::Assignment
                | Self::FunctionCall
                | Self::MethodCall
                | Self::StaticCall
                | Self::Property
                | Self::Offset
                | Self::Return
                | Self::Transparent
                | Self::Argument
                | Self::Element
                | Self::ClassConstant
                | Self::New
                | Self::Unary
                | Self::Interpolated
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    syntax: &'a Syntax<'a>,
    at: usize,
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.syntax.nodes[self.at]
    }

    pub(super) fn kind(self) -> Kind {
        self.entry().kind
    }

    pub(super) fn role(self) -> Role {
        self.entry().role
    }

    pub(super) fn range(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub(super) fn bytes(self) -> &'a [u8] {
        self.syntax.source.get(self.range()).unwrap_or_default()
    }

    pub(super) fn text(self) -> Cow<'a, str> {
        php::decode(self.bytes())
    }

    /// Whether its text is `word`, in any case.
    pub(super) fn is(self, word: &str) -> bool {
        self.bytes().eq_ignore_ascii_case(word.as_bytes())
    }

    /// The whole file.
    pub(super) fn source(self) -> &'a [u8] {
        self.syntax.source
    }

    pub(super) fn line(self) -> usize {
        self.syntax.line_of(self.range().start)
    }

    /// The place of a call, or of the use of a property, on `subject`.
    pub(super) fn site(self, subject: Self) -> Site {
        let span = self.span();
        Site { line_start: span.line_start, line_end: span.line_end, subject: subject.range() }
    }

    pub(super) fn span(self) -> Span {
        let bytes = self.range();
        let line_end = self.syntax.line_of(bytes.end.saturating_sub(1).max(bytes.start));
        Span { line_start: self.syntax.line_of(bytes.start), line_end, bytes }
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> + use<'a> {
        let (syntax, end) = (self.syntax, self.entry().end);
        let node = move |at| (at < end).then_some(Self { syntax, at });
        std::iter::successors(node(self.at + 1), move |child| node(child.entry().end))
    }

    pub(super) fn descendants(self) -> impl Iterator<Item = Self> + use<'a> {
        (self.at + 1..self.entry().end).map(move |at| Self { at, ..self })
    }

    pub(super) fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub(super) fn last(self) -> Option<Self> {
        self.children().last()
    }

    pub(super) fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.role() == role)
    }

    pub(super) fn all(self, kind: Kind) -> impl Iterator<Item = Self> + use<'a> {
        self.children().filter(move |child| child.kind() == kind)
    }

    /// The source between this node and a later one.
    pub(super) fn gap_to(self, next: Self) -> &'a [u8] {
        self.syntax.source.get(self.range().end..next.range().start).unwrap_or_default()
    }

    /// The last place before this node where the source spells `text`.
    pub(super) fn earlier_text(self, text: &str) -> Option<&'a [u8]> {
        let before = self.syntax.source.get(..self.range().start)?;
        before.get(memchr::memmem::rfind(before, text.as_bytes())?..)?.get(..text.len())
    }

    /// Whether it is a name that is written out, not computed as in `$a->{b}`.
    pub(super) fn is_identifier(self) -> bool {
        let before = self.range().start.checked_sub(1).and_then(|at| self.syntax.source.get(at));
        self.kind() == Kind::Name && before != Some(&b'{')
    }

    /// The docblocks right before it, or between its attributes and the rest.
    pub(super) fn docblocks(self) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        let start = self.range().start;
        let mut children = self.children();
        let after_attributes = children.next().filter(|first| first.role() == Role::Attributes);
        let last = after_attributes.and(children.next()).map_or(start, |next| next.range().start);
        let all = &self.syntax.docblocks;
        let from = all.partition_point(|docblock| docblock.next_token < start);
        let own = all.iter().skip(from).take_while(move |docblock| docblock.next_token <= last);
        own.filter_map(move |docblock| self.syntax.source.get(docblock.bytes.clone()))
            .map(php::decode)
    }

    /// The content of a string with nothing interpolated, or the digits of an integer.
    pub(super) fn literal(self) -> Option<Cow<'a, str>> {
        match (self.kind(), self.bytes()) {
            (Kind::String, [b'\'', content @ .., b'\'']) => Some(php::decode(content)),
            (Kind::Interpolated, [b'"', content @ .., b'"']) if !content.contains(&b'$') => {
                Some(php::decode(content))
            }
            (Kind::Literal, [b'0'..=b'9', ..]) => Some(self.text()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RARE_SYNTAX: &str = r#"<?php namespace A; use B\{C as D, function e};
        if ($a): f(); elseif ($b): ?>x<?= g() ?><?php else: if ($c) h(); endif;
        switch ($a): case 1; default: break 2; endswitch;
        for ($i = 0, $j = 1; ; $i++) do static $s = 1; while (!$a = f() and $b ?? $c ?: -$d ** 2);
        $x = "a $b->c {$d->e('f')} $g[0] ${h}" . <<<T
          $i->j
          T . (int) $k instanceof L;
        $y = new #[M] class(1) extends N { use O { p as private q; } public (R&S)|null $t { get => 1; } };
        $z = static fn (&$a, ...$b): ?U => yield $a => $$b::$c::{$d}(...)[1]?->{'e'}(f: 1);"#;

    /// The nodes that say what the code declares and calls, and how its operators group.
    fn telling(nodes: &[Entry]) -> Vec<(Kind, Range<usize>)> {
        use Kind::{
            ArrowFunction, Assignment, Binary, Class, Closure, Conditional, Function, FunctionCall,
            Method, MethodCall, New, Parameter, Property, StaticCall,
        };
        let declarations = [Class, Function, Method, Parameter, Closure, ArrowFunction];
        let code =
            [FunctionCall, MethodCall, StaticCall, New, Property, Assignment, Binary, Conditional];
        let kept =
            nodes.iter().filter(|own| declarations.contains(&own.kind) || code.contains(&own.kind));
        kept.map(|node| (node.kind, node.bytes.clone())).collect()
    }

    #[test]
    fn both_parsers_find_the_same() {
        let fixtures = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/map"));
        let files = fixtures.into_iter().map(|entry| entry.unwrap().into_path());
        for path in files.filter(|path| path.extension().is_some_and(|own| own == "php")) {
            let text = Condensed::of(&fs_err::read(&path).unwrap(), Cuts::Text).text;
            let own = parser::parse(&text).unwrap_or_else(|| panic!("{}", path.display()));
            assert_eq!(
                telling(&own),
                telling(&flatten(&php::parse(&text).unwrap())),
                "{}",
                path.display()
            );
        }
    }

    #[test]
    fn the_quick_parser_takes_rare_syntax_and_leaves_broken_code() {
        let parses =
            |code: &str| parser::parse(&Condensed::of(code.as_bytes(), Cuts::Text).text).is_some();
        assert!(parses(RARE_SYNTAX));
        for code in [
            "f(;",
            "f() g();",
            "class A { f(); }",
            "if ($a): f();",
            "$a = [1,, 2];",
            "f() = 1;",
            "\"$a",
            "}",
        ] {
            assert!(!parses(&format!("<?php {code}")), "{code}");
        }
    }
}
