//! Routes from attributes and from YAML.

use super::{doctrine, templates, yaml};
use crate::base::scope;
use crate::map::frameworks::common::{attributed, link_injections};
use crate::map::literal::Literal;
use crate::map::model::{Method, Symbol, short_name};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin, is_among};
use crate::map::routing::{Import, Route, join_paths};

const ACTION: &str = "it is the route's action";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        if call.name == yaml::ROUTE {
            link_entry(resolver, file.path, call);
        } else if call.name == "forward"
            && call.arguments.at(0).text().is_some_and(|own| own.contains("::"))
        {
            resolver.link_callback(
                &call.because("it forwards to this action"),
                call.arguments.at(0),
                "__invoke",
            );
        }
    }
    file.classes().for_each(|class| link_attributes(resolver, class));
}

fn link_attributes(resolver: &mut Resolver, class: &Symbol) {
    let mut routes = attributed(resolver, class, "Route");
    // FOSRestBundle has an attribute for each HTTP method.
    for (method, attribute) in class
        .methods
        .iter()
        .flat_map(|own| own.attributes.iter().map(move |attribute| (own, attribute)))
    {
        let verb = short_name(&attribute.class);
        if attribute.class.starts_with("FOS\\") && is_among(verb, "Get Post Put Patch Delete") {
            let mut items: Vec<_> =
                resolver.value_in(&class.fqn, &attribute.arguments).items().cloned().collect();
            items.push(crate::map::literal::Item {
                key: Some(Literal::of("methods")),
                value: Literal::of(verb),
            });
            routes.push((Some(method), Literal::List(items)));
        }
    }
    let (of_class, of_methods): (Vec<_>, Vec<_>) =
        routes.into_iter().partition(|(method, _)| method.is_none());
    if of_methods.is_empty()
        && let Some(invoke) = class.method("__invoke")
    {
        for (_, own) in &of_class {
            add_action(resolver, class, invoke, &Literal::Unknown, own);
        }
    }
    let shared = of_class.first().map_or(&Literal::Unknown, |(_, arguments)| arguments);
    for (method, own) in &of_methods {
        if let Some(method) = method {
            add_action(resolver, class, method, shared, own);
        }
    }
}

/// `shared` are the arguments of the class's attribute, and `own` those of the method's.
fn add_action(
    resolver: &mut Resolver,
    class: &Symbol,
    method: &Method,
    shared: &Literal,
    own: &Literal,
) {
    let usual = || {
        let name = format!("{}_{}", class.fqn.replace('\\', "_"), method.name).to_lowercase();
        name.replace("bundle_", "_")
            .replace("controller_", "_")
            .trim_end_matches("action")
            .replace("__", "_")
            .trim_end_matches('_')
            .into()
    };
    let name: String = own.argument(1, "name").text().map_or_else(usual, String::from);
    let name = [shared.argument(1, "name").text().unwrap_or_default(), &name].concat();
    let prefix = shared.argument(0, "path").texts().first().copied().unwrap_or_default();
    let optional = method
        .signature
        .parameters
        .iter()
        .filter(|own| own.has_default)
        .map(|own| own.name.as_str());
    let optional: Vec<_> = optional.collect();
    let mut paths = own.argument(0, "path").texts();
    paths.extend(paths.is_empty().then_some(""));
    for path in paths {
        let mut route =
            route_of(&format!("{prefix}{path}"), &name, own, &optional, method.span.line_start);
        route.methods.extend(methods_of(shared));
        route.action = format!("{}::{}", class.fqn, method.name);
        let origin = Origin::new(route.id(), route.line, ACTION);
        resolver.link_id(&origin, class.method_id(method));
        resolver.link_new(&origin, &class.fqn);
        link_injections(resolver, &origin.source, route.line, method, doctrine::is_entity);
        resolver.add_route(route);
    }
}

fn link_entry(resolver: &mut Resolver, path: &str, note: &Invocation) {
    let (name, entry) = (note.arguments.at(0).text().unwrap_or_default(), note.arguments.at(1));
    let resource = entry.get("resource");
    if let Some(resource) = resource.get("path").or(resource).text() {
        // `@ShopBundle/Controller/` lies wherever the bundle does.
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let resource =
            resource.strip_prefix('@').map_or_else(|| format!("{folder}/{resource}"), String::from);
        let resource = scope::normalize(resource.split(['*', '{']).next().unwrap_or_default());
        let (resource, name_prefix) =
            (resource.unwrap_or_default(), entry.get("name_prefix").text().unwrap_or_default());
        for prefix in entry.get("prefix").or(&Literal::of("")).texts() {
            resolver.add_import(Import {
                resource: resource.clone(),
                prefix: prefix.into(),
                name_prefix: name_prefix.into(),
                ..Import::default()
            });
        }
    }
    for path in entry.get("path").texts() {
        let mut route = route_of(path, name, entry, &[], note.site.line_start);
        let (origin, defaults) = (note.registers(route.id(), ACTION), entry.get("defaults"));
        let action = resolver.link_callback(
            &origin,
            entry.get("controller").or(defaults.get("_controller")),
            "__invoke",
        );
        if let Some((class, method)) = action.as_ref().and_then(|action| action.split_once("::"))
            && let Some(method) =
                resolver.own_method(class, method).as_ref().and_then(|own| own.method())
        {
            link_injections(resolver, &origin.source, route.line, method, doctrine::is_entity);
        }
        templates::link_templates(resolver, &origin, defaults.get("template"));
        route.action = action.unwrap_or_default();
        resolver.add_route(route);
    }
}

fn methods_of(options: &Literal) -> Vec<String> {
    let names = options.get("methods").texts().into_iter().flat_map(|names| names.split('|'));
    names.map(|name| name.trim_start_matches("Request::METHOD_").to_uppercase()).collect()
}

/// A placeholder loses its inline pattern, and gets a `?` if it has a default: `{page?}`.
fn route_of(path: &str, name: &str, options: &Literal, optional: &[&str], line: usize) -> Route {
    let (mut plain, mut rest, mut is_open_ended) = (String::new(), path, false);
    while let Some((before, inside)) = rest.split_once('{') {
        let (key, after) =
            inside.split_at(inside.find(['<', '?', ':', '}']).unwrap_or(inside.len()));
        let (pattern, after) =
            after.strip_prefix('<').and_then(|own| own.split_once('>')).unwrap_or(("", after));
        let (default, after) = after.split_once('}').unwrap_or((after, ""));
        let pattern = options.get("requirements").get(key).text().unwrap_or(pattern);
        let has_default = default.contains('?')
            || optional.contains(&key)
            || options.get("defaults").entries().any(|(own, _)| own.text() == Some(key));
        plain.extend([before, "{", key, if has_default && after.is_empty() { "?}" } else { "}" }]);
        (rest, is_open_ended) =
            (after, after.is_empty() && [".+", ".*", "Requirement::CATCH_ALL"].contains(&pattern));
    }
    let name = Some(name.into());
    Route {
        methods: methods_of(options),
        path: join_paths(&(plain + rest), ""),
        name,
        line,
        is_open_ended,
        ..Route::default()
    }
}
