//! `validation-plan.md`: what must be run before the task is done.

use std::collections::BTreeSet;

use super::Task;
use super::page::Document;
use super::reach::Reach;
use super::selection::Selection;
use super::verification::Plan;
use crate::base::markdown::{code, fenced};
use crate::base::order;
use crate::base::text::{one_line, tidy_list};

pub(super) fn render(
    task: &Task,
    selection: &Selection,
    reach: &Reach,
    verification: Option<&Plan>,
) -> String {
    let mut page = Document::default();
    page.add(format!("# Validation plan for {}", one_line(&task.id)));
    let mut has_work = !task.validation.is_empty();
    if has_work {
        page.add("## Required by the brief");
    }
    for command in &task.validation {
        page.add(fenced("bash", command));
    }

    let by_engine =
        order::groups(selection.constraints.iter().map(|manifest| (manifest.engine, manifest)));
    let mut set_aside = Vec::new();
    for (engine, manifests) in by_engine {
        let rules = tidy_list(manifests.iter().map(|manifest| code(&manifest.rule_identifier)));
        page.add(format!("## Hard constraints: {engine}"));
        page.add(format!("Rules: {}", rules.join(", ")));
        for command in tidy_list(manifests.iter().flat_map(|m| &m.validation_commands)) {
            if reach.sets_aside(&command) {
                set_aside.push(code(&command));
            } else {
                has_work = true;
                page.add(fenced("bash", &command));
            }
        }
    }
    if !set_aside.is_empty() {
        page.add("## Set aside")
            .add("Not required: these check only PHP files that this task cannot touch.");
        page.list(tidy_list(set_aside));
    }

    for proposal in selection.guidance.iter().map(|item| &item.proposal) {
        let checks = tidy_list(proposal.validation());
        if !checks.is_empty() {
            has_work = true;
            page.add(format!("## Suggested by {}", one_line(&proposal.id))).list(checks);
        }
    }
    if !has_work {
        page.add("Neither the brief nor any selected rule names a check to run.");
    }
    let sources: BTreeSet<_> = selection.constraints.iter().map(|m| &m.source_proposal).collect();
    if !sources.is_empty() {
        page.add("## Where the constraints come from").list(sources);
    }
    if let Some(plan) = verification {
        plan.add_obligations(&mut page);
    }
    page.finish()
}
