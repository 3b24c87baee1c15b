//! Where a call leads, and what it returns.

use super::Resolver;
use super::evaluate::{Values, result_of};
use super::generics::{Bindings, bind_static, substitute};
use super::members::Found;
use super::symbols::is_built_in;
use crate::base::order;
use crate::map::code::{Call, CallKind};
use crate::map::key::KeyKind;
use crate::map::links::{Link, TextId, UNRESOLVED_CALL, UNRESOLVED_CLASS};
use crate::map::model::{Parameter, method_id, short_name};
use crate::map::types::Ty;

const CONSTRUCTOR: &str = "__construct";

/// One place that a call can lead to.
enum Callee {
    /// With the type that `static` stands for.
    Known(Found, Ty),
    /// Its id is known, but not its declaration: it is built in, or not installed.
    Opaque(String),
    Unknown,
}

impl Resolver<'_> {
    /// The call's result. With a `source`, the call is also linked.
    pub(super) fn call(&mut self, call: &Call, values: &Values, source: Option<TextId>) -> Ty {
        let receiver = values.get(call.receiver);
        let magic = self.magic_of_call(call, receiver);
        let callees = match &magic.targets[..] {
            _ if call.kind == CallKind::Note => Vec::new(),
            [] => self.callees(call, values),
            targets => targets
                .iter()
                .map(|found| Callee::Known(found.clone(), Ty::object(&found.owner.fqn)))
                .collect::<Vec<_>>(),
        };
        if let Some(source) = source {
            let reason = (!magic.targets.is_empty()).then_some(magic.reason);
            self.link(call, values, source, &callees, reason);
            self.link_possible(&magic, CallKind::Method, source, &call.site);
            let known = callees.iter().find_map(|callee| match callee {
                Callee::Known(found, _) => Some(found),
                _ => None,
            });
            self.keep_invocation(call, values, source, known);
        }
        if call.is_statement {
            return Ty::Plain;
        }
        if let Some(result) = magic.result {
            return result;
        }
        if call.kind.instantiates() {
            return self.instance(call, values, &callees);
        }
        if call.kind == CallKind::DynamicFunction && !matches!(receiver, Ty::Object(..)) {
            return result_of(receiver);
        }
        Ty::union(callees.iter().map(|callee| match callee {
            Callee::Known(found, receiver) => {
                let declared = self.type_in(found, |signature| Some(&signature.returns));
                self.applied(declared, found, receiver, Some((call, values)))
            }
            _ => Ty::Unknown,
        }))
    }

    pub(super) fn result_of_method(&mut self, object: &Ty, name: &str) -> Ty {
        let Ty::Object(class, arguments) = object else { return Ty::Unknown };
        let Some(found) = self.method(class, arguments, name) else { return Ty::Unknown };
        let declared = self.type_in(&found, |signature| Some(&signature.returns));
        self.applied(declared, &found, object, None)
    }

    pub(super) fn callback_parameter(
        &mut self,
        call: &Call,
        values: &Values,
        argument: usize,
        parameter: usize,
    ) -> Ty {
        let name = call.arguments.get(argument).and_then(|(name, _)| name.as_deref());
        Ty::union(self.callees(call, values).iter().map(|callee| {
            let Callee::Known(found, receiver) = callee else { return Ty::Unknown };
            let Some(at) = receiving(&found.signature().parameters, argument, name) else {
                return Ty::Unknown;
            };
            let callback =
                self.type_in(found, |signature| Some(&signature.parameters.get(at)?.declared));
            let declared = callback.alternatives().iter().find_map(|ty| match ty {
                Ty::Callable(parameters, _) => parameters.get(parameter).cloned(),
                _ => None,
            });
            self.applied(declared.unwrap_or_default(), found, receiver, Some((call, values)))
        }))
    }

    /// A type from the callee's signature, as it is in this call.
    fn applied(
        &mut self,
        mut ty: Ty,
        found: &Found,
        receiver: &Ty,
        call: Option<(&Call, &Values)>,
    ) -> Ty {
        if ty.has_template() {
            let mut bindings = Bindings::of(&found.owner, &found.arguments);
            bindings.extend(
                call.map(|(call, values)| self.inferred(found, call, values)).unwrap_or_default(),
            );
            ty = substitute(&ty, &bindings);
        }
        bind_static(ty, found.mixin.as_ref().unwrap_or(receiver))
    }

    fn inferred(&mut self, found: &Found, call: &Call, values: &Values) -> Bindings {
        let mut bindings = Bindings::default();
        for (position, (name, value)) in call.arguments.iter().enumerate() {
            if let Some(at) = receiving(&found.signature().parameters, position, name.as_deref()) {
                let expected =
                    self.type_in(found, |signature| Some(&signature.parameters.get(at)?.declared));
                self.infer(&expected, values.get(*value), &mut bindings);
            }
        }
        bindings
    }

    /// What `new` makes: its generic arguments follow from those of the constructor.
    fn instance(&mut self, call: &Call, values: &Values, callees: &[Callee]) -> Ty {
        match (values.get(call.receiver), callees) {
            (Ty::Object(class, none), [Callee::Known(found, _)])
                if none.is_empty() && !found.arguments.is_empty() && found.owner.fqn == *class =>
            {
                let bindings = self.inferred(found, call, values);
                let templates = &found.owner.inheritance.templates;
                Ty::Object(
                    class.clone(),
                    templates.iter().map(|ty| substitute(ty, &bindings)).collect(),
                )
            }
            (receiver, _) => receiver.clone(),
        }
    }

    fn callees(&mut self, call: &Call, values: &Values) -> Vec<Callee> {
        let name = match call.kind {
            CallKind::Function => return vec![self.function(call)],
            CallKind::DynamicMethod
            | CallKind::Property
            | CallKind::Attribute
            | CallKind::Framework
            | CallKind::Note => {
                return vec![Callee::Unknown];
            }
            CallKind::Constructor | CallKind::DynamicConstructor => CONSTRUCTOR,
            CallKind::DynamicFunction => "__invoke",
            CallKind::Method | CallKind::Static | CallKind::Callable => &call.name,
        };
        let mut callees = Vec::new();
        let receiver = values.get(call.receiver);
        self.add_callees(receiver, name, &mut callees);
        if callees.iter().any(|callee| !matches!(callee, Callee::Unknown))
            && !receiver.alternatives().contains(&Ty::Unknown)
        {
            // An alternative without the method is one that this code does not meet.
            callees.retain(|callee| !matches!(callee, Callee::Unknown));
        }
        // Whatever its users put in its place, a trait that calls its own method means that too.
        if let Some(own) = values.own_trait().filter(|_| *receiver == values.this)
            && let Some(found) = self.method(&own.fqn, &own.inheritance.templates, name)
            && found.method().is_some_and(|method| !method.modifiers.is_abstract)
            && !callees
                .iter()
                .any(|c| matches!(c, Callee::Known(known, _) if known.owner.fqn == found.owner.fqn))
        {
            callees.push(Callee::Known(found, values.this.clone()));
        }
        if call.is_relative && *receiver != values.this {
            for callee in &mut callees {
                if let Callee::Known(_, receiver) = callee {
                    receiver.clone_from(&values.this);
                }
            }
        }
        if callees.is_empty() { vec![Callee::Unknown] } else { callees }
    }

    fn add_callees(&mut self, receiver: &Ty, name: &str, callees: &mut Vec<Callee>) {
        match receiver {
            Ty::Union(parts) => parts.iter().for_each(|part| self.add_callees(part, name, callees)),
            Ty::Template(_, bound) => self.add_callees(bound, name, callees),
            Ty::Object(class, arguments) => {
                callees.push(match self.method(class, arguments, name) {
                    Some(found) => Callee::Known(found, receiver.clone()),
                    None => match &self.ancestry(class).opaque {
                        Some(ancestor) => Callee::Opaque(method_id(ancestor, name)),
                        None => Callee::Unknown,
                    },
                })
            }
            Ty::Intersection(parts) => {
                let mut options = Vec::new();
                for part in parts {
                    self.add_callees(part, name, &mut options);
                }
                let rank = |callee: &Callee| match callee {
                    Callee::Known(found, _) => u8::from(found.is_magic() || found.mixin.is_some()),
                    Callee::Opaque(_) => 2,
                    Callee::Unknown => 3,
                };
                callees.extend(options.into_iter().min_by_key(rank).map(|callee| match callee {
                    Callee::Known(found, _) => Callee::Known(found, receiver.clone()),
                    other => other,
                }));
            }
            Ty::Unknown | Ty::Static(_) => callees.push(Callee::Unknown),
            _ => {}
        }
    }

    /// A function that is declared nowhere is taken for one of PHP's own.
    fn function(&mut self, call: &Call) -> Callee {
        let global = if call.is_relative { short_name(&call.name) } else { &call.name };
        let own = call.is_relative.then(|| self.symbol(KeyKind::Function, &call.name)).flatten();
        match own.or_else(|| self.symbol(KeyKind::Function, global)) {
            Some(function) => Callee::Known(Found::routine(function, None), Ty::Unknown),
            None => Callee::Opaque(["function:", global].concat()),
        }
    }

    fn link(
        &mut self,
        call: &Call,
        values: &Values,
        source: TextId,
        callees: &[Callee],
        reason: Option<&str>,
    ) {
        let name = short_name(&call.name);
        let may_be_no_call = matches!(call.kind, CallKind::Callable | CallKind::DynamicFunction);
        let ids = callees.iter().map(|callee| match callee {
            Callee::Known(found, _) if may_be_no_call && is_built_in(&found.owner) => None,
            Callee::Known(found, _) => Some(found.id()),
            Callee::Opaque(id) if !may_be_no_call && !call.kind.instantiates() => Some(id.clone()),
            _ => None,
        });
        let receiver = values.get(call.receiver);
        let classes = receiver.classes();
        let (targets, constructors): (Vec<_>, Vec<_>) = match call.kind {
            CallKind::Callable => (ids.flatten().collect(), Vec::new()),
            CallKind::Constructor | CallKind::DynamicConstructor => {
                let made = classes.iter().map(|class| {
                    let known = self.symbol(KeyKind::Class, class);
                    let meant = known.as_ref().and_then(|known| {
                        if known.is_alias {
                            known.inheritance.extends.first()
                        } else {
                            Some(&known.fqn)
                        }
                    });
                    ["class:", meant.map_or(*class, String::as_str)].concat()
                });
                let unknown = classes.is_empty().then(|| UNRESOLVED_CLASS.into());
                (made.chain(unknown).collect(), ids.flatten().collect())
            }
            _ => (ids.map(|id| id.unwrap_or_else(|| UNRESOLVED_CALL.into())).collect(), Vec::new()),
        };
        if targets.is_empty() {
            return;
        }
        if targets.iter().any(|target| target == UNRESOLVED_CALL) {
            self.note(KeyKind::Unresolved, name);
        }
        let link = Link {
            source,
            kind: call.kind,
            name: self.text(name),
            site: call.site.clone(),
            receiver: (!classes.is_empty()).then(|| self.text(&classes.join("|"))),
            targets: self.targets(targets),
            constructors: self.targets(constructors),
            reason: reason.map(|reason| self.text(reason)),
            is_possible: false,
        };
        self.links.calls.push(link);
    }

    pub(super) fn targets(&mut self, ids: Vec<String>) -> Vec<TextId> {
        let ids = order::distinct(ids);
        let text = |id: &String| {
            self.note(KeyKind::Target, id);
            self.text(id)
        };
        ids.iter().map(text).collect()
    }
}

/// The position of the parameter that gets an argument.
fn receiving(parameters: &[Parameter], position: usize, name: Option<&str>) -> Option<usize> {
    match name {
        Some(name) => parameters.iter().position(|parameter| parameter.name == name),
        None if position < parameters.len() => Some(position),
        None => parameters.iter().position(|parameter| parameter.variadic),
    }
}
