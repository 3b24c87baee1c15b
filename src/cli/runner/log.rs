//! `agent-loop workflow log`

use anyhow::Result;

use super::tree::Tree;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::runner;
use crate::ui::{Render, Ui};

/// Show what a run did: workflow, step, turn and tool, with tokens and time
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow log SHOP-1 -v")]
pub(in crate::cli) struct Args {
    /// The task whose latest run to show [default: the one that ran last]
    task: Option<TaskId>,
    /// Also show prompts, replies and tool output
    #[arg(short, long)]
    verbose: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let log = runner::log(project, args.task.as_ref())?;
    ui.show_as(&log, |page| {
        let mut tree = Tree::with_totals(args.verbose, &log.events);
        log.events.iter().for_each(|row| tree.add(page, row));
        log.report.render(page);
    })?;
    Ok(Exit::SUCCESS)
}
