//! A Blade template as PHP with the same lines. Directives and component tags become notes.

use std::fmt::Write;

use crate::base::php;
use crate::map::code::Code;
use crate::map::extract::extract;
use crate::map::extract::wanted::{AllWanted, NOTE_PREFIX};
use crate::map::model::Outline;
use crate::map::problems::{self, SYNTAX_ERROR};
use crate::map::resolve::framework::is_among;

pub(super) const ENDING: &str = ".blade.php";
/// The note for `<x-name>` and `<livewire:name>`.
pub(super) const TAG: &str = "tag";
const LOOPS: &str = "for foreach forelse while";
/// Blade's own directives that take arguments, and the names of our other notes.
const BUILT_IN: &str = "if elseif unless isset empty switch case break continue include includeIf
    includeWhen includeUnless includeFirst includeIsolated each extends extendsFirst section yield
    hasSection sectionMissing push pushIf pushOnce prepend prependOnce stack component slot props
    aware can cannot canany elsecan elsecannot auth guest env error session method json js lang choice
    class style checked selected disabled readonly required vite once fragment dd dump livewire
    unset require string";
/// How far the end of a directive's arguments or of a tag is looked for.
const MAX_REACH: usize = 64 << 10;

pub(super) fn is_built_in(directive: &str) -> bool {
    is_among(directive, BUILT_IN)
}

pub(super) fn read(path: &str, source: &[u8], wanted: &AllWanted) -> (Outline, Code) {
    let source = php::decode(source);
    let mut translator = Translator {
        rest: &source,
        php: String::new(),
        unclosed: None,
        follows_word: false,
        budget: 16 * source.len() + MAX_REACH,
    };
    while !translator.rest.is_empty() {
        translator.step();
    }
    let (outline, mut code) = extract(path, translator.php.as_bytes(), wanted);
    if let Some((line, opening)) = translator.unclosed.filter(|_| code.diagnostics.is_empty()) {
        let reason = format!("`{opening}` is never closed");
        code.diagnostics.push(problems::partly_read(SYNTAX_ERROR, path, &reason).on_line(line));
    }
    for diagnostic in &mut code.diagnostics {
        diagnostic.message = diagnostic.message.replace(NOTE_PREFIX, "@");
    }
    (outline, code)
}

struct Translator<'a> {
    rest: &'a str,
    php: String,
    /// The line and the text of the first opening that has no end.
    unclosed: Option<(usize, String)>,
    /// An `@` after a letter, as in a mail address, starts no directive.
    follows_word: bool,
    /// How many more bytes may be searched in vain for an end. It keeps the time linear.
    budget: usize,
}

impl<'a> Translator<'a> {
    fn step(&mut self) {
        let rest = self.rest;
        let starts = |opening: &str| rest.starts_with(opening);
        if starts("{{--") {
            self.enclosed("{{--", "--}}", None);
        } else if starts("@{{") || starts("@@") || starts("@{!!") {
            self.skip(if starts("@@") { 2 } else { 3 });
            self.follows_word = true;
        } else if starts("{{{") {
            self.enclosed("{{{", "}}}", Some("echo "));
        } else if starts("{{") {
            self.enclosed("{{", "}}", Some("echo "));
        } else if starts("{!!") {
            self.enclosed("{!!", "!!}", Some("echo "));
        } else if starts("<?php") || starts("<?=") {
            let end = rest.find("?>").map_or(rest.len(), |at| at + 2);
            let code = self.take(end);
            self.php.push_str(code);
        } else if starts("<x-") || starts("<x:") || starts("<livewire:") {
            self.tag();
        } else if starts("@") && !self.follows_word {
            self.directive();
        } else {
            let first = rest.chars().next().map_or(1, char::len_utf8);
            let next = rest.get(first..).and_then(|more| more.find(['{', '@', '<']));
            self.skip(next.map_or(rest.len(), |at| first + at));
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        self.follows_word = taken.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        taken
    }

    /// Passes over text, and keeps its line breaks.
    fn skip(&mut self, length: usize) {
        let text = self.take(length);
        self.php.extend(text.chars().filter(|&c| c == '\n'));
    }

    fn never_closed(&mut self, opening: &str) {
        if self.budget > 0 && self.unclosed.is_none() {
            self.unclosed = Some((self.php.matches('\n').count() + 1, opening.into()));
        }
        self.budget = self.budget.saturating_sub(self.rest.len());
        self.skip(opening.len());
    }

    /// With a `lead`, the content is PHP that follows it. Without, it is left out.
    fn enclosed(&mut self, opening: &str, closing: &str, lead: Option<&str>) {
        let content = self.rest.get(opening.len()..).unwrap_or_default();
        let Some((content, _)) = (self.budget > 0).then(|| content.split_once(closing)).flatten()
        else {
            return self.never_closed(opening);
        };
        let length = opening.len() + content.len() + closing.len();
        match lead.filter(|_| !content.trim().is_empty()) {
            Some(lead) => {
                let _ = write!(self.php, "<?php {lead}{content} ?>");
                self.take(length);
            }
            None => self.skip(length),
        }
    }

    fn directive(&mut self) {
        let after = self.rest.get(1..).unwrap_or_default();
        let (name, after) = after.split_at(
            after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()),
        );
        let list = after.trim_start_matches([' ', '\t']);
        let head = self.rest.len() - list.len();
        let is_known =
            is_built_in(name) || is_among(name, LOOPS) || is_among(name, "php inject use");
        match name {
            "verbatim" => return self.enclosed("@verbatim", "@endverbatim", None),
            "php" if !list.starts_with('(') => return self.enclosed("@php", "@endphp", Some("")),
            _ if name.is_empty() || !list.starts_with('(') => return self.skip(1 + name.len()),
            _ => {}
        }
        let Some(arguments) = (self.budget > 0).then(|| balanced(list)).flatten() else {
            self.budget = self.budget.saturating_sub(list.len().min(MAX_REACH));
            return if is_known { self.never_closed(&format!("@{name}")) } else { self.skip(1) };
        };
        let quoted = |at: usize| {
            arguments.split(['\'', '"']).nth(2 * at + 1).map(|own| own.replace("\\\\", "\\"))
        };
        let code = match (name, quoted(0)) {
            ("forelse", _) => format!("foreach{arguments};"),
            ("php", _) => format!("{arguments};"),
            ("use", Some(class)) => format!(
                "use {class}{};",
                quoted(1).map(|alias| format!(" as {alias}")).unwrap_or_default()
            ),
            ("inject", Some(variable)) => format!(
                "${variable} = app{}",
                arguments.split_once(',').map_or("()".into(), |(_, rest)| format!("({rest}"))
            ),
            _ if is_among(name, LOOPS) => format!("{name}{arguments};"),
            _ => format!("{NOTE_PREFIX}{name}{arguments};"),
        };
        let code = format!("<?php {code} ?>");
        // Blade leaves an unknown directive as text, such as `@media (min-width: 30em)`.
        if is_known || php::parse(code.as_bytes()).is_some_and(|tree| !tree.root_node().has_error())
        {
            self.php.push_str(&code);
            self.take(head + arguments.len());
        } else {
            self.budget = self.budget.saturating_sub(16 * arguments.len());
            self.skip(1);
        }
    }

    /// The value of an attribute that starts with one colon is PHP.
    fn tag(&mut self) {
        let start = if self.rest.starts_with("<x") { "<x-".len() } else { "<livewire:".len() };
        self.take(start);
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && !"-_.:".contains(c));
        let name = self.take(length.unwrap_or(self.rest.len()));
        if !name.starts_with("slot") {
            let name = name.rsplit("::").next().unwrap_or(name);
            let _ = write!(self.php, "<?php {NOTE_PREFIX}{TAG}('{name}') ?>");
        }
        let mut quote = None;
        while let Some(next) = self.rest.chars().next().filter(|&c| quote.is_some() || c != '>') {
            let bound =
                self.rest.strip_prefix(':').filter(|_| quote.is_none() && !self.follows_word);
            let name = bound
                .and_then(|rest| rest.find(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)));
            let value = bound
                .zip(name.filter(|&length| length > 0))
                .and_then(|(rest, length)| rest.get(length..));
            match (next, value.and_then(|value| value.get(..2))) {
                (_, Some(opening @ ("=\"" | "='"))) => {
                    self.take(1 + name.unwrap_or_default());
                    self.enclosed(opening, opening.trim_start_matches('='), Some("echo "));
                }
                (':', _) if self.rest.starts_with("::") => {
                    self.skip(2);
                    self.follows_word = true;
                }
                ('{', _) if self.rest.starts_with("{{") || self.rest.starts_with("{!!") => {
                    self.step()
                }
                ('@', _) if !self.follows_word => self.directive(),
                _ => {
                    if next == '"' || next == '\'' {
                        quote = quote.map_or(Some(next), |open| (open != next).then_some(open));
                    }
                    self.skip(next.len_utf8());
                }
            }
        }
    }
}

/// The parentheses that `text` starts with, and all in them.
fn balanced(text: &str) -> Option<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (at, byte) in text.bytes().enumerate().take(MAX_REACH) {
        match (byte, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (b'\\', Some(_)) => is_escaped = true,
            (_, Some(open)) => quote = (byte != open).then_some(open),
            (b'\'' | b'"', None) => quote = Some(byte),
            (b'(', None) => depth += 1,
            (b')', None) if depth == 1 => return text.get(..=at),
            (b')', None) => depth -= 1,
            _ => {}
        }
    }
    None
}
