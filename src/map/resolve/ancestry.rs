//! A class with all that it inherits from.

use std::rc::Rc;
use std::sync::Arc;

use super::Resolver;
use super::generics::{Bindings, substitute};
use super::symbols::is_built_in;
use crate::map::key::KeyKind;
use crate::map::model::{Symbol, SymbolKind};
use crate::map::types::Ty;

/// More ancestors than this are ignored.
const MAX_ANCESTORS: usize = 250;
/// `$this` in a trait stands for this many of its users at most.
const MAX_USERS: usize = 100;

#[derive(Default)]
pub(super) struct Ancestry {
    /// In the order in which PHP looks for a member: the class, its traits, its parent likewise,
    /// and at last the interfaces. Empty if the class is unknown.
    pub(super) ancestors: Vec<Ancestor>,
    /// The names that lead nowhere.
    missing: Vec<String>,
    /// The first ancestor whose members are not all known.
    pub(super) opaque: Option<String>,
}

pub(super) struct Ancestor {
    pub(super) class: Arc<Symbol>,
    /// Its generic arguments, in terms of the first class's templates.
    pub(super) arguments: Vec<Ty>,
}

impl Ancestry {
    pub(super) fn ancestor(&self, name: &str) -> Option<&Ancestor> {
        self.ancestors.iter().find(|ancestor| ancestor.class.fqn.eq_ignore_ascii_case(name))
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        self.ancestor(name).is_some() || self.missing.iter().any(|m| m.eq_ignore_ascii_case(name))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.ancestors.iter().map(|own| &own.class.fqn).chain(&self.missing).map(String::as_str)
    }

    /// Whether every ancestor is known.
    pub(super) fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }

    /// The ancestor's generic arguments, for an object of the first class that has `arguments`.
    pub(super) fn arguments_of(&self, ancestor: &[Ty], arguments: &[Ty]) -> Vec<Ty> {
        let Some(first) = self.ancestors.first() else { return Vec::new() };
        let bindings = Bindings::of(&first.class, arguments);
        ancestor.iter().map(|ty| substitute(ty, &bindings)).collect()
    }
}

impl Resolver<'_> {
    pub(super) fn ancestry(&mut self, class: &str) -> Rc<Ancestry> {
        let key = KeyKind::Class.key(class);
        if let Some(known) = self.ancestries.get(&key) {
            return Rc::clone(known);
        }
        let mut ancestry = Ancestry::default();
        let mut interfaces = Vec::new();
        self.add_ancestor(&mut ancestry, &mut interfaces, class, None);
        // A missing interface of a class adds no method that the class could not show.
        let first = ancestry.ancestors.first().map(|first| &first.class);
        let is_concrete = first.is_some_and(|c| c.kind != SymbolKind::Interface && !c.is_abstract);
        let opaque = ancestry.opaque.clone();
        let mut next = 0;
        while let Some((name, arguments)) = interfaces.get(next).cloned() {
            self.add_ancestor(&mut ancestry, &mut interfaces, &name, Some(arguments));
            next += 1;
        }
        if is_concrete {
            ancestry.opaque = opaque;
        }
        Rc::clone(self.ancestries.entry(key).or_insert(Rc::new(ancestry)))
    }

    fn add_ancestor(
        &mut self,
        ancestry: &mut Ancestry,
        interfaces: &mut Vec<(String, Vec<Ty>)>,
        name: &str,
        arguments: Option<Vec<Ty>>,
    ) {
        if ancestry.ancestors.len() >= MAX_ANCESTORS || ancestry.includes(name) {
            return;
        }
        let Some(class) = self.symbol(KeyKind::Class, name) else {
            ancestry.missing.push(name.into());
            ancestry.opaque.get_or_insert_with(|| name.into());
            return;
        };
        if class.kind == SymbolKind::Class && is_built_in(&class) {
            ancestry.opaque.get_or_insert_with(|| class.fqn.clone());
        }
        let inheritance = &class.inheritance;
        let arguments = arguments.unwrap_or_else(|| inheritance.templates.clone());
        let bindings = Bindings::of(&class, &arguments);
        let arguments_for = |parent: &str| {
            let given = inheritance.generic_parents.iter().find_map(|generic| match generic {
                Ty::Object(name, arguments) if name.eq_ignore_ascii_case(parent) => Some(arguments),
                _ => None,
            });
            given.into_iter().flatten().map(|ty| substitute(ty, &bindings).bounded()).collect()
        };
        ancestry
            .ancestors
            .push(Ancestor { class: Arc::clone(&class), arguments: arguments.clone() });
        let (parents, more_interfaces) = match class.kind {
            SymbolKind::Interface => (&[][..], &inheritance.extends),
            _ => (&inheritance.extends[..], &inheritance.implements),
        };
        interfaces.extend(more_interfaces.iter().map(|name| (name.clone(), arguments_for(name))));
        if class.kind == SymbolKind::Enum {
            interfaces.push(("BackedEnum".into(), Vec::new()));
        }
        for parent in inheritance.uses.iter().chain(parents) {
            self.add_ancestor(ancestry, interfaces, parent, Some(arguments_for(parent)));
        }
    }

    pub(in crate::map) fn is_a(&mut self, class: &str, ancestor: &str) -> bool {
        class.eq_ignore_ascii_case(ancestor) || self.ancestry(class).includes(ancestor)
    }

    /// The first ancestor that the project does not declare. Its code may call the class's methods.
    pub(in crate::map) fn outside_ancestor(&mut self, class: &str) -> Option<String> {
        let ancestry = self.ancestry(class);
        let mut names = ancestry.names().filter(|name| !name.ends_with("Enum"));
        names.find(|name| self.declared_in(KeyKind::Class, name).is_none()).map(String::from)
    }

    /// The generic arguments that the class or an ancestor gives to any of its parents.
    pub(in crate::map) fn inherited_generics(&mut self, class: &str) -> Vec<Ty> {
        let ancestry = self.ancestry(class);
        let parents =
            ancestry.ancestors.iter().flat_map(|own| &own.class.inheritance.generic_parents);
        let given = parents.flat_map(|parent| match parent {
            Ty::Object(_, arguments) => &arguments[..],
            _ => &[],
        });
        given.filter(|ty| matches!(ty, Ty::Object(..))).cloned().collect()
    }

    /// The generic arguments that an object has when it is seen as its `ancestor`.
    pub(super) fn seen_as(
        &mut self,
        class: &str,
        arguments: &[Ty],
        ancestor: &str,
    ) -> Option<Vec<Ty>> {
        let ancestry = self.ancestry(class);
        let found = ancestry.ancestor(ancestor)?;
        let arguments = ancestry.arguments_of(&found.arguments, arguments);
        Some(Bindings::of(&found.class, &arguments).into_types())
    }

    /// The type of `$this`. In a trait it is any of the classes that use it.
    pub(super) fn this_in(&mut self, class: &Symbol) -> Ty {
        let object =
            |class: &Symbol| Ty::Object(class.fqn.clone(), class.inheritance.templates.clone());
        if class.kind != SymbolKind::Trait {
            return object(class);
        }
        if let Some(known) = self.receivers.get(&class.key()) {
            return known.clone();
        }
        let (mut traits, mut users) = (vec![class.fqn.clone()], Vec::new());
        let mut next = 0;
        while let Some(name) = traits.get(next).cloned() {
            for user in self.all_symbols.declarations(self.note(KeyKind::Parent, &name)).iter() {
                match user.symbol.kind {
                    SymbolKind::Trait if traits.contains(&user.symbol.fqn) => {}
                    SymbolKind::Trait => traits.push(user.symbol.fqn.clone()),
                    _ if user.symbol.is_anonymous() => {}
                    _ => users.push(object(&user.symbol)),
                }
            }
            next += 1;
        }
        users.truncate(MAX_USERS);
        let this = if users.is_empty() { object(class) } else { Ty::union(users) };
        self.receivers.entry(class.key()).or_insert(this).clone()
    }
}
