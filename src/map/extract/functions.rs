//! Functions, methods and closures.

use std::borrow::Cow;

use super::docblock::Docblock;
use super::names::Names;
use super::state::{Definition, State};
use super::syntax::{Kind, Node, Role};
use super::{Extractor, type_text};
use crate::base::php;
use crate::map::code::{Call, Expr, Owner, Value};
use crate::map::literal::Literal;
use crate::map::model::{
    Declared, FieldKind, Method, Modifiers, Parameter, Signature, Symbol, SymbolKind, Visibility,
    WrittenType, short_name,
};
use crate::map::types::Ty;

impl<'a> Extractor<'a> {
    pub(super) fn function(&mut self, node: Node<'a>) {
        let name = node.child(Role::Name).map(Node::text).unwrap_or_default();
        let outer_class = self.names.class.take();
        let outer_types = self.names.local_types.len();
        let symbol = Symbol {
            kind: SymbolKind::Function,
            fqn: self.names.declared(&name),
            span: node.span(),
            attributes: self.attributes(Owner::Symbol(self.symbols.len()), node),
            signature: self.signature(node),
            ..Symbol::default()
        };
        self.symbols.push(symbol);
        self.body(Owner::Symbol(self.symbols.len() - 1), node);
        self.names.local_types.truncate(outer_types);
        self.names.class = outer_class;
    }

    pub(super) fn method(&mut self, class: usize, node: Node<'a>) {
        let outer_types = self.names.local_types.len();
        let is_abstract = node.child(Role::Body).is_none();
        let owner =
            Owner::Method(class, self.symbols.get(class).map_or(0, |own| own.methods.len()));
        let method = Method {
            name: node.child(Role::Name).map(Node::text).unwrap_or_default().into(),
            span: node.span(),
            modifiers: Modifiers { is_abstract, ..modifiers(node) },
            attributes: self.attributes(owner, node),
            signature: self.signature(node),
        };
        for (node, parameter) in parameters(node).zip(&method.signature.parameters) {
            if node.kind() == Kind::PromotedParameter {
                let declared = parameter.declared.clone();
                self.add_field(class, FieldKind::Property, &parameter.name, node, declared);
                self.hooks(class, node);
            }
        }
        if let Some(Symbol { methods, .. }) = self.symbols.get_mut(class) {
            methods.push(method);

            self.body(owner, node);
        }
        self.names.local_types.truncate(outer_types);
    }

    /// Also brings the routine's templates into force.
    fn signature(&mut self, node: Node) -> Signature {
        let text = node.docblocks().last().unwrap_or_default();
        let doc = Docblock::parse(&text);
        doc.declare_types(&mut self.names);
        let mut documented = doc.variables(&["param"], &self.names);
        let read = |parameter: Node| {
            let name = parameter.child(Role::Name).map(variable_name).unwrap_or_default();
            let tagged = documented.iter().position(|(own, _)| *own == Some(&name));
            let inline = || {
                let text = parameter.docblocks().last()?;
                Docblock::parse(&text).types(&["var"], &self.names).next()
            };
            let doc = tagged.map(|at| documented.remove(at).1).or_else(inline);
            Parameter {
                declared: Declared {
                    native: native_type(parameter.child(Role::Type), &self.names),
                    doc,
                },
                name: name.into(),
                by_reference: parameter.child(Role::Reference).is_some()
                    || parameter.all(Kind::ByReference).next().is_some(),
                variadic: parameter.kind() == Kind::VariadicParameter,
                has_default: parameter.child(Role::Default).is_some(),
            }
        };
        Signature {
            parameters: parameters(node).map(read).collect(),
            proves: doc.proof(&self.names),
            returned: None,
            returns: Declared {
                native: native_type(node.child(Role::Result), &self.names),
                doc: doc.types(&["return"], &self.names).next(),
            },
        }
    }

    fn body(&mut self, owner: Owner, node: Node<'a>) {
        let Some(body) = node.child(Role::Body) else { return };
        let name = node.child(Role::Name).map(Node::text).unwrap_or_default();
        let mut returned = Vec::new();
        self.routine(owner, |this| {
            this.frame.keeps_result =
                this.wanted.results_by_name.iter().any(|part| name.contains(part));
            for (position, parameter) in parameters(node).enumerate() {
                let value = this.add(Expr::Parameter(position));
                this.bind(parameter, value, Definition::Parameter(position));
                this.attributes(owner, parameter);
            }
            if body.children().any(|statement| statement.kind() == Kind::Globals) {
                this.describe_globals(node);
            }
            this.statement(body);
            returned = std::mem::take(&mut this.frame.returned);
        });
        let signature = match (owner, owner.symbol().and_then(|at| self.symbols.get_mut(at))) {
            (Owner::Method(_, at), Some(class)) => {
                class.methods.get_mut(at).map(|own| &mut own.signature)
            }
            (_, function) => function.map(|own| &mut own.signature),
        };
        if let Some(signature) = signature.filter(|_| !returned.is_empty()) {
            signature.returned = Some(Box::new(Literal::either(returned)));
        }
    }

    /// WordPress writes `@global wpdb $wpdb` above a function.
    fn describe_globals(&mut self, routine: Node) {
        let text = routine.docblocks().last().unwrap_or_default();
        for (name, written) in Docblock::parse(&text).variables(&["global"], &self.names) {
            let value = self.known(written.ty);
            self.frame.globals.extend(name.map(|name| (format!("${name}"), value)));
        }
    }

    /// `given_to` is the call that gets the closure, and the closure's place among its arguments.
    pub(super) fn closure(&mut self, node: Node<'a>, given_to: Option<(&Call, usize)>) -> Value {
        let outer_types = self.names.local_types.len();
        let signature = self.signature(node);
        let mut inner = self.frame.state.clone();
        if node.kind() == Kind::Closure {
            inner = State::default();
            let used = node.all(Kind::ClosureUses).flat_map(Node::descendants);
            for name in used.filter(|used| used.kind() == Kind::Variable).map(Node::bytes) {
                inner.set(name, self.frame.state.get(name).unwrap_or_default());
            }
        }
        for &(place, value) in &self.frame.prepared {
            inner.refine(place, value);
        }
        let was_in_closure = std::mem::replace(&mut self.frame.is_in_closure, true);
        let outer_definitions = self.frame.definitions.len();
        let outer = std::mem::replace(&mut self.frame.state, inner);
        let outer_result = self.frame.result.take();
        let outer_exits = std::mem::take(&mut self.frame.loop_exits);
        for (parameter, (node, typed)) in parameters(node).zip(signature.parameters).enumerate() {
            let declared = typed.declared.best().map(|written| written.ty.clone());
            let value = match (declared, given_to) {
                (Some(ty), _) if typed.variadic => self.known(ty.array_of()),
                (Some(Ty::Unknown | Ty::Array(_)) | None, Some((call, argument))) => {
                    let call = Box::new(call.clone());
                    self.add(Expr::CallbackParameter { call, argument, parameter })
                }
                (ty, _) => self.known(ty.unwrap_or_default()),
            };
            self.bind(node, value, Definition::Unknown);
        }
        let mut result = match node.child(Role::Body) {
            Some(body) if body.kind() == Kind::Block => {
                self.statement(body);
                self.frame.result.unwrap_or(Value::Plain)
            }
            body => self.value_of(body),
        };
        if let Some(WrittenType { ty: ty @ Ty::Object(..), .. }) = signature.returns.best() {
            let declared = self.known(ty.clone());
            result = self.add(Expr::Is(result, declared));
        }
        if given_to.is_some_and(|(call, _)| self.wanted.set_ups.contains(&short_name(&call.name))) {
            self.frame.prepared = self.frame.state.properties_of_this().collect();
        }
        self.frame.is_in_closure = was_in_closure;
        self.frame.definitions.truncate(outer_definitions);
        (self.frame.state, self.frame.result) = (outer, outer_result);
        self.frame.loop_exits = outer_exits;
        self.names.local_types.truncate(outer_types);
        self.add(Expr::Closure(result))
    }

    fn bind(&mut self, parameter: Node<'a>, value: Value, how: Definition) {
        self.value_of(parameter.child(Role::Default));
        if let Some(name) = parameter.child(Role::Name) {
            self.frame.state.set(name.first().unwrap_or(name).bytes(), value);
            self.define(name, Some(parameter), how);
        }
    }
}

pub(super) fn parameters(routine: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    routine.child(Role::Parameters).into_iter().flat_map(Node::children).filter(|node| {
        matches!(node.kind(), Kind::Parameter | Kind::PromotedParameter | Kind::VariadicParameter)
    })
}

pub(super) fn native_type(node: Option<Node>, names: &Names) -> Option<Box<WrittenType>> {
    Some(type_text::parse(&node?.text(), names)?.0)
}

/// Without `&` and `$`.
pub(super) fn variable_name(node: Node<'_>) -> Cow<'_, str> {
    let bytes = node.first().unwrap_or(node).bytes();
    php::decode(bytes.strip_prefix(b"$").unwrap_or(bytes))
}

pub(super) fn modifiers(declaration: Node) -> Modifiers {
    let mut modifiers = Modifiers::default();
    for word in declaration.children() {
        match word.kind() {
            Kind::Static => modifiers.is_static = true,
            Kind::Abstract => modifiers.is_abstract = true,
            Kind::Final => modifiers.is_final = true,
            Kind::Visibility if word.is("private") => modifiers.visibility = Visibility::Private,
            Kind::Visibility if word.is("protected") => {
                modifiers.visibility = Visibility::Protected
            }
            _ => {}
        }
    }
    modifiers
}
