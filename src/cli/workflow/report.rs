//! `agent-loop workflow report`

use anyhow::Result;

use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::{Page, Render, Ui};
use crate::workflow::{self, Report};

/// Report every stage of a task: brief, changes, evidence, review, learning and gates
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow report SHOP-1 --format json")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Check this file against the scope; repeatable [default: the files that the task changed]
    #[arg(long, value_name = "PATH", value_parser = non_blank)]
    changed_file: Vec<String>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    ui.show(&workflow::report(project, &args.task, &args.changed_file)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Report {
    fn render(&self, page: &mut Page) {
        let (brief, counts) = (&self.work_brief, self.learning.counts);
        page.heading(format_args!("Report on {}", self.task_id));
        let mut row = |label: &str, parts: &[Option<String>]| {
            let parts: Vec<_> = parts.iter().flatten().map(String::as_str).collect();
            if !parts.is_empty() {
                page.line(format_args!("  {:<15}{}", format!("{label}:"), parts.join(", ")));
            }
        };
        let each = |items: &[String]| items.iter().cloned().map(Some).collect::<Vec<_>>();
        row("Session", &[Some(self.session.status.into()), self.session.id.clone()]);
        let (revision, by) =
            (brief.revision.map(|n| format!("revision {n}")), brief.approval.by.as_ref());
        row("Work brief", &[Some(brief.status.clone()), revision, by.map(|by| format!("by {by}"))]);
        row("Goal", std::slice::from_ref(&brief.goal));
        row("Scope", &each(&brief.scope));
        row("Non-goals", &each(&brief.non_goals));
        row("Changed", &each(&self.scope.changed_files));
        row("Outside scope", &each(&self.scope.outside_approved_scope));
        for check in &self.validation {
            row(
                "Validation",
                &[
                    Some(format!("[{}] {}", check.status, check.command)),
                    check.source.map(|s| s.to_string()),
                ],
            );
        }
        row("Recall", &[Some(self.recall.status.into()), Some(self.recall.meta_path.clone())]);
        let no_review = if self.review.invalid { "invalid" } else { "missing" };
        row(
            "Review",
            &[Some(self.review.status.map_or(no_review.into(), |status| status.to_string()))],
        );
        let decision =
            self.learning.decision.map_or("undecided".into(), |decision| decision.to_string());
        let counts = format!(
            "findings: {}, proposals: {}, outcomes: {}",
            counts.findings, counts.proposals, counts.outcomes
        );
        row("Learning", &[Some(decision), Some(counts)]);
        row(
            "Accepted risk",
            &[self.accepted_risk.recorded.then(|| self.accepted_risk.path.clone())],
        );
        row("Receipt", std::slice::from_ref(&self.receipt));
        for gate in &self.gates {
            gate.render(page);
        }
        if let Some(next) = &self.next {
            next.render(page);
        }
    }
}
