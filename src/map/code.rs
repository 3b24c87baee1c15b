//! What one file's bodies do, reduced to how each receiver came about.
//!
//! Variables and control flow are already gone, and no other file has been consulted. So when
//! another file changes, these expressions are evaluated again without parsing anything.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::literal::Literal;
use super::types::Ty;
use crate::base::diagnostic::Diagnostic;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Code {
    pub(super) routines: Vec<Routine>,
    /// The classes that are named without a call: by `A::class`, or as an attribute.
    pub(super) named_classes: Vec<Mention>,
    /// The strings that look like the name of a method or function.
    pub(super) quoted_names: Vec<Mention>,
    /// Why the file was not read in full.
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Mention {
    pub(super) source: Owner,
    pub(super) name: String,
    pub(super) line: usize,
}

/// A function, a method, or the code outside both. Closures are part of it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Routine {
    /// What its parameters and `$this` belong to.
    pub(super) owner: Owner,
    /// What its calls are booked on: in an anonymous class, the routine around that.
    pub(super) source: Owner,
    pub(super) expressions: Vec<Expr>,
}

/// Positions in the file's outline.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) enum Owner {
    #[default]
    File,
    Symbol(usize),
    Method(usize, usize),
}

/// An operand. Most are of no interest, and take no place among the routine's expressions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Value {
    #[default]
    Unknown,
    Plain,
    This,
    /// An earlier expression; only a loop may name a later one.
    At(usize),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Expr {
    Known(Ty),
    Parent,
    Parameter(usize),
    Property(Box<Access>),
    Constant(Value, String),
    /// `$a[…]`, with the key if it is a literal.
    Offset(Value, Option<String>),
    /// What `foreach` takes from it.
    Element(Value),
    ArrayOf(Value),
    Shape(Vec<(String, Value)>),
    Either(Value, Value),
    /// The value before a loop, and the one that comes around from its end.
    Loop(Value, Value),
    /// The first, unless nothing is known of it.
    FirstKnown(Value, Value),
    /// A value that passed `instanceof` a class.
    Is(Value, Value),
    IsNot(Value, Value),
    /// An object whose method of this name returned true.
    Passed(Value, String),
    /// `$object::class`
    NameOf(Value),
    /// The class that an object or a class name stands for, as in `new $name`.
    Named(Value),
    /// A closure that returns this.
    Closure(Value),
    /// What a closure returns.
    ResultOf(Value),
    /// An untyped parameter of a closure, as the routine that gets the closure describes it.
    CallbackParameter {
        call: Box<Call>,
        argument: usize,
        parameter: usize,
    },
    Call(Box<Call>),
}

/// The use of a property, which a framework may turn into a call.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Access {
    pub(super) owner: Value,
    pub(super) name: String,
    pub(super) is_write: bool,
    pub(super) site: Site,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) kind: CallKind,
    pub(super) receiver: Value,
    /// Empty where it is computed. A function's is in full.
    pub(super) name: String,
    /// For a function: PHP also tries the global one. For a static call: `static` stays `$this`.
    pub(super) is_relative: bool,
    /// Its result is thrown away.
    pub(super) is_statement: bool,
    /// The arguments, with their names where they have one.
    pub(super) arguments: Vec<(Option<String>, Value)>,
    /// The arguments as they are spelt, if a framework wants them.
    pub(super) literals: Option<Box<Literal>>,
    pub(super) site: Site,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Site {
    pub(super) line_start: usize,
    pub(super) line_end: usize,
    /// The bytes of what stands before `->` or `::`, or of the class or function.
    pub(super) subject: Range<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallKind {
    #[default]
    Function,
    Method,
    Static,
    Constructor,
    DynamicFunction,
    DynamicMethod,
    DynamicConstructor,
    /// `[$object, 'method']`, which counts only if there is such a method.
    Callable,
    /// The use of a property that runs a method, or may do so.
    Property,
    /// A template's `object.name`, or a form's field, which may run a getter.
    Attribute,
    /// A call that a framework makes.
    Framework,
    /// No call, but something else for a framework's rules to see, such as a template's tag.
    Note,
}
crate::base::json::display_as_json_name!(CallKind);

impl Call {
    pub(super) fn note(name: &str, arguments: Literal, site: Site) -> Self {
        let (name, literals) = (name.into(), Some(Box::new(arguments)));
        Self { kind: CallKind::Note, name, literals, site, ..Self::default() }
    }
}

impl Site {
    pub(super) fn line(line: usize) -> Self {
        Self { line_start: line, line_end: line, subject: 0..0 }
    }
}

impl CallKind {
    pub(super) fn has_receiver(self) -> bool {
        matches!(self, Self::Method | Self::Static)
    }

    /// Whether a call of this kind, whose receiver is unknown, can be one of the `wanted` kind.
    pub(super) fn may_be(self, wanted: Self) -> bool {
        match self {
            Self::Function => false,
            Self::Property | Self::Attribute => self == wanted,
            _ => wanted == Self::Method,
        }
    }

    pub(super) fn instantiates(self) -> bool {
        matches!(self, Self::Constructor | Self::DynamicConstructor)
    }
}

impl Owner {
    pub(super) fn symbol(self) -> Option<usize> {
        match self {
            Self::File => None,
            Self::Symbol(symbol) | Self::Method(symbol, _) => Some(symbol),
        }
    }
}
