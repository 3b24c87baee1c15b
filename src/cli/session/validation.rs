//! `agent-loop session validation`

use anyhow::Result;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::record::Outcome;
use crate::cli::{Exit, non_blank};
use crate::ui::{Tag, Ui};
use crate::workflow::{self, Reported};

const EXAMPLE: &str = "Example:
  agent-loop session validation record SHOP-1 --brief-revision 1 --command 'make test' \\
    --status passed --exit-code 0";

/// Report the result of a check that ran elsewhere
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Record(RecordArgs),
}

/// Append reported evidence; a reported pass counts only once agent-loop has run the command itself
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
struct RecordArgs {
    #[command(flatten)]
    session: super::Named,
    /// The revision of the brief that the result is for
    #[arg(long, alias = "contract-revision", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    brief_revision: u32,
    /// The command, exactly as the brief has it
    #[arg(long, value_parser = non_blank)]
    command: String,
    /// Its result; `passed` needs exit code 0
    #[arg(long)]
    status: Outcome,
    /// Its exit code
    #[arg(long, value_name = "N")]
    exit_code: u32,
    /// How long it took
    #[arg(long, value_name = "N")]
    duration_ms: Option<u64>,
    /// Who reports it [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// Anything worth knowing about the run
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
}

pub(super) fn run(
    ui: &Ui,
    project: &Project,
    Args { command: Command::Record(args) }: &Args,
) -> Result<Exit> {
    let reported = Reported {
        revision: args.brief_revision,
        command: &args.command,
        status: args.status,
        exit_code: args.exit_code,
        duration_ms: args.duration_ms,
        by: args.by.as_ref(),
        note: args.note.as_deref().map(str::trim).filter(|note| !note.is_empty()),
    };
    let (evidence, is_required) =
        workflow::record_reported(project, &args.session.name, &reported)?;
    if !is_required {
        ui.warn(format_args!(
            "the brief has no check `{}`, so this counts for no gate",
            evidence.command
        ));
    }
    ui.show_as(&evidence, |page| {
        page.tagged(
            Tag::Ok,
            format_args!("`{}` is reported as {}", evidence.command, evidence.status),
        );
    })?;
    Ok(Exit::SUCCESS)
}
