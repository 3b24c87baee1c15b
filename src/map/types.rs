//! PHP's types, as far as they decide where a call leads.

use serde::{Deserialize, Serialize};

/// A type with more parts than this counts as unknown: `$a = [$a, $a]` doubles with each line.
const MAX_PARTS: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Ty {
    #[default]
    Unknown,
    /// A scalar, `null` or nothing at all. No call leads anywhere, so a union forgets it.
    Plain,
    /// A class and its generic arguments.
    Object(String, Vec<Ty>),
    /// `static` or `$this`: whatever the receiver is.
    Static(Vec<Ty>),
    /// A generic parameter and its bound.
    Template(String, Box<Ty>),
    /// A type alias that the class of the first name defines under the second.
    Alias(String, String),
    /// An array or iterable of these values.
    Array(Box<Ty>),
    Shape(Vec<(String, Ty)>),
    /// A string that names such a class.
    ClassName(Box<Ty>),
    /// Its parameters and its result.
    Callable(Vec<Ty>, Box<Ty>),
    Union(Vec<Ty>),
    Intersection(Vec<Ty>),
}

impl Ty {
    pub(super) fn object(class: impl Into<String>) -> Self {
        Self::Object(class.into(), Vec::new())
    }

    pub(super) fn array_of(self) -> Self {
        Self::Array(Box::new(self))
    }

    /// Flat, without repeats, and with one array that holds the values of all.
    pub(super) fn union(types: impl IntoIterator<Item = Self>) -> Self {
        let mut parts = Vec::new();
        for ty in types {
            match ty {
                Self::Union(inner) => inner.into_iter().for_each(|ty| ty.join(&mut parts)),
                ty => ty.join(&mut parts),
            }
        }
        if parts.len() > 1 { Self::Union(parts) } else { parts.pop().unwrap_or(Self::Plain) }
    }

    fn join(self, parts: &mut Vec<Self>) {
        if self == Self::Plain || parts.contains(&self) {
            return;
        }
        let array = parts.iter_mut().find_map(|part| match part {
            Self::Array(values) => Some(values),
            _ => None,
        });
        match (self, array) {
            (Self::Array(more), Some(values)) => {
                **values = Self::union([std::mem::take(&mut **values), *more]);
            }
            (ty, _) => parts.push(ty),
        }
    }

    /// The members of a union; any other type is its own only one.
    pub(super) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Union(parts) => parts,
            ty => std::slice::from_ref(ty),
        }
    }

    /// The union of what `change` makes of each alternative, with templates read as their bounds.
    pub(super) fn map(&self, change: &mut impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Union(parts) => Self::union(parts.iter().map(|part| part.map(change))),
            Self::Template(_, bound) => bound.map(change),
            ty => change(ty),
        }
    }

    /// Replaces each part, at any depth, for which `replace` has an answer.
    pub(super) fn rewrite(&self, replace: &impl Fn(&Self) -> Option<Self>) -> Self {
        let all = |types: &[Self]| types.iter().map(|ty| ty.rewrite(replace)).collect::<Vec<_>>();
        let one = |ty: &Self| Box::new(ty.rewrite(replace));
        replace(self).unwrap_or_else(|| match self {
            Self::Unknown | Self::Plain | Self::Template(..) | Self::Alias(..) => self.clone(),
            Self::Object(class, arguments) => Self::Object(class.clone(), all(arguments)),
            Self::Static(arguments) => Self::Static(all(arguments)),
            Self::Array(values) => Self::Array(one(values)),
            Self::Shape(entries) => {
                Self::Shape(entries.iter().map(|(key, ty)| (key.clone(), *one(ty))).collect())
            }
            Self::ClassName(class) => Self::ClassName(one(class)),
            Self::Callable(parameters, result) => Self::Callable(all(parameters), one(result)),
            Self::Union(parts) => Self::union(all(parts)),
            Self::Intersection(parts) => Self::Intersection(all(parts)),
        })
    }

    /// Visits the type and each of its parts.
    pub(super) fn visit<'a>(&'a self, see: &mut impl FnMut(&'a Self)) {
        see(self);
        match self {
            Self::Unknown | Self::Plain | Self::Alias(..) => {}
            Self::Object(_, parts)
            | Self::Static(parts)
            | Self::Union(parts)
            | Self::Intersection(parts) => parts.iter().for_each(|part| part.visit(see)),
            Self::Template(_, part) | Self::Array(part) | Self::ClassName(part) => part.visit(see),
            Self::Shape(entries) => entries.iter().for_each(|(_, part)| part.visit(see)),
            Self::Callable(parameters, result) => {
                parameters.iter().chain([&**result]).for_each(|part| part.visit(see));
            }
        }
    }

    /// The classes that a value of this type may be an object of.
    pub(super) fn classes(&self) -> Vec<&str> {
        match self {
            Self::Object(class, _) => vec![class],
            Self::Template(_, bound) => bound.classes(),
            Self::Union(parts) | Self::Intersection(parts) => {
                parts.iter().flat_map(Self::classes).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn has_template(&self) -> bool {
        let mut found = false;
        self.visit(&mut |part| found |= matches!(part, Self::Template(..)));
        found
    }

    pub(super) fn bounded(self) -> Self {
        let mut parts = 0;
        self.visit(&mut |_| parts += 1);
        if parts > MAX_PARTS { Self::Unknown } else { self }
    }
}
