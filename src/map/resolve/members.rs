//! Finding a method or property, and its type.

use std::sync::Arc;

use super::Resolver;
use super::generics::{Bindings, bind_static, substitute, translate};
use crate::map::code::Owner;
use crate::map::key::KeyKind;
use crate::map::model::{
    Declared, Field, FieldKind, Method, Outline, Signature, Symbol, SymbolKind,
};
use crate::map::types::Ty;

/// How many trait aliases or `@mixin`s in a row are followed.
const MAX_INDIRECTIONS: usize = 4;

/// A method or a function.
#[derive(Clone)]
pub(in crate::map) struct Found {
    /// The class that declares the method, or the function itself.
    pub(in crate::map) owner: Arc<Symbol>,
    /// The method's position among the owner's methods, followed by its magic ones.
    position: Option<usize>,
    /// The owner's generic arguments.
    pub(super) arguments: Vec<Ty>,
    /// The class behind `@mixin` that the call is passed to.
    pub(super) mixin: Option<Ty>,
}

impl Found {
    pub(super) fn routine(owner: Arc<Symbol>, position: Option<usize>) -> Self {
        Self { arguments: owner.inheritance.templates.clone(), owner, position, mixin: None }
    }

    pub(super) fn of(outline: &Outline, owner: Owner) -> Option<Self> {
        let symbol = Arc::clone(outline.symbols.get(owner.symbol()?)?);
        let position = if let Owner::Method(_, position) = owner { Some(position) } else { None };
        Some(Self::routine(symbol, position))
    }

    pub(in crate::map) fn method(&self) -> Option<&Method> {
        let (position, Symbol { methods, magic_methods, .. }) = (self.position?, &*self.owner);
        methods.get(position).or_else(|| magic_methods.get(position - methods.len()))
    }

    pub(in crate::map) fn is_magic(&self) -> bool {
        self.position.is_some_and(|position| position >= self.owner.methods.len())
    }

    pub(in crate::map) fn signature(&self) -> &Signature {
        self.method().map_or(&self.owner.signature, |method| &method.signature)
    }

    pub(in crate::map) fn id(&self) -> String {
        self.method().map_or_else(|| self.owner.id(), |method| self.owner.method_id(method))
    }
}

impl Resolver<'_> {
    /// The method that an object of `class` with these generic `arguments` runs for `name`.
    pub(in crate::map) fn method(
        &mut self,
        class: &str,
        arguments: &[Ty],
        name: &str,
    ) -> Option<Found> {
        self.method_within(class, arguments, name, MAX_INDIRECTIONS)
    }

    fn method_within(
        &mut self,
        class: &str,
        arguments: &[Ty],
        name: &str,
        indirections: usize,
    ) -> Option<Found> {
        let key = (KeyKind::Class.key(class), self.note(KeyKind::Member, name));
        let mut found = self.methods.get(&key).cloned().unwrap_or_else(|| {
            // Whoever asks again before this is answered has gone in a circle.
            self.methods.insert(key, None);
            let found = self.search(class, name, indirections);
            self.methods.insert(key, found.clone());
            found
        });
        if let Some(found) = found.as_mut().filter(|found| !found.arguments.is_empty()) {
            found.arguments = self.ancestry(class).arguments_of(&found.arguments, arguments);
        }
        found.or_else(|| {
            self.mixins(class, arguments, indirections).into_iter().find_map(|mixin| {
                let Ty::Object(class, arguments) = &mixin else { return None };
                let found = self.method_within(class, arguments, name, indirections - 1)?;
                Some(Found { mixin: Some(mixin), ..found })
            })
        })
    }

    /// The generic arguments come in terms of the templates of `class`.
    fn search(&mut self, class: &str, name: &str, indirections: usize) -> Option<Found> {
        let ancestry = self.ancestry(class);
        let is_named = |method: &Method| method.name.eq_ignore_ascii_case(name);
        let mut required = None;
        for ancestor in &ancestry.ancestors {
            let owner = &ancestor.class;
            let found = |position| Found {
                arguments: ancestor.arguments.clone(),
                ..Found::routine(Arc::clone(owner), Some(position))
            };
            if let Some((position, method)) =
                owner.methods.iter().enumerate().find(|(_, m)| is_named(m))
            {
                // A trait's abstract method only demands one, which a parent may have.
                if owner.kind == SymbolKind::Trait && method.modifiers.is_abstract {
                    required.get_or_insert_with(|| found(position));
                } else if owner.kind == SymbolKind::Interface && required.is_some() {
                    break;
                } else {
                    return Some(found(position));
                }
            }
            let rules = owner.inheritance.adaptations.iter().filter(|_| indirections > 0);
            for rule in rules.filter(|rule| rule.name.eq_ignore_ascii_case(name)) {
                let traits =
                    rule.from.as_ref().map_or(&owner.inheritance.uses[..], std::slice::from_ref);
                for name in traits {
                    let arguments = ancestry.ancestor(name).map_or(&[][..], |used| &used.arguments);
                    if let Some(found) =
                        self.method_within(name, arguments, &rule.method, indirections - 1)
                    {
                        return Some(found);
                    }
                }
            }
        }
        required.or_else(|| {
            ancestry.ancestors.iter().find_map(|ancestor| {
                let position = ancestor.class.magic_methods.iter().position(is_named)?;
                let position = Some(ancestor.class.methods.len() + position);
                let found = Found::routine(Arc::clone(&ancestor.class), position);
                Some(Found { arguments: ancestor.arguments.clone(), ..found })
            })
        })
    }

    fn mixins(&mut self, class: &str, arguments: &[Ty], indirections: usize) -> Vec<Ty> {
        let ancestry = self.ancestry(class);
        let mut mixins = Vec::new();
        for ancestor in ancestry.ancestors.iter().filter(|_| indirections > 0) {
            for mixin in &ancestor.class.inheritance.mixins {
                let arguments = ancestry.arguments_of(&ancestor.arguments, arguments);
                let mixin = substitute(mixin, &Bindings::of(&ancestor.class, &arguments));
                mixins.extend_from_slice(mixin.map(&mut Ty::clone).alternatives());
            }
        }
        mixins
    }

    /// The type of a result or parameter, in terms of the owner's templates.
    /// A method without a docblock for it inherits the one of the method that it overrides.
    pub(super) fn type_in(
        &mut self,
        found: &Found,
        pick: impl Fn(&Signature) -> Option<&Declared>,
    ) -> Ty {
        let Some(own) = pick(found.signature()) else { return Ty::Unknown };
        let native = own.native.as_ref().map(|native| &native.ty);
        let mut doc = own.doc.as_ref().map(|doc| doc.ty.clone());
        if let (None, Some(method)) = (&doc, found.method().filter(|_| native != Some(&Ty::Plain)))
        {
            self.note(KeyKind::Member, &method.name);
            doc = self.ancestry(&found.owner.fqn).ancestors.iter().skip(1).find_map(|ancestor| {
                let inherited = pick(&ancestor.class.method(&method.name)?.signature)?;
                let inherited =
                    if native.is_some() { inherited.doc.as_deref() } else { inherited.best() };
                Some(translate(&inherited?.ty, &Bindings::of(&ancestor.class, &ancestor.arguments)))
            });
        }
        self.reconcile(native, doc)
    }

    /// A docblock counts where it refines the native type, not where it is vaguer or wrong.
    fn reconcile(&mut self, native: Option<&Ty>, doc: Option<Ty>) -> Ty {
        let (Some(native), Some(doc)) = (native, &doc) else {
            return doc.or_else(|| native.cloned()).unwrap_or_default();
        };
        let refines = match (native, doc) {
            (_, Ty::Unknown | Ty::Plain) | (Ty::Plain, Ty::Object(..)) => false,
            (Ty::Static(_), doc) => matches!(doc, Ty::Static(_)),
            (Ty::Object(class, _), doc) => doc.alternatives().iter().all(|part| match part {
                Ty::Object(named, _) => {
                    let ancestry = self.ancestry(named);
                    ancestry.includes(class)
                        || (!ancestry.is_complete() && !ancestry.ancestors.is_empty())
                }
                Ty::Template(_, bound) => {
                    !matches!(&**bound, Ty::Object(bound, _) if !self.is_a(bound, class))
                }
                part => *part != Ty::Unknown,
            }),
            _ => true,
        };
        if refines { doc.clone() } else { native.clone() }
    }

    /// The type of a property, or else of a constant or case.
    pub(super) fn field(&mut self, receiver: &Ty, name: &str, is_property: bool) -> Ty {
        self.note(KeyKind::Member, name);
        receiver.map(&mut |receiver| match receiver {
            Ty::Object(class, arguments) => {
                let mixins = |this: &mut Self| {
                    this.mixins(class, arguments, 1).iter().find_map(|mixin| match mixin {
                        Ty::Object(class, arguments) => {
                            this.field_of(class, arguments, name, is_property)
                        }
                        _ => None,
                    })
                };
                let ty =
                    self.field_of(class, arguments, name, is_property).or_else(|| mixins(self));
                bind_static(ty.unwrap_or_default(), receiver)
            }
            Ty::Intersection(parts) => {
                let mut types = parts.iter().map(|part| self.field(part, name, is_property));
                types.find(|ty| *ty != Ty::Unknown).unwrap_or_default()
            }
            Ty::Unknown => Ty::Unknown,
            _ => Ty::Plain,
        })
    }

    fn field_of(
        &mut self,
        class: &str,
        arguments: &[Ty],
        name: &str,
        is_property: bool,
    ) -> Option<Ty> {
        let ancestry = self.ancestry(class);
        let is_it = |field: &&Field| field.name == name && field.is_property() == is_property;
        let (mut native, mut assigned) = (None, None);
        for ancestor in &ancestry.ancestors {
            for field in ancestor.class.fields.iter().filter(is_it) {
                if field.kind == FieldKind::Case {
                    return Some(Ty::object(&ancestor.class.fqn));
                }
                native = native.or(field.declared.native.as_ref().map(|native| &native.ty));
                assigned = assigned.or(field.assigned.as_ref());
                if let Some(doc) = &field.declared.doc {
                    let arguments = ancestry.arguments_of(&ancestor.arguments, arguments);
                    let doc = substitute(&doc.ty, &Bindings::of(&ancestor.class, &arguments));
                    return Some(self.reconcile(native, Some(doc)));
                }
            }
        }
        native.filter(|native| **native != Ty::Plain).or(assigned).or(native).cloned()
    }
}
