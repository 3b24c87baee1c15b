//! Giving templates their types.

use super::Resolver;
use crate::map::model::Symbol;
use crate::map::types::Ty;

/// What each template stands for. The first entry of a name counts.
#[derive(Default)]
pub(super) struct Bindings(Vec<(String, Ty)>);

impl Bindings {
    /// Those of an object of `class`. A template that gets no argument stands for its bound.
    pub(super) fn of(class: &Symbol, arguments: &[Ty]) -> Self {
        let templates = &class.inheritance.templates;
        // `Collection<Item>` leaves out the key.
        let starts_with_key = matches!(templates.first(), Some(Ty::Template(name, _)) if name == "K" || name.contains("Key"));
        let skipped = usize::from(starts_with_key && arguments.len() == 1 && templates.len() > 1);
        let arguments = std::iter::repeat_n(None, skipped).chain(arguments.iter().map(Some));
        let pairs = templates.iter().zip(arguments.chain(std::iter::repeat(None)));
        let bound = pairs.filter_map(|(template, argument)| match template {
            Ty::Template(name, bound) => {
                let argument = argument.filter(|argument| **argument != Ty::Unknown);
                Some((name.clone(), argument.unwrap_or(bound).clone()))
            }
            _ => None,
        });
        Self(bound.collect())
    }

    pub(super) fn into_types(self) -> Vec<Ty> {
        self.0.into_iter().map(|(_, ty)| ty).collect()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Ty> {
        self.0.iter().find(|(bound, _)| bound == name).map(|(_, ty)| ty)
    }

    pub(super) fn extend(&mut self, weaker: Self) {
        self.0.extend(weaker.0);
    }

    fn widen(&mut self, name: &str, ty: &Ty) {
        match self.0.iter_mut().find(|(bound, _)| bound == name) {
            Some((_, known)) => *known = Ty::union([std::mem::take(known), ty.clone()]),
            None => self.0.push((name.into(), ty.clone())),
        }
    }
}

/// Replaces every template; one without a binding by its bound.
pub(super) fn substitute(ty: &Ty, bindings: &Bindings) -> Ty {
    ty.rewrite(&|part| match part {
        Ty::Template(name, bound) => {
            Some(bindings.get(name).cloned().unwrap_or_else(|| substitute(bound, bindings)))
        }
        _ => None,
    })
}

/// Replaces the templates that have a binding, and keeps the others.
pub(super) fn translate(ty: &Ty, bindings: &Bindings) -> Ty {
    ty.rewrite(&|part| match part {
        Ty::Template(name, _) => bindings.get(name).cloned(),
        _ => None,
    })
}

/// Replaces `static` by the receiver.
pub(super) fn bind_static(ty: Ty, receiver: &Ty) -> Ty {
    if matches!(ty, Ty::Unknown | Ty::Plain) {
        return ty;
    }
    ty.rewrite(&|part| match (part, receiver) {
        (Ty::Static(arguments), Ty::Object(class, _)) if !arguments.is_empty() => {
            let arguments = arguments.iter().map(|ty| bind_static(ty.clone(), receiver));
            Some(Ty::Object(class.clone(), arguments.collect()))
        }
        (Ty::Static(_), _) => Some(receiver.clone()),
        _ => None,
    })
}

impl Resolver<'_> {
    /// Learns templates from an argument of type `actual` for a parameter of type `expected`.
    pub(super) fn infer(&mut self, expected: &Ty, actual: &Ty, bindings: &mut Bindings) {
        match (expected, actual) {
            (_, Ty::Unknown | Ty::Plain) => {}
            (Ty::Template(name, _), _) => bindings.widen(name, actual),
            (_, Ty::Union(parts)) => {
                for part in parts {
                    self.infer(expected, part, bindings);
                }
            }
            (Ty::Union(options), _) => {
                // In `T|callable(): T`, a closure is not meant to be `T`.
                let (bare, shaped): (Vec<_>, Vec<_>) =
                    options.iter().partition(|option| matches!(option, Ty::Template(..)));
                let mut learnt = Bindings::default();
                for option in shaped {
                    self.infer(option, actual, &mut learnt);
                }
                match bare.first().filter(|_| learnt.0.is_empty()) {
                    Some(template) => self.infer(template, actual, bindings),
                    None => learnt.0.iter().for_each(|(name, ty)| bindings.widen(name, ty)),
                }
            }
            (Ty::Intersection(parts), _) => {
                for part in parts {
                    self.infer(part, actual, bindings);
                }
            }
            (Ty::ClassName(expected), Ty::ClassName(actual))
            | (Ty::Callable(_, expected), Ty::Callable(_, actual)) => {
                self.infer(expected, actual, bindings)
            }
            (Ty::Array(expected), _) => {
                let element = self.element(actual);
                self.infer(expected, &element, bindings);
            }
            (Ty::Object(ancestor, expected), Ty::Object(class, arguments))
                if !expected.is_empty() =>
            {
                let actual = self.seen_as(class, arguments, ancestor).unwrap_or_default();
                let skipped =
                    if expected.len() == 1 { actual.len().saturating_sub(1).min(1) } else { 0 };
                for (expected, actual) in expected.iter().zip(actual.iter().skip(skipped)) {
                    self.infer(expected, actual, bindings);
                }
            }
            _ => {}
        }
    }
}
