//! `execution.json`: the record of what a runner did.

use serde::{Deserialize, Serialize};

use super::bundle::{self, Bundle, stored};
use super::outcome::{Outcome, Status};
use super::request::{Route, Texts};
use super::{Request, RunnerName};

use crate::base::ids::TaskId;

use crate::base::php::Checker;
use crate::base::project::Project;
use crate::base::record::version_one;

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
    /// `None`, like the number of calls, if a command ran: we cannot know what it used.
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
    pub(super) runner: RunnerEnd,
}

#[derive(Debug, Deserialize)]
pub(super) struct RunnerEnd {
    pub(super) exit_code: Option<i64>,
    #[serde(default)]
    pub(super) dry_run: bool,
}
