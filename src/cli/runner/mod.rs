//! `agent-loop workflow run` and its companions

mod answer;
mod log;
mod run;
mod shown;
mod solver;
mod tree;

use anyhow::Result;

pub(super) use self::run::Setup;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::ui::Ui;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(in crate::cli) enum Command {
    Run(run::Args),
    Solver(solver::Args),
    Answer(answer::Args),
    Log(log::Args),
}

pub(in crate::cli) fn run(ui: &Ui, project: &Project, command: &Command) -> Result<Exit> {
    match command {
        Command::Run(args) => run::run(ui, project, args),
        Command::Solver(args) => solver::run(ui, project, args),
        Command::Answer(args) => answer::run(ui, project, args),
        Command::Log(args) => log::run(ui, project, args),
    }
}

impl Command {
    pub(in crate::cli) fn name(&self) -> &'static str {
        match self {
            Self::Run(_) => "run",
            Self::Solver(_) => "solver",
            Self::Answer(_) => "answer",
            Self::Log(_) => "log",
        }
    }
}
