//! A CI job that runs the pull-request check.

use anyhow::Result;
use serde::Serialize;

use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::{ids, json, store, text};
use crate::init::Action;
use crate::judge::commits::{GITHUB_JOB, GITLAB_JOB};

const DOWNLOAD: &str = r#"mkdir -p "$HOME/.local/bin"
curl -fsSL "${AGENT_LOOP_URL:?set this CI variable to the address of an agent-loop binary}" -o "$HOME/.local/bin/agent-loop"
chmod +x "$HOME/.local/bin/agent-loop""#;
const COMPOSER: &str = "composer install --no-interaction --no-progress";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CiHost {
    Github,
    Gitlab,
}

#[derive(Debug)]
pub(crate) struct Ci<'a> {
    pub(crate) host: CiHost,
    /// Shell commands that put `agent-loop` on the `PATH`, or in `~/.local/bin`.
    pub(crate) install_command: Option<&'a str>,
    pub(crate) dry_run: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct CiWritten {
    /// From the repository's top.
    pub(crate) path: String,
    pub(crate) action: Action,
    pub(crate) dry_run: bool,
    pub(crate) job: String,
    /// What a person has to do before the job protects anything.
    pub(crate) steps: Vec<String>,
}

/// Overwrites nothing.
pub(crate) fn ci(project: &Project, request: &Ci<'_>) -> Result<CiWritten> {
    let Some(git) = project.git() else {
        refuse!(NotFound, "the project is not in a git repository"; "run `git init` first");
    };
    let mut tx = project.transaction()?;
    let suffix = ids::slug(git.prefix()).map(|slug| format!("-{slug}")).unwrap_or_default();
    let job = Job {
        name: format!("agent-loop{suffix}"),
        folder: git.prefix().strip_suffix('/'),
        install: request.install_command.unwrap_or(DOWNLOAD),
        uses_composer: project.root.join("composer.json").is_file(),
    };
    let mut steps = Vec::new();
    if request.install_command.is_none() {
        steps.push(
            "set the CI variable AGENT_LOOP_URL to the address of a Linux binary of agent-loop"
                .into(),
        );
    }
    let (path, text) = match request.host {
        CiHost::Github => (GITHUB_JOB.replace("agent-loop", &job.name), job.for_github()?),
        CiHost::Gitlab => match store::read_text(&git.top().join(GITLAB_JOB))? {
            Some(pipeline) if !pipeline.lines().any(|line| line == format!("{}:", job.name)) => {
                let path = format!(".gitlab/{}.yml", job.name);
                if !pipeline.contains(&path) {
                    steps.push(format!("add `- local: {path}` under `include:` in {GITLAB_JOB}"));
                }
                (path, job.for_gitlab())
            }
            _ => (GITLAB_JOB.into(), job.for_gitlab()),
        },
    };
    steps.push("see that the job has the PHP version and services that your checks need".into());
    steps.push(format!("let merges wait for the job, and changes to {path} for a person's review"));
    let is_new = tx.create(&git.top().join(&path), &text)?;
    if !request.dry_run {
        tx.commit()?;
    }
    let action = if is_new { Action::Create } else { Action::Skip };
    Ok(CiWritten { path, action, dry_run: request.dry_run, job: text, steps })
}

struct Job<'a> {
    name: String,
    /// The project's, unless that is the repository's top.
    folder: Option<&'a str>,
    install: &'a str,
    uses_composer: bool,
}

impl Job<'_> {
    fn for_github(&self) -> Result<String> {
        let (name, install) = (&self.name, indented(self.install, 10));
        let defaults = match self.folder {
            Some(folder) => {
                format!(
                    "    defaults:\n      run:\n        working-directory: {}\n",
                    json::compact(&folder)?
                )
            }
            None => String::new(),
        };
        let composer =
            if self.uses_composer { format!("      - run: {COMPOSER}\n") } else { String::new() };
        let variable = if self.install == DOWNLOAD {
            "        env:\n          AGENT_LOOP_URL: ${{ vars.AGENT_LOOP_URL }}\n"
        } else {
            ""
        };
        Ok(format!(
            r#"# Fails unless approved, finished tasks cover every change, and their commands pass here.
name: {name}

on: pull_request

permissions:
  contents: read

jobs:
  {name}:
    runs-on: ubuntu-latest
{defaults}    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install agent-loop
{variable}        run: |
{install}
          echo "$HOME/.local/bin" >> "$GITHUB_PATH"
{composer}      - name: Check the pull request
        run: |
          agent-loop verify --strict --base "origin/$GITHUB_BASE_REF" --run-commands \
            --format github --summary "$GITHUB_STEP_SUMMARY"
"#
        ))
    }

    fn for_gitlab(&self) -> String {
        let (name, install) = (&self.name, indented(self.install, 6));
        let enter = self.folder.map(|folder| format!("cd ./{}", text::shell_word(folder)));
        let prepare = enter.into_iter().chain(self.uses_composer.then(|| COMPOSER.to_owned()));
        let prepare: String = prepare.map(|command| indented(&command, 6) + "\n").collect();
        format!(
            r#"# Fails unless approved, finished tasks cover every change, and their commands pass here.
{name}:
  image: ubuntu:24.04
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    DEBIAN_FRONTEND: noninteractive
  before_script:
    - apt-get update -q
    - apt-get install -qy ca-certificates curl git openssh-client composer php-mbstring php-xml
  script:
    - |
{install}
    - |
      export PATH="$HOME/.local/bin:$PATH"
      base="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      git fetch origin "+refs/heads/$base:refs/remotes/origin/$base"
{prepare}      agent-loop verify --strict --base "origin/$base" --run-commands --summary "$CI_PROJECT_DIR/{name}.md"
  artifacts:
    when: always
    expose_as: {name}
    paths: [{name}.md]
"#
        )
    }
}

fn indented(script: &str, width: usize) -> String {
    let lines = text::with_lf(script);
    lines.lines().map(|line| format!("{:width$}{line}", "")).collect::<Vec<_>>().join("\n")
}
