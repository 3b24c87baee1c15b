//! When a rule may take the target of another. Otherwise a task in the scope of both is blocked.

use super::proposal::{Proposal, ProposalStatus as Status, Proposals};
use super::record::wording;

impl Proposal {
    /// Of the `rejected` proposals with its target, one that keeps it out of briefings.
    pub(crate) fn barred_by_rejected<'a>(&self, rejected: &[&'a Self]) -> Option<&'a Self> {
        rejected.iter().copied().find(|old| !self.shares_pattern(old) && !old.leaves(self))
    }

    /// Of the `retired` proposals with its target, one that keeps it out of briefings. A rule that
    /// succeeds any of them is barred by none.
    pub(crate) fn barred_by_retired<'a>(&self, retired: &[&'a Self]) -> Option<&'a Self> {
        let follows = retired.iter().any(|old| self.succeeds(old) || old.leaves(self));
        retired.first().copied().filter(|_| !follows)
    }

    /// Whether `rule` had its target and stayed in force when this one was closed.
    pub(crate) fn leaves(&self, rule: &Self) -> bool {
        self.leaves_in_force.contains(&rule.id)
    }

    /// Whether it names `old`, or the wording of `old`, as what it does away with.
    pub(super) fn succeeds(&self, old: &Self) -> bool {
        self.supersedes_proposal_id.as_ref() == Some(&old.id)
            || self.old_text().zip(old.new_text()).is_some_and(|(a, b)| wording(a) == wording(b))
    }

    pub(super) fn shares_pattern(&self, other: &Self) -> bool {
        self.pattern_key.is_some() && self.pattern_key == other.pattern_key
    }
}

impl Proposals {
    /// The other proposals that have the target of `proposal`.
    pub(super) fn with_target_of<'a>(
        &'a self,
        proposal: &'a Proposal,
    ) -> impl Iterator<Item = &'a Proposal> {
        let others = self.iter().map(|other| &other.record).filter(|it| it.id != proposal.id);
        others.filter(|other| other.target().is_some() && other.target() == proposal.target())
    }

    /// Why briefings would be blocked once `proposal` is in force.
    pub(super) fn clashes(&self, proposal: &Proposal) -> Vec<String> {
        let rivals = |status| -> Vec<_> {
            self.with_target_of(proposal).filter(|other| other.has_status(status)).collect()
        };
        let by_target = (self.with_target_of(proposal).filter(|other| other.is_active()))
            .chain(proposal.barred_by_rejected(&rivals(Status::Rejected)))
            .chain(proposal.barred_by_retired(&rivals(Status::Retired)));
        let by_wording = self.iter().map(|other| &other.record).filter(|other| {
            other.is_active()
                && other.target() != proposal.target()
                && other.new_text().is_some()
                && other.new_text() == proposal.new_text()
        });
        let all = by_target.map(|it| (it, "target")).chain(by_wording.map(|it| (it, "wording")));
        all.map(|(other, what)| {
            let (id, status) = (&other.id, other.status.unwrap_or(Status::Unknown));
            format!(
                "{id} ({status}) has the same {what}: a task in the scope of both gets no briefing"
            )
        })
        .collect()
    }
}
