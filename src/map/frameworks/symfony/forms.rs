//! Forms and constraints.

use crate::map::code::CallKind;
use crate::map::frameworks::common::studly;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Origin};
use crate::map::resolve::wiring::class_id;

pub(super) const TYPE: &str = r"Symfony\Component\Form\AbstractType";
pub(super) const EXTENSION: &str = r"Symfony\Component\Form\AbstractTypeExtension";
pub(super) const CALLS: &str =
    "createForm create createNamed createBuilder createNamedBuilder add setDefaults setDefault";
const CONSTRAINT: &str = r"Symfony\Component\Validator\Constraint";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    let calls = || file.calls.iter().filter(|call| call.is(CALLS));
    let defaults = calls().filter_map(|call| match call.name.as_str() {
        "setDefaults" => call.arguments.at(0).get("data_class").class(),
        "setDefault" => call
            .arguments
            .at(1)
            .class()
            .filter(|_| call.arguments.at(0).text() == Some("data_class")),
        _ => None,
    });
    let data_class = defaults.into_iter().next();
    for call in calls() {
        for class in call.arguments.classes() {
            if resolver.is_a(class, TYPE) {
                resolver.link_new(&call.because("it builds a form of this type"), class);
            }
        }
        let is_field = call.is("add")
            && (call.source.ends_with("::buildForm")
                || call.is_on("FormBuilderInterface FormInterface"));
        for field in call.arguments.at(0).texts().into_iter().filter(|_| is_field) {
            let origin = call.because("the form reads and writes its field with it");
            let accessors =
                ["get", "is", "has", "set"].map(|verb| format!("{verb}{}", studly(field)));
            let item = studly(field.strip_suffix('s').unwrap_or(field));
            match data_class {
                Some(class) => drop(resolver.link_methods(
                    &origin,
                    class,
                    &format!("{} add{item} remove{item}", accessors.join(" ")),
                )),
                None if !field.contains('*') => {
                    resolver.link_unknown(&origin, CallKind::Attribute, field);
                    resolver.link_unknown(&origin, CallKind::Method, &accessors[3]);
                }
                None => {}
            }
        }
    }
    for class in file.classes() {
        let origin =
            |source: &str, reason| Origin::new(class_id(source), class.span.line_start, reason);
        if resolver.is_a(&class.fqn, TYPE) {
            for parent in resolver.returned_by(&class.fqn, "getParent").classes() {
                resolver.link_new(&origin(&class.fqn, "it is the form type's parent"), parent);
            }
        } else if resolver.is_a(&class.fqn, EXTENSION) {
            for extended in resolver.returned_by(&class.fqn, "getExtendedTypes").classes() {
                resolver.link_new(&origin(extended, "it extends this form type"), &class.fqn);
            }
        } else if resolver.is_a(&class.fqn, CONSTRAINT) {
            let (named, usual) = (
                resolver.returned_by(&class.fqn, "validatedBy"),
                format!("{}Validator", class.fqn),
            );
            resolver.link_new(
                &origin(&class.fqn, "it validates this constraint"),
                named.class().unwrap_or(&usual),
            );
        }
    }
}
