//! What the three HTTP protocols share: the request, the event stream and the limits on a reply.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder, Response, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sse_stream::SseByteStream;

use super::{
    Fault, Listener, MAX_CALLS, Reply, Request, Usage, anthropic, chat_completions, errors,
    responses,
};
use crate::base::ids;
use crate::runner::secrets::Secrets;
use crate::runner::settings::{Endpoint, Protocol};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const IDLE_LIMIT: Duration = Duration::from_mins(5);
/// A stream wraps each token in some 300 bytes.
const MAX_STREAM_BYTES: usize = 64 << 20;
/// The limit for a reply's text and arguments, and for any one JSON document.
pub(in crate::runner) const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;

/// Gathers one reply from the events of a protocol.
pub(super) trait Decoder {
    /// Takes one event's data, and gives the text that it adds.
    fn feed(&mut self, data: &str) -> Result<String, Fault>;
    /// What the server has reported so far.
    fn usage(&self) -> Usage;
    /// `None` if the stream ended before the reply did.
    fn finish(self: Box<Self>) -> Option<Reply>;
}

pub(in crate::runner) struct Server<'a> {
    client: Client,
    endpoint: &'a Endpoint,
    secrets: Secrets,
}

/// A reply that is coming in. Its cost is reported as it grows, since it may never be completed.
struct Incoming<'a> {
    decoder: Box<dyn Decoder>,
    listener: &'a Listener<'a>,
    prompt_bytes: usize,
    text_bytes: usize,
    events: u64,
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

/// The start of the body. It is longer than `limit` only if the rest was left unread.
pub(in crate::runner) async fn read_up_to(
    mut response: Response,
    limit: usize,
) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(piece) = response.chunk().await?
    {
        body.extend_from_slice(&piece);
    }
    Ok(body)
}

impl<'a> Server<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, secrets: Secrets) -> Result<Self> {
        Ok(Self { client: client_for(&endpoint.base)?, endpoint, secrets })
    }

    pub(super) async fn complete(
        &self,
        request: &Request<'_>,
        listener: &Listener<'_>,
    ) -> Result<Reply, Fault> {
        let (post, body, decoder) = self.prepare(request);
        let body = self.secrets.masked(&body).unwrap_or_default().to_string();
        let prompt_bytes = body.len();
        (listener.cost)(Usage::estimated(prompt_bytes, 0));
        let response = self.send(post.body(body)).await.inspect_err(|_| {
            (listener.cost)(Usage::default());
        })?;
        let mut incoming = Incoming { decoder, listener, prompt_bytes, text_bytes: 0, events: 0 };
        let kind = errors::header(response.headers(), "content-type").unwrap_or_default();
        if kind.contains("/json") {
            // Some proxies answer in one piece, whatever was asked.
            let whole = read_up_to(response, MAX_REPLY_BYTES).await;
            incoming.feed(&String::from_utf8_lossy(&whole.map_err(|e| self.unreachable(e))?))?;
        } else {
            incoming.read_events(response).await?;
        }
        incoming.finish()
    }

    async fn send(&self, post: RequestBuilder) -> Result<Response, Fault> {
        let sent = post.header(CONTENT_TYPE, "application/json").send().await;
        let response = sent.map_err(|error| self.unreachable(error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = read_up_to(response, MAX_ERROR_BYTES).await.unwrap_or_default();
        Err(errors::of_status(
            status,
            &headers,
            &self.secrets.mask(&String::from_utf8_lossy(&body)),
        ))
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
        Fault::transient(format!("cannot reach {server}: {}", error.root_cause()))
    }
}

impl Incoming<'_> {
    async fn read_events(&mut self, response: Response) -> Result<(), Fault> {
        // Counted before the parser, which would buffer a line without end.
        let received = Cell::new(0);
        let bytes = response.bytes_stream().take_while(|piece| {
            received.set(received.get() + piece.as_deref().map_or(0, <[u8]>::len));
            std::future::ready(received.get() <= MAX_STREAM_BYTES)
        });
        let mut events = std::pin::pin!(SseByteStream::new(bytes));
        // After an error, `finish` tells whether anything is missing.
        while let Some(Ok(event)) = events.next().await {
            match event.data.unwrap_or_default().trim() {
                "" => {}
                "[DONE]" => return Ok(()),
                data => self.feed(data)?,
            }
        }
        at_most(received.get(), MAX_STREAM_BYTES)
    }

    fn feed(&mut self, data: &str) -> Result<(), Fault> {
        at_most(data.len(), MAX_REPLY_BYTES)?;
        let fed = self.decoder.feed(data);
        if let Ok(text) = &fed {
            (self.text_bytes, self.events) = (self.text_bytes + text.len(), self.events + 1);
            (self.listener.text)(text);
        }
        (self.listener.cost)(self.cost());
        fed.and_then(|_| at_most(self.text_bytes, MAX_REPLY_BYTES))
    }

    /// Most servers report usage last. Until then it is estimated, with a token or more an event.
    fn cost(&self) -> Usage {
        let reported = self.decoder.usage();
        if self.events == 0 {
            return reported;
        }
        let guess = Usage::estimated(self.prompt_bytes, self.text_bytes);
        let has_input = reported.input_tokens > 0;
        Usage {
            input_tokens: if has_input { reported.input_tokens } else { guess.input_tokens },
            output_tokens: reported.output_tokens.max(guess.output_tokens).max(self.events),
        }
    }

    fn finish(self) -> Result<Reply, Fault> {
        let reported = self.decoder.usage();
        let mut reply = self.decoder.finish().ok_or(Fault::transient("the stream broke off"))?;
        if reply.calls.len() > MAX_CALLS {
            return Err(Fault::too_many_calls());
        }
        at_most(reply.bytes(), MAX_REPLY_BYTES)?;
        for call in reply.calls.iter_mut().filter(|call| call.id.is_empty()) {
            call.id = format!("call_{}", ids::random_hex(12));
        }
        let guess = Usage::estimated(self.prompt_bytes, reply.bytes());
        Ok(Reply { usage: if reported.total() > 0 { reported } else { guess }, ..reply })
    }
}

fn at_most(bytes: usize, limit: usize) -> Result<(), Fault> {
    if bytes <= limit {
        return Ok(());
    }
    let cause = format!("the reply is larger than {} MB, the limit", limit >> 20);
    Err(Fault::Final { cause, hint: "check that AGENT_LOOP_BASE_URL leads to a model server" })
}

pub(super) fn parse<T: DeserializeOwned>(data: &str) -> Result<T, Fault> {
    serde_json::from_str(data)
        .map_err(|error| Fault::transient(format!("the stream is garbled: {error}")))
}
