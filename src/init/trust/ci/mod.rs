//! A CI job that runs the pull-request check.

mod gitlab;

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use crate::base::composer::Manifest;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::{ids, json, store, text};
use crate::init::Action;
use crate::judge::commits::{GITHUB_JOB, GITLAB_INCLUDED_JOB, GITLAB_JOB};

const DOWNLOAD: &str = r#"mkdir -p "$HOME/.local/bin"
download=$(mktemp)
curl -fsSL "${AGENT_LOOP_URL:?set this CI variable to the address of a release archive or binary of agent-loop}" -o "$download"
if gzip -t <"$download" 2>/dev/null; then
  tar -xzf "$download" -C "$HOME/.local/bin" agent-loop
else
  install -m 755 "$download" "$HOME/.local/bin/agent-loop"
fi"#;
const ADD_TO_GITHUB_PATH: &str = r#"echo "$HOME/.local/bin" >> "$GITHUB_PATH""#;
const COMPOSER: &str = "composer install --no-interaction --no-progress";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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
    let manifest = Manifest::of(&project.root);
    let is_installed = request.install_command.is_none() && manifest.requires_agent_loop();
    let job = Job {
        name: format!("agent-loop{suffix}"),
        folder: git.prefix().strip_suffix('/'),
        install: (!is_installed).then(|| request.install_command.unwrap_or(DOWNLOAD)),
        program: if is_installed {
            text::shell_word(&manifest.program()).into()
        } else {
            "agent-loop".into()
        },
        uses_composer: project.root.join("composer.json").is_file(),
    };
    let mut steps = Vec::new();
    if job.install == Some(DOWNLOAD) {
        steps.push(
            "set the CI variable AGENT_LOOP_URL to the address of agent-loop's release archive for Linux"
                .into(),
        );
    }
    let (path, text) = match request.host {
        CiHost::Github => (GITHUB_JOB.replace("agent-loop", &job.name), job.for_github()?),
        CiHost::Gitlab => for_gitlab(git.top(), &job, &mut steps)?,
    };
    steps.push("see that the job has the PHP version and services that your checks need".into());
    // The lock file says which agent-loop judges the branch.
    let guarded = if is_installed { format!("{path} and composer.lock") } else { path.clone() };
    steps.push(format!(
        "let merges wait for the job, and changes to {guarded} for a person's review"
    ));
    let is_new = tx.create(&git.top().join(&path), &text)?;
    if !request.dry_run {
        tx.commit()?;
    }
    let action = if is_new { Action::Create } else { Action::Skip };
    Ok(CiWritten { path, action, dry_run: request.dry_run, job: text, steps })
}

/// The file's path and text.
fn for_gitlab(top: &Utf8Path, job: &Job<'_>, steps: &mut Vec<String>) -> Result<(String, String)> {
    let has_our_job = |text: &String| text.lines().any(|line| line == format!("{}:", job.name));
    let Some(text) = store::read_text(&top.join(GITLAB_JOB))?.filter(|text| !has_our_job(text))
    else {
        return Ok((GITLAB_JOB.into(), gitlab::job(job, None)?));
    };
    let path = GITLAB_INCLUDED_JOB.replace("agent-loop", &job.name);
    if !text.contains(&path) {
        steps.push(format!("add `- local: {path}` under `include:` in {GITLAB_JOB}"));
    }
    let pipeline = gitlab::Pipeline::read(top, GITLAB_JOB, &path);
    steps.push(if pipeline.may_join_merge_requests() {
        "see that your tests run in merge request pipelines too: where there is one, it alone decides the merge"
    } else {
        "the job runs in your branch pipelines, against the default branch or the CI variable AGENT_LOOP_BASE; \
         if you use merge request pipelines, give it their rule too"
    }.into());
    let text = gitlab::job(job, Some(&pipeline))?;
    Ok((path, text))
}

struct Job<'a> {
    name: String,
    /// The project's, unless that is the repository's top.
    folder: Option<&'a str>,
    /// `None` where Composer installs agent-loop.
    install: Option<&'a str>,
    /// As a shell word.
    program: String,
    uses_composer: bool,
}

impl Job<'_> {
    fn for_github(&self) -> Result<String> {
        let (name, program) = (&self.name, &self.program);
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
        let variable = if self.install == Some(DOWNLOAD) {
            "        env:\n          AGENT_LOOP_URL: ${{ vars.AGENT_LOOP_URL }}\n"
        } else {
            ""
        };
        let step = |script| {
            let script = indented(&format!("{script}\n{ADD_TO_GITHUB_PATH}"), 10);
            format!("      - name: Install agent-loop\n{variable}        run: |\n{script}\n")
        };
        let install = self.install.map(step).unwrap_or_default();
        Ok(format!(
            r#"# Fails unless approved, finished tasks cover every change, and their checks pass here.
name: {name}

on:
  pull_request:
  merge_group:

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
{install}{composer}      - name: Check the pull request
        run: |
          {program} verify --strict --format github --summary "$GITHUB_STEP_SUMMARY" --html "$RUNNER_TEMP/review.html"
      - name: Keep the review page
        if: ${{{{ !cancelled() }}}}
        uses: actions/upload-artifact@v4
        with:
          name: {name}-review
          path: ${{{{ runner.temp }}}}/review.html
          overwrite: true
"#
        ))
    }
}

fn indented(script: &str, width: usize) -> String {
    let lines = text::with_lf(script);
    lines.lines().map(|line| format!("{:width$}{line}", "")).collect::<Vec<_>>().join("\n")
}
