//! A run's state, solver and question as text.

use crate::runner::{Proposal, Question, Report, Status};
use crate::ui::{Page, Render, Tag};

impl Render for Report {
    fn render(&self, page: &mut Page) {
        let state = &self.state;
        let (tag, words) = match state.status {
            Status::Done => (Tag::Ok, "is done"),
            Status::Running => (Tag::Info, "is running, or was killed"),
            Status::WaitingForApproval => {
                (Tag::ActionRequired, "waits for its solver to be approved")
            }
            Status::WaitingForAnswer => (Tag::ActionRequired, "waits for an answer"),
            Status::Paused => (Tag::Warn, "is paused"),
            Status::Failed => (Tag::Fail, "has failed"),
        };
        let detail = state.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        page.tagged(tag, format_args!("{}: run {} {words}{detail}", state.task_id, state.run));
        state.question.iter().for_each(|question| question.render(page));
        for (label, text) in [("hint", &state.hint), ("receipt", &state.receipt)] {
            if let Some(text) = text {
                page.line(format_args!("  {label}: {text}"));
            }
        }
        for folder in &state.saved {
            page.line(format_args!("  uncommitted work is saved in {folder}"));
        }
        if state.status != Status::Running {
            page.line(format_args!("  spent: {}", state.spent));
        }
        self.next.iter().for_each(|next| next.render(page));
    }
}

impl Render for Question {
    fn render(&self, page: &mut Page) {
        self.text.lines().for_each(|line| page.line(format_args!("  | {line}")));
    }
}

impl Render for Proposal {
    fn render(&self, page: &mut Page) {
        page.heading(format_args!("Solver {} for {}", self.solver.name, self.task_id));
        if !self.solver.summary.is_empty() {
            page.line(format_args!("  {}", self.solver.summary));
        }
        for (title, statements) in self.solver.outline() {
            page.line(format_args!("  {title}"));
            for (label, text) in statements {
                let labels = std::iter::once(label).chain(std::iter::repeat(""));
                for (label, line) in labels.zip(text.lines()) {
                    page.line(format_args!("     {label:<9} {line}"));
                }
            }
        }
        page.line(format_args!("  in {} ({:.19})", self.file, self.solver_sha256));
        if let Some(objection) = &self.objection {
            page.tagged(Tag::Warn, format_args!("the critic objects: {objection}"));
        }
        let Some(approval) = &self.approval else {
            let words = if self.needs_approval { "is not approved" } else { "needs no approval" };
            return page.tagged(Tag::Info, format_args!("it {words}"));
        };
        let (by, revision) = (&approval.approved_by, approval.contract_revision);
        let how = if approval.automatic { ", with --auto-approve" } else { "" };
        page.tagged(Tag::Ok, format_args!("approved by {by} for revision {revision}{how}"));
        if !approval.agent_markers.is_empty() {
            let markers = approval.agent_markers.join(", ");
            page.tagged(Tag::Warn, format_args!("it was approved in an agent's shell ({markers})"));
        }
    }
}
