//! `agent-loop session prune`

use anyhow::Result;

use crate::base::project::Project;
use crate::base::text::count;
use crate::cli::Exit;
use crate::task::contract::Closure;
use crate::ui::Ui;
use crate::workflow::{self, Prune};

/// Delete old closed sessions; briefs, approvals and receipts stay
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session prune --keep-days 7 --dry-run")]
pub(super) struct Args {
    /// Keep what changed within this many days
    #[arg(long, value_name = "N", default_value_t = 30)]
    keep_days: u32,
    /// Which closed sessions go; open ones never do
    #[arg(long, value_delimiter = ',', default_value = "done,dropped")]
    status: Vec<Closure>,
    /// Only show what would go
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let request =
        Prune { keep_days: args.keep_days, statuses: &args.status, dry_run: args.dry_run };
    let result = workflow::prune(project, &request)?;
    ui.show_as(&result, |page| {
        let verb = if result.dry_run { "Would prune" } else { "Pruned" };
        page.line(format_args!("{verb} {}", count(result.sessions.len(), "session")));
        for id in &result.sessions {
            page.line(format_args!("- {id}"));
        }
    })?;
    for warning in &result.warnings {
        ui.warn(warning);
    }
    Ok(Exit::SUCCESS)
}
