//! One file's change, line by line.

use crate::base::git::Change;
use crate::base::{diff, text};

pub(crate) type Line = diff::Line<String>;

/// A file before and after; empty where it did not exist.
#[derive(Debug)]
pub(crate) struct Texts {
    pub(crate) before: String,
    pub(crate) after: String,
}

impl Texts {
    /// `None` if either side is no text, or is not at hand.
    pub(crate) fn of(change: &Change, [before, after]: [Option<Vec<u8>>; 2]) -> Option<Self> {
        let decode = |bytes: Option<Vec<u8>>, exists: bool| match bytes {
            Some(bytes) => Some(decode(&bytes)).filter(|text| !text.contains('\0')),
            None => (!exists).then(String::new),
        };
        Some(Self {
            before: decode(before, change.before.is_some())?,
            after: decode(after, change.after.is_some())?,
        })
    }

    pub(super) fn lines(&self) -> Vec<diff::Line<&str>> {
        diff::lines(&self.before, &self.after)
    }

    /// How many lines were added, and how many removed.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let lines = self.lines();
        let count = |sign| lines.iter().filter(|line| line.sign() == sign).count();
        (count('+'), count('-'))
    }

    /// The runs of lines that lie within `context` of a change, or of a `pinned` line of the new text.
    pub(crate) fn hunks(&self, context: usize, pinned: &[usize]) -> Vec<Vec<Line>> {
        let is_shown = |line: &diff::Line<_>| {
            line.is_changed() || line.new.is_some_and(|number| pinned.contains(&number))
        };
        let owned = |&diff::Line::<&str> { old, new, text }| Line {
            old,
            new,
            text: text.trim_end_matches('\n').to_owned(),
        };
        let lines = self.lines();
        let hunks = diff::hunks(&lines, context, is_shown).into_iter();
        hunks.map(|hunk| hunk.iter().map(owned).collect()).collect()
    }

    /// Where a line of the old text is now, and whether it is as it was. A line that was replaced
    /// leads to its replacement, and one that was removed to the line before it.
    pub(crate) fn follow(&self, line: usize) -> Option<(usize, bool)> {
        let [old, new] =
            [&self.before, &self.after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        if !(1..=old.len()).contains(&line) || new.is_empty() {
            return None;
        }
        let changes = diff::replacements(&old, &new);
        Some(match changes.iter().rfind(|change| change.old.start < line) {
            None => (line, true),
            Some(change) if line > change.old.end => (line - change.old.end + change.new.end, true),
            Some(change) => {
                ((line - change.old.start + change.new.start).min(change.new.end).max(1), false)
            }
        })
    }
}

/// Only LF ends a line, as for git and PHPUnit, whose line numbers must fit. A lone CR stays visible.
fn decode(bytes: &[u8]) -> String {
    text::Encoding::decode(bytes).0.replace("\r\n", "\n").replace('\r', "\u{240D}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(before: &str, after: &str) -> Texts {
        let lines = |letters: &str| letters.chars().flat_map(|letter| [letter, '\n']).collect();
        Texts { before: lines(before), after: lines(after) }
    }

    #[test]
    fn hunks_hold_changes_and_pinned_lines_with_their_context() {
        let shown = |hunks: Vec<Vec<Line>>| -> Vec<String> {
            let line = |line: &Line| format!("{}{}", line.sign(), line.text);
            hunks.iter().map(|hunk| hunk.iter().map(line).collect()).collect()
        };
        let texts = texts("abcdefghij", "aXcdefghij");
        assert_eq!(shown(texts.hunks(1, &[8])), [" a-b+X c", " g h i"]);
        assert_eq!(shown(texts.hunks(1, &[5])), [" a-b+X c d e f"]);
        assert_eq!(texts.hunks(usize::MAX, &[])[0].len(), 11);
        assert_eq!(texts.counts(), (1, 1));
    }

    #[test]
    fn a_line_is_followed_through_edits() {
        let texts = texts("abcdef", "XYabZdf");
        let followed = [2, 3, 5, 9].map(|line| texts.follow(line));
        assert_eq!(followed, [Some((4, true)), Some((5, false)), Some((6, false)), None]);
    }
}
