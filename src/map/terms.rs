//! The names in one file, in a form that can be searched without decoding its outline.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::model::{Outline, SymbolKind};

#[derive(Serialize, Deserialize)]
pub(super) struct Terms<'a> {
    #[serde(borrow)]
    pub(super) path: Cow<'a, str>,
    /// One a line, after a letter for its kind. Members follow their class.
    #[serde(borrow)]
    names: Cow<'a, str>,
    /// The path and all names, [`normalize`]d.
    #[serde(borrow)]
    pub(super) normalized: Cow<'a, str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Term {
    /// By its full name.
    Symbol(SymbolKind),
    Method,
    /// With its `$`.
    Property,
    Constant,
}

const LETTERS: [(Term, char); 8] = [
    (Term::Method, 'm'),
    (Term::Property, 'p'),
    (Term::Constant, 'k'),
    (Term::Symbol(SymbolKind::Class), 'c'),
    (Term::Symbol(SymbolKind::Function), 'f'),
    (Term::Symbol(SymbolKind::Interface), 'i'),
    (Term::Symbol(SymbolKind::Trait), 't'),
    (Term::Symbol(SymbolKind::Enum), 'e'),
];

pub(super) fn terms_of<'a>(path: &'a str, outline: &Outline) -> Terms<'a> {
    let (mut names, mut normalized) = (String::new(), normalize(path));
    let mut add = |term, sigil: &str, name: &str| {
        names.extend(LETTERS.iter().find(|(own, _)| *own == term).map(|(_, letter)| letter));
        names.extend([sigil, name, "\n"]);
        normalized.extend(["\n", &normalize(name)]);
    };
    for symbol in outline.listed() {
        add(Term::Symbol(symbol.kind), "", &symbol.fqn);
        symbol.methods.iter().for_each(|method| add(Term::Method, "", &method.name));
        for field in symbol.declared_fields() {
            let (term, sigil) =
                if field.is_property() { (Term::Property, "$") } else { (Term::Constant, "") };
            add(term, sigil, &field.name);
        }
    }
    Terms { path: path.into(), names: names.into(), normalized: normalized.into() }
}

impl Terms<'_> {
    pub(super) fn names(&self) -> impl Iterator<Item = (Term, &str)> {
        self.names.split_terminator('\n').filter_map(|line| {
            LETTERS.iter().find_map(|&(term, letter)| Some((term, line.strip_prefix(letter)?)))
        })
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = (SymbolKind, &str)> {
        self.names().filter_map(|(term, name)| match term {
            Term::Symbol(kind) => Some((kind, name)),
            _ => None,
        })
    }

    /// Each method, after the full name of its class.
    pub(super) fn methods(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut class = "";
        self.names().filter_map(move |(term, name)| {
            if let Term::Symbol(_) = term {
                class = name;
            }
            (term == Term::Method).then_some((class, name))
        })
    }

    pub(super) fn namespace(&self) -> &str {
        self.symbols()
            .find_map(|(_, fqn)| fqn.rsplit_once('\\'))
            .map_or("", |(namespace, _)| namespace)
    }
}

/// Only the letters and digits, in lower case.
pub(super) fn normalize(name: &str) -> String {
    if name.is_ascii() {
        let kept = name.bytes().filter(u8::is_ascii_alphanumeric);
        return kept.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    }
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
