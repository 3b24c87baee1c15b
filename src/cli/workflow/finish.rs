//! `agent-loop workflow finish`

use anyhow::Result;

use super::shown::Timeout;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::cli::relay::Relay;
use crate::cli::{Exit, non_blank};
use crate::recall::RuleOutcome;
use crate::task::places;
use crate::ui::Ui;
use crate::workflow::{self, Finish, Validation};

/// Run the checks, and close the task if they pass and the changes lie in the scope
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow finish SHOP-1 --learning none")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Whether the task taught anything worth keeping
    #[arg(long, value_name = "DECISION")]
    learning: Option<Learning>,
    /// The reason for that decision
    #[arg(long, requires = "learning", value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: Option<String>,
    /// How a rule of the briefing did: helpful, irrelevant, harmful, not_used or unknown; repeatable
    #[arg(long, value_name = "ID=VALUE")]
    outcome: Vec<RuleOutcome>,
    /// Who finishes [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// Also run the checks that have already passed on this code
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    timeout: Timeout,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    places::ensure_here(project, &args.task)?;
    let request = Finish {
        checks: Validation { force: args.force, setup: args.timeout.setup(), by: args.by.as_ref() },
        learning: args.learning,
        reason: args.reason.as_deref(),
        outcomes: &args.outcome,

        run: None,
    };
    let mut relay = Relay::for_task(ui);
    let closing = workflow::finish(project, &args.task, &request, &mut relay)?;
    let exit = Exit::success_if(closing.assessment.ok);
    relay.show_closing(closing)?;
    Ok(exit)
}
