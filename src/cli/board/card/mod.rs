//! `agent-loop board card`

mod fields;
mod show;

use anyhow::Result;

use self::fields::FieldArgs;
use super::Reporter;
use super::mutation::{self, ClaimTerms};
use crate::base::ids::Actor;
use crate::board::{self, Board, CardId, Change, Lane, WriteOptions};
use crate::cli::Exit;

/// Show, create and change one card
#[derive(Debug, clap::Args)]
#[command(arg_required_else_help = true)]
#[command(after_help = "Example:\n  agent-loop board card show SHOP-1")]
pub(super) struct CardArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Show(show::ShowArgs),

    /// Write a new card
    #[command(after_help = "Example:
  agent-loop board card create --title 'Round totals' --brief 'Round once.' --priority 1")]
    Create {
        /// The card's id [default: the next one that no worktree has used]
        id: Option<CardId>,
        /// The lane in which it starts
        #[arg(long, default_value = "BACKLOG")]
        lane: Lane,
        #[command(flatten)]
        fields: FieldArgs,
        /// Check and report, and write nothing
        #[arg(long)]
        dry_run: bool,
    },

    /// Set fields of a card, or clear them with an empty value; the rest of its file stays
    #[command(after_help = "Example:
  agent-loop board card update SHOP-2 --next 'Write the test' --depends-on SHOP-1 --wave ''")]
    Update {
        #[command(flatten)]
        fields: FieldArgs,
        #[command(flatten)]
        target: Target,
    },

    /// Move a card to another lane, along a transition of the board
    #[command(after_help = "Example:\n  agent-loop board card move SHOP-2 --to DOING")]
    Move {
        /// The lane to move it to
        #[arg(long, value_name = "LANE")]
        to: Lane,
        /// Who moves it; moving a card that someone else holds warns
        #[arg(long, alias = "by", value_name = "NAME")]
        actor: Option<Actor>,
        #[command(flatten)]
        target: Target,
    },

    /// Reserve a card in all worktrees, or renew your claim
    #[command(after_help = "Example:
  agent-loop board card claim SHOP-2 --by ann --expires 4h --move-to-doing")]
    Claim {
        #[command(flatten)]
        terms: ClaimTerms,
        #[command(flatten)]
        target: Target,
    },

    /// Give up your claim on a card
    #[command(after_help = "Example:\n  agent-loop board card release SHOP-2 --by ann")]
    Release {
        /// Who holds the claim [default: AGENT_LOOP_ACTOR, else git's user.name]
        #[arg(long, value_name = "NAME")]
        by: Option<Actor>,
        #[command(flatten)]
        target: Target,
    },

    /// Move a finished card into the board's archiveDirectory
    #[command(after_help = "Example:\n  agent-loop board card archive SHOP-2")]
    Archive(Target),

    /// Bring an archived card back
    #[command(after_help = "Example:\n  agent-loop board card restore SHOP-2")]
    Restore(Target),
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The card
    id: CardId,
    /// Exit with 3 unless the card still has this revision, as `card show` prints it
    #[arg(long, value_name = "HEX", value_parser = board::revision)]
    expected_revision: Option<String>,
    /// Check and report, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(out: &Reporter, board: &Board, args: &CardArgs) -> Result<Exit> {
    let (target, change) = match &args.command {
        Command::Show(args) => return show::run(out, board, args),
        Command::Create { id, lane, fields, dry_run } => {
            let created = board.create(id.as_ref(), lane, &fields.given(), *dry_run)?;
            return mutation::show(out, &created);
        }
        Command::Update { target, fields } => (target, Change::Update(fields.given())),
        Command::Move { target, to, actor } => {
            (target, Change::Move { to: to.clone(), actor: actor.clone() })
        }
        Command::Claim { target, terms } => (target, Change::Claim(terms.request())),
        Command::Release { target, by } => (target, Change::Release { by: by.clone() }),
        Command::Archive(target) => (target, Change::Archive),
        Command::Restore(target) => (target, Change::Restore),
    };
    let options = WriteOptions {
        dry_run: target.dry_run,
        expected_revision: target.expected_revision.clone(),
    };
    mutation::show(out, &board.change(&target.id, &change, &options)?)
}
