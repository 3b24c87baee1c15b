//! OpenAI's chat completions, as DeepSeek, Ollama, llama.cpp and others speak them too.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::http::{Decoder, error_event, parse};
use super::{Call, Fault, Message, Native, Reply, Request, Usage};

pub(super) fn body(request: &Request<'_>, limit_field: &str) -> Value {
    let system = json!({"role": "system", "content": request.system});
    let messages: Value =
        std::iter::once(system).chain(request.messages.iter().map(entry)).collect();
    let mut body = json!({
        "model": request.model,
        limit_field: request.max_tokens,
        "stream": true,
        "stream_options": {"include_usage": true},
        "messages": messages,
    });
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function =
                json!({"name": tool.name, "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": function})
        });
        body["tools"] = tools.collect();
    }
    body
}

fn entry(message: &Message) -> Value {
    let reply = match message {
        Message::User { text } => return json!({"role": "user", "content": text}),
        Message::Tool { id, text, .. } => {
            return json!({"role": "tool", "tool_call_id": id, "content": text});
        }
        Message::Model(reply) => reply,
    };
    let mut entry = json!({"role": "assistant", "content": reply.text_or_filler()});
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().map(|call| {
            let function =
                json!({"name": call.name, "arguments": call.sound_arguments().to_string()});
            json!({"id": call.id, "type": "function", "function": function})
        });
        entry["content"] = Some(reply.text.as_str()).filter(|text| !text.is_empty()).into();
        entry["tool_calls"] = calls.collect();
    }
    if let Some(Native::Reasoning(reasoning)) = &reply.native {
        entry["reasoning_content"] = reasoning.as_str().into();
    }
    entry
}

#[derive(Default)]
pub(super) struct Stream {
    text: String,
    reasoning: Option<String>,
    /// Each with its index in the stream.
    calls: Vec<(Option<usize>, Call)>,
    usage: Usage,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(alias = "message")]
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    /// Servers that send each call whole may leave it out.
    index: Option<usize>,
    id: Option<String>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    prompt_tokens: u64,
    completion_tokens: u64,
}

impl Stream {
    fn add(&mut self, CallDelta { index, id, function }: CallDelta) {
        let Function { name, arguments } = function.unwrap_or_default();
        let [id, name, arguments] = [id, name, arguments].map(Option::unwrap_or_default);
        let begun = self.calls.iter_mut().rfind(|(known, _)| *known == index);
        // Some servers give every call the index 0, or none.
        let goes_on = |call: &&mut Call| {
            let has_other_id = !id.is_empty() && id != call.id;
            name.is_empty() || call.name.is_empty() || (index.is_some() && !has_other_id)
        };
        let Some(call) = begun.map(|(_, call)| call).filter(goes_on) else {
            return self.calls.push((index, Call { id, name, arguments }));
        };
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if known.is_empty() {
                *known = given;
            }
        }
        call.arguments.push_str(&arguments);
    }
}

impl Decoder for Stream {
    fn feed(&mut self, data: &str) -> Result<String, Fault> {
        let chunk: Chunk = parse(data)?;
        if chunk.error.is_some() {
            return Err(error_event(data));
        }
        if let Some(Counts { prompt_tokens, completion_tokens }) = chunk.usage {
            self.usage = Usage { input_tokens: prompt_tokens, output_tokens: completion_tokens };
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else {
            return Ok(String::new());
        };
        match choice.finish_reason.as_deref() {
            Some("content_filter") => return Err(Fault::declined()),
            Some(reason @ ("insufficient_system_resource" | "aborted")) => {
                return Err(Fault::passing(format!("the server gave up: {reason}")));
            }
            None | Some("") => {}
            Some(_) => self.finish_reason = choice.finish_reason,
        }
        let delta = choice.delta.unwrap_or_default();
        if let Some(piece) = delta.reasoning_content {
            self.reasoning.get_or_insert_default().push_str(&piece);
        }
        delta.tool_calls.into_iter().flatten().for_each(|piece| self.add(piece));
        let text = delta.content.unwrap_or_default();
        self.text.push_str(&text);
        Ok(text)
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let is_cut = self.finish_reason? == "length";
        let reply = Reply {
            text: self.text,
            calls: self.calls.into_iter().map(|(_, call)| call).collect(),
            usage: self.usage,
            is_cut: false,
            native: self.reasoning.map(Native::Reasoning),
        };
        Some(if is_cut { reply.cut() } else { reply })
    }
}
