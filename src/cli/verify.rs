//! `agent-loop verify`

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use super::{Exit, Output, Start, non_blank};
use crate::error::refuse;
use crate::text::count;
use crate::ui::{Page, Render, Tag, Ui};
use crate::verify::{self, Level, Line, Options};

/// Check that tasks, board, sessions, briefings, contracts, receipts and guidance are consistent
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop verify --strict")]
pub(super) struct VerifyArgs {
    /// Also fail if the tasks folder or the sessions folder is missing
    #[arg(long)]
    strict: bool,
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
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Verified {
    ok: bool,
    checks: Vec<Line>,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &VerifyArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    ui.label_errors("[FAIL] agent-loop verify:");
    let mut project = start.project(ui)?;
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
        refuse!("--learning-root {} is no folder", layout.learning; "name the learning root, or leave the option out");
    }
    project.layout = layout;

    let checks =
        verify::verify(&project, Options { strict: args.strict, task: args.task_id.as_deref() });
    let verified = Verified { ok: !checks.iter().any(Line::fails), checks };
    ui.show(&verified)?;
    Ok(Exit::success_if(verified.ok))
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
        match self.checks.iter().filter(|line| line.fails()).count() {
            0 => page.tagged(Tag::Ok, "agent-loop verify: no fault found"),
            faults => page
                .tagged(Tag::Fail, format_args!("agent-loop verify: {}", count(faults, "fault"))),
        }
    }
}
