//! What one file declares. It depends on that file alone.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::key::{Key, KeyKind};
use super::literal::Literal;
use super::types::Ty;
use crate::base::json::display_as_json_name;
use crate::base::order;

/// A file's number in the database.
pub(super) type FileId = i64;

/// How the name of an anonymous class starts.
pub(super) const ANONYMOUS: &str = "class@anonymous";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outline {
    /// In source order, anonymous classes included.
    #[serde(with = "shared")]
    pub(super) symbols: Vec<Arc<Symbol>>,
}

/// A class-like or a function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Symbol {
    pub(super) kind: SymbolKind,
    pub(super) fqn: String,
    pub(super) span: Span,
    pub(super) is_abstract: bool,
    /// It is only another name for the class that it extends, as `class_alias` makes one.
    pub(super) is_alias: bool,
    pub(super) attributes: Vec<Attribute>,
    pub(super) inheritance: Inheritance,
    pub(super) methods: Vec<Method>,
    /// The methods that only a `@method` tag declares.
    pub(super) magic_methods: Vec<Method>,
    pub(super) fields: Vec<Field>,
    /// A function's parameters and result. A class has none.
    pub(super) signature: Signature,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SymbolKind {
    #[default]
    Class,
    Interface,
    Trait,
    Enum,
    Function,
}

/// Where a declaration lies, from its first attribute or modifier. Lines are from 1, inclusive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Span {
    pub(super) line_start: usize,
    pub(super) line_end: usize,
    pub(super) bytes: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Attribute {
    pub(super) class: String,
    pub(super) arguments: Literal,
}

/// Where a class-like gets members from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Inheritance {
    pub(super) extends: Vec<String>,
    pub(super) implements: Vec<String>,
    pub(super) uses: Vec<String>,
    pub(super) adaptations: Vec<Adaptation>,
    /// The generic parameters, each a [`Ty::Template`].
    pub(super) templates: Vec<Ty>,
    /// Parents with generic arguments, from `@extends`, `@implements` and `@use`.
    pub(super) generic_parents: Vec<Ty>,
    pub(super) mixins: Vec<Ty>,
    /// The type aliases that `@phpstan-type` declares.
    pub(super) aliases: Vec<(String, Ty)>,
}

/// `T::method as name`, or `T::method insteadof U`, where `name` is `method`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Adaptation {
    pub(super) name: String,
    pub(super) from: Option<String>,
    pub(super) method: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Method {
    pub(super) name: String,
    pub(super) span: Span,
    pub(super) modifiers: Modifiers,
    pub(super) attributes: Vec<Attribute>,
    pub(super) signature: Signature,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Modifiers {
    pub(super) visibility: Visibility,
    pub(super) is_static: bool,
    pub(super) is_abstract: bool,
    pub(super) is_final: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Visibility {
    #[default]
    Public,
    Protected,
    Private,
}
display_as_json_name!(Visibility);

/// A property, constant or enum case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Field {
    pub(super) kind: FieldKind,
    /// Without `$`.
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) modifiers: Modifiers,
    pub(super) declared: Declared,
    /// What the class itself assigns, for one that declares no type.
    pub(super) assigned: Option<Ty>,
    /// Its initial value, if that is a short text or names classes.
    pub(super) value: Option<Box<Literal>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum FieldKind {
    Property,
    /// Known only from a `@property` tag or an assignment.
    MagicProperty,
    Constant,
    Case,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Signature {
    pub(super) parameters: Vec<Parameter>,
    pub(super) returns: Declared,
    /// What `$this` is if the method returns true, from `@phpstan-assert-if-true`.
    pub(super) proves: Option<Box<WrittenType>>,
    /// What its body returns, if a framework wants to know.
    pub(super) returned: Option<Box<Literal>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Parameter {
    /// Without `$`.
    pub(super) name: String,
    pub(super) declared: Declared,
    pub(super) by_reference: bool,
    pub(super) variadic: bool,
    pub(super) has_default: bool,
}

/// The types that the code and its docblock give one thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Declared {
    pub(super) native: Option<Box<WrittenType>>,
    pub(super) doc: Option<Box<WrittenType>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WrittenType {
    /// As in the source, with class names in full.
    pub(super) text: String,
    pub(super) ty: Ty,
}

impl Outline {
    /// The symbols that have a name: class-likes by line, then functions.
    pub(super) fn listed(&self) -> impl Iterator<Item = &Arc<Symbol>> {
        let named = || self.symbols.iter().filter(|symbol| symbol.is_listed());
        named().filter(|s| !s.is_function()).chain(named().filter(|s| s.is_function()))
    }

    /// The namespace of the first symbol that has one.
    pub(super) fn namespace(&self) -> &str {
        self.listed()
            .map(|symbol| symbol.namespace())
            .find(|name| !name.is_empty())
            .unwrap_or_default()
    }
}

impl Symbol {
    pub(super) fn name(&self) -> &str {
        short_name(&self.fqn)
    }

    pub(super) fn namespace(&self) -> &str {
        self.fqn.rsplit_once('\\').map_or("", |(namespace, _)| namespace)
    }

    pub(super) fn id(&self) -> String {
        [self.kind.as_str(), ":", &self.fqn].concat()
    }

    pub(super) fn method_id(&self, method: &Method) -> String {
        method_id(&self.fqn, &method.name)
    }

    pub(super) fn is_function(&self) -> bool {
        self.kind == SymbolKind::Function
    }

    pub(super) fn is_anonymous(&self) -> bool {
        self.fqn.starts_with(ANONYMOUS)
    }

    /// Whether the source declares it under its name.
    pub(super) fn is_listed(&self) -> bool {
        !self.is_alias && !self.is_anonymous()
    }

    pub(super) fn field_value(&self, name: &str) -> &Literal {
        let field = self.fields.iter().find(|field| field.name == name);
        field.and_then(|field| field.value.as_deref()).unwrap_or(&Literal::Unknown)
    }

    pub(super) fn method(&self, name: &str) -> Option<&Method> {
        self.methods.iter().find(|method| method.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn key(&self) -> Key {
        if self.is_function() { KeyKind::Function } else { KeyKind::Class }.key(&self.fqn)
    }

    /// Every key under which the symbol is found.
    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        let parents = self.inheritance.parents().map(|parent| KeyKind::Parent.key(parent));
        [self.key(), KeyKind::ShortName.key(self.name())].into_iter().chain(parents)
    }

    /// The properties, constants and cases that the code declares.
    pub(super) fn declared_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.kind != FieldKind::MagicProperty)
    }
}

impl SymbolKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Trait => "trait",
            Self::Enum => "enum",
            Self::Function => "function",
        }
    }
}

impl Inheritance {
    pub(super) fn parents(&self) -> impl Iterator<Item = &String> {
        self.extends.iter().chain(&self.implements).chain(&self.uses)
    }
}

impl Method {
    pub(super) fn is_constructor(&self) -> bool {
        self.name.eq_ignore_ascii_case("__construct")
    }
}

impl Field {
    pub(super) fn is_property(&self) -> bool {
        matches!(self.kind, FieldKind::Property | FieldKind::MagicProperty)
    }
}

impl Signature {
    /// The classes in its parameter and return types, sorted.
    pub(super) fn classes(&self) -> Vec<&str> {
        let mut classes = Vec::new();
        for declared in self.parameters.iter().map(|p| &p.declared).chain([&self.returns]) {
            for written in declared.native.iter().chain(&declared.doc) {
                written.ty.visit(&mut |part| {
                    if let Ty::Object(class, _) = part {
                        classes.push(class.as_str());
                    }
                });
            }
        }
        order::distinct(classes)
    }
}

impl Declared {
    /// The docblock's type, which says more, else the native one.
    pub(super) fn best(&self) -> Option<&WrittenType> {
        self.doc.as_deref().or(self.native.as_deref())
    }
}

pub(super) fn attribute_names(attributes: &[Attribute]) -> Vec<String> {
    attributes.iter().map(|attribute| attribute.class.clone()).collect()
}

/// The arguments of each attribute whose class has this short name.
pub(super) fn attributes_named<'a>(
    attributes: &'a [Attribute],
    name: &'a str,
) -> impl Iterator<Item = &'a Literal> {
    let named = attributes.iter().filter(move |attribute| short_name(&attribute.class) == name);
    named.map(|attribute| &attribute.arguments)
}

pub(super) fn short_name(fqn: &str) -> &str {
    fqn.rsplit_once('\\').map_or(fqn, |(_, name)| name)
}

pub(super) fn method_id(class: &str, method: &str) -> String {
    ["method:", class, "::", method].concat()
}

/// An id without its kind, `A\B::m`. The id of a framework's name, such as `hook:init`, keeps it.
pub(crate) fn label_of(id: &str) -> &str {
    let kinds = ["method", "function", "file", "class", "interface", "trait", "enum"];
    id.split_once(':').filter(|(kind, _)| kinds.contains(kind)).map_or(id, |(_, label)| label)
}

/// Stores shared symbols as plain ones.
mod shared {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Arc, Symbol};

    pub(super) fn serialize<S: Serializer>(
        symbols: &[Arc<Symbol>],
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(symbols.iter().map(Arc::as_ref))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<Arc<Symbol>>, D::Error> {
        Ok(Vec::deserialize(from)?.into_iter().map(Arc::new).collect())
    }
}
