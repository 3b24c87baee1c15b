//! `agent-loop learn prepare` and `proposal-import`: a model drafts the proposal.

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::civil::Date;

use super::finding_create::typed_entries;
use super::proposal_create::show_candidate;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::Exit;
use crate::learn::{self, Root, Selectors};
use crate::ui::{Tag, Ui};

/// Write a prompt that asks a model for a proposal from validated findings
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn prepare --scope src/Cart --since 2026-01-01")]
pub(super) struct PrepareArgs {
    /// The same as --task
    #[arg(value_name = "TASK")]
    bare_task: Option<String>,
    /// Take this task's findings (repeatable)
    #[arg(long = "task", visible_alias = "ticket", value_name = "ID")]
    tasks: Vec<String>,
    /// Take this finding (repeatable)
    #[arg(long = "finding", value_name = "ID")]
    findings: Vec<String>,
    /// Take the findings at or beneath this path (repeatable)
    #[arg(long = "scope", value_name = "PATH")]
    scopes: Vec<String>,
    /// Only those of this day or later
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Date>,
    /// Only those of this day or earlier
    #[arg(long, value_name = "YYYY-MM-DD")]
    until: Option<Date>,
    /// Quote this file of active guidance, relative to the root (repeatable)
    #[arg(long, value_name = "FILE")]
    guidance: Vec<String>,
    /// Write the prompt even if no finding matches
    #[arg(long)]
    allow_empty: bool,
    /// Where to write [default: consolidation-input.md in the root]
    #[arg(long = "output", value_name = "FILE")]
    file: Option<Utf8PathBuf>,
}

pub(super) fn prepare(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &PrepareArgs,
) -> Result<Exit> {
    let selectors = Selectors {
        findings: text::tidy_list(&args.findings),
        tasks: text::tidy_list(args.bare_task.iter().chain(&args.tasks)),
        scopes: typed_entries(project, &args.scopes)?,
        since: args.since,
        until: args.until,
        guidance: args.guidance.clone(),
        allow_empty: args.allow_empty,
    };
    let file = args.file.as_ref().map(|typed| project.typed_path(typed));
    let prepared = learn::prepare(project, root, &selectors, file)?;
    ui.show_as(&prepared, |page| {
        let findings = text::count(prepared.findings.len(), "finding");
        page.tagged(Tag::Ok, format_args!("Wrote {} with {findings}", prepared.path));
        for id in &prepared.findings {
            page.line(format_args!("- {id}"));
        }
        page.line("Give it to a model, then run: agent-loop learn proposal-import --input ANSWER");
    })?;
    Ok(Exit::SUCCESS)
}

/// Make a candidate of a model's answer to `prepare`, and print its id
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn proposal-import --input answer.md")]
pub(super) struct ImportArgs {
    /// One JSON object, bare or in the first code fence
    #[arg(long, value_name = "FILE")]
    input: Utf8PathBuf,
}

pub(super) fn import(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &ImportArgs,
) -> Result<Exit> {
    show_candidate(ui, &learn::import_proposal(project, root, &project.typed_path(&args.input))?)
}
