//! `agent-loop edit discard`

use anyhow::Result;

use crate::base::ids::{Actor, TaskId};
use crate::cli::{Exit, Start, non_blank};
use crate::edit;
use crate::ui::{Tag, Ui};

/// Give up a task's bundle, so that the task can close without its verdict
///
/// No source file changes. It counts as a waiver: the task's receipt names you and your reason.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop edit discard SHOP-1 --by lead --reason 'Done by hand instead'"
)]
#[group(skip)]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Who decides this
    #[arg(long, value_name = "NAME")]
    by: Actor,
    /// Why the edit needs no verdict
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: String,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &Args) -> Result<Exit> {
    let discarded = edit::discard(&start.project(ui)?, &args.task, &args.by, &args.reason)?;
    ui.show_as(&discarded, |page| {
        page.tagged(
            Tag::Ok,
            format_args!("{} discarded the edit bundle of {}", args.by, args.task),
        );
    })?;
    Ok(Exit::SUCCESS)
}
