//! Grading the answer sheet. No grade says what the right answer is.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use serde::Serialize;

use super::Grade;
use super::papers::{Papers, Row};
use crate::base::project::Project;
use crate::base::text;
use crate::edit::bundle::Bundle;
use crate::edit::sheet::Slot;

#[derive(Debug, Serialize)]
pub(crate) struct GradedProbe {
    pub(crate) id: String,
    pub(crate) status: Grade,
    given: BTreeSet<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct GradedItem {
    pub(crate) id: String,
    verifier: String,
    pub(crate) required: bool,
    pub(crate) status: Grade,
    pub(crate) detail: String,
}

pub(super) fn probes(papers: &Papers) -> Vec<GradedProbe> {
    let grade = |probe: &Row| {
        let given = words(&entries(&papers.answers.probe_answers, probe));
        let accepted = papers.key.probes.get(&probe.id).map_or(&[][..], |s| &s.accepted_answers);
        let status = if given.is_empty() || accepted.is_empty() {
            Grade::Missing
        } else {
            Grade::passed_if(accepted.chunks(1).any(|answer| words(answer) == given))
        };
        GradedProbe { id: probe.id.clone(), status, given }
    };
    papers.plan.knowledge_probes.iter().map(grade).collect()
}

/// Only that each reference exists is judged, not what it shows.
pub(super) fn checklist(
    project: &Project,
    bundle: &Bundle,
    papers: &Papers,
    changed_files: &[String],
) -> Vec<GradedItem> {
    let plan = &papers.plan;
    let rows = [&plan.knowledge_probes, &plan.omitted_probe_candidates, &plan.checklist];
    let ids = rows.into_iter().flatten().flat_map(|row| &row.evidence_ids);
    let known: BTreeSet<_> = ids.chain(changed_files).collect();
    let homes = [&project.root, &bundle.folder].map(|home| home.canonicalize_utf8().ok());
    let homes: Vec<_> = homes.into_iter().flatten().collect();
    let lies_at_home = |path: &Utf8Path| {
        let real = path.canonicalize_utf8();
        real.is_ok_and(|real| real.is_file() && homes.iter().any(|home| real.starts_with(home)))
    };
    let exists = |reference: &String| {
        known.contains(reference) || homes.iter().any(|home| lies_at_home(&home.join(reference)))
    };
    let grade = |item: &Row| {
        let given = entries(&papers.answers.checklist_evidence, item);
        let unknown: Vec<_> = given.iter().filter(|reference| !exists(reference)).collect();
        let (status, detail) = if given.is_empty() {
            (Grade::Missing, "no evidence is given".into())
        } else if unknown.is_empty() {
            (Grade::Passed, text::count(given.len(), "reference"))
        } else {
            let unknown = text::some_of(&unknown, 5);
            (
                Grade::Failed,
                format!("no evidence id, and no file in the project or bundle: {unknown}"),
            )
        };
        let (id, verifier) = (item.id.clone(), item.verifier.clone());
        GradedItem { id, verifier, required: item.is_required(), status, detail }
    };
    plan.checklist.iter().map(grade).collect()
}

fn entries(slots: &BTreeMap<String, Slot>, row: &Row) -> Vec<String> {
    slots.get(&row.id).map(Slot::entries).unwrap_or_default()
}

fn words(entries: &[String]) -> BTreeSet<String> {
    let words =
        entries.iter().flat_map(|entry| entry.split(|c: char| c == ',' || c.is_whitespace()));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}
