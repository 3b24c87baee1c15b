//! Conditions: what passing or failing one tells about a value.

use super::Extractor;
use super::state::State;
use super::syntax::{Kind, Node, Role};
use crate::map::code::{Expr, Value};

impl<'a> Extractor<'a> {
    /// Reads a condition. The state becomes the one where it holds; the other is returned.
    pub(super) fn test(&mut self, node: Node<'a>) -> State<'a> {
        self.nested(|this| this.narrowing(node)).unwrap_or_else(|| {
            self.value(node);
            self.frame.state.clone()
        })
    }

    /// `None`, with nothing read, for a condition that tells nothing.
    pub(super) fn narrowing(&mut self, node: Node<'a>) -> Option<State<'a>> {
        let (first, last) = (node.first()?, node.last()?);
        match node.kind() {
            Kind::Transparent if node.bytes().starts_with(b"(") => Some(self.test(first)),
            Kind::Unary if node.bytes().starts_with(b"!") => Some(self.negation(first)),
            Kind::MethodCall if last.first().is_none() => Some(self.predicate(node, first)),
            Kind::Binary => {
                match node.child(Role::Operator)?.bytes().to_ascii_lowercase().as_slice() {
                    b"&&" | b"and" => {
                        let first_failed = self.test(first);
                        let last_failed = self.test(last);
                        let passed = std::mem::replace(&mut self.frame.state, last_failed);
                        self.frame.join(first_failed);
                        Some(std::mem::replace(&mut self.frame.state, passed))
                    }
                    b"||" | b"or" => {
                        let first_passed = self.negation(first);
                        let failed = self.test(last);
                        self.frame.join(first_passed);
                        Some(failed)
                    }
                    b"instanceof" => {
                        let (value, class) = (self.value(first), self.class_value(last));
                        Some(self.narrow(first, value, class))
                    }
                    b"===" | b"==" if last.is("false") => Some(self.negation(first)),
                    b"===" | b"==" if first.is("false") => Some(self.negation(last)),
                    b"===" | b"==" if last.is("true") => Some(self.test(first)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// `$a->isB()`, whose docblock may tell what `$a` then is.
    fn predicate(&mut self, call: Node<'a>, subject: Node<'a>) -> State<'a> {
        let result = self.call(call);
        let failed = self.frame.state.clone();
        if let Some(Value::At(at)) = result
            && let Some(Expr::Call(call)) = self.frame.routine.expressions.get(at)
            && call.receiver != Value::Unknown
        {
            let passed = self.add(Expr::Passed(call.receiver, call.name.clone()));
            self.frame.state.refine(subject.bytes(), passed);
        }
        failed
    }

    fn negation(&mut self, node: Node<'a>) -> State<'a> {
        let failed = self.test(node);
        std::mem::replace(&mut self.frame.state, failed)
    }

    /// Notes that `subject`, which has `value`, is a `class`, and gives the state where it is not.
    pub(super) fn narrow(
        &mut self,
        mut subject: Node<'a>,
        value: Value,
        class: Value,
    ) -> State<'a> {
        while matches!(subject.kind(), Kind::Transparent | Kind::Assignment)
            && let Some(inner) = subject.first()
        {
            subject = inner;
        }
        let mut failed = self.frame.state.clone();
        if class != Value::Unknown {
            if value != Value::Unknown {
                failed.refine(subject.bytes(), self.add(Expr::IsNot(value, class)));
            }
            let narrowed = self.add(Expr::Is(value, class));
            self.frame.state.refine(subject.bytes(), narrowed);
        }
        failed
    }

    /// `a ? b : c` and `a ?: c`.
    pub(super) fn choice(&mut self, node: Node<'a>) -> Option<Value> {
        let (condition, alternative) = (node.first()?, node.last()?);
        let (then, otherwise) = if let Some(body) = node.child(Role::Body) {
            let otherwise = self.test(condition);
            (self.value(body), otherwise)
        } else {
            (self.value(condition), self.frame.state.clone())
        };
        let after_then = std::mem::replace(&mut self.frame.state, otherwise);
        let alternative = self.value(alternative);
        self.frame.join(after_then);
        Some(self.frame.either(then, alternative))
    }

    pub(super) fn matching(&mut self, node: Node<'a>) -> Option<Value> {
        let subject = node.child(Role::Condition)?;
        self.value(subject);
        let on_true = subject.first().is_some_and(|subject| subject.is("true"));
        let (mut result, mut ends) = (Value::Plain, Vec::new());
        for arm in node.child(Role::Body)?.children() {
            let mut entries = Vec::new();
            for condition in arm.child(Role::Condition).into_iter().flat_map(Node::children) {
                if on_true {
                    entries.push(self.negation(condition));
                } else {
                    self.value(condition);
                }
            }
            let unmatched = self.frame.state.clone();
            self.frame.state.is_unreachable |= !entries.is_empty();
            for entry in entries {
                self.frame.join(entry);
            }
            let value = self.value_of(arm.child(Role::Result));
            result = self.frame.either(result, value);
            ends.push(std::mem::replace(&mut self.frame.state, unmatched));
        }
        for end in ends {
            self.frame.join(end);
        }
        Some(result)
    }
}
