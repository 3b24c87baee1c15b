//! The seam between the map and a framework's rules.
//!
//! Rules see one file at a time, and other files only through the [`Resolver`], so a refresh
//! knows what they depend on. Two files that meet by a name, such as a hook's, each link to or
//! from an id for it (`hook:init`), and need not know of each other. In such an id, `*` stands for
//! any text.

use super::Resolver;
use super::members::Found;
use crate::map::code::{CallKind, Code, Site};
use crate::map::extract::wanted::{AllWanted, Wanted};
use crate::map::literal::Literal;
use crate::map::model::{Outline, Symbol, short_name};
use crate::map::types::Ty;

pub(in crate::map) trait Framework: Sync {
    /// What must be kept of a PHP file for [`Self::link`] to see.
    fn wanted(&self) -> Wanted;

    /// Adds the calls that the framework makes because of this file.
    fn link(&self, resolver: &mut Resolver, file: &File);

    /// How to read a file of the framework's own kind, such as a template.
    fn reader_of(&self, _path: &str) -> Option<FileReader> {
        None
    }

    /// Where a call or the use of a property leads, or what it gives, if the framework decides it.
    fn magic(&self, _resolver: &mut Resolver, _member: &Member) -> Option<Magic> {
        None
    }

    /// What a call of one of the framework's helpers gives for these arguments.
    fn value(&self, _name: &str, _is_function: bool, _arguments: &Literal) -> Option<Literal> {
        None
    }

    /// The other names by which code may reach a method when its receiver is unknown.
    fn other_names(
        &self,
        _resolver: &mut Resolver,
        _class: &str,
        _method: &str,
    ) -> Vec<(CallKind, String)> {
        Vec::new()
    }
}

pub(in crate::map) type FileReader = fn(&str, &[u8], &AllWanted) -> (Outline, Code);

/// A file, once its plain calls are resolved.
pub(in crate::map) struct File<'a> {
    pub(in crate::map) path: &'a str,
    pub(in crate::map) outline: &'a Outline,
    /// The calls that kept their arguments, in source order; in a chain, from its start.
    pub(in crate::map) calls: Vec<Invocation>,
}

pub(in crate::map) struct Invocation {
    /// The id of the routine that makes it.
    pub(in crate::map) source: String,
    pub(in crate::map) kind: CallKind,
    /// Without a namespace. For `new`, the class.
    pub(in crate::map) name: String,
    pub(in crate::map) receiver: Ty,
    /// The file that declares what it calls, if that is one of the project's.
    pub(in crate::map) declared_in: Option<std::sync::Arc<str>>,
    /// A list, with all that could be looked up replaced by its value.
    pub(in crate::map) arguments: Literal,
    pub(in crate::map) types: Vec<Ty>,
    pub(in crate::map) site: Site,
}

/// A call, or the use of a property, on one class. A function has none.
pub(in crate::map) struct Member<'a> {
    pub(in crate::map) kind: CallKind,
    pub(in crate::map) class: &'a str,
    pub(in crate::map) generics: &'a [Ty],
    pub(in crate::map) name: &'a str,
    pub(in crate::map) is_write: bool,
    /// As they are spelt, if they were kept.
    pub(in crate::map) arguments: &'a Literal,
}

#[derive(Default)]
pub(in crate::map) struct Magic {
    /// What runs in place of the method that the name alone would lead to.
    pub(in crate::map) targets: Vec<Found>,
    /// A name of a method that may run, where the receiver does not tell.
    pub(in crate::map) possible: Option<String>,
    pub(in crate::map) reason: &'static str,
    pub(in crate::map) result: Option<Ty>,
}

/// Where a link comes from, and why it exists.
#[derive(Clone)]
pub(in crate::map) struct Origin {
    pub(in crate::map) source: String,
    pub(in crate::map) site: Site,
    pub(in crate::map) reason: &'static str,
    /// Only a name suggests the link.
    pub(in crate::map) is_possible: bool,
}

impl File<'_> {
    pub(in crate::map) fn classes(&self) -> impl Iterator<Item = &Symbol> {
        self.outline.listed().filter(|symbol| !symbol.is_function()).map(AsRef::as_ref)
    }
}

impl Invocation {
    /// Whether its name is among `names`, which white space separates.
    pub(in crate::map) fn is(&self, names: &str) -> bool {
        is_among(&self.name, names)
    }

    /// Whether the short name of the receiver's class is among `names`.
    pub(in crate::map) fn is_on(&self, names: &str) -> bool {
        self.receiver.classes().iter().any(|class| is_among(short_name(class), names))
    }

    /// A link from the routine that makes this call.
    pub(in crate::map) fn because(&self, reason: &'static str) -> Origin {
        self.registers(self.source.clone(), reason)
    }

    /// A link from `source` that this call sets up.
    pub(in crate::map) fn registers(&self, source: String, reason: &'static str) -> Origin {
        Origin { source, site: self.site.clone(), reason, is_possible: false }
    }
}

impl Magic {
    pub(in crate::map) fn gives(result: Ty) -> Self {
        Self { result: Some(result), ..Self::default() }
    }
}

impl Origin {
    pub(in crate::map) fn new(source: String, line: usize, reason: &'static str) -> Self {
        Self { source, site: Site::line(line), reason, is_possible: false }
    }

    pub(in crate::map) fn possibly(self) -> Self {
        Self { is_possible: true, ..self }
    }
}

pub(in crate::map) fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|own| own == name)
}
