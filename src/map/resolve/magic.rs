//! Asking the frameworks about calls and properties, and showing them the file.

use super::Resolver;
use super::evaluate::Values;
use super::framework::{File, Invocation, Magic, Member, Origin};
use super::members::Found;
use crate::base::order::Order;
use crate::map::code::{Access, Call, CallKind, Site};
use crate::map::key::KeyKind;
use crate::map::links::TextId;
use crate::map::literal::Literal;
use crate::map::model::{Outline, short_name};
use crate::map::types::Ty;

impl Resolver<'_> {
    /// What the frameworks make of a call, for all the classes that its receiver may be.
    pub(super) fn magic_of_call(&mut self, call: &Call, receiver: &Ty) -> Magic {
        let arguments = call.literals.as_deref().unwrap_or(&Literal::Unknown);
        let name = short_name(&call.name);
        let member =
            Member { kind: call.kind, class: "", generics: &[], name, is_write: false, arguments };
        match call.kind {
            CallKind::Function | CallKind::Method | CallKind::Static => {
                self.magic(receiver, &member)
            }
            _ => Magic::default(),
        }
    }

    fn magic(&mut self, receiver: &Ty, member: &Member) -> Magic {
        let (mut all, frameworks) = (Magic::default(), self.all_symbols.frameworks);
        for part in receiver.alternatives() {
            let (class, generics) = match part {
                Ty::Object(class, generics) => (class.as_str(), &generics[..]),
                Ty::Unknown => ("", &[][..]),
                _ => continue,
            };
            let member = Member { class, generics, ..*member };
            let Some(own) = frameworks.iter().find_map(|own| own.magic(self, &member)) else {
                continue;
            };
            all.reason = if own.reason.is_empty() { all.reason } else { own.reason };
            all.targets.extend(own.targets);
            all.possible = all.possible.or(own.possible);
            all.result = all.result.into_iter().chain(own.result).reduce(|a, b| Ty::union([a, b]));
        }
        all
    }

    /// A property's type. With a `source`, a method that its use runs is also linked.
    pub(super) fn property(
        &mut self,
        access: &Access,
        values: &Values,
        source: Option<TextId>,
    ) -> Ty {
        let (Access { name, is_write, site, .. }, owner) = (access, values.get(access.owner));
        let declared = self.field(owner, name, true);
        let (kind, arguments) = (CallKind::Property, &Literal::Unknown);
        let member =
            Member { kind, class: "", generics: &[], name, is_write: *is_write, arguments };
        let magic = self.magic(owner, &member);
        if let Some(source) = source {
            self.link_possible(&magic, kind, source, site);
            if !magic.targets.is_empty() {
                let ids = magic.targets.iter().map(Found::id).collect();
                self.add_link(
                    &self.origin(source, site, magic.reason),
                    kind,
                    name,
                    ids,
                    Vec::new(),
                );
            }
        }
        let says_more = |result: &Ty| match (&declared, result) {
            (Ty::Object(_, declared), Ty::Object(_, own)) => declared.is_empty() && !own.is_empty(),
            (declared, _) => *declared == Ty::Unknown,
        };
        magic.result.filter(says_more).unwrap_or(declared)
    }

    pub(super) fn link_possible(
        &mut self,
        magic: &Magic,
        kind: CallKind,
        source: TextId,
        site: &Site,
    ) {
        if let Some(name) = &magic.possible {
            self.link_unknown(&self.origin(source, site, magic.reason), kind, name);
        }
    }

    fn origin(&self, source: TextId, site: &Site, reason: &'static str) -> Origin {
        let source = self.texts.get_index(source.0).cloned().unwrap_or_default();
        Origin { source, site: site.clone(), reason, is_possible: false }
    }

    /// Keeps a call that has its arguments, for the frameworks to see with the whole file.
    pub(super) fn keep_invocation(
        &mut self,
        call: &Call,
        values: &Values,
        source: TextId,
        callee: Option<&Found>,
    ) {
        let Some(arguments) = call.literals.as_deref() else { return };
        let receiver = values.get(call.receiver).clone();
        let class = call.kind.instantiates().then(|| receiver.classes().first().copied()).flatten();
        let declared_in =
            callee.filter(|found| !found.is_magic()).and_then(|Found { owner, .. }| {
                let kind = if owner.is_function() { KeyKind::Function } else { KeyKind::Class };
                self.declared_in(kind, &owner.fqn)
            });
        let invocation = Invocation {
            source: self.texts.get_index(source.0).cloned().unwrap_or_default(),
            kind: call.kind,
            name: short_name(class.unwrap_or(&call.name)).into(),
            receiver,
            declared_in,
            arguments: arguments.clone(),
            types: call.arguments.iter().map(|(_, value)| values.get(*value).clone()).collect(),
            site: call.site.clone(),
        };
        self.invocations.push((invocation, values.this.clone()));
    }

    pub(super) fn apply_frameworks(&mut self, outline: &Outline) {
        self.links.calls.order_by_key(|link| link.site.subject.start);
        let mut calls = Vec::new();
        for (mut call, this) in std::mem::take(&mut self.invocations) {
            call.arguments = self.value_among(&this.classes(), &call.arguments);
            calls.push(call);
        }
        calls.order_by_key(|call| (call.site.subject.start, call.site.subject.end));
        let (file, plain) = (File { path: self.path, outline, calls }, self.links.calls.len());
        for framework in self.all_symbols.frameworks {
            framework.link(self, &file);
        }
        if self.links.calls.len() > plain || !self.closures.is_empty() {
            self.links.calls.order_by_key(|link| link.site.subject.start);
            self.rebook_closures();
            self.drop_explained_callables();
            self.links.calls.order_by_key(|link| link.site.subject.start);
        }
        self.drop_explained_strings();
    }
}
