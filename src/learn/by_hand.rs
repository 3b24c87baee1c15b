//! A person adds or drops a rule in one step, and the records that this implies are made for them.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;
use serde_json::json;

use super::constraints::{self, Activation};
use super::create::{self, Enforcement, Evidence, NewFinding, NewProposal};
use super::editor::Editor;
use super::finding::{FindingStatus, RULE_TASK};
use super::proposal::{ProposalStatus, Proposals};
use super::record::{Stored, wording};
use super::{Proposal, Root, Tier, transitions};
use crate::base::error::refuse;
use crate::base::ids::{self, Actor};
use crate::base::project::Project;
use crate::base::signature::{Approver, Statement};
use crate::base::step::Step;
use crate::base::text;

/// Who decides, and the SSH key that signs the decision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Person<'a> {
    pub(crate) name: &'a Actor,
    pub(crate) key: Option<&'a Utf8Path>,
}

#[derive(Debug)]
pub(crate) struct NewRule {
    pub(crate) text: String,
    /// Everywhere, if it is empty.
    pub(crate) scope: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) reason: Option<String>,
    pub(crate) enforcement: Option<Enforcement>,
}

#[derive(Debug, Serialize)]
pub(crate) struct RuleChange {
    pub(crate) id: String,
    pub(crate) rule: String,
    pub(crate) scope: Vec<String>,
    pub(crate) path: String,
    pub(crate) warnings: Vec<String>,
}

/// Writes a finding, the approved proposal that rests on it and, for a constraint, its manifest.
pub(crate) fn add_rule(
    project: &Project,
    root: &Root,
    new: NewRule,
    person: Person,
) -> Result<RuleChange> {
    let (mut editor, by) = (Editor::begin(project, root)?, person.name);
    let proposals = editor.ledger().proposals;
    let says_it = |old: &&Stored<Proposal>| old.new_text().map(wording) == Some(wording(&new.text));
    if let Some(old) = proposals.iter().filter(|old| old.is_active()).find(says_it) {
        let drop = Step::DropRule { id: old.id.clone() };
        refuse!(Conflict, "{} says that already", old.id; "to change its scope, first run `{drop}`");
    }
    let reason = new.reason.unwrap_or_else(|| format!("{by} decided so."));
    let finding = NewFinding {
        id: None,
        task: RULE_TASK.into(),
        task_is_known: false,
        session: String::new(),
        by: by.clone(),
        scope: if new.scope.is_empty() { vec!["/".into()] } else { new.scope },
        tags: new.tags,
        observation: format!("{by} set a rule: {}", new.text),
        hypothesis: None,
        conclusion: reason.clone(),
        evidence: vec![Evidence::ManualVerification { summary: format!("A decision of {by}.") }],
        confidence: "high".into(),
        sensitivity: "public".into(),
        pattern_key: None,
    };
    let finding = create::add_finding(&mut editor, &finding, FindingStatus::Consolidated)?.id;
    // Sharing a target with a rejected or retired proposal would block briefings.
    let label = create::label_of(&new.text);
    let is_taken = proposals.iter().any(|old| old.target() == Some(&label));
    // Two wordings can have one slug, above all in other scripts than Latin.
    let is_in_use = |slug: &String| {
        let mut in_force = proposals.iter().filter(|old| old.is_active());
        in_force.any(|old| old.constraint.as_ref().is_some_and(|it| it.rule_id == *slug))
    };
    let own_id =
        ids::slug(&new.text).filter(is_in_use).map(|slug| format!("{slug}-{}", ids::random_hex(4)));
    let enforcement = new.enforcement.map(|it| Enforcement {
        critical_incident: Some(reason),
        rule_id: it.rule_id.clone().or(own_id),
        ..it
    });
    let proposal = NewProposal {
        target: Some(if is_taken { format!("{label} ({finding})") } else { label }),
        findings: vec![finding],
        rule: new.text,
        by: by.clone(),
        tier: Tier::Memory,
        scope: Vec::new(),
        tags: Vec::new(),
        reason: None,
        boundary: None,
        validation: Vec::new(),
        enforcement,
    };
    let id = create::add_proposal(&mut editor, &proposal)?.id;
    let (proposals, mut warnings) = (editor.ledger().proposals, Vec::new());
    let candidate = proposals.find(&id)?;
    let rule =
        transitions::approve(&mut editor, &proposals, candidate, by, person.key, &mut warnings)?;
    if let Some(constraint) = &rule.constraint {
        let mut namesakes = proposals.iter().filter(|old| {
            old.constraint.as_ref().is_some_and(|it| it.rule_id == constraint.rule_id)
        });
        let overwrite = namesakes.clone().any(|old| old.has_status(ProposalStatus::Retired))
            && !namesakes.any(|old| old.is_active());
        constraints::activate(&mut editor, &rule, &Activation { manifest: None, overwrite })?;
        warnings.extend(constraints::narrow_commands(&rule));
    }
    editor.commit_if_valid()?;
    Ok(RuleChange::of(project, &rule, warnings))
}

/// Retires the rule in force that `typed` names, and switches its constraint off.
pub(crate) fn drop_rule(
    project: &Project,
    root: &Root,
    typed: &str,
    reason: Option<&str>,
    person: Person,
) -> Result<RuleChange> {
    let Person { name: by, key } = person;
    let approver =
        Approver::admit(project, project.config.policy.approvals, "drop a rule", by, key)?;
    let mut editor = Editor::begin(project, root)?;
    let proposals = editor.ledger().proposals;
    let rule = in_force(&proposals, typed)?;
    let reason = reason.map_or_else(|| format!("{by} dropped it."), Into::into);
    let terms = json!({"id": rule.id, "retired_by": by, "retired_reason": reason});
    let (mut signed, mut warnings) = (rule.clone(), Vec::new());
    if let Some(signature) = approver.sign(&Statement::new("retirement", &terms)?)? {
        signed.raw["retirement_signature"] = json!(signature);
    }
    if !approver.agent_markers.is_empty() {
        signed.raw["retirement_agent_markers"] = json!(approver.agent_markers);
        warnings.push("dropped from an agent's shell; that is recorded".into());
    }
    let retired = transitions::retire(&mut editor, &proposals, &signed, by, &reason)?;
    editor.commit_if_valid()?;
    Ok(RuleChange::of(project, &retired, warnings))
}

/// By the id of the proposal or of its constraint, or by words that only one rule has.
fn in_force<'a>(proposals: &'a Proposals, typed: &str) -> Result<&'a Stored<Proposal>> {
    let folded = |text: &str| wording(text).to_lowercase();
    let active = || proposals.iter().filter(|rule| rule.is_active());
    let is_named = |rule: &&Stored<Proposal>| {
        rule.id == typed
            || folded(rule.gist()) == folded(typed)
            || rule.constraint.as_ref().is_some_and(|it| it.manifest_id() == typed)
    };
    let mut found: Vec<_> = active().filter(is_named).collect();
    if found.is_empty() {
        found.extend(active().filter(|rule| folded(rule.gist()).contains(&folded(typed))));
    }
    match found[..] {
        [rule] => Ok(rule),
        [] => {
            refuse!(NotFound, "no rule in force has the id or the words {typed:?}"; "`{}` shows every id", Step::ListLearning)
        }
        _ => {
            let rules: Vec<_> =
                found.iter().map(|it| format!("{} ({})", it.id, it.gist())).collect();
            refuse!(Invalid, "{typed:?} fits several rules: {}", text::some_of(&rules, 5); "name one by its id")
        }
    }
}

impl RuleChange {
    fn of(project: &Project, rule: &Stored<Proposal>, warnings: Vec<String>) -> Self {
        let (id, scope, path) =
            (rule.id.clone(), rule.scope().to_vec(), project.relative(&rule.path));
        Self { id, rule: rule.gist().into(), scope, path, warnings }
    }
}
