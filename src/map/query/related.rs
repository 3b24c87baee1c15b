//! `related`: a query, and the files around its matches.

use std::collections::BTreeSet;

use anyhow::Result;
use memchr::memmem::Finder;
use serde::Serialize;

use super::cut;
use super::find::MatchType;
use super::listing::{FileView, Limits};
use crate::base::order::Order;
use crate::base::parallel;
use crate::base::php::is_test_path;
use crate::map::Index;
use crate::map::stamp::read_source;

#[derive(Debug, Serialize)]
pub(crate) struct Related {
    pub(crate) query: String,
    pub(crate) match_type: MatchType,
    pub(crate) primary: Vec<FileView>,
    pub(crate) primary_omitted: usize,
    pub(crate) likely_tests: Vec<FileView>,
    pub(crate) likely_tests_omitted: usize,
    pub(crate) same_namespace: Vec<FileView>,
    pub(crate) same_namespace_omitted: usize,
    pub(crate) mentions: Vec<FileView>,
    pub(crate) mentions_omitted: usize,
}

struct Candidate {
    path: String,
    namespace: String,
    has_symbols: bool,
}

impl Index {
    pub(crate) fn related(&self, term: &str, limits: Limits) -> Result<Related> {
        let (matcher, mut hits) = self.hits(term)?;
        let match_type = MatchType::of(&hits);
        if hits.iter().any(|hit| !is_test_path(&hit.path)) {
            hits.retain(|hit| !is_test_path(&hit.path));
        }
        let primary_omitted = cut(&mut hits, limits.entries);
        let primary: Vec<_> =
            hits.iter().map(|hit| self.view(hit, &matcher, limits)).collect::<Result<_>>()?;

        let mut others = Vec::new();
        self.each_terms(|_, terms| {
            let (path, namespace) = (terms.path.to_string(), terms.namespace().into());
            others.push(Candidate {
                path,
                namespace,
                has_symbols: terms.symbols().next().is_some(),
            });
        })?;
        others.retain(|other| !primary.iter().any(|file| file.path == other.path));
        others.order_by(|a, b| a.path.cmp(&b.path));

        let namespaces: BTreeSet<_> = primary.iter().map(|file| &file.namespace).collect();
        let subjects = TestNames::for_files(primary.iter().map(|file| file.path.as_str()));
        let needle = Finder::new(term);
        let mentions_term = |other: &Candidate| {
            read_source(&self.place.root.join(&other.path))
                .is_ok_and(|source| needle.find(&source).is_some())
        };
        let listed = |belongs: &(dyn Fn(&Candidate) -> bool + Sync)| {
            let view = |file: &Candidate| FileView::new(&file.path, &file.namespace, Vec::new(), 0);
            let files = parallel::map(&others, |other| belongs(other).then(|| view(other)));
            let mut files: Vec<_> = files.flatten().collect();
            let omitted = cut(&mut files, limits.entries);
            (files, omitted)
        };
        let (likely_tests, likely_tests_omitted) = listed(&|other| subjects.suggest(&other.path));
        let (same_namespace, same_namespace_omitted) =
            listed(&|other| !other.namespace.is_empty() && namespaces.contains(&other.namespace));
        let (mentions, mentions_omitted) = listed(&|other| {
            other.has_symbols && !subjects.suggest(&other.path) && mentions_term(other)
        });
        Ok(Related {
            query: term.into(),
            match_type,
            primary,
            primary_omitted,
            likely_tests,
            likely_tests_omitted,
            same_namespace,
            same_namespace_omitted,
            mentions,
            mentions_omitted,
        })
    }
}

/// Tells tests by their file names.
pub(super) struct TestNames(BTreeSet<String>);

impl TestNames {
    pub(super) fn for_files<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        Self(paths.into_iter().map(stem).filter(|stem| !stem.is_empty()).collect())
    }

    /// Whether `path` is a test whose name holds that of one of the files, or is held in it.
    pub(super) fn suggest(&self, path: &str) -> bool {
        let is_alike = |subject: String| {
            self.0.iter().any(|own| own.contains(&subject) || subject.contains(own))
        };
        is_test_path(path) && subject_of(path).is_some_and(is_alike)
    }

    /// Whether `path` is a test that is named for exactly one of the files.
    pub(super) fn name(&self, path: &str) -> bool {
        is_test_path(path) && subject_of(path).is_some_and(|subject| self.0.contains(&subject))
    }
}

fn subject_of(test: &str) -> Option<String> {
    let stem = stem(test);
    let subject = stem.strip_suffix("test").or_else(|| stem.strip_suffix("cest")).unwrap_or(&stem);
    (!subject.is_empty()).then(|| subject.into())
}

fn stem(path: &str) -> String {
    camino::Utf8Path::new(path).file_stem().unwrap_or_default().to_lowercase()
}
