//! The text form of a result.

use std::fmt::Display;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::text;

/// A result's text form. Its JSON form is its `Serialize`.
pub(crate) trait Render {
    fn render(&self, page: &mut Page);
}

impl Render for Diagnostic {
    fn render(&self, page: &mut Page) {
        page.tagged(self.severity.into(), format_args!("{}: {self}", self.rule));
        self.details.iter().for_each(|detail| page.line(format_args!("  {detail}")));
    }
}

/// Lines for a terminal or a pipe. Whatever goes in, no escape sequence comes out.
#[derive(Debug, Default)]
pub(crate) struct Page {
    pub(super) text: String,
}

impl Page {
    /// Exactly one line: a break in a title or note cannot forge another.
    pub(crate) fn line(&mut self, line: impl Display) {
        self.text.push_str(&text::one_line(&line.to_string()));
        self.text.push('\n');
    }

    /// `[OK] line`, tinted on a terminal.
    pub(crate) fn tagged(&mut self, tag: Tag, line: impl Display) {
        let (label, style) = (tag.label(), tag.style());
        self.text.extend([format!("{style}[{label}]{style:#} ")]);
        self.line(line);
    }

    /// One line, bold on a terminal.
    pub(crate) fn heading(&mut self, line: impl Display) {
        let (line, style) = (line.to_string(), anstyle::Style::new().bold());
        self.text.extend([format!("{style}{}{style:#}\n", text::one_line(&line))]);
    }

    /// One line of pieces, each tinted on a terminal.
    pub(crate) fn styled(&mut self, pieces: &[(anstyle::Style, &str)]) {
        for (style, piece) in pieces {
            self.text.extend([format!("{style}{}{style:#}", text::one_line(piece))]);
        }
        self.text.push('\n');
    }

    /// Text that is meant to have several lines, such as a document or source code.
    pub(crate) fn block(&mut self, block: &str) {
        self.text.push_str(&text::printable(block));
        if !block.is_empty() && !block.ends_with('\n') {
            self.text.push('\n');
        }
    }

    /// The text without its tints.
    pub(crate) fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.text).to_string()
    }

    pub(crate) fn blank(&mut self) {
        self.text.push('\n');
    }
}

/// The bracketed word that starts a line. Scripts match on these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Ok,
    Info,
    Note,
    Skip,
    Warn,
    Fail,
    Error,
    Create,
    DryRun,
    ActionRequired,
    /// Any other word, such as `WARNING` on the board. Tinted like a warning.
    Other(&'static str),
}

impl From<Severity> for Tag {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Ok => Self::Ok,
            Severity::Skip => Self::Skip,
            Severity::Info => Self::Info,
            Severity::Warn => Self::Warn,
            Severity::Fail => Self::Fail,
        }
    }
}

impl Tag {
    fn label(self) -> &'static str {
        match self {
            Self::Ok => "OK",
            Self::Info => "INFO",
            Self::Note => "NOTE",
            Self::Skip => "SKIP",
            Self::Warn => "WARN",
            Self::Fail => "FAIL",
            Self::Error => "ERROR",
            Self::Create => "CREATE",
            Self::DryRun => "DRY-RUN",
            Self::ActionRequired => "ACTION REQUIRED",
            Self::Other(label) => label,
        }
    }

    pub(super) fn style(self) -> anstyle::Style {
        use anstyle::AnsiColor::{Cyan, Green, Red, Yellow};
        match self {
            Self::Ok | Self::Create => Green.on_default(),
            Self::Info | Self::Note | Self::DryRun => Cyan.on_default(),
            Self::Skip => anstyle::Style::new().dimmed(),
            Self::Warn | Self::ActionRequired | Self::Other(_) => Yellow.on_default(),
            Self::Fail | Self::Error => Red.on_default().bold(),
        }
    }
}
