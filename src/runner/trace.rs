//! What happened in a run, for people to read. Nothing that the run does depends on it being written.

use std::cell::Cell;
use std::fmt;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::backend::Usage;
use super::budget::Amount;
use super::journal::Lines;
use crate::base::clock::Time;
use crate::base::store;

/// A place in a run, such as `workflow direct`, `step work`, `turn 3`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Span(pub(crate) Vec<String>);

impl Span {
    pub(super) fn child(&self, name: impl fmt::Display) -> Self {
        Self(self.0.iter().cloned().chain([name.to_string()]).collect())
    }

    /// The journal's name for the result called `label` here.
    pub(super) fn key(&self, label: &str) -> String {
        format!("{}: {label}", self.0.join(" / "))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) seq: usize,
    pub(crate) at: Time,
    pub(crate) span: Span,
    #[serde(flatten)]
    pub(crate) event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    /// `text` is what the model has been told since its last reply, tool results aside.
    Prompt {
        role: String,
        model: String,
        text: String,
    },
    Reply {
        text: String,
        usage: Usage,
        ms: u64,
    },
    Retry {
        cause: String,
        wait_ms: u64,
    },
    ToolCall {
        tool: String,
        arguments: String,
    },
    ToolResult {
        tool: String,
        subject: String,
        outcome: CallStatus,
        text: String,
        ms: u64,
    },
    Check {
        command: String,
        passed: bool,
        text: String,
        ms: u64,
    },
    Gates {
        passed: bool,
        text: String,
        ms: u64,
    },
    Artifact {
        label: String,
        text: String,
    },
    Handoff {
        text: String,
    },
    Question {
        text: String,
    },
    Answer {
        by: String,
        text: String,
    },
    /// Uncommitted work was copied to this folder.
    Saved {
        folder: String,
    },
    Note {
        text: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CallStatus {
    Ok,
    Failed,
    /// The permission chain did not let it run.
    Denied,
}

impl Event {
    pub(crate) fn cost(&self) -> Amount {
        match *self {
            Self::Reply { usage, ms, .. } => Amount { tokens: usage.total(), ms, turns: 1 },
            Self::ToolResult { ms, .. } | Self::Check { ms, .. } | Self::Gates { ms, .. } => {
                Amount { ms, ..Amount::default() }
            }
            _ => Amount::default(),
        }
    }
}

/// The default one stores nothing.
#[derive(Default)]
pub(super) struct Trace {
    file: Option<Lines>,
    rows: Cell<usize>,
}

impl Trace {
    pub(super) fn open(path: &Utf8Path) -> Self {
        let opened = |(file, text): (Lines, String)| Self {
            file: Some(file),
            rows: text.lines().count().into(),
        };
        Lines::open(path).map(opened).unwrap_or_default()
    }

    pub(super) fn add(&self, at: Time, span: &Span, event: Event) -> Row {
        self.rows.set(self.rows.get() + 1);
        let row = Row { seq: self.rows.get(), at, span: span.clone(), event };
        let _ = self.file.as_ref().map(|file| file.append(&row));
        row
    }
}

/// A line that is still being written, or is of a later release, is left out.
pub(super) fn read(path: &Utf8Path) -> Result<Vec<Row>> {
    let text = store::read_text(path)?.unwrap_or_default();
    Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
}
