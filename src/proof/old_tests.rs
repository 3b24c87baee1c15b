//! The base's tests on the new code: which of them now fail, and which no longer run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::changeset::{Changed, Changeset, changed_lines};
use super::replay::{Age, Checked, NotReplayable, Replay, Replayer};
use super::results::{self, Case, Outcome, Results};
use super::selection::Selection;
use super::syntax::{Comparison, History, Renames, key};
use crate::base::order;
use crate::base::text;
use crate::task::contract::ChangedTest;

const LINES_SHOWN: usize = 6;

/// The base's tests that the change can affect.
#[derive(Default)]
pub(super) struct OldTests {
    /// With the task's renames, on the new code.
    pub(super) on_new_code: Results,
    /// On the base's code. Only of the files in `compared`.
    pub(super) on_base: Results,
    compared: Selection,
    /// The files in which the task's renames were applied.
    pub(super) renamed: BTreeSet<String>,
    /// The task changed nothing else in the tests.
    pub(super) are_only_renamed: bool,
    /// Tests that pass in the work tree and fail in any copy of it.
    pub(super) unjudged: Vec<String>,
    /// Tests that failed on the base, and pass only as the task rewrote them, each with its file.
    pub(super) turned_green: BTreeMap<String, String>,
}

impl OldTests {
    pub(super) fn replay(replayer: &mut Replayer<'_>, syntax: &Comparison) -> Result<Self> {
        let (changes, now) = (replayer.checked.changes, replayer.checked.results);
        let is_old =
            |path: &String| changes.get(path).is_none_or(|file| file.change.before.is_some());
        let affected = changes.tests().flat_map(|file| replayer.test_files.affected_by(file));
        let skipping = skipping_files(replayer.checked);
        let selection: Selection =
            affected.chain(skipping.iter().cloned()).filter(is_old).collect();
        if selection.is_empty() {
            return Ok(Self::default());
        }
        replayer.announce(&format!(
            "the base's tests on the new code ({})",
            text::count(selection.len(), "file")
        ));
        let edits = with_renames(changes, syntax);
        let is_only_renamed = |file: &Changed| edits.get(file.path()) == file.new.as_ref();
        let mut old = Self {
            renamed: edits.keys().cloned().collect(),
            are_only_renamed: !edits.is_empty() && changes.tests().all(is_only_renamed),
            ..Self::default()
        };
        let on_new_code = |selection| Replay {
            edits: edits.clone(),
            ..Replay::of(Age::Base, Age::New, selection)
        };
        old.on_new_code = replayer.run_apart(&on_new_code(&selection))?;

        // Only where something is amiss does it matter how the test did on the base.
        let seen: HashSet<_> =
            old.on_new_code.cases.iter().map(|case| (&case.file, key(&case.name))).collect();
        let written = syntax.histories.iter().map(|test| (&test.old.path, test.old.key.clone()));
        let unchanged = now.cases.iter().filter(|case| changes.get(&case.file).is_none());
        let missing = written
            .chain(unchanged.map(|case| (&case.file, key(&case.name))))
            .filter(|test| !seen.contains(test));
        let is_amiss = |case: &&Case| match case.outcome {
            Outcome::Passed => false,
            Outcome::Skipped => changes.get(&case.file).is_some() || skipping.contains(&case.file),
            Outcome::Failed => true,
        };
        let amiss = old.on_new_code.cases.iter().filter(is_amiss).map(|case| &case.file);
        let suspects = missing
            .map(|(file, _)| file)
            .chain(amiss)
            .filter(|file| selection.contains(*file))
            .cloned()
            .collect();
        old.compare(replayer, &suspects)?;

        // An unreliable test must not be taken for a broken one.
        let failing: Selection = old.broken().map(|case| case.file.clone()).collect();
        let again = replayer.run_apart(&on_new_code(&failing))?;
        let recovered = again.passed();
        old.on_new_code.cases.retain(|case| !recovered.contains(&case.id()));
        old.on_new_code
            .cases
            .extend(again.cases.iter().filter(|case| recovered.contains(&case.id())).cloned());

        old.find_unjudged(replayer, &selection)?;
        Ok(old)
    }

    /// Also runs these files on the base's code, if that has not been done.
    pub(super) fn compare(&mut self, replayer: &mut Replayer<'_>, files: &Selection) -> Result<()> {
        let files = files - &self.compared;
        if replayer.checked.changes.code().next().is_none() {
            let same = self.on_new_code.cases.iter().filter(|case| files.contains(&case.file));
            self.on_base.cases.extend(same.cloned());
        } else if !files.is_empty() {
            replayer.announce("the base's tests on the base's code");
            self.on_base.add(replayer.run_apart(&Replay::of(Age::Base, Age::Base, &files))?);
        }
        self.compared.extend(files);
        Ok(())
    }

    /// The cases that passed on the base, and do not on the new code.
    pub(super) fn broken(&self) -> impl Iterator<Item = &Case> {
        let (was_passing, passing) = (self.on_base.passed(), self.on_new_code.passed());
        let tried: HashSet<_> = self.on_new_code.cases.iter().map(Case::id).collect();
        let tests: HashSet<_> = tried.iter().map(|(file, name, _)| (*file, *name)).collect();
        // A data set that the code provides may be gone; a whole test may not.
        let is_broken = move |case: &&Case| {
            was_passing.contains(&case.id())
                && !passing.contains(&case.id())
                && (tried.contains(&case.id())
                    || !tests.contains(&(case.file.as_str(), case.name.as_str())))
        };
        self.on_base.cases.iter().filter(is_broken)
    }

    /// One entry for each broken test, however many of its data sets are.
    pub(super) fn changed_tests(
        &self,
        changes: &Changeset,
        syntax: &Comparison,
        now: &Results,
    ) -> Vec<ChangedTest> {
        let failures: HashMap<_, _> =
            self.on_new_code.cases.iter().map(|case| (case.id(), case)).collect();
        let histories = syntax.by_old_test();
        let passing = now.passed();
        let mut tests = HashMap::new();
        for case in self.broken() {
            tests.entry((&case.file, &case.name)).or_insert_with(|| {
                let history =
                    histories.get(&(case.file.as_str(), key(&case.name).as_str())).copied();
                let [old, new] = difference(case, history, changes);
                let message = match failures.get(&case.id()) {
                    Some(failure) if failure.outcome == Outcome::Failed => &failure.message,
                    Some(_) => "it is skipped",
                    None => "it cannot be loaded, or ends the run",
                };
                let is_moved = history
                    .and_then(|test| test.new.as_ref())
                    .is_some_and(|new| new.path != case.file || new.key != key(&case.name));
                let data_set = if case.data_set.is_empty() {
                    String::new()
                } else {
                    format!("with data set {}: ", case.data_set)
                };
                let is_removed = !is_moved && !passing.contains(&case.id());
                ChangedTest {
                    name: case.test_title(),
                    path: case.file.clone(),
                    old,
                    new,
                    message: results::for_the_record(&(data_set + message)),
                    is_removed,
                }
            });
        }
        order::values(tests)
    }

    /// A test that fails on both ages was either failing before, or needs something that the copy lacks.
    fn find_unjudged(&mut self, replayer: &mut Replayer<'_>, selection: &Selection) -> Result<()> {
        let now = replayer.checked.results;
        let passing = &self.on_new_code.passed() | &self.on_base.passed();
        let failing: HashSet<_> = self.on_new_code.with(Outcome::Failed).map(Case::id).collect();
        let is_doubtful = |case: &&Case| {
            selection.contains(&case.file)
                && !passing.contains(&case.id())
                && (passing.is_empty() || failing.contains(&case.id()))
        };
        let doubtful: Vec<_> = now.with(Outcome::Passed).filter(is_doubtful).collect();
        let files = doubtful.iter().map(|case| case.file.clone()).collect();
        let control = replayer.run_apart(&Replay::of(Age::New, Age::New, &files))?;
        let confirmed = control.passed();
        if passing.is_empty() && confirmed.is_empty() && !doubtful.is_empty() {
            return Err(NotReplayable::as_nothing_passes(&control).into());
        }
        let was_failing: HashSet<_> = self.on_base.with(Outcome::Failed).map(Case::id).collect();
        let (mut mended, unjudged): (Vec<&Case>, Vec<_>) =
            doubtful.into_iter().partition(|case| confirmed.contains(&case.id()));
        mended.retain(|case| was_failing.contains(&case.id()));
        self.unjudged = text::tidy_list(unjudged.iter().map(|case| case.test_title()));
        self.turned_green =
            mended.iter().map(|case| (case.test_title(), case.file.clone())).collect();
        Ok(())
    }
}

impl Comparison {
    /// By the old test's file and key.
    pub(super) fn by_old_test(&self) -> HashMap<(&str, &str), &History> {
        self.histories
            .iter()
            .map(|test| ((test.old.path.as_str(), test.old.key.as_str()), test))
            .collect()
    }
}

impl NotReplayable {
    pub(super) fn as_nothing_passes(control: &Results) -> Self {
        let failure = control.with(Outcome::Failed).find_map(|case| case.message.lines().next());
        let why = failure.or(control.fault.as_deref()).unwrap_or("no test was run");
        Self(format!("the tests do not pass in a copy of the work tree ({})", text::cut(why, 200)))
    }
}

/// The files with a skipped test, which the new code may have switched off. None if they are slow.
fn skipping_files(checked: &Checked<'_>) -> Selection {
    let now = checked.results;
    let files: Selection = now.with(Outcome::Skipped).map(|case| case.file.clone()).collect();
    let seconds: f64 =
        now.cases.iter().filter(|case| files.contains(&case.file)).map(|case| case.seconds).sum();
    let is_quick = seconds <= (checked.duration / 8).max(Duration::from_secs(1)).as_secs_f64();
    if is_quick && checked.changes.changes_behaviour() { files } else { Selection::new() }
}

/// The old test files that differ once the names that the task changed in the code are applied to them.
fn with_renames(changes: &Changeset, syntax: &Comparison) -> BTreeMap<String, Vec<u8>> {
    let renames = Renames::of(&changes.changes(), &|change| changes.contents(change));
    let carried_over = |file: &Changed| {
        let mut tests = syntax.histories.iter().filter(|test| test.old.path == file.path());
        let moved = || changes.get(&tests.find_map(|test| test.new.as_ref())?.path)?.new.as_ref();
        let (old, new) = (
            str::from_utf8(file.old.as_ref()?).ok()?,
            str::from_utf8(file.new.as_ref().or_else(moved).map_or(&[], Vec::as_slice)).ok()?,
        );
        let text = renames.apply(old, new);
        (text != old).then(|| (file.path().to_owned(), text.into_bytes()))
    };
    changes.tests().filter_map(carried_over).collect()
}

/// The old and the new lines of the test, or else of the nearest file that changed beside it.
fn difference(case: &Case, history: Option<&History>, changes: &Changeset) -> [String; 2] {
    let in_test = history
        .map(|test| changed_lines(&test.old.text, test.new.as_ref().map_or("", |new| &new.text)));
    let helpers = changes.tests().filter(|file| !super::changeset::is_case_file(file.path()));
    let in_files = changes.get(&case.file).into_iter().chain(helpers).map(Changed::lines);
    let mut candidates = in_test.into_iter().chain(in_files.cloned());
    let lines =
        candidates.find(|lines| lines.iter().any(|side| !side.is_empty())).unwrap_or_default();
    lines.map(|side| {
        side.values()
            .take(LINES_SHOWN)
            .map(|line| text::cut(line, 200))
            .collect::<Vec<_>>()
            .join("\n")
    })
}
