//! `agent-loop session list`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::Exit;
use crate::session::{self, Session, Status};
use crate::ui::Ui;

/// List sessions, one a line
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session list --status active")]
pub(super) struct Args {
    /// Only those with this status
    #[arg(long)]
    status: Option<Status>,
    /// Only those of this task
    #[arg(long)]
    task: Option<String>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    #[derive(serde::Serialize)]
    struct Listed {
        sessions: Vec<Session>,
        /// The sessions that cannot be read.
        errors: Vec<String>,
    }

    let session::Listing { mut sessions, unreadable } = session::list(project)?;
    sessions.retain(|session| {
        args.status.is_none_or(|status| status == session.status)
            && args.task.as_ref().is_none_or(|task| *task == session.task_id)
    });
    let listed = Listed {
        sessions,
        errors: unreadable.iter().map(|error| project.describe(error)).collect(),
    };
    ui.show_as(&listed, |page| {
        for Session { id, status, task_id, claimed_by, closed_reason, .. } in &listed.sessions {
            let reason = closed_reason
                .as_ref()
                .map(|reason| format!(" reason={reason}"))
                .unwrap_or_default();
            page.line(format_args!(
                "{id:<40} {status:<8} task={task_id} claimed_by={}{reason}",
                claimed_by.as_deref().unwrap_or("-")
            ));
        }
    })?;
    for error in unreadable.iter().filter(|_| !ui.is_json()) {
        ui.error(error);
    }
    Ok(Exit::success_if(unreadable.is_empty()))
}
