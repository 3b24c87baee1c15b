//! Moving a finding or a proposal along its life cycle. Each move needs a named person.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;
use serde_json::json;

use super::applied::{self, Application};
use super::editor::Editor;
use super::finding::{FindingStatus, ValidationStatus};
use super::history::Log;
use super::life_cycle::{admit, approval_line, ensure_can_become, step_to};
use super::proposal::{ProposalStatus as Status, Proposals};
use super::record::{self, Stored};
use super::{Action, Manifest, Proposal, Root};
use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::signature::Approver;
use crate::base::step::{ProposalMove, Step};
use crate::base::store;

/// What to do with a proposal.
#[derive(Debug)]
pub(crate) enum Transition<'a> {
    /// With the SSH key that signs the approval.
    Approve {
        key: Option<&'a Utf8Path>,
    },
    Reject {
        reason: &'a str,
    },
    Acknowledge {
        reason: &'a str,
    },
    MarkApplied(Application<'a>),
    Retire {
        reason: &'a str,
    },
}

#[derive(Debug, Serialize)]
pub(crate) struct Moved {
    pub(crate) id: String,
    pub(crate) from: String,
    pub(crate) to: String,
    pub(crate) path: String,
    pub(crate) warnings: Vec<String>,
    /// What must follow before the move has an effect on tasks.
    pub(crate) next: Option<Step>,
}

pub(crate) fn move_proposal(
    project: &Project,
    root: &Root,
    typed: &str,
    step: &Transition,
    by: &Actor,
) -> Result<Moved> {
    let mut editor = Editor::begin(project, root)?;
    let proposals = editor.ledger().proposals;
    let old = proposals.find(typed)?;
    let mut warnings = Vec::new();
    let new = match step {
        Transition::Approve { key } => {
            approve(&mut editor, &proposals, old, by, *key, &mut warnings)?
        }
        Transition::Reject { reason } => {
            admit(project, old, Status::Rejected)?;
            close(&mut editor, &proposals, old, (Status::Rejected, Log::Rejections), by, reason)?
        }
        Transition::Acknowledge { reason } => {
            if old.action != Some(Action::NoDurableLearning) {
                refuse!(Conflict, "{} proposes a change, so it cannot be acknowledged", old.id; "approve it or reject it");
            }
            admit(project, old, Status::Acknowledged)?;
            let to = (Status::Acknowledged, Log::Acknowledgements);
            close(&mut editor, &proposals, old, to, by, reason)?
        }
        Transition::MarkApplied(application) => applied::mark(&mut editor, old, application, by)?,
        Transition::Retire { reason } => {
            admit(project, old, Status::Retired)?;
            retire(&mut editor, &proposals, old, by, reason)?
        }
    };
    editor.commit_if_valid()?;
    let next = matches!(step, Transition::Approve { .. })
        .then(|| after_approval(&proposals, old))
        .flatten();
    let status = |proposal: &Proposal| proposal.status.unwrap_or(Status::Unknown).to_string();
    let path = project.relative(&new.path);
    Ok(Moved { id: old.id.clone(), from: status(old), to: status(&new), path, warnings, next })
}

fn after_approval(proposals: &Proposals, approved: &Proposal) -> Option<Step> {
    if approved.constraint.is_some() {
        return Some(Step::ActivateConstraint { id: approved.id.clone() });
    }
    let rule = match approved.deleted_rule() {
        Some(id) => proposals.get(id).map(|rule| &rule.record).filter(|rule| rule.is_active()),
        None => {
            proposals.with_target_of(approved).find(|old| old.is_active() && approved.succeeds(old))
        }
    }?;
    Some(Step::DropRule { id: rule.id.clone() })
}

/// Every approval of a proposal passes through here.
pub(super) fn approve(
    editor: &mut Editor,
    proposals: &Proposals,
    proposal: &Stored<Proposal>,
    by: &Actor,
    key: Option<&Utf8Path>,
    warnings: &mut Vec<String>,
) -> Result<Stored<Proposal>> {
    let id = &proposal.id;
    let (project, act) = (editor.project, "mark a proposal approved");
    let person = Approver::admit(project, project.config.policy.approvals, act, by, key)?;
    let markers = &person.agent_markers;
    ensure_can_become(proposal, Status::Approved)?;
    if let Some(action @ (Action::Reject | Action::NoDurableLearning)) = proposal.action {
        let way =
            if action == Action::Reject { ProposalMove::Reject } else { ProposalMove::Acknowledge };
        refuse!(
            Invalid,
            "{id} has the action {action}, so there is nothing to approve";
            "close it with `{}`", step_to(id, way)
        );
    }
    if proposal.tier().is_none() {
        refuse!(Invalid, "{id} has a `target_type` that no briefing can use"; "make it memory, skill or constraint");
    }
    let is_newer = |other: &&Stored<Proposal>| {
        other.has_status(Status::Approved)
            && other.target() == proposal.target()
            && other.created_at.instant() > proposal.created_at.instant()
    };
    if let Some(newer) = proposals.iter().find(is_newer) {
        refuse!(Conflict, "{} is newer than {id}, has the same target and is approved", newer.id; "reject {id}, or propose it anew");
    }
    warnings.extend(proposals.clashes(proposal));

    let mut changes = json!({"approved_by": by, "approved_at": editor.now});
    if let (Some(changes), false) = (changes.as_object_mut(), markers.is_empty()) {
        warnings.push(format!(
            "approved from an agent's shell ({} set); that is recorded",
            markers.join(", ")
        ));
        changes.insert("approval_agent_markers".into(), json!(markers));
    }
    if let Some(signature) = person.sign(&proposal.statement(by.as_str())?)? {
        changes["approval_signature"] = json!(signature);
    }
    let approved = editor.relocate(proposal, "proposal", Status::Approved, changes)?;
    editor.log(Log::Decisions, approval_line(&approved))?;
    Ok(approved)
}

pub(super) fn retire(
    editor: &mut Editor,
    proposals: &Proposals,
    rule: &Stored<Proposal>,
    by: &Actor,
    reason: &str,
) -> Result<Stored<Proposal>> {
    switch_off_manifests(editor, &rule.id)?;
    close(editor, proposals, rule, (Status::Retired, Log::Retirements), by, reason)
}

/// The proposal keeps its own `reason`; why it was closed is stored beside that.
fn close(
    editor: &mut Editor,
    proposals: &Proposals,
    proposal: &Stored<Proposal>,
    (to, log): (Status, Log),
    by: &Actor,
    reason: &str,
) -> Result<Stored<Proposal>> {
    let (who, when, why) = (format!("{to}_by"), format!("{to}_at"), format!("{to}_reason"));
    let own = if proposal.reason.trim().is_empty() { reason } else { &proposal.reason };
    let mut changes = json!({"reason": own, &who: by, &when: editor.now, why: reason});
    let staying = proposals.with_target_of(proposal).filter(|other| other.is_active());
    let staying: Vec<_> = staying.map(|rule| &rule.id).collect();
    if !staying.is_empty() {
        changes["leaves_in_force"] = json!(staying);
    }
    let closed = editor.relocate(proposal, "proposal", to, changes)?;
    editor.log(
        log,
        json!({"proposal_id": proposal.id, who: by, when: editor.now, "reason": reason}),
    )?;
    Ok(closed)
}

/// The files stay, because logged outcomes name their ids.
fn switch_off_manifests(editor: &mut Editor, proposal: &str) -> Result<()> {
    for path in Manifest::files(editor.root)? {
        let mut manifest = record::parse(&store::read_text(&path)?.unwrap_or_default(), &path)?;
        if manifest.get("source_proposal").is_some_and(|source| source == proposal)
            && let Some(status) = manifest.get_mut("status")
        {
            *status = "retired".into();
            editor.transaction.write_json(&path, &manifest)?;
        }
    }
    Ok(())
}

/// Moving a finding to the status that it has changes nothing.
pub(crate) fn move_finding(
    project: &Project,
    root: &Root,
    typed: &str,
    to: FindingStatus,
    by: &Actor,
) -> Result<Moved> {
    project.config.policy.approvals.admit("change a finding's status")?;
    let mut editor = Editor::begin(project, root)?;
    let ledger = editor.ledger();
    let finding = ledger.findings.find(typed)?;
    let (id, from) = (&finding.id, finding.status);
    let mut path = finding.path.clone();
    if from != to {
        if !from.next().contains(&to) {
            let hint = match from.next() {
                [] => "an archived finding stays archived".into(),
                next => format!(
                    "it can become {}",
                    next.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
                ),
            };
            refuse!(Conflict, "{id} is {from}, and cannot become {to}"; "{hint}");
        }
        if to == FindingStatus::Validated && finding.conclusion().is_none() {
            refuse!(Conflict, "{id} has no conclusion"; "write `validated_conclusion` in {}", project.relative(&path));
        }
        if to == FindingStatus::Superseded
            && let Some(citing) = ledger.proposals.iter().find(|p| p.source_findings.contains(id))
        {
            refuse!(Conflict, "{} rests on {id}, so it cannot be superseded", citing.id; "archive the finding instead");
        }
        let validation = match (to, finding.validation_status) {
            (FindingStatus::Validated | FindingStatus::Consolidated, _) => {
                ValidationStatus::Validated
            }
            (FindingStatus::Invalidated, _)
            | (FindingStatus::Rejected, ValidationStatus::Unverified) => {
                ValidationStatus::Invalidated
            }
            (_, validation) => validation,
        };
        let changes = json!({"validation_status": validation, format!("{to}_by"): by, format!("{to}_at"): editor.now});
        path = editor.relocate(finding, "finding", to, changes)?.path;
        editor.commit_if_valid()?;
    }
    let (from, to, path) = (from.to_string(), to.to_string(), project.relative(&path));
    Ok(Moved { id: id.clone(), from, to, path, warnings: Vec::new(), next: None })
}
