//! A run's trace as a tree that grows row by row, live and in `workflow log` alike.

use std::collections::HashMap;
use std::time::Duration;

use anstyle::AnsiColor::{Cyan, Green, Magenta, Red, Yellow};
use anstyle::Style;

use crate::base::text;
use crate::runner::{Amount, CallStatus, Event, Row, Span};
use crate::ui::Page;

const BRIEF_BYTES: usize = 100;
const DIM: Style = Style::new().dimmed();

pub(super) struct Tree {
    verbose: bool,
    /// The branch that the last line was on.
    open: Vec<String>,
    totals: HashMap<Vec<String>, Amount>,
}

/// What one event shows.
struct Line<'a> {
    style: Style,
    word: &'a str,
    text: String,
    aside: String,
    /// Only shown when verbose.
    body: &'a str,
}

impl Tree {
    pub(super) fn live(verbose: bool) -> Self {
        Self { verbose, open: Vec::new(), totals: HashMap::new() }
    }

    /// Each branch will show what all of `rows` spent in it.
    pub(super) fn with_totals(verbose: bool, rows: &[Row]) -> Self {
        let mut tree = Self::live(verbose);
        for row in rows {
            let mut branch = branch_of(&row.span).to_vec();
            while !branch.is_empty() {
                tree.totals.entry(branch.clone()).or_default().add(row.event.cost());
                branch.pop();
            }
        }
        tree
    }

    pub(super) fn add(&mut self, page: &mut Page, row: &Row) {
        let branch = branch_of(&row.span);
        let shared = self.open.iter().zip(branch).take_while(|(open, new)| open == new).count();
        self.open.truncate(shared);
        for name in branch.iter().skip(shared) {
            let indent = "│ ".repeat(self.open.len());
            self.open.push(name.clone());
            let style = if name.starts_with("turn") { Style::new() } else { Style::new().bold() };
            let total = self.totals.get(&self.open).map(|total| format!("  {total}"));
            page.styled(&[(DIM, &indent), (style, name), (DIM, &total.unwrap_or_default())]);
        }
        let Some(line) = line_of(&row.event, self.verbose) else { return };
        let indent = "│ ".repeat(branch.len());
        let is_note = matches!(row.event, Event::Note { .. } | Event::Saved { .. });
        let spaced =
            |gap: &str, part: String| if part.is_empty() { part } else { format!("{gap}{part}") };
        let (text, aside) = (
            spaced(
                " ",
                if is_note { text::one_line(&line.text).into() } else { brief(&line.text) },
            ),
            spaced("  ", line.aside),
        );
        page.styled(&[
            (DIM, &indent),
            (line.style, line.word),
            (Style::new(), &text),
            (DIM, &aside),
        ]);
        if self.verbose && line.body.trim() != text.trim() {
            line.body
                .lines()
                .for_each(|body| page.styled(&[(DIM, &format!("{indent}    {body}"))]));
        }
    }
}

/// A call is a leaf of its turn, not a branch.
fn branch_of(span: &Span) -> &[String] {
    match span.0.split_last() {
        Some((last, branch)) if last.starts_with("call ") => branch,
        _ => &span.0,
    }
}

fn brief(text: &str) -> String {
    let line = text::one_line(text.trim());
    let shown = text::cut(&line, BRIEF_BYTES);
    if shown.len() < line.len() { format!("{shown}…") } else { shown.into() }
}

fn line_of(event: &Event, verbose: bool) -> Option<Line<'_>> {
    let line = |colour: anstyle::AnsiColor, word, text: &str, body| Line {
        style: colour.on_default(),
        word,
        text: text.into(),
        aside: String::new(),
        body,
    };
    let timed = |line| Line { aside: event.cost().to_string(), ..line };
    let tint = |passed: bool| if passed { Green } else { Red };
    Some(match event {
        Event::Prompt { role, model, text } if verbose => {
            line(Cyan, "prompt", &format!("{role} {model}"), text)
        }
        Event::ToolCall { tool, arguments } if verbose => line(Cyan, "call", tool, arguments),
        Event::Prompt { .. } | Event::ToolCall { .. } => return None,
        Event::Reply { text, .. } => timed(line(Cyan, "reply", text, text)),
        Event::Retry { cause, wait_ms } => Line {
            aside: format!("in {:.1} s", Duration::from_millis(*wait_ms).as_secs_f64()),
            ..line(Yellow, "retry", cause, cause)
        },
        Event::ToolResult { tool, subject, outcome: CallStatus::Ok, text, .. } => {
            timed(line(Green, tool, subject, text))
        }
        Event::ToolResult { tool, subject, text, .. } => {
            let why = text.lines().next().unwrap_or_default();
            timed(line(
                Red,
                tool,
                &format!("{} → {why}", text::cut(subject, BRIEF_BYTES / 2)),
                text,
            ))
        }
        Event::Check { command, passed, text, .. } => timed(line(
            tint(*passed),
            if *passed { "check ok" } else { "check failed" },
            command,
            text,
        )),
        Event::Gates { passed, text, .. } => timed(line(
            tint(*passed),
            if *passed { "gates pass" } else { "gates fail" },
            text,
            text,
        )),
        Event::Artifact { label, text } => line(Magenta, "recorded", label, text),
        Event::Handoff { text } => line(Magenta, "handoff", text, text),
        Event::Question { text } => line(Yellow, "question", text, text),
        Event::Answer { by, text } => line(Yellow, "answer", &format!("{by}: {text}"), text),
        Event::Saved { folder } => line(Magenta, "saved uncommitted work in", folder, folder),
        Event::Note { text } => line(Magenta, "note", text, text),
    })
}
