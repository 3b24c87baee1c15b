//! What differs between two texts, as git's own algorithm sees it.

use std::fmt::Write;
use std::ops::Range;

use git2::{DiffOptions, Patch};
use indexmap::IndexSet;
use serde::Serialize;

/// How many unchanged lines are shown around a change.
pub(crate) const CONTEXT: usize = 3;

/// Some of the old pieces, by index, and the new ones in their place. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Replacement {
    pub(crate) old: Range<usize>,
    pub(crate) new: Range<usize>,
}

/// A line with its numbers, from 1. An added line has no `old`, and a removed one no `new`.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Line<T> {
    pub(crate) old: Option<usize>,
    pub(crate) new: Option<usize>,
    pub(crate) text: T,
}

impl<T> Line<T> {
    /// `+`, `-` or a blank.
    pub(crate) fn sign(&self) -> char {
        match (self.old, self.new) {
            (None, _) => '+',
            (_, None) => '-',
            _ => ' ',
        }
    }

    pub(crate) fn is_changed(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }
}

/// What turns `old` into `new`, in order. The pieces may be lines, words or any other text.
pub(crate) fn replacements(old: &[&str], new: &[&str]) -> Vec<Replacement> {
    one_sided(old, new).unwrap_or_else(|| searched(old, new))
}

/// The answer where pieces were only put in, or only taken out, and all in one place.
fn one_sided(old: &[&str], new: &[&str]) -> Option<Vec<Replacement>> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let kept = old_rest.len().min(new_rest.len());
    let change = Replacement { old: start..old.len() - kept, new: start..new.len() - kept };
    let ends_alike = old_rest.ends_with(new_rest) || new_rest.ends_with(old_rest);
    ends_alike.then(|| Vec::from_iter((old.len() != new.len()).then_some(change)))
}

fn searched(old: &[&str], new: &[&str]) -> Vec<Replacement> {
    // libgit2 compares lines, so each distinct piece becomes a line with a number on it.
    let mut distinct = IndexSet::new();
    let [numbered_old, numbered_new] = [old, new].map(|pieces| {
        pieces.iter().fold(String::new(), |mut lines, piece| {
            let _ = writeln!(lines, "{}", distinct.insert_full(*piece).0);
            lines
        })
    });
    changed_lines(&numbered_old, &numbered_new)
        .unwrap_or_else(|_| vec![Replacement { old: 0..old.len(), new: 0..new.len() }])
}

fn changed_lines(old: &str, new: &str) -> Result<Vec<Replacement>, git2::Error> {
    let mut options = DiffOptions::new();
    options.context_lines(0);
    let patch =
        Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    // An empty range is named by the line before it.
    let range = |first: u32, length: u32| {
        let start = (first - length.min(1)) as usize;
        start..start + length as usize
    };
    let replacement = |at| {
        let (hunk, _) = patch.hunk(at)?;
        Ok(Replacement {
            old: range(hunk.old_start(), hunk.old_lines()),
            new: range(hunk.new_start(), hunk.new_lines()),
        })
    };
    (0..patch.num_hunks()).map(replacement).collect()
}

/// Every line of both texts, with its line end. Those that they share come once.
pub(crate) fn lines<'a>(old: &'a str, new: &'a str) -> Vec<Line<&'a str>> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let end = Replacement { old: old.len()..old.len(), new: new.len()..new.len() };
    let (mut lines, mut old_at, mut new_at) = (Vec::new(), 0, 0);
    for change in replacements(&old, &new).into_iter().chain([end]) {
        let kept = (old_at..change.old.start).zip(new_at..);
        (old_at, new_at) = (change.old.end, change.new.end);
        lines.extend(kept.map(|(o, n)| Line { old: Some(o + 1), new: Some(n + 1), text: old[o] }));
        lines.extend(change.old.map(|o| Line { old: Some(o + 1), new: None, text: old[o] }));
        lines.extend(change.new.map(|n| Line { old: None, new: Some(n + 1), text: new[n] }));
    }
    lines
}

/// The runs of `lines` that lie within `context` of one that `is_shown`.
pub(crate) fn hunks<T>(lines: &[T], context: usize, is_shown: impl Fn(&T) -> bool) -> Vec<&[T]> {
    let mut runs = Vec::<Range<usize>>::new();
    for (at, _) in lines.iter().enumerate().filter(|(_, line)| is_shown(line)) {
        let (start, end) = (at.saturating_sub(context), (at + 1).saturating_add(context));
        match runs.last_mut() {
            Some(run) if start <= run.end => run.end = end,
            _ => runs.push(start..end),
        }
    }
    runs.into_iter().map(|run| &lines[run.start..run.end.min(lines.len())]).collect()
}

/// The hunks of a unified diff, without the two lines that name the file.
pub(crate) fn unified(old: &str, new: &str) -> String {
    let (lines, mut text) = (lines(old, new), String::new());
    for hunk in hunks(&lines, CONTEXT, Line::is_changed) {
        let range = |numbers: Vec<usize>| match numbers[..] {
            [] => "0,0".into(),
            [only] => only.to_string(),
            [first, ..] => format!("{first},{}", numbers.len()),
        };
        let old = range(hunk.iter().filter_map(|line| line.old).collect());
        let new = range(hunk.iter().filter_map(|line| line.new).collect());
        let _ = writeln!(text, "@@ -{old} +{new} @@");
        for line in hunk {
            text.push(line.sign());
            text.push_str(line.text);
            if !line.text.ends_with('\n') {
                text.push_str("\n\\ No newline at end of file\n");
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_unified_diff_is_as_git_writes_it() {
        assert_eq!(unified("a\n", "a\n"), "");
        assert_eq!(unified("", "a\nb\n"), "@@ -0,0 +1,2 @@\n+a\n+b\n");
        assert_eq!(unified("a\n", "a"), "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n");
        assert_eq!(
            unified("a\nb\nc\nd\ne\nf\ng\nh\ni\n", "b\nc\nd\ne\nf\ng\nh\nX\n"),
            "@@ -1,4 +1,3 @@\n-a\n b\n c\n d\n@@ -6,4 +5,4 @@\n f\n g\n h\n-i\n+X\n"
        );
    }

    proptest! {
        #![proptest_config(crate::base::seeded::seeded(256))]

        #[test]
        fn the_lines_add_up_to_both_texts(old in "[ab\0\r\n]{0,40}", new in "[ab\0\r\n]{0,40}") {
            let lines = lines(&old, &new);
            let without = |sign| -> String {
                lines.iter().filter(|line| line.sign() != sign).map(|line| line.text).collect()
            };
            prop_assert_eq!((&without('+'), &without('-')), (&old, &new));
        }

        #[test]
        fn a_change_in_one_place_is_where_git_puts_it(
            start in "[abc]{0,6}", middle in "[abc]{0,6}", end in "[abc]{0,6}"
        ) {
            let texts = [format!("{start}{end}"), format!("{start}{middle}{end}")];
            let [short, long] =
                texts.each_ref().map(|text| text.matches(|_| true).collect::<Vec<_>>());
            prop_assert_eq!(one_sided(&short, &long), Some(searched(&short, &long)));
            prop_assert_eq!(one_sided(&long, &short), Some(searched(&long, &short)));
        }
    }
}
