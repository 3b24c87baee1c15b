//! Gates and policies. An ability is `ability:update`, or `ability:update on Post` for a known model.

use crate::map::frameworks::common::ABILITY;
use crate::map::literal::ANY;
use crate::map::model::{Visibility, short_name};
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Invocation, Origin};

pub(super) const CALLS: &str =
    "authorize authorizeResource can cannot cant canAny allows denies inspect check any define";
const ASKS: &str = "it asks for this ability";

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in &file.calls {
        let is_gate = call.is_on("Gate");
        if is_gate && call.is("define") {
            for ability in call.arguments.at(0).texts() {
                let origin = call
                    .registers([ABILITY, ability].concat(), "the gate decides the ability with it");
                resolver.link_callback(&origin, call.arguments.at(1), "__invoke");
            }
        } else if call.is("authorizeResource") {
            for model in call.arguments.at(0).classes() {
                resolver.link_id(
                    &call.because(ASKS),
                    format!("{ABILITY}{ANY} on {}", short_name(model)),
                );
            }
        } else if (is_gate && call.is(CALLS))
            || call.is("authorize can cannot cant canAny canany elsecan elsecannot allows denies")
        {
            link_question(resolver, call);
        }
    }
    for class in file.classes() {
        let Some(model) =
            class.name().strip_suffix("Policy").filter(|_| file.path.contains("Policies/"))
        else {
            continue;
        };
        for method in class
            .methods
            .iter()
            .filter(|own| own.modifiers.visibility == Visibility::Public && !own.is_constructor())
        {
            let ability = if method.name == "before" { ANY } else { &method.name };
            let named = [format!("{ABILITY}{ability} on {model}")].into_iter();
            for id in named.chain((ability != ANY).then(|| [ABILITY, ability].concat())) {
                let origin = Origin::new(
                    id,
                    method.span.line_start,
                    "the policy decides the ability with it",
                );
                resolver.link_id(&origin, class.method_id(method));
                resolver.link_new(&origin, &class.fqn);
            }
        }
    }
}

fn link_question(resolver: &mut Resolver, call: &Invocation) {
    let typed = call.types.get(1).map(|subject| subject.classes()).unwrap_or_default();
    let subjects = call.arguments.at(1).classes().into_iter().chain(typed).map(short_name);
    let policies: Vec<_> = subjects
        .filter_map(|own| Some((own, resolver.class_ending_with(&format!("{own}Policy"))?)))
        .collect();
    for ability in call.arguments.at(0).texts().into_iter().filter(|own| !own.contains(ANY)) {
        // For a policy, `view-any` is the method `viewAny`.
        let method = ability.replace('-', "");
        let mut found = policies
            .iter()
            .filter_map(|(model, policy)| Some((model, resolver.own_method(policy, &method)?)));
        let id = match found.next() {
            Some((model, found)) => {
                format!("{ABILITY}{} on {model}", found.method().map_or(ability, |own| &own.name))
            }
            None => [ABILITY, ability].concat(),
        };
        resolver.link_id(&call.because(ASKS), id);
    }
}
