//! `agent-loop session record`

use anyhow::Result;

use super::checkpoint::NoteArgs;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::session::{self, NoteKind};
use crate::ui::{Tag, Ui};

/// Note a decision or an assumption
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop session record SHOP-1 --kind decision --title 'Round once, after summing'"
)]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
    /// What kind of note it is
    #[arg(long)]
    kind: NoteKind,
    #[command(flatten)]
    note: NoteArgs,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let noted = session::record(project, &args.session.name, args.kind, args.note.note())?;
    ui.show_as(&noted, |page| {
        page.tagged(Tag::Ok, format_args!("the {} is in {}", args.kind, noted.path))
    })?;
    Ok(Exit::SUCCESS)
}
