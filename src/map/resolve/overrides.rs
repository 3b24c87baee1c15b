//! Which methods stand in for which.

use super::Resolver;
use super::members::Found;
use crate::base::order;
use crate::map::key::KeyKind;
use crate::map::links::Override;
use crate::map::model::{Span, Symbol, Visibility};

impl Resolver<'_> {
    /// Links each method to the nearest declaration in each parent, interface and trait.
    pub(super) fn find_overrides(&mut self, class: &Symbol) {
        let inheritance = &class.inheritance;
        let mut names: Vec<String> = class.methods.iter().map(|m| m.name.clone()).collect();
        // The class may also have a method from a trait, or fulfil an interface by inheritance.
        for source in inheritance.uses.iter().chain(&inheritance.implements) {
            for ancestor in &self.ancestry(source).ancestors {
                self.note(KeyKind::AllMembers, &ancestor.class.fqn);
                names.extend(ancestor.class.methods.iter().map(|method| method.name.clone()));
            }
        }
        let names = order::distinct(names);
        for name in names.iter().filter(|_| inheritance.parents().next().is_some()) {
            let Some(own) = self.real_method(&class.fqn, name) else { continue };
            let span = class.method(name).map_or(&class.span, |method| &method.span);
            for parent in inheritance.parents() {
                // A class replaces the body that its own trait brings: no call there comes here.
                let is_own_trait = inheritance.uses.contains(parent);
                if let Some(other) = self.real_method(parent, name)
                    && overrides(&own, &other)
                    && (!is_own_trait || other.method().is_some_and(|m| m.modifiers.is_abstract))
                {
                    self.link_override(&own, &other, span);
                }
            }
        }
    }

    fn real_method(&mut self, class: &str, name: &str) -> Option<Found> {
        self.method(class, &[], name).filter(|found| found.mixin.is_none() && !found.is_magic())
    }

    fn link_override(&mut self, own: &Found, other: &Found, span: &Span) {
        let (own, other) = (own.id(), other.id());
        self.note(KeyKind::Override, &own);
        self.note(KeyKind::Override, &other);
        let (line_start, line_end) = (span.line_start, span.line_end);
        let link = Override {
            method: self.text(&own),
            overridden: self.text(&other),
            line_start,
            line_end,
        };
        let recent =
            self.links.overrides.iter().rev().take_while(|known| known.method == link.method);
        if recent.into_iter().all(|known| *known != link) {
            self.links.overrides.push(link);
        }
    }
}

fn overrides(own: &Found, other: &Found) -> bool {
    let (Some(method), Some(overridden)) = (own.method(), other.method()) else { return false };
    let is_demanded = overridden.modifiers.is_abstract;
    own.owner.fqn != other.owner.fqn
        && (is_demanded || overridden.modifiers.visibility != Visibility::Private)
        && (is_demanded || !method.is_constructor())
}
