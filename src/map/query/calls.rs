//! `callers` and `callees`. They read only the files whose keys say that they are concerned.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::cut;
use super::relation::Relation;
use super::routes::Served;
use super::target::Target;
use crate::base::step::Step;
use crate::base::text;
use crate::map::Index;
use crate::map::code::CallKind;

use crate::map::index::FileRow;
use crate::map::key::{Key, KeyKind};
use crate::map::links::{Link, Links, Mentioned, is_code, name_in};
use crate::map::literal::{ANY, fits};
use crate::map::model::Visibility;
use crate::map::routing::ROUTE;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Relations {
    pub(crate) target: String,
    /// By file and line.
    pub(crate) relations: Vec<Relation>,
    pub(crate) relations_omitted: usize,
    /// Where only the name fits: calls on an unknown receiver, templates and strings.
    pub(crate) possible: Vec<Relation>,
    pub(crate) possible_omitted: usize,
    /// What fires the events and hooks, or makes the objects, that `relations` start from.
    pub(crate) triggers: Vec<Relation>,
    pub(crate) triggers_omitted: usize,
    /// If no call was found: the ways of calling that the map did not follow.
    pub(crate) not_followed: Vec<String>,
}

/// The methods that stand in for one another, each with the override that leads to it.
#[derive(Default)]
pub(crate) struct Overrides {
    pub(crate) overridden: Vec<(String, Relation)>,
    pub(crate) overriding: Vec<(String, Relation)>,
}

enum Found<'a> {
    Call(&'a Link),
    String(&'a Mentioned),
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
        let name = target.method().map_or(target.symbol.name(), |method| &method.name);
        let names = target
            .method()
            .map(|_| self.names_of(&target.symbol.fqn, name))
            .transpose()?
            .unwrap_or_default();
        let keys = ids.iter().map(|id| KeyKind::Target.key(id)).chain([KeyKind::Quoted.key(name)]);
        let files = self
            .links_by_keys(keys.chain(names.iter().map(|(_, own)| KeyKind::Unresolved.key(own))))?;
        let is_private =
            target.method().is_some_and(|own| own.modifiers.visibility == Visibility::Private);
        let (mut certain, mut possible) = (Vec::new(), Vec::new());
        for (path, links) in &files {
            let is_in_reach = !is_private || path == target.path();
            let may_be_meant = |link: &Link| {
                let fits = |(kind, own): &(CallKind, String)| {
                    links.text(link.name).eq_ignore_ascii_case(own) && link.kind.may_be(*kind)
                };
                is_in_reach && names.iter().any(fits) && links.is_unresolved(link)
            };
            for link in links.distinct_calls() {
                let is_reached = links.reached(link).any(|id| ids.contains(id));
                if is_reached || may_be_meant(link) {
                    if is_reached && !link.is_possible { &mut certain } else { &mut possible }
                        .push((path, links, Found::Call(link)));
                }
            }
            let strings = links
                .quoted_names
                .iter()
                .filter(|own| is_in_reach && name_in(links.text(own.name)) == name);
            possible.extend(strings.map(|string| (path, links, Found::String(string))));
        }
        let (relations_omitted, possible_omitted) =
            (cut(&mut certain, limit), cut(&mut possible, limit));
        let [mut relations, possible] = [certain, possible].map(|list| {
            let relation = |(path, links, found): (&String, _, _)| match found {
                Found::Call(link) => Relation::of_call(path, links, link),
                Found::String(string) => Relation::of_string(path, links, string),
            };
            list.into_iter().map(relation).collect::<Vec<_>>()
        });
        self.complete_routes(&mut relations)?;
        let mut triggers = self.triggers(&relations)?;
        let not_followed =
            if relations.is_empty() { self.not_followed(target)? } else { Vec::new() };
        let triggers_omitted = cut(&mut triggers, limit);
        Ok(Relations {
            target: id,
            relations,
            relations_omitted,
            possible,
            possible_omitted,
            triggers,
            triggers_omitted,
            not_followed,
        })
    }

    /// A file knows its routes without the prefixes that other files give them.
    fn complete_routes(&self, relations: &mut [Relation]) -> Result<()> {
        if relations.iter().any(|own| own.source_id.starts_with(ROUTE)) {
            let routes = self.served_routes()?;
            for relation in relations {
                let is_it =
                    |own: &&Served| own.file == relation.file && own.local_id == relation.source_id;
                if let Some(served) = routes.iter().find(is_it) {
                    relation.source_id = served.route.id();
                }
            }
        }
        Ok(())
    }

    fn triggers(&self, relations: &[Relation]) -> Result<Vec<Relation>> {
        let sources =
            relations.iter().filter(|own| own.reason.is_some()).map(|own| own.source_id.as_str());
        let names: BTreeSet<_> =
            sources.filter(|id| !is_code(id) && !id.starts_with(ROUTE)).collect();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let patterns =
            names.iter().filter_map(|id| Some(format!("{}:{ANY}", id.split_once(':')?.0)));
        let keys = patterns
            .map(|own| KeyKind::Target.key(&own))
            .chain(names.iter().map(|id| KeyKind::Target.key(id)));
        let mut triggers = Vec::new();
        for (path, links) in &self.links_by_keys(keys)? {
            let leads = |link: &&Link| {
                links.reached(link).any(|id| names.iter().any(|name| fits(id, name)))
            };
            triggers.extend(
                links
                    .distinct_calls()
                    .filter(leads)
                    .map(|link| Relation::of_call(path, links, link)),
            );
        }
        self.complete_routes(&mut triggers)?;
        Ok(triggers)
    }

    fn not_followed(&self, target: &Target) -> Result<Vec<String>> {
        let mut ways = Vec::new();
        if let Some(method) = target.method() {
            if let Some(ancestor) = self.outside_ancestor(&target.symbol.fqn)? {
                ways.push(format!(
                    "calls from {ancestor}, which the class inherits from, and from its package"
                ));
            }
            if method.name.starts_with("__") {
                ways.push("the calls of this magic method that PHP or a container makes".into());
            }
        }
        ways.push(
            "calls by a computed name, by reflection, from settings files and from packages".into(),
        );
        let faulty = self.totals()?.diagnostics;
        ways.extend((faulty > 0).then(|| {
            format!(
                "code behind the map's {}, which `{}` lists",
                text::count(faulty, "diagnostic"),
                Step::BuildMap
            )
        }));
        Ok(ways)
    }

    /// The calls in the target, without `new`.
    pub(crate) fn callees(&self, target: &Target, limit: usize) -> Result<Relations> {
        let mut relations = self.relations_from(target)?;
        relations.retain(|relation| relation.kind == "calls");
        let relations_omitted = cut(&mut relations, limit);
        Ok(Relations { target: target.id(), relations, relations_omitted, ..Relations::default() })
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
        // A property of an unknown object is seldom a call.
        let own = own.filter(|link| link.kind != CallKind::Property || !links.is_unresolved(link));
        Ok(own.map(|link| Relation::of_call(target.path(), &links, link)).collect())
    }

    /// The calls that lead to one of `ids` from the files that `takes` wants, by file and line.
    pub(super) fn relations_to(
        &self,
        ids: &BTreeSet<String>,
        takes: fn(&str) -> bool,
    ) -> Result<Vec<Relation>> {
        let mut relations = Vec::new();
        let files = self.files_noting(ids.iter().map(|id| KeyKind::Target.key(id)))?;
        for FileRow { id, path, .. } in files.iter().filter(|file| takes(&file.path)) {
            let links = &self.links(*id)?;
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
        let files = self.files_noting(keys)?;
        files.into_iter().map(|file| Ok((file.path, self.links(file.id)?))).collect()
    }
}
