//! `agent-loop recall`

mod compile;
mod explain;
mod log_outcome;
mod map_options;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Exit, Output, Start, review};
use crate::base::error::refuse;
use crate::learn::Root;
use crate::ui::Ui;

/// Brief a task with the guidance that concerns it, and log what that guidance did
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop recall compile --task SHOP-1 --file src/Cart
  agent-loop recall explain SHOP-1
  agent-loop recall log-outcome --task SHOP-1 --commit 4f2a9c1")]
pub(super) struct RecallArgs {
    #[command(subcommand)]
    command: Command,
    /// The learning root, if it is not the project's own
    #[arg(long, global = true, value_name = "DIR", display_order = 899)]
    root: Option<Utf8PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Compile(Box<compile::Args>),
    Explain(explain::Args),
    LogOutcome(log_outcome::Args),
    /// The PHP tool's other name for `review`; its briefing folder is .agent-recall/current
    #[command(
        subcommand,
        hide = true,
        after_help = "Example:\n  agent-loop recall review code SHOP-1"
    )]
    Review(review::Command),
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &RecallArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    ui.label_errors("Error:");
    let mut project = start.project(ui)?;
    if let Some(typed) = &args.root {
        let folder = project.typed_path(typed);
        if !folder.is_dir() {
            refuse!(NotFound, "--root {typed} is no folder"; "name the learning root, or leave the option out");
        }
        project.layout.learning = Root::find_in(&folder).unwrap_or(folder);
    } else if let Some(found) = Root::find_around(&project) {
        project.layout.learning = found;
    }
    match &args.command {
        Command::Compile(args) => compile::run(ui, &project, args),
        Command::Explain(args) => explain::run(ui, &project, args),
        Command::Review(command) => {
            review::run_in(ui, &project, command, Some(project.root.join(".agent-recall/current")))
        }
        Command::LogOutcome(args) => log_outcome::run(ui, &project, args),
    }
}
