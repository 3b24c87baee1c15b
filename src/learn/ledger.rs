//! Every finding, proposal and log line of a root, read and checked.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use anyhow::Result;
use serde_json::Value;

use super::Root;
use super::check::{check_finding, check_proposal};
use super::fields::Faults;
use super::finding::{FindingStatus, Findings};
use super::logs::History;
use super::problems::{Place, Problems};
use super::proposal::{ProposalStatus, Proposals};
use super::record::{self, Records, Stored, View};
use crate::base::project::Project;

pub(super) struct Ledger {
    pub(super) findings: Findings,
    pub(super) proposals: Proposals,
    pub(super) history: History,
}

impl Ledger {
    /// Reads what can be read, and notes the rest.
    pub(super) fn read(view: &View, problems: &mut Problems) -> Self {
        let findings = Findings::read(view, problems);
        let proposals = Proposals::read(view, &findings, problems);
        let history = History::read(view, &proposals, problems);
        Self { findings, proposals, history }
    }

    /// Refuses a root with any fault.
    pub(super) fn valid(project: &Project, root: &Root) -> Result<Self> {
        without_faults(project, &View::of(root), Self::read)
    }
}

impl Findings {
    pub(super) fn read(view: &View, problems: &mut Problems) -> Self {
        let check = |raw: &Value, faults: &mut Faults| check_finding(view.root, raw, faults);
        load("finding", &FindingStatus::ALL, view, problems, check)
    }

    /// Refuses if any finding has a fault.
    pub(super) fn valid(project: &Project, root: &Root) -> Result<Self> {
        without_faults(project, &View::of(root), Self::read)
    }
}

impl Proposals {
    pub(super) fn read(view: &View, findings: &Findings, problems: &mut Problems) -> Self {
        let check =
            |raw: &Value, faults: &mut Faults| check_proposal(raw, findings.if_kept(), faults);
        let proposals = load("proposal", &ProposalStatus::ALL, view, problems, check);
        if !findings.has_folder && !proposals.by_id.is_empty() {
            let message = "does not exist, so the findings that proposals cite were not checked";
            problems.warn(Place::file(&view.root.path.join("findings")), message);
        }
        proposals
    }
}

pub(super) fn without_faults<T>(
    project: &Project,
    view: &View,
    read: fn(&View, &mut Problems) -> T,
) -> Result<T> {
    let mut problems = Problems::new(project);
    let read = read(view, &mut problems);
    problems.require_none("the learning root is not valid")?;
    Ok(read)
}

fn load<T>(
    kind: &'static str,
    statuses: &[impl Display],
    view: &View,
    problems: &mut Problems,
    check: impl Fn(&Value, &mut Faults) -> Option<T>,
) -> Records<T> {
    let (mut by_id, mut broken) = (BTreeMap::<String, Stored<T>>::new(), HashSet::new());
    let top = view.root.path.join(format!("{kind}s"));
    for status in statuses.iter().map(ToString::to_string) {
        let folder = top.join(&status);
        for path in problems.take(Place::file(&folder), view.files(&folder)).into_iter().flatten() {
            let stem = path.file_stem().unwrap_or_default().to_owned();
            let text = match view.text(&path).transpose() {
                None => continue,
                Some(Ok(text)) if text.trim().is_empty() => {
                    problems.warn(Place::file(&path), "is empty, and was skipped");
                    continue;
                }
                Some(text) => text,
            };
            let raw = text.and_then(|text| record::parse(&text, &path));
            let Some(raw) = problems.take(Place::file(&path), raw) else {
                broken.insert(stem);
                continue;
            };
            let place = Place::of(&path, None, &raw);
            if raw.get("status").is_some_and(|own| *own != status) {
                problems.fault(place, format!("lies in {status}/, but has another `status`"));
            }
            let id = place.id.map_or(stem, Into::into);
            let record = problems.check(place, |faults| check(&raw, faults));
            problems.look_for_secrets(place, &raw);
            if let Some(first) = by_id.get(&id) {
                let first = first.path.strip_prefix(&view.root.path).unwrap_or(&first.path);
                problems.fault(place, format!("has the same id as {first}"));
            } else if let Some(record) = record {
                by_id.insert(id, Stored { path, raw, record });
            } else {
                broken.insert(id);
            }
        }
    }
    Records { kind, has_folder: top.is_dir() || !by_id.is_empty(), by_id, broken }
}
