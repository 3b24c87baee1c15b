//! The tokens of condensed PHP, which has no comments and no HTML.

use super::Parser;
use crate::map::extract::condense::{is_word, word_length};

const LONGEST_KEYWORD: usize = "require_once".len();

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sort {
    #[default]
    End,
    /// A keyword, or a name with or without a namespace.
    Word,
    Variable,
    Number,
    /// An operator, a bracket, or what opens a string.
    Sign,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Token {
    pub(super) sort: Sort,
    pub(super) start: usize,
    pub(super) end: usize,
    lower: [u8; LONGEST_KEYWORD],
    length: usize,
}

impl Token {
    /// A sign, or a word in lower case that is short enough to be a keyword. Else nothing.
    pub(super) fn spelling(&self) -> &[u8] {
        self.lower.get(..self.length).unwrap_or_default()
    }

    fn new(sort: Sort, start: usize, end: usize, spelling: &[u8]) -> Self {
        let mut token = Self { sort, start, end, ..Self::default() };
        if let Some(lower) = token.lower.get_mut(..spelling.len()) {
            lower.copy_from_slice(spelling);
            token.length = spelling.len();
            token.lower.make_ascii_lowercase();
        }
        token
    }
}

impl<'t> Parser<'t> {
    pub(super) fn rest(&self, at: usize) -> &'t [u8] {
        self.text.get(at..).unwrap_or_default()
    }

    pub(super) fn advance(&mut self) {
        self.continue_at(self.token.end);
    }

    pub(super) fn continue_at(&mut self, at: usize) {
        (self.last_end, self.token) = (at, self.token_at(at));
    }

    pub(super) fn next_token(&self) -> Token {
        self.token_at(self.token.end)
    }

    pub(super) fn is(&self, spelling: &[u8]) -> bool {
        self.token.spelling() == spelling
    }

    pub(super) fn eat(&mut self, spelling: &[u8]) -> bool {
        self.is(spelling).then(|| self.advance()).is_some()
    }

    pub(super) fn expect(&mut self, spelling: &[u8]) -> Option<()> {
        self.eat(spelling).then_some(())
    }

    pub(super) fn token_at(&self, mut start: usize) -> Token {
        let rest = loop {
            start += match self.rest(start) {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [b'<', b'?', b'=', ..] => return Token::new(Sort::Word, start, start + 3, b"echo"),
                [b'<', b'?', b'p' | b'P', b'h' | b'H', b'p' | b'P', ..] => 5,
                [b'?', b'>', ..] => return Token::new(Sort::Sign, start, start + 2, b";"),
                rest => break rest,
            };
        };
        let (sort, length) = match rest {
            [] => (Sort::End, 0),
            [b'$', first, ..] if is_word(*first) => {
                (Sort::Variable, 1 + word_length(self.rest(start + 1)))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Sort::Number, number_length(rest)),
            [b'\\', first, ..] | [first, ..] if is_word(*first) => (Sort::Word, name_length(rest)),
            _ => (Sort::Sign, sign_length(rest)),
        };
        let spelling = rest.get(..length).filter(|_| matches!(sort, Sort::Word | Sort::Sign));
        Token::new(sort, start, start + length, spelling.unwrap_or_default())
    }
}

fn name_length(rest: &[u8]) -> usize {
    let mut length = word_length(rest);
    while let Some([b'\\', more @ ..]) = rest.get(length..)
        && let part @ 1.. = word_length(more)
    {
        length += 1 + part;
    }
    length
}

fn number_length(rest: &[u8]) -> usize {
    let mut length = word_length(rest);
    if let Some([b'.', fraction @ ..]) = rest.get(length..) {
        length += 1 + word_length(fraction);
    }
    match rest.get(length - 1..) {
        Some([b'e' | b'E', b'+' | b'-', exponent @ ..]) if !rest.starts_with(b"0x") => {
            length + 1 + word_length(exponent)
        }
        _ => length,
    }
}

fn sign_length(rest: &[u8]) -> usize {
    const LONG: [&[u8]; 10] =
        [b"===", b"!==", b"<=>", b"**=", b"...", b"<<=", b">>=", b"??=", b"?->", b"<<<"];
    match rest {
        [b'(' | b')' | b',' | b';' | b'[' | b']' | b'{' | b'}', ..] => 1,
        _ if LONG.iter().any(|sign| rest.starts_with(sign)) => 3,
        [
            b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'.' | b'%' | b'&' | b'|'
            | b'^',
            b'=',
            ..,
        ]
        | [b'-' | b'=' | b'<' | b'|', b'>', ..]
        | [b'#', b'[', ..] => 2,
        [first, second, ..] if first == second && b"+-*&|?:<>".contains(first) => 2,
        _ => 1,
    }
}
