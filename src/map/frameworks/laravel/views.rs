//! Views: who renders which, and the components, composers and directives in them.

use super::blade;
use crate::map::code::CallKind;
use crate::map::frameworks::common::{COMPONENT, TEMPLATE, link_template, path_below, separated};
use crate::map::literal::Literal;
use crate::map::model::Visibility;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin};
use crate::map::resolve::wiring::{class_id, is_telling};

pub(super) const CALLS: &str =
    "view markdown loadView Content composer creator directive component";
const DIRECTIVE: &str = "directive:";
const RENDERS: &str = "it renders this template";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    if let Some(name) =
        path_below(file.path, &["views", "Views"]).and_then(|rest| rest.strip_suffix(blade::ENDING))
    {
        // A view that replaces a package's lies in `vendor/<package>/`.
        let own = name.strip_prefix("vendor/").and_then(|rest| Some(rest.split_once('/')?.1));
        let name = own.unwrap_or(name).replace('/', ".");
        link_template(resolver, file, &name);
        if let Some(component) = name.strip_prefix("components.") {
            let origin = Origin::new(
                [COMPONENT, component.trim_end_matches(".index")].concat(),
                1,
                "the component has this name",
            );
            resolver.link_id(&origin, format!("file:{}", file.path));
        }
    }
    for (at, call) in file.calls.iter().enumerate() {
        let follows_view =
            at.checked_sub(1).and_then(|before| file.calls.get(before)).is_some_and(|before| {
                before.name == "view" && before.site.subject.start == call.site.subject.start
            });
        match call.kind {
            CallKind::Note if file.path.ends_with(blade::ENDING) => link_directive(resolver, call),
            _ => link_call(resolver, call, follows_view || call.is_on("View Factory")),
        }
    }
    for class in file.classes() {
        let folders = ["\\View\\Components\\", "\\Livewire\\"];
        let Some((_, name)) = folders.iter().find_map(|folder| class.fqn.split_once(folder)) else {
            continue;
        };
        let id = [COMPONENT, &separated(name, '-').replace('\\', ".")].concat();
        let origin = Origin::new(id, class.span.line_start, "the component has this name");
        resolver.link_new(&origin, &class.fqn);
        // Its template calls these as variables, and the browser calls those of Livewire.
        let origin = Origin::new(
            class_id(&class.fqn),
            class.span.line_start,
            "the component's template may call it",
        )
        .possibly();
        for method in class.methods.iter().filter(|own| {
            own.modifiers.visibility == Visibility::Public
                && !own.is_constructor()
                && own.name != "render"
        }) {
            resolver.link_id(&origin, class.method_id(method));
        }
    }
}

/// `package::mail/hello` is `template:mail.hello`.
fn template_ids(names: &Literal) -> Vec<String> {
    let names = names.texts().into_iter().filter_map(|name| name.rsplit("::").next());
    names
        .filter(|name| is_telling(name) && !name.contains(' '))
        .map(|name| [TEMPLATE, &name.replace('/', ".")].concat())
        .collect()
}

fn link_views(resolver: &mut Resolver, call: &Invocation, names: &Literal) {
    for id in template_ids(names) {
        resolver.link_id(&call.because(RENDERS), id);
    }
}

fn link_call(resolver: &mut Resolver, call: &Invocation, is_on_views: bool) {
    let (first, second) = (call.arguments.argument(0, "view"), call.arguments.at(1));
    match call.name.as_str() {
        "view" if call.is_on("Route") => {}
        "view" | "markdown" | "loadView" if !call.is_on("Str") => link_views(resolver, call, first),
        "make" if is_on_views => link_views(resolver, call, first),
        "Content" => {
            for key in ["view", "html", "text", "markdown"] {
                link_views(resolver, call, call.arguments.get(key));
            }
        }
        "composer" | "creator" if is_on_views => {
            let every = first.texts().contains(&"*").then(|| format!("{TEMPLATE}*"));
            for id in template_ids(first).into_iter().chain(every) {
                let method = if call.is("composer") { "compose" } else { "create" };
                resolver.link_callback(
                    &call.registers(id, "it composes this view"),
                    second,
                    method,
                );
            }
        }
        "directive" | "component" if call.is_on("Blade BladeCompiler Livewire") => {
            let kind = if call.is("directive") { DIRECTIVE } else { COMPONENT };
            if let Some(name) = first.text() {
                resolver.link_callback(
                    &call.registers([kind, name].concat(), "it is registered under this name"),
                    second,
                    "render",
                );
            }
        }
        _ => {}
    }
}

fn link_directive(resolver: &mut Resolver, note: &Invocation) {
    let arguments = &note.arguments;
    match note.name.as_str() {
        "include" | "includeIf" | "includeFirst" | "includeIsolated" | "extends"
        | "extendsFirst" | "component" => {
            link_views(resolver, note, arguments.at(0));
        }
        "includeWhen" | "includeUnless" => link_views(resolver, note, arguments.at(1)),
        "each" => [0, 3].into_iter().for_each(|at| link_views(resolver, note, arguments.at(at))),
        blade::TAG | "livewire" => {
            let origin = note.because("it renders this component");
            for class in arguments.at(0).classes() {
                resolver.link_new(&origin, class);
            }
            resolver.link_names(&origin, COMPONENT, arguments.at(0));
        }
        name if !blade::is_built_in(name) => {
            resolver.link_id(&note.because("it uses this directive"), [DIRECTIVE, name].concat())
        }
        _ => {}
    }
}
