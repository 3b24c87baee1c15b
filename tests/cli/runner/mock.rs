//! A scripted model on loopback. It speaks the protocol that the path asks for, and answers 400,
//! as the makers do, to a history in which a call lacks its result.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone)]
pub(crate) enum Say {
    Text(String),
    /// Each with its arguments as text.
    Calls(Vec<(String, String)>),
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// Never answers.
    Nothing,
}

pub(crate) fn text(text: &str) -> Say {
    Say::Text(text.into())
}

#[expect(clippy::needless_pass_by_value, reason = "scripts read better without `&`")]
pub(crate) fn call(name: &str, arguments: Value) -> Say {
    Say::Calls(vec![(name.into(), arguments.to_string())])
}

pub(crate) fn together(calls: &[Say]) -> Say {
    let each =
        calls.iter().filter_map(|say| if let Say::Calls(c) = say { Some(c.clone()) } else { None });
    Say::Calls(each.flatten().collect())
}

/// A failure after which a retry need not wait.
pub(crate) fn failure(status: u16, body: &Value) -> Say {
    Say::Raw { status, headers: vec![("retry-after-ms", "1".into())], body: body.to_string() }
}

pub(crate) fn stream(events: &[Value]) -> Say {
    let event = |data: &Value| match data["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {data}\n\n"),
        None => {
            format!("data: {}\n\n", data.as_str().map_or_else(|| data.to_string(), String::from))
        }
    };
    let headers = vec![("content-type", "text/event-stream".into())];
    Say::Raw { status: 200, headers, body: events.iter().map(event).collect() }
}

#[derive(Clone)]
pub(crate) struct Seen {
    pub(crate) path: String,
    pub(crate) headers: Vec<String>,
    pub(crate) body: Value,
}

/// These read chat completions.
impl Seen {
    pub(crate) fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().unwrap()
    }

    pub(crate) fn system(&self) -> &str {
        self.messages()[0]["content"].as_str().unwrap()
    }

    pub(crate) fn last(&self) -> &str {
        self.messages().last().unwrap()["content"].as_str().unwrap()
    }

    pub(crate) fn results(&self) -> Vec<&str> {
        let results = self.messages().iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap()).collect()
    }

    pub(crate) fn tools(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.body.to_string().contains(json!(text).to_string().trim_matches('"'))
    }
}

pub(crate) struct Model {
    pub(crate) url: String,
    server: Arc<Server>,
    script: Arc<Mutex<VecDeque<Say>>>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Model {
    pub(crate) fn new(script: impl IntoIterator<Item = Say>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}/v1", server.server_addr());
        let script = Arc::new(Mutex::new(VecDeque::from_iter(script)));
        let model =
            Self { url, server: server.clone(), script: script.clone(), seen: Arc::default() };
        let all_seen = model.seen.clone();
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for (mut request, number) in server.incoming_requests().zip(1..) {
                let Ok(body) = serde_json::from_reader(request.as_reader()) else { continue };
                let headers =
                    request.headers().iter().map(|h| h.to_string().to_lowercase()).collect();
                let seen = Seen { path: request.url().into(), headers, body };
                let refusal = |why: &str| failure(400, &json!({"error": {"message": why}}));
                let say = if answers_each_call(&seen.body) {
                    script
                        .lock()
                        .unwrap()
                        .pop_front()
                        .unwrap_or_else(|| refusal("the script is over"))
                } else {
                    refusal("a tool call has no result")
                };
                let say = in_protocol(&seen.path, say, number);
                all_seen.lock().unwrap().push(seen);
                let Say::Raw { status, headers, body } = say else {
                    unanswered.push(request);
                    continue;
                };
                let mut response = Response::from_string(body).with_status_code(status);
                for (name, value) in headers {
                    response.add_header(Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        model
    }

    pub(crate) fn then(&self, script: impl IntoIterator<Item = Say>) {
        self.script.lock().unwrap().extend(script);
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn requests(&self) -> usize {
        self.seen.lock().unwrap().len()
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answers_each_call(body: &Value) -> bool {
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    let mut pending = vec![&body["messages"], &body["input"]];
    while let Some(part) = pending.pop() {
        match (part["type"].as_str(), part["role"].as_str()) {
            (Some("function" | "tool_use"), _) => calls.push(part["id"].to_string()),
            (Some("function_call"), _) => calls.push(part["call_id"].to_string()),
            (Some("function_call_output"), _) => results.push(part["call_id"].to_string()),
            (Some("tool_result"), _) => results.push(part["tool_use_id"].to_string()),
            (_, Some("tool")) => results.push(part["tool_call_id"].to_string()),
            (_, Some(_)) => pending.extend([&part["content"], &part["tool_calls"]]),
            _ => pending.extend(part.as_array().into_iter().flatten()),
        }
    }
    calls == results
}

/// Each reply costs 100 tokens in and 10 out, and arrives in two pieces.
fn in_protocol(path: &str, say: Say, number: usize) -> Say {
    let (text, calls) = match say {
        Say::Text(text) => (text, Vec::new()),
        Say::Calls(calls) => (String::new(), calls),
        other => return other,
    };
    let halves = |text: &str| {
        <[&str; 2]>::from(text.split_at(text.floor_char_boundary(text.len() / 2))).map(String::from)
    };
    let id = |index: usize| format!("call_{number}_{index}");
    let mut events = Vec::new();
    if path.ends_with("/chat/completions") {
        let chunk = |delta: Value| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]});
        events.extend(halves(&text).map(|piece| chunk(json!({"content": piece}))));
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let start = json!({"index": index, "id": id(index), "type": "function", "function": {"name": name}});
            let pieces = halves(arguments)
                .map(|piece| json!({"index": index, "function": {"arguments": piece}}));
            let deltas = [start].into_iter().chain(pieces);
            events.extend(deltas.map(|call| chunk(json!({"content": null, "tool_calls": [call]}))));
        }
        let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
        events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
        events
            .push(json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}));
        events.push(json!("[DONE]"));
    } else if path.ends_with("/v1/messages") {
        let usage = json!({"input_tokens": 60, "cache_read_input_tokens": 40, "cache_creation_input_tokens": null, "output_tokens": 1});
        events.push(json!({"type": "message_start", "message": {"content": [], "stop_reason": null, "usage": usage}}));
        let mut blocks = vec![(
            json!({"type": "text", "text": ""}),
            halves(&text).map(|piece| json!({"type": "text_delta", "text": piece})),
        )];
        blocks.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
            let pieces = halves(arguments)
                .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
            (json!({"type": "tool_use", "id": id(index), "name": name, "input": {}}), pieces)
        }));
        for (index, (block, deltas)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            events.extend(deltas.map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
            events.extend([
                json!({"type": "ping"}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }
        let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
        events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}));
        events.push(json!({"type": "message_stop"}));
    } else {
        let mut output = vec![
            json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}),
        ];
        if calls.is_empty() {
            events.extend(
                halves(&text)
                    .map(|piece| json!({"type": "response.output_text.delta", "delta": piece})),
            );
            output.push(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}));
        }
        output.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
            json!({"type": "function_call", "call_id": id(index), "name": name, "arguments": arguments})
        }));
        events.extend(
            output.iter().map(|item| json!({"type": "response.output_item.done", "item": item})),
        );
        let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
        let response = json!({"status": "completed", "output": output, "usage": usage, "incomplete_details": null});
        events.push(json!({"type": "response.completed", "response": response}));
    }
    stream(&events)
}
