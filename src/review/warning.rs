//! The form of a review's warnings.

use crate::base::diagnostic::Diagnostic;

const EVIDENCE_SHOWN: usize = 20;

/// A finding, if there is any evidence for it.
pub(super) fn warning(
    id: &str,
    message: &str,
    evidence: impl IntoIterator<Item = impl ToString>,
) -> Option<Diagnostic> {
    let mut evidence: Vec<_> = evidence.into_iter().map(|item| item.to_string()).collect();
    if let Some(more @ 1..) = evidence.len().checked_sub(EVIDENCE_SHOWN) {
        evidence.truncate(EVIDENCE_SHOWN);
        evidence.push(format!("and {more} more"));
    }
    (!evidence.is_empty()).then(|| Diagnostic::warn(id, message).with_details(evidence))
}
