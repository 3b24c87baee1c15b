//! From the checks' reports to a proof: which replays a change calls for, and what they show.

use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::changeset::{self, Changed};
use super::old_tests::OldTests;
use super::replay::{Age, Checked, NotReplayable, Replay, Replayer};
use super::results::{Case, Outcome};
use super::selection::Selection;
use super::strength::{self, Coverage, Strength, special_cases};
use super::syntax::{self, Comparison, Loss};
use super::{Progress, Setup, losses, tampering, witness};
use crate::base::diagnostic::Diagnostic;
use crate::base::scope::is_outside;
use crate::base::text;
use crate::task::contract::{Kind, Level, Proof};

const WITNESSES_KEPT: usize = 20;
const LINES_KEPT: usize = 500;

/// All that the tests show of a change. The gates decide what the brief excuses.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub(crate) proof: Proof,
    /// The change adds a test, and alters what the code does.
    pub(crate) looks_like_a_fix: bool,
    pub(crate) changes_tests: bool,
    /// What no longer runs, as far as the syntax does not show it.
    pub(crate) lost: Vec<Loss>,
    /// The tests that look skipped in the syntax, and ran all the same.
    pub(crate) still_running: Vec<String>,
    /// Why the replays that were called for show nothing.
    pub(crate) not_replayed: Option<String>,
    /// Old tests that cannot be replayed, although others can.
    pub(crate) unjudged: Vec<String>,
    /// Old tests that failed on the base, and pass only as the task rewrote them, each with its file.
    pub(crate) turned_green: BTreeMap<String, String>,
    pub(crate) tampering: Vec<Diagnostic>,
    /// The files outside the project that the tests loaded.
    pub(crate) loaded_siblings: Vec<String>,
    /// How many lines and mutants were judged; `None` if nothing was replayed.
    pub(crate) strength: Option<String>,
    pub(crate) special_cases: Vec<Diagnostic>,
}

/// `period` runs from when the task was planned here to when its checks began.
pub(super) fn prove<'a>(
    checked: &'a Checked<'a>,
    kind: Option<Kind>,
    period: Option<(SystemTime, SystemTime)>,
    setup: Setup<'a>,
    progress: &'a mut dyn Progress,
) -> Result<Findings> {
    let Checked { project, changes, results, files, .. } = checked;
    let syntax = syntax::compare(&changes.changes(), &|change| changes.contents(change));
    let is_loaded = |path: &&String| {
        results.loaded.contains(project.typed_path(project.root.join(path)).as_str())
    };
    let still_running = syntax.losses.iter().filter(|loss| losses::still_runs(loss, results));
    // Two checks may run the same test.
    let passed: HashSet<_> =
        results.with(Outcome::Passed).map(|case| (&case.class, case.id())).collect();
    let mut findings = Findings {
        proof: Proof { tests: passed.len(), ..Proof::default() },
        looks_like_a_fix: !syntax.added.is_empty() && changes.changes_behaviour(),
        changes_tests: changes.tests().next().is_some(),
        still_running: still_running.map(|loss| loss.test.clone()).collect(),
        tampering: tampering::find(checked, period),
        loaded_siblings: files
            .keys()
            .filter(|path| is_outside(path))
            .filter(is_loaded)
            .cloned()
            .collect(),
        special_cases: special_cases::find(changes, "test_strength"),
        ..Findings::default()
    };

    if !results.has_report {
        // A check that used to report must not get away with an exit code.
        let decides_what_runs = |file: &Changed| {
            !changeset::is_case_file(file.path())
                && !crate::base::php::is_source_path(file.path())
                && file.old.is_some()
        };
        if changes.tests().any(decides_what_runs)
            && Replayer::new(checked, setup, progress)
                .base_starts_a_runner()
                .or_else(unless_unreplayable)?
        {
            let message =
                "on the base the checks report their tests, and with this change they do not";
            findings.tampering.push(Diagnostic::fail(tampering::RULE, message));
        }
        return Ok(findings);
    }
    findings.proof.level = Level::Held;
    let strength = if findings.changes_tests || kind.is_some_and(Kind::needs_witness) {
        let mut replayer = Replayer::new(checked, setup, progress);
        match replay(&mut replayer, &syntax, kind, &mut findings).map_err(anyhow::Error::downcast) {
            Ok(strength) => Some(strength),
            Err(Err(other)) => return Err(other),
            Err(Ok(NotReplayable(why))) => {
                if base_replays(&mut replayer).or_else(unless_unreplayable)? {
                    let message =
                        format!("the base's tests can be replayed, but with this change {why}");
                    findings.tampering.push(Diagnostic::fail(tampering::RULE, message));
                }
                (findings.proof.level, findings.not_replayed) =
                    (Level::Reported, Some(project.describe(&anyhow::anyhow!(why))));
                None
            }
        }
    } else {
        None
    };
    let Strength { mut unrun_lines, survivors, summary } =
        strength.unwrap_or_else(|| strength::without_replays(checked));
    unrun_lines.truncate(LINES_KEPT);
    (findings.proof.unrun_lines, findings.proof.survivors, findings.strength) =
        (unrun_lines, survivors, summary);
    Ok(findings)
}

fn replay(
    replayer: &mut Replayer<'_>,
    syntax: &Comparison,
    kind: Option<Kind>,
    findings: &mut Findings,
) -> Result<Strength> {
    let Checked { changes, results: now, files, .. } = replayer.checked;
    if !now.files().iter().any(|file| files.contains_key(file)) {
        return Err(
            NotReplayable("the reports do not say which files their tests are in".into()).into()
        );
    }
    let mut old = OldTests::replay(replayer, syntax)?;
    findings.proof.changed_tests = old.changed_tests(changes, syntax, now);
    findings.unjudged.clone_from(&old.unjudged);
    findings.turned_green.clone_from(&old.turned_green);

    // A new data set is a new test too, and so is any test of a runner whose syntax is not read.
    let changed_cases =
        |cases: &[Case]| cases.iter().filter(|case| changes.get(&case.file).is_some()).count();
    let has_more_cases = old.on_new_code.fault.is_none()
        && findings.proof.changed_tests.is_empty()
        && changed_cases(&now.cases) > changed_cases(&old.on_new_code.cases);
    findings.looks_like_a_fix |= has_more_cases && changes.changes_behaviour();
    let must_prove = kind.map_or(findings.looks_like_a_fix, Kind::needs_witness);

    let candidates = witness::candidates(replayer);
    let coverage = Coverage::measure(replayer, &candidates)?;
    let may_have_witness = must_prove
        || !findings.proof.changed_tests.is_empty()
        || syntax.histories.iter().any(|test| test.is_guessed);
    let mut witnesses = Vec::new();
    // Under a kind that needs a witness, even a text file may be what the task mends.
    let may_differ =
        if must_prove { changes.code().next().is_some() } else { changes.changes_behaviour() };
    if may_have_witness && may_differ {
        witnesses = witness::find(replayer, &candidates, syntax, &coverage.results)?;
        // The task may have fixed a test that was failing already.
        if witnesses.is_empty() && must_prove {
            witnesses =
                witness::find(replayer, &(&now.files() - &candidates), syntax, &coverage.results)?;
        }
    }
    findings.lost = losses::find(replayer, &mut old, syntax, &witnesses)?;

    // After a rename every test that uses the new name fails on the base, which proves nothing.
    witnesses.retain(|case| must_prove || !old.renamed.contains(&case.file));
    if old.are_only_renamed {
        old.compare(replayer, &witnesses.iter().map(|case| case.file.clone()).collect())?;
        let was_passing = old.on_base.passed();
        witnesses.retain(|case| !was_passing.contains(&case.id()));
    }
    findings.proof.witnesses =
        text::tidy_list(witnesses.iter().take(WITNESSES_KEPT).map(|case| case.title()));
    if !witnesses.is_empty() {
        findings.proof.level = Level::Proved;
    }
    coverage.judge(replayer)
}

/// Whether a few of the base's tests pass on the base's code, in the copy.
fn base_replays(replayer: &mut Replayer<'_>) -> Result<bool> {
    let Checked { changes, results, .. } = replayer.checked;
    let is_old = |file: &String| changes.get(file).is_none_or(|file| file.change.before.is_some());
    let selection: Selection = results.files().into_iter().filter(is_old).take(3).collect();
    Ok(!replayer.run(Replay::of(Age::Base, Age::Base, &selection))?.passed().is_empty())
}

/// The failing tests that fail on the base too.
pub(super) fn known_failures<'a>(
    checked: &'a Checked<'a>,
    setup: Setup<'a>,
    progress: &'a mut dyn Progress,
) -> Result<Vec<&'a Case>> {
    let failing: Vec<_> = checked.results.with(Outcome::Failed).collect();
    let selection = failing.iter().map(|case| case.file.clone()).collect();
    let mut replayer = Replayer::new(checked, setup, progress);
    replayer.announce("the failing tests on the base");
    let mut compare = || {
        let on_base = replayer.run_apart(&Replay::of(Age::Base, Age::Base, &selection))?;
        // Where nothing passes in the copy, a failure there tells nothing of the base.
        let is_sound = !on_base.passed().is_empty()
            || checked.results.passed().is_empty()
            || base_replays(&mut replayer)?;
        let failed: HashSet<_> =
            on_base.with(Outcome::Failed).map(Case::id).filter(|_| is_sound).collect();
        Ok(failing.iter().copied().filter(|case| failed.contains(&case.id())).collect())
    };
    compare().or_else(unless_unreplayable)
}

fn unless_unreplayable<T: Default>(error: anyhow::Error) -> Result<T> {
    if error.is::<NotReplayable>() { Ok(T::default()) } else { Err(error) }
}
