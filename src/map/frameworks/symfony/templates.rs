//! Twig: who renders which template, and the extensions and components that templates use.

use super::twig;
use crate::map::code::CallKind;
use crate::map::frameworks::common::{
    COMPONENT, TEMPLATE, attributed, line_of, link_template, path_below,
};
use crate::map::literal::{ANY, Literal};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin};
use crate::map::resolve::wiring::{class_id, is_telling};

const RENDERS: &str = "it renders this template";
const EXTENDS: &str = "it is registered with Twig under this name";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    let is_template = file.path.ends_with(twig::ENDING);
    if is_template {
        let name = path_below(file.path, &["templates", "views"]).unwrap_or(file.path);
        // A template that replaces a bundle's lies in `bundles/<bundle>/`.
        let own = name.strip_prefix("bundles/").and_then(|rest| Some(rest.split_once('/')?.1));
        link_template(resolver, file, own.unwrap_or(name));
        if let Some((component, _)) =
            name.strip_prefix("components/").and_then(|rest| rest.split_once('.'))
        {
            let origin = Origin::new(
                [COMPONENT, &component.replace('/', ":")].concat(),
                1,
                "the component has this name",
            );
            resolver.link_id(&origin, format!("file:{}", file.path));
        }
    }
    for call in &file.calls {
        if is_template {
            link_note(resolver, call);
        } else if let Some(kind) =
            call.name.strip_prefix("Twig").filter(|_| call.kind.instantiates())
        {
            for name in call.arguments.argument(0, "name").texts() {
                let origin =
                    call.registers(format!("twig-{}:{name}", kind.to_lowercase()), EXTENDS);
                resolver.link_callback(&origin, call.arguments.argument(1, "callable"), "__invoke");
            }
        } else if call.kind == CallKind::Note
            || call.arguments.at(0).text().is_some_and(|own| own.contains(ANY))
        {
            // Each whole name has a note of its own, so a call adds only those that are put together.
            link_templates(resolver, &call.because(RENDERS), call.arguments.at(0));
        }
    }
    for class in file.classes() {
        for field in class.fields.iter().filter(|field| field.value.is_some()) {
            link_templates(
                resolver,
                &Origin::new(class_id(&class.fqn), field.line, RENDERS),
                class.field_value(&field.name),
            );
        }
        for (method, arguments) in attributed(resolver, class, "Template") {
            let source =
                method.map_or_else(|| class_id(&class.fqn), |method| class.method_id(method));
            link_templates(
                resolver,
                &Origin::new(source, line_of(class, method), RENDERS),
                &arguments,
            );
        }
        for (attribute, kind) in
            [("AsTwigFunction", "function"), ("AsTwigFilter", "filter"), ("AsTwigTest", "test")]
        {
            for (method, arguments) in attributed(resolver, class, attribute) {
                let name = arguments.argument(0, "name").text().unwrap_or_default();
                let origin =
                    Origin::new(format!("twig-{kind}:{name}"), line_of(class, method), EXTENDS);
                resolver.link_callback(
                    &origin,
                    &Literal::Class(class.fqn.clone()),
                    method.map_or("", |own| &own.name),
                );
            }
        }
        for attribute in ["AsTwigComponent", "AsLiveComponent"] {
            for (_, arguments) in attributed(resolver, class, attribute) {
                let usual = class
                    .fqn
                    .split_once("\\Components\\")
                    .map_or(class.name(), |(_, rest)| rest)
                    .replace('\\', ":");
                let name = arguments.argument(0, "name").text().unwrap_or(&usual);
                let origin = Origin::new(
                    [COMPONENT, name].concat(),
                    class.span.line_start,
                    "the component has this name",
                );
                resolver.link_callback(
                    &origin,
                    &Literal::Class(class.fqn.clone()),
                    "mount __invoke",
                );
                link_templates(resolver, &origin, arguments.argument(1, "template"));
            }
        }
    }
}

/// `@Shop/cart.html.twig` is `template:cart.html.twig`.
pub(super) fn link_templates(resolver: &mut Resolver, origin: &Origin, names: &Literal) {
    for name in names.texts() {
        let name = name
            .strip_prefix('@')
            .and_then(|rest| rest.split_once('/'))
            .map_or(name, |(_, rest)| rest);
        let stem = name.strip_suffix(twig::ENDING).map(|stem| stem.trim_end_matches(".html"));
        if stem
            .is_some_and(|stem| is_telling(stem) && !stem.starts_with('.') && !stem.contains(' '))
        {
            resolver.link_id(origin, [TEMPLATE, name.trim_start_matches('/')].concat());
        }
    }
}

fn link_note(resolver: &mut Resolver, note: &Invocation) {
    let argument = note.arguments.at(0);
    match note.name.as_str() {
        twig::ATTRIBUTE => {
            let origin = note.because("the template uses this name on some object");
            resolver.link_unknown(
                &origin,
                CallKind::Attribute,
                argument.text().unwrap_or_default(),
            );
        }
        twig::NAMED_TEMPLATE => link_templates(resolver, &note.because(RENDERS), argument),
        "component" => {
            resolver.link_names(&note.because("it renders this component"), COMPONENT, argument)
        }
        "controller" => drop(resolver.link_callback(
            &note.because("it renders this action"),
            argument,
            "__invoke",
        )),
        kind if kind.starts_with("twig-") => {
            resolver.link_names(&note.because("the template uses it"), kind, argument)
        }
        _ => {}
    }
}
