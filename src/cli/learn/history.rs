//! `agent-loop learn history-rebuild` and `history-status`

use anyhow::Result;
use serde_json::json;

use crate::base::project::Project;
use crate::base::text::count;
use crate::cli::Exit;
use crate::learn::{self, Root};
use crate::ui::{Tag, Ui};

/// Write the summaries of active guidance and closed records to history/
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn history-rebuild")]
pub(super) struct RebuildArgs {
    /// Only say what they would hold
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn rebuild(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &RebuildArgs,
) -> Result<Exit> {
    let figures = learn::rebuild_projections(project, root, args.dry_run)?;
    ui.show_as(&figures, |page| {
        page.tagged(
            if args.dry_run { Tag::DryRun } else { Tag::Ok },
            format_args!(
                "Summarised {} as {} and {}",
                count(figures.files_read, "file"),
                count(figures.active_guidance_record_count, "active rule"),
                count(figures.archived_record_count, "closed record"),
            ),
        );
    })?;
    Ok(Exit::SUCCESS)
}

/// Fail unless the summaries in history/ match the records
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn history-status")]
pub(super) struct StatusArgs {}

pub(super) fn status(ui: &mut Ui, project: &Project, root: &Root) -> Result<Exit> {
    let stale = learn::stale_projections(project, root)?;
    ui.show_as(&json!({"ok": stale.is_empty(), "stale": stale}), |page| {
        for file in &stale {
            page.tagged(Tag::Fail, format_args!("{file} is missing or stale"));
        }
        if stale.is_empty() {
            page.tagged(Tag::Ok, "The history projections are current.");
        } else {
            page.line("Next: agent-loop learn history-rebuild");
        }
    })?;
    Ok(Exit::success_if(stale.is_empty()))
}
