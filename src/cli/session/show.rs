//! `agent-loop session show`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::Exit;
use crate::session;
use crate::ui::Ui;

/// Print a session as JSON
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session show SHOP-1")]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    ui.json(&session::resolve(project, &args.session.name)?)?;
    Ok(Exit::SUCCESS)
}
