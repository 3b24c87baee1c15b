//! HTTP: who may ask, and how much.

use std::convert::Infallible;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::routes::{self, Reply, Site};
use crate::base::error::Hint;
use crate::base::ids::Actor;
use crate::base::project::Project;
use crate::base::{digest, env};

const MAX_BODY_BYTES: usize = 128 << 10;
const PATIENCE: Duration = Duration::from_secs(30);

/// The page loads nothing from elsewhere, cannot be framed, and tells no other site its address.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) struct Server {
    listener: TcpListener,
    door: Arc<Door>,
}

/// The secret is the first part of every path. A cookie would also go to other ports of this machine.
struct Door {
    port: u16,
    secret: String,
    site: Site,
}

impl Server {
    /// Port 0 is any free one. `key` signs approvals.
    pub(crate) fn bind(
        project: Project,
        port: u16,
        name: Option<Actor>,
        key: Option<Utf8PathBuf>,
    ) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on 127.0.0.1:{port}"))
            .hint("name another port with --port, or leave it out")?;
        listener.set_nonblocking(true)?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret)
            .map_err(|error| anyhow::anyhow!("the system gives no random bytes: {error}"))?;
        let site =
            Site { root: project.root, name, key, is_read_only: !env::agent_markers().is_empty() };
        let door = Door { port: listener.local_addr()?.port(), secret: digest::hex(&secret), site };
        Ok(Self { listener, door: door.into() })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.door.port, self.door.secret)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.door.site.is_read_only
    }

    /// Serves until the process is ended.
    pub(crate) fn run(self) -> Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            loop {
                // Such as too many open files, which passes.
                let Ok((stream, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                let door = self.door.clone();
                let service = service_fn(move |request| respond(door.clone(), request));
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
                tokio::spawn(http.serve_connection(TokioIo::new(stream), service));
            }
        })
    }
}

async fn respond(
    door: Arc<Door>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let Reply { status, media_type, body } =
        answer(door, request).await.unwrap_or_else(|refusal| refusal);
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([("content-type", media_type)]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

async fn answer(door: Arc<Door>, request: Request<Incoming>) -> Result<Reply, Reply> {
    let path = door.admit(&request)?.to_owned();
    let query = request.uri().query().unwrap_or_default().to_owned();
    let is_json = request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|it| it.as_bytes().starts_with(b"application/json"));
    let body = match *request.method() {
        Method::GET | Method::HEAD => None,
        Method::POST if path == "do" && is_json => Some(read(request.into_body()).await?),
        _ => {
            return Err(Reply::text(
                StatusCode::METHOD_NOT_ALLOWED,
                "Decisions are posted to `do`, as JSON.",
            ));
        }
    };
    let work = move || match body {
        Some(body) => routes::post(&door.site, &body),
        None => routes::get(&door.site, &path, &query),
    };
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Reply::text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()))
}

async fn read(body: Incoming) -> Result<Bytes, Reply> {
    match tokio::time::timeout(PATIENCE, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(_)) => Err(Reply::text(
            StatusCode::PAYLOAD_TOO_LARGE,
            "The request is cut short, or longer than 128 KB, the limit.",
        )),
        Err(_) => {
            Err(Reply::text(StatusCode::REQUEST_TIMEOUT, "The request did not arrive in time."))
        }
    }
}

impl Door {
    /// The path after the secret.
    fn admit<'a>(&self, request: &'a Request<Incoming>) -> Result<&'a str, Reply> {
        let forbidden = |why| Err(Reply::text(StatusCode::FORBIDDEN, why));
        let value = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
        let is_own = |host: &&str| {
            ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port))
        };
        let Some(host) = value(header::HOST).filter(is_own) else {
            return forbidden(
                "This page answers only to the host 127.0.0.1 or localhost, on its own port.",
            );
        };
        if value(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return forbidden("This page takes no request from another origin.");
        }
        let (secret, path) =
            request.uri().path().trim_start_matches('/').split_once('/').unwrap_or_default();
        // Comparing digests takes no longer for a guess that starts right.
        if digest::sha256(secret) != digest::sha256(&self.secret) {
            return forbidden(
                "The secret in this address is wrong. Open the whole address that `agent-loop review serve` printed.",
            );
        }
        Ok(path)
    }
}
