//! Reading a type, native or from a docblock. The first is a subset of the second.

use super::names::Names;
use crate::map::model::WrittenType;
use crate::map::types::Ty;

const MAX_DEPTH: usize = 24;

/// The type that `text` starts with, and the text after it.
pub(super) fn parse<'t>(text: &'t str, names: &Names) -> Option<(Box<WrittenType>, &'t str)> {
    let text = text.trim_start();
    let mut parser = Parser { rest: text, uncopied: text, copy: String::new(), depth: 0, names };
    let ty = parser.union()?.bounded();
    parser.copy_up_to(parser.rest);
    let mut text = parser.copy;
    if text.contains('\n') {
        text = text.lines().map(|line| line.trim().trim_start_matches('*').trim()).collect();
    }
    Some((Box::new(WrittenType { text, ty }), parser.rest))
}

struct Parser<'t, 'n> {
    rest: &'t str,
    /// The text is copied with class names in full. This much of it is not in `copy` yet.
    uncopied: &'t str,
    copy: String,
    depth: usize,
    names: &'n Names,
}

impl<'t> Parser<'t, '_> {
    fn union(&mut self) -> Option<Ty> {
        self.depth += 1;
        let mut parts = vec![self.intersection()?];
        while self.eat_spaced("|") {
            parts.push(self.intersection()?);
        }
        self.depth -= 1;
        Some(Ty::union(parts))
    }

    fn intersection(&mut self) -> Option<Ty> {
        let mut parts = vec![self.atom()?];
        // In `array &$list` the sign belongs to the parameter.
        let goes_on = |rest: &str| !rest.trim_start().starts_with(['$', '.', ',', ')']);
        while self.ahead().strip_prefix('&').is_some_and(goes_on) && self.eat_spaced("&") {
            parts.push(self.atom()?);
        }
        if parts.len() > 1 { Some(Ty::Intersection(parts)) } else { parts.pop() }
    }

    fn atom(&mut self) -> Option<Ty> {
        (self.depth < MAX_DEPTH).then_some(())?;
        self.eat("?");
        let mut ty = if self.eat("(") {
            self.group()?
        } else if self.eat("$this") {
            Ty::Static(Vec::new())
        } else if self.quoted().is_some() || self.eat("*") {
            Ty::Plain
        } else {
            self.named()?
        };
        for _ in 0..MAX_DEPTH {
            if !self.eat("[]") {
                break;
            }
            ty = ty.array_of();
        }
        Some(ty)
    }

    /// After `(`: a type, or a conditional type, which may be either of its outcomes.
    fn group(&mut self) -> Option<Ty> {
        self.rest = self.ahead();
        let is_parameter = !self.rest.starts_with("$this") && self.eat("$");
        let mut ty = if is_parameter { self.word().map(|_| Ty::Plain)? } else { self.union()? };
        if self.eat_spaced("is not ") || self.eat_spaced("is ") {
            self.union()?;
            self.eat_spaced("?").then_some(())?;
            let then = self.union()?;
            self.eat_spaced(":").then_some(())?;
            ty = Ty::union([then, self.union()?]);
        }
        self.close(")").then_some(ty)
    }

    fn named(&mut self) -> Option<Ty> {
        let before = self.rest;
        let name = self.word()?;
        if self.eat("::") {
            let case = self.word();
            let is_pattern = self.eat("*");
            return (case.is_some() || is_pattern).then_some(Ty::Plain);
        }
        if let Some((_, ty)) = self.names.local_types.iter().rfind(|(local, _)| local == name) {
            self.arguments()?;
            return Some(ty.clone());
        }
        let lower = name.to_ascii_lowercase();
        // These are no keywords of PHP, so a class may have such a name.
        let may_be_class =
            matches!(lower.as_str(), "resource" | "number" | "numeric" | "scalar" | "min" | "max")
                && (lower != name || self.names.imports_class(name));
        match lower.as_str() {
            _ if may_be_class => self.class(before, self.names.class(name)),
            "self" | "static" | "parent" => self.relative(before, &lower),
            "array" | "list" | "iterable" | "non-empty-array" | "non-empty-list" => {
                if self.eat("{") {
                    return self.shape();
                }
                Some(self.arguments()?.pop().unwrap_or_default().array_of())
            }
            "class-string" | "interface-string" => {
                Some(Ty::ClassName(Box::new(self.arguments()?.pop().unwrap_or_default())))
            }
            "callable" | "pure-callable" | "callback" => self.callable(),
            "closure" | "\\closure" if self.rest.starts_with('(') => self.callable(),
            "object" if self.eat("{") => self.shape().map(|_| Ty::Unknown),
            "mixed" | "object" | "value-of" | "new" | "template-type" => {
                self.arguments().map(|_| Ty::Unknown)
            }
            "int" | "integer" | "float" | "double" | "string" | "bool" | "boolean" | "true"
            | "false" | "null" | "void" | "never" | "resource" | "number" | "numeric"
            | "scalar" | "min" | "max" => self.arguments().map(|_| Ty::Plain),
            _ if name.contains('-') || name.starts_with(|c: char| c.is_ascii_digit()) => {
                self.arguments().map(|_| Ty::Plain)
            }
            _ => self.class(before, self.names.class(name)),
        }
    }

    fn relative(&mut self, before: &'t str, keyword: &str) -> Option<Ty> {
        match (keyword, &self.names.class) {
            ("self", Some(class)) if !class.is_trait => self.class(before, class.fqn.clone()),
            ("parent", Some(class)) => self.class(before, class.parent.clone()?),
            _ => Some(Ty::Static(self.arguments()?)),
        }
    }

    /// The name that started at `before` has been read, and means `fqn`.
    fn class(&mut self, before: &'t str, fqn: String) -> Option<Ty> {
        self.copy_up_to(before);
        self.copy.push_str(&fqn);
        self.uncopied = self.rest;
        Some(Ty::Object(fqn, self.arguments()?))
    }

    fn arguments(&mut self) -> Option<Vec<Ty>> {
        if !self.eat("<") {
            return Some(Vec::new());
        }
        self.list(">", |parser| {
            let _ = parser.eat("covariant ") || parser.eat("contravariant ");
            if parser.eat("*") { Some(Ty::Unknown) } else { parser.union() }
        })
    }

    fn shape(&mut self) -> Option<Ty> {
        let mut position = 0;
        let entries = self.list("}", |parser| {
            if parser.eat("...") {
                return parser.arguments().map(|_| None);
            }
            let before = parser.rest;
            let key = parser.quoted().or_else(|| parser.word());
            let is_keyed = !parser.rest.starts_with("::")
                && (parser.eat_spaced("?:") || parser.eat_spaced(":"));
            let key = key.filter(|_| is_keyed).map_or_else(
                || {
                    parser.rest = before;
                    position += 1;
                    (position - 1_usize).to_string()
                },
                String::from,
            );
            Some(Some((key, parser.union()?)))
        })?;
        Some(Ty::Shape(entries.into_iter().flatten().collect()))
    }

    fn callable(&mut self) -> Option<Ty> {
        if !self.eat("(") {
            return Some(Ty::Callable(Vec::new(), Box::default()));
        }
        let parameters = self.list(")", |parser| {
            let ty = parser.union()?;
            let _ = (parser.eat_spaced("&"), parser.eat_spaced("..."));
            let _ = (parser.eat_spaced("$").then(|| parser.word()), parser.eat_spaced("="));
            Some(ty)
        })?;
        self.depth += 1;
        let result = if self.eat_spaced(":") { self.atom()? } else { Ty::Unknown };
        self.depth -= 1;
        Some(Ty::Callable(parameters, Box::new(result)))
    }

    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.close(end) {
            self.rest = self.ahead();
            items.push(item(self)?);
            if !self.eat_spaced(",") {
                return self.close(end).then_some(items);
            }
        }
        Some(items)
    }

    fn word(&mut self) -> Option<&'t str> {
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_\\-".contains(c) || !c.is_ascii();
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        (!word.is_empty()).then_some(word)
    }

    fn quoted(&mut self) -> Option<&'t str> {
        let quote = self.rest.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
        let (content, rest) = self.rest.get(1..)?.split_once(quote)?;
        self.rest = rest;
        Some(content)
    }

    /// The rest, past white space and the stars that start a docblock's lines.
    fn ahead(&self) -> &'t str {
        let mut rest = self.rest.trim_start_matches([' ', '\t', '\r']);
        while let Some(line) = rest.strip_prefix('\n').map(str::trim_start) {
            rest = line.strip_prefix('*').unwrap_or(line).trim_start_matches([' ', '\t', '\r']);
        }
        rest
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Takes `token` and the space before it.
    fn close(&mut self, token: &str) -> bool {
        self.ahead().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Takes `token` and the space on both sides.
    fn eat_spaced(&mut self, token: &str) -> bool {
        self.close(token).then(|| self.rest = self.ahead()).is_some()
    }

    fn copy_up_to(&mut self, rest: &str) {
        let length = self.uncopied.len().saturating_sub(rest.len());
        self.copy.push_str(self.uncopied.get(..length).unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_ends_where_its_description_starts() {
        let mut names = Names::default();
        names.enter_namespace("N");
        for (text, written, rest) in [
            ("?A $a", "?N\\A", " $a"),
            ("array &$list", "array", " &$list"),
            ("A | \\B[] the things", "N\\A | B[]", " the things"),
            ("array<string, list<A>> all", "array<string, list<N\\A>>", " all"),
            ("array{\n *  a?: A,\n *  int,\n * } $x", "array{a?: N\\A,int,}", " $x"),
            ("callable(A $a, int=): ?B $f", "callable(N\\A $a, int=): ?N\\B", " $f"),
            ("($id is array ? A : B)", "($id is array ? N\\A : N\\B)", ""),
            ("int<0, max>|'a b'|A::B_*", "int<0, max>|'a b'|A::B_*", ""),
        ] {
            let (parsed, after) = parse(text, &names).unwrap();
            assert_eq!((parsed.text.as_str(), after), (written, rest));
        }
    }

    #[test]
    fn nonsense_is_no_type() {
        for text in ["", "$name", "array<", &"(".repeat(100_000), &"callable():".repeat(100_000)] {
            assert!(parse(text, &Names::default()).is_none());
        }
    }
}
