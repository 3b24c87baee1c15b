//! One review of the whole root: what needs a decision, and how well the loop is working.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Serialize, Serializer};

use super::editor::Editor;
use super::evolve::{
    self, Decision, DecisionType, Digest, SHOWN_IDS, Suppressions, Usage, Written,
};
use super::finding::FindingStatus;
use super::ledger::Ledger;
use super::projection::{Figures, Projection, ratio};
use super::proposal::ProposalStatus;
use super::{Root, VERSION, Verdict};
use crate::base::clock::Time;
use crate::base::project::Project;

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
    pub(crate) warnings: Vec<Warning>,
    pub(crate) decisions: Vec<Digest>,
    pub(crate) suppressed_decisions: Vec<Digest>,
    pub(crate) metrics: Metrics,
    history_projection: Figures,
    remaining_uncertainty: &'static str,
    /// Not in the report, which is the same with and without them.
    #[serde(skip)]
    pub(crate) candidates: Written,
}

#[derive(Debug, Serialize)]
pub(crate) struct Warning {
    pub(crate) code: &'static str,
    pub(crate) message: String,
    pub(crate) evidence_ids: Vec<String>,
    pub(crate) remediation: &'static str,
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
    let by_key: BTreeMap<_, _> = all.iter().map(|decision| (decision.key(), decision)).collect();
    let suppressions = Suppressions::of(&ledger.proposals);
    let (suppressed, open): (Vec<&Decision>, Vec<_>) =
        by_key.values().partition(|decision| suppressions.cover(decision));

    let started = Instant::now();
    let mut figures = Projection::of(root, &ledger)?.figures;
    figures.rebuild_runtime_milliseconds =
        options.include_runtime.then(|| started.elapsed().as_millis());
    let now = project.now();
    let mut dream = Dream {
        schema_version: VERSION,
        report_type: "agent-learning-dream",
        evaluated_guidance_count: usage.len(),
        warnings: warnings(root, &ledger, &now, options.review_horizon_days),
        decisions: open.iter().map(|decision| decision.digest()).collect(),
        suppressed_decisions: suppressed.iter().map(|decision| decision.digest()).collect(),
        metrics: metrics(&ledger, &now, &open, &suppressed, all.len() - by_key.len()),
        history_projection: figures,
        remaining_uncertainty: "Outcomes are what agents and people reported. Each decision needs a person.",
        candidates: Written::default(),
    };
    if let Some(mut editor) = editor {
        if options.write_candidates {
            dream.candidates =
                evolve::write_candidates(&mut editor, &ledger.findings, open.into_iter())?;
        }
        if let Some(path) = options.report {
            editor.transaction.write_json(path, &dream)?;
        }
        editor.transaction.commit()?;
    }
    Ok(dream)
}

/// In the order of their codes.
fn warnings(root: &Root, ledger: &Ledger, now: &Time, horizon_days: u32) -> Vec<Warning> {
    let Ledger { findings, proposals, history } = ledger;
    let lost_files = findings.iter().flat_map(|finding| {
        let lost = finding.evidence.iter().enumerate().filter(|(_, cited)| {
            let is_gone = |path: &String| !root.project_root.join(path).exists();
            cited.kind == "file_reference" && cited.path.as_ref().is_some_and(is_gone)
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
    let unanswered = history.selections.iter().filter(|event| event.selected && !event.has_outcome);
    let undecided = history.outcomes.iter().filter(|event| event.verdict == Verdict::Unknown);

    let warn = |code, what: &str, remediation, ids: BTreeSet<String>| {
        (!ids.is_empty()).then(|| Warning {
            code,
            message: format!("{what}: {}.", ids.len()),
            evidence_ids: ids.into_iter().take(SHOWN_IDS).collect(),
            remediation,
        })
    };
    let all = [
        warn(
            "evidence_reference_unresolvable",
            "Files that findings cite and that no longer exist",
            "Correct the path, or archive the finding.",
            lost_files.collect(),
        ),
        warn(
            "finding_review_horizon_exceeded",
            &format!("Open findings older than {horizon_days} days"),
            "Make a proposal of each, or close it with `learn finding-transition`.",
            overdue.map(|finding| finding.id.clone()).collect(),
        ),
        warn(
            "guidance_lineage_incomplete",
            "Rules that name a finding or proposal that does not exist",
            "Restore that record, or correct the reference.",
            rootless.map(|proposal| proposal.id.clone()).collect(),
        ),
        warn(
            "outcome_missing",
            "Selections with no outcome",
            "Give each selected rule an outcome when its task finishes.",
            unanswered.map(|event| event.id.clone()).collect(),
        ),
        warn(
            "outcome_unknown",
            "Outcomes logged as unknown",
            "Judge each rule: an unknown outcome neither keeps nor retires it.",
            undecided.map(|event| event.id.clone()).collect(),
        ),
    ];
    all.into_iter().flatten().collect()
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
    let selected: Vec<_> = history.selections.iter().filter(|event| event.selected).collect();
    let answered = selected.iter().filter(|event| event.has_outcome).count();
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
        (verdict.to_string(), history.outcomes.iter().filter(|e| e.verdict == verdict).count())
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

/// Whole hours, and never fewer than none.
fn hours_between(from: &Time, to: &Time) -> Option<i64> {
    Some(to.instant()?.duration_since(from.instant()?).as_hours().max(0))
}

fn median(mut values: Vec<i64>) -> Option<i64> {
    values.sort_unstable();
    let (low, high) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    Some(values.get(low)?.midpoint(*values.get(high)?))
}

/// Readers of the PHP tool's report expect `[]` for an empty map.
fn as_php_map<S: Serializer>(map: &BTreeMap<String, usize>, to: S) -> Result<S::Ok, S::Error> {
    if map.is_empty() { to.collect_seq(map.values()) } else { map.serialize(to) }
}
