//! `agent-loop init scaffold`

use anyhow::Result;

use crate::base::project::Project;
use crate::base::text::shell_word;
use crate::board::Prefix;
use crate::cli::{Exit, non_blank};
use crate::init::{self, Action, Scaffold, Scaffolded};
use crate::proof::LOADER_FILE;
use crate::ui::{Page, Render, Tag, Ui};

/// Write the starter files that are missing; overwrites nothing
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop init scaffold --prefix SHOP --check 'composer test'"
)]
pub(super) struct Args {
    /// Start the board's card ids with PREFIX, and make no demo task
    #[arg(long)]
    prefix: Option<Prefix>,
    /// A command that every task must pass, beside its own; repeatable
    #[arg(long, value_name = "COMMAND", value_parser = non_blank)]
    check: Vec<String>,
    /// Bring an older set-up to today's settings: cards follow tasks, and git ignores working files
    #[arg(long)]
    enforce: bool,
    /// Also write .agent-loop/loader.php, through which tests in a container report
    #[arg(long)]
    container: bool,
    /// Only show what would be written
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let request = Scaffold {
        prefix: args.prefix.as_ref(),
        enforce: args.enforce,
        checks: &args.check,
        container: args.container,
        dry_run: args.dry_run,
    };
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
        let (task, program) = (&self.first_task, crate::ui::program());
        page.tagged(Tag::Ok, "the project is set up; commit these files");
        if self.files.iter().any(|file| file.path == LOADER_FILE) {
            page.tagged(Tag::Note, format_args!("list {LOADER_FILE} under autoload-dev.files in composer.json, and run `composer dump-autoload`"));
        }
        if let Some(command) = self.test_command {
            let set = format!("{program} init scaffold --check {}", shell_word(command));
            page.tagged(
                Tag::Note,
                format_args!(
                    "the tests seem to run with `{command}`; `{set}` holds every task to that"
                ),
            );
        }
        let check = if self.checks.is_empty() { " --validation COMMAND" } else { "" };
        page.heading("Next:");
        page.line(format_args!("  {program} workflow plan {task} --goal GOAL --file PATH{check}"));
        page.line(format_args!("  {program} workflow approve {task} --by NAME"));
        page.line(format_args!("  {program} workflow finish {task} --learning none"));
    }
}
