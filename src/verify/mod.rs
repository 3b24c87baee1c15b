//! Checking that the workflow state is consistent. Nothing here writes.

mod briefings;
mod pages;
mod tasks;

use std::fmt::Display;

use anyhow::Result;
use camino::Utf8Path;

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::store;
use crate::board::Board;
use crate::learn;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options<'a> {
    /// Missing task files and a missing sessions folder fail.
    pub(crate) strict: bool,
    /// Only this task's own state can fail, beside the board and the learning root.
    pub(crate) task: Option<&'a str>,
}

const TASKS: &str = "tasks";
const BOARD: &str = "board";
const SESSIONS: &str = "sessions";
pub(crate) const RECALL: &str = "recall";
const WORK_BRIEF: &str = "work brief";
const RECEIPTS: &str = "receipts";
const LEARNING_ROOT: &str = "learning root";
/// In the order in which they are shown.
const RULES: [&str; 7] = [TASKS, BOARD, SESSIONS, RECALL, WORK_BRIEF, RECEIPTS, LEARNING_ROOT];

/// Every check. A file that cannot be read is a failing line, and hides nothing else.
pub(crate) fn verify(project: &Project, options: Options<'_>) -> Vec<Diagnostic> {
    let mut log = Log { project, lines: Vec::new() };
    log.guard(BOARD, |log| check_board(log, |board| Ok(board.verify()?.violations)));
    check_learning_root(&mut log);
    let known = log.guard(TASKS, |log| pages::check(log, options)).unwrap_or_default();
    log.guard(SESSIONS, |log| tasks::check_all(log, options, &known));
    log.guard(RECALL, |log| {
        briefings::check_hashes(log, options.task.map(TaskId::for_label).as_ref())
    });
    log.lines.order_by_key(|line| RULES.iter().position(|rule| *rule == line.rule));
    log.lines
}

/// The board's settings and the learning root, which count for every task.
pub(crate) fn project_wide(project: &Project) -> Vec<Diagnostic> {
    let mut log = Log { project, lines: Vec::new() };
    log.guard(BOARD, |log| check_board(log, Board::shared_faults));
    check_learning_root(&mut log);
    log.lines
}

/// The faults in the files that one task uses, less those that another gate reports.
///
/// `rules` are the ids of its guidance, and `project_wide` is the result of that function.
pub(crate) fn faults_of(
    project: &Project,
    task: &TaskId,
    rules: &[String],
    project_wide: &[Diagnostic],
) -> Vec<Diagnostic> {
    let mut log = Log { project, lines: Vec::new() };
    log.guard(TASKS, |log| pages::check_one(log, task));
    log.guard(RECALL, |log| briefings::check_hashes(log, Some(task)));

    let ids: Vec<_> = rules.iter().map(String::as_str).chain([task.as_str()]).collect();
    let is_used = |fault: &&Diagnostic| {
        let file = fault.path.as_deref().map(Utf8Path::new);
        let names = [fault.subject.as_deref(), file.and_then(Utf8Path::file_stem)];
        let text = || store::read_text(&project.root.join(file?)).ok()?;
        // A fault in no single file, as in the board's settings, is every task's.
        names == [None, None]
            || names.iter().flatten().any(|name| ids.iter().any(|id| id.eq_ignore_ascii_case(name)))
            || (fault.rule == LEARNING_ROOT
                && text().is_some_and(|t| t.contains(&format!("\"{task}\""))))
    };
    // A board that cannot be opened is among the project-wide faults.
    let mut cards = Log { project, lines: Vec::new() };
    let _ = check_board(&mut cards, |board| board.faults_around(task));
    let shared = project_wide.iter().chain(&cards.lines);
    log.lines.extend(shared.filter(|line| line.fails()).filter(is_used).cloned());
    log.lines.retain(Diagnostic::fails);
    log.lines
}

struct Log<'a> {
    project: &'a Project,
    lines: Vec<Diagnostic>,
}

impl Log<'_> {
    fn add(&mut self, status: Severity, check: &str, message: impl Display) {
        self.lines.push(Diagnostic::new(status, check, message));
    }

    fn error(&mut self, check: &str, error: &anyhow::Error) {
        self.add(Severity::Fail, check, self.project.describe(error));
    }

    /// Runs `step`, whose error becomes a failing line.
    fn guard<T>(&mut self, check: &str, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        step(self).map_err(|error| self.error(check, &error)).ok()
    }

    /// Says `message` unless the check has failed.
    fn conclude(&mut self, check: &str, message: impl Display) {
        if !self.lines.iter().any(|line| line.rule == check && line.fails()) {
            self.add(Severity::Ok, check, message);
        }
    }

    fn absent(&mut self, check: &str, strict: bool, what: &str) {
        if strict {
            self.add(Severity::Fail, check, format_args!("{what}; run `{}`", Step::Scaffold));
        } else {
            self.add(Severity::Skip, check, what);
        }
    }
}

fn check_board<'a>(
    log: &mut Log<'a>,
    faults: impl Fn(&Board<'a>) -> Result<Vec<Diagnostic>>,
) -> Result<()> {
    let Some(board) = Board::find(log.project)? else {
        log.add(Severity::Skip, BOARD, "there is no board");
        return Ok(());
    };
    for violation in faults(&board)? {
        let message = format!("{}: {}", violation.rule, violation.message);
        log.lines.push(Diagnostic {
            rule: BOARD.into(),
            message,
            details: Vec::new(),
            ..violation
        });
    }
    log.conclude(BOARD, "the cards follow the board's rules");
    Ok(())
}

fn check_learning_root(log: &mut Log<'_>) {
    let root = &log.project.layout.learning;
    if !root.is_dir() {
        return log.add(Severity::Skip, LEARNING_ROOT, "there is none");
    }
    let learn::Validation { faults, warnings, .. } = learn::validate(log.project);
    log.lines.extend(
        faults
            .into_iter()
            .chain(warnings)
            .map(|it| Diagnostic { rule: LEARNING_ROOT.into(), ..it }),
    );
    log.conclude(LEARNING_ROOT, format_args!("{} is valid", log.project.relative(root)));
}
