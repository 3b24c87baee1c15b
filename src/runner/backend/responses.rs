//! OpenAI's Responses API, with nothing stored on the server.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::http::{Decoder, parse};
use super::{Call, Fault, Message, ProviderState, Reply, Request, Usage, errors};

pub(super) fn body(request: &Request<'_>) -> Value {
    let tools = request.tools.iter().map(|tool| {
        // Strict is the default, and would make every optional argument required.
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
            "strict": false,
        })
    });
    json!({
        "model": request.model,
        "max_output_tokens": request.max_tokens,
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
        "instructions": request.system,
        "input": request.messages.iter().flat_map(items).collect::<Value>(),
        "tools": tools.collect::<Value>(),
    })
}

fn items(message: &Message) -> Vec<Value> {
    match message {
        Message::User { text } => vec![json!({"role": "user", "content": text})],
        Message::Tool { id, text, .. } => {
            vec![json!({"type": "function_call_output", "call_id": id, "output": text})]
        }
        Message::Model(Reply { native: Some(ProviderState::Items(items)), .. }) => items.clone(),
        Message::Model(reply) => {
            let calls = reply.calls.iter().map(|call| {
                let arguments = call.valid_arguments().to_string();
                json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
            });
            let said = json!({"role": "assistant", "content": reply.text_or_filler()});
            std::iter::once(said).chain(calls).collect()
        }
    }
}

#[derive(Default)]
pub(super) struct Stream {
    items: Vec<Value>,
    usage: Usage,
    end: Option<Response>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "response.output_text.delta")]
    Text { delta: String },
    #[serde(rename = "response.output_item.done")]
    Item { item: Value },
    #[serde(
        rename = "response.completed",
        alias = "response.incomplete",
        alias = "response.failed"
    )]
    End { response: Response },
    #[serde(rename = "response.refusal.done")]
    Refusal,
    #[serde(rename = "error")]
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Response {
    status: Option<String>,
    error: Option<IgnoredAny>,
    #[serde(default)]
    output: Vec<Value>,
    usage: Option<Usage>,
    incomplete_details: Option<Incomplete>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message { content: Vec<Part> },
    FunctionCall { call_id: String, name: String, arguments: String },
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    refusal: Option<String>,
}

fn is_refusal(item: &Value) -> bool {
    let Ok(Item::Message { content }) = Item::deserialize(item) else { return false };
    content.iter().any(|part| part.refusal.is_some())
}

impl Decoder for Stream {
    fn feed(&mut self, data: &str) -> Result<String, Fault> {
        match parse(data)? {
            Event::Text { delta } => return Ok(delta),
            Event::Item { item } => self.items.push(item),
            Event::End { response } => {
                let reason = response.incomplete_details.as_ref().and_then(|i| i.reason.as_deref());
                self.usage = response.usage.unwrap_or_default();
                let has_failed = matches!(response.status.as_deref(), Some("failed" | "cancelled"));
                if has_failed || response.error.is_some() {
                    return Err(errors::of_event(data));
                }
                let is_refused = self.items.iter().chain(&response.output).any(is_refusal);
                if is_refused || reason == Some("content_filter") {
                    return Err(Fault::declined());
                }
                self.end = Some(response);
            }
            Event::Refusal => return Err(Fault::declined()),
            Event::Error => return Err(errors::of_event(data)),
            Event::Other => {}
        }
        Ok(String::new())
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let end = self.end?;
        let mut items = if end.output.is_empty() { self.items } else { end.output };
        let mut reply = Reply::default();
        for item in &mut items {
            match Item::deserialize(&*item) {
                Ok(Item::Message { content }) => {
                    reply.text.extend(content.into_iter().filter_map(|part| part.text));
                }
                Ok(Item::FunctionCall { call_id, name, arguments }) => {
                    let call = Call { id: call_id, name, arguments, ..Call::default() };
                    item["arguments"] = call.valid_arguments().to_string().into();
                    reply.calls.push(call);
                }
                // Reasoning, which only has to go back.
                Err(_) => {}
            }
        }
        let says_something = !reply.text.is_empty() || !reply.calls.is_empty();
        reply.native = says_something.then_some(ProviderState::Items(items));
        Some(if end.incomplete_details.is_some() { reply.cut() } else { reply })
    }
}
