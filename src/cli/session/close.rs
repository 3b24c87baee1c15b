//! `agent-loop session close`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::task::contract::Closure;
use crate::ui::{Tag, Ui};
use crate::workflow;

/// Close a session; under `enforce`, `done` must pass the task's gates
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop session close SHOP-1 --status dropped --reason 'No longer needed'"
)]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
    /// How it ends
    #[arg(long, default_value = "done")]
    status: Closure,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: Option<String>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let (session, gated) =
        workflow::close_session(project, &args.session.name, args.status, args.reason.as_deref())?;
    match gated {
        Some(closing) => ui.show(&closing)?,
        None => ui.show_as(&session, |page| {
            page.tagged(Tag::Ok, format_args!("{} is closed as {}", session.id, session.status))
        })?,
    }
    Ok(Exit::success_if(!session.is_open()))
}
