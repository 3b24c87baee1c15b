//! `agent-loop review`

mod notes;
mod serve;
mod show;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::{Exit, Start};
use crate::base::diagnostic::Severity;
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::text::{count, some_of};
use crate::review::{self, Reviewed};
use crate::ui::{Format, Page, Render, Ui};

/// Read a plan or finished work, comment on it and accept it, in a terminal or a browser
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop review serve
  agent-loop review show SHOP-1
  agent-loop review comment SHOP-1 --by lead --file src/Cart.php --line 12 'Name the unit'
  agent-loop review accept SHOP-1 --by lead")]
pub(super) struct ReviewArgs {
    #[command(subcommand)]
    command: Desk,
    /// How to print the result, and any error; html is for `show` alone
    #[arg(long, global = true, value_enum, default_value_t, display_order = 901)]
    format: ReviewFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum ReviewFormat {
    #[default]
    #[value(aliases = ["md", "markdown"])]
    Text,
    Json,
    Html,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Desk {
    Serve(serve::Args),
    Show(show::Args),
    Comment(notes::CommentArgs),
    Reply(notes::ReplyArgs),
    Accept(notes::AcceptArgs),
    #[command(flatten)]
    Prompts(Command),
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
    ui.use_format(if args.format == ReviewFormat::Json { Format::Json } else { Format::Text });
    let (project, as_html) = (start.project(ui)?, args.format == ReviewFormat::Html);
    match &args.command {
        Desk::Show(args) => show::run(ui, &project, args, as_html),
        _ if as_html => {
            refuse!(Usage, "only `review show` prints HTML"; "leave --format out, or pass text or json")
        }
        Desk::Serve(args) => serve::run(ui, project, args),
        Desk::Comment(args) => notes::comment(ui, &project, args),
        Desk::Reply(args) => notes::reply(ui, &project, args),
        Desk::Accept(args) => notes::accept(ui, &project, args),
        Desk::Prompts(command) => run_in(ui, &project, command, None),
    }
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
