//! `query`: files by path, symbol or member name.

use std::cmp::Reverse;

use anyhow::Result;
use memchr::memmem::Finder;
use serde::Serialize;

use super::cut;
use super::listing::{FileView, Limits, SymbolView};
use crate::base::order::Order;
use crate::map::Index;
use crate::map::model::FileId;
use crate::map::model::{Field, Method, short_name};
use crate::map::terms::{Term, Terms, normalize};

/// What a literal match scores in each place; a normalized one scores [`NORMALIZED`] less.
const NAME: usize = 10_000;
const FQN: usize = 9_500;
const METHOD: usize = 9_000;
const PATH: usize = 8_000;
const FIELD: usize = 6_500;
const NORMALIZED: usize = 3_000;

#[derive(Debug, Serialize)]
pub(crate) struct Matches {
    pub(crate) query: String,
    pub(crate) match_type: MatchType,
    pub(crate) files: Vec<FileView>,
    pub(crate) files_omitted: usize,
    include_namespace: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MatchType {
    Exact,
    Normalized,
    Mixed,
    None,
}

pub(super) struct Hit {
    file: FileId,
    pub(super) path: String,
    score: usize,
    is_literal: bool,
}

/// The term, and whether parts of property and constant names count.
pub(super) struct Matcher<'a> {
    term: &'a str,
    lower: String,
    normalized: String,
    takes_any_field: bool,
}

impl Index {
    pub(crate) fn query(&self, term: &str, limits: Limits) -> Result<Matches> {
        let (matcher, mut hits) = self.hits(term)?;
        let match_type = MatchType::of(&hits);
        let files_omitted = cut(&mut hits, limits.entries);
        let files =
            hits.iter().map(|hit| self.view(hit, &matcher, limits)).collect::<Result<_>>()?;
        Ok(Matches {
            query: term.into(),
            match_type,
            files,
            files_omitted,
            include_namespace: false,
        })
    }

    /// The best first. Properties and constants are many, so they match only when spelt out
    /// (`$total`, `MAX_ITEMS`) or when nothing else does.
    pub(super) fn hits<'a>(&self, term: &'a str) -> Result<(Matcher<'a>, Vec<Hit>)> {
        let mut matcher = Matcher {
            term,
            lower: term.to_lowercase(),
            normalized: normalize(term),
            takes_any_field: false,
        };
        let mut hits = self.hits_of(&matcher)?;
        if hits.is_empty() {
            matcher.takes_any_field = true;
            hits = self.hits_of(&matcher)?;
        }
        hits.order_by(|a, b| (Reverse(a.score), &a.path).cmp(&(Reverse(b.score), &b.path)));
        Ok((matcher, hits))
    }

    fn hits_of(&self, matcher: &Matcher) -> Result<Vec<Hit>> {
        let (mut hits, needle) = (Vec::new(), Finder::new(&matcher.normalized));
        self.each_terms(|file, terms| {
            if needle.find(terms.normalized.as_bytes()).is_some() {
                hits.extend(matcher.hit(file, terms, &needle));
            }
        })?;
        Ok(hits)
    }

    /// A symbol that matches is shown whole; one whose members match, with just those.
    pub(super) fn view(&self, hit: &Hit, matcher: &Matcher, limits: Limits) -> Result<FileView> {
        let outline = self.outline(hit.file)?;
        let shows_method = |method: &Method| matcher.score(METHOD, &method.name).is_some();
        let shows_field = |field: &Field| {
            let name =
                if field.is_property() { format!("${}", field.name) } else { field.name.clone() };
            matcher.field_score(&name).is_some()
        };
        let mut symbols = Vec::new();
        for symbol in outline.listed() {
            if matcher.score(FQN, &symbol.fqn).is_some() {
                symbols.push(SymbolView::new(symbol, limits, |_| true, |_| true));
            } else if symbol.methods.iter().any(shows_method)
                || symbol.declared_fields().any(shows_field)
            {
                symbols.push(SymbolView::new(symbol, limits, shows_method, shows_field));
            }
        }
        if symbols.is_empty() {
            return Ok(FileView::whole(&hit.path, &outline, limits));
        }
        Ok(FileView::new(&hit.path, outline.namespace(), symbols, limits.symbols))
    }
}

impl Matcher<'_> {
    fn hit(&self, file: FileId, terms: &Terms, needle: &Finder) -> Option<Hit> {
        let mut normalized = terms.normalized.split('\n');
        let mut may_match =
            || normalized.next().is_some_and(|name| needle.find(name.as_bytes()).is_some());
        let path = may_match().then(|| self.score(PATH, &terms.path)).flatten();
        let names = terms.names().filter(|_| may_match()).flat_map(|(term, name)| match term {
            Term::Symbol(_) => [self.score(NAME, short_name(name)), self.score(FQN, name)],
            Term::Method => [self.score(METHOD, name), None],
            Term::Property | Term::Constant => [self.field_score(name), None],
        });
        let (score, is_literal) =
            names.flatten().chain(path).reduce(|a, b| (a.0.max(b.0), a.1 || b.1))?;
        Some(Hit { file, path: terms.path.to_string(), score, is_literal })
    }

    fn field_score(&self, name: &str) -> Option<(usize, bool)> {
        (self.takes_any_field || name == self.term).then(|| self.score(FIELD, name))?
    }

    /// The score, and whether the match is literal.
    fn score(&self, base: usize, name: &str) -> Option<(usize, bool)> {
        let closeness = |base: usize, name: &str, term: &str| {
            let offset = name.find(term).filter(|_| !term.is_empty())?;
            Some(match name.len() - term.len() {
                0 => base + 1_000,
                extra if offset == 0 => base + 600 - extra.min(99),
                extra => base - (10 * offset).min(500) - extra.min(99),
            })
        };
        let literal = closeness(base, &name.to_lowercase(), &self.lower).map(|score| (score, true));
        literal.or_else(|| {
            Some((closeness(base - NORMALIZED, &normalize(name), &self.normalized)?, false))
        })
    }
}

impl MatchType {
    pub(super) fn of(hits: &[Hit]) -> Self {
        match hits.iter().filter(|hit| hit.is_literal).count() {
            _ if hits.is_empty() => Self::None,
            0 => Self::Normalized,
            literal if literal == hits.len() => Self::Exact,
            _ => Self::Mixed,
        }
    }
}
