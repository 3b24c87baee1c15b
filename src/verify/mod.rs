//! Checking that the workflow state is consistent. Nothing here writes.

mod briefings;
mod pages;
mod tasks;

use std::fmt::Display;

use anyhow::Result;
use serde::Serialize;

use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::project::Project;
use crate::board::{Board, Severity};
use crate::learn;
use crate::task::Task;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    /// Missing task files and a missing sessions folder fail.
    pub(crate) strict: bool,
    /// Only this task's own state can fail, beside the board and the learning root.
    pub(crate) task: Option<&'a str>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Line {
    pub(crate) status: Level,
    pub(crate) check: Check,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    Ok,
    Skip,
    Info,
    Warn,
    Fail,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Check {
    Tasks,
    Board,
    Sessions,
    Recall,
    #[serde(rename = "work brief")]
    WorkBrief,
    Receipts,
    #[serde(rename = "learning root")]
    LearningRoot,
}
display_as_json_name!(Check);

impl Line {
    pub(crate) fn fails(&self) -> bool {
        self.status == Level::Fail
    }

    /// Compiling the briefing again mends it.
    pub(crate) fn is_about_briefing(&self) -> bool {
        self.check == Check::Recall
    }

    pub(crate) fn is_about_learning(&self) -> bool {
        self.check == Check::LearningRoot
    }
}

/// Every check. A file that cannot be read is a failing line, and hides nothing else.
pub(crate) fn verify(project: &Project, options: Options<'_>) -> Vec<Line> {
    let mut log = Log { project, lines: project_wide(project) };
    let known = log.guard(Check::Tasks, |log| pages::check(log, options)).unwrap_or_default();
    log.guard(Check::Sessions, |log| tasks::check_all(log, options, &known));
    log.guard(Check::Recall, |log| {
        briefings::check_hashes(log, options.task.map(TaskId::for_label).as_ref())
    });
    log.lines.sort_by_key(|line| line.check);
    log.lines
}

/// The board and the learning root, which count for every task.
pub(crate) fn project_wide(project: &Project) -> Vec<Line> {
    let mut log = Log { project, lines: Vec::new() };
    log.guard(Check::Board, check_board);
    check_learning_root(&mut log);
    log.lines
}

/// What `verify --task-id` finds of one task that no other gate reports, and closing does not replace.
pub(crate) fn for_closing(project: &Project, task: &Task) -> Vec<Line> {
    let mut log = Log { project, lines: Vec::new() };
    log.guard(Check::Tasks, |log| pages::check_one(log, &task.id));
    log.guard(Check::Recall, |log| briefings::check_hashes(log, Some(&task.id)));
    log.lines
}

struct Log<'a> {
    project: &'a Project,
    lines: Vec<Line>,
}

impl Log<'_> {
    fn add(&mut self, status: Level, check: Check, message: impl Display) {
        self.lines.push(Line { status, check, message: message.to_string() });
    }

    fn error(&mut self, check: Check, error: &anyhow::Error) {
        self.add(Level::Fail, check, self.project.describe(error));
    }

    /// Runs `step`, whose error becomes a failing line.
    fn guard<T>(&mut self, check: Check, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        step(self).map_err(|error| self.error(check, &error)).ok()
    }

    /// Says `message` unless the check has failed.
    fn conclude(&mut self, check: Check, message: impl Display) {
        if !self.lines.iter().any(|line| line.check == check && line.fails()) {
            self.add(Level::Ok, check, message);
        }
    }

    fn absent(&mut self, check: Check, strict: bool, what: &str) {
        if strict {
            self.add(Level::Fail, check, format_args!("{what}; run `agent-loop init scaffold`"));
        } else {
            self.add(Level::Skip, check, what);
        }
    }
}

fn check_board(log: &mut Log<'_>) -> Result<()> {
    let Some(board) = Board::find(log.project)? else {
        log.add(Level::Skip, Check::Board, "there is no board");
        return Ok(());
    };
    for violation in board.verify()?.violations {
        let level = if violation.severity == Severity::Error { Level::Fail } else { Level::Warn };
        log.add(level, Check::Board, violation);
    }
    log.conclude(Check::Board, "the cards follow the board's rules");
    Ok(())
}

fn check_learning_root(log: &mut Log<'_>) {
    let root = &log.project.layout.learning;
    if !root.is_dir() {
        return log.add(Level::Skip, Check::LearningRoot, "there is none");
    }
    let learn::Validation { faults, warnings, .. } = learn::validate(log.project);
    for (level, problems) in [(Level::Fail, faults), (Level::Warn, warnings)] {
        for problem in problems {
            log.add(level, Check::LearningRoot, problem);
        }
    }
    log.conclude(Check::LearningRoot, format_args!("{} is valid", log.project.relative(root)));
}
