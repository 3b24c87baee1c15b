//! Reading tasks' facts from two commits: a branch, and the base that it is to be merged into.
//!
//! No session and no work tree is read. The rules come from the base, since the branch under
//! review could rewrite its own.

mod branch;
mod claims;
mod coverage;
mod standing;

pub(crate) use self::branch::{Branch, GITHUB_JOB, GITLAB_INCLUDED_JOB, GITLAB_JOB, POLICY_FILES};
pub(crate) use self::claims::{Claim, Runs, claims};
pub(crate) use self::coverage::{Coverage, coverage};

/// What the pull-request check calls the `work_brief` gate.
pub(crate) const APPROVAL: &str = "approval";
