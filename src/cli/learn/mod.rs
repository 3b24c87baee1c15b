//! `agent-loop learn`

mod browse;
mod consolidate;
mod constraint;
mod evolve;
mod finding_create;
mod history;
mod proposal_create;
mod rule;
mod task;
mod transition;
mod validate;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::de::DeserializeOwned;

pub(super) use self::task::{only_open_task, subject_of};
use super::{Exit, Output, Start};
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::learn::{Overrides, Root};
use crate::ui::Ui;

/// Turn what tasks taught into approved guidance, and retire what stops helping
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn rule-add 'Keep money in cents' --scope src/Cart --by lead
  agent-loop learn finding-create --task SHOP-1 --observation 'Totals were a cent off' \\
      --conclusion 'Floats lose cents' --evidence-file src/Cart/Total.php:12
  agent-loop learn proposal-create --finding finding.2026-01-05.8c1d4e --rule 'Keep money in cents'
  agent-loop learn proposal-approve proposal.2026-01-05.3fa9c2 --by lead
  agent-loop learn dream")]
pub(super) struct LearnArgs {
    #[command(subcommand)]
    command: Command,
    /// The learning root, if it is not the project's own
    #[arg(long, global = true, value_name = "DIR", display_order = 890)]
    root: Option<Utf8PathBuf>,
    /// What the paths in records are relative to; itself relative to the root
    #[arg(long, global = true, value_name = "DIR", display_order = 891)]
    project_root: Option<String>,
    /// What a finding's task id must match, like '/^SHOP-[0-9]+$/'
    #[arg(long, global = true, value_name = "PATTERN", display_order = 892)]
    task_id_pattern: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    RuleAdd(rule::AddArgs),
    RuleDrop(rule::DropArgs),
    List(browse::ListArgs),
    Show(browse::ShowArgs),
    Backlog(browse::BacklogArgs),
    Validate(validate::RootArgs),
    FindingCreate(Box<finding_create::Args>),
    FindingId(finding_create::IdArgs),
    FindingTransition(transition::FindingArgs),
    ProposalCreate(Box<proposal_create::Args>),
    Prepare(consolidate::PrepareArgs),
    ProposalImport(consolidate::ImportArgs),
    ProposalValidate(validate::ProposalArgs),
    /// Approve a candidate: from now on, tasks in its scope are briefed with it
    #[command(
        after_help = "Example:\n  agent-loop learn proposal-approve proposal.2026-01-05.3fa9c2 --by lead"
    )]
    ProposalApprove(transition::Approving),
    /// Turn a candidate down; briefings in its scope will warn against it
    #[command(
        after_help = "Example:\n  agent-loop learn proposal-reject proposal.2026-01-05.3fa9c2 --by lead --reason 'Too broad'"
    )]
    ProposalReject(transition::Closing),
    /// Close a candidate that found nothing durable to learn
    #[command(
        after_help = "Example:\n  agent-loop learn proposal-acknowledge proposal.2026-01-05.3fa9c2 --by lead --reason 'A one-off'"
    )]
    ProposalAcknowledge(transition::Closing),
    ProposalMarkApplied(transition::ApplyArgs),
    /// Take an applied rule out of briefings, or switch a constraint off
    #[command(
        after_help = "Example:\n  agent-loop learn proposal-retire proposal.2026-01-05.3fa9c2 --by lead --reason 'No longer helps'"
    )]
    ProposalRetire(transition::Closing),
    ConstraintExport(constraint::ExportArgs),
    ConstraintActivate(constraint::ActivateArgs),
    ConstraintLoop(constraint::LoopArgs),
    GuidanceEvaluate(evolve::EvaluateArgs),
    Dream(evolve::DreamArgs),
    HistoryRebuild(history::RebuildArgs),
    HistoryStatus(history::StatusArgs),
}

pub(super) fn run(ui: &mut Ui, start: &Start, args: &LearnArgs) -> Result<Exit> {
    ui.use_format(args.output.format);
    let mut project = start.project(ui)?;
    project.layout.learning = locate(&project, args)?;
    let (project, root) = (&project, &Root::with(&project, &overrides(args))?);
    match &args.command {
        Command::RuleAdd(args) => rule::add(ui, project, root, args),
        Command::RuleDrop(args) => rule::drop(ui, project, root, args),
        Command::List(args) => browse::list(ui, project, root, args),
        Command::Show(args) => browse::show(ui, project, root, args),
        Command::Backlog(args) => browse::backlog(ui, project, root, args),
        Command::Validate(_) => validate::root(ui, project, root),
        Command::FindingCreate(args) => finding_create::run(ui, project, root, args),
        Command::FindingId(_) => finding_create::id(ui, project),
        Command::FindingTransition(args) => transition::finding(ui, project, root, args),
        Command::ProposalCreate(args) => proposal_create::run(ui, project, root, args),
        Command::Prepare(args) => consolidate::prepare(ui, project, root, args),
        Command::ProposalImport(args) => consolidate::import(ui, project, root, args),
        Command::ProposalValidate(args) => validate::proposal(ui, project, root, args),
        Command::ProposalApprove(args) => transition::approve(ui, project, root, args),
        Command::ProposalReject(args) => transition::reject(ui, project, root, args),
        Command::ProposalAcknowledge(args) => transition::acknowledge(ui, project, root, args),
        Command::ProposalMarkApplied(args) => transition::mark_applied(ui, project, root, args),
        Command::ProposalRetire(args) => transition::retire(ui, project, root, args),
        Command::ConstraintExport(args) => constraint::export(ui, project, root, args),
        Command::ConstraintActivate(args) => constraint::activate(ui, project, root, args),
        Command::ConstraintLoop(args) => constraint::run_loop(ui, project, root, args),
        Command::GuidanceEvaluate(args) => evolve::evaluate(ui, project, root, args),
        Command::Dream(args) => evolve::dream(ui, project, root, args),
        Command::HistoryRebuild(args) => history::rebuild(ui, project, root, args),
        Command::HistoryStatus(_) => history::status(ui, project, root),
    }
}

/// Only the commands that make a first record may go on without a root.
fn locate(project: &Project, args: &LearnArgs) -> Result<Utf8PathBuf> {
    let can_start = matches!(
        args.command,
        Command::FindingCreate(_) | Command::FindingId(_) | Command::RuleAdd(_)
    );
    if let Some(typed) = &args.root {
        let folder = project.typed_path(typed);
        let accepted = folder.is_dir() && (can_start || folder == project.layout.learning);
        let Some(found) = Root::find_in(&folder).or(accepted.then_some(folder)) else {
            refuse!(NotFound, "--root {typed} is no learning root"; "name a folder that has findings/, proposals/ or history/");
        };
        return Ok(found);
    }
    let mut above = project.cwd.ancestors().take_while(|up| up.starts_with(&project.root));
    match Root::find_around(project).or_else(|| above.find_map(Root::find_in)) {
        Some(found) => Ok(found),
        None if can_start => Ok(Root::first_place(project)),
        None => refuse!(
            NotFound,
            "this project has no learning root";
            "the first `agent-loop learn finding-create` makes one; or name one with --root"
        ),
    }
}

fn overrides(args: &LearnArgs) -> Overrides<'_> {
    let common = Overrides {
        project_root: args.project_root.as_deref(),
        task_id_pattern: args.task_id_pattern.as_deref(),
        ..Overrides::default()
    };
    match &args.command {
        Command::ConstraintExport(args) => args.folders.added_to(&common),
        Command::ConstraintActivate(args) => args.folders.added_to(&common),
        Command::ConstraintLoop(args) => args.folders.added_to(&common),
        Command::GuidanceEvaluate(args) => Overrides {
            selection_history: args.selection_history.as_deref(),
            outcome_history: args.outcome_history.as_deref(),
            ..common
        },
        _ => common,
    }
}

/// A proposal, named by an option or by a bare argument.
#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
struct NamedProposal {
    /// The proposal's id, or its file
    #[arg(value_name = "PROPOSAL")]
    bare: Option<String>,
    /// The same as PROPOSAL
    #[arg(long, value_name = "PROPOSAL")]
    proposal: Option<String>,
}

impl NamedProposal {
    fn name(&self) -> &str {
        self.bare.as_deref().or(self.proposal.as_deref()).unwrap_or_default()
    }
}

/// Parses one of `names` as the variant that has this name in JSON.
fn one_of<T>(names: &'static [&'static str]) -> impl clap::builder::TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
