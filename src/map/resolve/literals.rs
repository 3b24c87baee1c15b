//! The value of a literal that refers to constants, properties, parameters or other routines.

use std::ops::Range;

use super::Resolver;
use super::members::Found;
use crate::map::key::KeyKind;
use crate::map::literal::{ANY, Closure, Item, Literal, LiteralCall};
use crate::map::model::short_name;
use crate::map::types::Ty;

/// One value may take this many look-ups, one within another this deep.
const MAX_LOOK_UPS: usize = 200;
const MAX_DEPTH: usize = 5;
const MAX_TEXTS: usize = 64;
const MAX_TEXT_BYTES: usize = 1_000;
/// An abstract method stands for those of this many subclasses at most.
const MAX_SUBCLASSES: usize = 12;

#[derive(Clone, Copy)]
struct Context<'a> {
    /// The classes that `$this` may be.
    this: &'a [&'a str],
    /// The routine's arguments; `None` if its caller is not known.
    arguments: Option<&'a Literal>,
    depth: usize,
}

impl Resolver<'_> {
    /// The value of a literal in the code of `class`.
    pub(in crate::map) fn value_in(&mut self, class: &str, literal: &Literal) -> Literal {
        self.value_among(&[class], literal)
    }

    pub(super) fn value_among(&mut self, this: &[&str], literal: &Literal) -> Literal {
        self.look_ups = 0;
        self.reduce(literal, Context { this, arguments: None, depth: 0 })
    }

    /// What a method of `class` returns, if that was kept.
    pub(in crate::map) fn returned_by(&mut self, class: &str, method: &str) -> Literal {
        let returned =
            self.method(class, &[], method).and_then(|found| found.signature().returned.clone());
        returned.map(|returned| self.value_in(class, &returned)).unwrap_or_default()
    }

    fn reduce(&mut self, literal: &Literal, context: Context) -> Literal {
        let mut reduce = |literal| self.reduce(literal, context);
        match literal {
            Literal::Unknown | Literal::Text(_) | Literal::Class(_) => literal.clone(),
            Literal::This => {
                Literal::either(context.this.iter().map(|&own| Literal::Class(own.into())))
            }
            Literal::List(items) => Literal::List(
                items
                    .iter()
                    .map(|item| Item {
                        key: item.key.as_ref().map(&mut reduce),
                        value: reduce(&item.value),
                    })
                    .collect::<Vec<_>>(),
            ),
            Literal::Either(options) => Literal::either(options.iter().map(reduce)),
            Literal::New(class, arguments) => {
                Literal::New(class.clone(), Box::new(reduce(arguments)))
            }
            Literal::Closure(closure) => Literal::Closure(Box::new(Closure {
                returns: reduce(&closure.returns),
                ..Closure::clone(closure)
            })),
            Literal::Joined(parts) => join(&parts.iter().map(reduce).collect::<Vec<_>>()),
            Literal::Parameter(position, default) => match context.arguments {
                Some(given) if given.items().count() > *position => given.at(*position).clone(),
                Some(_) => reduce(default),
                None => Literal::Unknown,
            },
            Literal::Values(array) => {
                Literal::either(reduce(array).items().map(|item| item.value.clone()))
            }
            Literal::Keys(array) => {
                Literal::either(reduce(array).entries().map(|(key, _)| key.clone()))
            }
            Literal::Offset(array, key) => {
                Literal::either(reduce(array).options().iter().map(|array| {
                    key.parse().map_or(array.get(key), |position| array.at(position)).clone()
                }))
            }
            // The constant of a package that is not installed still tells one name from another.
            Literal::Constant(class, name) => self
                .initial_value(class, name, context)
                .unwrap_or_else(|| Literal::of(format!("{}::{name}", short_name(class)))),
            Literal::Property(owner, name) => {
                let owner = reduce(owner);
                // `Case->value` of an enum is the case's value, which `owner` already is.
                if name == "value" && owner.text().is_some() {
                    return owner;
                }
                let classes = owner.classes().into_iter();
                Literal::either(
                    classes.filter_map(|class| self.initial_value(class, name, context)),
                )
            }
            Literal::Call(call) => self.result(call, context),
        }
    }

    fn may_look_up(&mut self, context: Context) -> bool {
        self.look_ups += 1;
        self.look_ups <= MAX_LOOK_UPS && context.depth < MAX_DEPTH
    }

    fn initial_value(&mut self, class: &str, name: &str, context: Context) -> Option<Literal> {
        self.may_look_up(context).then_some(())?;
        self.note(KeyKind::Member, name);
        let ancestry = self.ancestry(class);
        let mut values = ancestry.ancestors.iter().map(|own| own.class.field_value(name));
        let value = values.find(|value| **value != Literal::Unknown)?;
        Some(
            self.reduce(
                value,
                Context { this: &[class], arguments: None, depth: context.depth + 1 },
            ),
        )
    }

    fn result(&mut self, call: &LiteralCall, context: Context) -> Literal {
        let arguments = self.reduce(&call.arguments, context);
        let (name, is_function) = (call.name.as_str(), call.receiver.is_none());
        if let Some(value) = is_function.then(|| string_function(name, &arguments)).flatten() {
            return value;
        }
        let mut results = Vec::new();
        for (class, found) in self.routines_called(call, context) {
            if let Some(returned) = &found.signature().returned
                && self.may_look_up(context)
            {
                let (this, arguments) = (&[class.as_str()], Some(&arguments));
                results.push(
                    self.reduce(returned, Context { this, arguments, depth: context.depth + 1 }),
                );
            }
        }
        let frameworks = self.all_symbols.frameworks.iter();
        let by_framework =
            || frameworks.clone().find_map(|own| own.value(name, is_function, &arguments));
        Some(Literal::either(results))
            .filter(|own| *own != Literal::Unknown)
            .or_else(by_framework)
            .unwrap_or_default()
    }

    /// Each with the class that it is called on.
    fn routines_called(&mut self, call: &LiteralCall, context: Context) -> Vec<(String, Found)> {
        let Some(receiver) = &call.receiver else {
            let function = self.symbol(KeyKind::Function, &call.name);
            return Vec::from_iter(function.map(|own| (String::new(), Found::routine(own, None))));
        };
        let classes = match (&call.subject, receiver) {
            (Some(subject), Literal::Unknown) => self.linked_receiver(subject),
            _ => self.type_of(receiver, context).classes().into_iter().map(String::from).collect(),
        };
        let mut routines = Vec::new();
        for class in classes {
            let Some(found) = self.method(&class, &[], &call.name) else { continue };
            if !found.method().is_some_and(|method| method.modifiers.is_abstract) {
                routines.push((class, found));
                continue;
            }
            for subclass in self.descendants(&class).iter().take(MAX_SUBCLASSES) {
                let found = self.method(&subclass.fqn, &[], &call.name);
                routines.extend(found.map(|found| (subclass.fqn.clone(), found)));
            }
        }
        routines
    }

    /// The classes of the receiver at these bytes. Needs sorted calls.
    fn linked_receiver(&self, subject: &Range<usize>) -> Vec<String> {
        let calls = &self.links.calls;
        let first = calls.partition_point(|link| link.site.subject.start < subject.start);
        let chain =
            calls.iter().skip(first).take_while(|own| own.site.subject.start == subject.start);
        let receiver =
            chain.filter(|link| link.site.subject == *subject).find_map(|link| link.receiver);
        let classes = receiver.and_then(|text| self.texts.get_index(text.0));
        classes.into_iter().flat_map(|classes| classes.split('|')).map(String::from).collect()
    }

    fn type_of(&mut self, literal: &Literal, context: Context) -> Ty {
        match literal {
            Literal::This => Ty::union(context.this.iter().map(|&class| Ty::object(class))),
            Literal::Property(owner, name) => {
                let owner = self.type_of(owner, context);
                self.field(&owner, name, true)
            }
            other => other.class().map(Ty::object).unwrap_or_default(),
        }
    }
}

/// Every text that the parts can make together.
fn join(parts: &[Literal]) -> Literal {
    let mut texts = vec![String::new()];
    for part in parts {
        let endings = || part.options().iter().map(|own| own.text().or(own.class()).unwrap_or(ANY));
        let extend = |start: &'_ String| {
            let start = start.clone();
            endings().map(move |end| match end.strip_prefix(ANY) {
                Some(rest) if start.ends_with(ANY) => [&start, rest].concat(),
                _ => [&start, end].concat(),
            })
        };
        texts = texts
            .iter()
            .flat_map(extend)
            .filter(|text| text.len() <= MAX_TEXT_BYTES)
            .take(MAX_TEXTS)
            .collect();
    }
    Literal::either(
        texts
            .into_iter()
            .map(|text| if text == ANY { Literal::Unknown } else { Literal::Text(text) }),
    )
}

/// What PHP's own functions make of texts, as far as names and addresses need it.
fn string_function(name: &str, arguments: &Literal) -> Option<Literal> {
    let first = arguments.at(0);
    let each = |change: &dyn Fn(&str) -> String| {
        let changed = |option: &Literal| option.text().map(change).map(Literal::Text);
        Literal::either(first.options().iter().map(|option| changed(option).unwrap_or_default()))
    };
    let cut = |c: char| arguments.at(1).text().map_or(c.is_whitespace(), |set| set.contains(c));
    Some(match name {
        "trim" => each(&|text| text.trim_matches(cut).into()),
        "ltrim" => each(&|text| text.trim_start_matches(cut).into()),
        "rtrim" => each(&|text| text.trim_end_matches(cut).into()),
        "strtolower" => each(&str::to_lowercase),
        "strtoupper" => each(&str::to_uppercase),
        "urlencode" | "rawurlencode" => each(&|text| text.replace('/', "%2F")),
        "dirname" => each(&|text| format!("{text}/..")),
        "array_merge" => {
            Literal::List(arguments.items().flat_map(|own| own.value.items()).cloned().collect())
        }
        "implode" => {
            let Literal::List(items) = arguments.at(1) else { return None };
            let parts = items.iter().flat_map(|item| [first.clone(), item.value.clone()]);
            join(&parts.skip(1).collect::<Vec<_>>())
        }
        "sprintf" => {
            let mut pieces = first.text()?.split('%');
            let mut parts = vec![Literal::of(pieces.next()?)];
            for (piece, position) in pieces.zip(1..) {
                let rest = piece.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
                parts.extend([
                    arguments.at(position).clone(),
                    Literal::of(rest.get(1..).unwrap_or_default()),
                ]);
            }
            join(&parts)
        }
        _ => return None,
    })
}
