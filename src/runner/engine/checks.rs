//! Running the task's own checks on what the model wrote, within the sandbox's limits on reading.

use camino::Utf8Path;

use super::Engine;
use crate::base::process::Job;
use crate::base::text;
use crate::proof::{self, Checker, Setup};
use crate::runner::agent::{Flow, Halt};
use crate::runner::excerpt::Excerpt;
use crate::runner::tools::{Isolation, Ran, ToolError};
use crate::runner::trace::{Event, Span};
use crate::task::{Observer, Task, Work};

pub(super) const MAX_OUTPUT_BYTES: usize = 12_000;
const MAX_NAMED_FILES: usize = 8;

impl proof::Progress for Excerpt {
    fn starting(&mut self, command: &str) {
        self.push(format!("$ {command}\n").as_bytes());
    }

    fn output(&mut self, bytes: &[u8]) {
        self.push(bytes);
    }
}

impl Engine<'_> {
    /// Calls `run` with the set-up that confines each check, once the person agrees where needed.
    pub(super) async fn with_checks<T>(
        &self,
        span: &Span,
        commands: &str,
        run: impl FnOnce(Setup<'_>) -> anyhow::Result<T>,
    ) -> Flow<T> {
        let agent = self.agent;
        agent.check_time()?;
        agent.shell.permit_checks(agent, span, commands).await.map_err(|error| match error {
            ToolError::Halt(halt) => halt,
            ToolError::Denied(why) | ToolError::Failed(why) => {
                Halt::Failed(format!("the checks cannot run: {why}"))
            }
        })?;
        let confine = |job: Job, folder: &Utf8Path, reports: &Utf8Path| {
            Ok(agent.shell.confine_check(agent, job, &[folder, reports]))
        };
        let hides = |file: &Utf8Path| agent.hidden.contains(file);
        Ok(run(Setup { confine: Some(&confine), hides: &hides, ..Setup::default() })?)
    }

    /// Runs one of the task's checks as the gates will, and records no evidence.
    pub(super) async fn run_check(&self, span: &Span, command: &str) -> Flow<Ran> {
        let (project, mut output) = (self.agent.project, Excerpt::new(MAX_OUTPUT_BYTES));
        let run = |setup: Setup<'_>| {
            let task = Task::load(project, &self.folder.task)?;
            let work = Work::observe(&Observer::new(project), &task)?;
            Checker::for_task(project, &task, work, setup, &mut output)?.run(command)
        };
        let evidence = self.with_checks(span, command, run).await?;
        // A check also fails by rewriting the code, whatever its exit code.
        let code = if evidence.passed() { 0 } else { evidence.exit_code.max(1) };
        let code = (evidence.exit_code != proof::TIMED_OUT).then_some(code);
        output.push(evidence.note.unwrap_or_default().as_bytes());
        Ok(Ran { code, output: self.agent.secrets.mask_output(&output.into_text()) })
    }

    /// A check may have failed only for want of the user's own settings.
    pub(super) fn mention_hidden_files(&self, span: &Span) {
        let (agent, root) = (self.agent, &self.agent.project.root);
        let hidden = agent.hidden.paths.iter().filter_map(|path| path.strip_prefix(root).ok());
        let hidden = text::tidy_list(hidden.take(MAX_NAMED_FILES));
        let files = if hidden.is_empty() || agent.shell.isolation == Isolation::Nothing {
            String::new()
        } else {
            format!("files in AGENT_LOOP_PASS_FILES (hidden: {}), and ", hidden.join(", "))
        };
        let text = format!("if the checks need more, name {files}variables in AGENT_LOOP_PASS_ENV");
        agent.emit(span, &Event::Note { text });
    }
}
