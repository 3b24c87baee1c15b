//! `recall-log.draft.json`: the form in which an agent says what each rule did for the task.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Meta;
use crate::base::clock::Time;
use crate::base::json::or_default;
use crate::learn::{Evaluated, Rules, Summary, Tier, VERSION, Verdict};

pub(crate) const DRAFT_FILE: &str = "recall-log.draft.json";

#[derive(Debug, Deserialize)]
pub(super) struct Draft {
    pub(super) compilation_id: String,
    pub(super) task_id: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) task_files: Vec<String>,
    pub(super) evaluated_guidance: Vec<Evaluated>,
    pub(super) guidance_outcomes: Vec<Row>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub(super) guidance_id: String,
    guidance_type: Tier,
    selected: bool,
    pub(super) applied: bool,
    pub(super) outcome: Verdict,
    pub(super) comment: Option<String>,
}

impl Draft {
    /// With one undecided row for each selected rule.
    pub(super) fn of(meta: &Meta) -> Self {
        let row = |item: &Evaluated| Row {
            guidance_id: item.guidance_id.clone(),
            guidance_type: item.guidance_type,
            selected: true,
            applied: false,
            outcome: Verdict::Unknown,
            comment: None,
        };
        let selected = meta.evaluated_guidance.iter().filter(|item| item.selected);
        Self {
            compilation_id: meta.compilation_id.clone(),
            task_id: meta.task_id.clone(),
            task_files: meta.task_files.clone(),
            evaluated_guidance: meta.evaluated_guidance.clone(),
            guidance_outcomes: selected.map(row).collect(),
        }
    }

    /// Fails unless it agrees with itself and with the rules as they are now.
    pub(super) fn check(&self, rules: &Rules) -> Result<()> {
        let blank = self.compilation_id.trim().is_empty() || self.task_id.trim().is_empty();
        ensure!(!blank, "`compilation_id` or `task_id` is blank");
        let guidance = rules.guidance.iter().map(|item| (&item.proposal.id, item.tier));
        let constraints = rules.constraints.iter().map(|item| (&item.id, Tier::Constraint));
        let tiers: HashMap<_, _> = guidance.chain(constraints).collect();

        let (mut seen, mut owed) = (HashSet::new(), HashMap::new());
        for item @ Evaluated { guidance_id: id, guidance_type: tier, .. } in
            &self.evaluated_guidance
        {
            ensure!(seen.insert(id), "{id} is evaluated twice");
            let Some(current) = tiers.get(id) else { bail!("{id} is no current rule") };
            ensure!(current == tier, "{id} is of type {current}, not {tier}");
            if item.selected {
                let sound = item.eligible && item.selection_reason.is_some();
                ensure!(sound, "{id} is selected, but not eligible or with no `selection_reason`");
                owed.insert(id, tier);
            } else {
                ensure!(item.exclusion_reason.is_some(), "{id} has no `exclusion_reason`");
            }
        }
        for Row { guidance_id: id, guidance_type, selected, .. } in &self.guidance_outcomes {
            let Some(tier) = owed.remove(id) else {
                bail!("{id} has an outcome too many: each selected rule has one, and no other has");
            };
            let agrees = *selected && guidance_type == tier;
            ensure!(agrees, "the outcome of {id} must say `selected: true` and the type {tier}");
        }
        match owed.keys().min() {
            Some(id) => bail!("{id} was selected, but has no outcome"),
            None => Ok(()),
        }
    }
}

/// Fails unless a draft of the older form names known rules and sorts each selected one.
pub(super) fn check_summary(summary: &Summary, rules: &Rules) -> Result<()> {
    ensure!(!summary.task_id.trim().is_empty(), "`task_id` is missing");
    let selected = summary.selected();
    let judged: Vec<_> =
        summary.helpful.iter().chain(&summary.irrelevant).chain(&summary.harmful).collect();
    let lists = [&summary.guidance_used, &summary.constraints_used, &summary.applied_proposals];
    let listed = lists.into_iter().chain(&summary.applied).flatten();
    let known = rules.known_ids();
    if let Some(id) = listed.chain(selected.iter().copied()).find(|id| !known.contains(*id)) {
        bail!("{id} is no known rule");
    }
    if let Some(id) = judged.iter().find(|id| !selected.contains(id)) {
        bail!("{id} has a verdict, but was not selected");
    }
    for id in &selected {
        let verdicts = judged.iter().filter(|other| *other == id).count();
        ensure!(
            verdicts == 1,
            "{id} must be in exactly one of `helpful`, `irrelevant` and `harmful`"
        );
    }
    Ok(())
}

/// The file's content. The fields of the older form are there for tools that still read them.
pub(super) fn blank(meta: &Meta, now: &Time) -> impl Serialize {
    let constraints = &meta.selected_constraints;
    let sources =
        meta.selected_guidance.iter().chain(constraints.iter().map(|c| &c.source_proposal));
    json!({
        "schema_version": VERSION,
        "id": format!("outcome.{}.000", now.date()),
        "compilation_id": meta.compilation_id,
        "task_id": meta.task_id,
        "task_files": meta.task_files,
        "task_targets": meta.task_targets,
        "session": "sess_placeholder",
        "created_at": now,
        "guidance_used": meta.selected_guidance,
        "constraints_used": constraints.iter().map(|c| &c.id).collect::<Vec<_>>(),
        "applied_proposals": crate::base::text::tidy_list(sources),
        "selected": meta.selected_ids().collect::<Vec<_>>(),
        "evaluated_guidance": meta.evaluated_guidance,
        "guidance_outcomes": Draft::of(meta).guidance_outcomes,
        "applied": [],
        "helpful": [],
        "irrelevant": [],
        "harmful": [],
        "result": "successful",
        "comment": "Fill in guidance_outcomes: helpful, irrelevant, harmful, not_used or unknown.",
    })
}
