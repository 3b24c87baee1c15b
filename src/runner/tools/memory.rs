//! The `recall` tool: the task, and the run's own past.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::catalog::{Recall, Topic};
use crate::base::store;
use crate::runner::excerpt::Excerpt;
use crate::runner::trace::{self, Event, Row};
use crate::task::contract::Brief;

const MAX_BYTES: usize = 20_000;

#[derive(Default)]
pub(in crate::runner) struct RunContext {
    pub(in crate::runner) brief: Brief,
    /// The task as each model is told it.
    pub(in crate::runner) task: String,
    pub(in crate::runner) solver_file: Utf8PathBuf,
    pub(in crate::runner) trace_file: Utf8PathBuf,
    pub(in crate::runner) reminders_file: Utf8PathBuf,
}

impl RunContext {
    pub(super) fn recall(&self, Recall { what, name }: &Recall) -> Result<String> {
        let is_named = |found: &str| name.as_ref().is_none_or(|name| name == found);
        let in_step = |row: &Row| {
            let mut steps = row.span.0.iter().filter_map(|part| part.strip_prefix("step "));
            steps.any(|step| step.split(' ').next().is_some_and(is_named))
        };
        let describe = |row: Row| match (what, &row.event) {
            (Topic::Artifacts, Event::Artifact { label, text }) if is_named(label) => {
                Some(text.clone())
            }
            (Topic::Tool, Event::ToolResult { tool, subject, text, .. })
                if is_named(tool) && tool != "recall" =>
            {
                Some(format!("{tool} {subject}\n{}", Excerpt::of(text, 2000)))
            }
            (Topic::Step, Event::ToolResult { tool, subject, .. }) if in_step(&row) => {
                Some(format!("{tool} {subject}"))
            }
            (
                Topic::Step,
                Event::Reply { text, .. }
                | Event::Check { text, .. }
                | Event::Answer { text, .. }
                | Event::Note { text },
            ) if in_step(&row) && !text.is_empty() => Some(text.clone()),
            _ => None,
        };
        let found = match what {
            Topic::Task => self.task.clone(),
            Topic::Workflow => store::read_text(&self.solver_file)?.unwrap_or_default(),
            _ => {
                let rows = trace::read(&self.trace_file)?.into_iter();
                rows.filter_map(describe).collect::<Vec<_>>().join("\n")
            }
        };
        Ok(if found.is_empty() {
            "Nothing is recorded.".into()
        } else {
            Excerpt::of(&found, MAX_BYTES)
        })
    }
}
