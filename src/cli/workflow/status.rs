//! `agent-loop workflow status`

use anyhow::Result;

use crate::base::diagnostic::Severity;
use crate::base::env;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::task::places;
use crate::ui::{Page, Render, Tag, Ui};
use crate::workflow::{self, Overview, Status};

/// Show where a task stands and what comes next, or list all open tasks
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop workflow status\n  agent-loop workflow status SHOP-1 --format json"
)]
pub(super) struct Args {
    /// The task's id [default: every open task]
    task: Option<TaskId>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    match &args.task {
        Some(task) => {
            let mut status = workflow::status(project, task)?;
            if (!status.is_own || status.goal.is_none())
                && env::agent_markers().is_empty()
                && let Some(other) = places::other_worktree(project, task)?
            {
                let worktree = Some(other.root.to_string());
                status = Status { worktree, is_own: false, ..workflow::status(&other, task)? };
            }
            ui.show(&status)?;
        }
        None if env::agent_markers().is_empty() => {
            ui.show(&workflow::overview(project)?.with_other_worktrees(project))?
        }
        None => ui.show(&workflow::overview(project)?.only_own())?,
    }
    Ok(Exit::SUCCESS)
}

impl Render for Status {
    fn render(&self, page: &mut Page) {
        let task = &self.assessment.task_id;
        page.heading(format_args!("Task {task}"));
        self.worktree.iter().for_each(|root| page.line(format_args!("  in the worktree {root}")));
        for (label, state, detail) in &self.rows {
            page.line(format!("  {:<13}{state:<10} {detail}", format!("{label}:")).trim_end());
        }
        self.terms.iter().for_each(|term| term.render(page));
        self.blocked.iter().for_each(|reason| page.tagged(Tag::Other("BLOCKED"), reason));
        // Until there is a brief, every gate would only repeat that.
        for gate in self.assessment.gates.iter().filter(|_| self.goal.is_some()) {
            if gate.verdict.status >= Severity::Warn {
                let tag = if gate.fails() { Tag::Other("OPEN") } else { Tag::Warn };
                page.tagged(tag, format_args!("{}: {}", gate.id, gate.verdict.detail));
            }
        }
        let Some(next) = &self.assessment.next else {
            return page.line(format_args!("{task} is {}.", self.state));
        };
        next.render(page);
    }
}

impl Render for Overview {
    fn render(&self, page: &mut Page) {
        for warning in &self.warnings {
            page.tagged(Tag::Warn, warning);
        }
        if self.tasks.is_empty() {
            page.line("No task is open. Propose one with `agent-loop workflow plan`.");
        }
        for status in &self.tasks {
            page.heading(format_args!(
                "{}: {}",
                status.assessment.task_id,
                status.goal.as_deref().unwrap_or("(no brief)")
            ));
            status
                .worktree
                .iter()
                .for_each(|root| page.line(format_args!("  in the worktree {root}")));
            if let Some(next) = &status.assessment.next {
                let first = next.first.as_ref().map(|work| format!("{work}, then "));
                page.line(format_args!(
                    "  {}: {}{}",
                    next.actor,
                    first.unwrap_or_default(),
                    next.command
                ));
            }
        }
    }
}
