//! Reading an expression as a [`Literal`]. A variable stands for what it was last given.

use super::Extractor;
use super::functions::{native_type, parameters, variable_name};
use super::state::Definition;
use super::syntax::{Kind, Node, Role, Syntax};
use crate::base::text;
use crate::map::literal::{ANY, Closure, Item, Literal, LiteralCall};
use crate::map::model::short_name;

/// One value is read up to this many nodes, and this deep.
const MAX_NODES: usize = 2_000;
const MAX_DEPTH: usize = 24;
/// Of a longer string, such as a command's signature, only the start is kept.
const MAX_TEXT_BYTES: usize = 400;
/// A larger array of mere literals is data, and is not read.
const MAX_DATA_BYTES: usize = 16 << 10;
/// A variable is looked for among this many of the latest assignments.
const MAX_LOOK_BACK: usize = 200;

pub(super) struct Reader<'e, 'a> {
    extractor: &'e Extractor<'a>,
    /// The value goes into a declaration, which must not change when lines above it move.
    is_declaration: bool,
    nodes_left: usize,
    depth: usize,
}

impl<'a> Extractor<'a> {
    pub(super) fn reader(&self, is_declaration: bool) -> Reader<'_, 'a> {
        Reader { extractor: self, is_declaration, nodes_left: MAX_NODES, depth: 0 }
    }
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn read(&mut self, node: Node<'a>) -> Literal {
        if self.nodes_left == 0 || self.depth == MAX_DEPTH {
            return Literal::Unknown;
        }
        self.nodes_left -= 1;
        self.depth += 1;
        let literal = self.defined(node).or_else(|| self.spelt(node));
        self.depth -= 1;
        literal.unwrap_or_default()
    }

    /// The arguments of a call or an attribute. Without `arrays`, those that are arrays are skipped.
    pub(super) fn arguments(&mut self, list: Option<Node<'a>>, arrays: bool) -> Literal {
        let item = |argument: Node<'a>| {
            let name = argument.first().filter(|_| argument.children().count() > 1);
            let value = argument.last().filter(|value| arrays || value.kind() != Kind::Array);
            Item {
                key: name.map(|name| Literal::of(name.text())),
                value: value.map(|value| self.read(value)).unwrap_or_default(),
            }
        };
        Literal::List(
            list.into_iter().flat_map(|list| list.all(Kind::Argument)).map(item).collect(),
        )
    }

    fn defined(&mut self, place: Node<'a>) -> Option<Literal> {
        matches!(place.kind(), Kind::Variable | Kind::Property).then_some(())?;
        self.value_before(place.bytes(), place.range().start)
    }

    fn value_before(&mut self, place: &[u8], offset: usize) -> Option<Literal> {
        let latest = self.extractor.frame.definitions.iter().rev().take(MAX_LOOK_BACK);
        let (_, node, definition) = *latest
            .into_iter()
            .find(|(name, node, _)| *name == place && node.range().end <= offset)?;
        Some(match definition {
            Definition::Assigned => self.read(node),
            Definition::Appended if self.nodes_left > 0 && self.depth < MAX_DEPTH => {
                self.depth += 1;
                let earlier = self.value_before(place, node.range().start).unwrap_or_default();
                self.depth -= 1;
                Literal::Joined(vec![earlier, self.read(node)])
            }
            Definition::Values => Literal::Values(Box::new(self.read(node))),
            Definition::Keys => Literal::Keys(Box::new(self.read(node))),
            Definition::Parameter(position) => {
                let default = node.child(Role::Default).map(|default| self.read(default));
                Literal::Parameter(position, Box::new(default.unwrap_or_default()))
            }
            Definition::Appended | Definition::Unknown => Literal::Unknown,
        })
    }

    fn spelt(&mut self, node: Node<'a>) -> Option<Literal> {
        if let Some(scalar) = scalar(node) {
            return Some(scalar);
        }
        Some(match node.kind() {
            Kind::Variable if node.bytes() == b"$this" => Literal::This,
            Kind::Name if node.is("__DIR__") => {
                Literal::of(self.extractor.path.rsplit_once('/').map_or(".", |(folder, _)| folder))
            }
            Kind::Name if node.is("__CLASS__") => self.class(node)?,
            Kind::Name if node.is("__NAMESPACE__") => {
                Literal::of(self.extractor.names.declared("").trim_end_matches('\\'))
            }
            Kind::Transparent | Kind::Cast | Kind::Assignment | Kind::Element => {
                self.read(node.last()?)
            }
            Kind::Interpolated if node.bytes().len() <= MAX_TEXT_BYTES => {
                let piece = |piece: Node<'a>| match piece.kind() {
                    Kind::Literal => Literal::of(piece.text()),
                    _ => self.read(piece),
                };
                Literal::Joined(node.children().map(piece).collect())
            }
            Kind::Binary => {
                let operator = node.child(Role::Operator)?.bytes();
                let sides = [node.first()?, node.last()?].into_iter();
                match operator {
                    b"." => Literal::Joined(sides.map(|side| self.read(side)).collect()),
                    b"??" => Literal::either(sides.map(|side| self.read(side))),
                    _ => return None,
                }
            }
            Kind::Conditional => {
                let sides = [node.child(Role::Body).or(node.first())?, node.last()?];
                Literal::either(sides.map(|side| self.read(side)))
            }
            Kind::Array if node.first().is_none() => self.data(node.bytes())?,
            Kind::Array => list(node, &mut |node| self.read(node)),
            Kind::Offset => {
                let key = node.children().nth(1)?.literal()?.into();
                Literal::Offset(Box::new(self.read(node.first()?)), key)
            }
            Kind::ClassConstant => match (self.class(node.first()?)?, node.last()?) {
                (class, name) if name.is("class") => class,
                (class, name) => Literal::Constant(class.class()?.into(), name.text().into()),
            },
            Kind::Property | Kind::StaticProperty => {
                let owner = self.receiver(node)?;
                (owner != Literal::Unknown).then_some(())?;
                Literal::Property(Box::new(owner), variable_name(node.last()?).into())
            }
            Kind::New => {
                let class = self.class(node.first()?)?.class()?.into();
                Literal::New(
                    class,
                    Box::new(self.arguments(node.all(Kind::Arguments).next(), true)),
                )
            }
            Kind::FunctionCall | Kind::MethodCall | Kind::StaticCall => self.call(node)?,
            Kind::Closure | Kind::ArrowFunction => self.closure(node)?,
            _ => return None,
        })
    }

    /// An array of mere literals was emptied before the file was parsed, so it is parsed now.
    fn data(&mut self, array: &[u8]) -> Option<Literal> {
        if array.len() <= "[]".len() {
            return Some(Literal::List(Vec::new()));
        }
        let source = (array.len() <= MAX_DATA_BYTES).then(|| [b"<?php ", array, b";"].concat())?;
        self.nodes_left = self.nodes_left.saturating_sub(array.len() / 16);
        let syntax = Syntax::parse_whole(&source)?;
        Some(self.datum(syntax.root().descendants().find(|node| node.kind() == Kind::Array)?, 0))
    }

    fn datum(&self, node: Node, depth: usize) -> Literal {
        match node.kind() {
            Kind::Array if depth < MAX_DEPTH => list(node, &mut |node| self.datum(node, depth + 1)),
            Kind::Name if node.is("__CLASS__") => self.class(node).unwrap_or_default(),
            _ => scalar(node).unwrap_or_default(),
        }
    }

    fn class(&self, name: Node) -> Option<Literal> {
        let names = &self.extractor.names;
        let class = if ["self", "static", "__CLASS__"].iter().any(|word| name.is(word)) {
            names.class.as_ref()?.fqn.clone()
        } else if name.is("parent") {
            names.class.as_ref()?.parent.clone()?
        } else {
            (name.kind() == Kind::Name).then(|| names.class(&name.text()))?
        };
        Some(Literal::Class(class))
    }

    fn receiver(&mut self, member: Node<'a>) -> Option<Literal> {
        let subject = member.first()?;
        Some(match subject.kind() {
            Kind::Name if subject.is("static") => Literal::This,
            Kind::Name => self.class(subject)?,
            // Outside a declaration, the call's link tells the receiver's type.
            _ if self.is_declaration || subject.bytes() == b"$this" => self.read(subject),
            _ => Literal::Unknown,
        })
    }

    fn call(&mut self, node: Node<'a>) -> Option<Literal> {
        let (subject, list) = (node.first()?, node.all(Kind::Arguments).next()?);
        let (receiver, name) = match node.kind() {
            Kind::FunctionCall => (None, subject),
            _ => (Some(self.receiver(node)?), node.children().nth(1)?),
        };
        let name = name.is_identifier().then(|| short_name(&name.text()).to_owned())?;
        if list.all(Kind::Placeholder).next().is_some() {
            let name = Literal::Text(name);
            return Some(receiver.map_or(name.clone(), |owner| Literal::list([owner, name])));
        }
        let arguments = self.arguments(Some(list), receiver.is_none());
        let subject = (!self.is_declaration).then(|| subject.range());
        Some(Literal::Call(Box::new(LiteralCall { receiver, subject, name, arguments })))
    }

    fn closure(&mut self, node: Node<'a>) -> Option<Literal> {
        let body = node.child(Role::Body)?;
        let returned = match body.kind() {
            Kind::Block => body.all(Kind::Return).last().and_then(Node::first),
            _ => Some(body),
        };
        let first = parameters(node).next().and_then(|first| first.child(Role::Type));
        let first = native_type(first, &self.extractor.names);
        Some(Literal::Closure(Box::new(Closure {
            bytes: node.range(),
            accepts: first.iter().flat_map(|first| first.ty.classes()).map(String::from).collect(),
            returns: returned.map(|value| self.read(value)).unwrap_or_default(),
        })))
    }
}

fn scalar(node: Node) -> Option<Literal> {
    let text = node.literal()?;
    let is_long = text.len() > MAX_TEXT_BYTES;
    let kept =
        if is_long { [text::cut(&text, MAX_TEXT_BYTES / 4), ANY].concat().into() } else { text };
    Some(Literal::of(kept.replace("\\\\", "\\")))
}

fn list<'n>(array: Node<'n>, read: &mut dyn FnMut(Node<'n>) -> Literal) -> Literal {
    let item = |element: Node<'n>| {
        let key = element.first().filter(|_| element.children().count() > 1).map(&mut *read);
        let value = element.last()?;
        let value = if value.kind() == Kind::Spread { value.first()? } else { value };
        Some(Item { key, value: read(value) })
    };
    Literal::List(array.children().filter_map(item).collect())
}
