//! Tests that reach code through an address or a command's name.

use super::common::{command_ids, separated};
use crate::base::php::is_test_path;
use crate::map::code::CallKind;
use crate::map::extract::wanted::{PROVIDED, Wanted};
use crate::map::literal::{ANY, Literal};
use crate::map::model::attributes_named;
use crate::map::resolve::Resolver;
use crate::map::resolve::framework::{File, Framework, Invocation, Origin, is_among};
use crate::map::routing::{CLICK, REQUEST, ROUTE_NAME, SUBMIT};

const METHODS: &str = "GET POST PUT PATCH DELETE OPTIONS HEAD";
/// The calls of Laravel, Pest and Codeception whose first argument is the address.
const ADDRESS_FIRST: &str = "get post put patch delete options head getJson postJson putJson
    patchJson deleteJson optionsJson visit amOnPage sendGet sendPost sendPut sendPatch sendDelete";
/// The calls of Laravel, BrowserKit and WordPress that take the HTTP method and then the address.
const METHOD_FIRST: &str = "json call request jsonRequest xmlHttpRequest WP_REST_Request";

pub(super) struct Testing;

impl Framework for Testing {
    fn wanted(&self) -> Wanted {
        Wanted {
            calls: &[("it(", "with dataset"), ("test(", "with"), ("dataset(", "dataset")],
            results_by_name: "url Url URL uri Uri Path path Link link Route route Endpoint endpoint",
            set_ups: "beforeEach",
            ..Wanted::NOTHING
        }
    }

    fn link(&self, resolver: &mut Resolver, file: &File) {
        if !is_test_path(file.path) {
            return;
        }
        for call in &file.calls {
            link_call(resolver, call);
        }
        for class in file.classes() {
            // A base class may send its requests to what a subclass keeps in a property.
            for field in class.fields.iter().filter(|field| field.value.is_some()) {
                let origin = Origin::new(class.id(), field.line, "the test holds this address");
                let value = resolver.field_value(&class.fqn, &field.name);
                link_data(resolver, &origin.possibly(), &value);
            }
            for method in &class.methods {
                let origin = Origin::new(
                    class.method_id(method),
                    method.span.line_start,
                    "the test's data holds it",
                );
                for arguments in attributes_named(&method.attributes, "TestWith") {
                    link_data(resolver, &origin.clone().possibly(), arguments.at(0));
                }
            }
        }
    }

    /// Of `$unknown->getUrl('/edit')`, the end is known.
    fn value(&self, name: &str, _: bool, arguments: &Literal) -> Option<Literal> {
        let end =
            arguments.at(0).text().filter(|_| name.ends_with("Url") || name.ends_with("Uri"))?;
        Some(Literal::of(format!("{ANY}/{}", end.trim_start_matches('/'))))
    }
}

fn link_call(resolver: &mut Resolver, call: &Invocation) {
    let arguments = &call.arguments;
    let is_helper = call.declared_in.as_deref().is_some_and(is_test_path);
    let named = separated(&call.name, '_').to_uppercase();
    let named = named.split('_').find(|word| is_among(word, METHODS));
    let is_client = call.kind != CallKind::Static && (is_helper || call.declared_in.is_none());
    if call.kind == CallKind::Note && call.name == PROVIDED || call.is("with dataset") {
        link_data(resolver, &call.because("the test's data holds it").possibly(), arguments);
    } else if is_client && call.is(ADDRESS_FIRST) {
        let origin = call.because("the test requests it");
        link_requests(
            resolver,
            &origin,
            &[named.unwrap_or("GET").into()],
            &arguments.argument(0, "uri").texts(),
        );
    } else if is_client && !is_helper && call.is(METHOD_FIRST) {
        let (origin, methods) =
            (call.because("the test requests it"), methods_in(arguments.argument(0, "method")));
        if !methods.is_empty() || arguments.at(0).text().is_none() {
            link_requests(resolver, &origin, &methods, &arguments.argument(1, "uri").texts());
        }
    } else if is_client && !is_helper && call.is("submit submitForm") {
        resolver.link_id(&call.because("the test submits a form").possibly(), SUBMIT.into());
    } else if is_client && !is_helper && call.is("click clickLink") {
        resolver.link_id(&call.because("the test follows a link").possibly(), CLICK.into());
    } else if is_helper || (is_client && named.is_some() && call.receiver.classes().is_empty()) {
        let origin = call.because("the test gives it to a helper").possibly();
        let mut methods = methods_in(arguments);
        methods.extend(named.filter(|_| methods.is_empty()).map(String::from));
        let texts: Vec<_> = arguments
            .items()
            .flat_map(|item| item.value.options())
            .filter_map(Literal::text)
            .collect();
        let is_address = |text: &&str| is_address(text) || (named.is_some() && text.contains('/'));
        link_requests(
            resolver,
            &origin,
            &methods,
            &texts.iter().copied().filter(is_address).collect::<Vec<_>>(),
        );
        link_commands(resolver, &origin, &texts);
    }
}

/// Each row of a test's data may hold an address, and the HTTP method for it.
fn link_data(resolver: &mut Resolver, origin: &Origin, data: &Literal) {
    let rows = || data.items().map(|item| &item.value);
    let texts: Vec<_> = data
        .options()
        .iter()
        .chain(rows().flat_map(Literal::options))
        .filter_map(Literal::text)
        .collect();
    let methods = methods_in(&Literal::list(texts.iter().map(|&text| Literal::of(text))));
    link_requests(
        resolver,
        origin,
        &methods,
        &texts.iter().copied().filter(|own| is_address(own)).collect::<Vec<_>>(),
    );
    link_commands(resolver, origin, &texts);
    rows()
        .filter(|row| row.items().next().is_some())
        .for_each(|row| link_data(resolver, origin, row));
}

fn link_commands(resolver: &mut Resolver, origin: &Origin, texts: &[&str]) {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    for text in texts.iter().filter(|text| !text.starts_with(ROUTE_NAME)) {
        let name = text.split(' ').next().unwrap_or_default();
        if name.contains(':') && name.split(':').all(is_word) {
            for id in command_ids(&Literal::of(name)) {
                resolver.link_id(origin, id);
            }
        }
    }
}

fn is_address(text: &str) -> bool {
    ["/", "*/", "api/", ROUTE_NAME].iter().any(|start| text.starts_with(start))
}

fn methods_in(literal: &Literal) -> Vec<String> {
    let texts = literal
        .texts()
        .into_iter()
        .map(|text| text.trim_start_matches("Request::METHOD_").to_uppercase());
    texts.filter(|text| is_among(text, METHODS)).collect()
}

/// No `methods` means any.
fn link_requests(resolver: &mut Resolver, origin: &Origin, methods: &[String], addresses: &[&str]) {
    let methods = if methods.is_empty() { ANY.into() } else { methods.join("|") };
    for address in addresses {
        let address = address.split(['?', '#']).next().unwrap_or_default();
        let path = match address.split_once("://") {
            Some((_, rest)) => rest.find('/').map_or("/", |start| rest.split_at(start).1),
            None => address,
        };
        if path.starts_with(ROUTE_NAME) {
            resolver.link_id(origin, path.trim_end_matches(ANY).into());
        } else if !path.contains(['\n', '<', '\\']) && !path.is_empty() && path != ANY {
            let slash = if path.starts_with(['/', '*']) { "" } else { "/" };
            resolver.link_id(origin, format!("{REQUEST}{methods} {slash}{path}"));
        }
    }
}
