//! Running a model's command: in the sandbox, or with a person's leave.

use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;
use tempfile::TempDir;

use super::{Attempt, Miss, Tool, Writable, consent, sandbox};
use crate::base::process::{End, Job};
use crate::base::{env, text};
use crate::runner::agent::{Agent, Flow, Halt};
use crate::runner::excerpt::Excerpt;
use crate::runner::trace::Span;

const MAX_OUTPUT_BYTES: usize = 30_000;

/// What stands between a model's command and the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isolation {
    /// Where it cannot be enforced, this means [`Self::Consent`].
    Sandbox,
    Consent,
    Nothing,
}

pub(in crate::runner) struct Shell {
    /// As it is in force.
    pub(in crate::runner) isolation: Isolation,
    /// The commands' home and temporary folder.
    scratch: TempDir,
}

pub(in crate::runner) struct Ran {
    /// `None` after a time-out.
    pub(in crate::runner) code: Option<u32>,
    output: String,
}

impl Shell {
    pub(in crate::runner) fn new(wanted: Isolation) -> Result<Self> {
        let falls_back = wanted == Isolation::Sandbox && !sandbox::is_enforceable();
        let isolation = if falls_back { Isolation::Consent } else { wanted };
        Ok(Self { isolation, scratch: TempDir::with_prefix("agent-loop-")? })
    }

    /// Asks the person if there is no sandbox, or if `asks` says so.
    pub(in crate::runner) async fn permit(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        command: &str,
        asks: bool,
    ) -> Attempt<()> {
        if !asks && self.isolation != Isolation::Consent {
            return Ok(());
        }
        let how = if self.isolation == Isolation::Sandbox { "" } else { " without a sandbox" };
        consent(agent, span, Tool::Bash, &format!("May this command run{how}?\n{command}")).await
    }

    pub(super) async fn evaluate_php(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        code: &str,
    ) -> Attempt<Ran> {
        if self.isolation != Isolation::Sandbox {
            return Err(Miss::Denied(
                "PHP is only evaluated in the sandbox, and there is none".into(),
            ));
        }
        consent(agent, span, Tool::PhpEval, &format!("May this PHP be evaluated?\n{code}")).await?;
        let program = format!("var_export({}\n);", code.trim().trim_end_matches(';'));
        self.run(agent, &format!("php -r {}", text::shell_word(&program)), &Writable::default())
    }

    pub(in crate::runner) fn run(
        &self,
        agent: &Agent<'_>,
        command: &str,
        writable: &Writable,
    ) -> Attempt<Ran> {
        let scratch: &Utf8Path = self.scratch.path().try_into().map_err(anyhow::Error::new)?;
        let shell = which::which("bash").unwrap_or_else(|_| "sh".into());
        let mut job = Job::new(shell, &agent.project.root)
            .args(["-c", command])
            .merge_streams()
            .clear_env()
            .env("PATH", env::var("PATH").as_deref())
            .env("LANG", Some("C.UTF-8"))
            .env("HOME", Some(scratch.as_str()))
            .env("TMPDIR", Some(scratch.as_str()));
        if self.isolation == Isolation::Sandbox {
            let env_file = agent.settings.variables.file.as_deref();
            job = job.confine(sandbox::confinement(agent.project, writable, scratch, env_file));
        }
        Ok(Ran::of(job, agent.settings.tool_timeout())??)
    }
}

impl Ran {
    /// The outer error is the command's own; the inner one ends the run.
    pub(in crate::runner) fn of(job: Job, limit: Duration) -> Result<Flow<Self>> {
        let mut output = Excerpt::new(MAX_OUTPUT_BYTES);
        let code = match job.timeout(limit).run(|_, bytes| output.push(bytes))? {
            End::Exited(code) => Some(code),
            End::TimedOut => None,
            End::Interrupted => return Ok(Err(Halt::Interrupted)),
        };
        Ok(Ok(Self { code, output: output.into_text() }))
    }

    pub(in crate::runner) fn passed(&self) -> bool {
        self.code == Some(0)
    }
}

impl std::fmt::Display for Ran {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.code {
            Some(code) => write!(f, "exit code {code}\n{}", self.output),
            None => write!(f, "stopped at the time limit\n{}", self.output),
        }
    }
}
