//! `agent-loop workflow solver`

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Serialize;

use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::Exit;
use crate::runner::{self, Listed};
use crate::ui::{Page, Render, Tag, Ui};

/// Read and approve the solver that a run is to follow
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop workflow solver show SHOP-1
  agent-loop workflow solver approve SHOP-1 --by lead")]
pub(in crate::cli) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Show the solver of a task's latest run, and whether it is approved
    #[command(after_help = "Example:\n  agent-loop workflow solver show SHOP-1")]
    Show {
        /// The task's id
        task: TaskId,
    },
    /// Approve that solver, as it is now, for this revision of the brief
    #[command(after_help = "Example:\n  agent-loop workflow solver approve SHOP-1 --by lead")]
    Approve {
        /// The task's id
        task: TaskId,
        /// Who approves; there is no default
        #[arg(long, value_name = "NAME")]
        by: Actor,
        /// Sign with this SSH key: a private key file, or the public key of one in ssh-agent
        #[arg(long, value_name = "KEY")]
        sign: Option<Utf8PathBuf>,
    },
    /// List the built-in solver and those in .agent-loop/solvers/
    #[command(after_help = "Example:\n  agent-loop workflow solver list")]
    List,
}

#[derive(Serialize)]
struct Library {
    solvers: Vec<Listed>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    match &args.command {
        Command::Show { task } => ui.show(&runner::proposal(project, task)?)?,
        Command::List => ui.show(&Library { solvers: runner::list(project)? })?,
        Command::Approve { task, by, sign } => {
            let proposal = runner::approve(project, task, by, sign.as_deref())?;
            ui.show_as(&proposal, |page| {
                proposal.render(page);
                page.heading("Next:");
                page.line(format_args!("  agent-loop workflow run {task}"));
            })?;
        }
    }
    Ok(Exit::SUCCESS)
}

impl Render for Library {
    fn render(&self, page: &mut Page) {
        let width = self.solvers.iter().map(|listed| listed.name.len()).max().unwrap_or_default();
        for Listed { name, file, summary, fault } in &self.solvers {
            let source = file.as_deref().unwrap_or("built in");
            match fault {
                Some(fault) => page.tagged(Tag::Warn, fault),
                None => page.line(format_args!("{name:<width$}  {summary} ({source})")),
            }
        }
    }
}
