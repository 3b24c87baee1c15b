//! Events, listeners, jobs and commands. To make an event or a job counts as dispatching it.

use crate::map::code::CallKind;
use crate::map::frameworks::common::{EVENT, accepted_events, attributed, command_ids, event_ids};
use crate::map::literal::Literal;
use crate::map::model::{Symbol, Visibility};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin};
use crate::map::resolve::wiring::class_id;

pub(super) const CALLS: &str = "event listen dispatch dispatchSync dispatchIf dispatchUnless
    dispatchAfterResponse broadcast collection artisan call callSilent callSilently queue command seed";
const LISTENS: &str = "it listens to this event";
const HANDLERS: &str = "handle __invoke";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        link_call(resolver, call);
    }
    for class in file.classes() {
        link_listeners(resolver, file.path, class);
        if resolver.is_a(&class.fqn, r"Illuminate\Console\Command") {
            let signature = attributed(resolver, class, "Signature")
                .into_iter()
                .map(|(_, own)| own.at(0).clone());
            let mut names: Vec<_> = signature.collect();
            names
                .extend(["signature", "name"].map(|field| resolver.field_value(&class.fqn, field)));
            for id in command_ids(&Literal::list(names)) {
                resolver.link_new(
                    &Origin::new(id, class.span.line_start, "the command has this name"),
                    &class.fqn,
                );
            }
        }
    }
}

fn link_call(resolver: &mut Resolver, call: &Invocation) {
    let (first, second) = (call.arguments.at(0), call.arguments.at(1));
    let classes = call.receiver.classes();
    let mut is_ours =
        |class: &&str| resolver.inherits(class, |own| own.starts_with("Illuminate\\"));
    let is_laravels = classes.iter().any(&mut is_ours);
    let is_static_helper =
        call.kind == CallKind::Static && is_laravels && call.declared_in.is_none();
    if call.is("listen") && (call.is_on("Event Dispatcher") || call.source.ends_with("::subscribe"))
    {
        let (events, listener) = match first {
            Literal::Closure(closure) => {
                (closure.accepts.iter().map(|own| class_id(own)).collect(), first)
            }
            _ => (event_ids(first), second),
        };
        for id in events {
            resolver.link_callback(&call.registers(id, LISTENS), listener, HANDLERS);
        }
    } else if call.is("event") || (call.is("dispatch") && call.is_on("Event Dispatcher")) {
        if call.declared_in.is_none() && (call.kind == CallKind::Function || is_laravels) {
            resolver.link_names(&call.because("it dispatches this event"), EVENT, first);
        }
    } else if is_static_helper
        && (call.name.starts_with("dispatch") || call.is("broadcast make collection"))
    {
        for class in classes {
            resolver
                .link_new(&call.because("this static method makes an object of its class"), class);
        }
    } else if call.is("command") && call.is_on("Artisan") {
        for id in command_ids(first) {
            resolver.link_callback(&call.registers(id, "the command has this name"), second, "");
        }
    } else if call.is("artisan seed")
        || (call.is("call callSilent callSilently queue command") && is_runner(resolver, call))
    {
        let origin = call.because("it runs this command or seeder");
        for class in first.classes() {
            resolver.link_new(&origin, class);
        }
        if first.classes().is_empty() {
            for id in command_ids(first) {
                resolver.link_id(&origin, id);
            }
        }
    }
}

fn is_runner(resolver: &mut Resolver, call: &Invocation) -> bool {
    let runs =
        |name: &str| [r"Illuminate\Console\Command", r"Illuminate\Database\Seeder"].contains(&name);
    call.is_on("Artisan Schedule Kernel")
        || call.receiver.classes().iter().any(|own| resolver.inherits(own, runs))
}

fn link_listeners(resolver: &mut Resolver, path: &str, class: &Symbol) {
    if let Some(field) = class.fields.iter().find(|field| field.name == "listen") {
        for (event, listeners) in resolver.field_value(&class.fqn, "listen").entries() {
            for id in event_ids(event) {
                let origin = Origin::new(id, field.line, LISTENS);
                listeners
                    .items()
                    .for_each(|own| drop(resolver.link_callback(&origin, &own.value, HANDLERS)));
            }
        }
    }
    if let Some(method) = class.method("subscribe") {
        for (event, handler) in resolver.returned_by(&class.fqn, "subscribe").entries() {
            for id in event_ids(event) {
                let callback = Literal::list([Literal::Class(class.fqn.clone()), handler.clone()]);
                resolver.link_callback(
                    &Origin::new(id, method.span.line_start, LISTENS),
                    &callback,
                    HANDLERS,
                );
            }
        }
    }
    // Laravel finds these by their folder, their name and the type of their first parameter.
    let handlers =
        class.methods.iter().filter(|own| own.name.starts_with("handle") || own.name == "__invoke");
    for method in handlers.filter(|own| {
        path.contains("/Listeners/") && own.modifiers.visibility == Visibility::Public
    }) {
        for id in accepted_events(method) {
            let origin = Origin::new(id, method.span.line_start, LISTENS);
            resolver.link_callback(&origin, &Literal::Class(class.fqn.clone()), &method.name);
        }
    }
}
