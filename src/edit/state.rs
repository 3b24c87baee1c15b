//! What a task's bundle means for its `edit_verification` gate. Nothing here writes.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Deserialize;

use super::bundle::{self, Bundle, hash};
use super::record::{Record, snapshot_digest};
use super::sheet::php_map;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::step::{Next, Step};
use crate::base::{json, store, text};
use crate::task::{Observer, Task};

const MISSING: &str = "missing";
const ALTERED: &str = "altered";
const UNREADABLE: &str = "unreadable";
const STALE: &str = "stale";
const UNRECORDED: &str = "unrecorded";

#[derive(Debug, Default)]
pub(crate) enum BundleState {
    #[default]
    None,
    Unverified,
    Rejected {
        status: String,
        why: String,
    },
    Discarded {
        by: String,
        reason: String,
    },
    Verified,
}

/// `snapshot` is the digest of the task's code, where the caller has it already.
pub(crate) fn bundle_state(project: &Project, task: &Task, snapshot: Option<&str>) -> BundleState {
    judge(project, task, snapshot).unwrap_or_else(|e| rejected(UNREADABLE, project.describe(&e)))
}

impl BundleState {
    /// For a status line.
    pub(crate) fn word(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Unverified => "unverified",
            Self::Rejected { status, .. } => status,
            Self::Discarded { .. } => "discarded",
            Self::Verified => "verified",
        }
    }

    /// What moves an unverified or rejected edit on. `bundle` is its folder, as it must be typed.
    pub(crate) fn way_forward(&self, task: &TaskId, bundle: String) -> Next {
        if [MISSING, ALTERED].contains(&self.word()) {
            return Next::human(Step::DiscardEdit(Some(task.clone())));
        }
        let verify = Next::agent(Step::VerifyEdit { bundle });
        match self {
            Self::Unverified => {
                verify.after("make the edit, and fill in the bundle's agent-result.json")
            }
            _ if [STALE, UNRECORDED, UNREADABLE].contains(&self.word()) => verify,
            _ => verify.after("mend the edit or the answers"),
        }
    }
}

fn judge(project: &Project, task: &Task, snapshot: Option<&str>) -> Result<BundleState> {
    let (bundle, mut record) = (Bundle::of(project, &task.id), Record::read(project, task)?);
    if !bundle.folder.exists() {
        return Ok(match (record.bundle, record.discarded.pop()) {
            (Some(prepared), _) if prepared.is_settled(task)? => BundleState::None,
            (Some(prepared), _) => {
                rejected(MISSING, format!("the edit bundle for {} was deleted", prepared.target))
            }
            (None, Some(last)) => {
                BundleState::Discarded { by: last.by.to_string(), reason: last.reason }
            }
            (None, None) => BundleState::None,
        });
    }
    if let Some(prepared) = &record.bundle
        && let Some(name) = bundle::broken_at(&prepared.seal, &bundle.seal(store::read_bytes)?)
    {
        return Ok(rejected(ALTERED, format!("the bundle's {name} is not as `edit` wrote it")));
    }
    let path = bundle.path(bundle::RESULT);
    let Some(bytes) = store::read_bytes(&path)? else { return Ok(BundleState::Unverified) };
    let summary: Summary = json::parse(&text::decode(&bytes), path.as_str())?;
    if summary.status != "passed" {
        return Ok(rejected(&summary.status, summary.why()));
    }
    let binding = record.bundle.and_then(|prepared| prepared.verdict);
    let Some(binding) = binding.filter(|binding| binding.result_sha256 == hash(&bytes)) else {
        return Ok(rejected(
            UNRECORDED,
            "the edit's verdict is not the one that `edit verify` wrote",
        ));
    };
    if store::read_bytes(&bundle.path(bundle::SHEET))?.map(hash) != Some(binding.sheet_sha256) {
        return Ok(rejected(STALE, "the edit's verdict is stale: the answers have changed since"));
    }
    let own = || snapshot_digest(&Observer::new(project), task);
    if binding.snapshot != Some(snapshot.map_or_else(own, |given| Ok(given.into()))?) {
        return Ok(rejected(STALE, "the edit's verdict is stale: the code has changed since"));
    }
    Ok(BundleState::Verified)
}

fn rejected(status: &str, why: impl Into<String>) -> BundleState {
    BundleState::Rejected { status: status.into(), why: why.into() }
}

/// As much of a verdict as any writer's has.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Summary {
    status: String,
    #[serde(default, deserialize_with = "php_map")]
    gates: std::collections::BTreeMap<String, String>,
    #[serde(default)]
    knowledge_probes: IndexMap<String, usize>,
    #[serde(default)]
    checklist: IndexMap<String, usize>,
}

impl Summary {
    fn why(&self) -> String {
        let gates = self.gates.iter().filter(|(_, status)| *status != "passed");
        let mut faults: Vec<_> = gates.map(|(kind, status)| format!("{kind} {status}")).collect();
        for (noun, tally) in [("answer", &self.knowledge_probes), ("item", &self.checklist)] {
            let open = tally.iter().filter(|(grade, number)| *grade != "passed" && **number > 0);
            faults.extend(open.map(|(grade, n)| format!("{} {grade}", text::count(*n, noun))));
        }
        let colon = if faults.is_empty() { "" } else { ": " };
        format!("the edit's verdict is {}{colon}{}", self.status, faults.join(", "))
    }
}
