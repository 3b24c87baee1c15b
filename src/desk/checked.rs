//! A pull request's tasks as the check in CI saw them. A receipt is only the branch's own word.

use anyhow::Result;

use super::show::{ShownCheck, show};
use super::{Shown, Window};
use crate::base::diagnostic::Diagnostic;
use crate::base::project::Project;
use crate::task::contract::GateResult;
use crate::task::places::{Place, Records};
use crate::workflow::pull_request::{CheckResult, Evidence, Report};

pub(crate) fn show_checked(project: &Project, report: &Report) -> Result<Vec<Shown>> {
    let (here, mut all) = (Place::Worktree(project.clone().into()), Vec::new());
    // A task's latest revision comes first.
    for revisions in report.tasks.chunk_by(|one, next| one.task_id == next.task_id) {
        let Some(task) = revisions.first() else { continue };
        let Some(mut records) = Records::read(project, None, &here, &task.task_id)? else {
            continue;
        };
        records.receipt.iter_mut().for_each(|receipt| receipt.proof.clone_from(&task.proof));
        let mut shown = show(project, &records, &Window::default())?;
        if let Some(work) = &mut shown.work {
            work.checks = task.evidence.iter().map(check).collect();
            let is_own = |finding: &&Diagnostic| {
                finding.subject.as_ref().is_none_or(|subject| subject == task.task_id.as_str())
            };
            let failures = report.findings.iter().filter(|it| it.fails()).filter(is_own);
            work.gates.splice(..0, failures.map(gate));
        }
        all.push(shown);
    }
    Ok(all)
}

fn check(evidence: &Evidence) -> ShownCheck {
    let passed = match evidence.proof {
        CheckResult::Passed | CheckResult::Observed => Some(true),
        CheckResult::Failed => Some(false),
        CheckResult::Reported | CheckResult::Missing => None,
    };
    ShownCheck { command: evidence.command.clone(), passed, duration_ms: None }
}

fn gate(finding: &Diagnostic) -> GateResult {
    GateResult { id: finding.rule.clone(), status: finding.severity, detail: finding.to_string() }
}
