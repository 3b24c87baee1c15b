//! The gates, a file each. One that is listed here is judged everywhere, CI included.

mod change;
mod edit_verification;
mod learning_decision;
mod recall;
mod recall_outcomes;
mod review;
mod scope;
mod tests_intact;
mod validation;
mod verify;
mod work_brief;

use super::{Facts, Phase, Verdict};

pub(crate) const WORK_BRIEF: &str = work_brief::GATE.id;
pub(crate) const VALIDATION: &str = validation::GATE.id;
pub(crate) const LEARNING_DECISION: &str = learning_decision::GATE.id;
pub(crate) const EDIT_VERIFICATION: &str = edit_verification::GATE.id;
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
];

pub(super) struct Gate {
    /// Stored in receipts and waivers, so it never changes.
    pub(super) id: &'static str,
    pub(super) phase: Phase,
    /// Its facts are never committed, so for commits the receipt's word stands.
    pub(super) needs_working_files: bool,
    pub(super) judge: fn(&Facts) -> Verdict,
}

impl Gate {
    const fn new(id: &'static str, phase: Phase, judge: fn(&Facts) -> Verdict) -> Self {
        Self { id, phase, needs_working_files: false, judge }
    }

    const fn on_working_files(self) -> Self {
        Self { needs_working_files: true, ..self }
    }
}
