//! `agent-loop learn validate` and `proposal-validate`

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::NamedProposal;
use crate::base::project::Project;
use crate::base::text::count;
use crate::cli::Exit;
use crate::learn::{self, Root, Validation};
use crate::ui::{Tag, Ui};

/// Check every record and log of the root, and list all faults
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn validate")]
pub(super) struct RootArgs {}

#[derive(Serialize)]
struct Report {
    ok: bool,
    root: String,
    #[serde(flatten)]
    validation: Validation,
}

pub(super) fn root(ui: &mut Ui, project: &Project, root: &Root) -> Result<Exit> {
    let validation = learn::validate_root(project, root);
    let report =
        Report { ok: validation.faults.is_empty(), root: project.relative(&root.path), validation };
    let Report { ok, root, validation } = &report;
    ui.show_as(&report, |page| {
        for warning in &validation.warnings {
            page.tagged(Tag::Warn, warning);
        }
        for fault in &validation.faults {
            page.tagged(Tag::Fail, fault);
        }
        if *ok {
            let counts = [
                count(validation.findings, "finding"),
                count(validation.proposals, "proposal"),
                count(validation.selections, "selection"),
                count(validation.guidance_outcomes, "guidance outcome"),
            ];
            page.tagged(Tag::Ok, format_args!("{root} is valid: {}", counts.join(", ")));
        } else {
            page.tagged(
                Tag::Fail,
                format_args!("{root} has {}", count(validation.faults.len(), "fault")),
            );
        }
    })?;
    Ok(Exit::success_if(*ok))
}

/// Check all findings, then one proposal
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn proposal-validate proposal.2026-01-05.3fa9c2")]
pub(super) struct ProposalArgs {
    #[command(flatten)]
    proposal: NamedProposal,
}

pub(super) fn proposal(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &ProposalArgs,
) -> Result<Exit> {
    let id = learn::validate_proposal(project, root, args.proposal.name())?;
    ui.show_as(&json!({"ok": true, "id": id}), |page| {
        page.tagged(Tag::Ok, format_args!("{id} is valid"))
    })?;
    Ok(Exit::SUCCESS)
}
