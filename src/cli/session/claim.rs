//! `agent-loop session claim`

use anyhow::Result;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::session;
use crate::ui::{Tag, Ui};

/// Say who works in a session
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session claim SHOP-1 --by bob")]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
    /// Who claims it [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// The commit that the work starts from
    #[arg(long, value_name = "COMMIT", value_parser = non_blank)]
    base_commit: Option<String>,
    /// Take it over from someone else
    #[arg(long)]
    force: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let by = project.actor(args.by.as_ref())?;
    let session =
        session::claim(project, &args.session.name, &by, args.base_commit.as_deref(), args.force)?;
    ui.show_as(&session, |page| {
        page.tagged(Tag::Ok, format_args!("{} is claimed by {by}", session.id))
    })?;
    Ok(Exit::SUCCESS)
}
