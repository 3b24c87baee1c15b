//! `agent-loop recall log-outcome`

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::learn::only_open_task;
use crate::cli::{Exit, non_blank};
use crate::recall::{self, DRAFT_FILE, Recorder, RuleOutcome};
use crate::ui::{Tag, Ui};

/// Record what each selected rule did for a task
///
/// The outcomes come from --outcome, or else from the draft that `compile` wrote.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop recall log-outcome --task SHOP-1 --commit 4f2a9c1 --outcome proposal.2026-01-05.3fa9c2=helpful")]
pub(super) struct Args {
    /// The draft [default: that of --task, or of the one open task]
    #[arg(long, value_name = "FILE", group = "source")]
    draft: Option<Utf8PathBuf>,
    /// The same as --draft
    #[arg(value_name = "DRAFT", group = "source")]
    bare_draft: Option<Utf8PathBuf>,
    /// The task whose draft to log
    #[arg(long, value_name = "ID", value_parser = non_blank, group = "source")]
    task: Option<String>,
    /// VALUE is helpful, irrelevant, harmful, not_used or unknown; `:comment` may follow (repeatable)
    #[arg(long = "outcome", value_name = "ID=VALUE")]
    outcomes: Vec<RuleOutcome>,
    /// Who judged [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "ACTOR")]
    by: Option<Actor>,
    /// The commit that holds the work
    #[arg(long, value_name = "REF", value_parser = non_blank)]
    commit: String,
}

pub(super) fn run(ui: &mut Ui, project: &Project, args: &Args) -> Result<Exit> {
    let draft = match (args.draft.as_ref().or(args.bare_draft.as_ref()), &args.task) {
        (Some(typed), _) => project.typed_path(typed),
        (None, Some(task)) => recall::folder_of(project, task).join(DRAFT_FILE),
        (None, None) => recall::folder_of(project, &only_open_task(project)?).join(DRAFT_FILE),
    };
    let recorder = Recorder { by: &project.actor(args.by.as_ref())?, commit: &args.commit };
    let logged = recall::log_draft(project, &draft, &args.outcomes, recorder)?;
    ui.show_as(&logged, |page| {
        let outcomes = text::count(logged.outcomes.len(), "outcome");
        page.tagged(Tag::Ok, format_args!("Logged {outcomes}: {}", logged.id));
        for id in &logged.already_logged {
            page.tagged(Tag::Skip, format_args!("{id} has its outcome already"));
        }
    })?;
    Ok(Exit::SUCCESS)
}
