//! Middleware: what each alias and group stands for, and what runs for every request.

use crate::map::frameworks::common::ABILITY;
use crate::map::literal::Literal;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin};
use crate::map::resolve::wiring::class_id;
use crate::map::routing::{EVERY_REQUEST, MIDDLEWARE};

pub(super) const CALLS: &str =
    "middleware Middleware alias aliasMiddleware middlewareGroup group web
    api append prepend use appendToGroup prependToGroup pushMiddlewareToGroup pushMiddleware";
const KERNEL: &str = r"Illuminate\Foundation\Http\Kernel";
const IN_GROUP: &str = "the middleware's alias or group stands for it";
const ALWAYS: &str = "this middleware runs for every request";

/// Aliases and groups with their parameters, and classes.
pub(super) fn names(given: &Literal) -> Vec<String> {
    let names = given.leaves().into_iter().filter_map(|leaf| leaf.text().or(leaf.class()));
    names.map(String::from).collect()
}

pub(super) fn link_use(resolver: &mut Resolver, origin: &Origin, middleware: &[String]) {
    for given in middleware {
        let (name, parameters) = given.split_once(':').unwrap_or((given, ""));
        if name.contains('\\') {
            resolver.link_callback(origin, &Literal::Class(name.into()), "handle terminate");
        } else {
            resolver.link_id(origin, [MIDDLEWARE, name].concat());
        }
        if name == "can" {
            resolver.link_id(
                origin,
                [ABILITY, parameters.split(',').next().unwrap_or_default()].concat(),
            );
        }
    }
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for class in file.classes() {
        let line =
            |name: &str| class.fields.iter().find(|own| own.name == name).map(|own| own.line);
        if resolver.is_a(&class.fqn, KERNEL) {
            for table in ["middleware", "middlewareGroups", "middlewareAliases", "routeMiddleware"]
            {
                let Some(line) = line(table) else { continue };
                let value = resolver.field_value(&class.fqn, table);
                match table {
                    "middleware" => link_use(
                        resolver,
                        &Origin::new(EVERY_REQUEST.into(), line, ALWAYS),
                        &names(&value),
                    ),
                    _ => link_table(resolver, line, &value),
                }
            }
        } else if let Some(method) =
            class.method("middleware").filter(|own| own.modifiers.is_static)
        {
            let origin = Origin::new(
                class_id(&class.fqn),
                method.span.line_start,
                "it is the controller's middleware",
            );
            let returned = resolver.returned_by(&class.fqn, "middleware");
            for given in returned.leaves() {
                let given =
                    if let Literal::New(_, arguments) = given { arguments.at(0) } else { given };
                link_use(resolver, &origin, &names(given));
            }
        }
    }
    for call in &file.calls {
        link_call(resolver, file, call);
    }
}

fn link_call(resolver: &mut Resolver, file: &File, call: &Invocation) {
    let (arguments, line) = (&call.arguments, call.site.line_start);
    let is_settings = call.is_on("Middleware") || file.path.ends_with("bootstrap/app.php");
    let group = |name: &str| call.registers([MIDDLEWARE, name].concat(), IN_GROUP);
    match call.name.as_str() {
        "middleware" if call.source.ends_with("::__construct") => {
            link_use(
                resolver,
                &call.because("it is the controller's middleware"),
                &names(arguments.at(0)),
            );
        }
        "alias" if is_settings => link_table(resolver, line, arguments.at(0)),
        "web" | "api" if is_settings => {
            for added in [
                arguments.argument(0, "append"),
                arguments.argument(1, "prepend"),
                arguments.get("replace"),
            ] {
                link_use(resolver, &group(&call.name), &names(added));
            }
        }
        "append" | "prepend" | "use" | "pushMiddleware"
            if is_settings || call.is("pushMiddleware") =>
        {
            link_use(resolver, &call.registers(EVERY_REQUEST.into(), ALWAYS), &names(arguments));
        }
        _ if call.is(
            "aliasMiddleware middlewareGroup appendToGroup prependToGroup pushMiddlewareToGroup",
        ) || (call.is("group") && call.is_on("Middleware")) =>
        {
            if let Some(name) = arguments.at(0).text() {
                link_use(resolver, &group(name), &names(arguments.at(1)));
            }
        }
        _ => {}
    }
}

fn link_table(resolver: &mut Resolver, line: usize, table: &Literal) {
    for (name, middleware) in table.entries() {
        let origin =
            Origin::new([MIDDLEWARE, name.text().unwrap_or_default()].concat(), line, IN_GROUP);
        link_use(resolver, &origin, &names(middleware));
    }
}
