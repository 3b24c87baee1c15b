//! `agent-loop workflow amend`

use anyhow::Result;

use super::shown::TestArgs;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::task::contract::Allowance;
use crate::task::places;
use crate::ui::Ui;
use crate::workflow::{self, Amendment};

/// Propose the next revision of a brief, keeping all that is not named
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow amend SHOP-1 --add-scope src/Money.php")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Replace the goal
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    goal: Option<String>,
    /// Add a file, folder or glob to the scope; repeatable
    #[arg(long, value_name = "PATH", value_parser = non_blank)]
    add_scope: Vec<String>,
    /// Take an entry out of the scope; repeatable
    #[arg(long, value_name = "PATH", value_parser = non_blank)]
    remove_scope: Vec<String>,
    /// Tell the approver why
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Add a command that must pass; repeatable
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    add_validation: Vec<String>,
    /// Add something the task must not do; repeatable
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    non_goal: Vec<String>,
    /// Ask to lift a gate; repeatable
    #[arg(long, value_name = "WHAT")]
    allow: Vec<Allowance>,
    #[command(flatten)]
    tests: TestArgs,
    /// Take a new baseline, which excuses what lies outside the scope now
    #[arg(long)]
    rebase: bool,
    /// Who amends [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    places::ensure_here(project, &args.task)?;
    let amendment = Amendment {
        goal: args.goal.as_deref(),
        scope: project.typed_scope(&args.add_scope)?,
        less_scope: project.typed_scope(&args.remove_scope)?,
        reason: args.reason.as_deref(),
        validation: &args.add_validation,
        non_goals: &args.non_goal,
        allow: &args.allow,
        kind: args.tests.kind,
        changes_tests: &args.tests.changes_test,
        rebase: args.rebase,
        by: args.by.as_ref(),
    };
    ui.show(&workflow::amend(project, &args.task, amendment)?)?;
    Ok(Exit::SUCCESS)
}
