//! `agent-loop learn guidance-evaluate` and `dream`

use std::collections::HashMap;

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::base::order::{self, Order};
use crate::base::project::Project;
use crate::base::text::{count, some_of};
use crate::cli::Exit;
use crate::learn::{self, Dream, DreamOptions, Evaluation, Root, WrittenCandidates};
use crate::ui::{Page, Render, Tag, Ui};

/// Count each rule's outcomes, and say which have earned promotion or retirement
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn guidance-evaluate --write-candidates")]
pub(super) struct EvaluateArgs {
    /// Write a candidate for each new decision
    #[arg(long)]
    write_candidates: bool,
    /// Another log of selections, relative to the root
    #[arg(long, value_name = "FILE")]
    pub(super) selection_history: Option<String>,
    /// Another log of outcomes, relative to the root
    #[arg(long, value_name = "FILE")]
    pub(super) outcome_history: Option<String>,
}

pub(super) fn evaluate(
    ui: &mut Ui,
    project: &Project,
    root: &Root,
    args: &EvaluateArgs,
) -> Result<Exit> {
    ui.show(&learn::evaluate(project, root, args.write_candidates)?)?;
    Ok(Exit::SUCCESS)
}

impl Render for Evaluation {
    fn render(&self, page: &mut Page) {
        if self.legacy_outcomes > 0 {
            let lines = count(self.legacy_outcomes, "legacy outcome record");
            page.tagged(Tag::Note, format_args!("Not counted: {lines}"));
        }
        let mut decisions: HashMap<_, _> =
            self.counters.keys().map(|id| (id, "NO_ACTION".to_owned())).collect();
        decisions.extend(
            self.decisions.iter().map(|d| (&d.guidance_id, format!("{}: {}", d.kind, d.reason))),
        );
        if decisions.is_empty() {
            page.tagged(Tag::Ok, "No outcomes are logged yet, and no findings form a pattern.");
        }
        for (id, decision) in order::by_key(decisions) {
            page.heading(id);
            if let Some(counters) = self.counters.get(id) {
                page.line(format_args!("  {counters}"));
            }
            page.line(format_args!("  {decision}"));
        }
        self.candidates.render(page);
    }
}

/// Review the whole root: stale, promotable and conflicting rules, and gaps in the record
///
/// It decides nothing, and exits 0 whatever it finds in a valid root.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  agent-loop learn dream --write-candidates")]
pub(super) struct DreamArgs {
    /// Write a candidate for each new decision
    #[arg(long)]
    write_candidates: bool,
    /// Cancel --write-candidates; --report is still written
    #[arg(long)]
    dry_run: bool,
    /// Also write the JSON report to this file
    #[arg(long, value_name = "FILE")]
    report: Option<Utf8PathBuf>,
    /// Warn of findings that have been open for longer
    #[arg(long, value_name = "DAYS", default_value_t = 90, value_parser = clap::value_parser!(u32).range(1..))]
    review_horizon_days: u32,
    /// Put a timing in the report, which then differs from run to run
    #[arg(long)]
    include_runtime: bool,
}

pub(super) fn dream(ui: &mut Ui, project: &Project, root: &Root, args: &DreamArgs) -> Result<Exit> {
    let report = args.report.as_ref().map(|typed| project.typed_path(typed));
    let options = DreamOptions {
        report: report.as_deref(),
        write_candidates: args.write_candidates && !args.dry_run,
        review_horizon_days: args.review_horizon_days,
        include_runtime: args.include_runtime,
    };
    let dream = learn::dream(project, root, &options)?;
    ui.show(&dream)?;
    if ui.is_json() {
        ui.aside(|page| dream.candidates.render(page));
    }
    Ok(Exit::SUCCESS)
}

impl Render for Dream {
    fn render(&self, page: &mut Page) {
        let metrics = &self.metrics;
        page.line(format_args!(
            "{} evaluated; {} of {} with an outcome; {} waiting",
            count(self.evaluated_guidance_count, "rule"),
            metrics.explicit_outcome_count,
            count(metrics.selected_guidance_count, "selection"),
            count(metrics.candidate_queue_count, "candidate"),
        ));
        for warning in &self.warnings {
            page.tagged(
                Tag::Warn,
                format_args!("{}: {} {}", warning.rule, warning.message, learn::remedy(warning)),
            );
            page.line(format_args!("  {}", some_of(&warning.details, 3)));
        }
        let mut decisions: Vec<_> = self.decisions.iter().collect();
        decisions.order_by_key(|decision| &decision.guidance_id);
        for decision in decisions {
            page.heading(format_args!("{} {}", decision.kind, decision.guidance_id));
            page.line(format_args!("  {}", decision.reason));
        }
        if !self.suppressed_decisions.is_empty() {
            let suppressed = count(self.suppressed_decisions.len(), "decision");
            page.tagged(Tag::Info, format_args!("Suppressed, as proposed before: {suppressed}"));
        }
        if self.decisions.is_empty() {
            page.tagged(Tag::Ok, "Nothing new needs a decision.");
        }
        self.candidates.render(page);
    }
}

impl Render for WrittenCandidates {
    fn render(&self, page: &mut Page) {
        for id in &self.written {
            page.tagged(Tag::Create, format_args!("candidate {id}"));
        }
        for reason in &self.skipped {
            page.tagged(Tag::Skip, reason);
        }
    }
}
