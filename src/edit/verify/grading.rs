//! Grading the answer sheet. No grade says what the right answer is.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use serde::Serialize;

use super::Grade;
use super::contents::{Contents, Row};
use crate::base::project::Project;
use crate::base::{store, text};
use crate::edit::bundle::{Bundle, EVIDENCE};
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

pub(super) fn probes(contents: &Contents) -> Vec<GradedProbe> {
    let grade = |probe: &Row| {
        let given = words(&entries(&contents.answers.probe_answers, probe));
        let accepted = contents.key.probes.get(&probe.id).map_or(&[][..], |s| &s.accepted_answers);
        let status = if given.is_empty() || accepted.is_empty() {
            Grade::Missing
        } else {
            Grade::passed_if(accepted.chunks(1).any(|answer| words(answer) == given))
        };
        GradedProbe { id: probe.id.clone(), status, given }
    };
    contents.plan.knowledge_probes.iter().map(grade).collect()
}

/// Each reference must exist, and one must bear on its item. What that file says is not judged.
pub(super) fn checklist(
    project: &Project,
    bundle: &Bundle,
    contents: &Contents,
    changed_files: &[String],
    files_of: impl Fn(&str) -> Vec<String>,
) -> Vec<GradedItem> {
    let plan = &contents.plan;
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
        let path = without_lines(reference);
        known.contains(reference) || homes.iter().any(|home| lies_at_home(&home.join(path)))
    };
    let map_root = Utf8Path::new(contents.map.as_ref().map_or(".", |map| &map.map_root));
    let real = |path: &Utf8Path| project.root.join(path).canonicalize_utf8().ok();
    let grade = |item: &Row| {
        let given = entries(&contents.answers.checklist_evidence, item);
        let unknown: Vec<_> = given.iter().filter(|reference| !exists(reference)).collect();
        let mut own_files = files_of(item.provenance.symbol_id.as_ref().unwrap_or(&plan.target));
        // That a test passes, or that a blind spot was read, cannot be seen in the target's file.
        if item.id.starts_with("check:verification:") || item.id.starts_with("check:blind-spot:") {
            own_files.clear();
        }
        own_files.splice(
            0..0,
            item.provenance.source_ref.as_deref().map(|it| without_lines(it).to_owned()),
        );
        let own_files = text::tidy_list(own_files);
        let bears = |reference: &String| {
            let path = Utf8Path::new(without_lines(reference));
            let is_named = |file: &String| {
                path == file || real(path).is_some_and(|it| real(&map_root.join(file)) == Some(it))
            };
            let note = kept_note(project, bundle, path).unwrap_or_default();
            let is_noted =
                |file: &String| Utf8Path::new(file).file_stem().is_some_and(|it| note.contains(it));
            item.evidence_ids.contains(reference)
                || own_files.iter().any(|it| is_named(it) || is_noted(it))
        };
        let (status, detail) = if given.is_empty() {
            (Grade::Missing, "no evidence is given".into())
        } else if !unknown.is_empty() {
            let unknown = text::some_of(&unknown, 5);
            (
                Grade::Failed,
                format!("no evidence id, and no file in the project or bundle: {unknown}"),
            )
        } else if given.iter().any(bears) {
            (Grade::Passed, text::count(given.len(), "reference"))
        } else {
            let wanted = own_files.first().or(item.evidence_ids.first()).map_or("", String::as_str);
            (
                Grade::Failed,
                format!(
                    "{} does not bear on this item, which is about {wanted}",
                    text::some_of(&given, 5)
                ),
            )
        };
        let (id, verifier) = (item.id.clone(), item.verifier.clone());
        GradedItem { id, verifier, required: item.is_required(), status, detail }
    };
    plan.checklist.iter().map(grade).collect()
}

/// The text of a log or note in the bundle's `evidence/`. Its other files name every item.
fn kept_note(project: &Project, bundle: &Bundle, path: &Utf8Path) -> Option<String> {
    let folder = bundle.path(EVIDENCE).canonicalize_utf8().ok()?;
    let mut files = [&bundle.folder, &project.root]
        .into_iter()
        .filter_map(|home| home.join(path).canonicalize_utf8().ok());
    store::read_text(&files.find(|file| file.starts_with(&folder))?).ok()?
}

/// `path:12` and `path:12-20` without their lines.
fn without_lines(reference: &str) -> &str {
    let is_lines = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    reference
        .rsplit_once(':')
        .filter(|(_, lines)| is_lines(lines))
        .map_or(reference, |(path, _)| path)
}

fn entries(slots: &BTreeMap<String, Slot>, row: &Row) -> Vec<String> {
    slots.get(&row.id).map(Slot::entries).unwrap_or_default()
}

fn words(entries: &[String]) -> BTreeSet<String> {
    let words =
        entries.iter().flat_map(|entry| entry.split(|c: char| c == ',' || c.is_whitespace()));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}
