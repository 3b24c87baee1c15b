//! Eloquent: the types that queries give, and the scopes, relations, accessors, factories and
//! observers that they run. None of it needs Laravel to be installed.

use crate::map::code::CallKind;
use crate::map::frameworks::common::{attributed, separated, studly};
use crate::map::literal::Literal;
use crate::map::model::{SymbolKind, attributes_named, short_name};
use crate::map::resolve::framework::{File, Invocation, Magic, Member, Origin, is_among};
use crate::map::resolve::wiring::class_id;
use crate::map::resolve::{Found, Resolver};
use crate::map::types::Ty;

pub(super) const FACTORY: &str = r"Illuminate\Database\Eloquent\Factories\Factory";
const BUILDER: &str = r"Illuminate\Database\Eloquent\Builder";
const COLLECTION: &str = r"Illuminate\Database\Eloquent\Collection";
const RELATIONS: &str = r"Illuminate\Database\Eloquent\Relations\";
const MODELS: [&str; 4] = [
    r"Illuminate\Database\Eloquent\Model",
    r"Illuminate\Foundation\Auth\User",
    r"Illuminate\Database\Eloquent\Relations\Pivot",
    r"Illuminate\Database\Eloquent\Relations\MorphPivot",
];

pub(super) const CALLS: &str = "scopes with load loadMissing loadCount has whereHas orWhereHas
    doesntHave whereDoesntHave whereRelation withCount withWhereHas withExists withSum observe factory
    save create update forceCreate firstOrCreate updateOrCreate createMany createOne delete destroy
    forceDelete restore";
pub(super) const MODEL_EVENTS: &str = "creating created updating updated saving saved deleting deleted forceDeleted restoring restored";
const GIVES_ONE: &str = "first firstOrFail firstWhere firstOrNew firstOrCreate firstOr sole find
    findOrFail findOrNew findOr create createOne createQuietly forceCreate updateOrCreate make makeOne";
const GIVES_MANY: &str =
    "get all findMany cursor lazy paginate simplePaginate cursorPaginate createMany";
/// The methods of a query that give it back start with one of these.
const CHAINED: &str = "where orWhere with without only has orHas doesntHave order latest oldest
    inRandomOrder reorder select addSelect distinct join leftJoin rightJoin group having take limit
    skip offset forPage when unless tap query newQuery scopes lock union clone from";
const KEEPS_MODEL: &str = "fresh refresh fill forceFill replicate load loadMissing loadCount";
const ITEM_OF_COLLECTION: &str = "first firstWhere firstOrFail last find get sole random pop shift";
const KEEPS_COLLECTION: &str = "all filter reject where whereIn whereNotIn sortBy sortByDesc values
    take skip slice reverse unique shuffle keyBy each load merge concat";
/// The other methods of a query. Any name that is not known may be a scope.
const OF_QUERY: &str = "count exists doesntExist pluck value sum min max avg update delete insert
    upsert increment decrement chunk chunkById each save saveMany attach detach sync associate
    dissociate toBase toSql getQuery forceDelete restore truncate";

/// A model from a package that is not installed is known by its namespace.
pub(super) fn is_model(resolver: &mut Resolver, class: &str) -> bool {
    let is_packaged = resolver
        .outside_ancestor(class)
        .is_some_and(|own| own != class && own.contains("\\Models\\"));
    is_packaged || resolver.inherits(class, |name| MODELS.contains(&name))
}

/// What a receiver is to Eloquent, with its model where that is known.
enum Subject {
    Model(String),
    Query(Option<String>),
    Factory(Option<String>),
    Collection(String),
}

fn subject(resolver: &mut Resolver, class: &str, generics: &[Ty]) -> Option<Subject> {
    resolver
        .inherits(class, |name| name.starts_with("Illuminate\\") || name.contains("\\Models\\"))
        .then_some(())?;
    let is_query = |name: &str| {
        name == BUILDER
            || name.starts_with(RELATIONS)
            || name == r"Illuminate\Contracts\Database\Eloquent\Builder"
    };
    if is_model(resolver, class) {
        return Some(Subject::Model(class.into()));
    }
    let model = |resolver: &mut Resolver| {
        let inherited = resolver.inherited_generics(class);
        let mut given = generics.iter().chain(&inherited).flat_map(Ty::classes);
        given.find(|own| is_model(resolver, own)).map(String::from)
    };
    if resolver.inherits(class, is_query) {
        Some(Subject::Query(model(resolver)))
    } else if resolver.is_a(class, FACTORY) {
        Some(Subject::Factory(model(resolver)))
    } else {
        class.ends_with("\\Collection").then(|| model(resolver).map(Subject::Collection))?
    }
}

pub(super) fn magic(resolver: &mut Resolver, member: &Member) -> Option<Magic> {
    let &Member { kind, class, generics, name, .. } = member;
    if class.is_empty() {
        let may_be_model = kind == CallKind::Property
            && (resolver.is_extended(MODELS[0]) || resolver.is_extended(MODELS[1]));
        let reason = "a model's relation or accessor may have this name";
        return may_be_model.then(|| Magic {
            possible: Some(name.into()),
            reason,
            ..Magic::default()
        });
    }
    let (subject, receiver) =
        (subject(resolver, class, generics)?, Ty::Object(class.into(), generics.to_vec()));
    if kind == CallKind::Property {
        return matches!(subject, Subject::Model(_)).then(|| property(resolver, member))?;
    }
    if let Some(own) = resolver.own_method(class, name) {
        return match subject {
            Subject::Model(_) if is_scope(&own) => Some(Magic::gives(query_of(resolver, class))),
            Subject::Model(_) => relation(resolver, &own).map(|(ty, _)| Magic::gives(ty)),
            Subject::Factory(_) => Some(Magic::gives(receiver)),
            _ => None,
        };
    }
    let result = match subject {
        Subject::Model(_) if name == "factory" => {
            Ty::Object(factory_of(resolver, class), vec![Ty::object(class)])
        }
        Subject::Model(_) if is_among(name, KEEPS_MODEL) => receiver,
        Subject::Model(model) => {
            let query = query_of(resolver, &model);
            return of_query(resolver, query, Some(&model), name)
                .filter(|own| own.possible.is_none());
        }
        Subject::Query(model) => return of_query(resolver, receiver, model.as_deref(), name),
        // After `count()`, `create()` gives a collection.
        Subject::Factory(Some(model)) if is_among(name, GIVES_ONE) => {
            Ty::union([Ty::object(&model), Ty::object(&model).array_of()])
        }
        Subject::Factory(Some(model)) if is_among(name, GIVES_MANY) => collection_of(&model),
        Subject::Factory(_) if name != "raw" && !is_among(name, GIVES_ONE) => receiver,
        Subject::Collection(model) if is_among(name, ITEM_OF_COLLECTION) => Ty::object(model),
        Subject::Collection(_) if is_among(name, KEEPS_COLLECTION) && name != "all" => receiver,
        Subject::Collection(model) if name == "all" => Ty::object(model).array_of(),
        _ => return None,
    };
    Some(Magic::gives(result))
}

fn of_query(resolver: &mut Resolver, query: Ty, model: Option<&str>, name: &str) -> Option<Magic> {
    if let Some(model) = model {
        let builder = query_of(resolver, model);
        let of_builder =
            builder.classes().first().and_then(|builder| resolver.own_method(builder, name));
        if let Some(found) = scope(resolver, model, name).or(of_builder) {
            let reason = "Eloquent passes the call on to a scope or to the model's builder";
            let result = found.owner.fqn != BUILDER
                && (is_scope(&found) || !found.owner.fqn.ends_with("Builder"));
            return Some(Magic {
                result: result.then_some(query),
                targets: vec![found],
                reason,
                possible: None,
            });
        }
    }
    if is_among(name, GIVES_ONE) {
        model.map(|model| Magic::gives(Ty::object(model)))
    } else if is_among(name, GIVES_MANY) {
        model.map(|model| Magic::gives(collection_of(model)))
    } else if is_among(name, OF_QUERY) {
        None
    } else {
        let is_known = CHAINED.split_ascii_whitespace().any(|start| name.starts_with(start));
        let possible = (!is_known).then(|| name.into());
        Some(Magic { possible, reason: "a scope may have this name", ..Magic::gives(query) })
    }
}

fn collection_of(model: &str) -> Ty {
    Ty::Object(COLLECTION.into(), vec![Ty::Plain, Ty::object(model)])
}

/// A model may have a builder class of its own.
fn query_of(resolver: &mut Resolver, model: &str) -> Ty {
    let declared = resolver.own_method(model, "newEloquentBuilder").and_then(|own| {
        own.signature().returns.native.as_ref()?.ty.classes().first().map(|&class| class.to_owned())
    });
    let attributed = || {
        let class = resolver.own_class(model)?;
        attributes_named(&class.attributes, "UseEloquentBuilder")
            .find_map(|own| own.at(0).class().map(String::from))
    };
    Ty::Object(
        declared.or_else(attributed).unwrap_or_else(|| BUILDER.into()),
        vec![Ty::object(model)],
    )
}

fn factory_of(resolver: &mut Resolver, model: &str) -> String {
    let name = format!(
        "{}Factory",
        model.split_once("\\Models\\").map_or(short_name(model), |(_, rest)| rest)
    );
    let named = resolver
        .class_ending_with(&format!("Factories\\{name}"))
        .or_else(|| resolver.class_ending_with(&name));
    named.filter(|class| resolver.is_a(class, FACTORY)).unwrap_or_else(|| FACTORY.into())
}

fn is_scope(found: &Found) -> bool {
    found
        .method()
        .is_some_and(|method| attributes_named(&method.attributes, "Scope").next().is_some())
}

fn scope(resolver: &mut Resolver, model: &str, name: &str) -> Option<Found> {
    let prefixed = resolver.own_method(model, &format!("scope{name}"));
    prefixed.or_else(|| resolver.own_method(model, name).filter(is_scope))
}

/// The type of a relation's query, and that of the property of the same name.
fn relation(resolver: &mut Resolver, method: &Found) -> Option<(Ty, Ty)> {
    let mut returned = method.signature().returned.as_deref()?.options().first()?;
    let call = loop {
        let Literal::Call(call) = returned else { return None };
        match call.receiver.as_ref()? {
            Literal::This => break call,
            earlier => returned = earlier,
        }
    };
    let related = resolver.value_in(&method.owner.fqn, call.arguments.argument(0, "related"));
    let related = related.class()?;
    let declared = method
        .signature()
        .returns
        .native
        .as_ref()
        .and_then(|own| own.ty.classes().first().copied());
    let class = declared.map_or_else(|| format!("{RELATIONS}{}", studly(&call.name)), String::from);
    let value =
        if call.name.contains("Many") { collection_of(related) } else { Ty::object(related) };
    Some((Ty::Object(class, vec![Ty::object(related)]), value))
}

fn property(
    resolver: &mut Resolver,
    &Member { class, name, is_write, .. }: &Member,
) -> Option<Magic> {
    let verb = if is_write { "set" } else { "get" };
    let gives = |found: &Found, is_it: fn(&str) -> bool| {
        found.signature().returns.best().is_some_and(|own| own.ty.classes().into_iter().any(is_it))
    };
    let accessor =
        resolver.own_method(class, &format!("{verb}{}Attribute", studly(name))).or_else(|| {
            resolver
                .own_method(class, &studly(name))
                .filter(|found| gives(found, |own| short_name(own) == "Attribute"))
        });
    if let Some(accessor) = accessor {
        return Some(Magic {
            targets: vec![accessor],
            reason: "Eloquent runs this accessor or mutator",
            ..Magic::default()
        });
    }
    let method = resolver.own_method(class, name).filter(|_| !is_write)?;
    let result = relation(resolver, &method).map(|(_, value)| value);
    let is_relation = result.is_some()
        || method.signature().returned.is_some()
        || gives(&method, |own| own.starts_with(RELATIONS));
    is_relation.then(|| Magic {
        targets: vec![method],
        reason: "Eloquent loads this relation",
        result,
        possible: None,
    })
}

pub(super) fn other_names(
    resolver: &mut Resolver,
    class: &str,
    method: &str,
) -> Vec<(CallKind, String)> {
    // A trait may be a model's, and so may a class that is gone.
    let is_class = resolver.own_class(class).is_some_and(|own| own.kind != SymbolKind::Trait);
    if is_class && !is_model(resolver, class) {
        return Vec::new();
    }
    let accessed =
        ["get", "set"].iter().find_map(|verb| method.strip_prefix(verb)?.strip_suffix("Attribute"));
    let mut names = vec![(CallKind::Property, separated(accessed.unwrap_or(method), '_'))];
    names.push((CallKind::Property, method.into()));
    names.extend(method.strip_prefix("scope").map(|scope| (CallKind::Method, scope.into())));
    names
}

pub(super) fn link(resolver: &mut Resolver, file: &File) {
    for call in file
        .calls
        .iter()
        .filter(|call| call.kind.has_receiver() && (call.is(CALLS) || call.is(MODEL_EVENTS)))
    {
        for receiver in call.receiver.alternatives() {
            match receiver {
                Ty::Object(class, generics) => match subject(resolver, class, generics) {
                    Some(Subject::Model(model) | Subject::Collection(model)) => {
                        link_call(resolver, call, Some(&model))
                    }
                    Some(Subject::Query(model) | Subject::Factory(model)) => {
                        link_call(resolver, call, model.as_deref())
                    }
                    None => {}
                },
                Ty::Unknown if !call.is("with load has") => link_call(resolver, call, None),
                _ => {}
            }
        }
    }
    for class in file.classes() {
        for (_, observers) in attributed(resolver, class, "ObservedBy") {
            link_observers(resolver, &class.fqn, &observers, class.span.line_start);
        }
        if let Some(field) = class.fields.iter().find(|field| field.name == "observers") {
            for (model, observers) in resolver.field_value(&class.fqn, "observers").entries() {
                link_observers(resolver, model.class().unwrap_or_default(), observers, field.line);
            }
        }
        if let Some(field) = class.fields.iter().find(|field| field.name == "dispatchesEvents") {
            for (event, made) in resolver.field_value(&class.fqn, &field.name).entries() {
                let id = event_id(&class.fqn, event.text().unwrap_or_default());
                resolver.link_new(
                    &Origin::new(id, field.line, "the model dispatches it"),
                    made.class().unwrap_or_default(),
                );
            }
        }
    }
}

/// The id of a model's events of one kind: `model:App\User saved`.
fn event_id(model: &str, event_or_method: &str) -> String {
    let has = |part| event_or_method.contains(part);
    let kind = if has("elet") || has("destroy") {
        "deleted"
    } else if has("restor") {
        "restored"
    } else {
        "saved"
    };
    format!("model:{model} {kind}")
}

fn link_observers(resolver: &mut Resolver, model: &str, observers: &Literal, line: usize) {
    for observer in observers.classes() {
        for event in MODEL_EVENTS.split(' ') {
            if resolver.own_method(observer, event).is_some() {
                let origin = Origin::new(event_id(model, event), line, "it observes the model");
                resolver.link_callback(&origin, &Literal::Class(observer.into()), event);
            }
        }
    }
}

fn link_call(resolver: &mut Resolver, call: &Invocation, model: Option<&str>) {
    let first = call.arguments.at(0);
    match (call.name.as_str(), model) {
        ("observe", Some(model)) => link_observers(resolver, model, first, call.site.line_start),
        ("factory", Some(model)) => {
            let factory = factory_of(resolver, model);
            resolver.link_new(&call.because("it is the model's factory"), &factory);
        }
        (event, Some(model)) if call.is(MODEL_EVENTS) => {
            let subclasses = resolver.descendants(model);
            for model in subclasses.iter().map(|own| own.fqn.as_str()).chain([model]) {
                resolver.link_callback(
                    &call.registers(event_id(model, event), "it observes the model"),
                    first,
                    "",
                );
            }
        }
        _ if call.is("scopes")
            || ["with", "load", "has", "where", "orWhere", "doesnt"]
                .iter()
                .any(|own| call.name.starts_with(own)) =>
        {
            link_quoted(resolver, call, model);
        }
        (write, Some(model)) if resolver.own_class(model).is_some() => {
            resolver.link_id(
                &call.because("Eloquent fires the model's events"),
                event_id(model, write),
            );
            if write.contains("reate") {
                resolver.link_id(&call.because("Eloquent makes the model"), class_id(model));
            }
        }
        _ => {}
    }
}

/// Scopes and relations that a query names in strings, such as `with('author.profile:id')`.
fn link_quoted(resolver: &mut Resolver, call: &Invocation, model: Option<&str>) {
    let (given, is_scope) = (
        if call.is("with load loadMissing scopes") {
            &call.arguments
        } else {
            call.arguments.at(0)
        },
        call.is("scopes"),
    );
    let keys =
        given.items().chain(given.at(0).items()).filter_map(|item| item.key.as_ref()?.text());
    let origin = call.because(if is_scope {
        "the query names this scope"
    } else {
        "the query names this relation"
    });
    for path in given.texts().into_iter().chain(keys) {
        let mut model = model.map(String::from);
        let names = path.split([':', ' ']).next().unwrap_or_default().split('.');
        for name in
            names.take_while(|name| name.starts_with(char::is_alphabetic) && !name.contains('*'))
        {
            let found = model.and_then(|model| {
                if is_scope {
                    scope(resolver, &model, name)
                } else {
                    resolver.own_method(&model, name)
                }
            });
            match &found {
                Some(found) => resolver.link_id(&origin, found.id()),
                None if is_scope => resolver.link_unknown(&origin, CallKind::Method, name),
                None => resolver.link_unknown(&origin, CallKind::Property, &separated(name, '_')),
            }
            model = found.and_then(|found| match relation(resolver, &found)?.0 {
                Ty::Object(_, related) => related.first()?.classes().first().map(|&own| own.into()),
                _ => None,
            });
        }
    }
}
