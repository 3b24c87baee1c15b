//! `agent-loop session learning`

use anyhow::Result;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::record::Learning;
use crate::cli::Exit;
use crate::ui::{Tag, Ui};
use crate::workflow;

const EXAMPLE: &str =
    "Example:\n  agent-loop session learning decide SHOP-1 --status no_durable_learning";

/// Say whether a task taught anything worth keeping
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Decide(DecideArgs),
}

/// Record the learning decision for the current revision, replacing any earlier one
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
struct DecideArgs {
    #[command(flatten)]
    session: super::Named,
    /// The decision
    #[arg(long, value_name = "DECISION")]
    status: Learning,
    /// Who decides [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// Why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
}

pub(super) fn run(
    ui: &Ui,
    project: &Project,
    Args { command: Command::Decide(args) }: &Args,
) -> Result<Exit> {
    let by = project.actor(args.by.as_ref())?;
    let reason = args.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
    let decided = workflow::decide_learning(project, &args.session.name, args.status, &by, reason)?;
    ui.show_as(&decided, |page| {
        page.tagged(Tag::Ok, format_args!("{}: {}, by {by}", decided.task_id, decided.decision))
    })?;
    Ok(Exit::SUCCESS)
}
