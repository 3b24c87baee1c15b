//! What the commands that write a card share.

use anyhow::Result;

use super::Reporter;
use crate::base::ids::Actor;
use crate::board::{ClaimRequest, Deadline, Mutation};
use crate::cli::Exit;

#[derive(Debug, clap::Args)]
pub(super) struct ClaimTerms {
    /// Who claims the card [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "NAME")]
    by: Option<Actor>,
    /// When others may take it over: a time, or a span like 4h [default: never]
    #[arg(long, value_name = "TIME")]
    expires: Option<Deadline>,
    /// Also move it to DOING, if a transition allows that
    #[arg(long)]
    move_to_doing: bool,
}

impl ClaimTerms {
    pub(super) fn request(&self) -> ClaimRequest {
        let Self { by, expires, move_to_doing } = self;
        ClaimRequest { by: by.clone(), expires: expires.clone(), move_to_doing: *move_to_doing }
    }
}

pub(super) fn show(out: &Reporter, mutation: &Mutation) -> Result<Exit> {
    let Mutation { operation, card, dry_run, effect, .. } = mutation;
    out.show("mutation-result", mutation, |page| {
        let old = effect.previous_revision.as_deref().unwrap_or("(new)");
        let note = if *dry_run { " (dry run)" } else { "" };
        page.line(format_args!("{operation} {card}: {old} -> {}{note}", effect.new_revision));
    })?;
    out.warn(&effect.warnings);
    Ok(Exit::SUCCESS)
}
