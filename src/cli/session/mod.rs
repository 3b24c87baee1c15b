//! `agent-loop session`

mod brief;
mod checkpoint;
mod claim;
mod close;
mod handoff;
mod learning;
mod list;
mod prune;
mod record;
mod show;
mod start;
mod validation;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{Exit, Output, Start, chat};
use crate::ui::Ui;

/// Keep a task's working memory: claims, notes, evidence and handoffs
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop session checkpoint SHOP-1 --title 'Rounding works' --body 'Taxes are next.'
  agent-loop session handoff SHOP-1")]
pub(super) struct SessionArgs {
    #[command(subcommand)]
    command: Command,
    /// The sessions folder, if it is not the project's own
    #[arg(long, global = true, value_name = "DIR", display_order = 899)]
    root: Option<Utf8PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Start(start::Args),
    Claim(claim::Args),
    Checkpoint(checkpoint::Args),
    Record(record::Args),
    Brief(brief::Args),
    Validation(validation::Args),
    Learning(learning::Args),
    Handoff(handoff::Args),
    Close(close::Args),
    List(list::Args),
    Show(show::Args),
    Prune(prune::Args),
    #[command(flatten)]
    Chat(chat::Command),
}

#[derive(Debug, clap::Args)]
struct Named {
    /// A session's id, or the id of its task
    #[arg(value_name = "ID", value_parser = super::non_blank)]
    name: String,
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &SessionArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    let mut project = start.project(ui)?;
    if let Some(typed) = &args.root {
        project.layout.sessions = project.typed_path(typed);
    }
    match &args.command {
        Command::Start(args) => start::run(ui, &project, args),
        Command::Claim(args) => claim::run(ui, &project, args),
        Command::Checkpoint(args) => checkpoint::run(ui, &project, args),
        Command::Record(args) => record::run(ui, &project, args),
        Command::Brief(args) => brief::run(ui, &project, args),
        Command::Validation(args) => validation::run(ui, &project, args),
        Command::Learning(args) => learning::run(ui, &project, args),
        Command::Handoff(args) => handoff::run(ui, &project, args),
        Command::Close(args) => close::run(ui, &project, args),
        Command::List(args) => list::run(ui, &project, args),
        Command::Show(args) => show::run(ui, &project, args),
        Command::Chat(command) => chat::run(ui, &project, command),
        Command::Prune(args) => prune::run(ui, &project, args),
    }
}
