//! `agent-loop verify`

mod github;
mod job;
mod summary;
mod text;

use std::io::Write;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Serialize, Serializer};

use super::relay::Relay;
use super::workflow::shown::Timeout;
use super::{Exit, Start, non_blank};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::{ErrorKind, Hint, refusal, refuse};
use crate::base::project::Project;
use crate::base::store;
use crate::desk;
use crate::page;
use crate::ui::{self, Ui};
use crate::verify::{self, Options};
use crate::workflow::pull_request::{self, Report, Request};

/// Check that the workflow state is consistent, and that tasks cover a pull request and pass their checks
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop verify --strict
  agent-loop verify --strict --base origin/main")]
pub(super) struct VerifyArgs {
    /// Also fail if the tasks folder or the sessions folder is missing
    #[arg(long)]
    strict: bool,
    /// Also judge every change committed since REF, under REF's policy [default: in a pull-request job, its target]
    #[arg(long, value_name = "REF", value_parser = non_blank, conflicts_with = "task_id")]
    base: Option<String>,
    /// Judge no branch, even in a pull-request job
    #[arg(long, conflicts_with_all = ["base", "trust_receipts", "run_commands", "summary", "html"])]
    no_base: bool,
    /// Take the receipts' word for the tasks' checks, and run none
    #[arg(long)]
    trust_receipts: bool,
    /// Run the tasks' checks, which is the default
    #[arg(long, conflicts_with = "trust_receipts")]
    run_commands: bool,
    #[command(flatten)]
    timeout: Timeout,
    /// Also append the Markdown summary to FILE
    #[arg(long, value_name = "FILE")]
    summary: Option<Utf8PathBuf>,
    /// Also write the tasks' diffs and proofs to FILE, as `review show --format html` does
    #[arg(long, value_name = "FILE")]
    html: Option<Utf8PathBuf>,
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
    #[serde(serialize_with = "as_lines")]
    checks: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pull_request: Option<Report>,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &VerifyArgs) -> Result<Exit> {
    ui.use_format(if args.format == Format::Json { ui::Format::Json } else { ui::Format::Text });
    ui.label_errors("[FAIL] agent-loop verify:");
    let project = with_folders(start.project(ui)?, args)?;
    let checks =
        verify::verify(&project, Options { strict: args.strict, task: args.task_id.as_deref() });
    let base = match &args.base {
        None if !args.no_base && args.task_id.is_none() => job::target(&project)?,
        base => base.clone(),
    };
    if base.is_none()
        && (args.trust_receipts
            || args.run_commands
            || args.summary.is_some()
            || args.html.is_some())
    {
        ui.error(&refusal(
            ErrorKind::Usage,
            "there is no branch to judge",
            "name its base with --base REF",
        ));
        return Ok(Exit::USAGE);
    }
    let check_branch = |base| {
        let request = Request { base, run: (!args.trust_receipts).then(|| args.timeout.setup()) };
        let relay = if args.format == Format::Github { Relay::for_github } else { Relay::to };
        pull_request::check(&project, &request, &mut relay(ui))
    };
    let pull_request = base.as_deref().map(check_branch).transpose()?;
    let ok = !checks.iter().any(Diagnostic::fails)
        && pull_request.as_ref().is_none_or(|report| report.ok);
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
    if let Some((path, report)) = args.html.as_ref().zip(verified.pull_request.as_ref()) {
        write_html(&project, &project.typed_path(path), report)?;
    }
    Ok(Exit::success_if(verified.ok))
}

fn write_html(project: &Project, path: &Utf8Path, report: &Report) -> Result<()> {
    let shown = desk::show_checked(project, report)?;
    let mut tx = project.transaction()?;
    store::refuse_foreign(path, &["<title>Review of "])?;
    tx.write(path, page::document(&shown))?;
    tx.commit()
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

fn as_lines<S: Serializer>(checks: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Line<'a> {
        status: Severity,
        check: &'a str,
        message: String,
    }
    let lines = checks.iter().map(|line| Line {
        status: line.severity,
        check: &line.rule,
        message: line.to_string(),
    });
    serializer.collect_seq(lines)
}
