//! The new tests on the base's code. A witness fails there, and passes now.

use std::collections::HashSet;

use anyhow::Result;

use super::replay::{Age, NotReplayable, Replay, Replayer};
use super::results::{Case, Outcome, Results};
use super::selection::Selection;
use super::syntax::{Comparison, key};
use crate::base::order::Order;
use crate::base::text::count;

/// The files with tests that the checks ran, and that the task wrote or can have changed.
pub(super) fn candidates(replayer: &Replayer<'_>) -> Selection {
    let (changes, ran) = (replayer.checked.changes, replayer.checked.results.files());
    let affected = changes.tests().map(|file| (file, replayer.test_files.affected_by(file)));
    let narrow = affected.flat_map(|(file, files)| {
        if files.len() < ran.len() { files } else { [file.path().to_owned()].into() }
    });
    narrow.filter(|file| ran.contains(file)).collect()
}

/// The witnesses in `selection`. `control` is a run of the new code in the copy, if there was one.
pub(super) fn find<'a>(
    replayer: &mut Replayer<'a>,
    selection: &Selection,
    syntax: &Comparison,
    control: &Results,
) -> Result<Vec<&'a Case>> {
    if selection.is_empty() {
        return Ok(Vec::new());
    }
    replayer.announce(&format!(
        "the new tests on the base's code ({})",
        count(selection.len(), "file")
    ));
    let on_base = replayer.run_apart(&Replay::of(Age::New, Age::Base, selection))?;
    let failed: HashSet<_> = on_base.with(Outcome::Failed).map(Case::id).collect();
    let tried: HashSet<_> = on_base.cases.iter().map(|case| (&case.file, &case.name)).collect();
    let edited = syntax
        .histories
        .iter()
        .filter_map(|test| test.new.as_ref().filter(|new| new.text != test.old.text));
    let (written_in, written): (HashSet<_>, HashSet<_>) =
        edited.chain(&syntax.added).map(|test| (&test.path, &test.key)).unzip();
    // A test that needs a new class can stop its whole file from loading.
    let did_not_load = |case: &Case| {
        !tried.contains(&(&case.file, &case.name))
            && (written.contains(&key(&case.name)) || !written_in.contains(&case.file))
    };
    let now = replayer
        .checked
        .results
        .with(Outcome::Passed)
        .filter(|case| selection.contains(&case.file));
    let mut witnesses: Vec<_> =
        now.filter(|case| failed.contains(&case.id()) || did_not_load(case)).collect();

    // A failure proves nothing if the test fails in the copy whatever the code.
    let mut confirmed = control.passed();
    let unconfirmed: Selection = witnesses
        .iter()
        .filter(|case| !confirmed.contains(&case.id()))
        .map(|case| case.file.clone())
        .collect();
    let plain = replayer.run_apart(&Replay::of(Age::New, Age::New, &unconfirmed))?;
    confirmed.extend(plain.passed());
    let had_candidates = !witnesses.is_empty();
    witnesses.retain(|case| confirmed.contains(&case.id()));
    if had_candidates && witnesses.is_empty() && on_base.passed().is_empty() {
        return Err(NotReplayable::as_nothing_passes(&plain).into());
    }
    witnesses.order_by_key(|case| !written.contains(&key(&case.name)));
    Ok(witnesses)
}
