//! `agent-loop session handoff`

use anyhow::Result;

use crate::base::markdown;
use crate::base::project::Project;
use crate::cli::Exit;
use crate::session::{self, Handoff};
use crate::ui::{Page, Render, Ui};

/// Print all that someone needs to take a session over, as Markdown or JSON
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop session handoff SHOP-1")]
pub(super) struct Args {
    #[command(flatten)]
    session: super::Named,
}

pub(super) fn run(ui: &Ui, project: &Project, args: &Args) -> Result<Exit> {
    ui.show(&session::resolve(project, &args.session.name)?.handoff()?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Handoff {
    fn render(&self, page: &mut Page) {
        let reason = self.closed_reason.as_ref().map(|reason| format!(" ({reason})"));
        page.line(format_args!("# Session handoff: {}", self.session_id));
        page.blank();
        page.line(format_args!("- Task: {}", self.task_id));
        page.line(format_args!("- Status: {}{}", self.status, reason.unwrap_or_default()));
        page.line(format_args!("- Claimed by: {}", self.claimed_by.as_deref().unwrap_or("-")));
        page.line(format_args!("- Base commit: {}", self.base_commit.as_deref().unwrap_or("-")));

        let bullets = |items: &[String]| {
            let lines: Vec<_> = items
                .iter()
                .map(|item| format!("- {}", crate::base::text::one_line(item)))
                .collect();
            (!lines.is_empty()).then(|| lines.join("\n"))
        };
        let history = self.validation.iter().map(|record| {
            let (command, revision) = (markdown::code(&record.command), record.revision);
            format!(
                "{command}: {} with exit code {} (revision {revision}, {})",
                record.status, record.exit_code, record.source
            )
        });
        for (title, body) in [
            ("Goal", self.goal.clone()),
            ("Next action", self.next_action.clone()),
            ("Latest checkpoint", self.latest_checkpoint.clone()),
            ("Decisions", bullets(&self.decisions)),
            ("Assumptions", bullets(&self.assumptions)),
            ("Validation history", bullets(&history.collect::<Vec<_>>())),
        ] {
            page.block(&format!(
                "\n## {title}\n\n{}",
                body.map_or("None.".into(), |body| markdown::body(&body))
            ));
        }
    }
}
