//! What a name means at one place in a file.

use rustc_hash::FxHashMap;

use super::syntax::{Kind, Node, Role};
use crate::map::model::short_name;
use crate::map::types::Ty;

#[derive(Default)]
pub(super) struct Names {
    namespace: String,
    /// By alias in lower case.
    classes: FxHashMap<String, String>,
    functions: FxHashMap<String, String>,
    pub(super) class: Option<CurrentClass>,
    /// The templates and type aliases in force; the innermost come last.
    pub(super) local_types: Vec<(String, Ty)>,
}

pub(super) struct CurrentClass {
    pub(super) fqn: String,
    pub(super) parent: Option<String>,
    /// In a trait, `self` is the class that uses it.
    pub(super) is_trait: bool,
}

impl Names {
    pub(super) fn enter_namespace(&mut self, name: &str) {
        *self = Self { namespace: name.into(), ..Self::default() };
    }

    /// Takes in a `use` statement, and gives each class that it imports with the bytes of its name.
    pub(super) fn import(&mut self, statement: Node) -> Vec<(String, std::ops::Range<usize>)> {
        let mut classes = Vec::new();
        let group = statement.child(Role::Body);
        let prefix = statement.all(Kind::Name).next().map(|name| name.text() + "\\");
        for clause in group.unwrap_or(statement).all(Kind::ImportClause) {
            let Some(name) = clause.all(Kind::Name).next() else { continue };
            let full = [prefix.as_deref().unwrap_or_default(), &name.text()].concat();
            let alias = clause.child(Role::Alias).map(Node::text);
            let alias = alias.as_deref().unwrap_or(short_name(&full)).to_ascii_lowercase();
            // In `use function a, b` the keyword stands only in the first clause.
            let first = statement.all(Kind::ImportClause).next();
            let mut keyword = [Some(clause), first, Some(statement)].into_iter().flatten();
            let imports = match keyword.find_map(|node| node.child(Role::Type)) {
                Some(keyword) if keyword.is("function") => &mut self.functions,
                Some(_) => continue,
                None => {
                    classes.push((full.trim_start_matches('\\').into(), name.range()));
                    &mut self.classes
                }
            };
            imports.insert(alias, full.trim_start_matches('\\').into());
        }
        classes
    }

    /// The full name of something that is declared here.
    pub(super) fn declared(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.into() } else { [&self.namespace, "\\", name].concat() }
    }

    pub(super) fn class(&self, written: &str) -> String {
        if let Some(full) = written.strip_prefix('\\') {
            return full.into();
        }
        let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
        match self.classes.get(&first.to_ascii_lowercase()) {
            Some(imported) => [imported, rest].concat(),
            None if first.eq_ignore_ascii_case("namespace") => {
                self.declared(rest.trim_start_matches('\\'))
            }
            None => self.declared(written),
        }
    }

    pub(super) fn imports_class(&self, written: &str) -> bool {
        self.classes.contains_key(&written.to_ascii_lowercase())
    }

    /// The function's full name, and whether PHP falls back on the global one.
    pub(super) fn function(&self, written: &str) -> (String, bool) {
        if written.contains('\\') {
            return (self.class(written), false);
        }
        match self.functions.get(&written.to_ascii_lowercase()) {
            Some(imported) => (imported.clone(), false),
            None => (self.declared(written), !self.namespace.is_empty()),
        }
    }
}
