//! All output. Data goes to stdout and the rest to stderr; colour only reaches a terminal.

pub(crate) mod map;
mod page;
mod spell;

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

pub(crate) use self::page::{Page, Render, Tag};
use crate::base::error::{ErrorKind, hint_of};
use crate::base::project::shorten_paths;
use crate::base::{json, text};

/// The output formats that every reporting command offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    #[value(aliases = ["md", "markdown"])]
    Text,
    Json,
}

#[derive(Debug)]
pub(crate) struct Ui {
    format: Format,
    /// What an error line starts with. Each command group keeps the one that scripts know.
    error_label: String,
    root: Option<Utf8PathBuf>,
}

impl Ui {
    pub(crate) fn new() -> Self {
        Self { format: Format::Text, error_label: "[ERROR]".into(), root: None }
    }

    /// Call this first, so that errors have the format too.
    pub(crate) fn use_format(&mut self, format: Format) {
        self.format = format;
    }

    pub(crate) fn label_errors(&mut self, label: impl Into<String>) {
        self.error_label = label.into();
    }

    /// Paths in errors are shown relative to `root` from now on.
    pub(crate) fn shorten_paths(&mut self, root: &Utf8Path) {
        self.root = Some(root.to_owned());
    }

    pub(crate) fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// Prints a result, as text or JSON.
    pub(crate) fn show(&self, result: &(impl Render + Serialize)) -> Result<()> {
        self.show_as(result, |page| result.render(page))
    }

    /// Prints `result` as JSON, or else what `render` writes.
    pub(crate) fn show_as(
        &self,
        result: json::Data<'_>,
        render: impl FnOnce(&mut Page),
    ) -> Result<()> {
        match self.format {
            Format::Json => self.json(result),
            Format::Text => self.text(render),
        }
    }

    /// Prints JSON, whatever the format.
    pub(crate) fn json(&self, result: json::Data<'_>) -> Result<()> {
        self.raw((json::pretty(result)? + "\n").as_bytes())
    }

    /// Prints text, whatever the format.
    pub(crate) fn text(&self, render: impl FnOnce(&mut Page)) -> Result<()> {
        let mut page = Page::default();
        render(&mut page);
        self.page(&page)
    }

    #[expect(clippy::unused_self, reason = "output needs the Ui")]
    fn page(&self, page: &Page) -> Result<()> {
        write_data(anstream::stdout().lock(), page.text.as_bytes())
    }

    /// Prints bytes for a program to read, unchanged.
    #[expect(clippy::unused_self, reason = "output needs the Ui")]
    pub(crate) fn raw(&self, bytes: &[u8]) -> Result<()> {
        write_data(io::stdout().lock(), bytes)
    }

    /// Says something beside the data, on stderr.
    #[expect(clippy::unused_self, reason = "output needs the Ui")]
    pub(crate) fn aside(&self, render: impl FnOnce(&mut Page)) {
        let mut page = Page::default();
        render(&mut page);
        let _ = anstream::stderr().write_all(page.text.as_bytes());
    }

    pub(crate) fn warn(&self, message: impl std::fmt::Display) {
        self.aside(|page| page.tagged(Tag::Warn, message));
    }

    /// Passes a child's output on, to stderr.
    #[expect(clippy::unused_self, reason = "output needs the Ui")]
    pub(crate) fn relay(&self, bytes: &[u8]) {
        let _ = io::stderr().write_all(bytes);
    }

    /// The width of the terminal that stdout goes to; `None` for a pipe or file.
    #[expect(clippy::unused_self, reason = "output needs the Ui")]
    pub(crate) fn terminal_width(&self) -> Option<usize> {
        let size = || terminal_size::terminal_size_of(io::stdout());
        io::stdout().is_terminal().then(|| size().map_or(80, |(width, _)| width.0.into()))
    }

    /// The error's message with relative paths.
    pub(crate) fn message_of(&self, error: &anyhow::Error) -> String {
        let message = format!("{error:#}");
        self.root.as_ref().map_or_else(|| message.clone(), |root| shorten_paths(&message, root))
    }

    /// Reports the error that ends the command.
    pub(crate) fn error(&self, error: &anyhow::Error) {
        #[derive(Serialize)]
        struct Failure<'a> {
            ok: bool,
            error: Detail<'a>,
        }
        #[derive(Serialize)]
        struct Detail<'a> {
            kind: ErrorKind,
            message: &'a str,
            hint: Option<&'a str>,
        }

        let (message, hint) = (&self.message_of(error), hint_of(error));
        let detail = Detail { kind: ErrorKind::of(error), message, hint };
        if self.is_json() && self.json(&Failure { ok: false, error: detail }).is_ok() {
            return;
        }
        self.aside(|page| {
            let (label, style) = (&self.error_label, Tag::Error.style());
            page.text = format!("{style}{label}{style:#} ");
            page.block(&text::printable(message).replace('\n', "\n  "));
            if let Some(hint) = hint {
                page.line(format_args!("hint: {hint}"));
            }
        });
    }
}

/// Asks a yes-or-no question. Without a terminal the answer is no.
pub(crate) fn confirm(question: &str) -> bool {
    let answer = ask(&format!("{question} [y/N]"));
    answer.is_some_and(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str()))
}

/// The line that a person types. `None` without a terminal, or once its input has ended.
pub(crate) fn ask(question: &str) -> Option<String> {
    let mut answer = String::new();
    let is_answered = io::stdin().is_terminal()
        && io::stderr().is_terminal()
        && write!(io::stderr(), "{question} ").is_ok()
        && io::stdin().read_line(&mut answer).is_ok_and(|bytes| bytes > 0);
    is_answered.then(|| answer.trim().to_owned())
}

/// How agent-loop is typed here. A launcher says so where it is not on the `PATH`.
pub(crate) fn program() -> String {
    let typed = crate::base::env::var("AGENT_LOOP_PROGRAM");
    typed.map_or_else(|| "agent-loop".into(), |typed| crate::base::text::shell_word(&typed).into())
}

/// A reader that has had enough, like `head`, is no error, and changes no exit code.
fn write_data(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}
