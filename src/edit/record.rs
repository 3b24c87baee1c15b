//! What is remembered of a task's bundle outside it, so that no change within goes unnoticed.
//!
//! The record of a task with a brief lies beside its contract, where git sees it.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::bundle::{Bundle, Seal, hash};
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::json;
use crate::base::project::{Approvals, Project};
use crate::base::record::version_one;
use crate::base::step::Step;
use crate::base::store::{self, IGNORE_ALL, Transaction};
use crate::task::{Observer, Task, Work};

#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Record {
    schema_version: String,
    /// `None` once it has been discarded.
    pub(super) bundle: Option<Prepared>,
    /// Oldest first.
    #[serde(default)]
    pub(super) discarded: Vec<Discarded>,
    #[serde(flatten)]
    unknown: json::Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Prepared {
    /// The target's id.
    pub(super) target: String,
    pub(super) seal: Seal,
    /// The hash of the task's receipt when the edit was prepared. If it differs now, the task has
    /// been closed since.
    receipt_sha256: Option<String>,
    pub(super) verdict: Option<VerdictInputs>,
}

/// The hashes of a verdict, and of the answers and the code that it judged.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct VerdictInputs {
    pub(super) result_sha256: String,
    pub(super) sheet_sha256: String,
    pub(super) snapshot: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Discarded {
    pub(crate) by: Actor,
    pub(crate) reason: String,
    at: Time,
    target: Option<String>,
    agent_markers: Vec<String>,
}

impl Record {
    /// An empty one if the task has none.
    pub(super) fn read(project: &Project, task: &Task) -> Result<Self> {
        for path in [shared_path(task), local_path(project, &task.id)] {
            if let Some(record) = json::read_versioned(&path, &["1.0"])? {
                return Ok(record);
            }
        }
        Ok(Self::empty())
    }

    fn empty() -> Self {
        let (bundle, discarded, unknown) = Default::default();
        Self { schema_version: version_one(), bundle, discarded, unknown }
    }

    pub(super) fn save(&self, project: &Project, tx: &mut Transaction, task: &Task) -> Result<()> {
        let (shared, local) = (shared_path(task), local_path(project, &task.id));
        if task.contract.is_none() && !shared.exists() {
            tx.create(&project.layout.edits().join(".gitignore"), IGNORE_ALL)?;
            return tx.write_json(&local, self);
        }
        tx.write_json(&shared, self)?;
        tx.remove(&local)
    }
}

impl Prepared {
    pub(super) fn new(task: &Task, target: &str, seal: Seal) -> Result<Self> {
        Ok(Self { target: target.into(), seal, receipt_sha256: receipt_hash(task)?, verdict: None })
    }

    /// Whether a close has judged this edit, so that another clone need not have its bundle.
    pub(super) fn is_settled(&self, task: &Task) -> Result<bool> {
        let is_sound = task.receipt.is_some()
            || task.files.receipt()?.is_some_and(|old| old.contract_revision < task.revision());
        Ok(is_sound && receipt_hash(task)? != self.receipt_sha256)
    }
}

/// Gives up a task's bundle, openly: the task's receipt will say who did, and why.
///
/// It lifts a gate, so the policy on waivers applies.
pub(crate) fn discard(
    project: &Project,
    id: &TaskId,
    by: &Actor,
    reason: &str,
) -> Result<Discarded> {
    let mut tx = project.transaction()?;
    let (task, bundle) = (Task::load(project, id)?, Bundle::of(project, id));
    // A record that cannot be read blocks the task too, and this is the way past it.
    let (mut record, is_damaged) =
        Record::read(project, &task).map_or((Record::empty(), true), |record| (record, false));
    if record.bundle.is_none() && !is_damaged && !bundle.folder.exists() {
        refuse!(NotFound, "{id} has no edit bundle"; "see `{}`", Step::Status(Some(id.clone())));
    }
    let approvals = task.contract.as_ref().map(|_| task.policy(project)).transpose()?;
    let approvals = approvals.map_or(Approvals::Named, |policy| policy.approvals);
    if approvals > Approvals::Human {
        refuse!(
            Forbidden,
            "waivers are signed here, and a discard is not";
            "run `{}` again, or have the gate waived with `{}`", Step::Edit, Step::Waive(id.clone())
        );
    }
    let discarded = Discarded {
        by: by.clone(),
        reason: reason.into(),
        at: project.now(),
        target: record.bundle.take().map(|prepared| prepared.target),
        agent_markers: approvals.admit("discard an edit bundle")?,
    };
    record.discarded.push(discarded.clone());
    record.save(project, &mut tx, &task)?;
    tx.remove(&bundle.folder)?;
    tx.commit()?;
    Ok(discarded)
}

/// The digest of the code, as the task's gates see it.
pub(super) fn snapshot_digest(observer: &Observer<'_>, task: &Task) -> Result<String> {
    Work::observe(observer, task)
        .map(|work| work.snapshot)
        .or_else(|_| Ok(observer.snapshot()?.digest()))
}

fn shared_path(task: &Task) -> Utf8PathBuf {
    task.files.contract_path().with_file_name("edit.json")
}

/// No task id starts with a dot, so no bundle can have this name.
fn local_path(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.edits().join(format!(".records/{task}.json"))
}

fn receipt_hash(task: &Task) -> Result<Option<String>> {
    Ok(store::read_text(&task.files.receipt_path())?.map(hash))
}
