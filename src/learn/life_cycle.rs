//! Which status a proposal may move to, and who may move it.

use anyhow::Result;
use serde_json::{Value, json};

use super::Proposal;
use super::proposal::ProposalStatus as Status;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::step::{ProposalMove, Step};

/// Refuses a move that the policy or the life cycle forbids.
pub(super) fn admit(project: &Project, proposal: &Proposal, to: Status) -> Result<()> {
    project.config.policy.approvals.admit(&format!("mark a proposal {to}"))?;
    ensure_can_become(proposal, to)
}

pub(super) fn ensure_can_become(proposal: &Proposal, to: Status) -> Result<()> {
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
                format!("approve it first: `{}`", step_to(id, ProposalMove::Approve))
            }
            (Status::Candidate, _) => {
                format!("reject it instead: `{}`", step_to(id, ProposalMove::Reject))
            }
            (Status::Approved, Status::Retired) => {
                format!("drop it with `{}`", Step::DropRule { id: id.clone() })
            }
            _ => format!("`{}` tells what happened to it", Step::ShowRecord { id: id.clone() }),
        };
        refuse!(Conflict, "{id} is {status}, and only a proposal that is {from} can become {to}"; "{hint}");
    }
    Ok(())
}

pub(super) fn step_to(id: &str, to: ProposalMove) -> Step {
    Step::Proposal { id: Some(id.to_owned()), to }
}

/// The line that `decisions.jsonl` gets for an approval.
pub(super) fn approval_line(proposal: &Proposal) -> Value {
    json!({
        "proposal_id": proposal.id,
        "status": Status::Approved,
        "approved_by": proposal.approved_by,
        "approved_at": proposal.approved_at,
    })
}
