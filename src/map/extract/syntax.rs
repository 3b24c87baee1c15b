//! A syntax tree copied into one array, where moving about costs nothing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::condense::{Condensed, Cuts, Docblock};
use crate::base::diagnostic::Diagnostic;
use crate::base::php;
use crate::map::code::Site;
use crate::map::model::Span;

/// Declares an enum of the grammar's names that matter here.
macro_rules! grammar_names {
    ($name:ident { $($variant:ident = $($text:literal)|+,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $name { Other, $($variant),+ }

        impl $name {
            fn named(name: Option<&str>) -> Self {
                match name {
                    $(Some($($text)|+) => Self::$variant,)+
                    _ => Self::Other,
                }
            }
        }
    };
}

grammar_names!(Kind {
    Abstract = "abstract_modifier",
    AnonymousClass = "anonymous_class",
    Argument = "argument",
    Arguments = "arguments",
    Array = "array_creation_expression",
    ArrowFunction = "arrow_function",
    Assignment = "assignment_expression" | "reference_assignment_expression",
    Attribute = "attribute",
    AugmentedAssignment = "augmented_assignment_expression",
    BaseClause = "base_clause",
    Binary = "binary_expression",
    Block = "program" | "compound_statement" | "colon_block" | "declare_statement" | "ERROR",
    Break = "break_statement" | "continue_statement",
    ByReference = "by_ref",
    Case = "case_statement" | "default_statement",
    Cast = "cast_expression",
    Catch = "catch_clause",
    Class = "class_declaration",
    ClassConstant = "class_constant_access_expression",
    Closure = "anonymous_function",
    ClosureUses = "anonymous_function_use_clause",
    Conditional = "conditional_expression",
    Constants = "const_declaration",
    ConstantElement = "const_element",
    Element = "array_element_initializer",
    Enum = "enum_declaration",
    EnumCase = "enum_case",
    Exit = "exit_statement" | "throw_expression",
    ExpressionStatement = "expression_statement",
    Final = "final_modifier",
    Finally = "finally_clause",
    Foreach = "foreach_statement",
    Function = "function_definition",
    FunctionCall = "function_call_expression",
    Globals = "global_declaration",
    Hooks = "property_hook_list",
    If = "if_statement",
    Ignored = "comment" | "text" | "text_interpolation" | "php_tag",
    Import = "namespace_use_declaration",
    ImportClause = "namespace_use_clause",
    Include = "include_expression" | "include_once_expression" | "require_expression"
        | "require_once_expression",
    InsteadOf = "use_instead_of_clause",
    Interface = "interface_declaration",
    InterfaceClause = "class_interface_clause",
    Interpolated = "encapsed_string",
    List = "list_literal",
    Literal = "integer" | "float" | "boolean" | "null" | "nowdoc" | "string_content",
    Loop = "while_statement" | "do_statement" | "for_statement",
    Match = "match_expression",
    Method = "method_declaration",
    MethodCall = "member_call_expression" | "nullsafe_member_call_expression",
    Name = "name" | "qualified_name" | "relative_name" | "relative_scope" | "namespace_name",
    Namespace = "namespace_definition",
    New = "object_creation_expression",
    Offset = "subscript_expression",
    Pair = "pair",
    Parameter = "simple_parameter",
    Placeholder = "variadic_placeholder",
    PromotedParameter = "property_promotion_parameter",
    Properties = "property_declaration",
    Property = "member_access_expression" | "nullsafe_member_access_expression",
    PropertyElement = "property_element",
    Return = "return_statement",
    Spread = "variadic_unpacking",
    Static = "static_modifier",
    StaticCall = "scoped_call_expression",
    StaticProperty = "scoped_property_access_expression",
    StaticVariable = "static_variable_declaration",
    String = "string",
    Switch = "switch_statement",
    Trait = "trait_declaration",
    TraitAlias = "use_as_clause",
    TraitRules = "use_list",
    Transparent = "parenthesized_expression" | "error_suppression_expression" | "clone_expression",
    Try = "try_statement",
    Type = "named_type" | "optional_type" | "primitive_type" | "union_type" | "intersection_type"
        | "disjunctive_normal_form_type",
    Unary = "unary_op_expression",
    UseTraits = "use_declaration",
    Variable = "variable_name",
    VariadicParameter = "variadic_parameter",
    Visibility = "visibility_modifier",
    Yield = "yield_expression",
});

grammar_names!(Role {
    Alias = "alias",
    Alternative = "alternative",
    Attributes = "attributes",
    Body = "body",
    Condition = "condition" | "conditional_expressions",
    Default = "default_value",
    Initialize = "initialize",
    Name = "name",
    Operator = "operator",
    Parameters = "parameters",
    Reference = "reference_modifier",
    Result = "return_type" | "return_expression",
    Type = "type",
    Value = "value",
});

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

struct Entry {
    kind: Kind,
    role: Role,
    bytes: Range<usize>,
    /// The position after its last descendant.
    end: usize,
}

impl<'a> Syntax<'a> {
    pub(super) fn parse(source: &'a [u8]) -> Option<Self> {
        Self::parse_with(source, Cuts::Names)
    }

    /// Also with the content of arrays of literals.
    pub(super) fn parse_whole(source: &'a [u8]) -> Option<Self> {
        Self::parse_with(source, Cuts::Text)
    }

    fn parse_with(source: &'a [u8], cuts: Cuts) -> Option<Self> {
        let attempt = |cuts| {
            let condensed = Condensed::of(source, cuts);
            Some((php::parse(&condensed.text)?, condensed))
        };
        let (mut tree, mut condensed) = attempt(cuts)?;
        // A broken file is recovered, and its error quoted, with its real names.
        if cuts == Cuts::Names
            && tree.root_node().has_error()
            && let Some(again) = attempt(Cuts::Data)
        {
            (tree, condensed) = again;
        }
        let line_breaks: Vec<_> = memchr::memchr_iter(b'\n', source).collect();
        let problem = php::problems(&tree, &condensed.text).into_iter().next();
        let nodes = flatten(&tree, &condensed, source);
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
fn flatten(tree: &php::Tree, condensed: &Condensed, source: &[u8]) -> Vec<Entry> {
    let grammar = &*GRAMMAR;
    let mut nodes: Vec<Entry> = Vec::with_capacity(condensed.text.len() / 3);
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
                let bytes = condensed.original(node.byte_range());
                let kind = match (kind.unwrap_or(Kind::Other), source.get(bytes.start)) {
                    // These are stand-ins.
                    (Kind::Name, Some(b'$')) => Kind::Variable,
                    (Kind::Name, Some(b'\'')) => Kind::String,
                    (Kind::Name, Some(b'"')) => Kind::Interpolated,
                    (kind, _) => kind,
                };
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
