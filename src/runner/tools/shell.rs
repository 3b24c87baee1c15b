//! Running a model's commands and the checks of its code: in the sandbox, or with a person's consent.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use super::{Tool, ToolError, ToolResult, Writable, consent, environment, sandbox};
use crate::base::process::{End, Job};
use crate::base::text;
use crate::runner::agent::{Agent, Halt};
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
    /// The isolation in force, which is less than was asked for if the system has no sandbox.
    pub(in crate::runner) isolation: Isolation,
    /// A check needs no consent where it can be confined, so this holds with `--confirm-commands` too.
    confines_checks: bool,
    /// The commands' home and temporary folder.
    scratch: Utf8PathBuf,
    _removes_scratch: TempDir,
}

pub(in crate::runner) struct Ran {
    /// `None` after a time-out.
    pub(in crate::runner) code: Option<u32>,
    pub(in crate::runner) output: String,
}

impl Shell {
    pub(in crate::runner) fn new(wanted: Isolation) -> Result<Self> {
        let is_confined = wanted != Isolation::Nothing && sandbox::is_enforceable();
        let falls_back = wanted == Isolation::Sandbox && !is_confined;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("agent-loop-").tempdir()?;
        Ok(Self {
            isolation: if falls_back { Isolation::Consent } else { wanted },
            confines_checks: is_confined,
            scratch: folder.path().to_owned().try_into()?,
            _removes_scratch: folder,
        })
    }

    /// Checks run code that the model wrote, so the person is asked where they cannot be confined.
    pub(in crate::runner) async fn permit_checks(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        commands: &str,
    ) -> ToolResult<()> {
        if self.confines_checks {
            return Ok(());
        }
        self.permit(agent, span, commands, false).await
    }

    /// Gives a check the clean environment and the limits on reading. It may also read `folders`.
    pub(in crate::runner) fn confine_check(
        &self,
        agent: &Agent<'_>,
        job: Job,
        folders: &[&Utf8Path],
    ) -> Job {
        let job = environment::clean(job, agent, &self.scratch);
        if !self.confines_checks {
            return job;
        }
        let scratch = [folders, &[self.scratch.as_path()]].concat();
        job.confine(sandbox::for_check(agent.project, &agent.hidden, &scratch))
    }

    /// Asks the person if there is no sandbox, or if `asks` says so.
    pub(in crate::runner) async fn permit(
        &self,
        agent: &Agent<'_>,
        span: &Span,
        command: &str,
        asks: bool,
    ) -> ToolResult<()> {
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
    ) -> ToolResult<Ran> {
        if self.isolation != Isolation::Sandbox {
            return Err(ToolError::Denied(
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
    ) -> ToolResult<Ran> {
        let shell = which::which("bash").unwrap_or_else(|_| "sh".into());
        let job = Job::new(shell, &agent.project.root).args(["-c", command]).merge_streams();
        let mut job = environment::clean(job, agent, &self.scratch);
        if self.isolation == Isolation::Sandbox {
            let (project, hidden) = (agent.project, &agent.hidden);
            job = job.confine(sandbox::for_command(project, hidden, writable, &self.scratch));
        }
        let limit = agent.settings.tool_timeout().min(agent.meter.time_left());
        let mut output = Excerpt::new(MAX_OUTPUT_BYTES);
        let code = match job.timeout(limit).run(|_, bytes| output.push(bytes))? {
            End::Exited(code) => Some(code),
            End::TimedOut => agent.check_time().map(|()| None)?,
            End::Interrupted => return Err(Halt::Interrupted.into()),
        };
        Ok(Ran { code, output: agent.secrets.mask_output(&output.into_text()) })
    }
}

impl Ran {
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
