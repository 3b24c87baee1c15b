//! What a CI job's variables say about the pull request that it runs for.

use anyhow::Result;
use serde::Deserialize;

use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::{env, json};

/// The branch or commit that the job's pull request is to be merged into, if it is such a job.
pub(super) fn target(project: &Project) -> Result<Option<String>> {
    if env::var(env::IN_CHECK).is_some() {
        return Ok(None);
    }
    let Some(candidates) = github().or_else(gitlab) else { return Ok(None) };
    let git = project.git();
    let exists = |name: &&String| git.iter().any(|git| git.commit(name).is_ok_and(|c| c.is_some()));
    // For one that the clone lacks, the check says how to fetch it.
    match candidates.iter().find(exists).or(candidates.first()) {
        Some(target) => Ok(Some(target.clone())),
        None => {
            refuse!(Settings, "this job's variables do not name its target"; "pass --base REF, or --no-base")
        }
    }
}

fn github() -> Option<Vec<String>> {
    env::var("GITHUB_ACTIONS")?;
    match env::var("GITHUB_EVENT_NAME")?.as_str() {
        "pull_request" | "pull_request_target" => Some(names_of(env::var("GITHUB_BASE_REF"))),
        "merge_group" => {
            // The commit beneath this entry holds the entries ahead of it, which have their own jobs.
            let queue = env::var("GITHUB_REF").unwrap_or_default();
            let entry = queue.strip_prefix("refs/heads/gh-readonly-queue/");
            let branch = entry.and_then(|entry| Some(entry.rsplit_once('/')?.0.to_owned()));
            Some(queued_on().into_iter().chain(names_of(branch)).collect())
        }
        _ => None,
    }
}

fn queued_on() -> Option<String> {
    #[derive(Deserialize)]
    struct Event {
        merge_group: MergeGroup,
    }
    #[derive(Deserialize)]
    struct MergeGroup {
        base_sha: String,
    }
    let event: Event = json::read(env::var("GITHUB_EVENT_PATH")?.as_str().into()).ok()??;
    Some(event.merge_group.base_sha)
}

fn gitlab() -> Option<Vec<String>> {
    let branch = env::var("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
    let fork_point = env::var("CI_MERGE_REQUEST_DIFF_BASE_SHA");
    branch.as_ref().or(fork_point.as_ref())?;
    // In a fork's pipeline `origin` is the fork, whose branches set no rules.
    let is_in_fork = env::var("CI_MERGE_REQUEST_PROJECT_ID")
        .is_some_and(|id| Some(id) != env::var("CI_PROJECT_ID"));
    let tip = env::var("CI_MERGE_REQUEST_TARGET_BRANCH_SHA");
    Some(
        tip.into_iter().chain(names_of(branch.filter(|_| !is_in_fork))).chain(fork_point).collect(),
    )
}

fn names_of(branch: Option<String>) -> Vec<String> {
    branch.into_iter().flat_map(|branch| [format!("origin/{branch}"), branch]).collect()
}
