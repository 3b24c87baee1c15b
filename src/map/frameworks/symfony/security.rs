//! From a question for an attribute to the voters that name it.

use crate::map::frameworks::common::{ABILITY, attributed, line_of};
use crate::map::literal::{ANY, Literal};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Origin};
use crate::map::resolve::wiring::class_id;

pub(super) const VOTER: &str = r"Symfony\Component\Security\Core\Authorization\Voter\Voter";
pub(super) const VOTER_INTERFACE: &str =
    r"Symfony\Component\Security\Core\Authorization\Voter\VoterInterface";
const ASKS: &str = "it asks the voters for this attribute";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in
        file.calls.iter().filter(|call| call.is("isGranted denyAccessUnlessGranted is_granted"))
    {
        resolver.link_names(&call.because(ASKS), ABILITY, call.arguments.argument(0, "attribute"));
    }
    for class in file.classes() {
        for (method, arguments) in attributed(resolver, class, "IsGranted") {
            let source =
                method.map_or_else(|| class_id(&class.fqn), |method| class.method_id(method));
            let asked = match arguments.argument(0, "attribute") {
                // `new Expression("is_granted('edit', subject)")`
                Literal::New(_, expression) => {
                    let quoted = expression
                        .at(0)
                        .text()
                        .unwrap_or_default()
                        .split(['\'', '"'])
                        .skip(1)
                        .step_by(2);
                    Literal::list(quoted.map(Literal::of))
                }
                plain => plain.clone(),
            };
            resolver.link_names(
                &Origin::new(source, line_of(class, method), ASKS),
                ABILITY,
                &asked,
            );
        }
        if !class.is_abstract
            && resolver.inherits(&class.fqn, |name| name == VOTER || name == VOTER_INTERFACE)
        {
            let values =
                class.fields.iter().map(|field| resolver.field_value(&class.fqn, &field.name));
            let values = Literal::list(values);
            let mut attributes = crate::base::text::tidy_list(values.texts());
            // A voter that keeps no attribute in a constant or property may vote on any.
            let is_named = !attributes.is_empty();
            attributes.extend((!is_named).then(|| ANY.into()));
            for attribute in attributes {
                let origin = Origin::new(
                    [ABILITY, &attribute].concat(),
                    class.span.line_start,
                    "the voter votes on this attribute",
                );
                resolver.link_new(&Origin { is_possible: !is_named, ..origin }, &class.fqn);
            }
        }
    }
}
