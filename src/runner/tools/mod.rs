//! The one chain that every tool call passes: audit, permission, time-out, bounded output.

mod calendar;
mod catalog;
mod environment;
mod files;
mod map;
mod memory;
mod sandbox;
mod shell;

use std::collections::BTreeMap;
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(super) use self::calendar::deliver_reminders;
pub(crate) use self::catalog::Tool;
pub(super) use self::catalog::{Done, Judgement, Verdict};
pub(super) use self::files::Writable;
pub(super) use self::memory::RunContext;
pub(crate) use self::shell::Isolation;
pub(super) use self::shell::{Ran, Shell};
use super::agent::{Agent, Flow, Halt, watched};
use super::backend::{Call, Message, ToolSpec};
use super::budget::millis_since;
use super::excerpt::Excerpt;
use super::solver::{OutputType, Solver};
use super::trace::{CallStatus, Event, Span};
use crate::base::project::Project;
use crate::base::{markdown, text};

const MAX_RESULT_BYTES: usize = 101_000;
const MAX_PREVIEW_BYTES: usize = 3000;
const MAX_ARTIFACT_BYTES: usize = 12_000;

/// What one exchange may do.
pub(super) struct Toolbox<'a> {
    pub(super) tools: Vec<Tool>,
    pub(super) writable: Writable,
    pub(super) memory: &'a RunContext,
    /// What `done` has to deliver.
    pub(super) outputs: BTreeMap<String, OutputType>,
    /// What `replay` may run again.
    pub(super) evidence: &'a [Artifact],
    /// The person is asked before each write and command.
    pub(super) asks: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outcome {
    /// Stored journals have it under this name.
    #[serde(rename = "standing")]
    status: CallStatus,
    pub(super) text: String,
    pub(super) product: Option<Product>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Product {
    Artifact(Artifact),
    Conclusion(Conclusion),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Conclusion {
    Done(Done),
    Verdict(Verdict),
    Solver(Solver),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Artifact {
    pub(super) label: String,
    pub(super) source: Source,
    pub(super) text: String,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Source {
    Claim,
    File(String),
    Command(String),
}

/// Why a call has no result. The model hears of a denial or a failure; a halt ends the run.
pub(super) enum ToolError {
    Denied(String),
    Failed(String),
    Halt(Halt),
}

impl From<Halt> for ToolError {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<anyhow::Error> for ToolError {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

type ToolResult<T> = Result<T, ToolError>;

impl<'a> Toolbox<'a> {
    /// These tools, with nothing to write to.
    pub(super) fn new(tools: Vec<Tool>, memory: &'a RunContext) -> Self {
        let (writable, outputs, evidence) = Default::default();
        Self { tools, writable, memory, outputs, evidence, asks: false }
    }

    pub(super) fn specs(&self) -> Vec<ToolSpec> {
        self.tools.iter().map(|tool| tool.spec()).collect()
    }

    pub(super) fn overlaps(&self, call: &Call) -> bool {
        self.find(call).is_some_and(|tool| Tool::READING.contains(&tool))
    }

    pub(super) fn has_edited(&self, call: &Call, outcome: &Outcome) -> bool {
        matches!(self.find(call), Some(Tool::WriteFile | Tool::EditFile))
            && outcome.status == CallStatus::Ok
    }

    /// Models put a namespace such as `functions.` before the name.
    fn find(&self, call: &Call) -> Option<Tool> {
        let name = call.name.rsplit(['.', ':', '/']).next()?.trim();
        self.tools.iter().copied().find(|tool| tool.to_string() == name)
    }

    pub(super) async fn call(&self, agent: &Agent<'_>, span: Span, call: &Call) -> Flow<Outcome> {
        let effect = async {
            agent.check_time()?;
            let tool = self.find(call).map_or_else(|| call.name.clone(), |tool| tool.to_string());
            let arguments = Excerpt::of(&call.arguments, MAX_RESULT_BYTES);
            agent.emit(&span, &Event::ToolCall { tool: tool.clone(), arguments });
            let started = Instant::now();
            let mut outcome = match self.attempt(agent, &span, call).await {
                Ok(outcome) => outcome,
                Err(ToolError::Denied(why)) => {
                    Outcome::new(CallStatus::Denied, format!("Denied: {why}"))
                }
                Err(ToolError::Failed(why)) => {
                    Outcome::new(CallStatus::Failed, format!("Error: {why}"))
                }
                Err(ToolError::Halt(halt)) => return Err(halt),
            };
            outcome.text = Excerpt::of(&agent.secrets.mask(&outcome.text), MAX_RESULT_BYTES);
            let (subject, text, ms) =
                (subject_of(call), outcome.text.clone(), millis_since(started));
            agent.emit(
                &span,
                &Event::ToolResult { tool, subject, outcome: outcome.status, text, ms },
            );
            if let Some(Product::Artifact(artifact)) = &outcome.product {
                let (label, text) = (artifact.label.clone(), artifact.to_string());
                agent.emit(&span, &Event::Artifact { label, text });
            }
            Ok(outcome)
        };
        agent.once(&span, "result", effect).await
    }

    async fn attempt(&self, agent: &Agent<'_>, span: &Span, call: &Call) -> ToolResult<Outcome> {
        let Some(tool) = self.find(call) else {
            let names: Vec<_> = self.tools.iter().map(Tool::to_string).collect();
            let known = names.join(", ");
            return Err(ToolError::Denied(format!(
                "there is no tool `{}` here; use {known}",
                call.name
            )));
        };
        let text = match tool {
            Tool::ReadFile => {
                let (args, hidden) = (arguments(call)?, agent.hidden.clone());
                in_background(agent, move |project| files::read(project, &hidden, &args)).await?
            }
            Tool::ListFiles => {
                let (args, hidden) = (arguments(call)?, agent.hidden.clone());
                in_background(agent, move |project| files::list(project, &hidden, &args)).await?
            }
            Tool::Map => {
                let args = arguments(call)?;
                in_background(agent, move |project| {
                    map::ask(project, &args)
                        .map_err(|error| ToolError::Failed(project.describe(&error)))
                })
                .await?
            }
            Tool::Recall => self.memory.recall(&arguments(call)?)?,
            Tool::WriteFile => {
                let args: catalog::WriteFile = arguments(call)?;
                let path = self.writable.admit(agent.project, &agent.hidden, &args.path)?;
                self.confirm(agent, span, tool, &args.path, &args.content).await?;
                files::write(agent.project, &path, &args.content)?
            }
            Tool::EditFile => {
                let args: catalog::EditFile = arguments(call)?;
                let path = self.writable.admit(agent.project, &agent.hidden, &args.path)?;
                let change = format!("{}\n=== becomes ===\n{}", args.old, args.new);
                self.confirm(agent, span, tool, &args.path, &change).await?;
                refuse_if_cut_off(agent, span)?;
                files::edit(agent.project, &path, &args)?
            }
            Tool::Bash => {
                let catalog::Bash { command } = arguments(call)?;
                let ran = self.run(agent, span, &command).await?;
                let status = if ran.passed() { CallStatus::Ok } else { CallStatus::Failed };
                return Ok(Outcome::new(status, ran.to_string()));
            }
            Tool::Replay => {
                let catalog::Replay { label } = arguments(call)?;
                let recorded = self.evidence.iter().find(|artifact| artifact.label == label);
                let Some(Artifact { source: Source::Command(command), .. }) = recorded else {
                    return Err(ToolError::Denied(format!(
                        "no evidence command is labelled `{label}`"
                    )));
                };
                self.run(agent, span, command).await?.to_string()
            }
            Tool::CurrentDate => calendar::date(agent.project, &arguments(call)?)?,
            Tool::Schedule => {
                calendar::schedule(agent.project, &self.memory.reminders_file, arguments(call)?)?
            }
            Tool::PhpEval => {
                let catalog::PhpEval { code } = arguments(call)?;
                agent.shell.evaluate_php(agent, span, &code).await?.to_string()
            }
            Tool::Artifact => return self.record(agent, span, arguments(call)?).await,
            Tool::Done => return self.conclude(arguments(call)?),
            Tool::DefineWorkflow => {
                let solver: Solver = arguments(call)?;
                solver.check(&self.memory.brief).map_err(ToolError::Failed)?;
                return Ok(Outcome::concluding("The solver is valid.", Conclusion::Solver(solver)));
            }
            Tool::Verdict => {
                let verdict: Verdict = arguments(call)?;
                if verdict.verdict != Judgement::Accept && verdict.reason.trim().is_empty() {
                    return Err(ToolError::Failed(
                        "give the rule and your observation as `reason`".into(),
                    ));
                }
                return Ok(Outcome::concluding("Recorded.", Conclusion::Verdict(verdict)));
            }
        };
        Ok(Outcome::new(CallStatus::Ok, text))
    }

    async fn run(&self, agent: &Agent<'_>, span: &Span, command: &str) -> ToolResult<Ran> {
        agent.shell.permit(agent, span, command, self.asks).await?;
        refuse_if_cut_off(agent, span)?;
        agent.shell.run(agent, command, &self.writable)
    }

    async fn confirm(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        tool: Tool,
        path: &str,
        change: &str,
    ) -> ToolResult<()> {
        if !self.asks {
            return Ok(());
        }
        let change = Excerpt::of(change, MAX_PREVIEW_BYTES);
        consent(agent, span, tool, &format!("May {path} be changed?\n{change}")).await
    }

    async fn record(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        new: catalog::NewArtifact,
    ) -> ToolResult<Outcome> {
        let needs = |tool: Tool| {
            let denial =
                || ToolError::Denied(format!("that needs `{tool}`, which this step does not have"));
            self.tools.contains(&tool).then_some(()).ok_or_else(denial)
        };
        let (source, text) = match (new.text, new.file, new.command) {
            (Some(text), None, None) => (Source::Claim, text),
            (None, Some(path), None) => {
                needs(Tool::ReadFile)?;
                let args = catalog::ReadFile { path, first_line: None, last_line: None };
                let text = files::read(agent.project, &agent.hidden, &args)?;
                (Source::File(args.path), text)
            }
            (None, None, Some(command)) => {
                needs(Tool::Bash)?;
                let ran = self.run(agent, span, &command).await?;
                (Source::Command(command), ran.to_string())
            }
            _ => {
                return Err(ToolError::Failed("give exactly one of text, file and command".into()));
            }
        };
        let artifact = Artifact::new(new.label, source, &text);
        let text = format!("Recorded {artifact}");
        Ok(Outcome { status: CallStatus::Ok, text, product: Some(Product::Artifact(artifact)) })
    }

    fn conclude(&self, mut done: Done) -> ToolResult<Outcome> {
        done.outputs.retain(|name, _| self.outputs.contains_key(name));
        for (name, wanted) in &self.outputs {
            if done.outputs.get(name).is_none_or(|value| value.kind() != *wanted) {
                return Err(ToolError::Failed(format!("`outputs` needs `{name}`, a {wanted}")));
            }
        }
        Ok(Outcome::concluding(
            "The step is handed in, and will be checked.",
            Conclusion::Done(done),
        ))
    }
}

impl Outcome {
    fn new(status: CallStatus, text: String) -> Self {
        Self { status, text, product: None }
    }

    fn concluding(text: &str, conclusion: Conclusion) -> Self {
        Self {
            product: Some(Product::Conclusion(conclusion)),
            ..Self::new(CallStatus::Ok, text.into())
        }
    }

    pub(super) fn message_for(&self, call: &Call) -> Message {
        let text = if self.text.is_empty() { "(empty)".into() } else { self.text.clone() };
        Message::Tool { id: call.id.clone(), text, is_error: self.status != CallStatus::Ok }
    }
}

impl Artifact {
    pub(super) fn new(label: String, source: Source, text: &str) -> Self {
        Self { label, source, text: Excerpt::of(text, MAX_ARTIFACT_BYTES) }
    }
}

/// The heading is the engine's and the content is fenced, so a claim cannot pass for evidence.
impl std::fmt::Display for Artifact {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let source = match &self.source {
            Source::Claim => "a claim, not verified".into(),
            Source::File(path) => format!("the file {}", markdown::code(path)),
            Source::Command(command) => format!("the engine ran {}", markdown::code(command)),
        };
        let label = markdown::code(&text::one_line(&self.label));
        write!(f, "{label} ({source}):\n{}", markdown::fenced("", &self.text))
    }
}

async fn consent(agent: &Agent<'_>, span: &Span, tool: Tool, question: &str) -> ToolResult<()> {
    let answer = agent.ask(span, question, Some(&tool.to_string())).await?;
    if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        return Ok(());
    }
    Err(ToolError::Denied(format!("the person did not allow it, and said: {answer}")))
}

fn arguments<T: DeserializeOwned>(call: &Call) -> ToolResult<T> {
    let json = Some(call.arguments.trim()).filter(|json| !json.is_empty()).unwrap_or("{}");
    serde_json::from_str(json).map_err(|error| {
        ToolError::Failed(format!("the arguments do not fit the tool's JSON Schema: {error}"))
    })
}

/// The argument that best tells a reader what the call was about.
fn subject_of(call: &Call) -> String {
    let given: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let telling = [
        "path", "command", "code", "message", "label", "query", "verdict", "what", "name",
        "summary",
    ];
    telling.iter().find_map(|key| given.get(key)?.as_str()).unwrap_or_default().into()
}

/// Reads on another thread, so that calls overlap and a slow one can be left behind.
async fn in_background(
    agent: &Agent<'_>,
    read: impl FnOnce(&Project) -> ToolResult<String> + Send + 'static,
) -> ToolResult<String> {
    let (project, limit) = (agent.project.clone(), agent.settings.tool_timeout());
    let reading = tokio::time::timeout(limit, tokio::task::spawn_blocking(move || read(&project)));
    match watched(reading, || agent.check_signals()).await? {
        Ok(result) => result.map_err(anyhow::Error::new)?,
        Err(_) => Err(ToolError::Failed(format!("no result after {} s", limit.as_secs()))),
    }
}

/// A call that was cut off may have had its effect, so the model decides whether to make it again.
fn refuse_if_cut_off(agent: &Agent<'_>, span: &Span) -> ToolResult<()> {
    if agent.was_begun(span).map_err(Halt::Error)? {
        let why = "the run was interrupted during this call, which may have had part of its effect; check before you repeat it";
        return Err(ToolError::Failed(why.into()));
    }
    Ok(())
}
