//! `agent-loop init ci` and `init signer`

mod ci;
mod signer;

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::Exit;
use crate::ui::Ui;

#[derive(Debug, clap::Subcommand)]
pub(in crate::cli) enum Command {
    Ci(ci::Args),
    Signer(signer::Args),
}

pub(in crate::cli) fn run(ui: &Ui, project: &Project, command: &Command) -> Result<Exit> {
    match command {
        Command::Ci(args) => ci::run(ui, project, args)?,
        Command::Signer(args) => signer::run(ui, project, args)?,
    }
    Ok(Exit::SUCCESS)
}
