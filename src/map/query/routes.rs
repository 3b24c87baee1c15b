//! `routes`: the routes of all files, with the prefixes that their imports give them.

use anyhow::Result;
use serde::Serialize;

use super::cut;
use crate::base::order::Order;
use crate::map::Index;
use crate::map::key::KeyKind;
use crate::map::links::Links;
use crate::map::literal::fits;
use crate::map::routing::{Import, Route, join_paths};

/// Files of routes that import each other are followed this deep.
const MAX_IMPORTS: usize = 6;
/// One file's routes are listed under this many prefixes at most.
const MAX_PREFIXES: usize = 64;

#[derive(Debug, Serialize)]
pub(crate) struct Routes {
    /// By path.
    pub(crate) routes: Vec<RouteView>,
    pub(crate) routes_omitted: usize,
}

#[derive(Debug, Serialize)]
pub(crate) struct RouteView {
    /// In upper case. None means any.
    pub(crate) methods: Vec<String>,
    pub(crate) path: String,
    pub(crate) name: Option<String>,
    pub(crate) action: String,
    middleware: Vec<String>,
    pub(crate) file: String,
    pub(crate) line: usize,
}

/// A route as the application serves it.
pub(super) struct Served {
    pub(super) route: Route,
    pub(super) file: String,
    /// The id that the links in its file know it by, which lacks the prefix of any import.
    pub(super) local_id: String,
}

impl Index {
    /// The routes whose path, name or action holds `term`, in any case.
    pub(crate) fn routes(&self, term: &str, limit: usize) -> Result<Routes> {
        let term = term.to_lowercase();
        let view = |Served { route, file, .. }| {
            let Route { methods, path, name, action, middleware, line, .. } = route;
            let texts = [&path, &action].into_iter().chain(&name);
            let is_wanted = texts.into_iter().any(|text| text.to_lowercase().contains(&term));
            is_wanted.then_some(RouteView { methods, path, name, action, middleware, file, line })
        };
        let mut routes: Vec<_> = self.served_routes()?.into_iter().filter_map(view).collect();
        routes.order_by(|a, b| a.path.cmp(&b.path));
        Ok(Routes { routes_omitted: cut(&mut routes, limit), routes })
    }

    /// By file and line.
    pub(super) fn served_routes(&self) -> Result<Vec<Served>> {
        let files = self.links_by_keys([KeyKind::Routing.key("")].into_iter())?;
        let mut served = Vec::new();
        for (file, links) in files.iter().filter(|(_, links)| !links.routes.is_empty()) {
            for import in imports_of(&files, file, &mut Vec::new()) {
                served.extend(links.routes.iter().map(|own| Served {
                    route: Route {
                        path: join_paths(&import.prefix, &own.path),
                        name: own.name.as_ref().map(|name| [&*import.name_prefix, name].concat()),
                        middleware: [&import.middleware[..], &own.middleware].concat(),
                        ..own.clone()
                    },
                    file: file.clone(),
                    local_id: own.id(),
                }));
            }
        }
        Ok(served)
    }
}

/// What each chain of imports gives the routes of `file`. Never empty.
fn imports_of<'f>(
    files: &'f [(String, Links)],
    file: &'f str,
    chain: &mut Vec<&'f str>,
) -> Vec<Import> {
    let rooted = format!("/{file}/");
    let imports =
        files.iter().flat_map(|(path, links)| links.imports.iter().map(move |own| (path, own)));
    let covers = |(path, import): &(&String, &Import)| {
        (import.is_default || *path != file)
            && !chain.contains(&path.as_str())
            && fits(&format!("*/{}/*", import.resource), &rooted)
    };
    let covering: Vec<_> = imports.filter(covers).collect();
    // The import of a folder gives way to that of a folder within it.
    let rank = |import: &Import| (!import.is_default, import.resource.matches('/').count());
    let best = covering.iter().map(|(_, import)| rank(import)).max();
    let mut found = Vec::new();
    chain.push(file);
    for (path, own) in covering.into_iter().filter(|(_, import)| Some(rank(import)) == best) {
        let is_last = own.is_default || chain.len() > MAX_IMPORTS;
        let outer = if is_last { vec![Import::default()] } else { imports_of(files, path, chain) };
        found.extend(outer.into_iter().map(|outer| Import {
            prefix: join_paths(&outer.prefix, &own.prefix),
            name_prefix: outer.name_prefix + &own.name_prefix,
            middleware: [&outer.middleware[..], &own.middleware].concat(),
            ..Import::default()
        }));
        if found.len() >= MAX_PREFIXES {
            break;
        }
    }
    chain.pop();
    found.dedup_by(|a, b| (&a.prefix, &a.name_prefix) == (&b.prefix, &b.name_prefix));
    if found.is_empty() { vec![Import::default()] } else { found }
}
