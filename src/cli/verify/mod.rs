//! `agent-loop verify`

mod github;
mod summary;
mod text;

use std::io::Write;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::workflow::shown::{Relay, Timeout};
use super::{Exit, Start, non_blank};
use crate::base::error::{Hint, refuse};
use crate::base::project::Project;
use crate::ui::{self, Ui};
use crate::verify::{self, Line, Options};
use crate::workflow::pull_request::{self, Report, Request};

/// Check that the workflow state is consistent, and with --base that tasks cover a whole branch
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop verify --strict
  agent-loop verify --strict --base origin/main --run-commands")]
pub(super) struct VerifyArgs {
    /// Also fail if the tasks folder or the sessions folder is missing
    #[arg(long)]
    strict: bool,
    /// Also check that finished tasks cover every change committed since REF, under REF's policy
    #[arg(long, value_name = "REF", value_parser = non_blank, conflicts_with = "task_id")]
    base: Option<String>,
    /// Run those tasks' approved commands, instead of trusting their receipts
    #[arg(long, requires = "base")]
    run_commands: bool,
    #[command(flatten)]
    timeout: Timeout,
    /// Also append the Markdown summary to FILE
    #[arg(long, requires = "base", value_name = "FILE")]
    summary: Option<Utf8PathBuf>,
    /// Let only this task's own state fail, beside the board and the learning root
    #[arg(long, value_name = "TASK", value_parser = non_blank)]
    task_id: Option<String>,
    /// The folder of task files, if it is not the project's own
    #[arg(long, value_name = "DIR")]
    tasks_root: Option<Utf8PathBuf>,
    /// The sessions folder, likewise
    #[arg(long, value_name = "DIR")]
    sessions_root: Option<Utf8PathBuf>,
    /// The folder of briefings, likewise
    #[arg(long, value_name = "DIR")]
    recall_root: Option<Utf8PathBuf>,
    /// The learning root, likewise
    #[arg(long, value_name = "DIR")]
    learning_root: Option<Utf8PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, display_order = 901)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Text, with annotations for GitHub Actions
    Github,
    /// With --base, a summary for the reviewer
    #[value(alias = "md")]
    Markdown,
}

#[derive(Serialize)]
struct Verified {
    ok: bool,
    checks: Vec<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pull_request: Option<Report>,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &VerifyArgs) -> Result<Exit> {
    ui.use_format(if args.format == Format::Json { ui::Format::Json } else { ui::Format::Text });
    ui.label_errors("[FAIL] agent-loop verify:");
    let project = with_folders(start.project(ui)?, args)?;
    let checks =
        verify::verify(&project, Options { strict: args.strict, task: args.task_id.as_deref() });
    let check_branch = |base| {
        let request =
            Request { base, run_commands: args.run_commands, timeout: args.timeout.limit() };
        pull_request::check(&project, &request, &mut Relay::to(ui))
    };
    let pull_request = args.base.as_deref().map(check_branch).transpose()?;
    let ok =
        !checks.iter().any(Line::fails) && pull_request.as_ref().is_none_or(|report| report.ok);
    let verified = Verified { ok, checks, pull_request };

    let summary = verified.pull_request.as_ref().map(|report| summary::of(&verified, report));
    match (args.format, &summary) {
        (Format::Markdown, Some(summary)) => ui.text(|page| page.block(summary))?,
        (Format::Github, _) => ui.text(|page| github::render(&verified, page))?,
        _ => ui.show(&verified)?,
    }
    if let Some((path, summary)) = args.summary.as_ref().zip(summary) {
        let file =
            fs_err::OpenOptions::new().create(true).append(true).open(project.typed_path(path));
        file.and_then(|mut file| file.write_all(summary.as_bytes()))
            .hint("pass --summary a file that can be written")?;
    }
    Ok(Exit::success_if(verified.ok))
}

fn with_folders(mut project: Project, args: &VerifyArgs) -> Result<Project> {
    let mut layout = project.layout.clone();
    for (typed, folder) in [
        (&args.tasks_root, &mut layout.tasks),
        (&args.sessions_root, &mut layout.sessions),
        (&args.recall_root, &mut layout.recall),
        (&args.learning_root, &mut layout.learning),
    ] {
        if let Some(typed) = typed {
            *folder = project.typed_path(typed);
        }
    }
    if args.learning_root.is_some() && !layout.learning.is_dir() {
        refuse!(NotFound, "--learning-root {} is no folder", layout.learning; "name the learning root, or leave the option out");
    }
    project.layout = layout;
    Ok(project)
}
