//! `agent-loop workflow`

mod amend;
mod approve;
mod block;
mod close;
mod context;
mod finish;
mod inbox;
mod plan;
mod reject;
mod report;
pub(super) mod shown;
mod start;
mod status;
mod validate;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Exit, Output, Start, runner};
use crate::base::error::refuse;
use crate::ui::Ui;

/// Take a task from plan to finish
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop workflow plan SHOP-1 --goal 'Round totals' --file src/Cart --validation 'composer test'
  agent-loop workflow approve SHOP-1 --by lead
  agent-loop workflow finish SHOP-1 --learning none")]
pub(super) struct WorkflowArgs {
    #[command(subcommand)]
    command: Command,
    /// The learning root, if it is not the project's own
    #[arg(long, alias = "root", global = true, value_name = "DIR", display_order = 899)]
    learning_root: Option<Utf8PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Plan(plan::Args),
    Approve(approve::Args),
    Reject(reject::Args),
    Finish(finish::Args),
    Block(block::Args),
    Inbox(inbox::Args),
    Status(status::Args),
    Amend(amend::Args),
    Context(context::Args),
    Validate(validate::Args),
    Report(report::Args),
    Start(start::Args),
    Close(close::Args),
    #[command(flatten)]
    Runner(runner::Command),
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &WorkflowArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    ui.label_errors(format!("[FAIL] workflow {}:", args.command.name()));
    let mut project = start.project(ui)?;
    if let Some(typed) = &args.learning_root {
        project.layout.learning = project.typed_path(typed);
        if !project.layout.learning.is_dir() {
            refuse!(NotFound, "--learning-root {typed} is no folder"; "name the learning root, or leave the option out");
        }
    }
    match &args.command {
        Command::Plan(args) => plan::run(ui, &project, args),
        Command::Approve(args) => approve::run(ui, &project, args),
        Command::Reject(args) => reject::run(ui, &project, args),
        Command::Block(args) => block::run(ui, &project, args),
        Command::Inbox(_) => inbox::run(ui, &project),
        Command::Finish(args) => finish::run(ui, &project, args),
        Command::Status(args) => status::run(ui, &project, args),
        Command::Amend(args) => amend::run(ui, &project, args),
        Command::Context(args) => context::run(ui, &project, args),
        Command::Validate(args) => validate::run(ui, &project, args),
        Command::Report(args) => report::run(ui, &project, args),
        Command::Start(args) => start::run(ui, &project, args),
        Command::Runner(command) => runner::run(ui, &project, command),
        Command::Close(args) => close::run(ui, &project, args),
    }
}

impl Command {
    fn name(&self) -> &'static str {
        match self {
            Self::Plan(_) => "plan",
            Self::Approve(_) => "approve",
            Self::Reject(_) => "reject",
            Self::Block(_) => "block",
            Self::Inbox(_) => "inbox",
            Self::Finish(_) => "finish",
            Self::Status(_) => "status",
            Self::Amend(_) => "amend",
            Self::Context(_) => "context",
            Self::Validate(_) => "validate",
            Self::Report(_) => "report",
            Self::Start(_) => "start",
            Self::Close(_) => "close",
            Self::Runner(command) => command.name(),
        }
    }
}
