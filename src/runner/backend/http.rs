//! What the three HTTP protocols share: the request, the event stream, and sorting failures by cause.

use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Client, RequestBuilder, Response, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sse_stream::SseByteStream;

use super::{Fault, Reply, Request, Usage, anthropic, chat_completions, responses};
use crate::base::clock::Time;
use crate::base::{ids, text};
use crate::runner::secrets::Secrets;
use crate::runner::settings::{Endpoint, Protocol};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const IDLE_LIMIT: Duration = Duration::from_mins(5);
const MAX_STREAM_BYTES: usize = 64 << 20;
const OVERFLOW_MARKS: [&str; 6] = [
    "prompt is too long",
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "context window",
    "request_too_large",
];

/// Gathers one reply from the events of a protocol.
pub(super) trait Decoder {
    /// Takes one event's data, and gives the text that it adds.
    fn feed(&mut self, data: &str) -> Result<String, Fault>;
    /// `None` if the stream ended before the reply did.
    fn finish(self: Box<Self>) -> Option<Reply>;
}

pub(in crate::runner) struct Server<'a> {
    client: Client,
    endpoint: &'a Endpoint,
    secrets: &'a Secrets,
}

/// A client that follows no redirect, which would carry a key to another address.
pub(in crate::runner) fn client_for(base: &Url) -> Result<Client> {
    let mut client = Client::builder()
        .user_agent(concat!("agent-loop/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .read_timeout(IDLE_LIMIT);
    if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        client = client.no_proxy();
    }
    if base.scheme() == "http" {
        // A local server must be usable on a system without certificates.
        client = client.tls_certs_only([]);
        // llama.cpp drops a connection after a stream without saying so.
        client = client.pool_max_idle_per_host(0);
    }
    client.build().context("cannot set up HTTP")
}

impl<'a> Server<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, secrets: &'a Secrets) -> Result<Self> {
        Ok(Self { client: client_for(&endpoint.base)?, endpoint, secrets })
    }

    pub(super) async fn complete(
        &self,
        request: &Request<'_>,
        stream: &dyn Fn(&str),
    ) -> Result<Reply, Fault> {
        let (post, body, mut decoder) = self.prepare(request);
        let body = self.secrets.masked(body).unwrap_or_default().to_string();
        let prompt_bytes = body.len();
        let sent = post.header(CONTENT_TYPE, "application/json").body(body).send().await;
        let response = sent.map_err(|error| self.unreachable(error))?;
        if !response.status().is_success() {
            return Err(self.refusal(response).await);
        }
        if header(response.headers(), "content-type").is_some_and(|t| t.contains("/json")) {
            // Some proxies answer in one piece, whatever was asked.
            let whole = response.text().await.map_err(|error| self.unreachable(error))?;
            stream(&decoder.feed(&whole)?);
        } else {
            let mut events = std::pin::pin!(SseByteStream::new(response.bytes_stream()));
            let mut room = MAX_STREAM_BYTES;
            // After an error, `finish` tells whether anything is missing.
            while let Some(Ok(event)) = events.next().await {
                let data = event.data.unwrap_or_default();
                room =
                    room.checked_sub(data.len()).ok_or(Fault::passing("the reply has no end"))?;
                match data.trim() {
                    "" => {}
                    "[DONE]" => break,
                    data => stream(&decoder.feed(data)?),
                }
            }
        }
        let mut reply = decoder.finish().ok_or(Fault::passing("the stream broke off"))?;
        for call in reply.calls.iter_mut().filter(|call| call.id.is_empty()) {
            call.id = format!("call_{}", ids::random_hex(12));
        }
        if reply.usage.total() == 0 {
            reply.usage = Usage::estimated(prompt_bytes, &reply);
        }
        Ok(reply)
    }

    fn prepare(&self, request: &Request<'_>) -> (RequestBuilder, Value, Box<dyn Decoder>) {
        let Endpoint { protocol, base, key } = self.endpoint;
        let folder = base.path().trim_end_matches('/');
        let post = |path: String| {
            let mut url = base.clone();
            url.set_path(&path);
            self.client.post(url)
        };
        let with_bearer = |post| key.iter().fold(post, RequestBuilder::bearer_auth);
        match protocol {
            Protocol::Anthropic { version } => {
                let post = post(format!("{}/v1/messages", folder.trim_end_matches("/v1")));
                let post = key.iter().fold(post, |post, key| post.header("x-api-key", key));
                let decoder = Box::<anthropic::Stream>::default();
                (post.header("anthropic-version", version), anthropic::body(request), decoder)
            }
            Protocol::ChatCompletions { limit_field } => (
                with_bearer(post(format!("{folder}/chat/completions"))),
                chat_completions::body(request, limit_field),
                Box::<chat_completions::Stream>::default(),
            ),
            Protocol::Responses => (
                with_bearer(post(format!("{folder}/responses"))),
                responses::body(request),
                Box::<responses::Stream>::default(),
            ),
        }
    }

    fn unreachable(&self, error: reqwest::Error) -> Fault {
        if error.is_builder() {
            let hint = "check AGENT_LOOP_API_KEY for stray characters";
            return Fault::Final { cause: "the request cannot be made".into(), hint };
        }
        let server = self.endpoint.base.origin().ascii_serialization();
        let error = anyhow::Error::new(error.without_url());
        Fault::passing(format!("cannot reach {server}: {}", error.root_cause()))
    }

    async fn refusal(&self, response: Response) -> Fault {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = self.secrets.mask(&response.text().await.unwrap_or_default());
        let cause = format!("HTTP {status}: {}", message_in(&body));
        let is_passing = match header(&headers, "x-should-retry") {
            Some(advice) => advice == "true",
            None => {
                matches!(status, 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota")
            }
        };
        if status == 413 || (status != 429 && is_overflow(&body)) {
            return Fault::Overflow;
        }
        if is_passing {
            return Fault::Passing { cause, wait: wait_asked_for(&headers) };
        }
        let hint = match status {
            401 | 403 => "check AGENT_LOOP_API_KEY",
            402 | 429 => "check the account's balance and limits",
            300..=399 => "redirects are not followed: set AGENT_LOOP_BASE_URL to the final address",
            _ => "check AGENT_LOOP_BACKEND, AGENT_LOOP_BASE_URL and AGENT_LOOP_MODEL",
        };
        Fault::Final { cause, hint }
    }
}

pub(super) fn parse<T: DeserializeOwned>(data: &str) -> Result<T, Fault> {
    serde_json::from_str(data)
        .map_err(|error| Fault::passing(format!("the stream is garbled: {error}")))
}

/// An error that follows HTTP 200.
pub(super) fn error_event(data: &str) -> Fault {
    let cause = message_in(data);
    if is_overflow(data) {
        Fault::Overflow
    } else if ["invalid_request_error", "insufficient_quota"].iter().any(|m| data.contains(m)) {
        Fault::Final { cause, hint: "check the model's name and the account's limits" }
    } else {
        Fault::passing(cause)
    }
}

fn is_overflow(body: &str) -> bool {
    let body = body.to_lowercase();
    OVERFLOW_MARKS.iter().any(|mark| body.contains(mark))
}

fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/response/error/message", "/message", "/error"];
    let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
    text::one_line(text::cut(message.trim(), 500)).into_owned()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn wait_asked_for(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| header(headers, name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header(headers, "retry-after")?).ok()?;
        Some(date.timestamp().duration_since(Time::now().instant()?).as_secs_f64())
    };
    let seconds = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
    Duration::try_from_secs_f64(seconds.or_else(until_date)?).ok()
}
