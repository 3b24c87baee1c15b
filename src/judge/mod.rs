//! The one judge: facts go in, and gates and a next step come out.
//!
//! [`work_tree`] and [`commits`] read the facts. [`judge`] and the gates read no file and run nothing.

pub(crate) mod briefing;
pub(crate) mod commits;
mod facts;
pub(crate) mod gates;
mod standing;
mod verdict;
pub(crate) mod work_tree;

use serde::Serialize;

pub(crate) use self::facts::{Facts, Review, Source};
use self::gates::{GATES, Gate, Needs};
pub(crate) use self::verdict::{Phase, Verdict};
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::record::Learning;
use crate::base::step::{Next, Step};
use crate::task::contract::{Closure, Waiver};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Assessment {
    pub(crate) task_id: TaskId,
    /// The task is done, or no gate fails.
    pub(crate) ok: bool,
    pub(crate) gates: Vec<Judged>,
    pub(crate) next: Option<Next>,
}

/// One gate's verdict.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Judged {
    pub(crate) id: String,
    #[serde(skip)]
    pub(crate) phase: Phase,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Every gate on the facts as they are now.
pub(crate) fn judge(facts: &Facts) -> Assessment {
    let gates: Vec<_> = GATES.iter().map(|gate| judge_one(gate, facts)).collect();
    let (ok, next) = (!gates.iter().any(Judged::fails), Some(next_step(facts, &gates)));
    Assessment { task_id: facts.id.clone(), ok, gates, next }
}

/// What `status`, `report` and the stop hook show: a closed task as it closed, an open one as it is.
pub(crate) fn assess(facts: &Facts) -> Assessment {
    let settled = |ok, gates| Assessment { task_id: facts.id.clone(), ok, gates, next: None };
    let shown = |id: &str, verdict| Judged { id: id.into(), phase: Phase::Records, verdict };
    match (facts.standing_receipt(), facts.local.closed_as) {
        (Some(receipt), _) => {
            let recorded = receipt.gates.iter().map(|gate| shown(&gate.id, Verdict::from(gate)));
            let mut assessment = settled(true, recorded.collect());
            receipt.waiver.iter().for_each(|waiver| assessment.waive(waiver));
            assessment
        }
        (None, Some(closure)) => {
            let verdict =
                Verdict::skip(format!("the task was closed as {closure}, with no receipt"));
            let gates = GATES.iter().map(|gate| shown(gate.id, verdict.clone()));
            settled(closure == Closure::Done, gates.collect())
        }
        (None, None) => judge(facts),
    }
}

fn judge_one(gate: &Gate, facts: &Facts) -> Judged {
    let is_at_hand = match gate.needs {
        Needs::Commits => true,
        Needs::WorkingFiles => facts.source == Source::WorkTree,
        Needs::Findings => facts.source != Source::Receipts,
    };
    let verdict = if is_at_hand {
        (gate.judge)(facts)
    } else {
        let mut recorded = facts.receipt.iter().flat_map(|receipt| &receipt.gates);
        let recorded = recorded.find(|result| result.id == gate.id);
        recorded.map_or_else(|| Verdict::skip("the receipt does not record it"), Verdict::from)
    };
    Judged { id: gate.id.into(), phase: gate.phase, verdict }
}

/// The way on that the earliest failing gate names. Where none names one, that is `finish`.
fn next_step(facts: &Facts, gates: &[Judged]) -> Next {
    if facts.block.is_some() && facts.approval.holds() {
        return Next::human(Step::Show(facts.id.clone()));
    }
    let mut failed: Vec<_> = gates.iter().filter(|gate| gate.fails()).collect();
    failed.order_by_key(|gate| gate.phase);
    if let Some(next) = failed.iter().find_map(|gate| gate.verdict.next.clone()) {
        return next;
    }
    let mut answers = facts.local.answers.clone();
    if failed.iter().any(|gate| gate.id == gates::LEARNING_DECISION) {
        answers.learning = Some(Learning::Nothing);
    }
    let owed = facts.local.owed_outcomes.iter();
    answers.outcomes.extend(owed.map(|rule| format!("{rule}=unknown")));
    let first = failed.iter().find_map(|gate| gate.verdict.work.clone());
    Next { first, ..Next::agent(Step::Finish(facts.id.clone(), answers)) }
}

impl Assessment {
    pub(crate) fn failed(&self) -> impl Iterator<Item = &Judged> {
        self.gates.iter().filter(|gate| gate.fails())
    }

    pub(crate) fn fails(&self, id: &str) -> bool {
        self.failed().any(|gate| gate.id == id)
    }

    /// Shows each failure that `waiver` covers as a warning.
    pub(crate) fn waive(&mut self, waiver: &Waiver) {
        for gate in self.gates.iter_mut().filter(|gate| gate.fails() && waiver.covers(&gate.id)) {
            gate.verdict.waive(&waiver.accepted_by);
        }
        self.ok = self.failed().count() == 0;
    }
}

impl Judged {
    pub(crate) fn fails(&self) -> bool {
        self.verdict.status == Severity::Fail
    }
}
