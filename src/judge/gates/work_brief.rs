//! A person approved this revision as it now reads, and that approval is not used up.

use super::Gate;
use crate::base::project::Approvals;
use crate::base::step::{Ask, Next, Step};
use crate::judge::{Facts, Phase, Verdict};
use crate::task::contract::{Approval, Contract};

pub(super) const GATE: Gate = Gate::new("work_brief", Phase::Approval, judge);

fn judge(facts: &Facts) -> Verdict {
    let (task, local) = (&facts.id, &facts.local);
    let drop_session = local.surplus_session.clone().map(|session| Step::DropSession { session });
    let verdict = match (&facts.contract, &drop_session) {
        (_, Some(step)) if local.has_several_sessions => {
            Verdict::fail_until("the task has several open sessions", Next::agent(step.clone()))
        }
        (None, _) => {
            let plan = Step::Plan { task: task.clone(), by: local.answers.by.clone() };
            Verdict::fail_until("there is no brief", Next::agent(plan))
        }
        (Some(contract), _) => {
            unavailable(facts, contract).unwrap_or_else(|| approval(facts, contract))
        }
    };
    match drop_session {
        Some(step) => verdict.then(Next::agent(step)),
        None => verdict,
    }
}

/// Why even a good approval would not let this checkout work on the task.
fn unavailable(facts: &Facts, contract: &Contract) -> Option<Verdict> {
    let detail = match (&facts.spent_on, facts.local.was_closed_as, &facts.local.other_owner) {
        (Some(branch), ..) => {
            let revision = contract.revision;
            format!("the approval of revision {revision} is spent: its receipt is on {branch}")
        }
        (_, Some(closure), _) => format!("the task was closed as {closure}"),
        (_, _, Some(owner)) if facts.approval.holds() => {
            let start = Step::Start(facts.id.clone());
            let remedy = format!("if it is yours to do, take it up with `{start}`");
            let detail = format!("{owner} planned this task in another checkout");
            return Some(Verdict::fail(detail, remedy).then(Next::human(start)));
        }
        _ => return None,
    };
    let renewal = facts.amendment(Ask::Renewal);
    let remedy = format!("more work needs `{}` and a new approval", renewal.command);
    Some(Verdict::fail(detail, remedy).then(renewal))
}

fn approval(facts: &Facts, contract: &Contract) -> Verdict {
    let (revision, by) = (contract.revision, contract.approved_by.as_deref().unwrap_or_default());
    if let Some(rejection) = contract.rejection() {
        let plan = Step::Plan { task: facts.id.clone(), by: facts.local.answers.by.clone() };
        return Verdict::fail_until(rejection, Next::agent(plan).after("think the plan over"));
    }
    let approvals = facts.policy.approvals;
    let refused = |detail: String| {
        let approve = approvals.approval_of(&facts.id);
        Verdict::fail(detail, format!("ask a person to run `{approve}`")).then(Next::human(approve))
    };
    let markers = contract.agent_markers().join(", ");
    let by_agent =
        format!("revision {revision} was approved as {by} in an agent's shell ({markers})");
    let approved = format!("revision {revision} is approved");
    match (facts.approval, &facts.unsigned, approvals) {
        (Approval::Candidate, ..) => refused(format!("revision {revision} is not approved")),
        (Approval::Broken, ..) => refused(format!("revision {revision} is not as it was approved")),
        (_, Some(fault), _) => refused(format!("the approval of revision {revision} {fault}")),
        (Approval::Unsealed, ..) => Verdict::pass(format!("{approved} by {by}, in the PHP tool")),
        (_, _, Approvals::Signed) if markers.is_empty() => {
            Verdict::pass(format!("{approved} and signed by {by}"))
        }
        _ if markers.is_empty() => Verdict::pass(format!("{approved} by {by}")),
        (_, _, Approvals::Human) => refused(by_agent),
        (_, _, Approvals::Named) => {
            Verdict::warn(by_agent, "set policy.approvals to \"human\" to refuse such approvals")
        }
        (_, _, Approvals::Signed) => Verdict::warn(
            by_agent,
            "keep the key out of the agent's reach, or load it with `ssh-add -c`",
        ),
    }
}
