//! The tests and data sets that ran on the base, and that the checks no longer run.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::changeset::{Changed, Changeset};
use super::old_tests::OldTests;
use super::replay::Replayer;
use super::results::{Case, CaseId, Outcome, Results};
use super::syntax::{self, Comparison, Fate, Loss, key};

/// The cases that ran of each test, by its file and key.
type ByTest<'a> = BTreeMap<(&'a str, String), Vec<&'a Case>>;

/// What the syntax alone does not show. A witness never stands in for an old test.
pub(super) fn find(
    replayer: &mut Replayer<'_>,
    old: &mut OldTests,
    syntax: &Comparison,
    witnesses: &[&Case],
) -> Result<Vec<Loss>> {
    let (changes, now) = (replayer.checked.changes, replayer.checked.results);
    let witnesses: HashSet<_> = witnesses.iter().map(|case| case.id()).collect();
    let suspects = among(&old.on_new_code, now, changes, syntax, &old.renamed, &witnesses);
    old.compare(replayer, &suspects.iter().map(|loss| loss.path.clone()).collect())?;

    let mut losses = among(&old.on_base, now, changes, syntax, &old.renamed, &witnesses);
    losses.retain(|loss| {
        suspects.iter().any(|suspect| (&suspect.path, &suspect.test) == (&loss.path, &loss.test))
    });
    // The `old_tests` gate speaks of those.
    let broken: HashSet<_> = old.broken().map(|case| (&case.file, case.test_title())).collect();
    losses.retain(|loss| !broken.contains(&(&loss.path, loss.test.clone())));
    Ok(losses)
}

/// Whether the checks ran a test that its syntax made look skipped or uncollected.
pub(super) fn still_runs(loss: &Loss, now: &Results) -> bool {
    let cases = now.cases.iter().filter(|case| {
        case.file == loss.path && syntax::is_named_by(&loss.test, &case.file, &case.test_title())
    });
    let outcomes: Vec<_> = cases.map(|case| case.outcome).collect();
    matches!(loss.fate, Fate::Skipped | Fate::NotCollected)
        && !outcomes.is_empty()
        && outcomes.iter().all(|outcome| *outcome == Outcome::Passed)
}

fn among(
    before: &Results,
    now: &Results,
    changes: &Changeset,
    syntax: &Comparison,
    renamed: &BTreeSet<String>,
    witnesses: &HashSet<CaseId<'_>>,
) -> Vec<Loss> {
    let (ran, runs) = (by_test(before), by_test(now));
    let histories = syntax.by_old_test();
    let is_witness = |case: &&&Case| witnesses.contains(&case.id());
    // Cases that are new in a changed file, and may be old ones under another name.
    let mut spare: usize = runs
        .iter()
        .filter(|((file, _), _)| changes.get(file).is_some())
        .map(|(test, cases)| {
            cases
                .iter()
                .filter(|case| !is_witness(case))
                .count()
                .saturating_sub(ran.get(test).map_or(0, Vec::len))
        })
        .sum();

    let mut losses = Vec::new();
    for ((file, name), old_cases) in &ran {
        let history = histories.get(&(*file, name.as_str()));
        let successor = history
            .and_then(|test| test.new.as_ref())
            .and_then(|new| runs.get(&(new.path.as_str(), new.key.clone())));
        // An inherited test moves with the class that runs it, and is renamed where it is written.
        let elsewhere = || {
            let renamed = syntax
                .histories
                .iter()
                .filter(|test| test.old.key == *name)
                .filter_map(|test| Some(&test.new.as_ref()?.key));
            let keys: Vec<_> = renamed.chain([name]).collect();
            let is_new_place = |other: &str| {
                other == *file || (changes.get(file).is_some() && changes.get(other).is_some())
            };
            runs.iter()
                .find(|(test, _)| {
                    keys.contains(&&test.1) && is_new_place(test.0) && !ran.contains_key(test)
                })
                .map(|(_, cases)| cases)
        };
        let cases = runs
            .get(&(*file, name.clone()))
            .or(successor)
            .or_else(elsewhere)
            .map_or(&[][..], Vec::as_slice);
        let proving =
            if renamed.contains(*file) { 0 } else { cases.iter().filter(is_witness).count() };
        let is_new_set = |case: &&&Case| old_cases.iter().all(|old| old.data_set != case.data_set);
        let new_proofs = if proving < cases.len() {
            cases.iter().filter(is_witness).filter(is_new_set).count().min(proving)
        } else {
            0
        };

        let missing = old_cases.len().saturating_sub(cases.len() - new_proofs);
        let may_have_moved = if cases.is_empty() {
            !syntax::may_hold_tests(file)
        } else {
            kept_its_values(changes, file)
        };
        let fate = if history.is_some_and(|test| test.is_absorbed) {
            continue;
        } else if history.is_some_and(|test| test.is_guessed)
            && proving == cases.len()
            && proving > 0
        {
            Fate::Replaced
        } else if missing == 0 {
            continue;
        } else if may_have_moved && spare >= missing {
            spare -= missing;
            continue;
        } else if cases.is_empty() {
            Fate::NotRun
        } else {
            Fate::FewerDataSets
        };
        let test = old_cases.first().map(|case| case.test_title()).unwrap_or_default();
        losses.push(Loss { test, path: (*file).to_owned(), line: None, fate });
    }
    losses
}

fn by_test(results: &Results) -> ByTest<'_> {
    let mut tests = ByTest::new();
    // A red test counts too. What PHPUnit makes up for a test that it cannot build does not.
    let ran = |case: &&Case| {
        case.outcome != Outcome::Skipped && !case.class.starts_with("PHPUnit\\Framework\\")
    };
    for case in results.cases.iter().filter(ran) {
        tests.entry((&case.file, key(&case.name))).or_default().push(case);
    }
    tests
}

/// Whether the values of every row that left the file turn up again among the tests.
fn kept_its_values(changes: &Changeset, file: &str) -> bool {
    fn words(line: &str) -> impl Iterator<Item = &str> {
        line.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !matches!(*word, "" | "return" | "yield"))
    }
    let added = changes.tests().map(Changed::lines).flat_map(|[_, added]| added.values());
    let added: HashSet<_> = added.flat_map(|line| words(line)).collect();
    let removed = changes.get(file).into_iter().flat_map(|file| file.lines()[0].values());
    let rows = removed.filter(|line| line.contains(['[', '\'', '"']));
    // A data set's name need not survive.
    let mut values = rows
        .flat_map(|row| words(row.split_once("=>").map_or(row.as_str(), |(_, values)| values)))
        .peekable();
    values.peek().is_some() && values.all(|value| added.contains(value))
}
