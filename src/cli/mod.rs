//! The command line: each command parses its flags, calls one function and shows the result.

mod board;
mod chat;
mod edit;
mod init;
mod learn;
mod machines;
mod map;
mod memory;
mod recall;
#[cfg(test)]
mod reference;
mod relay;
mod review;
mod runner;
mod session;
mod usage;
mod verify;
mod workflow;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use camino::Utf8PathBuf;
use clap::{CommandFactory, FromArgMatches, Parser};

use crate::base::project::Project;
use crate::ui::{Format, Ui};

/// Governs coding agents in PHP repositories: done is observed, not claimed
#[derive(Debug, Parser)]
#[command(name = "agent-loop", bin_name = "agent-loop", version, max_term_width = 100)]
#[command(after_help = "Example:
  agent-loop init scaffold --prefix SHOP
  agent-loop workflow plan SHOP-1 --goal 'Round totals' --file src/Cart --validation 'composer test'
  agent-loop workflow approve SHOP-1 --by lead
  agent-loop workflow finish SHOP-1 --learning none")]
struct Cli {
    #[command(flatten)]
    start: Start,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Init(init::InitArgs),
    Workflow(workflow::WorkflowArgs),
    Session(session::SessionArgs),
    Board(board::BoardArgs),
    #[command(name = "board:verify", hide = true)]
    BoardVerify(board::VerifyAliasArgs),
    Map(map::MapArgs),
    Recall(recall::RecallArgs),
    #[command(flatten)]
    Edit(edit::Command),
    Review(review::ReviewArgs),
    Learn(learn::LearnArgs),
    Memory(memory::MemoryArgs),
    Verify(verify::VerifyArgs),
    #[command(flatten)]
    Machines(machines::Command),
}

impl Cli {
    /// Only the named command's options are built, which saves a third of a short run.
    /// Help and mistakes need every command's description and aliases, so they get a second try.
    fn parse_words(args: &[OsString]) -> clap::error::Result<Self> {
        Self::try_parse_from(args).or_else(|_| {
            let mut whole = Self::whole_tree();
            Self::from_arg_matches(&whole.try_get_matches_from_mut(args)?)
                .map_err(|error| error.format(&mut whole))
        })
    }

    fn whole_tree() -> clap::Command {
        let mut whole = Self::command();
        whole.build();
        whole
    }
}

/// Runs the command that `args` spell; the first of them is the program's name.
pub(crate) fn run(args: Vec<OsString>) -> ExitCode {
    let mut ui = Ui::new();
    crate::base::person::ask_with(crate::ui::confirm);
    let exit = match Cli::parse_words(&args) {
        Ok(cli) => dispatch(&mut ui, &cli),
        Err(error) => usage::explain(&mut ui, &error, args),
    };
    let exit = exit.unwrap_or_else(|error| {
        ui.error(&error);
        Exit::FAILURE
    });
    exit.0.into()
}

fn dispatch(ui: &mut Ui, Cli { start, command }: &Cli) -> Result<Exit> {
    match command {
        Command::Init(args) => init::run(ui, start, args),
        Command::Workflow(args) => workflow::run(ui, start, args),
        Command::Session(args) => session::run(ui, start, args),
        Command::Board(args) => board::run(ui, start, args),
        Command::BoardVerify(args) => board::run_verify_alias(ui, start, args),
        Command::Map(args) => map::run(ui, start, args),
        Command::Recall(args) => recall::run(ui, start, args),
        Command::Review(args) => review::run(ui, start, args),
        Command::Learn(args) => learn::run(ui, start, args),
        Command::Memory(args) => memory::run(ui, start, args),
        Command::Edit(command) => edit::run(ui, start, command),
        Command::Machines(command) => machines::run(ui, start, command),
        Command::Verify(args) => verify::run(ui, start, args),
    }
}

/// A process exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Exit(u8);

impl Exit {
    const SUCCESS: Self = Self(0);
    const FAILURE: Self = Self(1);
    const USAGE: Self = Self(2);

    fn success_if(ok: bool) -> Self {
        if ok { Self::SUCCESS } else { Self::FAILURE }
    }
}

#[derive(Debug, clap::Args)]
struct Start {
    /// Work in DIR instead of the current folder
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 900)]
    directory: Option<Utf8PathBuf>,
}

impl Start {
    fn project(&self, ui: &mut Ui) -> Result<Project> {
        let project = Project::open(self.directory.as_deref())?;
        ui.shorten_paths(&project.root);
        Ok(project)
    }
}

#[derive(Debug, clap::Args)]
struct Output {
    /// How to print the result, and any error
    #[arg(long, global = true, value_enum, default_value_t, display_order = 901)]
    format: Format,
}

/// Parses a value that must say something; it is trimmed.
fn non_blank(value: &str) -> Result<String, &'static str> {
    match value.trim() {
        "" => Err("it must not be blank"),
        trimmed => Ok(trimmed.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_well_formed_and_has_an_example() {
        Cli::command().debug_assert();
        let mut pending = vec![Cli::whole_tree()];
        while let Some(command) = pending.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains("agent-loop "), "`{}` has no example", command.get_name());
            pending.extend(command.get_subcommands().filter(|c| c.get_name() != "help").cloned());
        }
    }
}
