//! `agent-loop workflow inbox`

use anyhow::Result;

use crate::base::project::Project;
use crate::base::step::Step;
use crate::cli::Exit;
use crate::desk;
use crate::ui::{Tag, Ui};

/// List all that waits for a person, in every worktree and on every local or fetched branch
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop workflow inbox\n  agent-loop workflow inbox --format json"
)]
pub(super) struct Args {}

pub(super) fn run(ui: &Ui, project: &Project) -> Result<Exit> {
    let inbox = desk::inbox(project)?;
    ui.show_as(&inbox, |page| {
        inbox.warnings.iter().for_each(|warning| page.tagged(Tag::Warn, warning));
        if inbox.items.is_empty() {
            page.line("Nothing waits for a person.");
        }
        for item in &inbox.items {
            let place = if item.place == project.root {
                "here".into()
            } else {
                format!("in {}", item.place)
            };
            page.heading(format_args!("{} {}: {}", item.kind, item.task_id, item.summary));
            page.line(format_args!("  {}, {place}", desk::age(&item.since, &project.now())));
            if let Step::ApproveRevision { task, .. } = &item.command {
                page.line(format_args!("  {}", Step::Show(task.clone())));
            }
            page.line(format_args!("  {}", item.command));
        }
    })?;
    Ok(Exit::SUCCESS)
}
