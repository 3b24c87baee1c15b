//! `agent-loop edit verify` and `verify-edit`

use std::time::Duration;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::options::path;
use crate::base::project::Project;
use crate::base::text;
use crate::cli::{Exit, Start};
use crate::edit::{self, Grade, Tally, Verdict, Verification};
use crate::proof::DEFAULT_TIMEOUT_SECONDS;
use crate::ui::{Page, Tag, Ui};

/// Judge an edit: run its gates and grade its answers
///
/// Exits with 0 if it passed, 1 if it failed, and 2 if the bundle cannot be graded.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  agent-loop edit verify --bundle .agent-loop/edit/SHOP-1 --run-commands"
)]
#[group(skip)]
pub(super) struct Args {
    /// The bundle's folder, or its task's id
    #[arg(value_name = "BUNDLE", value_parser = path, required_unless_present = "bundle")]
    folder: Option<Utf8PathBuf>,
    /// The same, as an option
    #[arg(long, value_name = "DIR", value_parser = path, conflicts_with = "folder")]
    bundle: Option<Utf8PathBuf>,
    /// Also run `agent-loop verify` and the brief's commands; no edit passes without
    #[arg(long)]
    run_commands: bool,
    /// Stop each command after this long
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_TIMEOUT_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
}

/// Here, 1 is a verdict, so an error exits with 2.
pub(super) fn run(ui: &mut Ui, start: &Start, args: &Args) -> Exit {
    judge(ui, start, args).unwrap_or_else(|error| {
        ui.error(&error);
        Exit::USAGE
    })
}

fn judge(ui: &mut Ui, start: &Start, args: &Args) -> Result<Exit> {
    let project = start.project(ui)?;
    let options = Verification {
        bundle: args.bundle.clone().or_else(|| args.folder.clone()).unwrap_or_default(),
        run_commands: args.run_commands,
        timeout: Duration::from_secs(args.timeout),
    };
    let verdict = edit::verify(&project, &options)?;
    ui.show_as(&verdict, |page| render(page, &project, &verdict))?;
    Ok(Exit::success_if(verdict.status == Grade::Passed))
}

fn render(page: &mut Page, project: &Project, verdict: &Verdict) {
    let tag = if verdict.status == Grade::Passed { Tag::Ok } else { Tag::Fail };
    let tally = |Tally { passed, failed, missing }: &Tally| {
        format!("{passed} passed, {failed} failed, {missing} missing")
    };
    let changed = match verdict.changed_files.as_deref() {
        None => "unknown".into(),
        Some([]) => "nothing".into(),
        Some(files) => text::some_of(files, 10),
    };
    page.tagged(tag, format_args!("edit verification {}", verdict.status));
    for (name, value) in [
        ("Bundle", project.relative(verdict.path.parent().unwrap_or(&project.root))),
        ("Task", verdict.task_id.to_string()),
        ("Target", verdict.target.clone()),
        ("Changed", changed),
        ("Questions", tally(&verdict.knowledge_probes)),
        ("Checklist", tally(&verdict.checklist)),
        ("Result", project.relative(&verdict.path)),
    ] {
        page.line(format_args!("{:<11}{value}", format!("{name}:")));
    }
    let details = &verdict.details;
    for gate in details.gates.iter().filter(|gate| gate.status != Grade::Passed) {
        let tag = if gate.required { Tag::Fail } else { Tag::Warn };
        page.tagged(tag, format_args!("{} {}: {}", gate.kind, gate.status, gate.detail));
    }
    for probe in details.knowledge_probes.iter().filter(|probe| probe.status == Grade::Failed) {
        page.tagged(Tag::Fail, format_args!("{}: the answer is wrong", probe.id));
    }
    for item in details.checklist.iter().filter(|item| item.status == Grade::Failed) {
        let tag = if item.required { Tag::Fail } else { Tag::Warn };
        page.tagged(tag, format_args!("{}: {}", item.id, item.detail));
    }
    let probes = details.knowledge_probes.iter().map(|probe| (&probe.id, probe.status));
    let items = details.checklist.iter().filter(|item| item.required);
    let slots = probes.chain(items.map(|item| (&item.id, item.status)));
    let empty: Vec<_> = slots.filter(|(_, grade)| *grade == Grade::Missing).map(|s| s.0).collect();
    if !empty.is_empty() {
        let empty = text::some_of(&empty, 10);
        page.tagged(Tag::Fail, format_args!("not filled in, in agent-result.json: {empty}"));
    }
}
