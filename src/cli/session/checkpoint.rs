//! `agent-loop session checkpoint`

use anyhow::Result;

use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::session::{self, Note};
use crate::ui::{Tag, Ui};

/// Note where the work stands, so that someone can resume from there
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop session checkpoint SHOP-1 --title 'Rounding works' --body 'Taxes are next.'"
)]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
    #[command(flatten)]
    note: NoteArgs,
}

#[derive(Debug, clap::Args)]
pub(super) struct NoteArgs {
    /// One line, which `workflow context` shows
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    title: String,
    /// The details, in Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
}

impl NoteArgs {
    pub(super) fn note(&self) -> Note<'_> {
        Note { title: &self.title, body: self.body.as_deref() }
    }
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let noted = session::checkpoint(project, &args.session.name, args.note.note())?;
    ui.show_as(&noted, |page| {
        page.tagged(Tag::Ok, format_args!("the checkpoint is {}", noted.path))
    })?;
    Ok(Exit::SUCCESS)
}
