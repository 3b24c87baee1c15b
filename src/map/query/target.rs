//! From a name that someone typed to the declaration that it means.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::order;
use crate::base::step::Step;
use crate::map::code::CallKind;
use crate::map::key::KeyKind;
use crate::map::model::FileId;
use crate::map::model::{Method, Signature, Span, Symbol, SymbolKind, label_of, short_name};
use crate::map::resolve::{Declaration, Resolver, Symbols};
use crate::map::terms::Term;
use crate::map::{Index, frameworks};

const MAX_SUGGESTIONS: usize = 10;

/// A declaration in the map: a method, a function or a class-like.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(super) file: FileId,
    path: Arc<str>,
    pub(super) symbol: Arc<Symbol>,
    method: Option<usize>,
}

impl Target {
    fn new(Declaration { file, path, symbol, .. }: Declaration) -> Self {
        Self { file, path, symbol, method: None }
    }

    fn with_method(&self, is_it: impl Fn(&str) -> bool) -> Option<Self> {
        let position = self.symbol.methods.iter().position(|method| is_it(&method.name))?;
        Some(Self { method: Some(position), ..self.clone() })
    }

    /// `method:A\B::m`, `function:A\f`, `class:A\B` and so on.
    pub(crate) fn id(&self) -> String {
        self.method().map_or_else(|| self.symbol.id(), |method| self.symbol.method_id(method))
    }

    /// The id without its kind.
    pub(crate) fn label(&self) -> String {
        label_of(&self.id()).into()
    }

    /// From the map's root.
    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// The first and the last line.
    pub(crate) fn lines(&self) -> (usize, usize) {
        (self.span().line_start, self.span().line_end)
    }

    /// Its exact place in the file: attributes and modifiers are inside, the docblock is not.
    pub(crate) fn bytes(&self) -> Range<usize> {
        self.span().bytes.clone()
    }

    pub(crate) fn is_in_interface(&self) -> bool {
        self.symbol.kind == SymbolKind::Interface
    }

    pub(super) fn method(&self) -> Option<&Method> {
        self.symbol.methods.get(self.method?)
    }

    pub(super) fn signature(&self) -> &Signature {
        self.method().map_or(&self.symbol.signature, |method| &method.signature)
    }

    /// Its methods, if it is a class-like.
    pub(super) fn methods(&self) -> impl Iterator<Item = Self> {
        let count = if self.method.is_some() { 0 } else { self.symbol.methods.len() };
        (0..count).map(|position| Self { method: Some(position), ..self.clone() })
    }

    /// `A\B::m (src/B.php:12)`
    pub(super) fn describe(&self) -> String {
        let global = if self.symbol.namespace().is_empty() { "\\" } else { "" };
        format!("{global}{} ({}:{})", self.label(), self.path, self.span().line_start)
    }

    fn span(&self) -> &Span {
        self.method().map_or(&self.symbol.span, |method| &method.span)
    }
}

impl Index {
    /// The one method or function that `typed` names: `Class::method`, a function, or an id.
    ///
    /// A method may be named through a class that inherits it. If there is none or more than one,
    /// the error lists the nearest names.
    pub(crate) fn target(&self, typed: &str) -> Result<Target> {
        let mut candidates = self.candidates(typed)?;
        if candidates.iter().all(|target| target.method.is_none() && !target.symbol.is_function())
            && let Some(class) = candidates.first()
        {
            let methods: Vec<_> = class.methods().map(|method| method.label()).collect();
            refuse!(
                Invalid,
                "`{typed}` is a {}, not a method or function", class.symbol.kind.as_str();
                "name one of its methods as Class::method: {}", crate::base::text::some_of(&methods, MAX_SUGGESTIONS)
            );
        }
        self.only(typed, &mut candidates)
    }

    /// Like [`Self::target`], but a class-like will do too.
    pub(super) fn symbol(&self, typed: &str) -> Result<Target> {
        self.only(typed, &mut self.candidates(typed)?)
    }

    /// The `sha256:<hex>` that the target's file had when it was indexed.
    pub(crate) fn source_digest(&self, target: &Target) -> Result<String> {
        Ok(crate::base::digest::tagged(&self.row(target.file)?.sha256))
    }

    pub(super) fn only(&self, typed: &str, candidates: &mut Vec<Target>) -> Result<Target> {
        if let [first, _, ..] = &candidates[..] {
            let all: Vec<_> = candidates.iter().map(Target::describe).collect();
            let hint = if candidates.iter().all(|other| other.id() == first.id()) {
                "it is declared more than once: remove a copy, or build the map with --exclude"
            } else {
                "use one of these full names"
            };
            refuse!(Conflict, "`{typed}` is ambiguous:\n{}", all.join("\n"); "{hint}");
        }
        if let Some(target) = candidates.pop() {
            return Ok(target);
        }
        match &self.suggestions(plain(typed))?[..] {
            [] => {
                refuse!(NotFound, "the map has no `{typed}`"; "look for it with `{}`", Step::QueryMap { name: None })
            }
            nearest => {
                refuse!(NotFound, "the map has no `{typed}`. Nearest:\n{}", nearest.join("\n"); "use one of these names")
            }
        }
    }

    /// All that `typed` can mean. A function wins over a class-like.
    pub(super) fn candidates(&self, typed: &str) -> Result<Vec<Target>> {
        if plain(typed) != typed.trim().trim_end_matches("()") {
            return self.declared_as(typed.trim());
        }
        let typed = plain(typed);
        let Some((class, method)) = typed.split_once("::") else {
            let (functions, classes): (Vec<_>, _) =
                self.named(typed)?.into_iter().partition(|t| t.symbol.is_function());
            return Ok(if functions.is_empty() { classes } else { functions });
        };
        let classes = self.named(class)?;
        let own: Vec<_> =
            classes.iter().filter_map(|class| class.with_method(|name| name == method)).collect();
        if !own.is_empty() {
            return Ok(own);
        }
        let mut ids = std::collections::BTreeSet::new();
        for class in &classes {
            let found =
                self.with_resolver(&class.path, |own| own.method(&class.symbol.fqn, &[], method))?;
            // Another name altogether is a trait's alias; the same in another case is a slip.
            let is_meant =
                |own: &Method| own.name == method || !own.name.eq_ignore_ascii_case(method);
            ids.extend(
                found.filter(|found| found.method().is_some_and(is_meant)).map(|found| found.id()),
            );
        }
        let targets = ids.iter().map(|id| self.declared_as(id)).collect::<Result<Vec<_>>>()?;
        Ok(targets.into_iter().flatten().collect())
    }

    /// The first ancestor of the class that the project does not declare.
    pub(super) fn outside_ancestor(&self, class: &str) -> Result<Option<String>> {
        self.with_resolver("", |resolver| resolver.outside_ancestor(class))
    }

    /// Each name by which a call on an unknown receiver may mean this method, with the kind of call.
    pub(super) fn names_of(&self, class: &str, method: &str) -> Result<Vec<(CallKind, String)>> {
        self.with_resolver("", |resolver| frameworks::names_of(resolver, class, method))
    }

    /// Lets `ask` look things up as the file at `path` would, but for installed packages.
    fn with_resolver<T>(&self, path: &str, ask: impl FnOnce(&mut Resolver) -> T) -> Result<T> {
        let load = |key| self.declarations(key);
        let all_symbols = Symbols::new(&load, None, &[]);
        let answer = ask(&mut Resolver::new(&all_symbols, path));
        all_symbols.finish().map(|()| answer)
    }

    /// The indexed declarations that have this id.
    pub(crate) fn declared_as(&self, id: &str) -> Result<Vec<Target>> {
        let label = label_of(id);
        let (name, method) =
            label.split_once("::").map_or((label, None), |(class, m)| (class, Some(m)));
        let part = if id.starts_with("function:") { KeyKind::Function } else { KeyKind::Class };
        let symbols =
            self.declarations(part.key(name))?.into_iter().filter(|found| found.is_indexed);
        let symbols = symbols.filter(|found| found.symbol.is_listed()).map(Target::new);
        Ok(match method {
            Some(method) => {
                symbols.filter_map(|class| class.with_method(|name| name == method)).collect()
            }
            None => symbols.collect(),
        })
    }

    /// The symbols of one file.
    pub(super) fn targets_in(&self, file: FileId, path: &str) -> Result<Vec<Target>> {
        let (outline, path) = (self.outline(file)?, Arc::<str>::from(path));
        let target = |symbol| Target { file, path: Arc::clone(&path), symbol, method: None };
        Ok(outline.listed().cloned().map(target).collect())
    }

    /// With a backslash, `name` is a full name; without, a short one.
    fn named(&self, name: &str) -> Result<Vec<Target>> {
        let full = name.contains('\\').then(|| name.trim_start_matches('\\'));
        let is_it =
            |symbol: &Symbol| full.map_or_else(|| symbol.name() == name, |full| symbol.fqn == full);
        let found = self.declarations(KeyKind::ShortName.key(short_name(name)))?.into_iter();
        Ok(found
            .filter(|found| found.is_indexed && found.symbol.is_listed() && is_it(&found.symbol))
            .map(Target::new)
            .collect())
    }

    /// Methods of the same name first, then names that are spelt almost alike.
    fn suggestions(&self, typed: &str) -> Result<Vec<String>> {
        let typed = typed.to_lowercase();
        let (class, name) = typed
            .split_once("::")
            .map_or((None, short_name(&typed)), |(c, m)| (Some(short_name(c)), m));
        let distance =
            |typed: &str, name: &str| strsim::damerau_levenshtein(typed, &name.to_lowercase());
        let is_near = |other: &str| {
            other.len().abs_diff(name.len()) <= 2 && distance(name, other) <= 2.min(name.len() / 3)
        };
        let mut found = Vec::new();
        self.each_terms(|_, terms| {
            for (owner, method) in terms.methods() {
                let in_class = class.is_some_and(|class| short_name(owner).eq_ignore_ascii_case(class));
                if method.eq_ignore_ascii_case(name) || (in_class && (is_near(method) || method.to_lowercase().contains(name))) || (class.is_none() && is_near(method)) {
                    let class_distance = class.map_or(0, |class| distance(class, short_name(owner)).min(3));
                    found.push((class_distance + distance(name, method), format!("{owner}::{method}")));
                }
            }
            let symbols = terms.names().filter(|(term, _)| matches!(term, Term::Symbol(kind) if class.is_none() || *kind == SymbolKind::Function));
            let near = symbols.filter(|(_, fqn)| is_near(short_name(fqn)));
            found.extend(near.map(|(_, fqn)| (distance(name, short_name(fqn)), fqn.to_owned())));
        })?;
        Ok(order::distinct(found).into_iter().take(MAX_SUGGESTIONS).map(|(_, name)| name).collect())
    }
}

/// Without an id's kind, and without `()`.
fn plain(typed: &str) -> &str {
    let typed = typed.trim().trim_end_matches("()");
    let kinds = ["method:", "function:", "class:", "interface:", "trait:", "enum:"];
    let after_kind = kinds.iter().find_map(|kind| typed.strip_prefix(kind));
    after_kind.filter(|rest| !rest.starts_with(':')).unwrap_or(typed)
}
