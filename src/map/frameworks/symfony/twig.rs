//! A Twig template as notes: the attributes, functions, filters, tests and templates that it names.

use crate::base::php;
use crate::map::code::{Call, Code, Site};
use crate::map::extract::wanted::AllWanted;
use crate::map::frameworks::common::code_of;
use crate::map::literal::{ANY, Literal};
use crate::map::model::Outline;
use crate::map::resolve::framework::is_among;

pub(super) const ENDING: &str = ".twig";
/// The note for `object.name`.
pub(super) const ATTRIBUTE: &str = "attribute";
pub(super) const NAMED_TEMPLATE: &str = "template";
/// The functions whose first argument the rules want. Each has a note of its own name.
const WITH_ARGUMENT: &str = "component controller is_granted";
/// Words before a parenthesis that are no function.
const KEYWORDS: &str = "and or not in is if elseif for set with only macro return do";

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Text(&'a str),
    Sign(char),
}

pub(super) fn read(path: &str, source: &[u8], _: &AllWanted) -> (Outline, Code) {
    let source = php::decode(source);
    let mut reader = Reader { rest: &source, line: 1, notes: Vec::new() };
    let mut fault = None;
    while let Some(start) = reader.rest.find(['{', '<']) {
        reader.take(start);
        let (line, opening) = (reader.line, reader.rest.get(..2).unwrap_or_default());
        let is_closed = match opening {
            "{#" => reader.skip_past("#}"),
            "{{" => reader.tag("}}"),
            "{%" => reader.tag("%}"),
            _ => {
                reader.take(1);
                if let Some(rest) = reader.rest.strip_prefix("twig:") {
                    let name =
                        rest.split(|c: char| !c.is_alphanumeric() && !"_:-".contains(c)).next();
                    reader.note("component", name.unwrap_or_default(), line);
                }
                true
            }
        };
        if !is_closed {
            fault.get_or_insert((line, format!("`{opening}` is never closed")));
        }
    }
    code_of(path, reader.notes, fault)
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
    notes: Vec<Call>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn skip_past(&mut self, end: &str) -> bool {
        let found = self.rest.find(end);
        self.take(found.map_or(self.rest.len(), |at| at + end.len()));
        found.is_some()
    }

    fn note(&mut self, name: &str, argument: &str, line: usize) {
        self.notes.push(Call::note(name, Literal::list([Literal::of(argument)]), Site::line(line)));
    }

    /// Reads `{{ … }}` or `{% … %}`, and tells whether it has an end before the next tag starts.
    fn tag(&mut self, closing: &str) -> bool {
        self.take(2);
        let (mut tokens, mut braces) = (Vec::new(), 0_usize);
        let is_closed = loop {
            self.take(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with(closing) && (braces == 0 || closing == "%}") {
                self.take(2);
                break true;
            }
            let line = self.line;
            let Some(token) = self.token() else { break false };
            match token {
                Token::Sign('{') => braces += 1,
                Token::Sign('}') => braces = braces.saturating_sub(1),
                _ => {}
            }
            tokens.push((token, line));
        };
        self.note_tokens(&tokens, true);
        let first = tokens.iter().find(|(token, _)| matches!(token, Token::Word(_)));
        if closing == "%}" && first.is_some_and(|(token, _)| *token == Token::Word("verbatim")) {
            return self.skip_past("endverbatim");
        }
        is_closed
    }

    /// `None` at the end of the file, and where another tag starts.
    fn token(&mut self) -> Option<Token<'a>> {
        let first = self
            .rest
            .chars()
            .next()
            .filter(|_| !self.rest.starts_with("{%") && !self.rest.starts_with("{{"))?;
        let is_part = |c: char| c.is_alphanumeric() || c == '_';
        Some(match first {
            '\'' | '"' => {
                let mut is_escaped = false;
                let is_end = |c: char| {
                    let was_escaped = is_escaped;
                    is_escaped = c == '\\' && !was_escaped;
                    c == first && !was_escaped
                };
                self.take(1);
                let text = self.take(self.rest.find(is_end).unwrap_or(self.rest.len()));
                self.take(1);
                Token::Text(text)
            }
            '#' => {
                self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
                Token::Sign('#')
            }
            _ if is_part(first) => {
                Token::Word(self.take(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len())))
            }
            sign => {
                self.take(sign.len_utf8());
                Token::Sign(sign)
            }
        })
    }

    fn note_tokens(&mut self, tokens: &[(Token<'a>, usize)], may_interpolate: bool) {
        let token = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map(|(token, _)| *token);
        for (at, &(own, line)) in tokens.iter().enumerate() {
            let [before, earlier] = [1, 2].map(|back| token(at.checked_sub(back)));
            let [next, later] = [1, 2].map(|ahead| token(Some(at + ahead)));
            match (own, before) {
                (Token::Text(text), _) => {
                    if text.ends_with(ENDING) {
                        self.note(
                            NAMED_TEMPLATE,
                            &joined(tokens.get(..=at).unwrap_or_default()),
                            line,
                        );
                    }
                    for code in text.split("#{").skip(1).filter(|_| may_interpolate) {
                        let mut inner = Reader {
                            rest: code.split('}').next().unwrap_or_default(),
                            line,
                            notes: Vec::new(),
                        };
                        let tokens: Vec<_> =
                            std::iter::from_fn(|| Some((inner.token()?, line))).collect();
                        self.note_tokens(&tokens, false);
                    }
                }
                (Token::Word(word), _) if word.starts_with(|c: char| c.is_ascii_digit()) => {}
                (Token::Word(word), Some(Token::Sign('.')))
                    if earlier != Some(Token::Sign('.')) =>
                {
                    self.note(ATTRIBUTE, word, line)
                }
                (Token::Word(word), Some(Token::Sign('|') | Token::Word("apply"))) => {
                    self.note("twig-filter:", word, line)
                }
                (Token::Word(word), Some(Token::Word("is"))) if word != "not" => {
                    self.note("twig-test:", word, line)
                }
                (Token::Word(word), Some(Token::Word("not")))
                    if earlier == Some(Token::Word("is")) =>
                {
                    self.note("twig-test:", word, line)
                }
                (Token::Word(word), _) if is_among(word, WITH_ARGUMENT) => {
                    if let (Some(Token::Text(text)), _)
                    | (Some(Token::Sign('(')), Some(Token::Text(text))) = (next, later)
                    {
                        self.note(word, &text.replace("\\\\", "\\"), line);
                    }
                }
                (Token::Word(word), _)
                    if next == Some(Token::Sign('('))
                        && !is_among(word, KEYWORDS)
                        && before != Some(Token::Word("macro")) =>
                {
                    self.note("twig-function:", word, line);
                }
                _ => {}
            }
        }
    }
}

/// The name that `'blog/index.' ~ format ~ '.twig'` or `"blog/#{page}.twig"` makes, from its end.
fn joined(tokens: &[(Token, usize)]) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (token, _) in tokens.iter().rev().take(32) {
        match token {
            Token::Text(text) if parts.last().is_none_or(|last| last.is_empty()) => {
                parts.push(*text)
            }
            Token::Sign('~') => parts.push(""),
            Token::Word(_) if parts.last() == Some(&"") => parts.push(ANY),
            Token::Sign('.' | '|') if parts.last() == Some(&ANY) => parts.push(""),
            _ => break,
        }
    }
    parts.reverse();
    let name = parts.concat();
    let mut pieces = name.split("#{");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |name, piece| {
        [name.as_str(), ANY, piece.split_once('}').map_or("", |(_, rest)| rest)].concat()
    })
}
