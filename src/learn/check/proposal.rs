//! The rules for a proposal, and for the hard constraint that it may add.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use crate::learn::classification::{Classification, ValidationCase, check_classified};
use crate::learn::fields::{Faults, Loose};
use crate::learn::finding::Findings;
use crate::learn::proposal::{Constraint, ProposalStatus as Status};
use crate::learn::record::filled;
use crate::learn::{Action, Engine, Proposal};

const MAX_OVERLAP_PERCENT: f64 = 50.0;

/// What a valid proposal has beyond [`Proposal`], which briefings read with every field optional.
#[derive(Deserialize)]
struct Required {
    action: Action,
    status: Status,
    reason: String,
    #[serde(rename = "proposed_by")]
    _proposed_by: String,
    learning_decision: Option<Classification>,
    validation_case: Option<ValidationCase>,
    #[serde(default)]
    overlap_check: Loose<Option<Overlap>>,
    constraint: Option<RequiredOfConstraint>,
    #[serde(flatten)]
    justifications: Justifications,
}

#[derive(Deserialize)]
struct Overlap {
    inspected: Vec<Value>,
    max_overlap_percent: f64,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct RequiredOfConstraint {
    engine: Engine,
    allowed_boundaries: Vec<String>,
    example_rule_paths: Vec<String>,
    #[serde(flatten)]
    justifications: Justifications,
}

/// They may stand on the proposal, or inside its constraint.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Justifications {
    critical_incident: Loose<bool>,
    critical_incident_justification: Loose<String>,
    false_positive_risk_justification: Loose<String>,
}

/// Without `findings`, the proposal's sources are taken on trust.
pub(in crate::learn) fn check_proposal(
    raw: &Value,
    findings: Option<&Findings>,
    faults: &mut Faults,
) -> Option<Proposal> {
    let required: Option<Required> = faults.parse(raw);
    let proposal: Proposal = faults.parse(raw)?;
    let Some(required) = required else { return Some(proposal) };
    let id = &proposal.id;
    faults.id("proposal", id);
    faults.time("created_at", &proposal.created_at);
    faults.texts("source_findings", &proposal.source_findings);
    check_status(&proposal, &required, faults);
    check_change(&proposal, required.action, faults);
    check_decision(&proposal, &required, faults);
    findings.inspect(|findings| check_sources(&proposal, findings, faults));
    faults.others("conflicts_with", &proposal.conflicts_with, id);
    faults.others("supersedes_proposal_id", proposal.supersedes_proposal_id.as_slice(), id);
    faults.others("corrects_proposal_id", proposal.corrects_proposal_id.as_slice(), id);
    for field in ["mutations", "changes", "targets"] {
        let changes = raw.get(field).and_then(|it| {
            it.as_array().map(Vec::len).or(it.as_object().map(serde_json::Map::len))
        });
        faults.require(changes <= Some(1), field, "holds several changes; a proposal makes one");
    }
    let is_constraint = proposal.target_type.as_deref() == Some("constraint");
    match proposal.constraint.as_ref().zip(required.constraint.as_ref()) {
        Some((constraint, more)) if is_constraint => {
            check_constraint(constraint, more, faults);
            check_justified(&proposal, &required, faults);
        }
        _ if is_constraint || raw.get("constraint").is_some() => {
            faults.add(
                "constraint",
                "must be an object with the target type constraint, and absent with any other",
            );
        }
        _ => {}
    }
    Some(proposal)
}

fn check_status(proposal: &Proposal, required: &Required, faults: &mut Faults) {
    let &Required { action, status, .. } = required;
    let is_allowed = match (action, status) {
        (_, Status::Candidate | Status::Rejected) => true,
        (Action::NoDurableLearning, _) => status == Status::Acknowledged,
        (Action::Reject, _) | (_, Status::Acknowledged | Status::Unknown) => false,
        _ => true,
    };
    faults.require(
        is_allowed,
        "status",
        format_args!("cannot be {status} for the action {action}"),
    );
    if action == Action::Reject || matches!(status, Status::Rejected | Status::Retired) {
        faults.text("reason", &required.reason);
    }
    let was_approved = status.is_active() || status == Status::Retired;
    if was_approved {
        faults.text("approved_by", &proposal.approved_by);
    }
    if was_approved || proposal.approved_at.is_some() {
        faults.time("approved_at", &proposal.approved_at);
    }
}

fn check_change(proposal: &Proposal, action: Action, faults: &mut Faults) {
    let is_durable = action != Action::NoDurableLearning;
    // A constraint supplies its own target, scope, wording and checks.
    let is_prose = is_durable && proposal.constraint.is_none();
    let texts = [
        ("target_type", &proposal.target_type, is_durable),
        ("target", &proposal.target, is_prose),
        ("boundary", &proposal.boundary, is_prose),
        ("old", &proposal.old, matches!(action, Action::Delete | Action::Replace)),
        ("new", &proposal.new, action == Action::Replace || (is_prose && action == Action::Add)),
    ];
    for (field, text, _) in texts.into_iter().filter(|(.., is_needed)| *is_needed) {
        faults.text(field, text);
    }
    for (field, list) in [("validation", &proposal.validation), ("scope", &proposal.scope)] {
        faults.require(!is_prose || !list.is_empty(), field, "must not be empty");
    }
}

fn check_sources(proposal: &Proposal, findings: &Findings, faults: &mut Faults) {
    for id in &proposal.source_findings {
        let fault = match findings.get(id) {
            Some(finding) if !finding.is_citable() => {
                format!("is {}: only a validated finding counts", finding.status)
            }
            None if !findings.has(id) => "does not exist".into(),
            // A finding that cannot be read is reported once, under its own file.
            _ => continue,
        };
        faults.add("source_findings", format_args!("cites {id}, which {fault}"));
    }
    faults.require(
        !proposal.is_wider_than(findings)
            || filled(proposal.scope_justification.as_ref()).is_some(),
        "scope_justification",
        "must say why the scope has an entry that no source finding has",
    );
}

fn check_decision(proposal: &Proposal, required: &Required, faults: &mut Faults) {
    let &Required { action, learning_decision: class, .. } = required;
    let case = required.validation_case.as_ref();
    check_classified(class, proposal.pattern_key.as_deref(), case, faults);
    let is_skill = proposal.target_type.as_deref() == Some("skill");
    let (holds, demand) = match class {
        Some(Classification::Ignore) => {
            (action == Action::NoDurableLearning, "IGNORE needs the action NO_DURABLE_LEARNING")
        }
        Some(Classification::UpdateSkill) => (is_skill, "UPDATE_SKILL needs the target type skill"),
        Some(Classification::CreateSkill) => {
            let is_distinct = required.overlap_check.0.as_ref().is_some_and(|check| {
                !check.inspected.is_empty() && check.max_overlap_percent <= MAX_OVERLAP_PERCENT
            });
            let demand = "must list the skills `inspected`, and a `max_overlap_percent` up to 50";
            faults.require(is_distinct, "overlap_check", demand);
            (
                is_skill && action == Action::Add,
                "CREATE_SKILL needs the action ADD and the target type skill",
            )
        }
        Some(Classification::AddLearningNote) | None => return,
    };
    faults.require(holds, "learning_decision", demand);
}

fn check_constraint(constraint: &Constraint, more: &RequiredOfConstraint, faults: &mut Faults) {
    faults.text("constraint.rule_id", &constraint.rule_id);
    faults.text("constraint.rule_class_name", &constraint.rule_class_name);
    faults.text("constraint.target_rule_path", &constraint.target_rule_path);
    faults.text("constraint.violation", &constraint.violation);
    faults.texts("constraint.registration_files", &constraint.registration_files);
    faults.texts("constraint.scope", &constraint.scope);
    faults.texts("constraint.validation_commands", &constraint.validation_commands);
    more.allowed_boundaries.iter().for_each(|it| faults.text("constraint.allowed_boundaries", it));
    more.example_rule_paths.iter().for_each(|it| faults.text("constraint.example_rule_paths", it));
    for (field, word, words) in [
        (
            "constraint.detectability",
            &constraint.detectability,
            "static, syntax_local, runtime, cross_file",
        ),
        (
            "constraint.false_positive_risk",
            &constraint.false_positive_risk,
            "low, medium, high, unknown",
        ),
    ] {
        let is_known = words.split(", ").any(|known| known == word);
        faults.require(is_known, field, format_args!("must be one of {words}"));
    }
    let (engine, path) = (more.engine, constraint.target_rule_path.replace('\\', "/"));
    let is_run = engine.is_run_by(&constraint.validation_commands);
    faults.require(is_run, "constraint.validation_commands", format_args!("must run {engine}"));
    let (folder, is_inside) = match engine {
        Engine::Phpstan => ("PHPStan", path.split('/').any(|p| p.eq_ignore_ascii_case("phpstan"))),
        Engine::Phpcs => ("Sniffs", path.contains("/Sniffs/")),
        Engine::PhpCsFixer => ("fixer", path.contains("/fixer/")),
        Engine::Ci | Engine::Test => return,
    };
    let demand = format_args!("must lie in a folder named {folder}");
    faults.require(is_inside, "constraint.target_rule_path", demand);
}

/// A constraint binds every task in its scope, so it needs more support than a rule in prose.
fn check_justified(proposal: &Proposal, required: &Required, faults: &mut Faults) {
    let inner = required.constraint.iter().map(|constraint| &constraint.justifications);
    let given: Vec<_> = inner.chain([&required.justifications]).collect();
    let says = |text: &Loose<String>| !text.0.trim().is_empty();
    faults.require(required.action == Action::Add, "action", "must be ADD for a constraint");
    faults.require(
        proposal.constraint.iter().all(|constraint| constraint.false_positive_risk != "high")
            || given.iter().any(|it| says(&it.false_positive_risk_justification)),
        "false_positive_risk_justification",
        "must say why a high risk is worth it",
    );
    faults.require(
        proposal.source_findings.iter().collect::<HashSet<_>>().len() > 1
            || given
                .iter()
                .any(|it| it.critical_incident.0 || says(&it.critical_incident_justification)),
        "source_findings",
        "must name two findings for a constraint, unless it follows a critical incident",
    );
}
