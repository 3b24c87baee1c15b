//! The GitLab job, fitted to the pipeline that a project already has.
//!
//! A merge request pipeline takes the place of the branch pipeline in deciding about a merge. So
//! our job must never be the one that starts the first, or the project's tests would stop counting.

use camino::Utf8Path;
use serde_json::Value;

use super::{COMPOSER, Job, indented};
use crate::base::{json, store, text};

const ON_MERGE_REQUESTS: &str = r#"    - if: $CI_PIPELINE_SOURCE == "merge_request_event""#;
const ON_BRANCHES: &str = "    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH";
/// For a new pipeline file, so that jobs which are added later run for merge requests too.
const WORKFLOW: &str = r#"workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

"#;
/// In a fork's pipeline `origin` is the fork, whose policy its owner can change.
const FETCH_BASE: &str = r#"base="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-${AGENT_LOOP_BASE:-$CI_DEFAULT_BRANCH}}"
from="${CI_MERGE_REQUEST_PROJECT_URL:-origin}"
if [ "$from" = "${CI_PROJECT_URL:-}" ]; then from=origin; fi
git -c credential.helper='!f() { echo username=gitlab-ci-token; echo "password=$CI_JOB_TOKEN"; }; f' \
  fetch "$from" "+refs/heads/$base:refs/remotes/origin/$base""#;
const MAX_INCLUDES: usize = 150;

/// What a project's own pipeline files say.
#[derive(Default)]
pub(super) struct Pipeline {
    documents: Vec<Value>,
    /// A file could not be read, or lies elsewhere.
    is_partly_unknown: bool,
}

impl Pipeline {
    /// Reads `file` and the local files that it includes, but not `ours`.
    pub(super) fn read(top: &Utf8Path, file: &str, ours: &str) -> Self {
        let (mut pipeline, mut pending) = (Self::default(), vec![Value::from(file)]);
        while let Some(include) = pending.pop().filter(|_| pipeline.documents.len() < MAX_INCLUDES)
        {
            let path = include.as_str().or(include["local"].as_str());
            let path = path.map(|path| path.trim_start_matches('/'));
            let text = path.and_then(|path| store::read_text(&top.join(path)).ok()?);
            match text.and_then(|text| serde_saphyr::from_str::<Value>(&text).ok()) {
                _ if path == Some(ours) => {}
                Some(document) => {
                    pending.extend(list(&document["include"]).iter().cloned());
                    pipeline.documents.push(document);
                }
                None => pipeline.is_partly_unknown = true,
            }
        }
        pipeline
    }

    /// Whether a job for merge requests adds no pipeline: `workflow` alone decides that, or
    /// another job already starts one.
    pub(super) fn may_join_merge_requests(&self) -> bool {
        let starts_one = |rule: &Value| {
            let condition = rule["if"].as_str().unwrap_or_default();
            let names_one =
                ["merge_request_event", "$CI_MERGE_REQUEST_"].map(|w| condition.contains(w));
            let is_negated = ["!=", "!~", "null"].iter().any(|sign| condition.contains(sign));
            names_one.contains(&true) && !is_negated && rule["when"] != "never"
        };
        let is_for_them = |job: &Value| {
            let only = list(job["only"].get("refs").unwrap_or(&job["only"]));
            list(&job["rules"]).iter().any(starts_one)
                || only.iter().any(|it| it == "merge_requests")
        };
        self.documents.iter().any(|document| {
            let mut jobs = document.as_object().into_iter().flat_map(|keys| keys.values());
            document["workflow"].get("rules").is_some()
                || document["include"].to_string().contains("MergeRequest-Pipelines")
                || jobs.any(is_for_them)
        })
    }

    /// A job in a stage that does not exist makes the whole pipeline invalid. `.post` always exists.
    fn stage(&self) -> &str {
        let Some(stages) = self.documents.iter().find_map(|document| document.get("stages")) else {
            return if self.is_partly_unknown { ".post" } else { "test" };
        };
        let mut names = list(stages).iter().filter_map(Value::as_str);
        names.clone().find(|name| *name == "test").or(names.next_back()).unwrap_or(".post")
    }
}

/// GitLab takes one item in place of a list.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// The whole pipeline file, or with `existing` a file for that pipeline to include.
pub(super) fn job(job: &Job<'_>, existing: Option<&Pipeline>) -> anyhow::Result<String> {
    let (name, program, fetch) = (&job.name, &job.program, indented(FETCH_BASE, 6));
    let step = |script| {
        let script = format!("{script}\nexport PATH=\"$HOME/.local/bin:$PATH\"");
        format!("    - |\n{}\n", indented(&script, 6))
    };
    let install = job.install.map(step).unwrap_or_default();
    let enter = job.folder.map(|folder| format!("cd ./{}", text::shell_word(folder)));
    let prepare = enter.into_iter().chain(job.uses_composer.then(|| COMPOSER.to_owned()));
    let prepare: String = prepare.map(|command| indented(&command, 6) + "\n").collect();
    let (workflow, rules) = match existing.map(Pipeline::may_join_merge_requests) {
        None => (WORKFLOW, ON_MERGE_REQUESTS.into()),
        Some(true) => ("", format!("{ON_MERGE_REQUESTS}\n{ON_BRANCHES}")),
        Some(false) => ("", ON_BRANCHES.into()),
    };
    let stage = json::compact(&existing.map_or("test", Pipeline::stage))?;
    Ok(format!(
        r#"{workflow}# Fails unless approved, finished tasks cover every change, and their checks pass here.
{name}:
  stage: {stage}
  needs: []
  image: ubuntu:24.04
  rules:
{rules}
  variables:
    GIT_DEPTH: "0"
    DEBIAN_FRONTEND: noninteractive
  before_script:
    - apt-get update -q
    - apt-get install -qy ca-certificates curl git openssh-client unzip composer php-curl php-mbstring php-xml
  script:
{install}    - |
{fetch}
{prepare}      {program} verify --strict --base "origin/$base" --summary "$CI_PROJECT_DIR/{name}.md" --html "$CI_PROJECT_DIR/{name}.html"
  artifacts:
    when: always
    expose_as: {name}
    paths: [{name}.md, {name}.html]
"#
    ))
}
