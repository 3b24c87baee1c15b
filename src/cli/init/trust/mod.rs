//! `agent-loop init ci` and `init signer`

use anyhow::Result;

use crate::cli::Exit;
use crate::project::Project;
use crate::ui::Ui;

#[derive(Debug, clap::Subcommand)]
pub(in crate::cli) enum Command {}

pub(in crate::cli) fn run(_: &mut Ui, _: &Project, command: &Command) -> Result<Exit> {
    match *command {}
}
