//! Symfony, with Doctrine and Twig.

mod doctrine;
mod events;
mod forms;
mod routes;
mod security;
mod services;
mod templates;
mod twig;
mod yaml;

use super::common::{Lifecycle, link_lifecycles};
use crate::map::code::CallKind;
use crate::map::extract::wanted::Wanted;
use crate::map::literal::Literal;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, FileReader, Framework, Magic, Member, is_among};
use crate::map::routing::ROUTE_NAME;

const LIFECYCLES: &[Lifecycle] = &[
    Lifecycle {
        ancestors: &[services::CONSOLE_COMMAND],
        methods: "configure initialize interact execute __invoke",
        reason: "the console runs a command with it",
    },
    Lifecycle {
        ancestors: &[forms::TYPE, forms::EXTENSION],
        methods: "buildForm configureOptions buildView finishView getParent getBlockPrefix",
        reason: "Symfony builds a form with it",
    },
    Lifecycle {
        ancestors: &[r"Symfony\Component\Form\DataTransformerInterface"],
        methods: "transform reverseTransform",
        reason: "a form converts its data with it",
    },
    Lifecycle {
        ancestors: &[r"Symfony\Component\Validator\ConstraintValidator"],
        methods: "validate",
        reason: "the validator checks a constraint with it",
    },
    Lifecycle {
        ancestors: &[security::VOTER, security::VOTER_INTERFACE],
        methods: "supports supportsAttribute supportsType vote voteOnAttribute",
        reason: "a voter decides with it",
    },
];

pub(super) struct Symfony;

impl Framework for Symfony {
    fn wanted(&self) -> Wanted {
        Wanted {
            calls: &[
                (
                    "",
                    "dispatch addListener getRepository isGranted denyAccessUnlessGranted forward",
                ),
                ("", "TwigFunction TwigFilter TwigTest setName"),
                ("twig", "render renderView renderForm renderBlock htmlTemplate textTemplate"),
                ("ontainer", "get"),
                ("Application", "find"),
                ("Form", forms::CALLS),
            ],
            results_by_name: "getSubscribedEvents getParent getExtendedTypes validatedBy",
            string_endings: twig::ENDING,
            ..Wanted::NOTHING
        }
    }

    fn link(&self, resolver: &mut Resolver, file: &File) {
        routes::link(resolver, file);
        services::link(resolver, file);
        events::link(resolver, file);
        forms::link(resolver, file);
        security::link(resolver, file);
        doctrine::link(resolver, file);
        templates::link(resolver, file);
        file.classes().for_each(|class| link_lifecycles(resolver, class, LIFECYCLES));
    }

    fn reader_of(&self, path: &str) -> Option<FileReader> {
        if path.ends_with(twig::ENDING) {
            Some(twig::read)
        } else {
            yaml::is_settings(path).then_some(yaml::read)
        }
    }

    fn magic(&self, resolver: &mut Resolver, member: &Member) -> Option<Magic> {
        (member.kind == CallKind::Method)
            .then(|| services::magic(member).or_else(|| doctrine::magic(resolver, member)))?
    }

    fn value(&self, name: &str, is_function: bool, arguments: &Literal) -> Option<Literal> {
        let route = arguments
            .at(0)
            .text()
            .filter(|_| !is_function && is_among(name, "generate generateUrl"))?;
        Some(Literal::of([ROUTE_NAME, route].concat()))
    }

    /// In Twig, `user.name` is `name()`, `getName()`, `isName()` or `hasName()`.
    fn other_names(&self, _: &mut Resolver, _: &str, method: &str) -> Vec<(CallKind, String)> {
        let bare = ["get", "is", "has"].iter().filter_map(|verb| method.strip_prefix(verb));
        let bare = bare.filter(|name| name.starts_with(char::is_uppercase));
        bare.chain([method]).map(|name| (CallKind::Attribute, name.into())).collect()
    }
}
