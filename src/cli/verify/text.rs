//! The result for a terminal or a log.

use super::Verified;
use crate::base::text::count;
use crate::ui::{Page, Render, Tag};
use crate::verify::Level;
use crate::workflow::pull_request::{Finding, Proof, Report, Severity, TaskSummary};

impl Verified {
    pub(super) fn faults(&self) -> usize {
        let findings = self.pull_request.iter().flat_map(|report| &report.findings);
        self.checks.iter().filter(|line| line.fails()).count()
            + findings.filter(|finding| finding.severity == Severity::Fail).count()
    }
}

impl Render for Verified {
    fn render(&self, page: &mut Page) {
        for line in &self.checks {
            let tag = match line.status {
                Level::Ok => Tag::Ok,
                Level::Skip => Tag::Skip,
                Level::Info => Tag::Info,
                Level::Warn => Tag::Warn,
                Level::Fail => Tag::Fail,
            };
            page.tagged(tag, format_args!("{}: {}", line.check, line.message));
        }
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
            task.edit.iter().for_each(|edit| page.line(format_args!("  {edit}")));
        }
        if !self.exempt.is_empty() {
            page.tagged(Tag::Info, format_args!("exempt: {}", count(self.exempt.len(), "file")));
        }
        for file in &self.guidance {
            let note = file.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
            page.tagged(Tag::Note, format_args!("guidance: {} {}{note}", file.path, file.change));
        }
        for finding in &self.findings {
            let tag = if finding.severity == Severity::Fail { Tag::Fail } else { Tag::Warn };
            let place = place(finding).map(|place| place + ": ").unwrap_or_default();
            page.tagged(tag, format_args!("{}: {place}{}", finding.rule, finding.message));
        }
        if !self.uncovered.is_empty() {
            page.line("  hint: plan, approve and finish a task whose scope has these paths, and commit its contract and receipt");
        }
    }
}

/// `path` or `path:line`.
pub(super) fn place(finding: &Finding) -> Option<String> {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    finding.path.as_ref().map(|path| format!("{path}{line}"))
}

pub(super) fn approval(task: &TaskSummary) -> String {
    let how = if task.signed { "signed" } else { "approved, without a signature," };
    format!("revision {} {how} by {}", task.revision, task.approved_by)
}

pub(super) fn proof(proof: Proof) -> &'static str {
    match proof {
        Proof::Passed => "passed in this run",
        Proof::Failed => "failed",
        Proof::Observed => "passed, says the receipt",
        Proof::Reported => "is only reported to pass",
        Proof::Missing => "has not run",
    }
}
