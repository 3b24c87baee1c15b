//! Passing a running check's output on.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish};

use crate::base::{env, ids};
use crate::mcp::Tails;
use crate::proof::Progress;
use crate::ui::Ui;
use crate::workflow::{Closing, Validated};

/// GitHub Actions obeys lines such as `::error` in a job's output, whoever printed them.
/// It obeys none between these two.
pub(super) struct Silence {
    pub(super) start: String,
    pub(super) end: String,
}

impl Silence {
    pub(super) fn new() -> Self {
        let token = ids::random_hex(32);
        Self { start: format!("::stop-commands::{token}\n"), end: format!("::{token}::\n") }
    }
}

/// Streams checks to stderr.
pub(super) struct Relay<'a> {
    ui: &'a Ui,
    /// For a job's log: the two streams reach it in no fixed order, so all goes to stdout.
    uses_stdout: bool,
    silence: Option<Silence>,
    mid_line: bool,
    /// Only drawn on a terminal.
    spinner: Option<ProgressBar>,
    /// For an agent, the output is held back.
    held: Option<Tails>,
}

impl<'a> Relay<'a> {
    pub(super) fn to(ui: &'a Ui) -> Self {
        Self { ui, uses_stdout: false, silence: None, mid_line: false, spinner: None, held: None }
    }

    /// For a task's checks. In an agent's shell it shows no more than the MCP server would.
    pub(super) fn for_task(ui: &'a Ui) -> Self {
        let mut relay = Self::to(ui);
        relay.held = (!env::agent_markers().is_empty() && !ui.is_json()).then(Tails::default);
        relay
    }

    pub(super) fn show_closing(mut self, closing: Closing) -> Result<()> {
        let (ui, held) = (self.ui, self.held.take());
        drop(self);
        match held {
            Some(tails) => ui.text(|page| tails.closing(page, closing)),
            None => ui.show(&closing),
        }
    }

    pub(super) fn show_validated(mut self, validated: Validated) -> Result<()> {
        let (ui, held) = (self.ui, self.held.take());
        drop(self);
        match held {
            Some(tails) => ui.text(|page| tails.validated(page, validated)),
            None => ui.show(&validated),
        }
    }

    pub(super) fn for_github(ui: &'a Ui) -> Self {
        Self { ui, uses_stdout: true, silence: None, mid_line: false, spinner: None, held: None }
    }

    fn write(&self, bytes: &[u8]) {
        if self.uses_stdout {
            let _ = self.ui.raw(bytes);
        } else {
            self.ui.relay(bytes);
        }
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.mid_line) {
            self.write(b"\n");
        }
    }
}

impl Progress for Relay<'_> {
    fn starting(&mut self, command: &str) {
        if let Some(held) = &mut self.held {
            return held.starting(command);
        }
        self.end_line();
        if self.silence.is_none() && (self.uses_stdout || env::var("GITHUB_ACTIONS").is_some()) {
            let silence = Silence::new();
            self.write(silence.start.as_bytes());
            self.silence = Some(silence);
        }
        let heading = |page: &mut crate::ui::Page| page.heading(format_args!("$ {command}"));
        if self.uses_stdout {
            let _ = self.ui.text(heading);
        } else {
            self.ui.aside(heading);
        }
    }

    fn output(&mut self, bytes: &[u8]) {
        if let Some(held) = &mut self.held {
            return held.output(bytes);
        }
        self.write(bytes);
        self.mid_line = !bytes.ends_with(b"\n");
    }

    fn stage(&mut self, what: &str) {
        self.end_line();
        let spinner = self.spinner.get_or_insert_with(|| {
            ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)
        });
        spinner.set_message(format!("replaying: {what}"));
        spinner.enable_steady_tick(Duration::from_millis(100));
    }

    fn stage_ended(&mut self) {
        self.spinner = None;
    }
}

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        self.end_line();
        self.silence.iter().for_each(|silence| self.write(silence.end.as_bytes()));
    }
}
