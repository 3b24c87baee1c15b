//! ConsentPrompt a model for one reply, whichever maker's protocol it speaks.

mod anthropic;
mod chat_completions;
mod command;
mod errors;
mod http;
mod responses;

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(super) use self::http::{MAX_REPLY_BYTES, client_for, read_up_to};
use super::secrets::Secrets;
use super::settings::{Settings, Target};
use crate::base::project::Project;

/// The most tool calls in one reply. Models make a few dozen at most, unless they are stuck repeating themselves.
const MAX_CALLS: usize = 128;

/// Follows a reply while it is being written.
pub(super) struct Listener<'a> {
    /// Gets each piece of the text.
    pub(super) text: &'a dyn Fn(&str),
    /// Gets what the request will have cost in all if it breaks off now.
    pub(super) cost: &'a dyn Fn(Usage),
}

pub(super) struct Request<'a> {
    pub(super) role: &'a str,
    pub(super) model: &'a str,
    pub(super) system: &'a str,
    pub(super) messages: &'a [Message],
    pub(super) tools: &'a [ToolSpec],
    pub(super) max_tokens: u32,
}

pub(super) struct ToolSpec {
    pub(super) name: String,
    pub(super) description: &'static str,
    pub(super) schema: Value,
    /// A call of it ends the exchange.
    pub(super) concludes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub(super) enum Message {
    User { text: String },
    Model(Reply),
    Tool { id: String, text: String, is_error: bool },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) text: String,
    pub(super) calls: Vec<Call>,
    pub(super) usage: Usage,
    /// It ran into the output limit. Its calls are dropped, as the last may be half-written.
    pub(super) is_cut: bool,
    native: Option<ProviderState>,
    /// Fields of a chat completion's message that go back as they came, such as `reasoning_details`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    signed_fields: Map<String, Value>,
}

/// What a maker wants back untouched, such as signed thinking.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ProviderState {
    Blocks(Vec<Value>),
    Items(Vec<Value>),
    Reasoning(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) id: String,
    pub(super) name: String,
    /// The arguments as the model wrote them, which may not be JSON.
    pub(super) arguments: String,
    /// Holds Gemini's thought signature, without which it refuses the history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    extra_content: Option<Value>,
}

impl Message {
    /// Signed thinking is bound to all that came before it, so it cannot outlive a change of that.
    pub(super) fn drop_signed_thinking(&mut self) {
        if let Self::Model(reply) = self {
            reply.native.take_if(|native| !matches!(native, ProviderState::Reasoning(_)));
            reply.signed_fields.clear();
        }
    }
}

impl Call {
    /// Servers refuse a history that holds anything but an object here.
    fn valid_arguments(&self) -> Value {
        Value::Object(serde_json::from_str(&self.arguments).unwrap_or_default())
    }
}

impl Reply {
    fn cut(self) -> Self {
        Self { is_cut: true, calls: Vec::new(), native: None, signed_fields: Map::new(), ..self }
    }

    fn bytes(&self) -> usize {
        self.text.len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
    }

    /// Servers refuse an empty turn in the history.
    fn text_or_filler(&self) -> &str {
        if self.text.trim().is_empty() { "(no reply)" } else { &self.text }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    /// All input tokens, cached ones included.
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

impl Usage {
    pub(super) fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// Estimates the usage where a backend reports none, so that the budget still holds.
    fn estimated(prompt_bytes: usize, reply_bytes: usize) -> Self {
        let tokens = |bytes: usize| bytes.div_ceil(4).try_into().unwrap_or(u64::MAX);
        Self { input_tokens: tokens(prompt_bytes), output_tokens: tokens(reply_bytes) }
    }
}

/// Why there is no reply, by what can be done about it.
#[derive(Debug)]
pub(super) enum Fault {
    /// The same request may succeed later.
    Transient {
        cause: String,
        wait: Option<Duration>,
    },
    /// The conversation does not fit the model's context.
    Overflow,
    Final {
        cause: String,
        hint: &'static str,
    },
}

impl Fault {
    fn transient(cause: impl Into<String>) -> Self {
        Self::Transient { cause: cause.into(), wait: None }
    }

    fn too_many_calls() -> Self {
        let cause = format!("the reply has more than {MAX_CALLS} tool calls, the limit; none ran");
        Self::Final { cause, hint: "run this again, or choose another model" }
    }

    fn declined() -> Self {
        let hint = "reword the task, or choose another model";
        Self::Final { cause: "the model declined to answer".into(), hint }
    }
}

pub(super) enum Backend<'a> {
    Http(http::Server<'a>),
    Command(command::AgentCommand<'a>),
}

impl<'a> Backend<'a> {
    pub(super) fn new(
        project: &'a Project,
        settings: &'a Settings,
        secrets: Secrets,
    ) -> Result<Self> {
        Ok(match &settings.target {
            Target::Http(endpoint) => Self::Http(http::Server::new(endpoint, secrets)?),
            Target::Command(line) => {
                Self::Command(command::AgentCommand { line, root: &project.root, secrets })
            }
        })
    }

    /// One attempt, of at most `limit` for a command.
    pub(super) async fn complete(
        &self,
        request: &Request<'_>,
        limit: Duration,
        listener: &Listener<'_>,
    ) -> Result<Reply, Fault> {
        match self {
            Self::Http(server) => server.complete(request, listener).await,
            Self::Command(command) => command.complete(request, limit, listener),
        }
    }
}
