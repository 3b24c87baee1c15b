//! `agent-loop board`

use anyhow::Result;

use super::{Exit, Output, Start};
use crate::ui::Ui;

#[derive(Debug, clap::Args)]
pub(super) struct BoardArgs {
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &BoardArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    start.project(ui)?;
    Ok(Exit::USAGE)
}

#[derive(Debug, clap::Args)]
pub(super) struct VerifyAliasArgs {}

pub(super) fn run_verify_alias(_: &mut Ui, _: &Start, _: &VerifyAliasArgs) -> Result<Exit> {
    Ok(Exit::USAGE)
}

/// Prints a mistake in the command line in the board's JSON shape.
pub(super) fn report_usage_error(ui: &Ui, error: &anyhow::Error) {
    ui.error(error);
}
