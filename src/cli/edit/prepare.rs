//! `agent-loop edit TARGET -- INSTRUCTION`

use anyhow::Result;

use super::options::Args;
use crate::base::php::Checker;
use crate::base::project::Project;
use crate::base::text::{self, shell_word};
use crate::cli::map::with_progress;
use crate::cli::{Exit, Start};
use crate::edit::{self, Edited, RunnerName, Status};
use crate::ui::{Page, Tag, Ui};

pub(super) fn run(ui: &mut Ui, start: &Start, args: &Args) -> Result<Exit> {
    let mut project = start.project(ui)?;
    let request = args.request(&mut project)?;
    let edited = with_progress(|progress| edit::edit(&project, &request, progress))?;
    if ui.is_json() {
        ui.json(&edited)?;
    } else {
        edited.warnings.iter().for_each(|warning| ui.warn(warning));
        match &edited.prompt {
            // Standard output is then the prompt alone, ready for a pipe.
            Some(prompt) => {
                ui.text(|page| page.block(prompt))?;
                ui.aside(|page| summary(page, &project, &edited));
            }
            None => ui.text(|page| summary(page, &project, &edited))?,
        }
    }
    Ok(Exit::success_if(edited.ok))
}

fn summary(page: &mut Page, project: &Project, edited: &Edited) {
    if let Some(diff) = &edited.diff {
        page.block(diff);
    }
    let (tag, news) = match (edited.status, &edited.problem) {
        (_, Some(problem)) => (Tag::Fail, problem.clone()),
        _ if edited.dry_run => (Tag::DryRun, "the bundle is written, and no runner ran".into()),
        (Status::Prepared, _) => (Tag::Ok, "the bundle is written".into()),
        _ if edited.changed_files.is_empty() => (Tag::Warn, "no file was changed".into()),
        _ => (Tag::Ok, format!("changed {}", text::some_of(&edited.changed_files, 10))),
    };
    page.tagged(tag, format_args!("{}: {news}", edited.status));
    if edited.syntax_check == Some(Checker::TreeSitter) {
        page.tagged(Tag::Note, "PHP was not found, so tree-sitter checked the syntax");
    }
    for (name, value) in [
        ("Bundle", &edited.bundle),
        ("Target", &edited.target),
        ("Map", &edited.map_digest),
        ("Recall", &edited.recall_bundle_sha256),
        ("Prompt", &edited.prompt_path),
        ("Execution", &edited.execution_path),
    ] {
        page.line(format_args!("{:<11}{value}", format!("{name}:")));
    }
    if let Some(next) = next_step(project, edited) {
        page.line(format_args!("{:<11}{next}", "Next:"));
    }
}

fn next_step(project: &Project, edited: &Edited) -> Option<String> {
    let depth = project.cwd.strip_prefix(&project.root).map_or(0, |below| below.iter().count());
    let bundle = camino::Utf8PathBuf::from("../".repeat(depth)).join(&edited.bundle);
    let verify = format!(
        "fill in agent-result.json, and run `agent-loop edit verify {} --run-commands`",
        shell_word(bundle.as_str())
    );
    Some(match (edited.status, edited.runner) {
        _ if edited.dry_run => return None,
        (Status::Prepared, _) => format!("make the change that the prompt asks for, {verify}"),
        (Status::RunnerSucceeded, _) => verify,
        (Status::EscalationRequired, _) => {
            "give --replace-old and --replace-new, or use --runner stdout or --runner command"
                .into()
        }
        (_, RunnerName::Mechanical) => {
            "the file is untouched; correct the texts and run this again".into()
        }
        _ => format!("see {}", edited.runner_stderr_path.as_ref()?),
    })
}
