//! `agent-loop recall compile`

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::map_options::MapArgs;
use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::project::Project;
use crate::base::text;
use crate::cli::{Exit, non_blank};
use crate::recall::{self, Compilation, KanbanContext, Request, RequiredConstraint, Task};
use crate::ui::{Page, Render, Tag, Ui};

/// Write a task's briefing and validation plan
///
/// `workflow approve` does this for you. Rules that contradict each other block the briefing.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop recall compile --task SHOP-1 --description 'Round totals once' --file src/Cart --tag money")]
pub(super) struct Args {
    /// The task's id
    #[arg(long, value_name = "ID", value_parser = non_blank, required_unless_present = "task_brief")]
    task: Option<String>,
    /// Take the task from a brief or contract, in place of --description, --file and --tag
    #[arg(long, value_name = "FILE")]
    task_brief: Option<Utf8PathBuf>,
    /// What the task is for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// A file, folder or glob that the task touches (repeatable)
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// Also select the rules that have this tag (repeatable)
    #[arg(long = "tag", value_name = "LABEL")]
    tags: Vec<String>,
    /// Where to write [default: the task's folder in the recall root]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<Utf8PathBuf>,
    /// Name the compilation yourself
    #[arg(long, value_name = "ID", value_parser = non_blank)]
    compilation_id: Option<String>,
    /// Claims from other agents, to be quoted as untrusted
    #[arg(long, value_name = "FILE")]
    feedback: Option<Utf8PathBuf>,
    /// The task's board card, as JSON
    #[arg(long, value_name = "FILE")]
    kanban_context: Option<Utf8PathBuf>,
    /// A list of skills and decision records to draw on (repeatable)
    #[arg(long = "document-manifest", value_name = "FILE")]
    document_manifests: Vec<Utf8PathBuf>,
    #[command(flatten)]
    map: MapArgs,
}

pub(super) fn run(ui: &mut Ui, project: &Project, args: &Args) -> Result<Exit> {
    let path = |typed: &Utf8PathBuf| project.typed_path(typed);
    let mut task = task_of(project, args)?;
    let map = args.map.facts(project, &mut task)?;
    let mut transaction = project.transaction()?;
    let request = Request {
        folder: args.output_dir.as_ref().map_or_else(|| recall::folder_of(project, &task.id), path),
        kanban: args.kanban_context.as_ref().map(|f| KanbanContext::read(&path(f))).transpose()?,
        document_manifests: args.document_manifests.iter().map(path).collect(),
        feedback: args.feedback.as_ref().map(path),
        compilation_id: args.compilation_id.clone(),
        navigation: false,
        map,
        task,
    };
    let compilation = recall::compile(project, &mut transaction, &request)?;
    transaction.commit()?;
    let briefing = match compilation {
        Compilation::Briefed(briefing) => briefing,
        Compilation::Blocked(block) => {
            ui.label_errors("BLOCKED:");
            return Err(refusal(ErrorKind::Conflict, block.reason, block.hint));
        }
    };
    ui.show(&Report {
        task_id: &briefing.meta.task_id,
        compilation_id: &briefing.meta.compilation_id,
        folder: project.relative(&request.folder),
        files: &briefing.files,
        selected_guidance: &briefing.meta.selected_guidance,
        selected_constraints: &briefing.constraints,
        warnings: &briefing.meta.warnings,
    })?;
    Ok(Exit::SUCCESS)
}

fn task_of(project: &Project, args: &Args) -> Result<Task> {
    let task = match &args.task_brief {
        Some(brief) => Task::from_brief(&project.typed_path(brief))?,
        None => Task {
            id: args.task.clone().unwrap_or_default(),
            description: args.description.clone().unwrap_or_default(),
            files: typed_files(project, &args.files)?,
            tags: args.tags.clone(),
            ..Task::default()
        },
    };
    if let Some(named) = args.task.as_ref().filter(|named| *named != task.id.trim()) {
        refuse!(Invalid, "--task is {named}, but the brief is for {}", task.id; "leave --task out, or pass the brief of {named}");
    }
    if task.id.contains("..") || task.id.contains(char::is_control) {
        refuse!(Invalid, "{:?} is not a task id", task.id; "use one line with no `..`, like SHOP-12");
    }
    Ok(task)
}

/// Relative to the project's top. An entry that already is, stays as it was typed.
fn typed_files(project: &Project, typed: &[String]) -> Result<Vec<String>> {
    let entry = |typed: String| {
        let entry = if typed == "/" { typed.clone() } else { project.typed_entry(&typed)? };
        let as_typed = project.cwd == project.root && Utf8Path::new(&typed).is_relative();
        Ok(if as_typed && !typed.contains("..") { typed } else { entry })
    };
    text::tidy_list(typed).into_iter().map(entry).collect()
}

#[derive(Serialize)]
struct Report<'a> {
    task_id: &'a str,
    compilation_id: &'a str,
    folder: String,
    files: &'a [&'static str],
    selected_guidance: &'a [String],
    selected_constraints: &'a [RequiredConstraint],
    warnings: &'a [String],
}

impl Render for Report<'_> {
    fn render(&self, page: &mut Page) {
        page.tagged(Tag::Ok, format_args!("Compiled {} into {}", self.task_id, self.folder));
        page.line(format_args!("Compilation: {}", self.compilation_id));
        page.line(format_args!("Files: {}", self.files.join(", ")));
        if !self.selected_guidance.is_empty() {
            page.line(format_args!("Guidance: {}", text::some_of(self.selected_guidance, 10)));
        }
        for constraint in self.selected_constraints {
            page.line(format_args!("Constraint: {}", constraint.id));
        }
        for warning in self.warnings {
            page.tagged(Tag::Warn, warning);
        }
        page.tagged(Tag::Note, "The files were only written: no agent has read them yet.");
        page.tagged(Tag::ActionRequired, "Give system.md and validation-plan.md to the agent.");
    }
}
