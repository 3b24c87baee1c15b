//! The rules for a proposal.

use serde_json::Value;

use super::constraint::check_constraint;
use super::fields::{Fields, inspect};
use crate::learn::Action;
use crate::learn::ledger::Findings;
use crate::learn::proposal::ProposalStatus as Status;

const MAX_OVERLAP_PERCENT: f64 = 50.0;

/// Every rule that `record` breaks. Without `findings`, its sources are taken on trust.
pub(in crate::learn) fn check_proposal(record: &Value, findings: Option<&Findings>) -> Vec<String> {
    let ((), breaches) = inspect(record, |proposal| {
        proposal.id("proposal");
        proposal.time("created_at");
        proposal.string("proposed_by");
        let action =
            proposal.variant("action", "ADD, DELETE, REPLACE, REJECT or NO_DURABLE_LEARNING");
        let status = proposal.read("status", "a proposal's status", |value| {
            Status::ALL.into_iter().find(|status| *value == status.to_string())
        });
        check_lifecycle(proposal, action, status);
        let durable = action.is_some_and(|action| action != Action::NoDurableLearning);
        let sources = proposal.some_texts("source_findings").unwrap_or_default();
        let scope = check_target(proposal, action, durable);
        proposal.optional("scope_justification", Fields::string);
        if let Some(findings) = findings {
            check_sources(proposal, &sources, &scope, findings);
        }
        check_constraint(proposal, action, &sources);
        check_decision(proposal, action, durable);
        proposal
            .references(&["conflicts_with"], &["supersedes_proposal_id", "corrects_proposal_id"]);
        for key in ["mutations", "changes", "targets"] {
            let several = match proposal.get(key) {
                Some(Value::Array(items)) => items.len() > 1,
                Some(Value::Object(items)) => items.len() > 1,
                _ => false,
            };
            proposal.require(!several, key, "holds several changes; a proposal makes one");
        }
    });
    breaches
}

fn check_lifecycle(proposal: &Fields, action: Option<Action>, status: Option<Status>) {
    if let (Some(action), Some(status)) = (action, status) {
        let allowed = match (action, status) {
            (_, Status::Candidate | Status::Rejected) => true,
            (Action::NoDurableLearning, _) => status == Status::Acknowledged,
            (Action::Reject, _) | (_, Status::Acknowledged) => false,
            _ => true,
        };
        proposal.require(allowed, "status", &format!("cannot be {status} for the action {action}"));
    }
    if action == Some(Action::Reject) || matches!(status, Some(Status::Rejected | Status::Retired))
    {
        proposal.text("reason");
    } else {
        proposal.string("reason");
    }
    if matches!(status, Some(Status::Approved | Status::Applied | Status::Retired)) {
        proposal.text("approved_by");
        proposal.time("approved_at");
    } else {
        proposal.optional("approved_by", Fields::string);
        proposal.optional("approved_at", Fields::time);
    }
}

/// Gives the scope, which a constraint may supply.
fn check_target<'a>(
    proposal: &Fields<'a, '_>,
    action: Option<Action>,
    durable: bool,
) -> Vec<&'a str> {
    let constraint = proposal.get("constraint");
    let soft = durable && constraint.is_none();
    for (key, needed) in [
        ("target_type", durable),
        ("target", soft),
        ("boundary", soft),
        ("old", matches!(action, Some(Action::Delete | Action::Replace))),
        ("new", action == Some(Action::Replace) || (soft && action == Some(Action::Add))),
    ] {
        if needed {
            proposal.text(key);
        } else {
            proposal.optional(key, Fields::string);
        }
    }
    let list = |key| {
        let entries = proposal.optional(key, Fields::strings);
        let malformed = entries.is_none() && proposal.get(key).is_some();
        let entries = entries.unwrap_or_default();
        proposal.require(!soft || malformed || !entries.is_empty(), key, "must not be empty");
        entries
    };
    list("validation");
    let own = list("scope");
    let supplied = constraint.and_then(|constraint| constraint.get("scope")?.as_array());
    match supplied {
        Some(entries) if own.is_empty() => entries.iter().filter_map(Value::as_str).collect(),
        _ => own,
    }
}

fn check_sources(proposal: &Fields, sources: &[&str], scope: &[&str], findings: &Findings) {
    let mut cited = Vec::new();
    for id in sources {
        match findings.get(id) {
            Some(finding) => {
                if !finding.is_citable() {
                    let demand = format!(
                        "cites {id}, which is {}: only a validated finding counts",
                        finding.status
                    );
                    proposal.require(false, "source_findings", &demand);
                }
                cited.push(finding);
            }
            // A file that cannot be read is reported once, as itself.
            None if findings.has(id) => {}
            None => proposal.require(
                false,
                "source_findings",
                &format!("cites {id}, which does not exist"),
            ),
        }
    }
    let is_covered = |entry: &&str| cited.iter().any(|f| f.scope.iter().any(|own| own == entry));
    let wider = cited.len() == sources.len() && !scope.iter().all(is_covered);
    proposal.require(
        !wider || proposal.is_text("scope_justification"),
        "scope_justification",
        "must say why the scope has an entry that no source finding has",
    );
}

fn check_decision(proposal: &Fields, action: Option<Action>, durable: bool) {
    let decision = proposal.classification("learning_decision");
    let demand = |holds, what: &str| proposal.require(holds, "learning_decision", what);
    let is_skill = proposal.get("target_type").is_some_and(|kind| kind == "skill");
    match decision {
        Some("IGNORE") => demand(!durable, "IGNORE needs the action NO_DURABLE_LEARNING"),
        Some("UPDATE_SKILL") => demand(is_skill, "UPDATE_SKILL needs the target type skill"),
        Some("CREATE_SKILL") => {
            let adds_skill = is_skill && action == Some(Action::Add);
            demand(adds_skill, "CREATE_SKILL needs the action ADD and the target type skill");
            if let Some(check) = proposal.object("overlap_check") {
                let filled =
                    |list: &Value| list.as_array().filter(|list| !list.is_empty()).map(drop);
                check.read("inspected", "a list of the skills that were compared", filled);
                check.read("max_overlap_percent", "a number up to 50", |percent| {
                    percent.as_f64().filter(|percent| *percent <= MAX_OVERLAP_PERCENT)
                });
            }
        }
        _ => {}
    }
}
