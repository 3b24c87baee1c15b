//! The further rules for a proposal that adds a hard constraint.

use std::collections::HashSet;

use super::fields::Fields;
use crate::learn::{Action, Engine};

pub(super) fn check_constraint(proposal: &Fields, action: Option<Action>, sources: &[&str]) {
    let is_constraint = proposal.get("target_type").is_some_and(|kind| kind == "constraint");
    if !is_constraint {
        let absent = proposal.get("constraint").is_none() && !proposal.is_null("constraint");
        proposal.require(absent, "constraint", "belongs only with the target type constraint");
        return;
    }
    let Some(constraint) = proposal.object("constraint") else { return };
    for key in ["rule_id", "rule_class_name", "violation"] {
        constraint.text(key);
    }
    for key in ["registration_files", "scope"] {
        constraint.some_texts(key);
    }
    for key in ["allowed_boundaries", "example_rule_paths"] {
        constraint.texts(key);
    }
    constraint.one_of("detectability", &["static", "syntax_local", "runtime", "cross_file"]);
    check_engine(&constraint);

    let either = [proposal, &constraint];
    let justified = |key: &str| either.iter().any(|fields| fields.is_text(key));
    let risk = constraint.one_of("false_positive_risk", &["low", "medium", "high", "unknown"]);
    let key = "false_positive_risk_justification";
    proposal.require(
        risk != Some("high") || justified(key),
        key,
        "must say why a high risk is worth it",
    );

    let adds = action.is_none_or(|action| action == Action::Add);
    proposal.require(adds, "action", "must be ADD for a constraint");
    let critical =
        either.iter().any(|fields| fields.get("critical_incident").is_some_and(|v| *v == true));
    let recurring = sources.iter().collect::<HashSet<_>>().len() > 1;
    proposal.require(
        recurring || critical || justified("critical_incident_justification"),
        "source_findings",
        "must name two findings for a constraint, unless it follows a critical incident",
    );
}

fn check_engine(constraint: &Fields) {
    let engine = constraint.variant("engine", "phpstan, phpcs, php_cs_fixer, test or ci");
    let commands = constraint.some_texts("validation_commands").filter(|list| !list.is_empty());
    let path = constraint.text("target_rule_path").map(|path| path.replace('\\', "/"));
    let Some::<Engine>(engine) = engine else { return };
    if let Some(commands) = commands {
        let demand = format!("must have a command that runs {engine}");
        constraint.require(engine.is_run_by(&commands), "validation_commands", &demand);
    }
    let Some(path) = path else { return };
    let (folder, inside) = match engine {
        Engine::Phpstan => ("PHPStan", path.split('/').any(|p| p.eq_ignore_ascii_case("phpstan"))),
        Engine::Phpcs => ("Sniffs", path.contains("/Sniffs/")),
        Engine::PhpCsFixer => ("fixer", path.contains("/fixer/")),
        Engine::Ci | Engine::Test => return,
    };
    constraint.require(inside, "target_rule_path", &format!("must lie in a folder named {folder}"));
}
