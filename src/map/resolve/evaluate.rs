//! The type of each expression of a routine.

use std::sync::Arc;

use super::Resolver;
use super::generics::bind_static;
use super::members::Found;
use crate::map::code::{Expr, Routine, Value};
use crate::map::key::KeyKind;
use crate::map::model::{Outline, Symbol, SymbolKind};
use crate::map::types::Ty;

/// The types found so far in one routine.
pub(super) struct Values {
    pub(super) this: Ty,
    types: Vec<Ty>,
    /// The routine itself, unless it is top-level code.
    own: Option<Found>,
}

impl Values {
    /// What a loop has yet to bring around counts as nothing.
    pub(super) fn get(&self, value: Value) -> &Ty {
        match value {
            Value::Unknown => &Ty::Unknown,
            Value::Plain => &Ty::Plain,
            Value::This => &self.this,
            Value::At(at) => self.types.get(at).unwrap_or(&Ty::Plain),
        }
    }

    /// The trait whose method this is.
    pub(super) fn own_trait(&self) -> Option<&Arc<Symbol>> {
        self.own.as_ref().map(|own| &own.owner).filter(|owner| owner.kind == SymbolKind::Trait)
    }
}

impl Resolver<'_> {
    pub(super) fn routine(&mut self, outline: &Outline, routine: &Routine) {
        let source = self.source(outline, routine.source);
        let own = Found::of(outline, routine.owner);
        let class = own.as_ref().map(|own| &own.owner).filter(|owner| !owner.is_function());
        let this = class.map_or(Ty::Unknown, |class| self.this_in(class));
        let mut values = Values { this, types: Vec::with_capacity(routine.expressions.len()), own };

        // A first round finds what the loops bring around, for the second to start from.
        let has_loop = routine.expressions.iter().any(|e| matches!(e, Expr::Loop(_, Value::At(_))));
        for source in has_loop.then_some(None).into_iter().chain([Some(source)]) {
            for (at, expression) in routine.expressions.iter().enumerate() {
                let ty = match expression {
                    Expr::Call(call) => self.call(call, &values, source),
                    Expr::Property(access) => self.property(access, &values, source),
                    expression => self.evaluate(expression, &values),
                };
                let ty = self.without_alias(ty).bounded();
                match values.types.get_mut(at) {
                    Some(earlier) => *earlier = ty,
                    None => values.types.push(ty),
                }
            }
        }
    }

    fn evaluate(&mut self, expression: &Expr, values: &Values) -> Ty {
        let get = |value: &Value| values.get(*value);
        match expression {
            Expr::Known(ty) => bind_static(ty.clone(), &values.this),
            Expr::Parent => values.this.map(&mut |this| self.parent_of(this)),
            Expr::Parameter(position) => {
                bind_static(self.parameter(values, *position), &values.this)
            }
            Expr::Property(access) => self.property(access, values, None),
            Expr::Constant(owner, name) => self.field(get(owner), name, false),
            Expr::Offset(array, key) => self.offset(get(array), key.as_deref()),
            Expr::Element(array) => self.element(get(array)),
            Expr::ArrayOf(values) => get(values).clone().array_of(),
            Expr::Shape(entries) => Ty::Shape(
                entries.iter().map(|(key, value)| (key.clone(), get(value).clone())).collect(),
            ),
            Expr::Either(one, other) | Expr::Loop(one, other) => {
                Ty::union([get(one).clone(), get(other).clone()])
            }
            Expr::FirstKnown(first, second) => match (get(first), get(second)) {
                (Ty::Object(class, none), declared @ Ty::Object(same, _))
                    if none.is_empty() && class == same =>
                {
                    declared.clone()
                }
                (Ty::Unknown | Ty::Plain, declared) => declared.clone(),
                (first, declared) => {
                    first.map(&mut |ty| if *ty == Ty::Unknown { declared } else { ty }.clone())
                }
            },
            Expr::Is(value, class) => get(class).map(&mut |class| self.narrow(get(value), class)),
            Expr::IsNot(value, class) => get(value).map(&mut |ty| match (ty, get(class)) {
                (Ty::Object(own, _), Ty::Object(class, _)) if self.is_a(own, class) => Ty::Plain,
                _ => ty.clone(),
            }),
            Expr::Passed(object, method) => get(object).map(&mut |ty| self.proven(ty, method)),
            Expr::NameOf(object) => Ty::ClassName(Box::new(get(object).clone())),
            Expr::Named(value) => get(value).map(&mut |ty| match ty {
                Ty::ClassName(class) => (**class).clone(),
                Ty::Object(..) | Ty::Intersection(_) => ty.clone(),
                _ => Ty::Unknown,
            }),
            Expr::Closure(result) => Ty::Callable(Vec::new(), Box::new(get(result).clone())),
            Expr::ResultOf(callable) => result_of(get(callable)),
            Expr::CallbackParameter { call, argument, parameter } => {
                self.callback_parameter(call, values, *argument, *parameter)
            }
            Expr::Call(call) => self.call(call, values, None),
        }
    }

    fn parameter(&mut self, values: &Values, position: usize) -> Ty {
        let Some(own) = &values.own else { return Ty::Unknown };
        let ty = self.type_in(own, |signature| Some(&signature.parameters.get(position)?.declared));
        let is_variadic = own.signature().parameters.get(position).is_some_and(|p| p.variadic);
        if is_variadic { ty.array_of() } else { ty }
    }

    fn parent_of(&mut self, this: &Ty) -> Ty {
        let Ty::Object(class, arguments) = this else { return Ty::Unknown };
        let ancestry = self.ancestry(class);
        let parent =
            ancestry.ancestors.first().and_then(|own| own.class.inheritance.extends.first());
        parent.map_or(Ty::Plain, |parent| {
            Ty::Object(parent.clone(), self.seen_as(class, arguments, parent).unwrap_or_default())
        })
    }

    fn proven(&mut self, object: &Ty, method: &str) -> Ty {
        let Ty::Object(class, arguments) = object else { return object.clone() };
        let found = self.method(class, arguments, method);
        match found.as_ref().and_then(|found| found.signature().proves.as_ref()) {
            Some(proof) => proof.ty.map(&mut |class| self.narrow(object, class)),
            None => object.clone(),
        }
    }

    /// Spells out the aliases that stand at the top of a type; deeper ones wait their turn.
    fn without_alias(&mut self, ty: Ty) -> Ty {
        if !ty.alternatives().iter().any(|part| matches!(part, Ty::Alias(..))) {
            return ty;
        }
        ty.map(&mut |part| {
            let Ty::Alias(class, name) = part else { return part.clone() };
            let class = self.symbol(KeyKind::Class, class);
            let mut aliases = class.iter().flat_map(|class| &class.inheritance.aliases);
            let meant = aliases.find(|(own, ty)| own == name && !matches!(ty, Ty::Alias(..)));
            meant.map(|(_, ty)| ty.clone()).unwrap_or_default()
        })
    }

    /// What is left of `value` once it is known to be a `class`.
    fn narrow(&mut self, value: &Ty, class: &Ty) -> Ty {
        let Ty::Object(name, _) = class else { return value.clone() };
        let related = value.map(&mut |ty| match ty {
            Ty::Object(own, _) if self.is_a(own, name) => ty.clone(),
            Ty::Object(own, _) if !self.is_a(name, own) => Ty::Plain,
            Ty::Intersection(parts) => {
                Ty::Intersection([parts, std::slice::from_ref(class)].concat())
            }
            Ty::Object(..) | Ty::Unknown => class.clone(),
            _ => Ty::Plain,
        });
        match related {
            // Unrelated types can still meet in one object, by way of an interface.
            Ty::Plain => match value.map(&mut Ty::clone) {
                object @ Ty::Object(..) => Ty::Intersection(vec![object, class.clone()]),
                _ => class.clone(),
            },
            related => related,
        }
    }

    /// What `foreach` yields.
    pub(super) fn element(&mut self, iterable: &Ty) -> Ty {
        self.contents(iterable, None, |this, object| {
            let direct = this.iterated(object);
            if direct != Ty::Unknown {
                return direct;
            }
            match this.result_of_method(object, "getIterator") {
                Ty::Unknown => this.result_of_method(object, "current"),
                iterator => this.contents(&iterator, None, Self::iterated),
            }
        })
    }

    fn iterated(&mut self, object: &Ty) -> Ty {
        let Ty::Object(class, arguments) = object else { return Ty::Unknown };
        // Of a class that is not installed, `Collection<int, Item>` still says enough.
        let is_known = !self.ancestry(class).ancestors.is_empty();
        let arguments = if is_known {
            self.seen_as(class, arguments, "Traversable")
        } else {
            Some(arguments.clone())
        };
        arguments.and_then(|mut arguments| arguments.pop()).unwrap_or_default()
    }

    fn offset(&mut self, array: &Ty, key: Option<&str>) -> Ty {
        self.contents(array, key, |this, object| this.result_of_method(object, "offsetGet"))
    }

    /// The values of an array, or what `of_object` finds in an object.
    fn contents(
        &mut self,
        container: &Ty,
        key: Option<&str>,
        of_object: fn(&mut Self, &Ty) -> Ty,
    ) -> Ty {
        // In `Collection|Item[]` the array is there to describe the object.
        let is_described = container.alternatives().iter().any(|ty| matches!(ty, Ty::Array(_)));
        container.map(&mut |ty| match ty {
            Ty::Array(values) => (**values).clone(),
            Ty::Shape(entries) => {
                let chosen = entries.iter().filter(|(own, _)| key.is_none_or(|key| key == own));
                Ty::union(chosen.map(|(_, ty)| ty.clone()))
            }
            Ty::Object(..) => match of_object(self, ty) {
                Ty::Unknown if is_described => Ty::Plain,
                contents => contents,
            },
            Ty::Intersection(parts) => {
                let mut each = parts.iter().map(|part| self.contents(part, key, of_object));
                each.find(|ty| *ty != Ty::Unknown).unwrap_or_default()
            }
            Ty::Unknown => Ty::Unknown,
            _ => Ty::Plain,
        })
    }
}

pub(super) fn result_of(callable: &Ty) -> Ty {
    callable.map(&mut |ty| match ty {
        Ty::Callable(_, result) => (**result).clone(),
        _ => Ty::Unknown,
    })
}
