//! The service container: autowiring, service files, and the console's commands.

use super::{doctrine, events, yaml};
use crate::base::php::is_test_path;
use crate::map::frameworks::common::{attributed, command_ids, link_injections};
use crate::map::literal::Literal;
use crate::map::model::{Symbol, attributes_named, short_name};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Magic, Member, Origin};
use crate::map::resolve::wiring::class_id;
use crate::map::types::Ty;

pub(super) const CONSOLE_COMMAND: &str = r"Symfony\Component\Console\Command\Command";
/// An application extends one of these, and so does a bundle.
const KERNELS: [&str; 3] = [
    r"Symfony\Component\HttpKernel\Kernel",
    r"Symfony\Component\HttpKernel\Bundle\Bundle",
    r"Symfony\Component\HttpKernel\Bundle\AbstractBundle",
];
const NAMED: &str = "the command has this name";

pub(super) fn magic(member: &Member) -> Option<Magic> {
    let class =
        is_container(member.name, member.class).then(|| member.arguments.at(0).class())??;
    Some(Magic::gives(Ty::object(class)))
}

fn is_container(method: &str, receiver: &str) -> bool {
    method == "get" && (receiver.is_empty() || short_name(receiver).contains("Container"))
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        let first = call.arguments.at(0);
        if call.name == yaml::SERVICE {
            link_definition(resolver, call);
        } else if is_container(&call.name, call.receiver.classes().first().unwrap_or(&"")) {
            for own in first.classes() {
                resolver.link_new(&call.because("the container makes it"), own);
            }
        } else if call.name == "find" && call.is_on("Application") {
            for id in command_ids(first) {
                resolver.link_id(&call.because("it runs this command"), id);
            }
        } else if call.name == "setName" && call.source.ends_with("::configure") {
            for (id, class) in command_ids(first).into_iter().zip(file.classes()) {
                resolver.link_new(&call.registers(id, NAMED), &class.fqn);
            }
        }
    }
    for class in file.classes() {
        link_command(resolver, class);
        let is_filled = |own: &&crate::map::model::Method| {
            own.is_constructor() || attributes_named(&own.attributes, "Required").next().is_some()
        };
        for method in class
            .methods
            .iter()
            .filter(is_filled)
            .filter(|own| !own.signature.parameters.is_empty())
        {
            if !is_test_path(file.path)
                && KERNELS.iter().any(|kernel| resolver.is_extended(kernel))
                && !doctrine::is_entity(resolver, &class.fqn)
            {
                let (id, line) = (class.method_id(method), method.span.line_start);
                link_injections(resolver, &id, line, method, doctrine::is_entity);
                if !method.is_constructor() {
                    resolver.link_id(
                        &Origin::new(class_id(&class.fqn), line, "the container calls it"),
                        id,
                    );
                }
            }
        }
    }
}

fn link_command(resolver: &mut Resolver, class: &Symbol) {
    let mut names = vec![class.field_value("defaultName").clone()];
    for (_, arguments) in attributed(resolver, class, "AsCommand") {
        names.extend([
            arguments.argument(0, "name").clone(),
            arguments.argument(2, "aliases").clone(),
        ]);
        // Such a command needs no base class.
        if class.inheritance.extends.is_empty() {
            let origin = Origin::new(
                class_id(&class.fqn),
                class.span.line_start,
                "the console runs a command with it",
            );
            resolver.link_methods(&origin, &class.fqn, "__invoke");
        }
    }
    for id in command_ids(&Literal::list(names)) {
        resolver.link_new(&Origin::new(id, class.span.line_start, NAMED), &class.fqn);
    }
}

fn link_definition(resolver: &mut Resolver, note: &Invocation) {
    let (id, definition) = (note.arguments.at(0), note.arguments.at(1));
    let Some(class) = definition.get("class").or(id).class().filter(|class| !class.ends_with('\\'))
    else {
        return;
    };
    let origin = note.registers(class_id(class), "the service's definition names it");
    let made = Literal::Class(class.into());
    let given = [
        definition.get("alias"),
        definition.get("arguments"),
        definition.get("calls"),
        definition.get("bind"),
    ];
    for name in given.into_iter().flat_map(Literal::texts).chain(definition.text()) {
        resolver.link_new(&origin, name.trim_start_matches(['@', '?']));
    }
    if let Some(named) = id.class().filter(|named| *named != class) {
        resolver.link_new(&note.registers(class_id(named), origin.reason), class);
    }
    for call in definition.get("calls").items().map(|item| &item.value) {
        let key =
            call.entries().next().map(|(key, _)| key).filter(|key| key.text() != Some("method"));
        let method = key.unwrap_or(call.argument(0, "method"));
        resolver.link_methods(&origin, class, method.text().unwrap_or_default());
    }
    let factory = definition.get("factory");
    let callback = match (factory.at(0).text(), factory.text()) {
        (Some("~" | "null"), _) => Literal::list([made.clone(), factory.at(1).clone()]),
        (Some(owner), _) => {
            Literal::list([Literal::of(owner.trim_start_matches('@')), factory.at(1).clone()])
        }
        (_, name) => name.map(|name| Literal::of(name.trim_start_matches('@'))).unwrap_or_default(),
    };
    resolver.link_callback(&origin, &callback, "__invoke");
    for tag in definition.get("tags").items().map(|item| &item.value) {
        // A tag is a name, a mapping with `name`, or a mapping from the name to the options.
        let short = tag.entries().next().filter(|(_, options)| options.text().is_none());
        let (name, options) = short.unwrap_or((tag.get("name").or(tag), tag));
        match name.text() {
            Some("kernel.event_listener") => {
                events::link_listener(resolver, class, options, note.site.line_start)
            }
            Some("messenger.message_handler") => {
                events::link_handler(resolver, class, options, note.site.line_start)
            }
            _ => {}
        }
    }
}
