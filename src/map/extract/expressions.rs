//! Expressions other than calls and conditions.

use super::Extractor;
use super::functions::variable_name;
use super::state::Definition;
use super::syntax::{Kind, Node, Role};
use super::wanted::INCLUDE;
use crate::map::code::{Access, Expr, Value};
use crate::map::types::Ty;

/// A longer array literal is a list of its values, not a shape.
const MAX_SHAPE: usize = 16;

impl<'a> Extractor<'a> {
    /// Reads an expression, with every call in it.
    pub(super) fn value(&mut self, node: Node<'a>) -> Value {
        let value = self.nested(|this| this.evaluate(node)).unwrap_or_default();
        match node.kind() {
            Kind::Variable
            | Kind::Property
            | Kind::StaticProperty
            | Kind::Offset
            | Kind::MethodCall => self.frame.state.get(node.bytes()).unwrap_or(value),
            _ => value,
        }
    }

    pub(super) fn value_of(&mut self, node: Option<Node<'a>>) -> Value {
        node.map_or(Value::Unknown, |node| self.value(node))
    }

    fn evaluate(&mut self, node: Node<'a>) -> Option<Value> {
        Some(match node.kind() {
            Kind::Variable if node.bytes() == b"$this" => Value::This,
            Kind::Variable | Kind::Name => Value::Unknown,
            Kind::Literal => Value::Plain,
            Kind::String | Kind::Interpolated => {
                node.children().for_each(|child| _ = self.value(child));
                self.note_string(node);
                Value::Plain
            }
            Kind::Include | Kind::Yield => {
                let value = node.first()?;
                self.value(value);
                if node.kind() == Kind::Yield {
                    self.note_result(value)
                } else {
                    self.note(INCLUDE, value)
                }
                Value::Unknown
            }
            Kind::Transparent | Kind::ByReference | Kind::Argument | Kind::Arguments => {
                let values: Vec<_> = node.children().map(|child| self.value(child)).collect();
                *values.first()?
            }
            Kind::FunctionCall | Kind::MethodCall | Kind::StaticCall | Kind::New => {
                self.call(node)?
            }
            Kind::Property | Kind::StaticProperty | Kind::ClassConstant => self.member(node)?,
            Kind::Offset => {
                let (array, key) = (self.value(node.first()?), node.children().nth(1));
                self.value_of(key);
                let key = key.and_then(Node::literal).map(String::from);
                (array != Value::Unknown).then(|| self.add(Expr::Offset(array, key)))?
            }
            Kind::Assignment | Kind::StaticVariable => {
                let value = node.children().nth(1).map_or(Value::Plain, |value| self.value(value));
                self.define(node.first()?, node.children().nth(1), Definition::Assigned);
                self.assign(node.first()?, value)
            }
            Kind::AugmentedAssignment => {
                let (old, new) = (self.value(node.first()?), self.value(node.last()?));
                let operator = node.child(Role::Operator)?.bytes();
                if operator == b".=" {
                    self.define(node.first()?, node.last(), Definition::Appended);
                }
                let keeps_type = matches!(operator, b"??=" | b"+=");
                let value = keeps_type.then(|| self.frame.either(old, new))?;
                self.store(node.first()?, value, old);
                value
            }
            Kind::Binary => self.binary(node)?,
            Kind::Conditional => self.choice(node)?,
            Kind::Match => self.matching(node)?,
            Kind::Array => self.array(node),
            Kind::Closure | Kind::ArrowFunction => self.closure(node, None),
            Kind::Cast => {
                let value = self.value(node.last()?);
                if node.first()?.is("array") {
                    value
                } else {
                    node.first().filter(|ty| !ty.is("object")).and(Some(Value::Plain))?
                }
            }
            Kind::Exit => {
                self.value_of(node.first());
                self.frame.state.is_unreachable = true;
                Value::Plain
            }
            Kind::Block | Kind::Class | Kind::Function => {
                self.statement(node);
                Value::Unknown
            }
            kind => {
                for child in node.children() {
                    self.value(child);
                }
                (kind == Kind::Unary).then_some(Value::Plain)?
            }
        })
    }

    /// What stands before `::`, or after `new` or `instanceof`.
    pub(super) fn class_value(&mut self, node: Node<'a>) -> Value {
        if node.kind() != Kind::Name {
            return match self.value(node) {
                Value::Unknown | Value::Plain => Value::Unknown,
                value => self.add(Expr::Named(value)),
            };
        }
        if node.is("self") || node.is("static") {
            Value::This
        } else if node.is("parent") {
            self.add(Expr::Parent)
        } else {
            self.known(Ty::object(self.names.class(&node.text())))
        }
    }

    fn member(&mut self, node: Node<'a>) -> Option<Value> {
        let (subject, name) = (node.first()?, node.last()?);
        let (owner, is_written_out) = match node.kind() {
            Kind::Property => (self.value(subject), name.is_identifier()),
            Kind::StaticProperty => (self.class_value(subject), name.kind() == Kind::Variable),
            _ => (self.class_value(subject), name.is_identifier()),
        };
        if !is_written_out {
            self.value(name);
            return None;
        }
        let expression = match node.kind() {
            Kind::ClassConstant if name.is("class") => {
                self.note_class(self.frame.routine.source, subject);
                Expr::NameOf(owner)
            }
            Kind::ClassConstant => Expr::Constant(owner, name.text().into()),
            _ => {
                let (name, site) = (variable_name(name).into(), node.site(subject));
                let access = self.add(Expr::Property(Box::new(Access {
                    owner,
                    name,
                    is_write: false,
                    site,
                })));
                return (owner != Value::Unknown).then_some(access);
            }
        };
        (owner != Value::Unknown).then(|| self.add(expression))
    }

    /// Remembers where a variable or property got its value, in case a framework asks for it.
    pub(super) fn define(&mut self, target: Node<'a>, value: Option<Node<'a>>, how: Definition) {
        let Some(value) = value else { return };
        match target.kind() {
            Kind::Variable | Kind::Property => {
                self.frame.definitions.push((target.bytes(), value, how))
            }
            // Any part of the array may end up in any of the variables.
            Kind::List | Kind::Array => {
                let variables = target.descendants().filter(|part| part.kind() == Kind::Variable);
                self.frame
                    .definitions
                    .extend(variables.map(|part| (part.bytes(), value, Definition::Values)));
            }
            _ => {}
        }
    }

    fn binary(&mut self, node: Node<'a>) -> Option<Value> {
        if let Some(failed) = self.narrowing(node) {
            self.frame.join(failed);
            return Some(Value::Plain);
        }
        let operator = node.child(Role::Operator)?.bytes();
        // A thousand pieces joined by `.` are as many levels, so walk down their left side.
        let mut operands = vec![node.last()?];
        let mut left = node.first()?;
        while left.kind() == Kind::Binary && operator == b"." && left.child(Role::Operator)?.is(".")
        {
            operands.push(left.last()?);
            left = left.first()?;
        }
        let first = self.value(left);
        let was_unreachable = self.frame.state.is_unreachable;
        let last = operands.into_iter().rev().fold(first, |_, operand| self.value(operand));
        // As in `$a ?? throw …`, the right side need not run.
        self.frame.state.is_unreachable = was_unreachable;
        match operator {
            b"??" => Some(self.frame.either(first, last)),
            b"|>" => Some(self.add(Expr::ResultOf(last))),
            _ => Some(Value::Plain),
        }
    }

    fn array(&mut self, node: Node<'a>) -> Value {
        let mut entries = Vec::new();
        for (position, element) in node.children().enumerate() {
            let (Some(first), Some(last)) = (element.first(), element.last()) else { continue };
            let key = if first.range() == last.range() {
                Some(position.to_string())
            } else {
                self.value(first);
                first.literal().map(String::from)
            };
            entries.push(if last.kind() == Kind::Spread {
                let spread = self.value_of(last.first());
                (None, self.add(Expr::Element(spread)))
            } else {
                self.note_quoted_name(last);
                (key, self.value(last))
            });
        }
        if let [(_, receiver), _] = entries[..] {
            self.callable_array(node, receiver);
        }
        if entries.iter().all(|(_, value)| matches!(value, Value::Plain | Value::Unknown)) {
            let is_plain = entries.iter().all(|(_, value)| *value == Value::Plain);
            return if is_plain { Value::Plain } else { Value::Unknown };
        }
        if entries.len() <= MAX_SHAPE && entries.iter().all(|(key, _)| key.is_some()) {
            let keyed = entries.into_iter().filter_map(|(key, value)| Some((key?, value)));
            return self.add(Expr::Shape(keyed.collect()));
        }
        let values = entries.into_iter().map(|(_, value)| value);
        let values = values.fold(Value::Plain, |all, value| self.frame.either(all, value));
        self.add(Expr::ArrayOf(values))
    }

    /// Gives `target` a value, unless `@var` knows better, and returns what it now holds.
    pub(super) fn assign(&mut self, target: Node<'a>, mut value: Value) -> Value {
        let describes = |(name, _): &(Option<String>, Value)| {
            name.as_ref().is_none_or(|name| name.as_bytes() == target.bytes())
        };
        if let Some(at) = self.frame.annotations.iter().position(describes) {
            value = self.frame.annotations.remove(at).1;
        }
        match target.kind() {
            Kind::Variable => self.frame.state.set(target.bytes(), value),
            Kind::ByReference => _ = target.first().map(|target| self.assign(target, value)),
            Kind::List | Kind::Array => self.nested(|this| this.destructure(target, value)),
            Kind::Offset => {
                self.value_of(target.children().nth(1));
                if let Some(array) = target.first() {
                    let old = self.value(array);
                    if array.kind() == Kind::Variable && value != Value::Plain {
                        let old = self.frame.state.get(array.bytes()).map_or(Value::Plain, |_| old);
                        let added = self.add(Expr::ArrayOf(value));
                        let grown = self.frame.either(old, added);
                        self.frame.state.set(array.bytes(), grown);
                    }
                }
            }
            _ => {
                let declared = self.nested(|this| this.evaluate(target)).unwrap_or_default();
                if let Some(Expr::Property(access)) = self.frame.routine.expressions.last_mut() {
                    access.is_write = target.kind() == Kind::Property;
                }
                self.store(target, value, declared);
            }
        }
        value
    }

    /// Remembers what a variable or property holds; where that is unknown, `declared` still is.
    fn store(&mut self, target: Node<'a>, value: Value, declared: Value) {
        if target.kind() == Kind::Property
            && target.first().is_some_and(|owner| owner.bytes() == b"$this")
            && let Some(name) = target.last().filter(|name| name.is_identifier())
        {
            self.note_assignment(&name.text(), value);
        }
        let held = match value {
            Value::Unknown | Value::Plain => declared,
            _ => self.add(Expr::FirstKnown(value, declared)),
        };
        self.frame.state.set(target.bytes(), held);
    }

    /// `[$a, , 'k' => $b] = …`
    fn destructure(&mut self, list: Node<'a>, array: Value) {
        let commas = |bytes: &[u8]| memchr::memchr_iter(b',', bytes).count();
        let parts: Vec<_> = list
            .children()
            .flat_map(|part| match list.kind() {
                Kind::Array => part.children().collect(),
                _ => vec![part],
            })
            .collect();
        let mut parts = parts.into_iter().peekable();
        let lead =
            parts.peek().map_or(0, |first| first.range().start.saturating_sub(list.range().start));
        let mut position = commas(list.bytes().get(..lead).unwrap_or_default());
        while let Some(part) = parts.next() {
            let (key, target) = match parts.next_if(|next| part.gap_to(*next).contains(&b'>')) {
                Some(target) => (part.literal().map(String::from), target),
                None => (Some(position.to_string()), part),
            };
            let value = self.add(Expr::Offset(array, key));
            self.assign(target, value);
            position += parts.peek().map_or(0, |next| commas(target.gap_to(*next)));
        }
    }
}
