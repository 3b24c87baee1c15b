//! `agent-loop workflow plan`

use anyhow::Result;

use super::shown::BriefArgs;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::Ui;
use crate::workflow::{self, Plan};

/// Propose a task's goal, scope and checks, for a person to approve
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("where").required(true).multiple(true))]
#[command(after_help = "Example:
  agent-loop workflow plan --goal 'Round totals' --file src/Cart --file tests
  agent-loop workflow plan SHOP-1 --goal 'Round totals' --file src/Cart --file tests \\
    --validation vendor/bin/phpunit")]
pub(super) struct Args {
    /// The task's id, such as SHOP-1 [default: the board's next free one]
    task: Option<TaskId>,
    /// What the task is for; under follow_board, the card's by default
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    goal: Option<String>,
    /// A file, folder or glob that the task may change; repeatable
    #[arg(long, group = "where", value_name = "PATH", value_parser = non_blank)]
    file: Vec<String>,
    /// Like --file; where both are given, only these count
    #[arg(long, group = "where", value_name = "PATH", value_parser = non_blank)]
    scope: Vec<String>,
    #[command(flatten)]
    brief: BriefArgs,
    /// Who plans [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// The branch that the work goes to [default: origin/HEAD, else main or master]
    #[arg(long, value_name = "BRANCH", value_parser = non_blank)]
    base: Option<String>,
    /// The commit to measure changes from [default: HEAD]
    #[arg(long, value_name = "COMMIT", value_parser = non_blank)]
    base_commit: Option<String>,
    /// Mark the session as an experiment, which verify skips
    #[arg(long)]
    ephemeral: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let scope =
        project.typed_scope(if args.scope.is_empty() { &args.file } else { &args.scope })?;
    let plan = Plan {
        brief: args.brief.brief(args.goal.as_deref().unwrap_or_default(), scope),
        by: project.actor(args.by.as_ref())?,
        base_commit: args.base_commit.as_deref(),
        base_branch: args.base.as_deref(),
        ephemeral: args.ephemeral,
    };
    ui.show(&workflow::plan(project, args.task.as_ref(), &plan)?)?;
    Ok(Exit::SUCCESS)
}
