//! `agent-loop hook` and `mcp`

use anyhow::Result;

use crate::cli::{Exit, Start};
use crate::ui::Ui;

#[derive(Debug, clap::Subcommand)]
pub(in crate::cli) enum Command {}

pub(in crate::cli) fn run(_: &mut Ui, _: &Start, command: &Command) -> Result<Exit> {
    match *command {}
}
