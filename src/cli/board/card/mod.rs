//! `agent-loop board card`

mod show;

use anyhow::Result;

use super::Reporter;
use crate::board::Board;
use crate::cli::Exit;

/// Show, create and change one card
#[derive(Debug, clap::Args)]
#[command(arg_required_else_help = true)]
#[command(after_help = "Example:\n  agent-loop board card show SHOP-1")]
pub(super) struct CardArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Show(show::ShowArgs),
}

pub(super) fn run(out: &Reporter, board: &Board, args: &CardArgs) -> Result<Exit> {
    match &args.command {
        Command::Show(args) => show::run(out, board, args),
    }
}
