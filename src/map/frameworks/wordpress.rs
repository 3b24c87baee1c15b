//! WordPress: from where a hook is fired to its callbacks.

use crate::map::extract::wanted::Wanted;
use crate::map::literal::Literal;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Framework, Invocation};
use crate::map::resolve::wiring::is_telling;
use crate::map::routing::{Route, join_paths};

const HOOK: &str = "hook:";
const FIRING: &str = "do_action do_action_ref_array do_action_deprecated apply_filters
    apply_filters_ref_array apply_filters_deprecated";
const ADDING: &str = "add_action add_filter";
/// Functions that fire a hook later, with the position of its name.
const SCHEDULING: [(&str, usize); 2] = [("wp_schedule_single_event", 1), ("wp_schedule_event", 2)];
/// Other functions that register a callback, with its position.
const REGISTERING: [(&str, usize); 4] = [
    (
        "add_shortcode register_activation_hook register_deactivation_hook register_uninstall_hook",
        1,
    ),
    ("add_meta_box add_settings_section add_settings_field", 2),
    (
        "add_menu_page add_options_page add_management_page add_theme_page add_plugins_page add_users_page add_dashboard_page",
        4,
    ),
    ("add_submenu_page", 5),
];

pub(super) struct WordPress;

impl Framework for WordPress {
    fn wanted(&self) -> Wanted {
        const CALLS: &[(&str, &str)] = &[
            ("", FIRING),
            ("", ADDING),
            ("", "wp_schedule_single_event wp_schedule_event register_rest_route"),
            ("", REGISTERING[0].0),
            ("", REGISTERING[1].0),
            ("", REGISTERING[2].0),
            ("", REGISTERING[3].0),
        ];
        Wanted { calls: CALLS, ..Wanted::NOTHING }
    }

    fn link(&self, resolver: &mut Resolver, file: &File) {
        for call in &file.calls {
            let position = |table: &[(&str, usize)]| {
                table.iter().find(|(names, _)| call.is(names)).map(|own| own.1)
            };
            if call.is(FIRING) {
                resolver.link_names(
                    &call.because("it fires this hook"),
                    HOOK,
                    call.arguments.at(0),
                );
            } else if call.is(ADDING) {
                add_callback(resolver, call);
            } else if call.is("register_rest_route") {
                add_routes(resolver, call);
            } else if let Some(at) = position(&SCHEDULING) {
                resolver.link_names(
                    &call.because("it schedules this hook"),
                    HOOK,
                    call.arguments.at(at),
                );
            } else if let Some(at) = position(&REGISTERING) {
                let origin = call.because("it gives WordPress this callback");
                resolver.link_callback(&origin, call.arguments.at(at), "");
            }
        }
    }
}

fn add_callback(resolver: &mut Resolver, call: &Invocation) {
    // The loader class of the common plugin boilerplate takes an object and a method's name apart.
    let [second, third] = [1, 2].map(|at| call.arguments.at(at).clone());
    let is_apart =
        call.kind.has_receiver() && third.text().is_some_and(|own| own.parse::<i64>().is_err());
    let callback = if is_apart {
        Literal::list([second, third])
    } else {
        call.arguments.argument(1, "callback").clone()
    };
    let mut hooks = call.arguments.argument(0, "hook_name").texts();
    hooks.retain(|hook| is_telling(hook));
    if hooks.is_empty() {
        resolver.link_callback(&call.because("it adds this callback to a hook"), &callback, "");
    }
    for hook in hooks {
        let origin = call.registers([HOOK, hook].concat(), "it is a callback of this hook");
        resolver.link_callback(&origin, &callback, "");
    }
}

fn add_routes(resolver: &mut Resolver, call: &Invocation) {
    let [namespace, path] = [0, 1].map(|at| call.arguments.at(at).text().unwrap_or("{unknown}"));
    let path = join_paths(&join_paths("wp-json", namespace), &with_placeholders(path));
    let given = call.arguments.at(2);
    for endpoint in [given].into_iter().chain(given.items().map(|item| &item.value)) {
        let callback = endpoint.get("callback");
        if *callback == Literal::Unknown {
            continue;
        }
        let methods = endpoint.get("methods").or(&Literal::of("GET")).texts().join(",");
        let methods =
            methods.split(',').flat_map(|method| match method.trim().rsplit("::").next() {
                Some("READABLE") => vec!["GET"],
                Some("CREATABLE") => vec!["POST"],
                Some("EDITABLE") => vec!["POST", "PUT", "PATCH"],
                Some("DELETABLE") => vec!["DELETE"],
                Some("ALLMETHODS") | None => Vec::new(),
                Some(method) => vec![method],
            });
        let methods = methods.map(str::to_uppercase).collect();
        let mut route =
            Route { methods, path: path.clone(), line: call.site.line_start, ..Route::default() };
        let origin = call.registers(route.id(), "it is a callback of this REST route");
        route.action = resolver.link_callback(&origin, callback, "").unwrap_or_default();
        resolver.link_callback(&origin, endpoint.get("permission_callback"), "");
        resolver.add_route(route);
    }
}

/// `(?P<id>\d+)` becomes `{id}`.
fn with_placeholders(pattern: &str) -> String {
    let mut groups = pattern.split("(?P<");
    let start = groups.next().unwrap_or_default().to_owned();
    groups.fold(start, |path, group| {
        let name = group.split('>').next().unwrap_or_default();
        format!("{path}{{{name}}}{}", group.rsplit_once(')').map_or("", |(_, rest)| rest))
    })
}
