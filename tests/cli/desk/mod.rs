//! The lead's desk: the inbox, decisions, the discussion, standing approvals and the page's server.

mod comments;
mod decisions;
mod inbox;
pub(crate) mod server;
mod show;
mod standing;

use serde_json::Value;

use crate::support::{Run, TestRepo};
use crate::workflow::{self, FINISH};

const PLAN: &str = "workflow plan T-1 --by ann --goal 'Tidy the cart' --file src --validation true";
const AGENT: [(&str, &str); 1] = [("CODEX_THREAD_ID", "t")];

/// On the branch `work`, where `T-1` is approved and has changed the cart.
fn at_work() -> TestRepo {
    let repo = workflow::project("");
    repo.sh("git checkout -qb work");
    workflow::approve(&repo, "true");
    workflow::work(&repo);
    repo
}

fn finished() -> TestRepo {
    let repo = at_work();
    repo.ok(FINISH);
    repo
}

/// On `main`, beside the worktree `../other`, in which `T-1` waits for approval.
fn planned_elsewhere() -> TestRepo {
    let repo = workflow::project("");
    repo.sh("git worktree add -q -b other ../other");
    elsewhere(&repo, PLAN);
    repo
}

#[track_caller]
fn elsewhere(repo: &TestRepo, args: &str) -> Run {
    let run = repo.run_in("../other", args);
    run.exits(0);
    run
}

/// Each item as `kind id`.
#[track_caller]
fn waiting(repo: &TestRepo) -> Vec<String> {
    let inbox = repo.ok("workflow inbox --format json").json();
    assert_eq!(inbox["warnings"], serde_json::json!([]));
    let name = |item: &Value| format!("{} {}", item["kind"], item["task_id"]).replace('"', "");
    inbox["items"].as_array().unwrap().iter().map(name).collect()
}
