//! How a runner ended, and what it printed.

use serde::{Deserialize, Serialize};

use crate::base::digest::{self, Hasher};
use crate::base::json::display_as_json_name;
use crate::base::php::Checker;

/// How much of the start of each output stream is kept. Its hash still covers all of it.
const MAX_KEPT_BYTES: usize = 8 << 20;
const ESCALATED: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Prepared,
    /// The command is running, or `edit` was killed while it ran.
    RunnerStarted,
    RunnerSucceeded,
    RunnerFailed,
    EscalationRequired,
}
display_as_json_name!(Status);

impl Status {
    pub(crate) fn is_success(self) -> bool {
        matches!(self, Self::Prepared | Self::RunnerSucceeded)
    }
}

pub(super) struct Outcome {
    pub(super) status: Status,
    pub(super) exit_code: Option<u32>,
    pub(super) output: Option<Output>,
    /// Why it did not succeed.
    pub(super) problem: Option<String>,
    /// Who checked a mechanical edit's syntax.
    pub(super) checker: Option<Checker>,
}

pub(super) struct Output {
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: Vec<u8>,
    /// `None` if the runner printed nothing.
    pub(super) stdout_sha256: Option<String>,
}

impl Outcome {
    pub(super) fn bare(status: Status) -> Self {
        Self { status, exit_code: None, output: None, problem: None, checker: None }
    }

    pub(super) fn ran(
        exit_code: u32,
        stdout: Transcript,
        stderr: Transcript,
        problem: Option<String>,
    ) -> Self {
        let status = if exit_code == 0 { Status::RunnerSucceeded } else { Status::RunnerFailed };
        let ((stdout, stdout_sha256), (stderr, _)) = (stdout.finish(), stderr.finish());
        let output = Some(Output { stdout, stderr, stdout_sha256 });
        Self { status, exit_code: Some(exit_code), output, problem, checker: None }
    }

    pub(super) fn escalation() -> Self {
        let problem = "this edit needs judgement, and `auto` starts no model";
        let mut stderr = Transcript::default();
        stderr.note(problem);
        let ran = Self::ran(ESCALATED, Transcript::default(), stderr, Some(problem.into()));
        Self { status: Status::EscalationRequired, ..ran }
    }
}

/// A stream's start and end, in bounded memory.
#[derive(Default)]
pub(super) struct Transcript {
    head: Vec<u8>,
    tail: Vec<u8>,
    length: usize,
    hasher: Hasher,
}

impl Transcript {
    const TAIL_BYTES: usize = 64 << 10;

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.length = self.length.saturating_add(bytes.len());
        let (head, tail) = bytes.split_at(bytes.len().min(MAX_KEPT_BYTES - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        self.tail.drain(..self.tail.len().saturating_sub(Self::TAIL_BYTES));
    }

    /// Adds a line of our own.
    pub(super) fn note(&mut self, note: &str) {
        let mid_line = self.tail.last().or(self.head.last()).is_some_and(|last| *last != b'\n');
        self.push(format!("{}agent-loop: {note}\n", if mid_line { "\n" } else { "" }).as_bytes());
    }

    /// What was kept, and the hash of all, if there was any.
    pub(super) fn finish(self) -> (Vec<u8>, Option<String>) {
        let Self { mut head, tail, length, hasher } = self;
        let dropped = length - head.len() - tail.len();
        if dropped > 0 {
            head.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        head.extend(tail);
        (head, (length > 0).then(|| digest::tagged(&hasher.finish())))
    }
}
