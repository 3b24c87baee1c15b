//! One file's change, line by line.

use std::time::Duration;

use serde::Serialize;
use similar::{DiffOp, TextDiff};

use crate::base::git::Change;
use crate::base::text;

/// After this, `similar` settles for a diff that is right but not the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

/// A file before and after; empty where it did not exist.
#[derive(Debug)]
pub(crate) struct Texts {
    pub(crate) before: String,
    pub(crate) after: String,
}

/// A line with its numbers, from 1. An added line has no `old`, and a removed one no `new`.
#[derive(Debug, Serialize)]
pub(crate) struct Line {
    pub(crate) old: Option<usize>,
    pub(crate) new: Option<usize>,
    pub(crate) text: String,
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

    pub(crate) fn diff(&self) -> TextDiff<'_, '_, str> {
        TextDiff::configure().timeout(PATIENCE).diff_lines(&self.before, &self.after)
    }

    /// How many lines were added, and how many removed.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let diff = self.diff();
        let changed = diff.ops().iter().filter(|op| !matches!(op, DiffOp::Equal { .. }));
        changed.fold((0, 0), |(added, removed), op| {
            (added + op.new_range().len(), removed + op.old_range().len())
        })
    }

    /// The runs of lines that lie within `context` of a change, or of a `pinned` line of the new text.
    pub(crate) fn hunks(&self, context: usize, pinned: &[usize]) -> Vec<Vec<Line>> {
        let diff = self.diff();
        let all: Vec<_> = diff.iter_all_changes().collect();
        let (mut hunks, mut end) = (Vec::<Vec<Line>>::new(), 0);
        for (at, line) in all.iter().enumerate() {
            let is_kept = line.old_index().and(line.new_index()).is_none()
                || line.new_index().is_some_and(|index| pinned.contains(&(index + 1)));
            if !is_kept {
                continue;
            }
            let start = at.saturating_sub(context).max(end);
            if start > end || hunks.is_empty() {
                hunks.push(Vec::new());
            }
            end = at.saturating_add(context).saturating_add(1).min(all.len());
            let lines = all[start..end].iter().map(|line| Line {
                old: line.old_index().map(|index| index + 1),
                new: line.new_index().map(|index| index + 1),
                text: line.value().trim_end_matches('\n').to_owned(),
            });
            if let Some(hunk) = hunks.last_mut() {
                hunk.extend(lines);
            }
        }
        hunks
    }

    /// Where a line of the old text is now, and whether it is as it was. A line that was replaced
    /// leads to its replacement, and one that was removed to the line before it.
    pub(crate) fn follow(&self, line: usize) -> Option<(usize, bool)> {
        let (diff, index) = (self.diff(), line.checked_sub(1)?);
        let op = diff.ops().iter().find(|op| op.old_range().contains(&index))?;
        let (offset, new) = (index - op.old_range().start, op.new_range());
        let now = (new.start + offset + 1).min(new.end).max(1);
        (!self.after.is_empty()).then_some((now, matches!(op, DiffOp::Equal { .. })))
    }
}

/// Only LF ends a line, as for git and PHPUnit, whose line numbers must fit. A lone CR stays visible.
fn decode(bytes: &[u8]) -> String {
    text::Encoding::decode(bytes).0.replace("\r\n", "\n").replace('\r', "\u{240D}")
}

impl Line {
    /// `+`, `-` or a blank.
    pub(crate) fn sign(&self) -> char {
        match (self.old, self.new) {
            (None, _) => '+',
            (_, None) => '-',
            _ => ' ',
        }
    }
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
