//! Keeping what frameworks want of a file, and the names that it mentions without a call.

use memchr::memmem;

use super::Extractor;
use super::syntax::{Kind, Node};
use super::wanted::{NOTE_PREFIX, PROVIDED, SERVICE, STRING};
use crate::map::code::{Call, CallKind, Expr, Mention, Owner};
use crate::map::literal::Literal;
use crate::map::model::{Inheritance, Symbol, short_name};

const MAX_QUOTED_BYTES: usize = 160;

impl<'a> Extractor<'a> {
    /// Gives the call its arguments as literals, if they are wanted.
    pub(super) fn keep_arguments(
        &mut self,
        call: &mut Call,
        subject: Node<'a>,
        list: Option<Node<'a>>,
    ) {
        let class = (call.kind == CallKind::Constructor).then(|| subject.text());
        let name = short_name(class.as_deref().unwrap_or(&call.name));
        let note = name.strip_prefix(NOTE_PREFIX).map(String::from);
        let is_alias = call.kind == CallKind::Function && name == "class_alias";
        let is_binding = call.kind != CallKind::Function && self.wanted.bindings.contains(&name);
        let is_wanted = note.is_some() || is_alias || self.wants_arguments_of(name, subject);
        let has_arguments = list.is_some_and(|list| list.first().is_some());
        if !(is_wanted || (self.is_test && has_arguments)) {
            return;
        }
        let literals = self.reader(false).arguments(list, is_wanted);
        if is_alias {
            self.add_alias(literals.at(1).class().or(literals.at(1).text()), literals.at(0));
        } else if is_binding && let Some(service) = literals.at(0).text() {
            self.add_alias(Some(&[SERVICE, service].concat()), literals.at(1));
        }
        if let Some(note) = note {
            (call.kind, call.name) = (CallKind::Note, note);
        }
        call.literals = Some(Box::new(literals));
    }

    fn wants_arguments_of(&mut self, call: &str, place: Node) -> bool {
        let mut markers = self.wanted.calls.get(call).into_iter().flatten();
        markers.any(|&marker| {
            let search = || memmem::find(place.source(), marker.as_bytes()).is_some();
            *self.markers.entry(marker).or_insert_with(search)
        })
    }

    /// `meant` names the class, makes one, or is a closure that does.
    fn add_alias(&mut self, alias: Option<&str>, meant: &Literal) {
        let made = if let Literal::Closure(closure) = meant { &closure.returns } else { meant };
        let class = match made {
            Literal::Call(call) => call.arguments.at(0).class(),
            made => made.class().or(made.text()),
        };
        if let Some((alias, class)) = alias.zip(class) {
            self.aliases.push(Symbol {
                fqn: alias.into(),
                is_alias: true,
                inheritance: Inheritance { extends: vec![class.into()], ..Inheritance::default() },
                ..Symbol::default()
            });
        }
    }

    pub(super) fn note(&mut self, name: &str, value: Node<'a>) {
        let arguments = Literal::list([self.reader(false).read(value)]);
        self.add(Expr::Call(Box::new(Call::note(name, arguments, value.site(value)))));
    }

    /// Takes in what the routine returns or yields.
    pub(super) fn note_result(&mut self, value: Node<'a>) {
        if self.is_test {
            self.note(PROVIDED, value);
        }
        let starts = |start: &&str| value.bytes().starts_with(start.as_bytes());
        if !self.frame.is_in_closure
            && (self.frame.keeps_result || self.wanted.results_by_start.iter().any(starts))
        {
            let returned = self.reader(true).read(value);
            self.frame.returned.push(returned);
        }
    }

    pub(super) fn note_string(&mut self, string: Node<'a>) {
        let content = string.bytes().split_last().map_or(&[][..], |(_, content)| content);
        if self.wanted.string_endings.iter().any(|ending| content.ends_with(ending.as_bytes())) {
            self.note(STRING, string);
        }
    }

    /// A single word such as `'name'` is too common to say anything, so only others are kept.
    pub(super) fn note_quoted_name(&mut self, value: Node) {
        let (Kind::String | Kind::Interpolated, [_, content @ .., _]) =
            (value.kind(), value.bytes())
        else {
            return;
        };
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_\\:@".contains(byte);
        let is_joint = |pair: &[u8]| {
            matches!(pair, [b'a'..=b'z', b'A'..=b'Z'] | [b'_' | b'@', b'a'..=b'z'] | b"::")
        };
        if content.len() <= MAX_QUOTED_BYTES
            && content.iter().all(is_part)
            && content.windows(2).any(is_joint)
        {
            let name = String::from_utf8_lossy(content).replace("\\\\", "\\");
            let (source, line) = (self.frame.routine.source, value.line());
            self.code.quoted_names.push(Mention { source, name, line });
        }
    }

    pub(super) fn note_class(&mut self, source: Owner, name: Node) {
        if name.kind() == Kind::Name && !["self", "static", "parent"].iter().any(|w| name.is(w)) {
            let (name, line) = (self.names.class(&name.text()), name.line());
            self.code.named_classes.push(Mention { source, name, line });
        }
    }

    /// Takes in the classes that attributes or an initial value name.
    pub(super) fn note_classes_in(&mut self, source: Owner, node: Node) {
        for inner in node.descendants() {
            let is_name = inner.kind() == Kind::Attribute
                || (inner.kind() == Kind::ClassConstant
                    && inner.last().is_some_and(|w| w.is("class")));
            if let Some(name) = inner.first().filter(|_| is_name) {
                self.note_class(source, name);
            }
        }
    }
}
