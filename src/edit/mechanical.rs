//! The mechanical runner: one exact replacement within the target's bytes.
//!
//! The new content is checked in a scratch copy before it takes the file's place. So there is
//! nothing to restore, and no kill can leave the source broken.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use encoding_rs::WINDOWS_1252;

use crate::base::diff;

use super::bundle::hash;
use super::locate::Located;
use super::outcome::{Outcome, Transcript};
use super::request::Replacement;
use crate::base::error::{Hint, refuse};
use crate::base::php::{Lint, Linter};
use crate::base::project::Project;
use crate::base::store::{self, IGNORE_ALL, Transaction};
use crate::base::text;

/// Beneath the root even where state is moved, since a PHP in a container sees nothing else.
const SCRATCH: &str = ".agent-loop/cache/lint";

/// A file's new content, which nothing has written yet.
pub(super) struct Patch {
    /// With links resolved.
    pub(super) file: Utf8PathBuf,
    before: Vec<u8>,
    after: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
enum Mismatch {
    Absent,
    /// On these lines of the file.
    Repeated(Vec<usize>),
    /// The file's encoding lacks a character of the new text.
    Unwritable,
}

impl Replacement {
    /// Refuses unless the old text occurs exactly once in the target.
    pub(super) fn patch(&self, located: &Located) -> Result<Patch> {
        let Located { place, label, path, .. } = located;
        let file = place.root.join(path).canonicalize_utf8().hint("run this again")?;
        if !file.starts_with(place.root.canonicalize_utf8()?) {
            refuse!(Forbidden, "{path} is a link that leads out of the map's root"; "edit the real file in its own project");
        }
        let before = store::read_bytes(&file)?.unwrap_or_default();
        if hash(&before) != located.source_sha256 {
            refuse!(Conflict, "{path} has changed since the map was read"; "run this again");
        }
        match self.apply(&before, located.bytes.clone()) {
            Ok(after) => Ok(Patch { file, before, after }),
            Err(Mismatch::Absent) => refuse!(
                Invalid,
                "--replace-old does not occur in {label}";
                "copy the text from {path}, spaces included; the docblock does not count"
            ),
            Err(Mismatch::Repeated(lines)) => {
                let places = text::tidy_list(lines.iter().map(|line| format!("{path}:{line}")));
                refuse!(
                    Invalid,
                    "--replace-old occurs {} times in {label}: {}", lines.len(), text::some_of(&places, 10);
                    "add the text around it, until it occurs once"
                )
            }
            Err(Mismatch::Unwritable) => refuse!(
                Invalid,
                "{path} is not UTF-8, and Latin-1 cannot hold --replace-new";
                "write the character as an escape, or pass the bytes of the file's own encoding"
            ),
        }
    }

    /// `source` with the one match in `range` replaced, in the encoding and line ends found there.
    fn apply(&self, source: &[u8], range: Range<usize>) -> Result<Vec<u8>, Mismatch> {
        let body = source.get(range.clone()).unwrap_or_default();
        let is_latin1 = is_latin1(source);
        let in_encoding = |typed| if is_latin1 { to_latin1(typed) } else { Some(typed.into()) };
        let old = in_encoding(&self.old).ok_or(Mismatch::Absent)?;

        // A file may mix its line ends, and a typed LF stands for any of them.
        let mut found: Vec<Range<usize>> = Vec::new();
        let starts =
            (0..body.len()).filter(|&at| !splits_crlf(body, at) || !old.starts_with(b"\n"));
        for start in starts {
            let length = body.get(start..).and_then(|rest| match_length(rest, &old));
            found.extend(length.map(|length| range.start + start..range.start + start + length));
        }
        let place = match found.as_slice() {
            [] => return Err(Mismatch::Absent),
            [only] => only,
            several => {
                let lines = several.iter().map(|place| line_at(source, place.start));
                return Err(Mismatch::Repeated(lines.collect()));
            }
        };
        let (head, rest) = source.split_at(place.start);
        let new = in_encoding(&self.new).ok_or(Mismatch::Unwritable)?;
        // Whoever types a CR means the line ends to be as typed.
        let keeps_typed_ends = self.old.contains(&b'\r') || self.new.contains(&b'\r');
        let line_end = line_end(rest).or_else(|| line_end(head)).filter(|_| !keeps_typed_ends);
        let lines: Vec<_> = new.split(|&byte| byte == b'\n').collect();
        let new = lines.join(line_end.unwrap_or(b"\n"));
        Ok([head, &new, rest.split_at(place.len()).1].concat())
    }
}

impl Patch {
    pub(super) fn diff(&self, project: &Project) -> String {
        let path = project.relative(&self.file);
        let (before, after) = (text::decode(&self.before), text::decode(&self.after));
        match diff::unified(&before, &after) {
            hunks if hunks.is_empty() => hunks,
            hunks => format!("--- a/{path}\n+++ b/{path}\n{hunks}"),
        }
    }

    pub(super) fn changes_anything(&self) -> bool {
        self.before != self.after
    }

    /// Checks the new content's syntax. A PHP that cannot be run is an error.
    pub(super) fn check(&self, project: &Project) -> Result<Outcome> {
        let Lint { checker, exit_code, problems, .. } = self.lint(project)?;
        let (mut stdout, mut stderr) = (Transcript::default(), Transcript::default());
        let path = project.relative(&self.file);
        let problem = problems.first().map(|problem| {
            let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{checker} rejects the result: {path}{line}: {}", problem.message)
        });
        stdout.push(self.diff(project).as_bytes());
        if let Some(problem) = &problem {
            stderr.note(problem);
        }
        Ok(Outcome { checker: Some(checker), ..Outcome::ran(exit_code, stdout, stderr, problem) })
    }

    pub(super) fn stage(&self, tx: &mut Transaction) -> Result<()> {
        if tx.read(&self.file)?.as_ref() != Some(&self.before) {
            refuse!(Conflict, "{} changed while the edit was checked", self.file; "run this again");
        }
        tx.write(&self.file, self.after.clone())
    }

    fn lint(&self, project: &Project) -> Result<Lint> {
        let linter = Linter::new(project)?;
        let scratch = project.root.join(SCRATCH);
        let folder = scratch.join(crate::base::ids::random_hex(12));
        let copy = folder.join(self.file.file_name().unwrap_or("edited.php"));
        let mut tx = project.transaction()?;
        tx.write(&folder.join(".gitignore"), IGNORE_ALL)?;
        tx.write(&copy, self.after.clone())?;
        tx.commit()?;
        let lint = linter.check(&project.relative(&copy), Some(&self.before));
        remove_scratch(project, &folder)?;
        lint
    }
}

/// Also removes the empty folders above it, under the lock so that no other edit loses its own.
fn remove_scratch(project: &Project, folder: &Utf8Path) -> Result<()> {
    let _lock = project.transaction()?;
    store::if_exists(fs_err::remove_dir_all(folder))?;
    for parent in folder.ancestors().skip(1).take_while(|parent| *parent != project.root) {
        let _ = fs_err::remove_dir(parent);
    }
    Ok(())
}

/// How many bytes at the start of `source` the text `old` covers, if it stands there.
fn match_length(source: &[u8], old: &[u8]) -> Option<usize> {
    let mut rest = source;
    let mut after_cr = false;
    for &byte in old {
        rest = match rest {
            [b'\r', b'\n', rest @ ..] | [b'\r', rest @ ..] if byte == b'\n' && !after_cr => rest,
            [first, rest @ ..] if *first == byte => rest,
            _ => return None,
        };
        after_cr = byte == b'\r';
    }
    Some(source.len() - rest.len())
}

fn splits_crlf(source: &[u8], at: usize) -> bool {
    source.get(at.wrapping_sub(1)..=at) == Some(b"\r\n")
}

/// The first line end in `bytes`.
fn line_end(bytes: &[u8]) -> Option<&'static [u8]> {
    Some(match bytes.get(memchr::memchr2(b'\r', b'\n', bytes)?..)? {
        [b'\r', b'\n', ..] => b"\r\n",
        [b'\r', ..] => b"\r",
        _ => b"\n",
    })
}

fn line_at(source: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', source.split_at(offset).0).count()
}

/// A UTF-8 file with a few stray bytes is still a UTF-8 file.
fn is_latin1(source: &[u8]) -> bool {
    let (mut sound, mut stray) = (0, 0);
    for chunk in source.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    stray > sound
}

/// Bytes that are no UTF-8 were typed in the file's encoding already.
fn to_latin1(typed: &[u8]) -> Option<Cow<'_, [u8]>> {
    let Ok(text) = str::from_utf8(typed) else { return Some(typed.into()) };
    let (bytes, _, is_lossy) = WINDOWS_1252.encode(text);
    (!is_lossy).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::base::seeded::seeded;

    fn replaced(source: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Mismatch> {
        Replacement { old: old.into(), new: new.into() }.apply(source, 0..source.len())
    }

    #[test]
    fn overlapping_matches_count_apart() {
        assert_eq!(replaced(b"\naaa", "aa", "b"), Err(Mismatch::Repeated(vec![2, 2])));
    }

    #[test]
    fn a_typed_line_end_stands_for_the_files_own() {
        assert_eq!(replaced(b"a\r\nb\r\nc\r\n", "\nb", "").unwrap(), b"a\r\nc\r\n");
        assert_eq!(replaced(b"a\r\nb\nc", "a\nb\n", "x\n").unwrap(), b"x\r\nc");
        assert_eq!(replaced(b"a\nb\r\nc", "b", "x\ny").unwrap(), b"a\nx\r\ny\r\nc");
        assert_eq!(replaced(b"a\rb", "b", "x\ny").unwrap(), b"a\rx\ry");
    }

    #[test]
    fn a_typed_cr_is_taken_as_it_is() {
        assert_eq!(replaced(b"a\r\nb\r\n", "a\r\n", "a\n").unwrap(), b"a\nb\r\n");
    }

    #[test]
    fn text_is_written_in_the_files_encoding() {
        assert_eq!(replaced(b"gr\xfcn", "grün", "weiß").unwrap(), b"wei\xdf");
        assert_eq!(replaced(b"gr\xfcn", "grün", "緑"), Err(Mismatch::Unwritable));
        let mostly_utf8 = ["öä ".as_bytes(), b"\xfc"].concat();
        assert_eq!(
            replaced(&mostly_utf8, "ö", "緑").unwrap(),
            ["緑ä ".as_bytes(), b"\xfc"].concat()
        );
    }

    fn bytes(pieces: Range<usize>) -> impl Strategy<Value = Vec<u8>> {
        const PIECES: [&[u8]; 8] = [b"a", b"b", b" ", b"\r", b"\n", b"\xc3\xa4", b"\xe4", b"\0"];
        prop::collection::vec(select(&PIECES[..]), pieces).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn no_byte_outside_the_target_changes(
            (head, body, tail) in (bytes(0..6), bytes(0..10), bytes(0..6)),
            (old, new) in (bytes(1..4), bytes(0..4)),
        ) {
            let (source, target) = ([&head[..], &body, &tail].concat(), head.len()..head.len() + body.len());
            if let Ok(after) = (Replacement { old, new }).apply(&source, target) {
                prop_assert!(after.strip_prefix(&head[..]).is_some_and(|rest| rest.ends_with(&tail)));
            }
        }
    }
}
