//! One review of the whole root: what needs a decision, and how well the loop is working.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Instant;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Serialize, Serializer};

use super::editor::Editor;
use super::evolve::{
    self, Decision, DecisionReport, SHOWN_IDS, Suppressions, Usage, WrittenCandidates,
};
use super::finding::{EvidenceKind, FindingStatus};
use super::ledger::Ledger;
use super::projection::{Figures, Projection, ratio};
use super::proposal::{DecisionType, ProposalStatus};
use super::{Root, VERSION, Verdict};
use crate::base::clock::Time;
use crate::base::diagnostic::Diagnostic;
use crate::base::order::{self, Order};
use crate::base::project::Project;
use crate::base::store;

const REPORT_TYPE: &str = "agent-learning-dream";

/// Each warning's code, what it counts, and what to do.
const WARNINGS: [(&str, &str, &str); 5] = [
    (
        "evidence_reference_unresolvable",
        "Files that findings cite and that no longer exist",
        "Correct the path, or archive the finding.",
    ),
    (
        "finding_review_horizon_exceeded",
        "Open findings older than DAYS days",
        "Make a proposal of each, or archive it.",
    ),
    (
        "guidance_lineage_incomplete",
        "Rules that name a finding or proposal that does not exist",
        "Restore that record, or correct the reference.",
    ),
    (
        "outcome_missing",
        "Selections with no outcome",
        "Give each selected rule an outcome when its task finishes.",
    ),
    (
        "outcome_unknown",
        "Outcomes logged as unknown",
        "Judge each rule: an unknown outcome neither keeps nor retires it.",
    ),
];

#[derive(Debug)]
pub(crate) struct DreamOptions<'a> {
    pub(crate) report: Option<&'a Utf8Path>,
    pub(crate) write_candidates: bool,
    pub(crate) review_horizon_days: u32,
    pub(crate) include_runtime: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Dream {
    schema_version: &'static str,
    report_type: &'static str,
    pub(crate) evaluated_guidance_count: usize,
    #[serde(serialize_with = "as_php_warnings")]
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) decisions: Vec<DecisionReport>,
    pub(crate) suppressed_decisions: Vec<DecisionReport>,
    pub(crate) metrics: Metrics,
    history_projection: Figures,
    remaining_uncertainty: &'static str,
    /// Left out of the JSON report, so that writing candidates does not change it.
    #[serde(skip)]
    pub(crate) candidates: WrittenCandidates,
}

#[derive(Debug, Serialize)]
pub(crate) struct Metrics {
    pub(crate) selected_guidance_count: usize,
    pub(crate) explicit_outcome_count: usize,
    outcome_completeness_rate: Option<f64>,
    pub(crate) candidate_queue_count: usize,
    oldest_candidate_age_days: Option<i64>,
    stale_candidate_count: usize,
    stale_candidate_rate: f64,
    suppressed_decision_count: usize,
    duplicate_decision_count: usize,
    reviewable_decision_count: usize,
    median_finding_to_decision_hours: Option<i64>,
    #[serde(serialize_with = "as_php_map")]
    active_guidance_by_tier: BTreeMap<String, usize>,
    outcome_signals: indexmap::IndexMap<String, usize>,
}

pub(crate) fn dream(project: &Project, root: &Root, options: &DreamOptions) -> Result<Dream> {
    let writes = options.write_candidates || options.report.is_some();
    let editor = writes.then(|| Editor::begin(project, root)).transpose()?;
    let ledger = Ledger::valid(project, root)?;
    let usage = Usage::of_each(&ledger.history);
    let mut all = evolve::decisions(&ledger, &usage);
    all.extend(evolve::contradictions(&ledger, &usage));
    let by_key: HashMap<_, _> = all.iter().map(|decision| (decision.key(), decision)).collect();
    let repeats = all.len() - by_key.len();
    let suppressions = Suppressions::of(&ledger.proposals);
    let (suppressed, open): (Vec<&Decision>, Vec<_>) =
        order::values(by_key).into_iter().partition(|decision| suppressions.cover(decision));

    let started = Instant::now();
    let mut figures = Projection::of(root, &ledger)?.figures;
    figures.rebuild_runtime_milliseconds =
        options.include_runtime.then(|| started.elapsed().as_millis());
    let now = project.now();
    let mut dream = Dream {
        schema_version: VERSION,
        report_type: REPORT_TYPE,
        evaluated_guidance_count: usage.len(),
        warnings: warnings(root, &ledger, &now, options.review_horizon_days),
        decisions: open.iter().map(|decision| decision.report()).collect(),
        suppressed_decisions: suppressed.iter().map(|decision| decision.report()).collect(),
        metrics: metrics(&ledger, &now, &open, &suppressed, repeats),
        history_projection: figures,
        remaining_uncertainty: "Outcomes are what agents and people reported. Each decision needs a person.",
        candidates: WrittenCandidates::default(),
    };
    if let Some(mut editor) = editor {
        if options.write_candidates {
            dream.candidates =
                evolve::write_candidates(&mut editor, &ledger.findings, open.into_iter())?;
        }
        if let Some(path) = options.report {
            store::refuse_foreign(path, &[REPORT_TYPE])?;
            editor.transaction.write_json(path, &dream)?;
        }
        editor.transaction.commit()?;
    }
    Ok(dream)
}

/// In the order of [`WARNINGS`].
fn warnings(root: &Root, ledger: &Ledger, now: &Time, horizon_days: u32) -> Vec<Diagnostic> {
    let Ledger { findings, proposals, history } = ledger;
    let lost_files = findings.iter().flat_map(|finding| {
        let lost = finding.evidence.iter().enumerate().filter(|(_, cited)| {
            let is_gone = |path: &String| !root.project_root.join(path).exists();
            cited.kind == EvidenceKind::FileReference && cited.text("path").is_some_and(is_gone)
        });
        lost.map(|(index, _)| format!("{}:evidence:{index}", finding.id))
    });
    let overdue = findings.iter().filter(|finding| {
        matches!(finding.status, FindingStatus::Candidate | FindingStatus::Validated)
            && hours_between(&finding.created_at, now) >= Some(i64::from(horizon_days) * 24)
    });
    let rootless = proposals.iter().filter(|proposal| {
        let mut earlier =
            proposal.supersedes_proposal_id.iter().chain(&proposal.corrects_proposal_id);
        let lacks_source = proposal.source_findings.iter().any(|id| !findings.has(id));
        proposal.is_active() && (lacks_source || earlier.any(|id| !proposals.has(id)))
    });
    let unanswered = history.selections.iter().filter(|(_, it)| it.selected && !it.has_outcome);
    let undecided = history.outcomes.iter().filter(|(_, it)| it.outcome == Verdict::Unknown);
    let ids: [BTreeSet<String>; 5] = [
        lost_files.collect(),
        overdue.map(|finding| finding.id.clone()).collect(),
        rootless.map(|proposal| proposal.id.clone()).collect(),
        unanswered.map(|(event, _)| event.id.clone()).collect(),
        undecided.map(|(event, _)| event.id.clone()).collect(),
    ];
    let found = WARNINGS.iter().zip(ids).filter(|(_, ids)| !ids.is_empty());
    let warn = |((code, what, _), ids): (&(&str, &str, &str), BTreeSet<String>)| {
        let what = what.replace("DAYS", &horizon_days.to_string());
        Diagnostic::warn(code, format_args!("{what}: {}.", ids.len()))
            .with_details(ids.into_iter().take(SHOWN_IDS).collect())
    };
    found.map(warn).collect()
}

/// What to do about one of the report's warnings.
pub(crate) fn remedy(warning: &Diagnostic) -> &'static str {
    WARNINGS.iter().find(|(code, ..)| *code == warning.rule).map_or("", |(.., remedy)| remedy)
}

fn as_php_warnings<S: Serializer>(warnings: &[Diagnostic], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(warnings.iter().map(|it| {
        serde_json::json!({"code": it.rule, "message": it.message, "evidence_ids": it.details, "remediation": remedy(it)})
    }))
}

fn metrics(
    ledger: &Ledger,
    now: &Time,
    open: &[&Decision],
    suppressed: &[&Decision],
    duplicates: usize,
) -> Metrics {
    use Verdict::{Harmful, Helpful, Irrelevant, NotUsed, Unknown};
    let Ledger { findings, proposals, history } = ledger;
    let selected: Vec<_> = history.selections.iter().filter(|(_, it)| it.selected).collect();
    let answered = selected.iter().filter(|(_, it)| it.has_outcome).count();
    let queue: Vec<_> =
        proposals.iter().filter(|p| p.has_status(ProposalStatus::Candidate)).collect();
    let stale = open.iter().chain(suppressed).filter(|d| d.kind == DecisionType::Stale).count();
    let reviewable = open.len() + suppressed.len();
    let waits = proposals.iter().flat_map(|proposal| {
        let cited = proposal.source_findings.iter().filter_map(|id| findings.get(id));
        cited.filter_map(|finding| {
            hours_between(&finding.created_at, proposal.approved_at.as_ref()?)
        })
    });
    let mut by_tier = BTreeMap::new();
    for tier in proposals.iter().filter(|p| p.is_active()).filter_map(|p| p.tier()) {
        *by_tier.entry(tier.to_string()).or_default() += 1;
    }
    let signal = |verdict: Verdict| {
        (
            verdict.to_string(),
            history.outcomes.iter().filter(|(_, it)| it.outcome == verdict).count(),
        )
    };
    Metrics {
        selected_guidance_count: selected.len(),
        explicit_outcome_count: answered,
        outcome_completeness_rate: ratio(answered, selected.len()),
        candidate_queue_count: queue.len(),
        oldest_candidate_age_days: queue
            .iter()
            .filter_map(|p| Some(hours_between(&p.created_at, now)? / 24))
            .max(),
        stale_candidate_count: stale,
        stale_candidate_rate: ratio(stale, reviewable).unwrap_or_default(),
        suppressed_decision_count: suppressed.len(),
        duplicate_decision_count: duplicates,
        reviewable_decision_count: reviewable,
        median_finding_to_decision_hours: median(waits.collect()),
        active_guidance_by_tier: by_tier,
        outcome_signals: [Helpful, Irrelevant, Harmful, NotUsed, Unknown].map(signal).into(),
    }
}

/// Whole hours; 0 if `to` is the earlier.
fn hours_between(from: &Time, to: &Time) -> Option<i64> {
    Some(to.instant()?.duration_since(from.instant()?).as_hours().max(0))
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.order();
    let (low, high) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    Some(values.get(low)?.midpoint(*values.get(high)?))
}

/// Readers of the PHP tool's report expect `[]` for an empty map.
fn as_php_map<S: Serializer>(map: &BTreeMap<String, usize>, to: S) -> Result<S::Ok, S::Error> {
    if map.is_empty() { to.collect_seq(map.values()) } else { map.serialize(to) }
}
