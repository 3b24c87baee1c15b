//! `agent-loop workflow context`

use anyhow::Result;

use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::ui::Ui;
use crate::workflow::{self, Budget};

/// Print what an agent needs to know about a task, within a budget
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow context SHOP-1 --max-lines 40")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// At least 12
    #[arg(long, value_name = "N", default_value_t = Budget::DEFAULT.lines, value_parser = at_least(Budget::SMALLEST.lines))]
    max_lines: usize,
    /// At least 512
    #[arg(long, value_name = "N", default_value_t = Budget::DEFAULT.bytes, value_parser = at_least(Budget::SMALLEST.bytes))]
    max_bytes: usize,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let context = workflow::context(
        project,
        &args.task,
        Budget { lines: args.max_lines, bytes: args.max_bytes },
    )?;
    ui.show_as(&context, |page| context.lines.iter().for_each(|line| page.line(line)))?;
    Ok(Exit::SUCCESS)
}

fn at_least(smallest: usize) -> clap::builder::RangedU64ValueParser<usize> {
    (smallest as u64..).into()
}
