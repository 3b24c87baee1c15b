//! Every finding and proposal of a root, read and checked.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::check::{History, Place, Problems, check_finding, check_proposal};
use super::finding::{Finding, FindingStatus};
use super::proposal::ProposalStatus;
use super::record::{Stored, files_under};
use super::{Proposal, Root};
use crate::base::error::refuse;
use crate::base::json::{self, Unknown};
use crate::base::project::Project;
use crate::base::store::{self, Transaction};
use crate::base::text;

pub(super) const INVALID_ROOT: &str = "the learning root is not valid";

pub(super) type Findings = Shelf<Finding>;
pub(super) type Proposals = Shelf<Proposal>;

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
        let mut problems = Problems::new(project);
        let ledger = Self::read(&View::of(root), &mut problems);
        problems.require_none(INVALID_ROOT)?;
        Ok(ledger)
    }
}

/// A root's files as they are, or as they will be once a transaction is committed.
pub(super) struct View<'a> {
    pub(super) root: &'a Root,
    /// With the records that it writes.
    pub(super) pending: Option<(&'a Transaction, &'a [Utf8PathBuf])>,
}

impl<'a> View<'a> {
    pub(super) fn of(root: &'a Root) -> Self {
        Self { root, pending: None }
    }

    pub(super) fn text(&self, path: &Utf8Path) -> Result<Option<String>> {
        match self.pending {
            Some((transaction, _)) => Ok(transaction.read(path)?.map(|bytes| text::decode(&bytes))),
            None => store::read_text(path),
        }
    }

    fn files(&self, folder: &Utf8Path) -> Result<BTreeSet<Utf8PathBuf>> {
        let written = self.pending.into_iter().flat_map(|(_, written)| written);
        let written = written.filter(|path| path.starts_with(folder)).cloned();
        Ok(files_under(folder)?.into_iter().chain(written).collect())
    }
}

/// The records of one kind, in the order of their ids.
pub(super) struct Shelf<T> {
    kind: &'static str,
    records: Vec<Stored<T>>,
    by_id: HashMap<String, usize>,
    /// The ids and file stems of the records that could not be read.
    broken: HashSet<String>,
    /// Whether the root has their folder at all.
    is_kept: bool,
}

impl Findings {
    pub(super) fn read(view: &View, problems: &mut Problems) -> Self {
        let folders = FindingStatus::ALL.map(|status| status.to_string());
        Self::load("finding", &folders, view, problems, |record| check_finding(view.root, record))
    }

    /// `None` for a root that has only the rules, as one that is shared between projects may.
    pub(super) fn if_kept(&self) -> Option<&Self> {
        self.is_kept.then_some(self)
    }

    /// Refuses if any finding has a fault.
    pub(super) fn valid(project: &Project, root: &Root) -> Result<Self> {
        let mut problems = Problems::new(project);
        let findings = Self::read(&View::of(root), &mut problems);
        problems.require_none(INVALID_ROOT)?;
        Ok(findings)
    }
}

impl Proposals {
    pub(super) fn read(view: &View, findings: &Findings, problems: &mut Problems) -> Self {
        let folders = ProposalStatus::ALL.map(|status| status.to_string());
        let check = |record: &Value| check_proposal(record, findings.if_kept());
        let proposals = Self::load("proposal", &folders, view, problems, check);
        if !findings.is_kept && !proposals.records.is_empty() {
            let message = "does not exist, so the findings that proposals cite were not checked";
            problems.warn(Place::file(&view.root.path.join("findings")), message);
        }
        proposals
    }
}

impl<T: DeserializeOwned> Shelf<T> {
    pub(super) fn iter(&self) -> std::slice::Iter<'_, Stored<T>> {
        self.records.iter()
    }

    pub(super) fn get(&self, id: &str) -> Option<&Stored<T>> {
        self.records.get(*self.by_id.get(id)?)
    }

    /// Whether the id is taken, if only by a record that cannot be read.
    pub(super) fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id) || self.broken.contains(id)
    }

    /// The record that a person means by an id, a file name or a path.
    pub(super) fn find(&self, typed: &str) -> Result<&Stored<T>> {
        let (kind, name) = (self.kind, Utf8Path::new(typed).file_name().unwrap_or(typed));
        let id = name.strip_suffix(".json").unwrap_or(name);
        match self.get(id).or_else(|| self.iter().find(|item| item.path.file_stem() == Some(id))) {
            Some(record) => Ok(record),
            None if self.has(id) => {
                refuse!(Damaged, "the {kind} {id} cannot be read"; "`agent-loop learn validate` says what is wrong with it")
            }
            None => {
                refuse!(NotFound, "there is no {kind} {id}"; "`agent-loop learn list --all` shows every id")
            }
        }
    }

    fn load(
        kind: &'static str,
        statuses: &[String],
        view: &View,
        problems: &mut Problems,
        check: impl Fn(&Value) -> Vec<String>,
    ) -> Self {
        let mut records = std::collections::BTreeMap::<String, Stored<T>>::new();
        let mut broken = HashSet::new();
        for status in statuses {
            let folder = view.root.path.join(format!("{kind}s/{status}"));
            for path in
                problems.take(Place::file(&folder), view.files(&folder)).into_iter().flatten()
            {
                let stem = path.file_stem().unwrap_or_default().to_owned();
                let raw = match problems.take(Place::file(&path), view.text(&path)) {
                    Some(None) => continue,
                    Some(Some(text)) if text.trim().is_empty() => {
                        problems.warn(Place::file(&path), "is empty, and was skipped");
                        continue;
                    }
                    text => text
                        .flatten()
                        .and_then(|text| problems.take(Place::file(&path), parse(&text, &path))),
                };
                let Some(raw) = raw else {
                    broken.insert(stem);
                    continue;
                };
                let place = Place::of(&path, None, &raw);
                if raw.get("status").is_some_and(|own| own != status) {
                    problems.fault(place, format!("lies in {status}/, but has another `status`"));
                }
                let id = place.id.map_or(stem, Into::into);
                let record = judge(place, &raw, check(&raw), problems);
                if let Some(first) = records.get(&id) {
                    let first = first.path.strip_prefix(&view.root.path).unwrap_or(&first.path);
                    problems.fault(place, format!("has the same id as {first}"));
                } else if let Some(record) = record {
                    records.insert(id, Stored { path, raw, record });
                } else {
                    broken.insert(id);
                }
            }
        }
        let is_kept = view.root.path.join(format!("{kind}s")).is_dir();
        let by_id = records.keys().cloned().zip(0..).collect();
        Self { kind, records: records.into_values().collect(), by_id, broken, is_kept }
    }
}

pub(super) fn parse(text: &str, path: &Utf8Path) -> Result<Value> {
    json::parse::<Unknown>(text, path.as_str()).map(Value::Object)
}

/// Notes the record's `breaches` and credentials, and gives its typed form if it has one.
pub(super) fn judge<T: DeserializeOwned>(
    place: Place,
    raw: &Value,
    breaches: Vec<String>,
    problems: &mut Problems,
) -> Option<T> {
    let typed = T::deserialize(raw);
    if let (Err(error), true) = (&typed, breaches.is_empty()) {
        problems.fault(place, format!("has unexpected content: {error}"));
    }
    problems.add_faults(place, breaches);
    problems.look_for_secrets(place, raw);
    typed.ok()
}
