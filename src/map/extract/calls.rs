//! Calls, and `new`.

use super::Extractor;
use super::syntax::{Kind, Node};
use crate::map::code::{Call, CallKind, Expr, Value};
use crate::map::model::short_name;
use crate::map::types::Ty;

impl<'a> Extractor<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Option<Value> {
        let subject = node.first()?;
        let mut call = Call { site: node.site(subject), ..Call::default() };
        let mut arguments = node.all(Kind::Arguments).next();
        let is_named = subject.kind() == Kind::Name;
        match node.kind() {
            Kind::FunctionCall if is_named => {
                (call.name, call.is_relative) = self.names.function(&subject.text());
                if let Some(value) = self.construct(subject, arguments?) {
                    return Some(value);
                }
            }
            Kind::FunctionCall => {
                (call.kind, call.receiver) = (CallKind::DynamicFunction, self.value(subject));
            }
            Kind::New if subject.kind() == Kind::AnonymousClass => {
                let class = self.class(subject);
                (call.kind, call.receiver) = (CallKind::Constructor, self.known(Ty::object(class)));
                call.site.subject.end = call.site.subject.start + "class".len();
                arguments = subject.all(Kind::Arguments).next();
            }
            Kind::New => {
                call.kind =
                    if is_named { CallKind::Constructor } else { CallKind::DynamicConstructor };
                call.receiver = self.class_value(subject);
            }
            kind => {
                (call.kind, call.receiver) = match kind {
                    Kind::StaticCall => (CallKind::Static, self.class_value(subject)),
                    _ => (CallKind::Method, self.value(subject)),
                };
                call.is_relative = ["self", "static", "parent"].iter().any(|word| subject.is(word));
                let name = node.children().nth(1)?;
                if name.is_identifier() {
                    call.name = name.text().into();
                } else {
                    self.value(name);
                    call.kind = CallKind::DynamicMethod;
                }
            }
        }
        let nodes: Vec<_> =
            arguments.into_iter().flat_map(|list| list.all(Kind::Argument)).collect();
        self.arguments(&mut call, &nodes);
        self.keep_arguments(&mut call, subject, arguments);
        self.assertion(&call, &nodes);
        // Only a type that is known can tell anything about the result.
        while call.arguments.last().is_some_and(|(_, v)| matches!(v, Value::Unknown | Value::Plain))
        {
            call.arguments.pop();
        }
        let result = self.add(Expr::Call(Box::new(call)));
        let is_reference =
            arguments.is_some_and(|list| list.all(Kind::Placeholder).next().is_some());
        Some(if is_reference { self.add(Expr::Closure(result)) } else { result })
    }

    /// What the grammar takes for a function, and PHP does not.
    fn construct(&mut self, name: Node<'a>, arguments: Node<'a>) -> Option<Value> {
        let ends = name.is("die") || name.is("exit");
        (ends || ["isset", "empty", "eval", "unset"].iter().any(|word| name.is(word))).then(|| {
            self.value(arguments);
            self.frame.state.is_unreachable |= ends;
            Value::Plain
        })
    }

    /// Closures come last: the other arguments may tell what their parameters are.
    fn arguments(&mut self, call: &mut Call, nodes: &[Node<'a>]) {
        let is_closure = |value: &Node| matches!(value.kind(), Kind::Closure | Kind::ArrowFunction);
        let asserts = call.kind == CallKind::Function && short_name(&call.name) == "assert";
        for (position, node) in nodes.iter().enumerate() {
            node.last().into_iter().for_each(|value| self.note_quoted_name(value));
            let value = match node.last().filter(|value| !is_closure(value)) {
                Some(condition) if asserts && position == 0 => {
                    self.test(condition);
                    Value::Plain
                }
                value => self.value_of(value),
            };
            let name = node
                .first()
                .filter(|name| name.kind() == Kind::Name && node.children().count() > 1);
            call.arguments.push((name.map(|name| name.text().into()), value));
        }
        for (position, node) in nodes.iter().enumerate() {
            if let Some(closure) = node.last().filter(is_closure) {
                let value = self.nested(|this| this.closure(closure, Some((call, position))));
                if let Some(argument) = call.arguments.get_mut(position) {
                    argument.1 = value;
                }
            }
        }
    }

    /// PHPUnit's `assertInstanceOf(class, value)`, and `isInstanceOf(value, class)` of the
    /// assertion libraries.
    fn assertion(&mut self, call: &Call, nodes: &[Node<'a>]) {
        let (subject, value, class) = match (short_name(&call.name), nodes, &call.arguments[..]) {
            ("assertInstanceOf", [_, subject, ..], [class, value, ..])
            | ("isInstanceOf", [subject, _, ..], [value, class, ..]) => (subject, value.1, class.1),
            _ => return,
        };
        if let Some(subject) = subject.last() {
            let class = self.add(Expr::Named(class));
            self.narrow(subject, value, class);
        }
    }

    /// Notes `[$object, 'name']` or `[A::class, 'name']` as a call that may be one.
    pub(super) fn callable_array(&mut self, array: Node<'a>, receiver: Value) {
        let unkeyed =
            |element: Option<Node<'a>>| element.filter(|e| e.children().count() == 1)?.first();
        if !matches!(receiver, Value::Unknown | Value::Plain)
            && let Some(subject) = unkeyed(array.first())
            && let Some(name) = unkeyed(array.last()).and_then(Node::literal)
        {
            let call = Call {
                kind: CallKind::Callable,
                receiver: self.add(Expr::Named(receiver)),
                name: name.into(),
                site: array.site(subject),
                ..Call::default()
            };
            self.add(Expr::Call(Box::new(call)));
        }
    }
}
