//! What each variable holds at one point of a routine.

use super::syntax::Node;
use crate::map::code::{Expr, Routine, Value};
use crate::map::literal::Literal;
use crate::map::model::{ANONYMOUS, Parameter};
use crate::map::types::Ty;

/// Every branch copies the state, so a script with thousands of variables forgets the oldest.
const MAX_PLACES: usize = 200;

/// The routine that is being read.
#[derive(Default)]
pub(super) struct Frame<'a> {
    pub(super) routine: Routine,
    pub(super) state: State<'a>,
    /// For each open loop or switch, the states at its `break`s and `continue`s.
    pub(super) loop_exits: Vec<Vec<State<'a>>>,
    /// What the innermost closure has returned so far.
    pub(super) result: Option<Value>,
    /// What `@var` says about the current statement; without a name, about what it assigns.
    pub(super) annotations: Vec<(Option<String>, Value)>,
    /// What the routine's `@global` tags say.
    pub(super) globals: Vec<(String, Value)>,
    /// Each variable that was given a value, with the node that gave it, in source order.
    pub(super) definitions: Vec<(&'a [u8], Node<'a>, Definition)>,
    /// Whether a framework wants all that the routine returns.
    pub(super) keeps_result: bool,
    pub(super) returned: Vec<Literal>,
    pub(super) is_in_closure: bool,
    /// The properties of `$this` that a test's set-up closure has assigned.
    pub(super) prepared: Vec<(&'a [u8], Value)>,
}

/// How a variable got its value from a node.
#[derive(Clone, Copy)]
pub(super) enum Definition {
    Assigned,
    /// `.=`
    Appended,
    /// `foreach` takes the node's values, or its keys.
    Values,
    Keys,
    /// The node is the routine's parameter at this position.
    Parameter(usize),
    Unknown,
}

#[derive(Clone, Default)]
pub(super) struct State<'a> {
    /// By source text: `$a`, or a path such as `$this->b` that was assigned or narrowed.
    places: Vec<(&'a [u8], Value)>,
    /// After `return`, `throw` or `break`.
    pub(super) is_unreachable: bool,
}

impl<'a> State<'a> {
    pub(super) fn get(&self, place: &[u8]) -> Option<Value> {
        self.places.iter().find(|(known, _)| *known == place).map(|&(_, value)| value)
    }

    pub(super) fn properties_of_this(&self) -> impl Iterator<Item = (&'a [u8], Value)> {
        self.places.iter().copied().filter(|(place, _)| place.starts_with(b"$this->"))
    }

    /// A new value, which ends what was known about the paths through `place`.
    pub(super) fn set(&mut self, place: &'a [u8], value: Value) {
        let is_through = |path: &[u8]| {
            path.strip_prefix(place).is_some_and(|rest| matches!(rest, [b'-' | b'?' | b'[', ..]))
        };
        self.places.retain(|(path, _)| !is_through(path));
        self.refine(place, value);
    }

    /// The same value, better known.
    pub(super) fn refine(&mut self, place: &'a [u8], value: Value) {
        if let Some(known) = self.places.iter_mut().find(|(known, _)| *known == place) {
            known.1 = value;
            return;
        }
        if self.places.len() == MAX_PLACES {
            self.places.remove(0);
        }
        self.places.push((place, value));
    }
}

impl<'a> Frame<'a> {
    pub(super) fn add(&mut self, expression: Expr) -> Value {
        self.routine.expressions.push(expression);
        Value::At(self.routine.expressions.len() - 1)
    }

    pub(super) fn either(&mut self, one: Value, other: Value) -> Value {
        match (one, other) {
            (Value::Plain, value) | (value, Value::Plain) => value,
            _ if one == other => one,
            _ => self.add(Expr::Either(one, other)),
        }
    }

    /// Makes the state that of a point which `other` leads to as well.
    pub(super) fn join(&mut self, other: State<'a>) {
        if other.is_unreachable {
            return;
        }
        let own = std::mem::replace(&mut self.state, other);
        if own.is_unreachable {
            return;
        }
        // A path that one side does not know is back to its declared type.
        self.state.places.retain(|(place, _)| is_variable(place) || own.get(place).is_some());
        for (place, value) in own.places {
            match self.state.get(place) {
                Some(other) if other == value => {}
                Some(other) => {
                    let either = self.either(value, other);
                    self.state.refine(place, either);
                }
                None if is_variable(place) => self.state.refine(place, value),
                None => {}
            }
        }
    }

    /// The value's type, where this file alone tells it.
    pub(super) fn evident_type(&self, value: Value, parameters: &[Parameter]) -> Option<Ty> {
        let at = |value| match value {
            Value::At(at) => self.routine.expressions.get(at),
            _ => None,
        };
        let ty = match at(value)? {
            Expr::Parameter(position) => &parameters.get(*position)?.declared.best()?.ty,
            Expr::Call(call) if call.kind.instantiates() => match at(call.receiver)? {
                Expr::Known(ty) => ty,
                _ => return None,
            },
            Expr::Known(ty) => ty,
            _ => return None,
        };
        (!matches!(ty, Ty::Object(class, _) if class.starts_with(ANONYMOUS))).then(|| ty.clone())
    }
}

fn is_variable(place: &[u8]) -> bool {
    !place.iter().any(|byte| matches!(byte, b'>' | b'[' | b':'))
}
