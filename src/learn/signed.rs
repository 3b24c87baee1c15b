//! What the signature on a proposal's approval covers: all that a briefing takes from it.

use anyhow::Result;
use serde_json::json;

use super::Proposal;
use crate::base::signature::{Fault, Signers, Statement};

impl Proposal {
    /// Whether the named approver signed the proposal as it now reads.
    pub(crate) fn check_signature(&self, signers: &Signers) -> Result<(), Fault> {
        let by = self.approved_by.as_deref().unwrap_or_default();
        let statement = self.statement(by).map_err(|_| Fault::Invalid)?;
        signers.check(by, &statement, self.approval_signature.as_ref())
    }

    /// Whether both have the same approver and the same signed terms.
    pub(crate) fn has_terms_of(&self, other: &Self) -> bool {
        let statement = |of: &Self| of.statement(of.approved_by.as_deref()?).ok();
        statement(self).is_some_and(|own| Some(own) == statement(other))
    }

    /// Leaves out the status and what else changes when the proposal is applied.
    pub(super) fn statement(&self, approved_by: &str) -> Result<Statement> {
        let terms = json!({
            "id": self.id,
            "action": self.action,
            "reason": self.reason,
            "target_type": self.target_type,
            "target": self.target,
            "scope": self.scope,
            "tags": self.tags,
            "boundary": self.boundary,
            "old": self.old,
            "new": self.new,
            "validation": self.validation,
            "constraint": self.constraint,
            "approved_by": approved_by,
        });
        Statement::new("proposal", &terms)
    }
}
