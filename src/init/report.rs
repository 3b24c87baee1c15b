//! What an `init` command found or did, line by line.

use std::fmt::Display;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Report {
    /// No line fails.
    pub(crate) ok: bool,
    pub(crate) lines: Vec<Line>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    pub(crate) status: Level,
    /// A file, an asset or a topic.
    pub(crate) subject: String,
    pub(crate) detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    Ok,
    Info,
    Warn,
    Fail,
    Skip,
    Create,
    Update,
    Remove,
    DryRun,
    /// A step that only the user can take.
    Important,
}

impl Default for Report {
    fn default() -> Self {
        Self { ok: true, lines: Vec::new() }
    }
}

impl Report {
    pub(crate) fn add(&mut self, status: Level, subject: impl Display, detail: impl Display) {
        self.ok &= status != Level::Fail;
        self.lines.push(Line { status, subject: subject.to_string(), detail: detail.to_string() });
    }

    /// Rewords each change as one that was not made.
    pub(super) fn mark_as_dry_run(&mut self) {
        for line in &mut self.lines {
            let verb = match line.status {
                Level::Create => "create",
                Level::Update => "update",
                Level::Remove => "remove",
                _ => continue,
            };
            line.status = Level::DryRun;
            line.detail = format!("would {verb} ({})", line.detail);
        }
        self.add(Level::Ok, "dry run", "nothing was written");
    }
}
