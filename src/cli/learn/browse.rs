//! `agent-loop learn list`, `show` and `backlog`

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::project::Project;
use crate::base::text::{self, count};
use crate::cli::Exit;
use crate::learn::{self, Entry, Lineage, Listing, Root};
use crate::ui::{Page, Render, Tag, Ui};

const STATUSES: [&str; 11] = [
    "candidate",
    "validated",
    "consolidated",
    "invalidated",
    "superseded",
    "archived",
    "approved",
    "applied",
    "rejected",
    "acknowledged",
    "retired",
];
const SUMMARY_BYTES: usize = 100;

/// List the findings and proposals that wait for a decision
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn list --status approved --status applied")]
pub(super) struct ListArgs {
    /// List the records with this status (repeatable)
    #[arg(long, value_parser = STATUSES, default_values = ["candidate", "validated"])]
    status: Vec<String>,
    /// List every record
    #[arg(long, conflicts_with = "status")]
    all: bool,
}

pub(super) fn list(ui: &mut Ui, project: &Project, root: &Root, args: &ListArgs) -> Result<Exit> {
    let keep = |status: &str| args.all || args.status.iter().any(|wanted| wanted == status);
    ui.show(&learn::list(project, root, keep))?;
    Ok(Exit::SUCCESS)
}

impl Render for Listing {
    fn render(&self, page: &mut Page) {
        section(page, "Findings", &self.findings);
        section(page, "Proposals", &self.proposals);
        if self.findings.is_empty() && self.proposals.is_empty() {
            page.line("Nothing to list; --all includes the records that are decided.");
        }
        if self.faults > 0 {
            let faults = count(self.faults, "fault");
            page.tagged(
                Tag::Warn,
                format_args!("The root has {faults}: run `agent-loop learn validate`"),
            );
        }
    }
}

/// Show a record, what it rests on and what came of it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn show proposal.2026-01-05.3fa9c2")]
pub(super) struct ShowArgs {
    /// A finding's, proposal's or constraint's id
    id: String,
}

pub(super) fn show(ui: &mut Ui, project: &Project, root: &Root, args: &ShowArgs) -> Result<Exit> {
    ui.show(&learn::lineage(project, root, &args.id)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Lineage {
    fn render(&self, page: &mut Page) {
        let Entry { id, status, .. } = &self.entry;
        page.heading(format_args!("{id} ({status})"));
        page.line(format_args!("  file: {}", self.path));
        // Whoever approves a record must see all of it, also the keys that we do not know.
        for (key, value) in self.record.as_object().into_iter().flatten() {
            if !["id", "status", "schema_version"].contains(&key.as_str()) {
                field(page, 1, key, value);
            }
        }
        section(page, "Rests on", &self.sources);
        section(page, "Led to", &self.results);
        if let Some(usage) = &self.usage {
            page.heading("Use");
            page.line(format_args!("  {usage}"));
        }
        if status == "candidate" && id.starts_with("proposal.") {
            let (verb, rest) = match self.record.get("action").and_then(Value::as_str) {
                Some("REJECT") => ("reject", " --reason TEXT"),
                Some("NO_DURABLE_LEARNING") => {
                    ("acknowledge", " --reason TEXT, or proposal-reject")
                }
                _ => ("approve", ", or proposal-reject"),
            };
            page.line(format_args!("Next: agent-loop learn proposal-{verb} {id} --by NAME{rest}"));
        }
    }
}

fn field(page: &mut Page, depth: usize, key: &str, value: &Value) {
    let label = format!("{}{key}:", "  ".repeat(depth));
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let children: Vec<_> = match value {
        Value::Null => return,
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().zip(1..).map(|(item, number)| (format!("{number}"), item)).collect()
        }
        Value::Array(items) if items.is_empty() => return,
        Value::Array(items) => {
            return page.line(format_args!(
                "{label} {}",
                items.iter().map(plain).collect::<Vec<_>>().join(", ")
            ));
        }
        single => return page.line(format_args!("{label} {}", plain(single))),
    };
    page.line(label);
    for (key, value) in children {
        field(page, depth + 1, &key, value);
    }
}

/// List the validated findings that are not consolidated yet, and fail if there are any
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn backlog --allow-nonempty")]
pub(super) struct BacklogArgs {
    /// Exit 0 even if there are some
    #[arg(long)]
    allow_nonempty: bool,
}

pub(super) fn backlog(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &BacklogArgs,
) -> Result<Exit> {
    let findings = learn::backlog(project, root)?;
    let ok = findings.is_empty() || args.allow_nonempty;
    ui.show_as(&json!({"ok": ok, "findings": findings}), |page| {
        for Entry { id, about, summary, .. } in &findings {
            page.line(format_args!("- {id} ({about}): {summary}"));
        }
        let tag = if ok { Tag::Ok } else { Tag::Fail };
        page.tagged(
            tag,
            format_args!("{} to consolidate", count(findings.len(), "validated finding")),
        );
    })?;
    Ok(Exit::success_if(ok))
}

fn section(page: &mut Page, title: &str, entries: &[Entry]) {
    if !entries.is_empty() {
        page.heading(title);
    }
    let width =
        |of: fn(&Entry) -> &String| entries.iter().map(|e| of(e).len()).max().unwrap_or(0).min(40);
    let (ids, statuses, abouts) = (width(|e| &e.id), width(|e| &e.status), width(|e| &e.about));
    for Entry { id, status, about, summary, .. } in entries {
        let start = text::cut(summary, SUMMARY_BYTES);
        let more = if start.len() < summary.len() { "…" } else { "" };
        page.line(format_args!("  {id:ids$}  {status:statuses$}  {about:abouts$}  {start}{more}"));
    }
}
