//! `agent-loop init scaffold`

use anyhow::Result;

use crate::base::project::Project;
use crate::board::Prefix;
use crate::cli::Exit;
use crate::init::{self, Action, Scaffold, Scaffolded};
use crate::ui::{Page, Render, Tag, Ui};

/// Write the starter files that are missing; overwrites nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop init scaffold --prefix SHOP --enforce")]
pub(super) struct Args {
    /// Start the board's card ids with PREFIX, and make no demo task
    #[arg(long)]
    prefix: Option<Prefix>,
    /// Let tasks close only on observed checks, move cards along, and git-ignore working files
    #[arg(long)]
    enforce: bool,
    /// Only show what would be written
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let request =
        Scaffold { prefix: args.prefix.as_ref(), enforce: args.enforce, dry_run: args.dry_run };
    ui.show(&init::scaffold(project, &request)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Scaffolded {
    fn render(&self, page: &mut Page) {
        for file in &self.files {
            let tag = match file.action {
                Action::Skip => Tag::Skip,
                _ if self.dry_run => Tag::DryRun,
                Action::Create => Tag::Create,
                Action::Update => Tag::Other("UPDATE"),
            };
            page.tagged(tag, &file.path);
        }
        if self.dry_run {
            return page.tagged(Tag::Ok, "nothing was written");
        }
        let task = &self.first_task;
        page.tagged(Tag::Ok, "the project is set up; commit these files");
        page.heading("Next:");
        page.line(format_args!(
            "  agent-loop workflow plan {task} --goal GOAL --file PATH --validation COMMAND"
        ));
        page.line(format_args!("  agent-loop workflow approve {task} --by NAME"));
        page.line(format_args!("  agent-loop workflow finish {task} --learning none"));
    }
}
