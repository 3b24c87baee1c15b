//! From one file's [`Code`] to its [`Links`], given the declarations of all files.
//!
//! Everything from another file comes through [`Resolver::note`]d keys. A refresh relies on that:
//! a file none of whose keys changed would be resolved just as before.

mod ancestry;
mod calls;
mod evaluate;
pub(super) mod framework;
mod generics;
mod literals;
mod magic;
mod members;
mod overrides;
mod symbols;
mod tidying;
mod vendor;
pub(super) mod wiring;

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::ancestry::Ancestry;
use self::framework::{Invocation, Origin};
pub(super) use self::members::Found;
pub(super) use self::symbols::{Declaration, Symbols};
pub(super) use self::vendor::Vendor;
use super::code::{Code, Mention, Owner};
use super::key::{Key, KeyKind};
use super::links::{Links, Mentioned, TextId, name_in};
use super::model::{Outline, Symbol};
use super::problems::SYMBOL_CONFLICT;
use super::types::Ty;
use crate::base::diagnostic::Diagnostic;
use crate::base::order::Order;

/// The file's links, and the sorted keys of all that it looked up or leads to.
pub(super) fn resolve(
    all_symbols: &Symbols,
    path: &str,
    outline: &Outline,
    code: Code,
) -> (Links, Vec<u32>) {
    let mut resolver = Resolver::new(all_symbols, path);
    resolver.links.diagnostics = code.diagnostics;
    // The file's own symbols win over namesakes elsewhere.
    for symbol in outline.symbols.iter().rev().filter(|symbol| !symbol.is_alias) {
        resolver.symbols.insert(symbol.key(), Some(Arc::clone(symbol)));
    }
    for class in outline.listed().filter(|symbol| !symbol.is_function()) {
        resolver.find_conflict(class);
        resolver.find_overrides(class);
    }
    for routine in &code.routines {
        resolver.routine(outline, routine);
    }
    resolver.link_mentions(outline, &code.named_classes, &code.quoted_names);
    resolver.apply_frameworks(outline);
    resolver.finish()
}

/// Looks things up on behalf of one file.
pub(super) struct Resolver<'w> {
    all_symbols: &'w Symbols<'w>,
    path: &'w str,
    keys: FxHashSet<u32>,
    symbols: FxHashMap<Key, Option<Arc<Symbol>>>,
    ancestries: FxHashMap<Key, Rc<Ancestry>>,
    methods: FxHashMap<(Key, Key), Option<Found>>,
    /// What `$this` is in each class.
    receivers: FxHashMap<Key, Ty>,
    texts: IndexSet<String, FxBuildHasher>,
    links: Links,
    /// The calls that frameworks want to see, each with what `$this` is there.
    invocations: Vec<(Invocation, Ty)>,
    /// The bytes of the closures that a framework runs.
    closures: Vec<(Origin, std::ops::Range<usize>)>,
    /// How many look-ups the literal in hand has taken.
    look_ups: usize,
}

impl<'w> Resolver<'w> {
    pub(super) fn new(all_symbols: &'w Symbols<'w>, path: &'w str) -> Self {
        Self {
            all_symbols,
            path,
            keys: FxHashSet::default(),
            symbols: FxHashMap::default(),
            ancestries: FxHashMap::default(),
            methods: FxHashMap::default(),
            receivers: FxHashMap::default(),
            texts: IndexSet::default(),
            links: Links::default(),
            invocations: Vec::new(),
            closures: Vec::new(),
            look_ups: 0,
        }
    }

    fn note(&mut self, part: KeyKind, name: &str) -> Key {
        let key = part.key(name);
        self.keys.insert(key.short());
        key
    }

    /// A class-like or function. Of several with that name, the one whose path is most like ours.
    fn symbol(&mut self, part: KeyKind, name: &str) -> Option<Arc<Symbol>> {
        let key = self.note(part, name);
        let (all_symbols, path) = (self.all_symbols, self.path);
        let look_up = || {
            let shared =
                |other: &str| other.bytes().zip(path.bytes()).take_while(|(a, b)| a == b).count();
            let declarations = all_symbols.declarations(key);
            let nearest = declarations
                .iter()
                .rev()
                .max_by_key(|found| (!found.symbol.is_alias, shared(&found.path)));
            nearest
                .map(|found| Arc::clone(&found.symbol))
                .or_else(|| all_symbols.external(part, name))
        };
        self.symbols.entry(key).or_insert_with(look_up).clone()
    }

    fn text(&mut self, text: &str) -> TextId {
        TextId(
            self.texts.get_index_of(text).unwrap_or_else(|| self.texts.insert_full(text.into()).0),
        )
    }

    /// The id that the calls of a routine are booked on.
    fn source(&mut self, outline: &Outline, owner: Owner) -> TextId {
        let id =
            Found::of(outline, owner).map_or_else(|| format!("file:{}", self.path), |own| own.id());
        self.text(&id)
    }

    fn link_mentions(&mut self, outline: &Outline, classes: &[Mention], quoted: &[Mention]) {
        for Mention { source, name, line } in classes {
            let source = self.source(outline, *source);
            let mention = self.mention(source, name, *line);
            self.links.named_classes.extend(mention);
        }
        for class in outline.listed() {
            for parent in class.inheritance.parents() {
                let source = self.text(&wiring::class_id(&class.fqn));
                let mention = self.mention(source, parent, class.span.line_start);
                self.links.parents.extend(mention);
            }
        }
        for Mention { source, name, line } in quoted {
            self.note(KeyKind::Quoted, name_in(name));
            let (source, name) = (self.source(outline, *source), self.text(name));
            self.links.quoted_names.push(Mentioned { source, name, line: *line });
        }
    }

    fn mention(&mut self, source: TextId, class: &str, line: usize) -> Option<Mentioned> {
        let id = wiring::class_id(&self.own_class(class)?.fqn);
        Some(Mentioned { source, name: self.text(&id), line })
    }

    fn find_conflict(&mut self, class: &Symbol) {
        let declarations = self.all_symbols.declarations(self.note(KeyKind::Class, &class.fqn));
        let elsewhere = declarations.iter().filter(|other| {
            other.is_indexed && !other.symbol.is_alias && *other.path != *self.path
        });
        let paths: Vec<_> = elsewhere.map(|other| &*other.path).collect();
        if !paths.is_empty() {
            let message = format!(
                "{} is also declared in {}",
                class.fqn,
                crate::base::text::some_of(&paths, 3)
            );
            let conflict = Diagnostic::warn(SYMBOL_CONFLICT, message).about(class.id());
            self.links.diagnostics.push(conflict.at(self.path).on_line(class.span.line_start));
        }
    }

    fn finish(self) -> (Links, Vec<u32>) {
        let links = Links { texts: self.texts.into_iter().collect(), ..self.links };
        let mut keys: Vec<_> = self.keys.into_iter().collect();
        keys.order();
        (links, keys)
    }
}
