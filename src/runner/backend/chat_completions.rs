//! OpenAI's chat completions, as DeepSeek, Ollama, llama.cpp and others speak them too.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::http::{Decoder, parse};
use super::{Call, Fault, MAX_CALLS, Message, ProviderState, Reply, Request, Usage, errors};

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
                json!({"name": call.name, "arguments": call.valid_arguments().to_string()});
            let mut entry = json!({"id": call.id, "type": "function", "function": function});
            if let Some(extra) = &call.extra_content {
                entry["extra_content"] = extra.clone();
            }
            entry
        });
        entry["content"] = Some(reply.text.as_str()).filter(|text| !text.is_empty()).into();
        entry["tool_calls"] = calls.collect();
    }
    if let Some(ProviderState::Reasoning(reasoning)) = &reply.native {
        entry["reasoning_content"] = reasoning.as_str().into();
    }
    for (name, value) in &reply.signed_fields {
        entry[name] = value.clone();
    }
    entry
}

#[derive(Default)]
pub(super) struct Stream {
    text: String,
    reasoning: Option<String>,
    reasoning_details: Vec<Map<String, Value>>,
    extra_content: Option<Value>,
    /// Each with its index in the stream.
    calls: Vec<(Option<usize>, Call)>,
    usage: Usage,
    /// Set once the reply has ended.
    is_cut: Option<bool>,
}

#[derive(Deserialize)]
struct Chunk {
    object: Option<String>,
    choices: Option<Vec<Choice>>,
    usage: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(alias = "message")]
    delta: Option<Delta>,
    finish_reason: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<Content>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    /// OpenRouter's form of signed thinking.
    reasoning_details: Option<Vec<Map<String, Value>>>,
    extra_content: Option<Value>,
    tool_calls: Option<Vec<CallDelta>>,
}

/// Mistral sends a list, in which thinking is a part without `text`.
#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
struct Part {
    #[serde(rename = "type")]
    kind: Option<String>,
    text: Option<String>,
}

#[derive(Deserialize)]
struct CallDelta {
    /// Servers that send each call whole may leave it out.
    index: Option<usize>,
    id: Option<String>,
    function: Option<Function>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// A piece of JSON text or, from Mistral, the whole object.
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    /// Gemini counts thinking only here.
    total_tokens: Option<u64>,
}

impl Stream {
    fn add_call(&mut self, CallDelta { index, id, function, extra_content }: CallDelta) {
        let Function { name, arguments } = function.unwrap_or_default();
        let arguments = arguments.map(|given| match given {
            Value::String(piece) => piece,
            whole => whole.to_string(),
        });
        let [id, name, arguments] = [id, name, arguments].map(Option::unwrap_or_default);
        let begun = self.calls.iter_mut().rfind(|(known, _)| *known == index);
        // Some servers give every call the index 0, or none.
        let goes_on = |call: &&mut Call| {
            let has_other_id = !id.is_empty() && id != call.id;
            name.is_empty() || call.name.is_empty() || (index.is_some() && !has_other_id)
        };
        let Some(call) = begun.map(|(_, call)| call).filter(goes_on) else {
            return self.calls.push((index, Call { id, name, arguments, extra_content }));
        };
        for (known, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if known.is_empty() {
                *known = given;
            }
        }
        call.arguments.push_str(&arguments);
        call.extra_content = extra_content.or(call.extra_content.take());
    }

    /// A signature covers a whole block of thinking, so the pieces of a block are joined.
    fn add_reasoning_detail(&mut self, piece: Map<String, Value>) {
        let is_same_block = |last: &&mut Map<String, Value>| {
            ["type", "index"].iter().all(|field| last.get(*field) == piece.get(*field))
                && !piece.contains_key("data")
        };
        let Some(last) = self.reasoning_details.last_mut().filter(is_same_block) else {
            return self.reasoning_details.push(piece);
        };
        for (name, value) in piece {
            match (name.as_str(), last.get_mut(&name), &value) {
                (_, _, Value::Null) => {}
                ("text" | "summary", Some(Value::String(text)), Value::String(more)) => {
                    text.push_str(more);
                }
                _ => drop(last.insert(name, value)),
            }
        }
    }
}

impl Content {
    fn into_text(self) -> Result<String, Fault> {
        let parts = match self {
            Self::Text(text) => return Ok(text),
            Self::Parts(parts) => parts,
        };
        let text_of = |part: Part| match part.kind.as_deref() {
            Some("refusal") => Err(Fault::declined()),
            None | Some("text") => Ok(part.text.unwrap_or_default()),
            Some(_) => Ok(String::new()),
        };
        parts.into_iter().map(text_of).collect()
    }
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let input_tokens = counts.prompt_tokens.unwrap_or_default();
        let rest = counts.total_tokens.unwrap_or_default().saturating_sub(input_tokens);
        Self { input_tokens, output_tokens: rest.max(counts.completion_tokens.unwrap_or_default()) }
    }
}

/// Whether a reply that ended for this reason was cut short. Servers add reasons of their own.
fn is_cut_by(reason: &str) -> Result<bool, Fault> {
    let lower = reason.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if has(&["error", "abort", "cancel", "fail", "malformed", "timeout", "insufficient"]) {
        Err(Fault::transient(format!("the server gave up: {reason:.100}")))
    } else if has(&["filter", "refusal", "safety", "prohibited", "recitation", "sensitive"]) {
        Err(Fault::declined())
    } else {
        Ok(has(&["length", "max_tokens", "context_window"]))
    }
}

impl Decoder for Stream {
    fn feed(&mut self, data: &str) -> Result<String, Fault> {
        // Gemini puts an error into a list.
        if data.starts_with('[') {
            return Err(errors::of_event(data));
        }
        let chunk: Chunk = parse(data)?;
        self.usage = chunk.usage.map_or(self.usage, Usage::from);
        let choice = chunk.choices.into_iter().flatten().next();
        if chunk.error.is_some()
            || chunk.object.as_deref() == Some("error")
            || choice.as_ref().is_some_and(|choice| choice.error.is_some())
        {
            return Err(errors::of_event(data));
        }
        let Some(choice) = choice else { return Ok(String::new()) };
        if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
            self.is_cut = Some(is_cut_by(&reason)?);
        }
        let delta = choice.delta.unwrap_or_default();
        if delta.refusal.is_some_and(|words| !words.is_empty()) {
            return Err(Fault::declined());
        }
        if let Some(piece) = delta.reasoning_content {
            self.reasoning.get_or_insert_default().push_str(&piece);
        }
        for piece in delta.reasoning_details.into_iter().flatten() {
            self.add_reasoning_detail(piece);
        }
        self.extra_content = delta.extra_content.or(self.extra_content.take());
        for piece in delta.tool_calls.into_iter().flatten() {
            self.add_call(piece);
            if self.calls.len() > MAX_CALLS {
                return Err(Fault::too_many_calls());
            }
        }
        let text = delta.content.map(Content::into_text).transpose()?.unwrap_or_default();
        self.text.push_str(&text);
        Ok(text)
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let details = Some(self.reasoning_details).filter(|details| !details.is_empty());
        let signed = [
            ("reasoning_details", details.map(Value::from)),
            ("extra_content", self.extra_content),
        ];
        let signed = signed.into_iter().filter_map(|(name, value)| Some((name.into(), value?)));
        let reply = Reply {
            text: self.text,
            calls: self.calls.into_iter().map(|(_, call)| call).collect(),
            native: self.reasoning.map(ProviderState::Reasoning),
            signed_fields: signed.collect(),
            ..Reply::default()
        };
        Some(if self.is_cut? { reply.cut() } else { reply })
    }
}
