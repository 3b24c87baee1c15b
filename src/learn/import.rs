//! Turning a model's answer into a candidate. The answer cannot approve or name itself.

use anyhow::Result;
use camino::Utf8Path;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use serde_json::{Value, json};

use super::create::add_candidate;
use super::editor::Editor;
use super::ledger::Findings;
use super::{Created, Proposal, Root, record};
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
    let editor = Editor::begin(project, root)?;
    let Some(text) = store::read_text(input)? else {
        refuse!(NotFound, "{input} does not exist"; "pass the file that holds the answer with --input");
    };
    let fenced = first_fence(&text).filter(|_| !text.trim_start().starts_with('{'));
    let answer: Unknown = json::parse(fenced.as_deref().unwrap_or(&text), input.as_str())?;
    secrets::refuse_in_record(input.as_str(), &answer)?;
    let durable = answer.get("action").is_none_or(|action| action != "NO_DURABLE_LEARNING");
    let findings = Findings::valid(project, root)?;
    if let Some(breach) = breach(&answer, durable, &findings) {
        refuse!(Invalid, "{input}: {breach}"; "correct the answer, and import it again");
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
    add_candidate(editor, &findings, &record.into())
}

/// The first rule that holds only for an import, and that `answer` breaks.
fn breach(answer: &Unknown, durable: bool, findings: &Findings) -> Option<String> {
    let further: &[&str] = if durable { &DURABLE_KEYS } else { &["existing_guidance_id"] };
    let is_allowed = |key: &str| COMMON_KEYS.contains(&key) || further.contains(&key);
    if let Some(key) = answer.keys().find(|key| !is_allowed(key)) {
        return Some(format!("an answer with this action may not set `{key}`"));
    }
    let field = |key: &str| answer.get(key).filter(|value| !value.is_null());
    let text =
        |value: Option<&Value>| value?.as_str().map(|text| text.trim().len()).filter(|n| *n > 0);
    let is_among = |value: &Value, names: &[&str]| names.iter().any(|name| value == name);
    let is_strings =
        |list: &Value| list.as_array().is_some_and(|list| list.iter().all(Value::is_string));

    let proposal: Proposal = serde_json::from_value(answer.clone().into()).unwrap_or_default();
    let cited: Vec<_> = proposal.source_findings.iter().filter_map(|id| findings.get(id)).collect();
    let is_covered = |entry| cited.iter().any(|finding| finding.scope.contains(entry));
    let wider = !cited.is_empty() && !proposal.scope().iter().all(is_covered);
    let rules = [
        (text(field("reason")).is_some(), "`reason` must be text that is not blank"),
        (
            field("remaining_uncertainty").is_none_or(is_strings),
            "`remaining_uncertainty` must be a list of strings",
        ),
        (
            !durable
                || field("target_type")
                    .is_some_and(|kind| is_among(kind, &["memory", "skill", "constraint"])),
            "`target_type` must be memory, skill or constraint",
        ),
        (
            durable
                || field("learning_decision")
                    .is_none_or(|d| is_among(d, &["IGNORE", "ADD_LEARNING_NOTE"])),
            "with nothing durable, `learning_decision` must be IGNORE or ADD_LEARNING_NOTE",
        ),
        (
            field("overlap_check").is_none_or(|check| text(check.get("decision")).is_some()),
            "`overlap_check.decision` must be text that is not blank",
        ),
        (
            !wider || text(field("reason")) >= Some(MIN_JUSTIFICATION_BYTES),
            "the scope is wider than the findings', and `reason` is too short to say why",
        ),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule.to_owned())
}

fn first_fence(markdown: &str) -> Option<String> {
    let opens =
        |event: &Event| matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))));
    let mut events = Parser::new(markdown);
    events.find(opens)?;
    let text = |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
    Some(events.map_while(text).collect())
}
