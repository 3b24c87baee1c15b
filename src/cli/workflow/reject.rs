//! `agent-loop workflow reject`

use anyhow::Result;

use super::shown::decision_place;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::{Render, Tag, Ui};
use crate::workflow;

/// Turn a candidate down, and tell the agent why; an earlier approval stays in force
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop workflow reject SHOP-1 --by lead --reason 'Keep it to src/Cart'"
)]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Who rejects; there is no default
    #[arg(long, value_name = "NAME")]
    by: Actor,
    /// What is wrong with the plan
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: String,
    /// Refuse unless the plan is still at this revision
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
}

pub(super) fn run(ui: &Ui, here: &Project, args: &Args) -> Result<Exit> {
    let project = decision_place(ui, here, &args.task)?;
    let rejected = workflow::reject(&project, &args.task, &args.by, &args.reason, args.revision)?;
    ui.show_as(&rejected, |page| {
        let stays = rejected.in_force.map(|earlier| format!("; revision {earlier} stays in force"));
        page.tagged(
            Tag::Ok,
            format_args!(
                "{}: revision {} is rejected{}",
                args.task,
                rejected.revision,
                stays.unwrap_or_default()
            ),
        );
        rejected.remarks.render(page);
    })?;
    Ok(Exit::SUCCESS)
}
