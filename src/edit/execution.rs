//! What a runner did, and `execution.json`, which records it.

use serde::{Deserialize, Serialize};

use super::bundle::{self, Bundle, stored};
use super::mechanical::Texts;
use super::request::Route;
use super::{Request, RunnerName};
use crate::base::digest::{self, Hasher};
use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::php::Checker;
use crate::base::project::Project;
use crate::base::record::version_one;

/// Of each stream; the hash still covers all of it.
const MAX_KEPT_BYTES: usize = 8 << 20;
const ESCALATED: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Prepared,
    /// While the command runs, and for good if `edit` is killed meanwhile.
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
    /// `None` if there was none.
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

/// What the bundle was made from.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Digests {
    pub(super) map_digest: String,
    pub(super) map_index_sha256: String,
    pub(super) recall_bundle_sha256: String,
    pub(super) prompt_sha256: String,
    /// `None` if the work tree could not be read.
    pub(super) snapshot_sha256: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Execution<'a> {
    schema_version: String,
    status: Status,
    task_id: TaskId,
    target: &'a str,
    #[serde(flatten)]
    digests: &'a Digests,
    runner: RunnerEntry<'a>,
    routing: Routing,
    artifacts: Artifacts,
}

#[derive(Serialize)]
struct RunnerEntry<'a> {
    name: RunnerName,
    command: Option<&'a str>,
    arguments: &'a [String],
    exit_code: Option<u32>,
    dry_run: bool,
    timeout_seconds: u64,
    replacement: Option<Texts>,
    syntax_check: Option<Checker>,
    /// Unknown if a command ran, like the calls.
    model_input_tokens: Option<u32>,
    model_tool_calls: Option<u32>,
}

#[derive(Serialize)]
struct Routing {
    requested_runner: RunnerName,
    selected_runner: RunnerName,
    reason: &'static str,
    external_model_invoked: bool,
}

#[derive(Serialize)]
struct Artifacts {
    request: String,
    prompt: String,
    recall: String,
    agent_result: String,
    runner_stdout: Option<String>,
    runner_stderr: Option<String>,
}

impl<'a> Execution<'a> {
    pub(super) fn new(
        project: &Project,
        bundle: &Bundle,
        request: &'a Request,
        digests: &'a Digests,
        outcome: &Outcome,
    ) -> Self {
        let route = request.runner.route();
        let (command, replacement) = match route {
            Route::Command(command) => (Some(command), None),
            Route::Mechanical(replacement) => (None, Some(replacement.texts())),
            Route::Stdout | Route::Escalation => (None, None),
        };
        let command_ran = command.is_some() && !request.dry_run;
        let path = |name| stored(project, &bundle.path(name));
        Self {
            schema_version: version_one(),
            status: outcome.status,
            task_id: request.task_id(),
            target: request.shown_target(),
            digests,
            runner: RunnerEntry {
                name: route.name(),
                command: command.map(|command| command.program.as_str()),
                arguments: command.map_or(&[], |command| &command.arguments),
                exit_code: outcome.exit_code,
                dry_run: request.dry_run,
                timeout_seconds: request.runner.timeout.as_secs(),
                replacement,
                syntax_check: outcome.checker,
                model_input_tokens: (!command_ran).then_some(0),
                model_tool_calls: (!command_ran).then_some(0),
            },
            routing: Routing {
                requested_runner: request.runner.name,
                selected_runner: route.name(),
                reason: match (request.runner.name, route) {
                    (RunnerName::Auto, Route::Mechanical(_)) => "the exact replacement is given",
                    (_, Route::Escalation) => "no exact replacement is given",
                    _ => "it was asked for",
                },
                external_model_invoked: command_ran,
            },
            artifacts: Artifacts {
                request: path(bundle::REQUEST),
                prompt: path(bundle::PROMPT),
                recall: path(bundle::RECALL),
                agent_result: path(bundle::SHEET),
                runner_stdout: outcome.output.as_ref().map(|_| path(bundle::RUNNER_STDOUT)),
                runner_stderr: outcome.output.as_ref().map(|_| path(bundle::RUNNER_STDERR)),
            },
        }
    }
}

/// The part of `execution.json` that verification reads back.
#[derive(Debug, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Executed {
    pub(super) status: Status,
    pub(super) task_id: String,
    pub(super) snapshot_sha256: Option<String>,
    pub(super) runner: Ending,
}

#[derive(Debug, Deserialize)]
pub(super) struct Ending {
    pub(super) exit_code: Option<i64>,
    #[serde(default)]
    pub(super) dry_run: bool,
}
