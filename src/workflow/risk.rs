//! Accepted risk: a named person closes a task although gates fail.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::record::version_one;
use crate::base::store::Transaction;
use crate::base::text::one_line;
use crate::judge::Assessment;
use crate::task::contract::Waiver;

pub(super) fn page_path(project: &Project, task: &TaskId) -> Utf8PathBuf {
    project.layout.risks().join(format!("{task}.accepted-risk.md"))
}

/// Writes the record and its readable copy, replacing older ones.
pub(super) fn record(
    project: &Project,
    tx: &mut Transaction,
    waiver: &Waiver,
    assessment: &Assessment,
) -> Result<()> {
    #[derive(Serialize)]
    struct Record<'a> {
        schema_version: String,
        task_id: &'a TaskId,
        accepted_by: &'a str,
        reason: &'a str,
        failed_gates: Vec<FailedGate<'a>>,
    }
    #[derive(Serialize)]
    struct FailedGate<'a> {
        gate: &'a str,
        detail: &'a str,
    }

    let (task, Waiver { accepted_by, reason, .. }) = (&assessment.task_id, waiver);
    let failed_gates = assessment
        .failed()
        .map(|gate| FailedGate { gate: &gate.id, detail: &gate.verdict.detail })
        .collect();
    let record =
        Record { schema_version: version_one(), task_id: task, accepted_by, reason, failed_gates };
    let page = page_path(project, task);
    tx.write_json(&page.with_extension("json"), &record)?;

    let mut text = format!(
        "# Accepted risk for {task}\n\nAccepted by: {accepted_by}\n\nReason: {}\n\n",
        one_line(reason)
    );
    text.extend(
        assessment
            .failed()
            .map(|gate| format!("- `{}`: {}\n", gate.id, one_line(&gate.verdict.detail))),
    );
    tx.write_text(&page, &text)
}
