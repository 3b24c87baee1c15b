//! What several frameworks do alike.

use crate::map::code::{Call, Code, Expr, Routine};
use crate::map::literal::Literal;
use crate::map::model::{Method, Outline, Symbol, SymbolKind, attributes_named};
use crate::map::problems::{self, SYNTAX_ERROR};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Origin};
use crate::map::resolve::wiring::class_id;

pub(super) const ABILITY: &str = "ability:";
pub(super) const COMMAND: &str = "command:";
pub(super) const COMPONENT: &str = "component:";
pub(super) const EVENT: &str = "event:";
pub(super) const TEMPLATE: &str = "template:";

/// The methods that a framework calls on the objects of one kind of class.
pub(super) struct Lifecycle {
    /// The full names of the classes, interfaces and traits that make a class one of the kind.
    pub(super) ancestors: &'static [&'static str],
    pub(super) methods: &'static str,
    pub(super) reason: &'static str,
}

pub(super) fn link_lifecycles(resolver: &mut Resolver, class: &Symbol, kinds: &[Lifecycle]) {
    if class.kind != SymbolKind::Class
        || class.is_abstract
        || class.inheritance.parents().next().is_none()
    {
        return;
    }
    for Lifecycle { ancestors, methods, reason } in kinds {
        if resolver.inherits(&class.fqn, |name| ancestors.contains(&name)) {
            let origin = Origin::new(class_id(&class.fqn), class.span.line_start, reason);
            resolver.link_methods(&origin, &class.fqn, methods);
        }
    }
}

/// The container makes an object for each parameter that asks for a service.
pub(super) fn link_injections(
    resolver: &mut Resolver,
    source: &str,
    line: usize,
    method: &Method,
    is_data: fn(&mut Resolver, &str) -> bool,
) {
    let origin = Origin::new(source.into(), line, "the container injects it");
    for parameter in &method.signature.parameters {
        let declared = parameter.declared.native.iter().flat_map(|native| native.ty.classes());
        for class in declared {
            let is_enum = resolver.own_class(class).is_none_or(|own| own.kind == SymbolKind::Enum);
            if !is_enum && !is_data(resolver, class) {
                resolver.link_new(&origin, class);
            }
        }
    }
}

/// The ids of what a listener's first parameter accepts. To make such an event is to dispatch it.
pub(super) fn accepted_events(method: &Method) -> Vec<String> {
    let first =
        method.signature.parameters.first().and_then(|first| first.declared.native.as_ref());
    first.iter().flat_map(|first| first.ty.classes()).map(class_id).collect()
}

/// An event goes by its class or by a name.
pub(super) fn event_ids(events: &Literal) -> Vec<String> {
    let id = |event: &Literal| {
        event.class().map(class_id).or_else(|| Some([EVENT, event.text()?].concat()))
    };
    events.leaves().into_iter().filter_map(id).collect()
}

/// The name in a command line or in a command's signature.
pub(super) fn command_ids(lines: &Literal) -> Vec<String> {
    let names = lines.texts().into_iter().filter_map(|line| line.split_whitespace().next());
    let names = names.flat_map(|names| names.split('|')).filter(|name| !name.is_empty());
    names.map(|name| [COMMAND, name].concat()).collect()
}

/// The arguments of each attribute of the class or its methods that has this short name.
pub(super) fn attributed<'c>(
    resolver: &mut Resolver,
    class: &'c Symbol,
    name: &str,
) -> Vec<(Option<&'c Method>, Literal)> {
    let methods = class.methods.iter().map(|method| (Some(method), &method.attributes));
    let mut found = Vec::new();
    for (method, attributes) in [(None, &class.attributes)].into_iter().chain(methods) {
        let values =
            attributes_named(attributes, name).map(|own| resolver.value_in(&class.fqn, own));
        found.extend(values.map(|arguments| (method, arguments)));
    }
    found
}

pub(super) fn line_of(class: &Symbol, method: Option<&Method>) -> usize {
    method.map_or(&class.span, |method| &method.span).line_start
}

/// From a template's name to its file.
pub(super) fn link_template(resolver: &mut Resolver, file: &File, name: &str) {
    let origin = Origin::new([TEMPLATE, name].concat(), 1, "the template has this name");
    resolver.link_id(&origin, format!("file:{}", file.path));
}

/// The path below the last folder that has one of these names.
pub(super) fn path_below<'p>(path: &'p str, folders: &[&str]) -> Option<&'p str> {
    let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
    let rests = starts.filter_map(|start| path.get(start..)?.split_once('/'));
    rests.filter(|(folder, _)| folders.contains(folder)).map(|(_, rest)| rest).next_back()
}

/// What is read of a file that is no PHP: notes for the rules, and the first fault with its line.
pub(super) fn code_of(
    path: &str,
    notes: Vec<Call>,
    fault: Option<(usize, String)>,
) -> (Outline, Code) {
    let expressions = notes.into_iter().map(|note| Expr::Call(Box::new(note))).collect();
    let fault =
        fault.map(|(line, why)| problems::partly_read(SYNTAX_ERROR, path, &why).on_line(line));
    let routines = vec![Routine { expressions, ..Routine::default() }];
    (
        Outline::default(),
        Code { routines, diagnostics: fault.into_iter().collect(), ..Code::default() },
    )
}

/// `first_name`, `first-name` and `firstName` become `FirstName`.
pub(super) fn studly(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).map(str::chars);
    words
        .flat_map(|mut word| word.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(word))
        .collect()
}

/// `FirstName` becomes `first_name`, with `_` as the `separator`.
pub(super) fn separated(name: &str, separator: char) -> String {
    let mut words = String::new();
    for c in name.chars() {
        let starts_word = c.is_uppercase() && words.ends_with(char::is_alphanumeric);
        words.extend(starts_word.then_some(separator).into_iter().chain(c.to_lowercase()));
    }
    words
}
