//! What the history says should become of each rule. It proposes; a person decides.

mod candidates;
mod conflicts;
mod decision;
mod thresholds;
mod usage;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::candidates::WrittenCandidates;
pub(super) use self::candidates::{Suppressions, write_candidates};
pub(super) use self::conflicts::contradictions;
pub(crate) use self::decision::DecisionReport;
pub(super) use self::decision::{Decision, SHOWN_IDS};
pub(super) use self::thresholds::decisions;
pub(crate) use self::usage::Counters;
pub(super) use self::usage::Usage;
use super::Root;
use super::editor::Editor;
use super::ledger::Ledger;
use crate::base::order::Order;
use crate::base::project::Project;

#[derive(Debug, Serialize)]
pub(crate) struct Evaluation {
    /// Outcome lines of the older form, which do not count.
    pub(crate) legacy_outcomes: usize,
    pub(crate) counters: BTreeMap<String, Counters>,
    /// By guidance id. A rule that has none needs no action.
    pub(crate) decisions: Vec<DecisionReport>,
    pub(crate) candidates: WrittenCandidates,
}

/// Applies the thresholds to every rule that was ever evaluated for a task.
pub(crate) fn evaluate(project: &Project, root: &Root, write: bool) -> Result<Evaluation> {
    let editor = write.then(|| Editor::begin(project, root)).transpose()?;
    let ledger = Ledger::valid(project, root)?;
    let usage = Usage::of_each(&ledger.history);
    let mut decisions = decisions(&ledger, &usage);
    decisions.order_by(|a, b| a.guidance_id.cmp(&b.guidance_id));
    let mut candidates = WrittenCandidates::default();
    if let Some(mut editor) = editor {
        let suppressions = Suppressions::of(&ledger.proposals);
        let open = decisions.iter().filter(|decision| !suppressions.cover(decision));
        candidates = write_candidates(&mut editor, &ledger.findings, open)?;
        editor.transaction.commit()?;
    }
    Ok(Evaluation {
        legacy_outcomes: ledger.history.summaries.len(),
        counters: usage.iter().map(|(&id, usage)| (id.to_owned(), usage.counters)).collect(),
        decisions: decisions.iter().map(Decision::report).collect(),
        candidates,
    })
}
