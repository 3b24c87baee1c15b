//! Words as a program receives them: without quotes, and with the variables that the script sets.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::syntax::{children, source};

/// A longer value counts as unknown, so that doubling one again and again costs nothing.
const MAX_VALUE_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    /// A part that only running the script would tell, such as `$HOME`, stays as it was written.
    pub(crate) text: String,
    /// Whether there is no such part.
    pub(crate) is_known: bool,
}

impl Word {
    pub(super) fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_known: true }
    }

    pub(super) fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_known: false }
    }

    pub(crate) fn is_option(&self) -> bool {
        self.text.starts_with('-')
    }

    pub(super) fn joined<'a>(words: impl Iterator<Item = &'a Self>) -> String {
        words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn push(&mut self, part: &Self) {
        self.text.push_str(&part.text);
        self.is_known &= part.is_known;
    }
}

#[derive(Default)]
pub(super) struct Variables(FxHashMap<String, Word>);

impl Variables {
    pub(super) fn assign(&mut self, assignment: Node<'_>, text: &str) {
        let Some(name) = assignment.child_by_field_name("name") else { return };
        let value = assignment.child_by_field_name("value").map(|value| self.word(value, text));
        let name = source(name, text).to_owned();
        match value.filter(|value| value.text.len() <= MAX_VALUE_BYTES) {
            Some(value) => self.0.insert(name, value),
            None => self.0.remove(&name),
        };
    }

    /// Like [`Self::word`], but a variable outside quotes may be several words.
    pub(super) fn words(&self, node: Node<'_>, text: &str) -> Vec<Word> {
        let word = self.word(node, text);
        if word.is_known && matches!(node.kind(), "simple_expansion" | "expansion") {
            return word.text.split_whitespace().map(Word::known).collect();
        }
        vec![word]
    }

    pub(super) fn word(&self, node: Node<'_>, text: &str) -> Word {
        let written = source(node, text);
        match node.kind() {
            // The grammar counts the line end before a backslash as part of the word.
            "word" | "number" => Word::known(unescaped(written.trim_ascii_start(), Some)),
            "raw_string" => Word::known(written.trim_matches('\'')),
            "ansi_c_string" => {
                let inside = written.trim_start_matches('$').trim_matches('\'');
                let is_known = !inside.replace("\\n", "").contains('\\');
                Word { text: inside.replace("\\n", "\n"), is_known }
            }
            "string" => self.quoted(node, text),
            "concatenation" => {
                let mut whole = Word::known("");
                for part in children(node) {
                    whole.push(&self.word(part, text));
                }
                whole
            }
            "simple_expansion" | "expansion" => {
                let name = written.trim_start_matches(['$', '{']).trim_end_matches('}');
                self.0.get(name).cloned().unwrap_or_else(|| Word::unknown(written))
            }
            _ if node.is_named() => Word::unknown(written),
            _ => Word::known(written),
        }
    }

    /// The text between expansions is taken by position: the grammar's nodes leave line ends out.
    fn quoted(&self, node: Node<'_>, text: &str) -> Word {
        let plain = |from: usize, to: usize| {
            let escapes = |c| "\"\\$`".contains(c).then_some(c);
            Word::known(unescaped(text.get(from..to).unwrap_or_default(), escapes))
        };
        let (mut whole, mut done) = (Word::known(""), node.start_byte() + 1);
        for part in children(node) {
            if part.is_named() && part.kind() != "string_content" {
                whole.push(&plain(done, part.start_byte()));
                whole.push(&self.word(part, text));
                done = part.end_byte();
            }
        }
        whole.push(&plain(done, node.end_byte().saturating_sub(1)));
        whole
    }
}

/// `escape` says what a character stands for after a backslash, if it is special there.
fn unescaped(written: &str, escape: impl Fn(char) -> Option<char>) -> String {
    let mut plain = String::with_capacity(written.len());
    let mut chars = written.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.peek().filter(|_| c == '\\').and_then(|next| escape(*next)) {
            Some(meant) => {
                plain.push(meant);
                chars.next();
            }
            None => plain.push(c),
        }
    }
    plain
}
