//! Statements: how control flows, and what the variables hold where it joins again.

use super::Extractor;
use super::docblock::Docblock;
use super::functions::native_type;
use super::state::Definition;
use super::syntax::{Kind, Node, Role};
use crate::map::code::{Expr, Value};
use crate::map::types::Ty;

/// How far into a loop to look for the variables that it assigns.
const LOOP_LOOKAHEAD: usize = 5_000;

impl<'a> Extractor<'a> {
    pub(super) fn statement(&mut self, node: Node<'a>) {
        self.nested(|this| match node.kind() {
            Kind::Block => node.children().for_each(|child| this.statement(child)),
            Kind::Namespace => {
                let name = node.child(Role::Name).map(Node::text).unwrap_or_default();
                this.names.enter_namespace(&name);
                node.all(Kind::Block).for_each(|body| this.statement(body));
            }
            Kind::Class | Kind::Interface | Kind::Trait | Kind::Enum => drop(this.class(node)),
            Kind::Function => this.function(node),
            _ => {
                this.annotate(node);
                this.action(node);
                this.frame.annotations.clear();
            }
        });
    }

    fn action(&mut self, node: Node<'a>) {
        match node.kind() {
            Kind::Import => drop(self.names.import(node)),
            Kind::If => self.branches(node),
            Kind::Switch => self.switch(node),
            Kind::Loop | Kind::Foreach => self.repeat(node),
            Kind::Try => self.attempt(node),
            Kind::Return => {
                let value = node.first().map_or(Value::Plain, |value| self.value(value));
                node.first().into_iter().for_each(|value| self.note_result(value));
                let earlier = self.frame.result.unwrap_or(Value::Plain);
                self.frame.result = Some(self.frame.either(earlier, value));
                self.frame.state.is_unreachable = true;
            }
            Kind::Break => {
                if let Some(exits) = self.frame.loop_exits.last_mut() {
                    exits.push(self.frame.state.clone());
                }
                self.frame.state.is_unreachable = true;
            }
            Kind::Globals => self.globals(node),
            Kind::ExpressionStatement => {
                let is_call = |node: Node| {
                    matches!(node.kind(), Kind::FunctionCall | Kind::MethodCall | Kind::StaticCall)
                };
                let next = self.frame.routine.expressions.len();
                if let Value::At(at) = self.value_of(node.first())
                    && at >= next
                    && node.first().is_some_and(is_call)
                    && let Some(Expr::Call(call)) = self.frame.routine.expressions.get_mut(at)
                {
                    call.is_statement = true;
                    call.arguments.retain(|_| call.literals.is_some());
                }
            }
            _ => _ = self.value(node),
        }
    }

    /// Applies the `@var` tags before a statement.
    fn annotate(&mut self, statement: Node<'a>) {
        self.frame.annotations.clear();
        for text in statement.docblocks() {
            for (name, written) in Docblock::parse(&text).variables(&["var"], &self.names) {
                let value = self.known(written.ty);
                let name = name.map(|name| format!("${name}"));
                if let Some(place) = name.as_ref().and_then(|name| statement.earlier_text(name)) {
                    self.frame.state.refine(place, value);
                }
                self.frame.annotations.push((name, value));
            }
        }
    }

    fn globals(&mut self, node: Node<'a>) {
        for variable in node.all(Kind::Variable) {
            let tagged =
                self.frame.globals.iter().find(|(name, _)| name.as_bytes() == variable.bytes());
            self.assign(variable, tagged.map_or(Value::Unknown, |&(_, value)| value));
        }
    }

    fn branches(&mut self, node: Node<'a>) {
        let mut ends = Vec::new();
        let alternatives = node.children().filter(|child| child.role() == Role::Alternative);
        for branch in [node].into_iter().chain(alternatives) {
            let otherwise = branch.child(Role::Condition).map(|condition| self.test(condition));
            branch.child(Role::Body).into_iter().for_each(|body| self.statement(body));
            ends.extend(otherwise.map(|state| std::mem::replace(&mut self.frame.state, state)));
        }
        ends.into_iter().rev().for_each(|end| self.frame.join(end));
    }

    fn switch(&mut self, node: Node<'a>) {
        let subject = node.child(Role::Condition);
        self.value_of(subject);
        let on_true = subject.and_then(Node::first).is_some_and(|subject| subject.is("true"));
        let mut unmatched = self.frame.state.clone();
        let mut has_default = false;
        self.frame.state.is_unreachable = true;
        self.frame.loop_exits.push(Vec::new());
        for case in node.child(Role::Body).into_iter().flat_map(|body| body.all(Kind::Case)) {
            let fallen_through = std::mem::replace(&mut self.frame.state, unmatched.clone());
            match case.child(Role::Value) {
                Some(condition) if on_true => unmatched = self.test(condition),
                Some(value) => _ = self.value(value),
                None => has_default = true,
            }
            self.frame.join(fallen_through);
            let body = case.children().filter(|child| child.role() != Role::Value);
            body.for_each(|statement| self.statement(statement));
        }
        self.join_exits();
        if !has_default {
            self.frame.join(unmatched);
        }
    }

    fn repeat(&mut self, node: Node<'a>) {
        let is_foreach = node.kind() == Kind::Foreach;
        let subject = if is_foreach { node.first() } else { node.child(Role::Initialize) };
        let subject = self.value_of(subject);
        let carried = self.carry_around(node);
        let mut finished = self.frame.state.clone();
        self.frame.loop_exits.push(Vec::new());
        let mut updates = Vec::new();
        for part in node.children().skip(is_foreach.into()) {
            match part.role() {
                Role::Initialize => {}
                Role::Condition => finished = self.test(part),
                Role::Body => self.statement(part),
                _ if is_foreach => {
                    let element = self.add(Expr::Element(subject));
                    if let Some(key) = part.first().filter(|_| part.kind() == Kind::Pair) {
                        self.frame.state.set(key.bytes(), Value::Unknown);
                        self.define(key, node.first(), Definition::Keys);
                    }
                    let target = part.last().filter(|_| part.kind() == Kind::Pair);
                    self.assign(target.unwrap_or(part), element);
                    self.define(target.unwrap_or(part), node.first(), Definition::Values);
                }
                _ => updates.push(part),
            }
        }
        self.join_exits();
        for update in updates {
            self.value(update);
        }
        for (variable, at) in carried {
            if let Some(Expr::Loop(_, around)) = self.frame.routine.expressions.get_mut(at) {
                *around = self.frame.state.get(variable).unwrap_or(Value::Plain);
            }
        }
        self.frame.join(finished);
    }

    /// Makes each known variable that the loop assigns also stand for what a later round brings.
    fn carry_around(&mut self, node: Node<'a>) -> Vec<(&'a [u8], usize)> {
        let mut carried: Vec<(&[u8], usize)> = Vec::new();
        let inside = node.descendants().take(LOOP_LOOKAHEAD);
        for target in inside.filter(|n| n.kind() == Kind::Assignment).filter_map(Node::first) {
            let variable = target.bytes();
            if target.kind() == Kind::Variable
                && !carried.iter().any(|(known, _)| *known == variable)
                && let Some(before) = self.frame.state.get(variable)
                && let value @ Value::At(at) = self.add(Expr::Loop(before, Value::Plain))
            {
                self.frame.state.set(variable, value);
                carried.push((variable, at));
            }
        }
        carried
    }

    fn join_exits(&mut self) {
        self.frame.loop_exits.pop().into_iter().flatten().for_each(|exit| self.frame.join(exit));
    }

    fn attempt(&mut self, node: Node<'a>) {
        let before = self.frame.state.clone();
        node.child(Role::Body).into_iter().for_each(|body| self.statement(body));
        let mut ends = vec![self.frame.state.clone()];
        // A throw may come at any point of the body.
        self.frame.state.is_unreachable = false;
        self.frame.join(before);
        let thrown = self.frame.state.clone();
        for catch in node.all(Kind::Catch) {
            self.frame.state = thrown.clone();
            if let Some(variable) = catch.child(Role::Name) {
                let caught = native_type(catch.child(Role::Type), &self.names);
                let caught = self.known(caught.map_or(Ty::Unknown, |written| written.ty));
                self.frame.state.set(variable.bytes(), caught);
            }
            catch.child(Role::Body).into_iter().for_each(|body| self.statement(body));
            ends.push(self.frame.state.clone());
        }
        self.frame.state = thrown;
        self.frame.state.is_unreachable = true;
        for end in ends {
            self.frame.join(end);
        }
        for body in node.all(Kind::Finally).filter_map(|clause| clause.child(Role::Body)) {
            let was_unreachable = std::mem::take(&mut self.frame.state.is_unreachable);
            self.statement(body);
            self.frame.state.is_unreachable |= was_unreachable;
        }
    }
}
