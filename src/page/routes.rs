//! What each address shows. The project is opened anew for each request, since anything may have changed.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;
use camino::Utf8PathBuf;
use hyper::StatusCode;
use serde::Serialize;

use super::act;
use super::view::{self, FILES_ON_A_PAGE, Frame, Live, Tab};
use crate::base::error::{ErrorKind, hint_of, refuse};
use crate::base::ids::{Actor, TaskId};
use crate::base::json;
use crate::base::project::{Project, shorten_paths};
use crate::desk::{self, Window};
use crate::learn::{self, Root};
use crate::task::places::{self, Place, Records};

const HTML: &str = "text/html; charset=utf-8";

/// What `review serve` was started with.
pub(super) struct Site {
    pub(super) root: Utf8PathBuf,
    pub(super) name: Option<Actor>,
    pub(super) key: Option<Utf8PathBuf>,
    pub(super) is_read_only: bool,
}

pub(super) struct Reply {
    pub(super) status: StatusCode,
    pub(super) media_type: &'static str,
    pub(super) body: String,
}

/// An error as the page shows it.
#[derive(Serialize)]
pub(super) struct Refused {
    kind: ErrorKind,
    pub(super) message: String,
    pub(super) hint: Option<String>,
}

struct Query<'a>(HashMap<Cow<'a, str>, Cow<'a, str>>);

pub(super) fn get(site: &Site, path: &str, query: &str) -> Reply {
    let query = Query(form_urlencoded::parse(query.as_bytes()).collect());
    let ok = |media_type, body| Reply { status: StatusCode::OK, media_type, body };
    let frame = Frame {
        site,
        tab: if path == "board" {
            Tab::Board
        } else if path.is_empty() {
            Tab::Inbox
        } else {
            Tab::Item
        },
    };
    let reply = match path {
        "style.css" => return ok("text/css; charset=utf-8", view::STYLE.into()),
        "script.js" => return ok("text/javascript; charset=utf-8", view::SCRIPT.into()),
        "pulse" => {
            return Reply::json(site, site.project().and_then(|project| pulse(&project, &query)));
        }
        _ => site.project().and_then(|project| page(&frame, &project, path, &query)),
    };
    reply.map_or_else(
        |error| {
            let refused = Refused::of(site, &error);
            Reply { status: refused.status(), ..ok(HTML, view::refusal(&frame, &refused)) }
        },
        |body| ok(HTML, body),
    )
}

pub(super) fn post(site: &Site, body: &[u8]) -> Reply {
    Reply::json(site, act::on(site, body))
}

fn page(frame: &Frame<'_>, project: &Project, path: &str, query: &Query<'_>) -> Result<String> {
    let place = || Place::named(project, query.get("where").unwrap_or(project.root.as_str()));
    let id = query.get("id").unwrap_or_default();
    match path {
        "" => Ok(view::inbox(frame, &desk::inbox(project)?, &project.now())),
        "board" => Ok(view::board(frame, desk::board(project)?.as_deref(), &desk::inbox(project)?)),
        "task" => task(frame, project, query),
        "proposal" => {
            let place = place()?;
            let project = place.checked_out()?;
            view::proposal(frame, &learn::lineage(project, &Root::of(project)?, id)?, &place)
        }
        "question" => {
            let place = place()?;
            Ok(view::question(frame, &act::waiting(place.checked_out()?, id)?, &place))
        }
        _ => refuse!(NotFound, "there is no page {path}"; "go back to the inbox"),
    }
}

fn task(frame: &Frame<'_>, project: &Project, query: &Query<'_>) -> Result<String> {
    let records = records(project, query)?;
    let page = query.get("page").and_then(|page| page.parse::<usize>().ok()).unwrap_or(1).max(1);
    let first = (page - 1).saturating_mul(FILES_ON_A_PAGE);
    // Once the agent has answered a review, the news is what the reviewer came for.
    let has_news = records
        .notes
        .last_seen()
        .zip(records.receipt.as_ref())
        .is_some_and(|(seen, now)| *seen != now.changes);
    let window = Window {
        since_review: query.get("since").map_or(has_news, |since| since == "review"),
        files: Some(first..first.saturating_add(FILES_ON_A_PAGE)),
        whole_file: query.get("file"),
    };
    let shown = desk::show(project, &records, &window)?;
    let live = Live {
        frame,
        version: records.version(),
        page,
        whole_file: window.whole_file,
        now: project.now(),
    };
    Ok(view::task(&live, &shown))
}

fn records(project: &Project, query: &Query<'_>) -> Result<Records> {
    let id: TaskId = query.get("id").unwrap_or_default().parse()?;
    let Some(name) = query.get("where") else { return places::find(project, &id) };
    match Records::read(project, project.git().as_ref(), &Place::named(project, name)?, &id)? {
        Some(records) => Ok(records),
        None => {
            refuse!(NotFound, "{name} no longer has a task {id}"; "the inbox lists what still waits")
        }
    }
}

/// What the script asks for every few seconds.
#[derive(Serialize)]
struct Pulse {
    waiting: usize,
    /// Markup.
    inbox: String,
    /// Of the task that the query names; `None` once it is gone.
    version: Option<String>,
}

fn pulse(project: &Project, query: &Query<'_>) -> Result<Pulse> {
    let inbox = desk::inbox(project)?;
    let version = query.get("id").and_then(|_| records(project, query).ok()).map(|it| it.version());
    Ok(Pulse {
        waiting: inbox.items.len(),
        inbox: view::inbox_list(&inbox, &project.now()).into(),
        version,
    })
}

impl Site {
    pub(super) fn project(&self) -> Result<Project> {
        if !self.root.is_dir() {
            refuse!(NotFound, "the folder {} is gone", self.root; "start the page again in a checkout that exists");
        }
        Project::at(self.root.clone(), self.root.clone())
    }
}

impl Query<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(AsRef::as_ref)
    }
}

impl Reply {
    pub(super) fn text(status: StatusCode, text: &str) -> Self {
        Self { status, media_type: "text/plain; charset=utf-8", body: format!("{text}\n") }
    }

    /// An error has the shape that the command line gives it.
    fn json(site: &Site, result: Result<impl Serialize>) -> Self {
        #[derive(Serialize)]
        struct Failure {
            ok: bool,
            error: Refused,
        }
        let (status, body) = match result.map_err(|error| Refused::of(site, &error)) {
            Ok(value) => (StatusCode::OK, json::compact(&value)),
            Err(error) => (error.status(), json::compact(&Failure { ok: false, error })),
        };
        Self { status, media_type: "application/json", body: body.unwrap_or_default() }
    }
}

impl Refused {
    fn of(site: &Site, error: &anyhow::Error) -> Self {
        let message = shorten_paths(&format!("{error:#}"), &site.root);
        Self { kind: ErrorKind::of(error), message, hint: hint_of(error).map(String::from) }
    }

    fn status(&self) -> StatusCode {
        match self.kind {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::Usage | ErrorKind::Invalid | ErrorKind::OverLimit => StatusCode::BAD_REQUEST,
            ErrorKind::Io | ErrorKind::External => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::CONFLICT,
        }
    }
}
