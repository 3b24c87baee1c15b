//! How often each rule was selected, and what came of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::learn::logs::History;
use crate::learn::{Tier, Verdict};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Counters {
    pub(super) eligible: usize,
    pub(super) selected: usize,
    pub(super) applied: usize,
    pub(super) helpful: usize,
    pub(super) irrelevant: usize,
    pub(super) harmful: usize,
    pub(super) not_used: usize,
    pub(super) unknown: usize,
    pub(super) tasks: usize,
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            eligible,
            selected,
            applied,
            helpful,
            irrelevant,
            harmful,
            not_used,
            unknown,
            tasks,
        } = self;
        write!(
            f,
            "eligible={eligible} selected={selected} applied={applied} helpful={helpful} \
             irrelevant={irrelevant} harmful={harmful} not_used={not_used} unknown={unknown} tasks={tasks}"
        )
    }
}

#[derive(Debug)]
pub(in crate::learn) struct Usage<'a> {
    pub(super) tier: Tier,
    pub(in crate::learn) counters: Counters,
    pub(super) tasks: BTreeSet<&'a str>,
    /// The ids of the events that were counted.
    pub(super) events: Vec<&'a str>,
}

impl<'a> Usage<'a> {
    /// By the id of each rule that has a selection event.
    pub(in crate::learn) fn of_each(history: &'a History) -> BTreeMap<&'a str, Self> {
        let mut all = BTreeMap::new();
        for (event, selection) in &history.selections {
            let usage = all.entry(event.guidance_id.as_str()).or_insert_with(|| Self {
                tier: selection.guidance_type,
                counters: Counters::default(),
                tasks: BTreeSet::new(),
                events: Vec::new(),
            });
            if selection.eligible {
                usage.counters.eligible += 1;
                usage.events.push(&event.id);
            }
            if selection.selected {
                usage.counters.selected += 1;
                usage.tasks.insert(&event.task_id);
            }
        }
        for (event, outcome) in &history.outcomes {
            let Some(Self { counters, tasks, events, .. }) =
                all.get_mut(event.guidance_id.as_str())
            else {
                continue;
            };
            counters.applied += usize::from(outcome.applied);
            *match outcome.outcome {
                Verdict::Helpful => &mut counters.helpful,
                Verdict::Irrelevant => &mut counters.irrelevant,
                Verdict::Harmful => &mut counters.harmful,
                Verdict::NotUsed => &mut counters.not_used,
                Verdict::Unknown => &mut counters.unknown,
            } += 1;
            tasks.insert(&event.task_id);
            events.push(&event.id);
        }
        for usage in all.values_mut() {
            usage.counters.tasks = usage.tasks.len();
        }
        all
    }
}
