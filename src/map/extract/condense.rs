//! A shorter source with the same structure, which is simpler and quicker to parse.
//!
//! Comments, indentation, HTML, the text of plain strings and arrays of mere literals are cut.
//! Line breaks stay, so the parser's line numbers hold; byte offsets are mapped back.

use std::cell::Cell;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memmem};

/// Strings in strings in strings: beyond this, the rest of the file is left as it is.
const MAX_NESTING: usize = 32;

pub(super) struct Condensed {
    pub(super) text: Vec<u8>,
    pub(super) docblocks: Vec<Docblock>,
    /// Where each kept piece starts, here and in the source.
    pieces: Vec<(usize, usize)>,
    /// The piece of the last look-up; the next is usually close.
    recent: Cell<usize>,
}

/// How much is cut. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cuts {
    /// Comments, indentation, HTML and the text of plain strings.
    Text,
    /// Arrays of mere literals.
    Data,
}

pub(super) struct Docblock {
    pub(super) bytes: Range<usize>,
    /// Where the code that it describes starts.
    pub(super) next_token: usize,
}

impl Condensed {
    pub(super) fn of(source: &[u8], cuts: Cuts) -> Self {
        let condensed = Self {
            text: Vec::with_capacity(source.len() / 2),
            docblocks: Vec::new(),
            pieces: vec![(0, 0)],
            recent: Cell::new(0),
        };

        let data_fails_at = if cuts == Cuts::Text { usize::MAX } else { 0 };
        let mut scanner = Scanner { source, kept_from: 0, data_fails_at, condensed };
        let mut at = Some(0);
        while let Some(html) = at {
            at = scanner.html(html).and_then(|code| scanner.code(code));
        }
        scanner.cut(source.len()..source.len(), b"");
        scanner.condensed
    }

    /// Where a node of the condensed text lies in the source.
    pub(super) fn original(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.piece_of(bytes.start, self.recent.get());
        self.recent.set(first);
        let last_byte = bytes.end.saturating_sub(1).max(bytes.start);
        let moved = |piece: usize, offset: usize| {
            self.pieces.get(piece).map_or(offset, |(here, there)| offset - here + there)
        };
        moved(first, bytes.start)..moved(self.piece_of(last_byte, first), bytes.end)
    }

    fn piece_of(&self, offset: usize, guess: usize) -> usize {
        let starts_by = |piece: usize| self.pieces.get(piece).is_some_and(|p| p.0 <= offset);
        (guess..guess + 4)
            .find(|&piece| starts_by(piece) && !starts_by(piece + 1))
            .unwrap_or_else(|| self.pieces.partition_point(|p| p.0 <= offset).saturating_sub(1))
    }
}

/// Each method takes the offset to start at, and gives the one to go on from.
/// `None` ends the scan, and what remains is kept whole for the parser to judge.
struct Scanner<'a> {
    source: &'a [u8],

    kept_from: usize,
    /// An array that starts before this offset and is still open there holds more than literals.
    data_fails_at: usize,
    condensed: Condensed,
}

impl<'a> Scanner<'a> {
    fn rest(&self, at: usize) -> &'a [u8] {
        self.source.get(at..).unwrap_or_default()
    }

    /// Leaves out `range`, apart from its line breaks; without any, `filler` takes its place.
    fn cut(&mut self, range: Range<usize>, filler: &[u8]) {
        let Condensed { text, pieces, .. } = &mut self.condensed;
        text.extend_from_slice(self.source.get(self.kept_from..range.start).unwrap_or_default());
        match memchr::memchr_iter(b'\n', self.source.get(range.clone()).unwrap_or_default()).count()
        {
            0 => text.extend_from_slice(filler),
            breaks => text.resize(text.len() + breaks, b'\n'),
        }
        pieces.push((text.len(), range.end));
        self.kept_from = range.end;
    }

    fn html(&mut self, start: usize) -> Option<usize> {
        let opens_php = |&at: &usize| !starts_with_word(self.rest(at + 2), b"xml");
        let tag = memmem::find_iter(self.rest(start), b"<?").map(|at| start + at).find(opens_php);
        self.cut(start..tag.unwrap_or(self.source.len()), b"");
        Some(tag? + 2)
    }

    /// Reads up to the end of `?>`.
    fn code(&mut self, mut at: usize) -> Option<usize> {
        // Whether `[` would open an array here, not an offset.
        let mut expects_value = false;
        loop {
            let start = at;
            at = match self.rest(at) {
                [] => return None,
                [b'?', b'>', ..] => return Some(at + 2),
                [b' ', next, ..] if next.is_ascii_alphabetic() || *next == b'$' => at + 1,
                [b'#', b'[', ..] | [b'=', b'>', ..] => at + 2,
                [b' ' | b'\t' | b'\r' | b'\n' | b'#', ..] | [b'/', b'/' | b'*', ..] => {
                    self.blank(at)?
                }
                [b'\'' | b'"' | b'`', ..] => self.string(at)?,
                [b'<', b'<', b'<', ..] => self.heredoc_end(at)?,
                [b'[', ..] if expects_value => self.array(at),
                [b'a', b'r', b'r', b'a', b'y', b'(', ..] if expects_value => self.array(at + 5),
                rest @ [b'_', b'_', ..] if starts_with_word(rest, b"__halt_compiler") => {
                    self.cut(at..self.source.len(), b"");
                    return None;
                }

                [byte, rest @ ..] if is_word(*byte) || *byte == b'$' => at + 1 + word_length(rest),
                _ => at + 1,
            };
            match self.source.get(start..at)? {
                [b' ' | b'\t' | b'\r' | b'\n' | b'#', ..] | [b'/', _, ..] => {}
                token => {
                    expects_value =
                        matches!(token, b"=" | b"=>" | b"," | b"(" | b"[" | b"array(" | b"return")
                }
            }
        }
    }

    /// Cuts a run of white space and comments.
    fn blank(&mut self, start: usize) -> Option<usize> {
        let mut docblocks = Vec::new();
        let end = self.blank_end(start, |bytes| docblocks.push(bytes))?;
        let described = docblocks.into_iter().map(|bytes| Docblock { bytes, next_token: end });
        self.condensed.docblocks.extend(described);
        if end > start + 1 {
            self.cut(start..end, b" ");
        }
        Some(end)
    }

    fn blank_end(&self, mut at: usize, mut docblock: impl FnMut(Range<usize>)) -> Option<usize> {
        loop {
            at = match self.rest(at) {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => at + 1,
                [b'/', b'*', body @ ..] => {
                    let end = at + 4 + memmem::find(body, b"*/")?;
                    if body.starts_with(b"*") || body.starts_with(b" @var") {
                        docblock(at..end);
                    }
                    end
                }
                [b'#', b'[', ..] => return Some(at),
                [b'#', ..] | [b'/', b'/', ..] => {
                    let rest = self.rest(at);
                    let line = rest.get(..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()))?;
                    at + memmem::find(line, b"?>").unwrap_or(line.len())
                }
                _ => return Some(at),
            };
        }
    }

    fn string(&mut self, start: usize) -> Option<usize> {
        let end = self.string_end(start, 0)?;
        if self.is_plain_string(start..end) && end > start + 2 {
            self.cut(start + 1..end - 1, b"");
        }
        Some(end)
    }

    fn is_plain_string(&self, bytes: Range<usize>) -> bool {
        match self.source.get(bytes) {
            Some([b'\'', ..]) => true,
            Some([b'"', content @ ..]) => memchr(b'$', content).is_none(),
            _ => false,
        }
    }

    fn string_end(&self, start: usize, nesting: usize) -> Option<usize> {
        let quote = *self.source.get(start).filter(|_| nesting < MAX_NESTING)?;
        let mut at = start + 1;
        loop {
            at += memchr3(quote, b'\\', b'{', self.rest(at))?;
            at = match self.rest(at) {
                [b'\\', ..] => at + 2,
                [b'{', b'$', ..] if quote != b'\'' => self.interpolation_end(at, nesting)?,
                [b'{', ..] => at + 1,
                _ => return Some(at + 1),
            };
        }
    }

    /// `{$…}` may hold strings of its own.
    fn interpolation_end(&self, mut at: usize, nesting: usize) -> Option<usize> {
        let mut open = 0_usize;
        loop {
            match self.source.get(at)? {
                b'\'' | b'"' => at = self.string_end(at, nesting + 1)? - 1,
                b'{' => open += 1,
                b'}' if open == 1 => return Some(at + 1),
                b'}' => open -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    fn heredoc_end(&self, start: usize) -> Option<usize> {
        let opening = self.rest(start + 3).iter().take_while(|b| b" \t'\"".contains(b)).count();
        let mut at = start + 3 + opening;
        let label = self.rest(at).get(..word_length(self.rest(at)))?;
        if label.is_empty() {
            return Some(at);
        }
        loop {
            at += memchr(b'\n', self.rest(at))? + 1;
            at += self.rest(at).iter().take_while(|byte| b" \t".contains(byte)).count();
            if self.rest(at).starts_with(label) && word_length(self.rest(at)) == label.len() {
                return Some(at + label.len());
            }
        }
    }

    /// Empties the array whose bracket is at `start`, if it holds nothing but literals.
    fn array(&mut self, start: usize) -> usize {
        if start >= self.data_fails_at {
            match self.data_end(start) {
                Ok(end) => {
                    self.cut(start + 1..end - 1, b"");
                    return end;
                }
                Err(innermost) => self.data_fails_at = innermost,
            }
        }
        start + 1
    }

    /// Where an array of literals ends; else the offset of the first thing that is none.
    fn data_end(&self, start: usize) -> Result<usize, usize> {
        #[derive(PartialEq)]
        enum After {
            Separator,
            Arrow,
            Key,
            Value,
        }
        let closer = |opener: Option<&u8>| if opener == Some(&b'[') { b']' } else { b')' };
        let mut open = vec![(closer(self.source.get(start)), After::Key)];
        let (mut at, mut after) = (start + 1, After::Separator);
        loop {
            at = self.blank_end(at, |_| {}).ok_or(at)?;
            let wants_value = matches!(after, After::Separator | After::Arrow);
            let value = if after == After::Arrow { After::Value } else { After::Key };
            (at, after) = match self.rest(at) {
                [b',', ..] if !wants_value => (at + 1, After::Separator),
                [b'=', b'>', ..] if after == After::Key => (at + 2, After::Arrow),
                [end @ (b']' | b')'), ..] if after != After::Arrow => {
                    let (_, value) = open.pop().filter(|(closer, _)| closer == end).ok_or(at)?;
                    if open.is_empty() {
                        return Ok(at + 1);
                    }
                    (at + 1, value)
                }
                _ if !wants_value => return Err(at),
                [b'\'' | b'"', ..] => {
                    let end = self.string_end(at, 0).filter(|&end| self.is_plain_string(at..end));
                    (end.ok_or(at)?, value)
                }
                rest @ ([b'[', ..] | [b'a', b'r', b'r', b'a', b'y', b'(', ..]) => {
                    open.push((closer(rest.first()), value));
                    (at + if rest.starts_with(b"[") { 1 } else { 6 }, After::Separator)
                }
                [b'-' | b'0'..=b'9', rest @ ..] => {
                    let digits = rest.iter().take_while(|&&b| is_word(b) || b == b'.').count();
                    (at + 1 + digits, value)
                }
                [first, ..] if is_word(*first) => (at + word_length(self.rest(at)), value),
                _ => return Err(at),
            };
        }
    }
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub(super) fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_word(byte)).count()
}

fn starts_with_word(bytes: &[u8], word: &[u8]) -> bool {
    bytes.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_no_structure_is_cut() {
        for (source, condensed) in [
            ("<b>\n<?php  f( 'a' ); // c ?> x", "\n<?php f( '' ); ?>"),
            ("<?php /** d\n */ #[A] # c\nf(\"x\");", "<?php\n#[A]\nf(\"\");"),
            ("<?php $a = [1, 'k' => array(-2.5, null),];", "<?php $a = [];"),
            ("<?php $a = [1, f()]; $b['k'];", "<?php $a = [1, f()]; $b[''];"),
            ("<?php $a = [1 2];", "<?php $a = [1 2];"),
            ("<?php \"{$a[\"//\"]} /* */\";", "<?php \"{$a[\"//\"]} /* */\";"),
            ("<?php <<<A\n  it's // AB\n  A;  f();", "<?php <<<A\n  it's // AB\n  A; f();"),
            ("<?php f(); __halt_compiler(); '", "<?php f(); "),
            ("<?php f('a); /* b", "<?php f('a); /* b"),
        ] {
            assert_eq!(
                String::from_utf8_lossy(&Condensed::of(source.as_bytes(), Cuts::Data).text),
                condensed
            );
        }
    }

    #[test]
    fn offsets_lead_back_to_the_source() {
        let source = "<?php /* c */ f(  'text'  );";
        let condensed = Condensed::of(source.as_bytes(), Cuts::Data);
        assert_eq!(condensed.text, b"<?php f( '' );");
        assert_eq!(&source[condensed.original(9..11)], "'text'");
        assert_eq!(&source[condensed.original(6..13)], "f(  'text'  )");
    }
}
