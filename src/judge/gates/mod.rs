//! The gates, a file each. One that is listed here is judged everywhere, CI included.

mod change;
mod comments;
mod edit_verification;
mod environment;
mod learning_decision;
mod new_tests;
mod old_tests;
mod recall;
mod recall_outcomes;
mod review;
mod scope;
mod test_strength;
mod tests_intact;
mod validation;
mod verify;
mod work_brief;

use indexmap::IndexMap;

use super::{Facts, Phase, Verdict};
use crate::base::step::{Ask, Next, Step};
use crate::proof::syntax;
use crate::task::{Check, CheckState};

pub(crate) const WORK_BRIEF: &str = work_brief::GATE.id;
pub(crate) const VALIDATION: &str = validation::GATE.id;
pub(crate) const LEARNING_DECISION: &str = learning_decision::GATE.id;
pub(crate) const EDIT_VERIFICATION: &str = edit_verification::GATE.id;
pub(crate) const COMMENTS: &str = comments::GATE.id;
pub(crate) const TEST_STRENGTH: &str = test_strength::GATE.id;
pub(crate) const SCOPE: &str = scope::GATE.id;

/// In the order in which they are shown.
pub(super) const GATES: &[Gate] = &[
    recall::GATE,
    review::GATE,
    work_brief::GATE,
    validation::GATE,
    recall_outcomes::GATE,
    learning_decision::GATE,
    edit_verification::GATE,
    verify::GATE,
    scope::GATE,
    change::GATE,
    tests_intact::GATE,
    old_tests::GATE,
    new_tests::GATE,
    environment::GATE,
    test_strength::GATE,
    comments::GATE,
];

pub(super) struct Gate {
    /// Stored in receipts and waivers, so it never changes.
    pub(super) id: &'static str,
    pub(super) phase: Phase,
    /// Where that is not at hand, the receipt's word stands.
    pub(super) needs: Needs,
    pub(super) judge: fn(&Facts) -> Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Commits,
    /// Files that are never committed.
    WorkingFiles,
    /// A run of the checks.
    Findings,
}

impl Gate {
    const fn new(id: &'static str, phase: Phase, judge: fn(&Facts) -> Verdict) -> Self {
        Self { id, phase, needs: Needs::Commits, judge }
    }

    const fn on_working_files(self) -> Self {
        Self { needs: Needs::WorkingFiles, ..self }
    }

    const fn on_findings(self) -> Self {
        Self { needs: Needs::Findings, ..self }
    }
}

/// The verdict of a gate that needs findings, while there are none.
fn not_yet(facts: &Facts) -> Verdict {
    let is_observed = |check: &Check| check.state == CheckState::Observed;
    if facts.checks.is_empty() || !facts.checks.iter().all(is_observed) {
        return Verdict::skip("comes once the checks pass");
    }
    let validate = Step::Validate(facts.id.clone());
    Verdict::pending("the tests have not been judged", format_args!("run `{validate}`"))
}

/// The one amendment that asks for every test that was changed or lost, so that a person is asked once.
fn ask_for_tests(facts: &Facts) -> Next {
    /// From this many tests of one file on, the request names the file's class.
    const MANY: usize = 4;
    let changed = old_tests::unexcused(facts).map(|test| (&test.path, &test.name));
    let lost = tests_intact::unexcused(facts).map(|loss| (&loss.path, &loss.test));
    let mut by_file = IndexMap::<_, IndexMap<_, _>>::new();
    for (path, title) in changed.chain(lost) {
        let name = title.split_once("::").map_or(title.as_str(), |(_, name)| name);
        by_file.entry(path).or_default().entry(syntax::key(name)).or_insert(title);
    }
    let names = by_file.into_iter().flat_map(|(path, tests)| {
        if tests.len() < MANY {
            return tests.into_values().cloned().collect();
        }
        let file = path.rsplit('/').next().unwrap_or(path);
        vec![file.trim_end_matches(".php").to_owned()]
    });
    let first = "make the old tests pass again, and restore the lost ones; ask for this only if they must change";
    facts.amendment(Ask::ChangedTests(names.collect())).after(first)
}
