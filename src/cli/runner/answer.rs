//! `agent-loop workflow answer`

use anyhow::Result;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::runner;
use crate::ui::{Render, Tag, Ui};

/// Answer the question that a run waits on
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop workflow answer SHOP-1 'Round half up, as the invoices do.'"
)]
pub(in crate::cli) struct Args {
    /// The task's id
    task: TaskId,
    /// The answer
    #[arg(value_parser = non_blank, allow_hyphen_values = true)]
    text: String,
    /// Who answers [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let mut report = runner::answer(project, &args.task, &args.text, args.by.as_ref())?;
    report.ok = true;
    ui.show_as(&report, |page| {
        page.tagged(Tag::Ok, format_args!("{}: the answer is recorded", args.task));
        report.next.iter().for_each(|next| next.render(page));
    })?;
    Ok(Exit::SUCCESS)
}
