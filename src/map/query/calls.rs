//! `callers` and `callees`. They read only the files whose keys say that they are concerned.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::cut;
use super::relation::Relation;
use super::target::Target;
use crate::map::Index;
use crate::map::code::CallKind;
use crate::map::key::{Key, KeyKind};
use crate::map::links::{Link, Links, UNRESOLVED_CALL};
use crate::map::model::Visibility;

/// Up to this many keys are looked up in each file's list; with more, each list is read through.
const FEW_KEYS: usize = 16;

#[derive(Debug, Serialize)]
pub(crate) struct Relations {
    pub(crate) target: String,
    /// By file and line.
    pub(crate) relations: Vec<Relation>,
    pub(crate) relations_omitted: usize,
    /// Calls of the same name whose receiver is unknown.
    pub(crate) possible: Vec<Relation>,
    pub(crate) possible_omitted: usize,
}

/// The methods that stand in for one another, each with the override that leads to it.
#[derive(Default)]
pub(crate) struct Overrides {
    pub(crate) overridden: Vec<(String, Relation)>,
    pub(crate) overriding: Vec<(String, Relation)>,
}

impl Overrides {
    pub(super) fn ids(&self) -> impl Iterator<Item = &String> {
        self.overridden.iter().chain(&self.overriding).map(|(id, _)| id)
    }
}

impl Index {
    /// Calls of the target, and of the methods that it overrides or that override it.
    pub(crate) fn callers(&self, target: &Target, limit: usize) -> Result<Relations> {
        let id = target.id();
        let ids: BTreeSet<_> = self.family(target)?.ids().chain([&id]).cloned().collect();
        let keys = ids.iter().map(|id| KeyKind::Target.key(id));
        let files = self
            .links_by_keys(keys.chain(target.method().map(|m| KeyKind::Unresolved.key(&m.name))))?;
        let (mut certain, mut possible) = (Vec::new(), Vec::new());
        for (path, links) in &files {
            let may_be_meant = |link: &Link| {
                target.method().is_some_and(|method| {
                    links.text(link.name).eq_ignore_ascii_case(&method.name)
                        && link.kind != CallKind::Function
                        && (method.modifiers.visibility != Visibility::Private
                            || path == target.path())
                        && links.reached(link).any(|id| id == UNRESOLVED_CALL)
                })
            };
            for link in links.distinct_calls() {
                if links.reached(link).any(|id| ids.contains(id)) {
                    certain.push((path, links, link));
                } else if may_be_meant(link) {
                    possible.push((path, links, link));
                }
            }
        }
        let (relations_omitted, possible_omitted) =
            (cut(&mut certain, limit), cut(&mut possible, limit));
        let [relations, possible] = [certain, possible].map(|list| {
            list.into_iter()
                .map(|(path, links, link)| Relation::of_call(path, links, link))
                .collect()
        });
        Ok(Relations { target: id, relations, relations_omitted, possible, possible_omitted })
    }

    /// The calls in the target, without `new`.
    pub(crate) fn callees(&self, target: &Target, limit: usize) -> Result<Relations> {
        let mut relations = self.relations_from(target)?;
        relations.retain(|relation| relation.kind == "calls");
        let relations_omitted = cut(&mut relations, limit);
        Ok(Relations {
            target: target.id(),
            relations,
            relations_omitted,
            possible: Vec::new(),
            possible_omitted: 0,
        })
    }

    /// What the target overrides and what overrides it, the nearest first.
    pub(crate) fn family(&self, target: &Target) -> Result<Overrides> {
        let mut family = Overrides::default();
        let mut seen = BTreeSet::from([target.id()]);
        let mut upwards: BTreeSet<_> = target.method().map(|_| target.id()).into_iter().collect();
        let mut downwards = upwards.clone();
        while !(upwards.is_empty() && downwards.is_empty()) {
            let files =
                self.links_by_keys(upwards.union(&downwards).map(|id| KeyKind::Override.key(id)))?;
            let (from_below, from_above) =
                (std::mem::take(&mut upwards), std::mem::take(&mut downwards));
            for (path, links) in &files {
                for link in &links.overrides {
                    let (child, parent) = (links.text(link.method), links.text(link.overridden));
                    let (id, next, found) =
                        match (from_below.contains(child), from_above.contains(parent)) {
                            (true, _) => (parent, &mut upwards, &mut family.overridden),
                            (_, true) => (child, &mut downwards, &mut family.overriding),
                            _ => continue,
                        };
                    if seen.insert(id.into()) {
                        next.insert(id.into());
                        found.push((id.into(), Relation::of_override(path, links, link)));
                    }
                }
            }
        }
        Ok(family)
    }

    pub(super) fn relations_from(&self, target: &Target) -> Result<Vec<Relation>> {
        let (id, links) = (target.id(), self.links(target.file)?);
        let own = links.distinct_calls().filter(|link| links.text(link.source) == id);
        Ok(own.map(|link| Relation::of_call(target.path(), &links, link)).collect())
    }

    /// The calls that lead to one of `ids`, by file and line.
    pub(super) fn relations_to(&self, ids: &BTreeSet<String>) -> Result<Vec<Relation>> {
        let mut relations = Vec::new();
        for (path, links) in &self.links_by_keys(ids.iter().map(|id| KeyKind::Target.key(id)))? {
            let leading = links
                .distinct_calls()
                .filter(|link| links.reached(link).any(|id| ids.contains(id)));
            relations.extend(leading.map(|link| Relation::of_call(path, links, link)));
        }
        Ok(relations)
    }

    /// The links of the files that noted one of `keys`, by path.
    pub(super) fn links_by_keys(
        &self,
        keys: impl Iterator<Item = Key>,
    ) -> Result<Vec<(String, Links)>> {
        let wanted: FxHashSet<_> = keys.map(Key::short).collect();
        let ids = self.files_by_keys(|own| {
            if wanted.len() <= FEW_KEYS {
                wanted.iter().any(|&key| own.has(key))
            } else {
                own.iter().any(|key| wanted.contains(&key))
            }
        })?;
        let load = |id| {
            let path = self.row(id)?.path;
            Ok((path, self.links(id)?))
        };
        let mut files: Vec<_> = ids.into_iter().map(load).collect::<Result<_>>()?;
        files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }
}
