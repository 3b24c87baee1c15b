//! `agent-loop session start`

use anyhow::Result;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::session::{self, Opening};
use crate::ui::Ui;

/// Open a session for a task that has none open
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session start --task SHOP-1 --by ann")]
pub(super) struct Args {
    /// The task that the session is for
    #[arg(long, value_parser = non_blank)]
    task: String,
    /// Who claims it [default: AGENT_LOOP_ACTOR, else git's user.name, else nobody]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// The commit that the work starts from
    #[arg(long, value_name = "COMMIT", value_parser = non_blank)]
    base_commit: Option<String>,
    /// The part of the session's id after the date [default: the task]
    #[arg(long, value_name = "TEXT")]
    slug: Option<String>,
    /// Mark it as an experiment, which verify skips
    #[arg(long)]
    ephemeral: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let by = project.actor_if_known(args.by.as_ref());
    let opening = Opening {
        task: &args.task,
        by: by.as_ref().map(Actor::as_str),
        base_commit: args.base_commit.as_deref(),
        slug: args.slug.as_deref(),
        ephemeral: args.ephemeral,
    };
    let session = session::start(project, &opening)?;
    ui.show_as(&session, |page| {
        page.line(format_args!("Started session: {}", session.id));
        page.line(format_args!("Its notes are in {}/", project.relative(&session.folder)));
    })?;
    Ok(Exit::SUCCESS)
}
