//! The tags of a docblock that say something about types.

use super::names::Names;
use super::type_text;
use crate::map::model::{Declared, Method, Modifiers, Parameter, Signature, WrittenType};
use crate::map::types::Ty;

/// A name without `$`, where one is given, and its type.
pub(super) type Typed<'t> = (Option<&'t str>, Box<WrittenType>);

#[derive(Default)]
pub(super) struct Docblock<'t> {
    /// Names without `@` and tool prefix, and the text after them. Prefixed tags, which are more
    /// precise, come first.
    tags: Vec<(&'t str, &'t str)>,
}

impl<'t> Docblock<'t> {
    pub(super) fn parse(text: &'t str) -> Self {
        let text = text.strip_suffix("*/").unwrap_or(text);
        let starts_line = |&at: &usize| {
            let before = text.get(..at).unwrap_or_default().trim_end_matches([' ', '\t', '*']);
            before == "/" || before.ends_with('\n') || !text.contains('\n')
        };
        let mut starts = memchr::memchr_iter(b'@', text.as_bytes()).filter(starts_line).peekable();
        let (mut tags, mut plain) = (Vec::new(), Vec::new());
        while let Some(start) = starts.next() {
            let tag = text.get(start + 1..starts.peek().copied().unwrap_or(text.len()));
            let Some((name, body)) = tag.and_then(|tag| tag.split_once([' ', '\t'])) else {
                continue;
            };
            match name.strip_prefix("phpstan-").or_else(|| name.strip_prefix("psalm-")) {
                Some(name) => tags.push((name, body.trim_start())),
                None => plain.push((name, body.trim_start())),
            }
        }
        tags.append(&mut plain);
        Self { tags }
    }

    fn bodies(&self, names: &'static [&str]) -> impl Iterator<Item = &'t str> {
        self.tags.iter().filter(|(name, _)| names.contains(name)).map(|&(_, body)| body)
    }

    /// Brings its templates and type aliases into force, and gives the templates.
    pub(super) fn declare_types(&self, names: &mut Names) -> Vec<Ty> {
        let mut templates = Vec::new();
        let outer = names.local_types.len();
        for body in self.bodies(&["template", "template-covariant", "template-contravariant"]) {
            let (name, rest) = split_word(body);
            if names.local_types.iter().skip(outer).any(|(known, _)| known == name) {
                continue;
            }
            let bound = ["of ", "as ", "= "].iter().find_map(|w| rest.trim_start().strip_prefix(w));
            let bound = bound.and_then(|text| type_text::parse(text, names));
            let bound = bound.map(|(written, _)| written.ty).unwrap_or_default();
            let template = Ty::Template(name.into(), Box::new(bound));
            names.local_types.push((name.into(), template.clone()));
            templates.push(template);
        }
        for body in self.bodies(&["import-type"]) {
            let line = body.lines().next().unwrap_or_default();
            let (name, _) = split_word(line.split_once(" as ").map_or(line, |(_, alias)| alias));
            let class = line.split_whitespace().nth(2).map(|class| names.class(class));
            let alias = class.map(|class| Ty::Alias(class, split_word(line).0.into()));
            names.local_types.push((name.into(), alias.unwrap_or_default()));
        }
        for (name, rest) in self.bodies(&["type"]).map(split_word) {
            let is_alias =
                name.starts_with(char::is_uppercase) && !rest.trim_start().starts_with('$');
            let aliased = type_text::parse(rest.trim_start_matches([' ', '=']), names);
            let aliased = aliased.filter(|_| is_alias);
            names.local_types.extend(aliased.map(|(written, _)| (name.into(), written.ty)));
        }
        templates
    }

    /// The types of tags that hold nothing else, such as `@return` and `@extends`.
    pub(super) fn types(
        &self,
        tags: &'static [&str],
        names: &Names,
    ) -> impl Iterator<Item = Box<WrittenType>> {
        self.bodies(tags).filter_map(|body| Some(type_text::parse(body, names)?.0))
    }

    /// Tags like `@param Type $name`. The order `$name Type` is understood too.
    pub(super) fn variables(&self, tags: &'static [&str], names: &Names) -> Vec<Typed<'t>> {
        let read = |body: &'t str| {
            if let Some((name, rest)) = body.strip_prefix('$').map(split_word)
                && name != "this"
            {
                let written = rest.strip_prefix([' ', '\t']).filter(|_| tags == ["var"])?;
                return Some((Some(name), type_text::parse(written, names)?.0));
            }
            let (written, rest) = type_text::parse(body, names)?;
            let name = rest.trim_start_matches([' ', '\t', '&', '.']).strip_prefix('$');
            Some((name.map(|name| split_word(name).0), written))
        };
        self.bodies(tags).filter_map(read).collect()
    }

    /// `@phpstan-assert-if-true Type $this`
    pub(super) fn proof(&self, names: &Names) -> Option<Box<WrittenType>> {
        let mut claims =
            self.bodies(&["assert-if-true"]).filter_map(|body| type_text::parse(body, names));
        claims.find(|(_, rest)| rest.split_whitespace().next() == Some("$this")).map(|(ty, _)| ty)
    }

    /// `@method [static] [Type] name(…)`
    pub(super) fn methods(&self, names: &Names) -> Vec<Method> {
        let read = |body: &str| {
            let after_static = body.strip_prefix("static ").map(str::trim_start);
            let names_itself = |text: &str| split_word(text).1.starts_with('(');
            let typed = after_static.filter(|rest| !names_itself(rest));
            let (returns, rest) = match typed.unwrap_or(body) {
                text if names_itself(text) && !split_word(text).0.is_empty() => (None, text),
                text => type_text::parse(text, names).map(|(ty, rest)| (Some(ty), rest))?,
            };
            let (name, rest) = split_word(rest.trim_start());
            let list = rest.strip_prefix('(')?.split(')').next().unwrap_or_default();
            let parameters = list.split(',').filter_map(|text| magic_parameter(text, names));
            Some(Method {
                name: name.into(),
                modifiers: Modifiers { is_static: typed.is_some(), ..Modifiers::default() },
                signature: Signature {
                    parameters: parameters.collect(),
                    returns: Declared { native: None, doc: returns },
                    ..Signature::default()
                },
                ..Method::default()
            })
        };
        self.bodies(&["method"]).filter_map(read).collect()
    }
}

fn magic_parameter(text: &str, names: &Names) -> Option<Parameter> {
    let (ty, name) = text.split_once('$')?;
    let doc = type_text::parse(ty, names).map(|(written, _)| written);
    let declared = Declared { native: None, doc };
    Some(Parameter { name: split_word(name).0.into(), declared, ..Parameter::default() })
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}
