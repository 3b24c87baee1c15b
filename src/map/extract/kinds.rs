//! The kinds of syntax nodes, and the roles that they play in their parents.

use std::ops::Range;

/// Declares an enum of the grammar's names that matter here.
macro_rules! grammar_names {
    ($name:ident { $($variant:ident = $($text:literal)|+,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $name { Other, $($variant),+ }

        impl $name {
            pub(super) fn named(name: Option<&str>) -> Self {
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

/// A node of a tree that is kept in one array.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    pub(super) kind: Kind,
    pub(super) role: Role,
    pub(super) bytes: Range<usize>,
    /// The position after its last descendant.
    pub(super) end: usize,
}
