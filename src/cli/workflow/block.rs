//! `agent-loop workflow block`

use anyhow::Result;

use super::shown::{show_noted, work_place};
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::Ui;
use crate::workflow;

/// Say that the task cannot be done as approved, and leave it to a person
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop workflow block SHOP-1 --reason 'CartTest contradicts the goal'"
)]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// What stands in the way, and what a person would have to decide
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: String,
    /// Who gives up [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
}

pub(super) fn run(ui: &Ui, here: &Project, args: &Args) -> Result<Exit> {
    let project = work_place(ui, here, &args.task)?;
    let by = project.actor_if_known(args.by.as_ref()).map_or_else(|| "agent".parse(), Ok)?;
    let noted = workflow::block(&project, &args.task, &by, &args.reason)?;
    show_noted(ui, &noted, "it is blocked, and in a person's inbox")
}
