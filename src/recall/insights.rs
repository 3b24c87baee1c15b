//! What earlier tasks said about the selected rules.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::learn::{Outcome, RunResult, Summary, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Counts {
    #[serde(rename = "selected_count")]
    pub(super) selected: usize,
    #[serde(rename = "helpful_count")]
    pub(super) helpful: usize,
    #[serde(rename = "irrelevant_count")]
    pub(super) irrelevant: usize,
    #[serde(rename = "harmful_count")]
    pub(super) harmful: usize,
    #[serde(rename = "violation_detected_count")]
    pub(super) violations: usize,
}

#[derive(Debug, Default)]
pub(super) struct PastOutcomes {
    pub(super) counts: BTreeMap<String, Counts>,
    pub(super) warnings: Vec<String>,
}

impl PastOutcomes {
    pub(super) fn gather(selection: &Selection, outcomes: &[Outcome]) -> Self {
        let guidance = selection.guidance.iter().map(|item| &item.proposal.id);
        let constraints = selection.constraints.iter().flat_map(|c| [&c.id, &c.source_proposal]);
        let counts = guidance.chain(constraints).map(|id| (id.clone(), Counts::default()));
        let mut insights = Self { counts: counts.collect(), warnings: Vec::new() };
        for outcome in outcomes {
            match outcome {
                Outcome::Event(event) => {
                    let comment = event.comment.as_deref().unwrap_or_default();
                    insights.count(&event.guidance_id, |counts| counts.selected += 1);
                    insights.judge(&event.guidance_id, event.outcome, &event.task_id, comment);
                }
                Outcome::Summary(summary) => insights.add_summary(summary),
            }
        }
        insights
    }

    fn add_summary(&mut self, summary: &Summary) {
        let selected = BTreeSet::from_iter(summary.selected());
        for id in &selected {
            self.count(id, |counts| counts.selected += 1);
        }
        for (verdict, ids) in [
            (Verdict::Helpful, &summary.helpful),
            (Verdict::Irrelevant, &summary.irrelevant),
            (Verdict::Harmful, &summary.harmful),
        ] {
            for id in ids {
                self.judge(id, verdict, &summary.task_id, &summary.comment);
            }
        }
        if summary.result == RunResult::ViolationDetected {
            let mut involved = selected;
            involved.extend(summary.guidance_used.iter().chain(&summary.constraints_used));
            for id in involved {
                self.count(id, |counts| counts.violations += 1);
            }
        }
    }

    fn judge(&mut self, id: &str, verdict: Verdict, task: &str, comment: &str) {
        let Some(counts) = self.counts.get_mut(id) else { return };
        match verdict {
            Verdict::Helpful => counts.helpful += 1,
            Verdict::Irrelevant => counts.irrelevant += 1,
            Verdict::Harmful => {
                counts.harmful += 1;
                let colon = if comment.is_empty() { "" } else { ": " };
                self.warnings.push(format!("{id} was HARMFUL in {task}{colon}{comment}"));
            }
            Verdict::NotUsed | Verdict::Unknown => {}
        }
    }

    fn count(&mut self, id: &str, add: impl FnOnce(&mut Counts)) {
        if let Some(counts) = self.counts.get_mut(id) {
            add(counts);
        }
    }
}
