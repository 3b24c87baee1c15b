//! `agent-loop learn validate` and `proposal-validate`

use anyhow::Result;

use serde_json::json;

use super::NamedProposal;
use crate::base::diagnostic::Diagnostic;
use crate::base::project::Project;
use crate::base::text::count;
use crate::cli::Exit;
use crate::learn::{self, Root};
use crate::ui::{Tag, Ui};

/// Check every record and log of the root, and list all faults
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn validate")]
pub(super) struct RootArgs {}

pub(super) fn root(ui: &mut Ui, project: &Project, root: &Root) -> Result<Exit> {
    let validation = learn::validate_root(project, root);
    let (ok, root) = (validation.faults.is_empty(), project.relative(&root.path));
    let rows = |all: &[Diagnostic]| -> Vec<_> {
        let row = |it: &Diagnostic| json!({"file": it.path, "line": it.line, "id": it.subject, "message": it.message});
        all.iter().map(row).collect()
    };
    let report = json!({
        "ok": ok,
        "root": root,
        "findings": validation.findings,
        "proposals": validation.proposals,
        "selections": validation.selections,
        "guidance_outcomes": validation.guidance_outcomes,
        "faults": rows(&validation.faults),
        "warnings": rows(&validation.warnings),
    });
    ui.show_as(&report, |page| {
        for warning in &validation.warnings {
            page.tagged(Tag::Warn, warning);
        }
        for fault in &validation.faults {
            page.tagged(Tag::Fail, fault);
        }
        if ok {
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
    Ok(Exit::success_if(ok))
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
