//! `agent-loop workflow validate`

use anyhow::Result;

use super::shown::Timeout;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::Exit;
use crate::cli::relay::Relay;
use crate::task::places;
use crate::ui::Ui;
use crate::workflow::{self, Validation};

/// Run the approved checks and judge their tests, without closing the task
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow validate SHOP-1 --timeout 600")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Also run the checks that have already passed on this code
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    timeout: Timeout,
    /// Who runs them [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    places::ensure_here(project, &args.task)?;
    let options =
        Validation { force: args.force, setup: args.timeout.setup(), by: args.by.as_ref() };
    let mut relay = Relay::for_task(ui);
    let validated = workflow::validate(project, &args.task, &options, &mut relay)?;
    let exit = Exit::success_if(validated.ok);
    relay.show_validated(validated)?;
    Ok(exit)
}
