//! `agent-loop session handoff`

use anyhow::Result;
use serde::Serialize;

use crate::base::project::Project;
use crate::cli::Exit;
use crate::ui::{Tag, Ui};
use crate::workflow;

/// Print all that someone needs to take a session over, as Markdown or JSON
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop session handoff SHOP-1\n  agent-loop session handoff SHOP-1 --save"
)]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
    /// Also keep it beside the contract, so that it travels with the branch
    #[arg(long)]
    save: bool,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    #[derive(Serialize)]
    struct Saved<'a> {
        task_id: &'a str,
        markdown: &'a str,
    }
    let name = &args.session.name;
    if args.save {
        let (handoff, path) = workflow::save_handoff(project, name)?;
        ui.show_as(&handoff, |page| page.block(&handoff.markdown()))?;
        ui.aside(|page| {
            page.tagged(Tag::Ok, format_args!("saved as {path}; commit it with the work"))
        });
    } else if let Some(markdown) = workflow::saved_handoff(project, name)? {
        ui.show_as(&Saved { task_id: name, markdown: &markdown }, |page| page.block(&markdown))?;
    } else {
        let handoff = workflow::handoff(project, name)?;
        ui.show_as(&handoff, |page| page.block(&handoff.markdown()))?;
    }
    Ok(Exit::SUCCESS)
}
