//! `agent-loop init`

mod scaffold;
mod trust;

use anyhow::Result;

use super::{Exit, Output, Start};
use crate::ui::Ui;

/// Set a project up
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init scaffold --prefix SHOP --enforce")]
pub(super) struct InitArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Scaffold(scaffold::Args),
    #[command(flatten)]
    Trust(trust::Command),
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &InitArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    ui.label_errors("[FAIL]");
    let project = start.project(ui)?;
    match &args.command {
        Command::Trust(command) => trust::run(ui, &project, command),
        Command::Scaffold(args) => scaffold::run(ui, &project, args),
    }
}
