//! Handing a step to an installed agent, which brings its own login, tools and permissions.

use std::time::Duration;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value;

use super::{Call, Fault, Listener, Message, Reply, Request, Usage};
use crate::base::ids;
use crate::base::process::{End, Job, Stream};
use crate::runner::excerpt::Excerpt;
use crate::runner::secrets::Secrets;

const MAX_REPLY_BYTES: usize = 200_000;
/// A call may start at each, and each try may read the rest of the reply.
const MAX_BRACES: usize = 1000;

pub(in crate::runner) struct AgentCommand<'a> {
    pub(super) line: &'a str,
    pub(super) root: &'a Utf8Path,
    pub(super) secrets: Secrets,
}

impl AgentCommand<'_> {
    pub(super) fn complete(
        &self,
        request: &Request<'_>,
        limit: Duration,
        listener: &Listener<'_>,
    ) -> Result<Reply, Fault> {
        let prompt = self.secrets.mask(&prompt(request));
        let prompt_bytes = prompt.len();
        (listener.cost)(Usage::estimated(prompt_bytes, 0));
        let (mut stdout, mut stderr) = (Excerpt::new(MAX_REPLY_BYTES), Excerpt::new(1000));
        let job = Job::new("sh", self.root)
            .args(["-c", self.line])
            .env("AGENT_LOOP_ROLE", Some(request.role))
            .env("AGENT_LOOP_MODEL", Some(request.model).filter(|model| !model.is_empty()))
            .input(prompt)
            .timeout(limit);
        let end = job.run(|stream, bytes| match stream {
            Stream::Stdout => stdout.push(bytes),
            Stream::Stderr => stderr.push(bytes),
        });
        let cause = match end {
            Ok(End::Exited(0)) => {
                let text = stdout.into_text();
                (listener.text)(&text);
                let calls = concluding_call(&text, request).into_iter().collect();
                let reply = Reply { text, calls, ..Reply::default() };
                return Ok(Reply { usage: Usage::estimated(prompt_bytes, reply.bytes()), ..reply });
            }
            Ok(End::Exited(code)) => {
                format!("exited with code {code}: {}", stderr.into_text().trim())
            }
            Ok(End::TimedOut | End::Interrupted) => "was stopped".into(),
            Err(error) => format!("did not start: {error:#}"),
        };
        let hint = "check that AGENT_LOOP_COMMAND works by itself, with a prompt on standard input";
        Err(Fault::Final { cause: format!("the agent's command {cause}"), hint })
    }
}

/// The command keeps no conversation, so it gets all of it each time.
fn prompt(request: &Request<'_>) -> String {
    let mut parts = vec![request.system.to_owned()];
    parts.extend(request.messages.iter().map(|message| match message {
        Message::User { text } | Message::Tool { text, .. } => text.clone(),
        Message::Model(reply) => format!("You answered earlier:\n{}", reply.text),
    }));
    parts
        .push("Where this text names a tool for reading, writing or running, use your own.".into());
    parts.extend(request.tools.iter().filter(|tool| tool.concludes).map(|tool| {
        format!(
            "To call `{name}` ({}), end your answer with {{\"tool\": \"{name}\", \"arguments\": ARGUMENTS}}, \
             where ARGUMENTS follows this JSON Schema:\n{}",
            tool.description,
            tool.schema,
            name = tool.name,
        )
    }));
    parts.join("\n\n") + "\n"
}

/// The last object in `text` that calls a concluding tool.
fn concluding_call(text: &str, request: &Request<'_>) -> Option<Call> {
    #[derive(Deserialize)]
    struct Written {
        tool: String,
        arguments: Value,
    }
    text.rmatch_indices('{').take(MAX_BRACES).find_map(|(at, _)| {
        let mut values = serde_json::Deserializer::from_str(text.get(at..)?).into_iter::<Written>();
        let Written { tool: name, arguments } = values.next()?.ok()?;
        request.tools.iter().any(|tool| tool.concludes && tool.name == name).then(|| Call {
            id: format!("call_{}", ids::random_hex(12)),
            name,
            arguments: arguments.to_string(),
            ..Call::default()
        })
    })
}
