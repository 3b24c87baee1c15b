//! `agent-loop review`

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::{Exit, Output, Start};
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::text::{count, some_of};
use crate::review::{self, Reviewed};
use crate::ui::{Page, Render, Ui};

/// Look for what a task has overlooked, and write prompts for a second reader
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop review blindspots SHOP-1\n  agent-loop review code SHOP-1"
)]
pub(super) struct ReviewArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Check the task's records and diff for gaps; exits 1 if it has no briefing
    #[command(after_help = "Example:\n  agent-loop review blindspots SHOP-1")]
    Blindspots(Target),
    /// Write a code-review prompt that holds the task's diff, briefing and notes
    #[command(after_help = "Example:\n  agent-loop review code SHOP-1")]
    Code(Target),
}

#[derive(Debug, clap::Args)]
pub(super) struct Target {
    /// The task's id
    task: TaskId,
    /// The briefing's folder, if it is not the task's own; results go to reviews/ in it
    #[arg(long, value_name = "DIR")]
    output_dir: Option<Utf8PathBuf>,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &ReviewArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    let project = start.project(ui)?;
    run_in(ui, &project, &args.command, None)
}

/// `usual` is the briefing's folder where no flag names one, if that is not the task's own.
pub(super) fn run_in(
    ui: &Ui,
    project: &Project,
    command: &Command,
    usual: Option<Utf8PathBuf>,
) -> Result<Exit> {
    #[derive(Serialize)]
    struct Prompt<'a> {
        task_id: &'a TaskId,
        path: String,
    }

    let (Command::Blindspots(target) | Command::Code(target)) = command;
    let folder = target.output_dir.as_ref().map(|typed| project.typed_path(typed)).or(usual);
    if let Command::Code(_) = command {
        let prompt = Prompt {
            task_id: &target.task,
            path: review::run_code(project, &target.task, folder.as_deref())?,
        };
        ui.show_as(&prompt, |page| page.line(&prompt.path))?;
        return Ok(Exit::SUCCESS);
    }
    let reviewed = review::run_blindspots(project, &target.task, folder.as_deref())?;
    ui.show(&reviewed)?;
    Ok(Exit::success_if(reviewed.report.status != Severity::Fail))
}

impl Render for Reviewed {
    fn render(&self, page: &mut Page) {
        let findings = &self.report.findings;
        page.heading(format_args!(
            "Status: {}, with {}",
            self.report.status,
            count(findings.len(), "finding")
        ));
        for finding in findings {
            page.tagged(
                finding.severity.into(),
                format_args!("{}: {}", finding.rule, finding.message),
            );
            page.line(format_args!("  {}", some_of(&finding.details, 5)));
        }
        for (label, path) in ["Report", "Readable", "Prompt"].into_iter().zip(&self.files) {
            page.line(format_args!("{label}: {path}"));
        }
    }
}
