//! `agent-loop init completions` and `man`, both made from the same definition as the help

use anyhow::Result;
use clap::CommandFactory;

use crate::base::error::refuse;
use crate::cli::{Cli, Exit};
use crate::ui::Ui;

/// Print the script that completes agent-loop's commands in a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop init completions bash > ~/.local/share/bash-completion/completions/agent-loop")]
pub(super) struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

pub(super) fn completions(ui: &Ui, args: &CompletionsArgs) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "agent-loop", &mut script);
    ui.raw(&script)?;
    Ok(Exit::SUCCESS)
}

/// Print the manual page of agent-loop, or of one of its commands
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop init man > agent-loop.1
  agent-loop init man workflow plan | man -l -")]
pub(super) struct ManArgs {
    /// The command's words
    command: Vec<String>,
}

pub(super) fn man(ui: &Ui, args: &ManArgs) -> Result<Exit> {
    let mut whole = Cli::command().disable_help_subcommand(true);
    whole.build();
    let found = args.command.iter().try_fold(&whole, |outer, name| outer.find_subcommand(name));
    let Some(command) = found else {
        refuse!(NotFound, "there is no command `{}`", args.command.join(" "); "see `agent-loop --help`");
    };
    let mut page = Vec::new();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    ui.raw(&page)?;
    Ok(Exit::SUCCESS)
}
