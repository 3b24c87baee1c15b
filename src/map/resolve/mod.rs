//! From one file's [`Code`] to its [`Links`], given the declarations of all files.
//!
//! Everything from another file comes through [`Resolver::note`]d keys. A refresh relies on that:
//! a file none of whose keys changed would be resolved just as before.

mod calls;
mod evaluate;
mod generics;
mod lineage;
mod members;
mod overrides;
mod vendor;
mod world;

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::lineage::Lineage;
use self::members::Found;
pub(super) use self::vendor::Vendor;
pub(super) use self::world::{Declaration, World};
use super::code::Code;
use super::key::{Key, Part};
use super::links::{Diagnostic, DiagnosticKind, Links, Text};
use super::model::{Outline, Symbol};
use super::types::Ty;

/// The file's links, and the sorted keys of all that it looked up or leads to.
pub(super) fn resolve(
    world: &World,
    path: &str,
    outline: &Outline,
    code: Code,
) -> (Links, Vec<u32>) {
    let mut resolver = Resolver::new(world, path);
    resolver.links.diagnostics = code.diagnostics;
    // The file's own symbols win over namesakes elsewhere.
    for symbol in outline.symbols.iter().rev() {
        resolver.symbols.insert(symbol.key(), Some(Arc::clone(symbol)));
    }
    for class in outline.listed().filter(|symbol| !symbol.is_function()) {
        resolver.find_conflict(class);
        resolver.find_overrides(class);
    }
    for routine in &code.routines {
        resolver.routine(outline, routine);
    }
    resolver.finish()
}

/// Looks things up on behalf of one file.
pub(super) struct Resolver<'w> {
    world: &'w World<'w>,
    path: &'w str,
    keys: FxHashSet<u32>,
    symbols: FxHashMap<Key, Option<Arc<Symbol>>>,
    lineages: FxHashMap<Key, Rc<Lineage>>,
    methods: FxHashMap<(Key, Key), Option<Found>>,
    /// What `$this` is in each class.
    receivers: FxHashMap<Key, Ty>,
    texts: IndexSet<String, FxBuildHasher>,
    links: Links,
}

impl<'w> Resolver<'w> {
    pub(super) fn new(world: &'w World<'w>, path: &'w str) -> Self {
        Self {
            world,
            path,
            keys: FxHashSet::default(),
            symbols: FxHashMap::default(),
            lineages: FxHashMap::default(),
            methods: FxHashMap::default(),
            receivers: FxHashMap::default(),
            texts: IndexSet::default(),
            links: Links::default(),
        }
    }

    fn note(&mut self, part: Part, name: &str) -> Key {
        let key = part.key(name);
        self.keys.insert(key.short());
        key
    }

    /// A class-like or function. Of several with that name, the one whose path is most like ours.
    fn symbol(&mut self, part: Part, name: &str) -> Option<Arc<Symbol>> {
        let key = self.note(part, name);
        let (world, path) = (self.world, self.path);
        let look_up = || {
            let shared =
                |other: &str| other.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
            let declarations = world.declarations(key);
            let nearest = declarations.iter().rev().max_by_key(|found| shared(&found.path));
            nearest.map(|found| Arc::clone(&found.symbol)).or_else(|| world.external(part, name))
        };
        self.symbols.entry(key).or_insert_with(look_up).clone()
    }

    fn text(&mut self, text: &str) -> Text {
        Text(self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0))
    }

    fn find_conflict(&mut self, class: &Symbol) {
        let declarations = self.world.declarations(self.note(Part::Class, &class.fqn));
        let elsewhere =
            declarations.iter().filter(|other| other.is_indexed && *other.path != *self.path);
        let paths: Vec<_> = elsewhere.map(|other| &*other.path).collect();
        if !paths.is_empty() {
            let message = format!(
                "{} is also declared in {}",
                class.fqn,
                crate::base::text::some_of(&paths, 3)
            );
            self.links.diagnostics.push(Diagnostic {
                symbol_id: Some(class.id()),
                line: Some(class.span.line_start),
                ..Diagnostic::warning(DiagnosticKind::SymbolConflict, self.path, message)
            });
        }
    }

    fn finish(self) -> (Links, Vec<u32>) {
        let mut links = Links { texts: self.texts.into_iter().collect(), ..self.links };
        links.calls.sort_by_key(|link| link.site.subject.start);
        let mut keys: Vec<_> = self.keys.into_iter().collect();
        keys.sort_unstable();
        (links, keys)
    }
}
