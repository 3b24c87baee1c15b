//! `agent-loop session close`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::relay::Relay;
use crate::cli::{Exit, non_blank};
use crate::task::contract::Closure;
use crate::ui::{Tag, Ui};
use crate::workflow::{self, Close};

/// Close a session; for a task with a contract, `done` is `workflow close`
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
    let request = Close { reason: args.reason.as_deref(), ..Close::default() };
    let mut relay = Relay::for_task(ui);
    let (session, gated) =
        workflow::close_session(project, &args.session.name, args.status, &request, &mut relay)?;
    match gated {
        Some(closing) => relay.show_closing(closing)?,
        None => ui.show_as(&session, |page| {
            page.tagged(Tag::Ok, format_args!("{} is closed as {}", session.id, session.status))
        })?,
    }
    Ok(Exit::success_if(!session.is_open()))
}
