//! A task's changed files as a reviewer reads them, with each comment on today's line.

use std::collections::{BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;
use serde::Serialize;

use crate::base::git::{Change, FileId, Git};
use crate::base::order::Order;
use crate::base::project::Project;
use crate::review::{Copies, Line, Texts};
use crate::task::Work;
use crate::task::contract::{Contract, Place, Proof};
use crate::task::notes::{Seen, Thread};

const CONTEXT_LINES: usize = 3;

/// Which part of the work to read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Window<'a> {
    /// Only what differs from the last review, if there was one.
    pub(crate) since_review: bool,
    /// The files to compare, by position; the others are only listed. By default, all.
    pub(crate) files: Option<Range<usize>>,
    /// Compare only this file, and show all of its lines.
    pub(crate) whole_file: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) change: &'static str,
    pub(crate) outside_scope: bool,
    /// What a reader must know that the lines do not show.
    pub(crate) note: Option<String>,
    pub(crate) added: usize,
    pub(crate) removed: usize,
    pub(crate) hunks: Vec<Vec<Line>>,
    #[serde(skip)]
    pub(crate) marks: Vec<Mark>,
    /// It lies in the window.
    #[serde(skip)]
    pub(crate) is_compared: bool,
    #[serde(skip)]
    pub(crate) texts: Option<Texts>,
}

/// Lines that no test runs, or one in which no test notices a planted fault.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub(crate) path: String,
    pub(crate) lines: RangeInclusive<usize>,
    pub(crate) message: String,
}

/// A comment, and where its line is now.
#[derive(Debug, Serialize)]
pub(crate) struct Anchored {
    #[serde(flatten)]
    pub(crate) thread: Thread,
    pub(crate) line_now: Option<usize>,
    /// What the line said then, if it has changed since.
    pub(crate) was: Option<String>,
}

/// Where the contents come from.
pub(super) struct Source<'a> {
    pub(super) project: &'a Project,
    pub(super) git: Option<&'a Git>,
    pub(super) work: &'a Work,
    pub(super) copies: Copies,
}

impl Source<'_> {
    /// From each file as the reviewer saw it to the file as it is.
    pub(super) fn changes_since(&self, seen: &Seen, contract: &Contract) -> Vec<Change> {
        let paths: BTreeSet<_> =
            seen.keys().chain(self.work.changes.iter().map(|c| &c.path)).collect();
        // A file that the task no longer changes is as the work tree, or else the plan's commit, has it.
        let untouched = std::cell::LazyCell::new(|| {
            let planned = || self.git?.files(contract.baseline.as_ref()?.commit?).ok();
            if self.work.files().is_empty() {
                planned().unwrap_or_default()
            } else {
                self.work.files().clone()
            }
        });
        let since = |path: &String| {
            let whole = self.change(path);
            let before = seen.get(path).copied().unwrap_or_else(|| whole?.before);
            let after = whole.map_or_else(|| untouched.get(path).copied(), |change| change.after);
            (before != after).then(|| Change { path: path.clone(), before, after })
        };
        paths.into_iter().filter_map(since).collect()
    }

    /// The task's files, or only the changes `since` a review.
    pub(super) fn files(
        &self,
        since: Option<&[Change]>,
        comments: &[Anchored],
        marks: &[Mark],
        window: &Window<'_>,
    ) -> Vec<File> {
        let changes = since.unwrap_or(&self.work.changes);
        let moves = moves(changes);
        let file = |(at, change): (usize, &Change)| {
            let is_compared = match window.whole_file {
                Some(path) => path == change.path,
                None => window.files.as_ref().is_none_or(|range| range.contains(&at)),
            };
            let (texts, note) = match moves.get(change.path.as_str()) {
                Some(note) => (None, Some(note.clone())),
                None if is_compared => self.read(change, since.is_some()),
                None => (None, None),
            };
            File {
                path: change.path.clone(),
                change: change.verb(),
                outside_scope: self.work.stray.binary_search(&change.path).is_ok(),
                note,
                added: 0,
                removed: 0,
                hunks: Vec::new(),
                marks: marks
                    .iter()
                    .filter(|mark| is_compared && mark.path == change.path)
                    .cloned()
                    .collect(),
                is_compared,
                texts,
            }
        };
        let mut files: Vec<_> = changes.iter().enumerate().map(file).collect();
        let context = if window.whole_file.is_some() { usize::MAX } else { CONTEXT_LINES };
        files.par_iter_mut().for_each(|file| file.compare(context, comments));
        files
    }

    pub(super) fn anchor(&self, threads: Vec<Thread>) -> Vec<Anchored> {
        let anchor = |thread: Thread| {
            let (line_now, was) = self.follow(&thread).unzip();
            Anchored { thread, line_now, was: was.flatten() }
        };
        threads.into_iter().map(anchor).collect()
    }

    fn follow(&self, thread: &Thread) -> Option<(usize, Option<String>)> {
        let spot = thread.spot.as_ref()?;
        let (line, path) = (spot.line?, spot.file.clone());
        let after =
            self.change(&path).map_or_else(|| self.work.files().get(&path).copied(), |c| c.after);
        if after == spot.content {
            return Some((line, None));
        }
        let texts = self.texts_from_copy(&Change { path, before: spot.content, after })?;
        let (now, is_same) = texts.follow(line)?;
        Some((now, texts.before.lines().nth(line - 1).filter(|_| !is_same).map(String::from)))
    }

    fn change(&self, path: &str) -> Option<&Change> {
        let changes = &self.work.changes;
        changes.get(changes.binary_search_by(|change| change.path.as_str().cmp(path)).ok()?)
    }

    fn read(&self, change: &Change, is_since_review: bool) -> (Option<Texts>, Option<String>) {
        let whole = |change: &Change| {
            Texts::of(change, self.work.contents_of(self.project, self.git, change))
        };
        let texts = if is_since_review { self.texts_from_copy(change) } else { whole(change) };
        if texts.is_some() {
            let modes = change.before.zip(change.after).map(|(old, new)| (old.mode, new.mode));
            let modes = modes.filter(|(old, new)| old != new);
            return (
                texts,
                modes.map(|(old, new)| {
                    format!("Its mode changed from {} to {}.", old.octal(), new.octal())
                }),
            );
        }
        match self.change(&change.path).filter(|_| is_since_review).and_then(whole) {
            Some(texts) => (
                Some(texts),
                Some("What was reviewed is not in this clone, so this is the whole change.".into()),
            ),
            None => (
                None,
                Some(
                    "It is not text, is larger than 8 MB, or its content is not in this clone."
                        .into(),
                ),
            ),
        }
    }

    fn texts_from_copy(&self, change: &Change) -> Option<Texts> {
        let before = change.before.and_then(|file| self.copies.get(self.git, file));
        let [_, after] = self.work.contents_of(
            self.project,
            self.git,
            &Change { before: None, ..change.clone() },
        );
        Texts::of(change, [before, after])
    }
}

impl File {
    /// Whether the hunks have this line of the new text.
    pub(crate) fn shows(&self, line: Option<usize>) -> bool {
        line.is_some() && self.hunks.iter().flatten().any(|shown| shown.new == line)
    }

    fn compare(&mut self, context: usize, comments: &[Anchored]) {
        let Some(texts) = &self.texts else { return };
        let pinned: Vec<_> = comments
            .iter()
            .filter(|it| it.is_in(&self.path))
            .filter_map(|it| it.line_now)
            .chain(self.marks.iter().map(|mark| *mark.lines.end()))
            .collect();
        self.hunks = texts.hunks(context, &pinned);
        let count = |sign| self.hunks.iter().flatten().filter(|line| line.sign() == sign).count();
        (self.added, self.removed) = (count('+'), count('-'));
        if self.added + self.removed == 0 && self.note.is_none() {
            let is_empty = texts.before.is_empty();
            self.note = Some(
                if is_empty {
                    "It is empty."
                } else {
                    "Only its line ends or its encoding changed."
                }
                .into(),
            );
        }
    }
}

impl Mark {
    pub(super) fn all(proof: &Proof) -> Vec<Self> {
        let follows =
            |one: &Place, next: &Place| one.path == next.path && next.line == one.line + 1;
        let unrun = proof.unrun_lines.chunk_by(follows).filter_map(|lines| {
            let (first, last) = (lines.first()?, lines.last()?);
            let which = if lines.len() == 1 {
                "this line".into()
            } else {
                format!("these {} lines", lines.len())
            };
            Some(Self {
                path: first.path.clone(),
                lines: first.line..=last.line,
                message: format!("No test runs {which}."),
            })
        });
        let survivors = proof.survivors.iter().map(|mutant| Self {
            path: mutant.path.clone(),
            lines: mutant.line..=mutant.line,
            message: format!("No test notices if this becomes `{}`", mutant.mutated.trim()),
        });
        let mut marks: Vec<_> = unrun.chain(survivors).collect();
        marks.order_by(|a, b| (&a.path, a.lines.start()).cmp(&(&b.path, b.lines.start())));
        marks
    }
}

impl Anchored {
    pub(crate) fn is_in(&self, path: &str) -> bool {
        self.thread.spot.as_ref().is_some_and(|spot| spot.file == path)
    }
}

/// A note for both ends of each file that moved with its content unchanged.
fn moves(changes: &[Change]) -> HashMap<&str, String> {
    let key = |file: FileId| String::from(file);
    let deleted = changes.iter().filter(|change| change.after.is_none());
    let mut deleted: HashMap<_, _> =
        deleted.filter_map(|c| Some((key(c.before?), &c.path))).collect();
    let mut notes = HashMap::new();
    for added in changes.iter().filter(|change| change.before.is_none()) {
        if let Some(from) = added.after.and_then(|file| deleted.remove(&key(file))) {
            notes.insert(added.path.as_str(), format!("It moved here from {from}, unchanged."));
            notes.insert(from.as_str(), format!("It moved to {}, unchanged.", added.path));
        }
    }
    notes
}
