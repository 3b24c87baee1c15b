//! `agent-loop edit` and `verify-edit`

mod discard;
mod options;
mod prepare;
mod verify;

use anyhow::Result;

use crate::cli::{Exit, Output, Start};
use crate::ui::Ui;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub(in crate::cli) enum Command {
    Edit(Box<EditArgs>),
    VerifyEdit(VerifyEditArgs),
}

/// Change one method or function, from a bundle that holds just what the change needs
///
/// The bundle has a prompt with the target, its contracts, callers and tests, and the guidance for
/// their files. A runner makes the change, or you do. `edit verify` then judges the result.
#[derive(Debug, clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(
    arg_required_else_help = true,
    after_help = "Example:
  agent-loop edit Cart::add --task SHOP-1 --print-prompt -- 'Reject an empty SKU'
  agent-loop edit Cart::add --runner auto --replace-old '< 1' --replace-new '<= 0' -- 'Reword'
  agent-loop edit Cart::add --runner command --runner-command claude --runner-arg=-p -- 'Log it'
  agent-loop edit verify .agent-loop/edit/SHOP-1 --run-commands"
)]
pub(in crate::cli) struct EditArgs {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: options::Args,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Verify(verify::Args),
    Discard(discard::Args),
}

/// Judge an edit: run its gates and grade its answers (the same as `edit verify`)
#[derive(Debug, clap::Args)]
pub(in crate::cli) struct VerifyEditArgs {
    #[command(flatten)]
    args: verify::Args,
    #[command(flatten)]
    output: Output,
}

pub(in crate::cli) fn run(ui: &mut Ui, start: &Start, command: &Command) -> Result<Exit> {
    match command {
        Command::VerifyEdit(VerifyEditArgs { args, output }) => {
            ui.use_format(output.format);
            Ok(verify::run(ui, start, args))
        }
        Command::Edit(edit) => {
            ui.use_format(edit.output.format);
            match &edit.action {
                Some(Action::Verify(args)) => Ok(verify::run(ui, start, args)),
                Some(Action::Discard(args)) => discard::run(ui, start, args),
                None => prepare::run(ui, start, &edit.options),
            }
        }
    }
}
