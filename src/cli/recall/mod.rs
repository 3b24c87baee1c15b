//! `agent-loop recall`

use anyhow::Result;

use super::{Exit, Output, Start};
use crate::ui::Ui;

#[derive(Debug, clap::Args)]
pub(super) struct RecallArgs {
    #[command(flatten)]
    output: Output,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &RecallArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    start.project(ui)?;
    Ok(Exit::USAGE)
}
