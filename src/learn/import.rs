//! Turning a model's answer into a candidate. The answer cannot approve or name itself.

use anyhow::Result;
use camino::Utf8Path;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde::Deserialize;
use serde_json::{Value, json};

use super::classification::Classification;
use super::create::add_candidate;
use super::editor::Editor;
use super::fields::Faults;
use super::finding::Findings;
use super::{Created, Proposal, Root, Tier, record};
use crate::base::error::refuse;
use crate::base::json::{self, Unknown};
use crate::base::project::Project;
use crate::base::secrets;
use crate::base::store;

const COMMON_KEYS: [&str; 7] = [
    "action",
    "source_findings",
    "reason",
    "remaining_uncertainty",
    "learning_decision",
    "pattern_key",
    "validation_case",
];
const DURABLE_KEYS: [&str; 12] = [
    "target_type",
    "target",
    "scope",
    "old",
    "new",
    "boundary",
    "validation",
    "constraint",
    "critical_incident",
    "critical_incident_justification",
    "false_positive_risk_justification",
    "overlap_check",
];
/// A shorter reason cannot justify a scope wider than the findings'.
const MIN_JUSTIFICATION_BYTES: usize = 15;

pub(crate) fn import_proposal(project: &Project, root: &Root, input: &Utf8Path) -> Result<Created> {
    let mut editor = Editor::begin(project, root)?;
    let Some(text) = store::read_text(input)? else {
        refuse!(NotFound, "{input} does not exist"; "pass the file that holds the answer with --input");
    };
    let fenced = first_fence(&text).filter(|_| !text.trim_start().starts_with('{'));
    let answer: Unknown = json::parse(fenced.as_deref().unwrap_or(&text), input.as_str())?;
    secrets::refuse_in_record(input.as_str(), &answer)?;
    let durable = answer.get("action").is_none_or(|action| action != "NO_DURABLE_LEARNING");
    let findings = Findings::valid(project, root)?;
    let mut faults = Faults::default();
    check_answer(&answer, durable, &findings, &mut faults);
    if !faults.0.is_empty() {
        refuse!(Invalid, "{input}: {}", faults.0.join("; "); "correct the answer, and import it again");
    }

    let justification = answer.get("reason").filter(|_| durable).cloned();
    let mut record: Unknown = serde_json::from_value(json!({
        "id": record::new_id("proposal", &editor.now),
        "created_at": editor.now,
        "action": null,
        "source_findings": [],
        "reason": null,
        "remaining_uncertainty": [],
        "status": "candidate",
        "proposed_by": "consolidation",
        "approved_by": null,
        "approved_at": null,
        "target_type": null,
        "target": null,
        "scope": [],
        "old": null,
        "new": null,
        "boundary": null,
        "validation": [],
    }))?;
    record.extend(answer.into_iter().filter(|(_, value)| !value.is_null()));
    record.extend(justification.map(|reason| ("scope_justification".to_owned(), reason)));
    let created = add_candidate(&mut editor, &findings, &record.into())?;
    editor.transaction.commit()?;
    Ok(created)
}

/// What only an imported proposal must have.
#[derive(Deserialize)]
struct Answer {
    reason: String,
    #[serde(rename = "remaining_uncertainty")]
    _remaining_uncertainty: Option<Vec<String>>,
    target_type: Option<Tier>,
    learning_decision: Option<Classification>,
    overlap_check: Option<Overlap>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Overlap {
    decision: String,
}

fn check_answer(fields: &Unknown, durable: bool, findings: &Findings, faults: &mut Faults) {
    let further: &[&str] = if durable { &DURABLE_KEYS } else { &["existing_guidance_id"] };
    for key in fields.keys().map(String::as_str) {
        let is_allowed = COMMON_KEYS.contains(&key) || further.contains(&key);
        faults.require(is_allowed, key, "is a key that an answer with this action may not set");
    }
    let raw = Value::from(fields.clone());
    let Some(answer) = faults.parse::<Answer>(&raw) else { return };
    faults.text("reason", &answer.reason);
    answer.overlap_check.inspect(|check| faults.text("overlap_check.decision", &check.decision));
    let is_skill = matches!(
        answer.learning_decision,
        Some(Classification::CreateSkill | Classification::UpdateSkill)
    );
    faults.require(
        durable || !is_skill,
        "learning_decision",
        "must be IGNORE or ADD_LEARNING_NOTE here",
    );
    faults.require(!durable || answer.target_type.is_some(), "target_type", "is missing");
    faults.require(
        answer.reason.trim().len() >= MIN_JUSTIFICATION_BYTES
            || !Proposal::deserialize(&raw).is_ok_and(|it| it.is_wider_than(findings)),
        "reason",
        "is too short to say why the scope is wider than the findings'",
    );
}

fn first_fence(markdown: &str) -> Option<String> {
    let opens =
        |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let mut events = Parser::new(markdown);
    events.find(opens)?;
    let text = |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
    Some(events.map_while(text).collect())
}
