//! Classes, interfaces, traits and enums.

use super::Extractor;
use super::docblock::Docblock;
use super::functions::{modifiers, native_type, variable_name};
use super::names::CurrentClass;
use super::syntax::{Kind, Node, Role};
use crate::map::code::{Owner, Value};
use crate::map::literal::Literal;
use crate::map::model::{
    ANONYMOUS, Adaptation, Attribute, Declared, Field, FieldKind, Inheritance, Symbol, SymbolKind,
};
use crate::map::types::Ty;

const GENERIC_PARENTS: &[&str] =
    &["extends", "implements", "use", "template-extends", "template-implements", "template-use"];

impl<'a> Extractor<'a> {
    /// Declares a class-like, and gives its full name.
    pub(super) fn class(&mut self, node: Node<'a>) -> String {
        let kind = match node.kind() {
            Kind::Interface => SymbolKind::Interface,
            Kind::Trait => SymbolKind::Trait,
            Kind::Enum => SymbolKind::Enum,
            _ => SymbolKind::Class,
        };
        let at = self.symbols.len();
        let fqn = match node.child(Role::Name) {
            Some(name) => self.names.declared(&name.text()),
            None => format!("{ANONYMOUS}/{}#{at}", self.path),
        };
        let listed = |clause| self.class_names(node.all(clause).flat_map(Node::children));
        let (extends, implements) = (listed(Kind::BaseClause), listed(Kind::InterfaceClause));
        let parent = extends.first().cloned();
        let current =
            CurrentClass { fqn: fqn.clone(), parent, is_trait: kind == SymbolKind::Trait };
        let outer_class = self.names.class.replace(current);
        let outer_types = self.names.local_types.len();

        let text = node.docblocks().last().unwrap_or_default();
        let doc = Docblock::parse(&text);
        let templates = doc.declare_types(&mut self.names);
        let types = |tags| doc.types(tags, &self.names).map(|written| written.ty).collect();
        let aliases = self.names.local_types.iter().skip(outer_types);
        let inheritance = Inheritance {
            extends,
            implements,
            templates,
            generic_parents: types(GENERIC_PARENTS),
            mixins: types(&["mixin"]),
            aliases: aliases.filter(|(_, ty)| !matches!(ty, Ty::Template(..))).cloned().collect(),
            ..Inheritance::default()
        };
        let attributes = self.attributes(Owner::Symbol(at), node);
        self.symbols.push(Symbol {
            kind,
            fqn: fqn.clone(),
            span: node.span(),
            is_abstract: modifiers(node).is_abstract,
            attributes,
            inheritance,
            magic_methods: doc.methods(&self.names),
            ..Symbol::default()
        });
        let magic = doc.variables(&["property", "property-read", "property-write"], &self.names);
        for (name, written) in magic {
            let declared = Declared { native: None, doc: Some(written) };
            self.add_field(at, FieldKind::MagicProperty, name.unwrap_or_default(), node, declared);
        }
        if let Some(body) = node.child(Role::Body) {
            self.members(at, body);
        }
        self.names.local_types.truncate(outer_types);
        self.names.class = outer_class;
        fqn
    }

    /// Methods come last, so that they know every property.
    fn members(&mut self, class: usize, body: Node<'a>) {
        let recovered = || body.all(Kind::Block).flat_map(Node::children);
        for member in body.children().chain(recovered()) {
            match member.kind() {
                Kind::UseTraits => self.use_traits(class, member),
                Kind::Properties | Kind::Constants => self.fields(class, member),
                Kind::EnumCase => {
                    let name = member.child(Role::Name).map(Node::text).unwrap_or_default();
                    self.add_field(class, FieldKind::Case, &name, member, Declared::default());
                    self.keep_value(class, member);
                }
                _ => {}
            }
        }
        for member in body.children().chain(recovered()).filter(|m| m.kind() == Kind::Method) {
            self.method(class, member);
        }
    }

    fn use_traits(&mut self, class: usize, node: Node<'a>) {
        let text = node.docblocks().last().unwrap_or_default();
        let doc = Docblock::parse(&text);
        let generic: Vec<_> = doc.types(GENERIC_PARENTS, &self.names).map(|w| w.ty).collect();
        let traits = self.class_names(node.children());
        let rules = node.all(Kind::TraitRules).flat_map(Node::children);
        let adaptations: Vec<_> = rules.filter_map(|rule| self.adaptation(rule)).collect();
        if let Some(Symbol { inheritance, .. }) = self.symbols.get_mut(class) {
            inheritance.uses.extend(traits);
            inheritance.generic_parents.extend(generic);
            inheritance.adaptations.extend(adaptations);
        }
    }

    fn adaptation(&self, rule: Node) -> Option<Adaptation> {
        let original = rule.first()?;
        let (from, method) = match original.kind() {
            Kind::ClassConstant => {
                (Some(self.names.class(&original.first()?.text())), original.last()?)
            }
            _ => (None, original),
        };
        let name = match rule.kind() {
            Kind::InsteadOf => method,
            Kind::TraitAlias => rule.children().skip(1).find(|word| word.kind() == Kind::Name)?,
            _ => return None,
        };
        Some(Adaptation { name: name.text().into(), from, method: method.text().into() })
    }

    fn fields(&mut self, class: usize, node: Node<'a>) {
        let text = node.docblocks().last().unwrap_or_default();
        let documented = Docblock::parse(&text).variables(&["var"], &self.names);
        let native = native_type(node.child(Role::Type), &self.names);
        for element in node.children() {
            let kind = match element.kind() {
                Kind::PropertyElement => FieldKind::Property,
                Kind::ConstantElement => FieldKind::Constant,
                _ => continue,
            };
            let name = element.first().map(variable_name).unwrap_or_default();
            let doc = documented.iter().find(|(own, _)| *own == Some(&name)).or(documented.first());
            let declared =
                Declared { native: native.clone(), doc: doc.map(|(_, doc)| doc.clone()) };
            self.add_field(class, kind, &name, node, declared);
            self.keep_value(class, element);
            if let Some(value) =
                element.children().nth(1).filter(|v| v.kind() == Kind::ClassConstant)
                && let (Some(scope), Some(constant)) = (value.first(), value.last())
                && constant.is("class")
                && let Some(field) = self.symbols.get_mut(class).and_then(|c| c.fields.last_mut())
            {
                let named = Ty::object(self.names.class(&scope.text()));
                field.assigned = Some(Ty::ClassName(Box::new(named)));
            }
        }
        self.attributes(Owner::Symbol(class), node);
        self.hooks(class, node);
    }

    /// Gives the field that was added last its initial value. Tables of data are left out.
    fn keep_value(&mut self, class: usize, element: Node<'a>) {
        let Some(value) = element.children().skip(1).last() else { return };
        self.note_classes_in(Owner::Symbol(class), element);
        if value.kind() != Kind::Array || value.first().is_some() || self.is_test {
            let value =
                Some(self.reader(true).read(value)).filter(|value| *value != Literal::Unknown);
            if let Some(field) = self.symbols.get_mut(class).and_then(|own| own.fields.last_mut()) {
                field.value = value.map(Box::new);
            }
        }
    }

    /// The calls in a property's hooks are booked on its class.
    pub(super) fn hooks(&mut self, class: usize, property: Node<'a>) {
        for hook in property.all(Kind::Hooks).flat_map(Node::children) {
            self.routine(Owner::Symbol(class), |this| {
                let value = native_type(property.child(Role::Type), &this.names);
                let value = value.map_or(Value::Unknown, |written| this.known(written.ty));
                this.frame.state.set(b"$value", value);
                this.closure(hook, None);
            });
        }
    }

    pub(super) fn add_field(
        &mut self,
        class: usize,
        kind: FieldKind,
        name: &str,
        node: Node,
        declared: Declared,
    ) {
        let (line, modifiers) = (node.span().line_start, modifiers(node));
        let field = Field {
            kind,
            name: name.into(),
            line,
            modifiers,
            declared,
            assigned: None,
            value: None,
        };
        if let Some(class) = self.symbols.get_mut(class) {
            class.fields.push(field);
        }
    }

    /// Untyped code still tells a property's type, by what it puts there.
    pub(super) fn note_assignment(&mut self, property: &str, value: Value) {
        let Owner::Method(class, method) = self.frame.routine.owner else { return };
        let Some(class) = self.symbols.get_mut(class) else { return };
        let parameters = class.methods.get(method).map_or(&[][..], |m| &m.signature.parameters);
        let Some(ty @ Ty::Object(..)) = self.frame.evident_type(value, parameters) else { return };
        match class.fields.iter_mut().find(|field| field.is_property() && field.name == property) {
            Some(field) if field.declared.best().is_some() => {}
            Some(field) => {
                field.assigned = Some(Ty::union(field.assigned.take().into_iter().chain([ty])))
            }
            None => class.fields.push(Field {
                kind: FieldKind::MagicProperty,
                name: property.into(),
                line: class.span.line_start,
                modifiers: crate::map::model::Modifiers::default(),
                declared: Declared::default(),
                assigned: Some(ty),
                value: None,
            }),
        }
    }

    /// Also notes the classes that they name, as mentioned by `owner`.
    pub(super) fn attributes(&mut self, owner: Owner, declaration: Node<'a>) -> Vec<Attribute> {
        let Some(list) = declaration.child(Role::Attributes) else { return Vec::new() };
        self.note_classes_in(owner, list);
        let read = |node: Node<'a>| {
            let arguments = self.reader(true).arguments(node.all(Kind::Arguments).next(), true);
            Some(Attribute { class: self.names.class(&node.first()?.text()), arguments })
        };
        list.descendants().filter(|node| node.kind() == Kind::Attribute).filter_map(read).collect()
    }

    fn class_names<'n>(&self, nodes: impl Iterator<Item = Node<'n>>) -> Vec<String> {
        let names = nodes.filter(|node| node.kind() == Kind::Name);
        names.map(|name| self.names.class(&name.text())).collect()
    }
}
