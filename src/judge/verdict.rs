//! What one gate makes of the facts.

use std::fmt::Display;

use serde::Serialize;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::step::Next;
use crate::task::contract::GateResult;

/// The order in which failing gates are dealt with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Approval,
    /// Judged from the changed files, with nothing run.
    Changes,
    /// Judged from what the checks showed. Running them again can change the verdict.
    Runs,
    Records,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Verdict {
    pub(crate) status: Severity,
    pub(crate) detail: String,
    pub(crate) remedy: Option<String>,
    /// The single places or tests behind the detail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<Diagnostic>,
    /// It fails only for lack of a step that `finish` takes by itself.
    #[serde(skip)]
    pub(crate) is_pending: bool,
    /// The way on, where that is not `finish`.
    #[serde(skip)]
    pub(super) next: Option<Next>,
    /// Work that has to come before `finish`.
    #[serde(skip)]
    pub(super) work: Option<String>,
}

impl Verdict {
    fn new(status: Severity, detail: impl Display, remedy: Option<String>) -> Self {
        let (detail, findings) = (detail.to_string(), Vec::new());
        Self { status, detail, remedy, findings, is_pending: false, next: None, work: None }
    }

    pub(super) fn pass(detail: impl Display) -> Self {
        Self::new(Severity::Ok, detail, None)
    }

    pub(crate) fn skip(detail: impl Display) -> Self {
        Self::new(Severity::Skip, detail, None)
    }

    pub(super) fn warn(detail: impl Display, remedy: impl Display) -> Self {
        Self::new(Severity::Warn, detail, Some(remedy.to_string()))
    }

    pub(super) fn fail(detail: impl Display, remedy: impl Display) -> Self {
        Self::new(Severity::Fail, detail, Some(remedy.to_string()))
    }

    pub(super) fn pending(detail: impl Display, remedy: impl Display) -> Self {
        Self { is_pending: true, ..Self::fail(detail, remedy) }
    }

    /// A failure whose remedy is one step.
    pub(super) fn fail_until(detail: impl Display, next: Next) -> Self {
        Self::fail(detail, format_args!("run `{}`", next.command)).then(next)
    }

    pub(super) fn then(self, next: Next) -> Self {
        Self { next: Some(next), ..self }
    }

    pub(super) fn needing(self, work: impl Display) -> Self {
        Self { work: Some(work.to_string()), ..self }
    }

    pub(super) fn with(self, findings: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { findings: findings.into_iter().collect(), ..self }
    }

    pub(super) fn waive(&mut self, by: &str) {
        (self.status, self.remedy) = (Severity::Warn, None);
        self.detail = format!("{} (waived by {by})", self.detail);
        for finding in &mut self.findings {
            finding.severity = finding.severity.min(Severity::Warn);
        }
    }
}

impl From<&GateResult> for Verdict {
    fn from(recorded: &GateResult) -> Self {
        Self::new(recorded.status, &recorded.detail, None)
    }
}
