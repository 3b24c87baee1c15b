//! `agent-loop workflow start`

use anyhow::Result;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::ui::{Tag, Ui};
use crate::workflow::{self, Opening};

/// Open a session and compile a briefing: for some files, or again for an approved brief
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop workflow start SHOP-1 --file src/Cart/Cart.php")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// A file that the task is about; repeatable [default: the approved scope]
    #[arg(long, value_name = "PATH", value_parser = non_blank)]
    file: Vec<String>,
    /// Who claims the session [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// The commit that the work starts from
    #[arg(long, value_name = "COMMIT", value_parser = non_blank)]
    base_commit: Option<String>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let files = project.typed_entries(&args.file)?;
    let opening = Opening { files, by: args.by.as_ref(), base_commit: args.base_commit.as_deref() };
    let started = workflow::start(project, &args.task, &opening)?;
    ui.show_as(&started, |page| {
        page.tagged(
            Tag::Ok,
            format_args!("{} is open in the session {}", started.task_id, started.session_id),
        );
        page.tagged(
            Tag::Ok,
            format_args!("the agent's briefing is {}/system.md", started.briefing),
        );
    })?;
    Ok(Exit::SUCCESS)
}
