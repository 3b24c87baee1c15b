//! The verdict on an edit: its gates, run on the code as it is now, and its graded answers.

mod contents;
mod gates;
mod grading;

use std::time::Duration;

use anyhow::Result;
use camino::Utf8PathBuf;
use indexmap::IndexMap;
use serde::Serialize;

use self::contents::{Contents, ungradable};
use self::gates::{GradedGate, Inspection};
use self::grading::{GradedItem, GradedProbe};
use super::bundle::{self, Bundle, hash};
use super::record::{Prepared, Record, VerdictInputs, snapshot_digest};
use crate::base::clock::Time;
use crate::base::ids::TaskId;
use crate::base::json::{self, display_as_json_name};
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::task::{Observer, Task};

#[derive(Debug)]
pub(crate) struct Verification {
    /// As typed: a folder, or else a task's id.
    pub(crate) bundle: Utf8PathBuf,
    pub(crate) run_commands: bool,
    /// For each command.
    pub(crate) timeout: Duration,
}

/// `verification-result.json`
#[derive(Debug, Serialize)]
pub(crate) struct Verdict {
    schema_version: String,
    pub(crate) task_id: TaskId,
    pub(crate) target: String,
    verification_plan_sha256: String,
    pub(crate) status: Grade,
    objective_gate: Grade,
    pub(crate) knowledge_probes: Tally,
    pub(crate) checklist: Tally,
    /// The worst grade of each kind.
    gates: IndexMap<String, Grade>,
    /// `None` if they cannot be determined.
    pub(crate) changed_files: Option<Vec<String>>,
    /// The digest of the code that was judged.
    snapshot: Option<String>,
    verified_at: Time,
    pub(crate) details: Details,
    #[serde(skip)]
    pub(crate) path: Utf8PathBuf,
}

#[derive(Debug, Serialize)]
pub(crate) struct Details {
    pub(crate) knowledge_probes: Vec<GradedProbe>,
    pub(crate) checklist: Vec<GradedItem>,
    pub(crate) gates: Vec<GradedGate>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Grade {
    Passed,
    NotRun,
    Missing,
    Failed,
}
display_as_json_name!(Grade);

#[derive(Debug, Serialize)]
pub(crate) struct Tally {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) missing: usize,
}

/// Grades a bundle and writes the verdict. An error means that it cannot be graded.
///
/// The project is not locked while the gates run: their commands may call agent-loop.
pub(crate) fn verify(project: &Project, options: &Verification) -> Result<Verdict> {
    let typed = Bundle { folder: project.typed_path(&options.bundle) };
    let named = options.bundle.as_str().parse().ok().map(|task| Bundle::of(project, &task));
    let is_meant = |named: &Bundle| named.folder.is_dir() && !typed.path(bundle::PLAN).exists();
    let bundle = named.filter(is_meant).unwrap_or(typed);
    let contents = Contents::read(&bundle)?;
    let task = Task::load(project, &contents.plan.task_id)?;
    record_of(project, &task, &bundle, &contents)?;

    let observer = Observer::new(project);
    let snapshot = snapshot_digest(&observer, &task).ok();
    let mut inspection = Inspection::begin(&observer, &bundle, &contents, options);
    let gates = contents.plan.objective_gates.iter().map(|gate| inspection.run(gate));
    let gates = gates.collect::<Result<_>>()?;
    let changed_files = inspection.changed_files();
    let details = Details {
        knowledge_probes: grading::probes(&contents),
        checklist: grading::checklist(
            project,
            &bundle,
            &contents,
            changed_files.as_deref().unwrap_or_default(),
            |symbol| inspection.files_of(symbol),
        ),
        gates,
    };
    let verdict = Verdict::new(project, &bundle, &contents, details, changed_files, snapshot);

    let mut tx = project.transaction()?;
    let text = json::pretty(&verdict)? + "\n";
    if let Some(mut record) = record_of(project, &task, &bundle, &contents)? {
        let adopted = Prepared::new(&task, &contents.plan.target, contents.seal.clone())?;
        record.bundle.get_or_insert(adopted).verdict = Some(VerdictInputs {
            result_sha256: hash(&text),
            sheet_sha256: contents.sheet_sha256.clone(),
            snapshot: verdict.snapshot.clone(),
        });
        record.save(project, &mut tx, &task)?;
    }
    for (name, output) in inspection.into_logs() {
        tx.write(&bundle.path(&name), output)?;
    }
    tx.write(&verdict.path, text)?;
    tx.commit()?;
    Ok(verdict)
}

/// The task's record, which the bundle must agree with. A bundle that lies elsewhere has none.
fn record_of(
    project: &Project,
    task: &Task,
    bundle: &Bundle,
    contents: &Contents,
) -> Result<Option<Record>> {
    if !bundle.is_of(project, &task.id) {
        return Ok(None);
    }
    let record = Record::read(project, task)?;
    match record.bundle.as_ref().and_then(|known| bundle::broken_at(&known.seal, &contents.seal)) {
        Some(name) => Err(ungradable(bundle, format!("{name} is not as `edit` wrote it"))),
        None => Ok(Some(record)),
    }
}

impl Verdict {
    fn new(
        project: &Project,
        bundle: &Bundle,
        contents: &Contents,
        details: Details,
        changed_files: Option<Vec<String>>,
        snapshot: Option<String>,
    ) -> Self {
        let Details { knowledge_probes, checklist, gates } = &details;
        let mut by_kind = IndexMap::new();
        for gate in gates {
            let worst = by_kind.entry(gate.kind.clone()).or_insert(gate.status);
            *worst = gate.status.max(*worst);
        }
        let gates_pass = gates.iter().all(|gate| !gate.required || gate.status == Grade::Passed);
        let answers_pass = knowledge_probes.iter().all(|probe| probe.status == Grade::Passed)
            && checklist.iter().all(|item| !item.required || item.status == Grade::Passed);
        Self {
            schema_version: version_one(),
            task_id: contents.plan.task_id.clone(),
            target: contents.plan.target.clone(),
            verification_plan_sha256: contents.answers.verification_plan_sha256.clone(),
            status: Grade::passed_if(gates_pass && answers_pass),
            objective_gate: Grade::passed_if(gates_pass),
            knowledge_probes: Tally::of(&knowledge_probes.iter().map(|probe| probe.status)),
            checklist: Tally::of(&checklist.iter().map(|item| item.status)),
            gates: by_kind,
            changed_files,
            snapshot,
            verified_at: project.now(),
            details,
            path: bundle.path(bundle::RESULT),
        }
    }
}

impl Grade {
    fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

impl Tally {
    fn of(grades: &(impl Iterator<Item = Grade> + Clone)) -> Self {
        let count = |wanted| grades.clone().filter(|grade| *grade == wanted).count();
        Self {
            passed: count(Grade::Passed),
            failed: count(Grade::Failed),
            missing: count(Grade::Missing),
        }
    }
}
