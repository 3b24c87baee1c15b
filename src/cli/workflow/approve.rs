//! `agent-loop workflow approve`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::shown::decision_place;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::cli::Exit;
use crate::ui::{Page, Render, Tag, Ui};
use crate::workflow::{self, Approved, Briefs, Consent, Term, TermChange};

/// Approve and seal the current revision of a brief, and compile its briefing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop workflow approve SHOP-1 --by lead
  agent-loop workflow approve SHOP-1 --by lead --sign ~/.ssh/id_ed25519")]
pub(super) struct Args {
    /// The task's id
    task: TaskId,
    /// Who approves; there is no default
    #[arg(long, value_name = "NAME")]
    by: Actor,
    /// Sign with this SSH key: a private key file, or the public key of one in ssh-agent
    #[arg(long, value_name = "KEY")]
    sign: Option<Utf8PathBuf>,
    /// Refuse unless the plan is still at this revision
    #[arg(long, value_name = "N")]
    revision: Option<u32>,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    let key = args.sign.as_ref().map(|key| project.typed_path(key));
    let consent = Consent { by: &args.by, key: key.as_deref(), revision: args.revision };
    let project = decision_place(ui, project, &args.task)?;
    ui.show(&workflow::approve(&project, &args.task, consent, Briefs::Yes)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Term {
    fn render(&self, page: &mut Page) {
        let mark = match self.change {
            TermChange::None => ' ',
            TermChange::Added => '+',
            TermChange::Removed => '-',
        };
        page.line(format_args!("{mark} {:<9} {}", self.label, self.text));
    }
}

impl Render for Approved {
    fn render(&self, page: &mut Page) {
        let (task, revision, by) = (&self.task_id, self.revision, &self.approved_by);
        let verb = if self.already_approved { "was already" } else { "is" };
        let signed = if self.signed { " and signed" } else { "" };
        let compared =
            self.compared_with.map(|last| format!("; + and - compare it with revision {last}"));
        page.tagged(
            Tag::Ok,
            format_args!(
                "{task}: revision {revision} {verb} approved{signed} by {by}{}",
                compared.unwrap_or_default()
            ),
        );
        self.terms.iter().for_each(|term| term.render(page));
        self.tests.iter().for_each(|test| test.render(page));
        let excused = self.excused.lines();
        if !excused.is_empty() {
            page.tagged(
                Tag::Note,
                "changed outside the scope before the plan, and excused while they stay so:",
            );
            for path in excused {
                page.line(format_args!("  {path}"));
            }
        }
        self.remarks.render(page);
        if let Some(folder) = &self.briefing {
            page.tagged(Tag::Ok, format_args!("the agent's briefing is {folder}/system.md"));
        }
        self.next.iter().for_each(|next| next.render(page));
    }
}
