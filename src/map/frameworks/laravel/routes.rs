//! Routes, with the groups around them.

use std::ops::Range;

use super::{container, middleware};
use crate::base::php::is_test_path;
use crate::base::scope;
use crate::map::code::CallKind;
use crate::map::extract::wanted::INCLUDE;
use crate::map::frameworks::common::TEMPLATE;
use crate::map::literal::{ANY, Literal};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation};
use crate::map::routing::{Import, Route, join_paths};

pub(super) const CALLS: &str = "get post put patch delete options any match view redirect fallback
    livewire resource apiResource resources apiResources singleton apiSingleton group prefix name as
    middleware withoutMiddleware can controller namespace only except where names parameters
    shallow creatable destroyable";

/// A resource's actions: name, HTTP methods, whether it names one item, and the end of the path.
const ACTIONS: [(&str, &str, bool, &str); 7] = [
    ("index", "GET", false, ""),
    ("create", "GET", false, "create"),
    ("store", "POST", false, ""),
    ("show", "GET", true, ""),
    ("edit", "GET", true, "edit"),
    ("update", "PUT PATCH", true, ""),
    ("destroy", "DELETE", true, ""),
];

/// What the groups around a route, and the calls of its own chain, give it.
#[derive(Clone, Default)]
struct Group {
    prefix: String,
    name: String,
    namespace: String,
    controller: Option<String>,
    middleware: Vec<String>,
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    let mut open: Vec<(Range<usize>, Group)> = Vec::new();
    for chain in file.calls.chunk_by(|a, b| a.site.subject.start == b.site.subject.start) {
        let Some(first) = chain.first() else { continue };
        open.retain(|(bytes, _)| bytes.contains(&first.site.subject.start));
        let around = || open.last().map(|(_, group)| group.clone()).unwrap_or_default();
        if first.kind == CallKind::Note && first.name == INCLUDE {
            if !open.is_empty() || is_route_file(file.path) {
                around().import(resolver, first.arguments.at(0));
            }
        } else if is_router(first, file.path, !open.is_empty()) {
            let mut group = around();
            for call in chain {
                group.take(&call.name, &call.arguments);
            }
            open.extend(declare(resolver, chain, group));
        }
        chain
            .iter()
            .filter(|call| call.is("withRouting"))
            .for_each(|call| import_usual(resolver, &call.arguments));
    }
    // Unless the application says otherwise, these two files are loaded as in a new application.
    for (name, prefix) in [("web", ""), ("api", "api")] {
        if format!("/{}", file.path).ends_with(&format!("/routes/{name}.php")) {
            let (resource, middleware) = (file.path.into(), vec![name.into()]);
            resolver.add_import(Import {
                resource,
                prefix: prefix.into(),
                middleware,
                is_default: true,
                ..Import::default()
            });
        }
    }
}

fn is_route_file(path: &str) -> bool {
    path.to_ascii_lowercase().contains("routes") && !is_test_path(path)
}

fn is_router(first: &Invocation, path: &str, is_in_group: bool) -> bool {
    match first.kind {
        CallKind::Static => first.is_on("Route"),
        CallKind::Method if first.is_on("Router Registrar") => {
            first.receiver.classes().iter().any(|own| own.starts_with("Illuminate"))
        }
        // `$router->get('path', action)`, where nothing tells the variable's type.
        CallKind::Method
            if first.receiver.classes().is_empty() && (is_in_group || is_route_file(path)) =>
        {
            let action = first.arguments.at(1);
            let names_action =
                action.texts().iter().any(|own| own.contains('@')) || !action.classes().is_empty();
            first.is("group") || names_action || matches!(action, Literal::Closure(_))
        }
        _ => false,
    }
}

/// The arguments of `withRouting` in `bootstrap/app.php`.
fn import_usual(resolver: &mut Resolver, arguments: &Literal) {
    let api_prefix = arguments.get("apiPrefix").text().unwrap_or("api");
    for (name, prefix) in [("web", ""), ("api", api_prefix)] {
        let group =
            Group { prefix: prefix.into(), middleware: vec![name.into()], ..Group::default() };
        group.import(resolver, arguments.get(name));
    }
}

/// Adds the chain's routes. For a group with a closure, gives the closure's bytes.
fn declare(
    resolver: &mut Resolver,
    chain: &[Invocation],
    mut group: Group,
) -> Option<(Range<usize>, Group)> {
    let call = chain.iter().find(|call| {
        call.is("get post put patch delete options any match view redirect fallback livewire group
            resource apiResource resources apiResources singleton apiSingleton")
    })?;
    let arguments = &call.arguments;
    let (methods, paths, action) = match call.name.as_str() {
        "group" => {
            for (key, value) in arguments.at(0).entries() {
                group.take(key.text().unwrap_or_default(), &Literal::list([value.clone()]));
            }
            return match &arguments.items().last()?.value {
                Literal::Closure(closure) => Some((closure.bytes.clone(), group)),
                files => {
                    group.import(resolver, files);
                    None
                }
            };
        }
        "resource" | "apiResource" | "singleton" | "apiSingleton" => {
            group.add_resource(resolver, chain, call, arguments.at(0).text()?, arguments.at(1));
            return None;
        }
        "resources" | "apiResources" => {
            for (name, controller) in arguments.at(0).entries() {
                group.add_resource(resolver, chain, call, name.text()?, controller);
            }
            return None;
        }
        "fallback" => (vec!["GET"], &Literal::of("{fallback}"), arguments.at(0)),
        "match" => (arguments.at(0).texts(), arguments.at(1), arguments.at(2)),
        "any" | "redirect" => (Vec::new(), arguments.at(0), arguments.at(1)),
        "view" | "livewire" => (vec!["GET"], arguments.at(0), arguments.at(1)),
        method => (vec![method], arguments.argument(0, "uri"), arguments.argument(1, "action")),
    };
    for (key, value) in action.entries() {
        group.take(key.text().unwrap_or_default(), &Literal::list([value.clone()]));
    }
    let patterns =
        chain.iter().filter(|call| call.is("where")).flat_map(|call| call.arguments.texts());
    let is_open_ended = call.is("fallback")
        || patterns.into_iter().any(|own| own.contains(".*") || own.contains(".+"));
    let is_named =
        *action.get("as") != Literal::Unknown || chain.iter().any(|call| call.is("name"));
    // In a loop over paths and their actions, each path has one of them.
    let is_paired = paths.options().len() == action.options().len();
    for (at, path) in paths.options().iter().enumerate() {
        let action = action.options().get(at).filter(|_| is_paired).unwrap_or(action);
        let route = Route {
            methods: methods.iter().map(|method| method.to_uppercase()).collect(),
            path: join_paths(&group.prefix, path.text().unwrap_or(ANY)).replace(ANY, "{unknown}"),
            name: is_named.then(|| group.name.clone()),
            is_open_ended,
            ..Route::default()
        };
        group.add(resolver, call, route, action.get("uses").or(action));
    }
    None
}

impl Group {
    fn take(&mut self, attribute: &str, arguments: &Literal) {
        let text = arguments.at(0).text();
        match attribute {
            "prefix" => self.prefix = join_paths(&self.prefix, text.unwrap_or("{unknown}")),
            "name" | "as" => self.name.push_str(text.unwrap_or_default()),
            "namespace" => {
                let known = text.unwrap_or_default().rsplit(ANY).next().unwrap_or_default();
                self.namespace = format!("{}{}\\", self.namespace, known.trim_matches('\\'));
            }
            "controller" => self.controller = arguments.at(0).class().or(text).map(String::from),
            "middleware" => self.middleware.extend(middleware::names(arguments)),
            "can" => self.middleware.extend(text.map(|ability| format!("can:{ability}"))),
            "withoutMiddleware" => {
                let removed = middleware::names(arguments);
                self.middleware.retain(|name| !removed.contains(name));
            }
            _ => {}
        }
    }

    fn import(&self, resolver: &mut Resolver, files: &Literal) {
        for resource in files
            .texts()
            .into_iter()
            .filter_map(|path| scope::normalize(path.trim_start_matches('/')))
        {
            resolver.add_import(Import {
                resource,
                prefix: self.prefix.clone(),
                name_prefix: self.name.clone(),
                middleware: self.middleware.clone(),
                is_default: false,
            });
        }
    }

    fn add(&self, resolver: &mut Resolver, call: &Invocation, mut route: Route, action: &Literal) {
        let origin = call.registers(route.id(), "it is the route's action");
        let action = match (action, &self.controller) {
            (Literal::Text(view), _) if call.is("view") => {
                resolver.link_id(&origin, [TEMPLATE, view].concat());
                Some(format!("view {view}"))
            }
            (Literal::Text(target), _) if call.is("redirect") => {
                Some(format!("redirect to {target}"))
            }
            (Literal::Text(method), Some(class)) if !method.contains(['@', '\\']) => resolver
                .link_callback(&origin, &Literal::of(format!("{class}@{method}")), "__invoke"),
            (Literal::Text(name), _) if !name.starts_with('\\') => {
                let class = [self.namespace.trim_start_matches('\\'), name].concat();
                let is_known = resolver
                    .class_ending_with(class.split('@').next().unwrap_or_default())
                    .is_some();
                let action = if is_known { Literal::Text(class) } else { action.clone() };
                resolver.link_callback(&origin, &action, "__invoke")
            }
            (Literal::List(_), _) if action.at(1).text().is_none() => {
                resolver.link_callback(&origin, action.at(0), "__invoke")
            }
            _ => resolver.link_callback(&origin, action, "__invoke"),
        };
        if let Some((class, method)) = action.as_ref().and_then(|action| action.split_once("::")) {
            container::inject_into(resolver, &origin, class, method);
        }
        middleware::link_use(
            resolver,
            &call.registers(route.id(), "it is the route's middleware"),
            &self.middleware,
        );
        (route.action, route.line) = (action.unwrap_or_default(), call.site.line_start);
        route.middleware.clone_from(&self.middleware);
        resolver.add_route(route);
    }

    /// `photos.comments` is nested: `/photos/{photo}/comments/{comment}`.
    fn add_resource(
        &self,
        resolver: &mut Resolver,
        chain: &[Invocation],
        call: &Invocation,
        name: &str,
        controller: &Literal,
    ) {
        let Some(controller) = controller.class().or(controller.text()) else { return };
        let option = |key: &str| {
            let chained = chain.iter().find(|own| own.name == key).map(|own| &own.arguments);
            chained.unwrap_or(call.arguments.at(2).get(key))
        };
        let has = |key: &str| *option(key) != Literal::Unknown;
        let placeholder = |name: &str| {
            let renamed = option("parameters").at(0).get(name).text().map(String::from);
            format!("{{{}}}", renamed.unwrap_or_else(|| singular(name).replace('-', "_")))
        };
        let (folders, name) =
            name.trim_matches('/').rsplit_once('/').unwrap_or(("", name.trim_matches('/')));
        let (parents, last) = name.rsplit_once('.').unwrap_or(("", name));
        let parents =
            parents.split_terminator('.').map(|parent| format!("{parent}/{}", placeholder(parent)));
        let (parents, is_single) =
            (parents.collect::<Vec<_>>().join("/"), call.name.ends_with("ingleton"));
        for (action, methods, is_of_item, end) in ACTIONS {
            let is_offered = match action {
                "create" | "edit" if call.name.starts_with("api") => false,
                "index" => !is_single,
                "create" | "store" => !is_single || has("creatable"),
                "destroy" => !is_single || has("creatable") || has("destroyable"),
                _ => true,
            };
            if !is_offered
                || option("except").texts().contains(&action)
                || (has("only") && !option("only").texts().contains(&action))
            {
                continue;
            }
            let (parents, name) =
                if is_of_item && has("shallow") { ("", last) } else { (&*parents, name) };
            let item = if is_of_item && !is_single { placeholder(last) } else { String::new() };
            let names = option("names");
            let usual = || format!("{}.{action}", names.at(0).text().unwrap_or(name));
            let own = names
                .at(0)
                .get(action)
                .or(names.get(action))
                .text()
                .map_or_else(usual, String::from);
            let route = Route {
                methods: methods.split(' ').map(String::from).collect(),
                path: join_paths(&self.prefix, &[folders, parents, last, &item, end].join("/")),
                name: Some(format!("{}{own}", self.name)),
                ..Route::default()
            };
            self.add(resolver, call, route, &Literal::of(format!("{controller}@{action}")));
        }
    }
}

/// Only a placeholder's name depends on it, so the regular English endings will do.
fn singular(name: &str) -> String {
    let endings =
        [("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", "ss"), ("s", "")];
    let changed = endings
        .iter()
        .find_map(|(plural, singular)| Some([name.strip_suffix(plural)?, singular].concat()));
    changed.unwrap_or_else(|| name.into())
}
