//! What a framework's rules can look up, and the links that they can add.

use std::sync::Arc;

use super::Resolver;
use super::framework::Origin;
use super::members::Found;
use crate::map::code::CallKind;
use crate::map::key::KeyKind;
use crate::map::links::{Link, UNRESOLVED_CALL};
use crate::map::literal::{ANY, Literal};
use crate::map::model::{Symbol, SymbolKind, label_of, short_name};
use crate::map::routing::{Import, Route};

/// The container is taken to choose among this many implementations of an interface at most.
const MAX_IMPLEMENTATIONS: usize = 3;
const MAX_DESCENDANTS: usize = 200;

impl Resolver<'_> {
    /// A class-like that the project itself declares.
    pub(in crate::map) fn own_class(&mut self, name: &str) -> Option<Arc<Symbol>> {
        self.declared_in(KeyKind::Class, name)?;
        self.symbol(KeyKind::Class, name)
    }

    pub(super) fn declared_in(&mut self, kind: KeyKind, name: &str) -> Option<Arc<str>> {
        let declarations = self.all_symbols.declarations(self.note(kind, name));
        declarations.first().map(|first| Arc::clone(&first.path))
    }

    /// A method that the project itself declares, in the class or in what it inherits from.
    pub(in crate::map) fn own_method(&mut self, class: &str, name: &str) -> Option<Found> {
        let found = self.method(class, &[], name).filter(|found| !found.is_magic())?;
        self.declared_in(KeyKind::Class, &found.owner.fqn).map(|_| found)
    }

    /// The project's class whose full name ends with these segments; of several, the shortest.
    pub(in crate::map) fn class_ending_with(&mut self, ending: &str) -> Option<String> {
        let ending = format!("\\{}", ending.trim_start_matches('\\'));
        let named =
            self.all_symbols.declarations(self.note(KeyKind::ShortName, short_name(&ending)));
        let classes = named.iter().map(|found| &found.symbol).filter(|own| !own.is_function());
        let fitting = classes.filter(|class| format!("\\{}", class.fqn).ends_with(&ending));
        fitting.map(|class| class.fqn.clone()).min_by_key(String::len)
    }

    /// The classes outside tests that inherit from this one, directly or not.
    pub(in crate::map) fn descendants(&mut self, class: &str) -> Vec<Arc<Symbol>> {
        let (mut found, mut pending): (Vec<Arc<Symbol>>, _) = (Vec::new(), vec![class.to_owned()]);
        while let Some(parent) = pending.pop() {
            for child in self.all_symbols.declarations(self.note(KeyKind::Parent, &parent)).iter() {
                if found.len() < MAX_DESCENDANTS
                    && child.symbol.is_listed()
                    && !crate::base::php::is_test_path(&child.path)
                    && !found.iter().any(|known| known.fqn == child.symbol.fqn)
                {
                    pending.push(child.symbol.fqn.clone());
                    found.push(Arc::clone(&child.symbol));
                }
            }
        }
        found
    }

    /// Whether a class of the project extends this one, which tells that a framework is in use.
    pub(in crate::map) fn is_extended(&mut self, class: &str) -> bool {
        !self.all_symbols.declarations(self.note(KeyKind::Parent, class)).is_empty()
    }

    /// Whether `is_it` accepts the full name of the class or of an ancestor, installed or not.
    pub(in crate::map) fn inherits(&mut self, class: &str, is_it: impl Fn(&str) -> bool) -> bool {
        self.ancestry(class).names().any(is_it)
    }

    /// The initial value of a property or constant that the class declares or inherits.
    pub(in crate::map) fn field_value(&mut self, class: &str, name: &str) -> Literal {
        let constant = Literal::Property(Box::new(Literal::This), name.into());
        self.value_in(class, &constant)
    }

    pub(in crate::map) fn add_route(&mut self, route: Route) {
        self.note(KeyKind::Routing, "");
        self.links.routes.push(route);
    }

    pub(in crate::map) fn add_import(&mut self, import: Import) {
        self.note(KeyKind::Routing, "");
        self.links.imports.push(import);
    }

    /// Links to `kind` followed by each text that `names` holds, unless nothing of it is known.
    pub(in crate::map) fn link_names(&mut self, origin: &Origin, kind: &str, names: &Literal) {
        for name in names.texts().into_iter().filter(|name| is_telling(name)) {
            self.link_id(origin, [kind, name].concat());
        }
    }

    pub(in crate::map) fn link_id(&mut self, origin: &Origin, id: String) {
        if let Some((kind, name)) = id.split_once(':')
            && name.contains(ANY)
        {
            self.note(KeyKind::Target, &format!("{kind}:{ANY}"));
        }
        self.add_link(origin, CallKind::Framework, "", vec![id], Vec::new());
    }

    /// Notes that a method of this name may run, in a class that is not known.
    pub(in crate::map) fn link_unknown(&mut self, origin: &Origin, kind: CallKind, name: &str) {
        self.note(KeyKind::Unresolved, name);
        self.add_link(origin, kind, name, vec![UNRESOLVED_CALL.into()], Vec::new());
    }

    /// Links to each of these methods that the class has, and gives the first one's name in full.
    pub(in crate::map) fn link_methods(
        &mut self,
        origin: &Origin,
        class: &str,
        names: &str,
    ) -> Option<String> {
        let methods =
            names.split_ascii_whitespace().filter_map(|name| self.own_method(class, name));
        let ids: Vec<_> = methods.map(|found| found.id()).collect();
        for id in &ids {
            self.link_id(origin, id.clone());
        }
        ids.first().map(|id| label_of(id).into())
    }

    /// Links to the making of an object of `class`, or of what stands for it if it is abstract.
    pub(in crate::map) fn link_new(&mut self, origin: &Origin, class: &str) {
        let Some(class) = self.own_class(class) else { return };
        let is_concrete = |own: &Symbol| own.kind == SymbolKind::Class && !own.is_abstract;
        let mut made = if is_concrete(&class) { Vec::new() } else { self.descendants(&class.fqn) };
        made.retain(|own| is_concrete(own));
        if made.len() > MAX_IMPLEMENTATIONS {
            made.clear();
        }
        made.push(class);
        let ids = made.iter().map(|own| class_id(&own.fqn)).collect();
        let constructors = made.iter().filter_map(|own| self.own_method(&own.fqn, "__construct"));
        let constructors = constructors.map(|found| found.id()).collect();
        self.add_link(origin, CallKind::Constructor, "", ids, constructors);
    }

    /// Links to a callback in any of its forms, and gives its name. For a class alone, the
    /// framework makes an object and calls `usual`, one or more methods.
    pub(in crate::map) fn link_callback(
        &mut self,
        origin: &Origin,
        callback: &Literal,
        usual: &str,
    ) -> Option<String> {
        let (class, method) = match callback {
            Literal::Either(options) => {
                let names = options.iter().filter_map(|own| self.link_callback(origin, own, usual));
                return names.reduce(|all, name| format!("{all}, {name}"));
            }
            Literal::Closure(closure) => {
                self.closures.push((origin.clone(), closure.bytes.clone()));
                return Some("closure".into());
            }
            Literal::List(_) => {
                let (object, method) = (callback.at(0), callback.at(1).text());
                let Some(class) = object.class().or(object.text()) else {
                    self.link_unknown(origin, CallKind::Method, method?);
                    return None;
                };
                (class, method)
            }
            Literal::Text(text) => match text.split_once('@').or_else(|| text.split_once("::")) {
                Some((class, method)) => (class, Some(method)),
                None => match self.symbol(KeyKind::Function, text.trim_start_matches('\\')) {
                    Some(function) => {
                        self.link_id(origin, function.id());
                        return Some(function.fqn.clone());
                    }
                    None => (text.as_str(), None),
                },
            },
            other => (other.class()?, None),
        };
        let known = self.own_class(class.trim_start_matches('\\')).map(|own| own.fqn.clone());
        let class = known.or_else(|| self.class_ending_with(class)).unwrap_or_else(|| class.into());
        let name = self.link_methods(origin, &class, method.unwrap_or(usual));
        // The method may be gone, or be one that only `__call` knows.
        if let (None, Some(method)) = (&name, method)
            && (!class.contains('\\') || self.own_class(&class).is_some())
        {
            self.link_unknown(origin, CallKind::Method, method);
        }
        if !usual.is_empty() {
            self.link_new(origin, &class);
        }
        name.or_else(|| Some(method.map_or(class.clone(), |method| format!("{class}::{method}"))))
    }

    pub(super) fn add_link(
        &mut self,
        origin: &Origin,
        kind: CallKind,
        name: &str,
        targets: Vec<String>,
        constructors: Vec<String>,
    ) {
        if kind == CallKind::Framework && crate::base::php::is_test_path(self.path) {
            self.note(KeyKind::FrameworkInTest, "");
        }
        let link = Link {
            source: self.text(&origin.source),
            kind,
            name: self.text(name),
            site: origin.site.clone(),
            receiver: None,
            targets: self.targets(targets),
            constructors: self.targets(constructors),
            reason: Some(self.text(origin.reason)),
            is_possible: origin.is_possible,
        };
        self.links.calls.push(link);
    }
}

/// The id that `new` leads to. What a framework does with an object of the class starts there.
pub(in crate::map) fn class_id(class: &str) -> String {
    ["class:", class].concat()
}

/// Whether enough of a name is known to tell it from others.
pub(in crate::map) fn is_telling(name: &str) -> bool {
    let known = name.chars().filter(|c| c.is_alphanumeric()).count();
    known >= if name.contains(ANY) { 3 } else { 1 }
}
