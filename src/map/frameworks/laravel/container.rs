//! The service container, and the facades in front of it.

use super::eloquent::is_model;
use crate::base::php::is_test_path;
use crate::map::code::CallKind;
use crate::map::extract::wanted::SERVICE;
use crate::map::frameworks::common::link_injections;
use crate::map::literal::Literal;
use crate::map::model::short_name;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Magic, Member, Origin, is_among};
use crate::map::resolve::wiring::class_id;
use crate::map::types::Ty;

pub(super) const CALLS: &str = "app resolve make makeWith";
pub(super) const BINDINGS: &str = "bind bindIf singleton singletonIf scoped instance";
const FACADE: &str = r"Illuminate\Support\Facades\Facade";
const PROVIDERS: [&str; 3] = [
    r"Illuminate\Support\ServiceProvider",
    r"Illuminate\Foundation\Support\Providers\RouteServiceProvider",
    r"Illuminate\Foundation\Support\Providers\EventServiceProvider",
];

/// Whether the project is a Laravel application or package.
pub(super) fn is_in_use(resolver: &mut Resolver) -> bool {
    PROVIDERS.iter().any(|provider| resolver.is_extended(provider))
}

pub(super) fn magic(resolver: &mut Resolver, member: &Member) -> Option<Magic> {
    if asks_container(member.kind, member.name, member.class) {
        return service(resolver, member.arguments.at(0))
            .map(|class| Magic::gives(Ty::object(class)));
    }
    let behind = (member.kind == CallKind::Static).then(|| behind_facade(resolver, member))??;
    let targets = Vec::from_iter(resolver.own_method(&behind, member.name));
    Some(Magic { targets, reason: "a facade passes the call on", ..Magic::default() })
}

fn asks_container(kind: CallKind, name: &str, receiver: &str) -> bool {
    match kind {
        CallKind::Function => is_among(name, "app resolve"),
        CallKind::Method | CallKind::Static => {
            is_among(name, "make makeWith")
                && (receiver.is_empty()
                    || is_among(short_name(receiver), "App Application Container"))
        }
        _ => false,
    }
}

/// The class of the service that goes by this class or name.
fn service(resolver: &mut Resolver, name: &Literal) -> Option<String> {
    name.class().map(String::from).or_else(|| {
        let alias = resolver.own_class(&[SERVICE, name.text()?].concat())?;
        alias.inheritance.extends.first().cloned()
    })
}

/// A facade may also go by its short name alone, through an alias in the settings.
fn behind_facade(resolver: &mut Resolver, Member { class, name, .. }: &Member) -> Option<String> {
    let is_alias =
        !class.is_empty() && !class.contains('\\') && resolver.own_class(class).is_none();
    let aliased = is_alias.then(|| {
        resolver
            .class_ending_with(&format!("Facades\\{class}"))
            .or_else(|| resolver.class_ending_with(class))
    });
    let facade = aliased.flatten().unwrap_or_else(|| (*class).into());
    (resolver.is_a(&facade, FACADE) && resolver.own_method(&facade, name).is_none())
        .then_some(())?;
    let accessor = resolver.returned_by(&facade, "getFacadeAccessor");
    service(resolver, &accessor)
}

/// Laravel fills the parameters of an action, or of a job's or command's `handle`.
pub(super) fn inject_into(resolver: &mut Resolver, origin: &Origin, class: &str, method: &str) {
    if let Some(method) = resolver.own_method(class, method).as_ref().and_then(|own| own.method()) {
        link_injections(resolver, &origin.source, origin.site.line_start, method, is_model);
    }
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        let (wanted, given) = (call.arguments.at(0), call.arguments.at(1));
        if asks_container(call.kind, &call.name, call.receiver.classes().first().unwrap_or(&"")) {
            for class in
                wanted.options().iter().filter_map(|own| service(resolver, own)).collect::<Vec<_>>()
            {
                resolver.link_new(&call.because("the container makes it"), &class);
            }
        } else if call.is(BINDINGS)
            && !is_test_path(file.path)
            && let Some(class) = service(resolver, wanted)
        {
            link_binding(resolver, &call.registers(class_id(&class), BOUND), given);
        }
    }
    for class in file.classes() {
        for field in class.fields.iter().filter(|own| is_among(&own.name, "bindings singletons")) {
            for (wanted, given) in resolver.field_value(&class.fqn, &field.name).entries() {
                if let Some(wanted) = wanted.class() {
                    link_binding(
                        resolver,
                        &Origin::new(class_id(wanted), field.line, BOUND),
                        given,
                    );
                }
            }
        }
        let is_filled = |name: &str| {
            name == "__construct" || (name == "handle" && !file.path.contains("/Listeners/"))
        };
        for method in class
            .methods
            .iter()
            .filter(|own| is_filled(&own.name) && !own.signature.parameters.is_empty())
        {
            if !is_test_path(file.path) && is_in_use(resolver) {
                link_injections(
                    resolver,
                    &class.method_id(method),
                    method.span.line_start,
                    method,
                    is_model,
                );
            }
        }
        if !class.is_abstract && resolver.is_a(&class.fqn, FACADE) {
            let accessor = resolver.returned_by(&class.fqn, "getFacadeAccessor");
            if let Some(behind) = service(resolver, &accessor) {
                let origin = Origin::new(
                    class_id(&class.fqn),
                    class.span.line_start,
                    "the container makes it for the facade",
                );
                resolver.link_new(&origin, &behind);
            }
        }
    }
}

const BOUND: &str = "the container is bound to it";

fn link_binding(resolver: &mut Resolver, origin: &Origin, given: &Literal) {
    match given {
        Literal::Closure(_) => drop(resolver.link_callback(origin, given, "")),
        _ => given.classes().into_iter().for_each(|class| resolver.link_new(origin, class)),
    }
}
