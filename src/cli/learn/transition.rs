//! The commands with which a person moves a finding or a proposal on.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::one_of;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::cli::{Exit, non_blank};
use crate::learn::{
    self, Application, ApplicationEvidence, FindingStatus, Moved, Root, Transition,
};
use crate::ui::{Page, Render, Tag, Ui};

const FINDING_STATUSES: &[&str] = &[
    "candidate",
    "validated",
    "consolidated",
    "invalidated",
    "rejected",
    "superseded",
    "archived",
];

#[derive(Debug, clap::Args)]
pub(super) struct Decided {
    /// The record's id, or its file
    id: String,
    /// Who decides
    #[arg(long, value_name = "ACTOR")]
    by: Actor,
}

#[derive(Debug, clap::Args)]
pub(super) struct Approving {
    #[command(flatten)]
    decided: Decided,
    /// Sign with this SSH key: a private key file, or the public key of one in ssh-agent
    #[arg(long, value_name = "KEY")]
    sign: Option<Utf8PathBuf>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Closing {
    #[command(flatten)]
    decided: Decided,
    /// Why
    #[arg(long, value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reason: String,
}

/// Record that an approved rule is in place; it edits no target
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  agent-loop learn proposal-mark-applied proposal.2026-01-05.3fa9c2 --by lead --commit 4f2a9c1 --target-file docs/money.md")]
pub(super) struct ApplyArgs {
    #[command(flatten)]
    decided: Decided,
    /// The commit that put it in place
    #[arg(long, value_name = "REF", value_parser = non_blank)]
    commit: String,
    /// The file that now holds the rule's wording; its hash is recorded
    #[arg(long, value_name = "PATH", conflicts_with = "validation")]
    target_file: Option<Utf8PathBuf>,
    /// A JSON file with the evidence; a constraint needs one
    #[arg(long, value_name = "FILE")]
    validation: Option<Utf8PathBuf>,
}

/// Move a finding to another status
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop learn finding-transition finding.2026-01-05.8c1d4e consolidated --by lead"
)]
pub(super) struct FindingArgs {
    #[command(flatten)]
    decided: Decided,
    /// Its new status
    #[arg(value_parser = one_of::<FindingStatus>(FINDING_STATUSES))]
    status: FindingStatus,
}

pub(super) fn approve(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &Approving,
) -> Result<Exit> {
    take(ui, project, root, &args.decided, &Transition::Approve { key: args.sign.as_deref() })
}

pub(super) fn reject(ui: &mut Ui, project: &Project, root: &Root, args: &Closing) -> Result<Exit> {
    take(ui, project, root, &args.decided, &Transition::Reject { reason: &args.reason })
}

pub(super) fn acknowledge(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &Closing,
) -> Result<Exit> {
    take(ui, project, root, &args.decided, &Transition::Acknowledge { reason: &args.reason })
}

pub(super) fn retire(ui: &mut Ui, project: &Project, root: &Root, args: &Closing) -> Result<Exit> {
    take(ui, project, root, &args.decided, &Transition::Retire { reason: &args.reason })
}

pub(super) fn mark_applied(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &ApplyArgs,
) -> Result<Exit> {
    let [report, target] = [&args.validation, &args.target_file]
        .map(|typed| typed.as_ref().map(|t| project.typed_path(t)));
    let evidence = report
        .as_deref()
        .map(ApplicationEvidence::Report)
        .or(target.as_deref().map(ApplicationEvidence::Target));
    let application = Application {
        commit: &args.commit,
        evidence: evidence.unwrap_or(ApplicationEvidence::Commit),
    };
    take(ui, project, root, &args.decided, &Transition::MarkApplied(application))
}

pub(super) fn finding(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &FindingArgs,
) -> Result<Exit> {
    let Decided { id, by } = &args.decided;
    ui.show(&learn::move_finding(project, root, id, args.status, by)?)?;
    Ok(Exit::SUCCESS)
}

fn take(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    decided: &Decided,
    step: &Transition,
) -> Result<Exit> {
    ui.show(&learn::move_proposal(project, root, &decided.id, step, &decided.by)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Moved {
    fn render(&self, page: &mut Page) {
        let when = if self.from == self.to { "already" } else { "now" };
        page.tagged(Tag::Ok, format_args!("{} is {when} {}: {}", self.id, self.to, self.path));
        for warning in &self.warnings {
            page.tagged(Tag::Warn, warning);
        }
        if let Some(next) = &self.next {
            page.line(format_args!("Next: {next}"));
        }
    }
}
