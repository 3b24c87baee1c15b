//! `agent-loop learn constraint-export`, `constraint-activate` and `constraint-loop`

use anyhow::Result;
use camino::Utf8PathBuf;

use super::NamedProposal;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::learn::{
    self, Activation, Application, ApplicationEvidence, ConstraintFiles, ConstraintLoop, Overrides,
    Root,
};
use crate::ui::{Page, Render, Tag, Ui};

#[derive(Debug, clap::Args)]
pub(super) struct Folders {
    /// Where packages go, relative to the root
    #[arg(long, value_name = "DIR")]
    constraint_generation_dir: Option<String>,
    /// Where manifests go, relative to the root
    #[arg(long, value_name = "DIR")]
    active_constraints_dir: Option<String>,
}

impl Folders {
    pub(super) fn added_to<'a>(&'a self, others: &Overrides<'a>) -> Overrides<'a> {
        Overrides {
            constraint_generation_dir: self.constraint_generation_dir.as_deref(),
            active_constraints_dir: self.active_constraints_dir.as_deref(),
            ..*others
        }
    }
}

/// Write the package from which a constraint's rule is built
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn constraint-export proposal.2026-01-05.3fa9c2")]
pub(super) struct ExportArgs {
    #[command(flatten)]
    proposal: NamedProposal,
    /// The package's folder [default: constraint-generation/<id> in the root]
    #[arg(long, visible_alias = "output", value_name = "DIR")]
    output_dir: Option<Utf8PathBuf>,
    #[command(flatten)]
    pub(super) folders: Folders,
}

pub(super) fn export(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &ExportArgs,
) -> Result<Exit> {
    let folder = absolute(project, args.output_dir.as_ref());
    ui.show(&learn::export_constraint(project, root, args.proposal.name(), folder.as_deref())?)?;
    Ok(Exit::SUCCESS)
}

/// Switch an approved constraint on: tasks in its scope must then pass its commands
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop learn constraint-activate proposal.2026-01-05.3fa9c2"
)]
pub(super) struct ActivateArgs {
    #[command(flatten)]
    proposal: NamedProposal,
    /// The manifest [default: constraints/active/constraint.<rule id>.json in the root]
    #[arg(long, visible_alias = "output", value_name = "FILE")]
    output_file: Option<Utf8PathBuf>,
    /// Replace a manifest that exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub(super) folders: Folders,
}

pub(super) fn activate(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &ActivateArgs,
) -> Result<Exit> {
    let manifest = absolute(project, args.output_file.as_ref());
    let activation = Activation { manifest: manifest.as_deref(), overwrite: args.overwrite };
    ui.show(&learn::activate_constraint(project, root, args.proposal.name(), &activation)?)?;
    Ok(Exit::SUCCESS)
}

/// Approve, export, mark applied and activate a constraint, all or nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn constraint-loop proposal.2026-01-05.3fa9c2 --by lead --commit 4f2a9c1 --validation proof.json")]
pub(super) struct LoopArgs {
    #[command(flatten)]
    proposal: NamedProposal,
    /// Who decides
    #[arg(long, value_name = "ACTOR")]
    by: Actor,
    /// The commit that holds the rule
    #[arg(long, value_name = "REF", value_parser = non_blank)]
    commit: String,
    /// A JSON file that shows how the rule was built and tested
    #[arg(long, value_name = "FILE")]
    validation: Utf8PathBuf,
    /// Approve the proposal if it is still a candidate
    #[arg(long)]
    approve_candidate: bool,
    /// Sign that approval with this SSH key
    #[arg(long, value_name = "KEY", requires = "approve_candidate")]
    sign: Option<Utf8PathBuf>,
    /// The package's folder
    #[arg(long, visible_alias = "output", value_name = "DIR")]
    output_dir: Option<Utf8PathBuf>,
    /// The manifest
    #[arg(long, visible_alias = "manifest-path", value_name = "FILE")]
    manifest: Option<Utf8PathBuf>,
    /// Replace a manifest that exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub(super) folders: Folders,
}

pub(super) fn run_loop(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &LoopArgs,
) -> Result<Exit> {
    let package = absolute(project, args.output_dir.as_ref());
    let manifest = absolute(project, args.manifest.as_ref());
    let report = project.typed_path(&args.validation);
    let steps = ConstraintLoop {
        by: &args.by,
        approve_candidate: args.approve_candidate,
        key: args.sign.as_deref(),
        package: package.as_deref(),
        application: Application {
            commit: &args.commit,
            evidence: ApplicationEvidence::Report(&report),
        },
        activation: Activation { manifest: manifest.as_deref(), overwrite: args.overwrite },
    };
    ui.show(&learn::run_constraint_loop(project, root, args.proposal.name(), &steps)?)?;
    Ok(Exit::SUCCESS)
}

fn absolute(project: &Project, typed: Option<&Utf8PathBuf>) -> Option<Utf8PathBuf> {
    typed.map(|typed| project.typed_path(typed))
}

impl Render for ConstraintFiles {
    fn render(&self, page: &mut Page) {
        if let Some(package) = &self.package {
            page.tagged(Tag::Ok, format_args!("Exported {} to {package}", self.id));
        }
        if let Some(manifest) = &self.manifest {
            page.tagged(Tag::Ok, format_args!("Activated {}: {manifest}", self.id));
        }
        for warning in &self.warnings {
            page.tagged(Tag::Warn, warning);
        }
    }
}
