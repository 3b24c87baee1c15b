//! `agent-loop recall explain`

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::project::Project;
use crate::cli::learn::subject_of;
use crate::cli::{Exit, non_blank};
use crate::recall::{self, Compiled, Explanation};
use crate::ui::{Page, Render, Tag, Ui};

/// Say why each rule is or is not selected for a task
///
/// It judges the task's current brief against the learning root as it is now, and writes nothing.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop recall explain SHOP-1")]
pub(super) struct Args {
    /// A task that is planned or compiled
    #[arg(value_parser = non_blank)]
    task: String,
}

pub(super) fn run(ui: &mut Ui, project: &Project, Args { task: id }: &Args) -> Result<Exit> {
    let compiled = Compiled::read(&recall::folder_of(project, id))?;
    let Some(task) = subject_of(project, id)? else {
        refuse!(
            NotFound,
            "{id} has neither a brief nor a briefing";
            "plan it with `agent-loop workflow plan`, or run `agent-loop recall compile --task ID --file PATH`"
        );
    };
    ui.show(&recall::explain(project, &task, compiled.as_ref())?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Explanation {
    fn render(&self, page: &mut Page) {
        page.heading(format_args!("Task {}", self.task_id));
        for (label, values) in [("Files", &self.files), ("Tags", &self.tags)] {
            if !values.is_empty() {
                page.line(format_args!("{label}: {}", values.join(", ")));
            }
        }
        if self.rules.is_empty() {
            page.tagged(Tag::Info, "There is no approved guidance and no constraint yet.");
        }
        let (selected, others): (Vec<_>, _) =
            self.rules.iter().partition(|rule| rule.item.selected);
        for (tag, verdict, rules) in
            [(Tag::Ok, "selected", selected), (Tag::Skip, "not selected", others)]
        {
            for rule in rules {
                page.tagged(
                    tag,
                    format_args!("{} is {verdict}: {}", rule.item.guidance_id, rule.why),
                );
            }
        }
        for id in &self.rejections {
            page.tagged(Tag::Note, format_args!("{id} was rejected, and the briefing warns of it"));
        }
        if let Some(block) = &self.block {
            page.tagged(
                Tag::Fail,
                format_args!("No briefing can be compiled: {}; {}", block.reason, block.hint),
            );
        } else if self.briefing_is_current == Some(false) {
            page.tagged(
                Tag::Warn,
                "The compiled briefing is older, and has other rules than these.",
            );
        }
    }
}
