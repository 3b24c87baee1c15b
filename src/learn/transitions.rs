//! Moving a finding or a proposal along its life cycle. Each move needs a named person.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};

use super::applied::{self, Application};
use super::editor::Editor;
use super::finding::{FindingStatus, Proof};
use super::history::Log;
use super::ledger::Proposals;
use super::proposal::ProposalStatus as Status;
use super::record::Stored;
use super::{Action, Manifest, Proposal, Root, ledger};
use crate::base::error::refuse;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::signature::Approver;
use crate::base::store;

/// What to do with a proposal.
#[derive(Debug)]
pub(crate) enum Step<'a> {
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
    /// The command without which the move has no effect on tasks.
    pub(crate) next: Option<String>,
}

pub(crate) fn move_proposal(
    project: &Project,
    root: &Root,
    typed: &str,
    step: &Step,
    by: &Actor,
) -> Result<Moved> {
    let mut editor = Editor::begin(project, root)?;
    let proposals = editor.ledger().proposals;
    let old = proposals.find(typed)?;
    let mut warnings = Vec::new();
    let new = match step {
        Step::Approve { key } => approve(&mut editor, &proposals, old, by, *key, &mut warnings)?,
        Step::Reject { reason } => {
            close(&mut editor, &proposals, old, (Status::Rejected, Log::Rejections), by, reason)?
        }
        Step::Acknowledge { reason } => {
            if old.action != Some(Action::NoDurableLearning) {
                refuse!(Conflict, "{} proposes a change, so it cannot be acknowledged", old.id; "approve it or reject it");
            }
            let to = (Status::Acknowledged, Log::Acknowledgements);
            close(&mut editor, &proposals, old, to, by, reason)?
        }
        Step::MarkApplied(application) => applied::mark(&mut editor, old, application, by)?,
        Step::Retire { reason } => {
            switch_off_manifests(&mut editor, &old.id)?;
            close(&mut editor, &proposals, old, (Status::Retired, Log::Retirements), by, reason)?
        }
    };
    editor.commit_if_valid()?;
    let next =
        matches!(step, Step::Approve { .. }).then(|| after_approval(&proposals, old)).flatten();
    let status = |proposal: &Proposal| proposal.status.unwrap_or(Status::Unknown).to_string();
    let path = project.relative(&new.path);
    Ok(Moved { id: old.id.clone(), from: status(old), to: status(&new), path, warnings, next })
}

fn after_approval(proposals: &Proposals, approved: &Proposal) -> Option<String> {
    if approved.constraint.is_some() {
        return Some(format!("agent-loop learn constraint-activate {}", approved.id));
    }
    let rule = match approved.deleted_rule() {
        Some(id) => proposals.get(id).map(|rule| &rule.record).filter(|rule| rule.is_active()),
        None => proposals.rivals_of(approved).find(|old| old.is_active() && approved.succeeds(old)),
    }?;
    let retire = format!("agent-loop learn proposal-retire {} --by NAME --reason TEXT", rule.id);
    let mark = format!("agent-loop learn proposal-mark-applied {} --by NAME --commit REF", rule.id);
    Some(if ensure_step(rule, Status::Retired).is_ok() {
        retire
    } else {
        format!("{mark} && {retire}")
    })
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
    ensure_step(proposal, Status::Approved)?;
    if let Some(action @ (Action::Reject | Action::NoDurableLearning)) = proposal.action {
        let way = if action == Action::Reject { "reject" } else { "acknowledge" };
        refuse!(
            Invalid,
            "{id} has the action {action}, so there is nothing to approve";
            "close it with `agent-loop learn proposal-{way} {id} --by NAME --reason TEXT`"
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

pub(super) fn approval_line(proposal: &Proposal) -> Value {
    json!({
        "proposal_id": proposal.id,
        "status": Status::Approved,
        "approved_by": proposal.approved_by,
        "approved_at": proposal.approved_at,
    })
}

/// Refuses a move that the life cycle or the policy forbids.
pub(super) fn admit(editor: &Editor, proposal: &Proposal, to: Status) -> Result<()> {
    editor.project.config.policy.approvals.admit(&format!("mark a proposal {to}"))?;
    ensure_step(proposal, to)
}

fn ensure_step(proposal: &Proposal, to: Status) -> Result<()> {
    let from = match to {
        Status::Applied => Status::Approved,
        Status::Retired => Status::Applied,
        _ => Status::Candidate,
    };
    let (id, status) = (&proposal.id, proposal.status.unwrap_or(Status::Unknown));
    // A constraint binds tasks once it is activated, which needs no evidence of being applied.
    let switches_off =
        to == Status::Retired && status == Status::Approved && proposal.constraint.is_some();
    if status != from && !switches_off {
        let hint = match (status, to) {
            (Status::Candidate, Status::Applied) => {
                format!("approve it first: `agent-loop learn proposal-approve {id} --by NAME`")
            }
            (Status::Candidate, _) => format!(
                "reject it instead: `agent-loop learn proposal-reject {id} --by NAME --reason TEXT`"
            ),
            (Status::Approved, Status::Retired) => format!(
                "first run `agent-loop learn proposal-mark-applied {id} --by NAME --commit REF`"
            ),
            _ => format!("`agent-loop learn show {id}` tells what happened to it"),
        };
        refuse!(Conflict, "{id} is {status}, and only a proposal that is {from} can become {to}"; "{hint}");
    }
    Ok(())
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
    admit(editor, proposal, to)?;
    let (who, when, why) = (format!("{to}_by"), format!("{to}_at"), format!("{to}_reason"));
    let own = if proposal.reason.trim().is_empty() { reason } else { &proposal.reason };
    let mut changes = json!({"reason": own, &who: by, &when: editor.now, why: reason});
    let staying = proposals.rivals_of(proposal).filter(|other| other.is_active());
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
        let mut manifest = ledger::parse(&store::read_text(&path)?.unwrap_or_default(), &path)?;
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
        let proof = match (to, finding.validation_status) {
            (FindingStatus::Validated | FindingStatus::Consolidated, _) => Proof::Validated,
            (FindingStatus::Invalidated, _) | (FindingStatus::Rejected, Proof::Unverified) => {
                Proof::Invalidated
            }
            (_, proof) => proof,
        };
        let changes = json!({"validation_status": proof, format!("{to}_by"): by, format!("{to}_at"): editor.now});
        path = editor.relocate(finding, "finding", to, changes)?.path;
        editor.commit_if_valid()?;
    }
    let (from, to, path) = (from.to_string(), to.to_string(), project.relative(&path));
    Ok(Moved { id: id.clone(), from, to, path, warnings: Vec::new(), next: None })
}
