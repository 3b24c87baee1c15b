//! The result for a terminal or a log.

use super::Verified;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::ui::{Page, Render, Tag};
use crate::workflow::pull_request::{CheckResult, Report, TaskSummary};

impl Verified {
    /// Those of the state, then those of the branch.
    pub(super) fn findings(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checks.iter().chain(self.pull_request.iter().flat_map(|report| &report.findings))
    }

    pub(super) fn faults(&self) -> usize {
        self.findings().filter(|finding| finding.fails()).count()
    }
}

impl Render for Verified {
    fn render(&self, page: &mut Page) {
        self.checks.iter().for_each(|line| line.render(page));
        if let Some(report) = &self.pull_request {
            report.render(page);
        }
        match self.faults() {
            0 => page.tagged(Tag::Ok, "agent-loop verify: no fault found"),
            faults => page
                .tagged(Tag::Fail, format_args!("agent-loop verify: {}", count(faults, "fault"))),
        }
    }
}

impl Render for Report {
    fn render(&self, page: &mut Page) {
        let (base, tasks) = (&self.base, count(self.tasks.len(), "finished task"));
        page.tagged(
            Tag::Info,
            format_args!("branch: {tasks} since {base} ({:.12})", self.merge_base),
        );
        for task in &self.tasks {
            page.tagged(Tag::Info, format_args!("{}: {}", task.task_id, task.goal));
            page.line(format_args!("  {}; {}", approval(task), count(task.files.len(), "file")));
            for evidence in &task.evidence {
                page.line(format_args!("  `{}` {}", evidence.command, proof(evidence.proof)));
            }
            task.proof.iter().for_each(|proof| page.line(format_args!("  {}", proof.in_words())));
            task.edit.iter().for_each(|edit| page.line(format_args!("  {edit}")));
        }
        if !self.exempt.is_empty() {
            page.tagged(Tag::Info, format_args!("exempt: {}", count(self.exempt.len(), "file")));
        }
        for file in &self.guidance {
            let note = file.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            page.tagged(Tag::Note, format_args!("guidance: {} {}{note}", file.path, file.change));
        }
        self.findings.iter().for_each(|finding| finding.render(page));
        if !self.uncovered.is_empty() {
            page.line("  hint: plan, approve and finish a task whose scope has these paths, and commit its contract and receipt");
        }
    }
}

pub(super) fn approval(task: &TaskSummary) -> String {
    let how = if task.signed { "signed" } else { "approved, without a signature," };
    format!("revision {} {how} by {}", task.revision, task.approved_by)
}

pub(super) fn proof(proof: CheckResult) -> &'static str {
    match proof {
        CheckResult::Passed => "passed in this run",
        CheckResult::Failed => "failed",
        CheckResult::Observed => "passed, says the receipt",
        CheckResult::Reported => "is only reported to pass",
        CheckResult::Missing => "has not run",
    }
}
