use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{AGENT, PLAN, waiting};
use crate::support::TestRepo;
use crate::workflow::{self, CONTRACT};

pub(crate) struct Page {
    server: Child,
    host: String,
    /// With a slash on each side.
    secret: String,
}

impl Page {
    pub(crate) fn serve(repo: &TestRepo, options: &str, env: &[(&str, &str)]) -> Self {
        let mut command = repo.command(&format!("review serve {options}"));
        let mut server = command
            .envs(env.iter().copied())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut url = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let (port, secret) =
            url.trim().strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
        Self { server, host: format!("127.0.0.1:{port}"), secret: format!("/{secret}") }
    }

    /// Opens a view and sends its first form, as the script would. Gives both responses.
    pub(crate) fn fill_in(&self, view: &str, text: &str) -> [String; 2] {
        let shown = self.send(&self.request("GET", view, ""));
        let form = shown.split("data-request=\"").nth(1).unwrap().split('"').next().unwrap();
        let mut request: Value = serde_json::from_str(&form.replace("&quot;", "\"")).unwrap();
        (request["by"], request["text"]) = ("lead".into(), text.into());
        [shown, self.send(&self.request("POST", "do", &request.to_string()))]
    }

    fn request(&self, method: &str, path: &str, body: &str) -> String {
        let Self { host, secret, .. } = self;
        format!(
            "{method} {secret}{path} HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\nConnection: close\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
    }

    fn send(&self, request: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    fn decision(&self, repo: &TestRepo, mut decision: Value) -> String {
        decision["where"] = json!(repo.path("").canonicalize().unwrap());
        (decision["task"], decision["by"]) = ("T-1".into(), "lead".into());
        self.request("POST", "do", &decision.to_string())
    }

    fn approval(&self, repo: &TestRepo) -> String {
        self.decision(repo, json!({"action": "approve", "revision": 1}))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).unwrap();
    }
}

fn planned() -> TestRepo {
    let repo = workflow::project("");
    repo.ok(PLAN);
    repo
}

#[track_caller]
fn assert_refused(response: &str, status: u16, why: &str) {
    assert!(
        response.starts_with(&format!("HTTP/1.1 {status} ")) && response.contains(why),
        "{response}"
    );
}

#[test]
fn a_wrong_secret_host_origin_place_or_revision_changes_nothing() {
    let repo = planned();
    let (page, before) = (Page::serve(&repo, "", &[]), repo.files());
    let (approval, host) = (page.approval(&repo), &page.host);
    for (old, new, status, why) in [
        (page.secret.as_str(), "/0123/", 403, "secret"),
        (&format!("Host: {host}"), "Host: shop.example", 403, "host"),
        (&format!("Origin: http://{host}"), "Origin: http://shop.example", 403, "origin"),
        (&format!("Origin: http://{host}"), "Origin: null", 403, "origin"),
        ("application/json", "text/plain", 405, "JSON"),
        ("\"revision\":1", "\"revision\":2", 409, "at revision 1"),
        ("/repo\"", "/home\"", 404, "is gone"),
        ("\"lead\"", "\"    \"", 400, "your name"),
        ("approve", "destroy", 400, "not understood"),
    ] {
        assert_refused(&page.send(&approval.replace(old, new)), status, why);
    }
    for path in ["", "style.css", "pulse", "task?id=T-1"] {
        assert_refused(
            &page.send(&page.request("GET", path, "").replace(&page.secret, "/")),
            403,
            "secret",
        );
    }
    assert_eq!(repo.files(), before);
    assert!(page.send(&approval).contains("T-1 is approved"));
    assert!(waiting(&repo).is_empty());
}

#[test]
fn work_that_changed_after_it_was_read_is_not_accepted() {
    let repo = super::finished();
    let page = Page::serve(&repo, "", &[]);
    let snapshot = repo.ok("review show T-1 --format json").json()["snapshot"].clone();
    workflow::work(&repo);
    repo.ok(workflow::FINISH);
    let response =
        page.send(&page.decision(&repo, json!({"action": "accept", "snapshot": snapshot})));
    assert_refused(&response, 409, "has changed since you read it");
    assert_eq!(waiting(&repo), ["finished T-1"]);
}

#[test]
fn in_an_agents_shell_it_is_read_only_whatever_the_policy() {
    let repo = workflow::project("");
    repo.write(".agent-loop/init.json", r#"{"policy": {"approvals": "named"}}"#);
    repo.ok(PLAN);
    let page = Page::serve(&repo, "", &AGENT);
    assert!(page.send(&page.request("GET", "task?id=T-1", "")).contains("Tidy the cart"));
    assert_refused(&page.send(&page.approval(&repo)), 403, "read-only");
}

#[test]
fn where_approvals_are_signed_the_page_needs_the_key() {
    let repo = crate::pull_request::governed();
    repo.ok(PLAN);
    let page = Page::serve(&repo, "", &[]);
    assert_refused(&page.send(&page.approval(&repo)), 403, "signature");
    let page = Page::serve(&repo, "--sign ../lead", &[]);
    page.send(&page.approval(&repo));
    assert!(repo.read_json(CONTRACT)["signature"].is_string());
    repo.ok("verify --strict");
}
