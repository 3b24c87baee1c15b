//! Events and messages. To make one counts as dispatching it.

use crate::map::frameworks::common::{
    EVENT, accepted_events, attributed, event_ids, line_of, studly,
};
use crate::map::literal::{Item, Literal};
use crate::map::model::Method;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Origin};
use crate::map::routing::EVERY_REQUEST;

const LISTENS: &str = "it listens to this event";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        if call.name == "dispatch" && call.kind.has_receiver() && call.declared_in.is_none() {
            resolver.link_names(
                &call.because("it dispatches this event"),
                EVENT,
                call.arguments.argument(1, "eventName"),
            );
        } else if call.name == "addListener" {
            for id in sources(call.arguments.at(0), None) {
                resolver.link_callback(&call.registers(id, LISTENS), call.arguments.at(1), "");
            }
        }
    }
    for class in file.classes() {
        if let Some(method) = class.method("getSubscribedEvents") {
            for (event, listeners) in resolver.returned_by(&class.fqn, &method.name).entries() {
                for name in listeners.texts() {
                    link_method(resolver, &class.fqn, name, event, method.span.line_start);
                }
            }
        }
        let options = |method: Option<&Method>, arguments: &Literal| {
            let own = method.map(|own| Item {
                key: Some(Literal::of("method")),
                value: Literal::of(&own.name),
            });
            Literal::List(own.into_iter().chain(arguments.items().cloned()).collect())
        };
        for (method, arguments) in attributed(resolver, class, "AsEventListener") {
            link_listener(
                resolver,
                &class.fqn,
                &options(method, &arguments),
                line_of(class, method),
            );
        }
        for (method, arguments) in attributed(resolver, class, "AsMessageHandler") {
            link_handler(
                resolver,
                &class.fqn,
                &options(method, &arguments),
                line_of(class, method),
            );
        }
        if class.inheritance.implements.iter().any(|own| own.ends_with("\\MessageHandlerInterface"))
        {
            link_handler(resolver, &class.fqn, &Literal::Unknown, class.span.line_start);
        }
    }
}

/// `options` are those of the attribute or of the tag.
pub(super) fn link_listener(resolver: &mut Resolver, class: &str, options: &Literal, line: usize) {
    let event = options.argument(0, "event");
    let constant = event.text().unwrap_or_default().replace("KernelEvents::", "kernel.");
    let usual = format!("on{}", studly(&constant));
    let usual = if resolver.own_method(class, &usual).is_some() { &usual } else { "__invoke" };
    link_method(
        resolver,
        class,
        options.argument(1, "method").text().unwrap_or(usual),
        event,
        line,
    );
}

pub(super) fn link_handler(resolver: &mut Resolver, class: &str, options: &Literal, line: usize) {
    link_method(
        resolver,
        class,
        options.get("method").text().unwrap_or("__invoke"),
        options.get("handles"),
        line,
    );
}

fn link_method(resolver: &mut Resolver, class: &str, method: &str, event: &Literal, line: usize) {
    let Some(found) = resolver.own_method(class, method) else { return };
    for id in sources(event, found.method()) {
        resolver.link_callback(
            &Origin::new(id, line, LISTENS),
            &Literal::Class(class.into()),
            method,
        );
    }
}

/// The ids from which a listener runs. The kernel's own events come with every request.
fn sources(event: &Literal, listener: Option<&Method>) -> Vec<String> {
    let mut ids = event_ids(event);
    if ids.iter().all(|id| id.starts_with(EVENT)) {
        // An event's name may be one that only the running program puts together.
        let accepted = listener.map(accepted_events).unwrap_or_default().into_iter();
        ids.extend(accepted.filter(|id| {
            !id.ends_with("EventDispatcher\\Event") && !id.ends_with("\\GenericEvent")
        }));
    }
    let kernel =
        ["event:kernel.", "event:KernelEvents::", r"class:Symfony\Component\HttpKernel\Event\"];
    if ids.iter().any(|id| kernel.iter().any(|start| id.starts_with(start))) {
        vec![EVERY_REQUEST.into()]
    } else {
        ids
    }
}
