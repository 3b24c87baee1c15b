//! `agent-loop memory`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Exit, Output, Start};
use crate::memory::{self, Review};
use crate::ui::{Page, Render, Tag, Ui};

/// Find the archived lessons in MEMORY.md that still need a home
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop memory review")]
pub(super) struct MemoryArgs {
    #[command(subcommand)]
    command: Option<Command>,
    /// The file to read [default: MEMORY.md at the project's top]
    #[arg(long, global = true, value_name = "PATH")]
    file: Option<Utf8PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Count the rules and list the lessons that await promotion (the default)
    #[command(after_help = "Example:\n  agent-loop memory review --file docs/MEMORY.md")]
    Review,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &MemoryArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    let project = start.project(ui)?;
    let file = args
        .file
        .as_ref()
        .map_or_else(|| project.root.join("MEMORY.md"), |f| project.typed_path(f));
    match args.command {
        Some(Command::Review) | None => ui.show(&memory::review(&file)?)?,
    }
    Ok(Exit::SUCCESS)
}

impl Render for Review {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Durable rules: {}", self.rules));
        page.line(format_args!("Archived rows: {}", self.archived));
        page.line(format_args!("Pending promotion: {}", self.pending.len()));
        for warning in &self.warnings {
            page.tagged(Tag::Warn, warning);
        }
        if self.pending.is_empty() && self.warnings.is_empty() {
            page.tagged(Tag::Ok, "No archived lesson awaits promotion.");
        }
        for row in &self.pending {
            page.line(format_args!(
                "- {}: {} (promoted to: {})",
                row.task, row.lesson, row.promoted_to
            ));
        }
    }
}
