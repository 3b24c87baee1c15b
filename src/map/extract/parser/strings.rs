//! Strings, with the variables and expressions in them.

use super::{Mark, Parser};
use crate::map::extract::condense::{is_word, word_length};
use crate::map::extract::kinds::{Entry, Kind, Role};

impl Parser<'_> {
    pub(super) fn string(&mut self) -> Option<()> {
        let (start, after) = (self.mark(), self.token.end);
        let (kind, end) = match *self.token.spelling() {
            [b'\''] => (Kind::String, after + memchr::memchr(b'\'', self.rest(after))? + 1),
            [quote] => {
                let end = self.pieces(after, |rest| (rest.first() == Some(&quote)).then_some(1))?;
                (if quote == b'"' { Kind::Interpolated } else { Kind::Other }, end)
            }
            _ => self.heredoc(after)?,
        };
        self.continue_at(end);
        self.close(start, kind);
        Some(())
    }

    fn heredoc(&mut self, start: usize) -> Option<(Kind, usize)> {
        let opening = self.rest(start).iter().take_while(|byte| b" \t'\"".contains(byte)).count();
        let is_nowdoc = self.rest(start).get(..opening)?.contains(&b'\'');
        let label = self.rest(start + opening);
        let label = label.get(..word_length(label)).filter(|label| !label.is_empty())?;
        let ends = |rest: &[u8]| {
            let line = rest.strip_prefix(b"\n")?;
            let indent = line.iter().take_while(|byte| b" \t".contains(byte)).count();
            let line = line.get(indent..)?;
            (line.starts_with(label) && word_length(line) == label.len())
                .then_some(1 + indent + label.len())
        };
        if !is_nowdoc {
            return Some((Kind::Other, self.pieces(start + opening + label.len(), ends)?));
        }
        let mut breaks = memchr::memchr_iter(b'\n', self.rest(start)).map(|at| start + at);
        Some((Kind::Literal, breaks.find_map(|at| Some(at + ends(self.rest(at))?))?))
    }

    /// Reads up to where `ends` gives the length of an end, and tells the offset after that.
    fn pieces(&mut self, mut at: usize, ends: impl Fn(&[u8]) -> Option<usize>) -> Option<usize> {
        let mut text = at;
        loop {
            let (rest, end) = (self.rest(at), ends(self.rest(at)));
            let is_code = match rest {
                [b'{', b'$', ..] | [b'$', b'{', ..] => true,
                [b'$', first, ..] => is_word(*first) && !first.is_ascii_digit(),
                _ => false,
            };
            if end.is_none() && !is_code {
                at += if matches!(rest.get(..2)?, [b'\\', next] if *next != b'\n') { 2 } else { 1 };
                continue;
            }
            if text < at {
                self.piece(self.nodes.len(), Kind::Literal, text, at);
            }
            if let Some(length) = end {
                return Some(at + length);
            }
            at = self.interpolation(at)?;
            text = at;
        }
    }

    fn interpolation(&mut self, start: usize) -> Option<usize> {
        let Mark { node, .. } = self.mark();
        if let [b'{', ..] | [_, b'{', ..] = self.rest(start) {
            self.continue_at(start + if self.rest(start).starts_with(b"{") { 1 } else { 2 });
            self.expression()?;
            return self.is(b"}").then_some(self.token.end);
        }
        let after = start + 1 + word_length(self.rest(start + 1));
        self.piece(node, Kind::Variable, start, after);
        let (kind, name) = match self.rest(after) {
            [b'-', b'>', first, ..] if is_word(*first) => (Kind::Property, after + 2),
            [b'?', b'-', b'>', first, ..] if is_word(*first) => (Kind::Property, after + 3),
            [b'[', ..] => (Kind::Offset, after + 1),
            _ => return Some(after),
        };
        let name_end = name + 1 + word_length(self.rest(name + 1));
        let inner = match self.rest(name).first()? {
            b'$' => Kind::Variable,
            b'0'..=b'9' => Kind::Literal,
            _ => Kind::Name,
        };
        self.piece(self.nodes.len(), inner, name, name_end);
        (kind == Kind::Property || self.rest(name_end).starts_with(b"]")).then_some(())?;
        let end = name_end + usize::from(kind == Kind::Offset);
        self.piece(node, kind, start, end);
        Some(end)
    }

    /// Adds a node whose descendants start at the position `first`.
    fn piece(&mut self, first: usize, kind: Kind, start: usize, end: usize) {
        self.nodes.push(Entry { kind, role: Role::Other, bytes: start..end, end: first });
    }
}
