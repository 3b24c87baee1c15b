//! `agent-loop session brief`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Named;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::workflow::shown::BriefArgs;
use crate::cli::{Exit, non_blank};
use crate::session;
use crate::ui::Ui;
use crate::workflow::{self, Briefs, Revise};

/// Write, approve or show a task's brief, step by step
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session brief show SHOP-1")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Write the task's first brief
    #[command(
        after_help = "Example:\n  agent-loop session brief create SHOP-1 --goal 'Round totals' --scope src --validation 'make test'"
    )]
    Create(WriteArgs),
    /// Replace the brief with a new candidate; nothing carries over
    #[command(
        after_help = "Example:\n  agent-loop session brief revise SHOP-1 --goal 'Round taxes' --scope src --validation 'make test'"
    )]
    Revise(WriteArgs),
    /// Approve the candidate, without compiling a briefing
    #[command(after_help = "Example:\n  agent-loop session brief approve SHOP-1 --by lead")]
    Approve {
        #[command(flatten)]
        session: Named,
        /// Who approves; there is no default
        #[arg(long, value_name = "NAME")]
        by: Actor,
        /// Sign with this SSH key: a private key file, or the public key of one in ssh-agent
        #[arg(long, value_name = "KEY")]
        sign: Option<Utf8PathBuf>,
    },
    /// Print the brief and its approval as JSON
    #[command(after_help = "Example:\n  agent-loop session brief show SHOP-1")]
    Show(Named),
}

#[derive(Debug, clap::Args)]
struct WriteArgs {
    #[command(flatten)]
    session: Named,
    /// What the task is for
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    goal: String,
    /// A file, folder or glob that the task may change; repeatable
    #[arg(long, required = true, value_name = "PATH")]
    scope: Vec<String>,
    #[command(flatten)]
    brief: BriefArgs,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let write = |args: &WriteArgs, revise| {
        let brief = args.brief.brief(&args.goal, project.typed_scope(&args.scope)?);
        ui.show(&workflow::write_brief(project, &args.session.name, brief, revise)?)
    };
    match &args.command {
        Command::Create(args) => write(args, Revise::First)?,
        Command::Revise(args) => write(args, Revise::Next)?,
        Command::Approve { session, by, sign } => {
            let session = session::resolve(project, &session.name)?;
            session.ensure_open()?;
            let consent = workflow::Consent { by, key: sign.as_deref(), revision: None };
            ui.show(&workflow::approve(project, &session.task(), consent, Briefs::No)?)?;
        }
        Command::Show(session) => ui.json(&workflow::shown_brief(project, &session.name)?)?,
    }
    Ok(Exit::SUCCESS)
}
