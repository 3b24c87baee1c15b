//! `agent-loop learn finding-create` and `finding-id`

use anyhow::Result;
use serde_json::json;

use super::{only_open_task, subject_of};
use crate::base::ids::Actor;
use crate::base::json::Unknown;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::learn::{self, Evidence, NewFinding, Root};
use crate::session::TaskSessions;
use crate::ui::Ui;

/// Record what a task taught, with the evidence for it
///
/// Scope, tags and session come from the task. It prints the new id and path as JSON.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn finding-create --task SHOP-1 --observation 'Totals were a cent off' \\
      --conclusion 'Floats lose cents' --evidence-file src/Cart/Total.php:12")]
pub(super) struct Args {
    /// The task [default: the one open task]
    #[arg(long, value_name = "ID", value_parser = non_blank)]
    task: Option<String>,
    /// What you saw
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    observation: String,
    /// What you showed to be true
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    conclusion: String,
    /// What you first suspected
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    hypothesis: Option<String>,
    /// Where it holds (repeatable) [default: the task's scope]
    #[arg(long, value_name = "PATH")]
    scope: Vec<String>,
    /// A label for the rules made from it (repeatable) [default: the task's tags]
    #[arg(long = "tag", value_name = "LABEL", value_parser = non_blank)]
    tags: Vec<String>,
    /// Groups the findings that show the same thing, like money.float
    #[arg(long, value_name = "KEY")]
    pattern_key: Option<String>,
    /// How sure you are
    #[arg(long, value_parser = ["low", "medium", "high"], default_value = "medium")]
    confidence: String,
    /// Who may read it
    #[arg(long, value_name = "LABEL", default_value = "public")]
    sensitivity: String,
    /// The session [default: the task's]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Who found it [default: AGENT_LOOP_ACTOR, else git's user.name]
    #[arg(long, value_name = "ACTOR")]
    by: Option<Actor>,
    /// Its id, from `finding-id` [default: a new one]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    evidence: EvidenceArgs,
}

#[derive(Debug, clap::Args)]
#[group(required = true)]
#[command(next_help_heading = "Evidence (at least one; each is repeatable)")]
struct EvidenceArgs {
    /// What you checked by hand
    #[arg(long = "evidence", value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    notes: Vec<String>,
    /// A place in the code
    #[arg(long = "evidence-file", value_name = "PATH[:LINE]", value_parser = non_blank)]
    files: Vec<String>,
    /// A command that you ran, and what it showed
    #[arg(long = "evidence-test", num_args = 2, value_names = ["COMMAND", "RESULT"], value_parser = non_blank)]
    tests: Vec<String>,
    /// A commit
    #[arg(long = "evidence-commit", value_name = "REF", value_parser = non_blank)]
    commits: Vec<String>,
    /// Any other type of evidence, as a JSON object
    #[arg(long = "evidence-json", value_name = "OBJECT", value_parser = |text: &str| serde_json::from_str::<Unknown>(text))]
    objects: Vec<Unknown>,
}

pub(super) fn run(ui: &mut Ui, project: &Project, root: &Root, args: &Args) -> Result<Exit> {
    let task = args.task.clone().map_or_else(|| only_open_task(project), Ok)?;
    let session = TaskSessions::of(project, &task)?.current().map(|session| session.id.clone());
    let planned = subject_of(project, &task)?.map(|task| (task.files, task.tags));
    let task_is_known = planned.is_some() || session.is_some();
    let (task_scope, task_tags) = planned.unwrap_or_default();
    let evidence = args.evidence.typed(project)?;
    let cited_files = evidence.iter().filter_map(|item| match item {
        Evidence::FileReference { path, .. } => Some(path.clone()),
        _ => None,
    });
    let scopes = [typed_entries(project, &args.scope)?, task_scope, cited_files.collect()];
    let finding = NewFinding {
        id: args.id.clone(),
        task,
        task_is_known,
        session: args.session.clone().or(session).unwrap_or_default(),
        by: project.actor(args.by.as_ref())?,
        scope: scopes.into_iter().find(|scope| !scope.is_empty()).unwrap_or_default(),
        tags: if args.tags.is_empty() { task_tags } else { args.tags.clone() },
        observation: args.observation.clone(),
        hypothesis: args.hypothesis.clone(),
        conclusion: args.conclusion.clone(),
        evidence,
        confidence: args.confidence.clone(),
        sensitivity: args.sensitivity.clone(),
        pattern_key: args.pattern_key.clone(),
    };
    ui.json(&learn::create_finding(project, root, &finding)?)?;
    Ok(Exit::SUCCESS)
}

impl EvidenceArgs {
    fn typed(&self, project: &Project) -> Result<Vec<Evidence>> {
        let mut all = Vec::new();
        for typed in &self.files {
            all.push(Evidence::in_file(project, typed)?);
        }
        for [command, summary] in self.tests.as_chunks().0.iter().cloned() {
            all.push(Evidence::TestResult { command, summary });
        }
        all.extend(self.commits.iter().cloned().map(|commit| Evidence::Commit { commit }));
        all.extend(
            self.notes.iter().cloned().map(|summary| Evidence::ManualVerification { summary }),
        );
        all.extend(self.objects.iter().cloned().map(Evidence::Other));
        Ok(all)
    }
}

/// Relative to the project's top; `/` stands for all of it.
pub(super) fn typed_entries(project: &Project, typed: &[String]) -> Result<Vec<String>> {
    let entry =
        |typed: &String| if typed == "/" { Ok(typed.clone()) } else { project.typed_entry(typed) };
    typed.iter().map(entry).collect()
}

/// Print a new finding id
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn finding-id")]
pub(super) struct IdArgs {}

pub(super) fn id(ui: &mut Ui, project: &Project) -> Result<Exit> {
    let id = learn::new_finding_id(project);
    ui.show_as(&json!({"id": id}), |page| page.line(&id))?;
    Ok(Exit::SUCCESS)
}
