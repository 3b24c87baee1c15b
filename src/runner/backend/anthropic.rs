//! Anthropic's Messages API.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::http::{Decoder, parse};
use super::{Call, Fault, Message, ProviderState, Reply, Request, Usage, errors};

pub(super) fn body(request: &Request<'_>) -> Value {
    // The roles must alternate, so tool results and what follows them share one message.
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in request.messages {
        let role = if matches!(message, Message::Model(_)) { "assistant" } else { "user" };
        match turns.last_mut() {
            Some((last, content)) if *last == role => content.extend(blocks(message)),
            _ => turns.push((role, blocks(message))),
        }
    }
    let messages: Vec<_> = turns
        .into_iter()
        .map(|(role, content)| json!({"role": role, "content": content}))
        .collect();
    let mut body = json!({
        "model": request.model,
        "max_tokens": request.max_tokens,
        "stream": true,
        "cache_control": {"type": "ephemeral"},
        "system": request.system,
        "messages": messages,
    });
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
        });
        body["tools"] = tools.collect();
    }
    body
}

fn blocks(message: &Message) -> Vec<Value> {
    let text_block = |text: &str| json!({"type": "text", "text": text});
    match message {
        Message::User { text } => vec![text_block(text)],
        Message::Tool { id, text, is_error } => {
            vec![
                json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}),
            ]
        }
        Message::Model(Reply { native: Some(ProviderState::Blocks(blocks)), .. }) => blocks.clone(),
        Message::Model(reply) => {
            let speaks = reply.calls.is_empty() || !reply.text.trim().is_empty();
            let uses = reply.calls.iter().map(|call| {
                json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.valid_arguments()})
            });
            speaks.then(|| text_block(reply.text_or_filler())).into_iter().chain(uses).collect()
        }
    }
}

#[derive(Default)]
pub(super) struct Stream {
    blocks: BTreeMap<usize, Block>,
    counts: Counts,
    stop_reason: Option<String>,
}

/// Kept as it came: unknown fields and kinds have to go back too.
#[derive(Default)]
struct Block {
    fields: Map<String, Value>,
    partial_json: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    MessageStart {
        message: Whole,
    },
    ContentBlockStart {
        index: usize,
        content_block: Map<String, Value>,
    },
    ContentBlockDelta {
        index: usize,
        delta: Delta,
    },
    MessageDelta {
        delta: Whole,
        usage: Option<Counts>,
    },
    Message(Whole),
    Error,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Whole {
    content: Vec<Map<String, Value>>,
    stop_reason: Option<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Delta {
    text: Option<String>,
    thinking: Option<String>,
    signature: Option<String>,
    partial_json: Option<String>,
}

/// Each is a running total.
#[derive(Default, Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Stream {
    fn update(&mut self, stop_reason: Option<String>, new: Option<Counts>) -> Result<(), Fault> {
        let (old, new) = (&self.counts, new.unwrap_or_default());
        self.counts = Counts {
            input_tokens: new.input_tokens.or(old.input_tokens),
            cache_creation_input_tokens: new
                .cache_creation_input_tokens
                .or(old.cache_creation_input_tokens),
            cache_read_input_tokens: new.cache_read_input_tokens.or(old.cache_read_input_tokens),
            output_tokens: new.output_tokens.or(old.output_tokens),
        };
        self.stop_reason = stop_reason.or(self.stop_reason.take());
        match self.stop_reason.as_deref() {
            Some("refusal") => Err(Fault::declined()),
            Some("model_context_window_exceeded") => Err(Fault::Overflow),
            Some("schema_enforcement_failed") => {
                Err(Fault::transient("the reply broke its schema"))
            }
            _ => Ok(()),
        }
    }
}

impl Block {
    fn get(&self, field: &str) -> &str {
        self.fields.get(field).and_then(Value::as_str).unwrap_or_default()
    }

    fn extend(&mut self, field: &str, piece: Option<&str>) {
        if let Some(piece) = piece
            && let Value::String(text) = self.fields.entry(field).or_insert_with(|| "".into())
        {
            text.push_str(piece);
        }
    }
}

impl Decoder for Stream {
    fn feed(&mut self, data: &str) -> Result<String, Fault> {
        let block_of = |fields| Block { fields, partial_json: String::new() };
        match parse(data)? {
            Event::MessageStart { message } => self.update(None, message.usage)?,
            Event::MessageDelta { delta, usage } => self.update(delta.stop_reason, usage)?,
            Event::ContentBlockStart { index, content_block } => {
                self.blocks.insert(index, block_of(content_block));
            }
            Event::ContentBlockDelta { index, delta } => {
                let block = self.blocks.entry(index).or_default();
                block.extend("text", delta.text.as_deref());
                block.extend("thinking", delta.thinking.as_deref());
                block.extend("signature", delta.signature.as_deref());
                block.partial_json.extend(delta.partial_json);
                return Ok(delta.text.unwrap_or_default());
            }
            Event::Message(whole) => {
                self.update(whole.stop_reason, whole.usage)?;
                self.blocks = whole.content.into_iter().map(block_of).enumerate().collect();
                return Ok(self.blocks.values().map(|block| block.get("text")).collect());
            }
            Event::Error => return Err(errors::of_event(data)),
            Event::Other => {}
        }
        Ok(String::new())
    }

    fn usage(&self) -> Usage {
        let counts = &self.counts;
        let inputs = [
            counts.input_tokens,
            counts.cache_creation_input_tokens,
            counts.cache_read_input_tokens,
        ];
        Usage {
            input_tokens: inputs.into_iter().flatten().fold(0, u64::saturating_add),
            output_tokens: counts.output_tokens.unwrap_or_default(),
        }
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let (stop_reason, mut reply) = (self.stop_reason?, Reply::default());
        let mut kept = Vec::new();
        for mut block in self.blocks.into_values() {
            match block.get("type") {
                "text" if block.get("text").trim().is_empty() => continue,
                "text" => reply.text.push_str(block.get("text")),
                "tool_use" if stop_reason != "tool_use" => continue,
                "tool_use" => {
                    let whole = || block.fields.get("input").map(Value::to_string);
                    let streamed = Some(block.partial_json.clone()).filter(|json| !json.is_empty());
                    let arguments = streamed.or_else(whole).unwrap_or_default();
                    let call = Call {
                        id: block.get("id").into(),
                        name: block.get("name").into(),
                        arguments,
                        ..Call::default()
                    };
                    block.fields.insert("input".into(), call.valid_arguments());
                    reply.calls.push(call);
                }
                _ => {}
            }
            kept.push(Value::Object(block.fields));
        }
        let says_something = !reply.text.is_empty() || !reply.calls.is_empty();
        reply.native = says_something.then_some(ProviderState::Blocks(kept));
        let is_cut = matches!(stop_reason.as_str(), "max_tokens" | "pause_turn");
        Some(if is_cut { reply.cut() } else { reply })
    }
}
