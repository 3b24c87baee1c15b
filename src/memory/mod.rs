//! `MEMORY.md`: the rules that it holds, and the archived lessons that still need a home.

use anyhow::Result;
use camino::Utf8Path;
use serde::{Serialize, Serializer};

use crate::base::diagnostic::Diagnostic;
use crate::base::error::refuse;
use crate::base::{store, text};

const RULE_HEADER: &[&str] = &["Subject", "Durable rule", "Canonical home"];
const ARCHIVE_HEADER: &[&str] = &[
    "Archived on",
    "Task",
    "Summary",
    "Archive reason",
    "Durable lesson candidate",
    "Promoted to",
];
const MAX_WARNINGS: usize = 100;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Review {
    pub(crate) rules: usize,
    pub(crate) archived: usize,
    pub(crate) pending: Vec<Lesson>,
    /// The first rows and tables that could not be counted.
    #[serde(serialize_with = "as_sentences")]
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Lesson {
    pub(crate) task: String,
    pub(crate) lesson: String,
    pub(crate) promoted_to: String,
}

pub(crate) fn review(path: &Utf8Path) -> Result<Review> {
    let Some(text) = store::read_text(path)?.filter(|text| !text.trim().is_empty()) else {
        refuse!(NotFound, "{path} is missing or blank"; "write the project's memory there, or name another file with --file");
    };
    if text.contains('\0') {
        refuse!(Damaged, "{path} holds NUL bytes"; "save it as UTF-8");
    }
    let (mut review, mut table) = (Review::default(), None);
    for (row, number) in text.lines().map(cells).zip(1_usize..) {
        let shared = |header: &[&str]| {
            header.iter().filter(|name| row.iter().any(|cell| reads(cell, name))).count()
        };
        let is_header = |header: &&[&str]| {
            row.len() == header.len() && row.iter().zip(*header).all(|(it, name)| reads(it, name))
        };
        let mut headers = [RULE_HEADER, ARCHIVE_HEADER].into_iter();
        if let Some(header) = headers.clone().find(is_header) {
            table = Some(header);
        } else if row.is_empty() {
            table = None;
        } else if let Some(header) = table {
            review.add(header, &row, number);
        } else if let Some(header) = headers.find(|header| 2 * shared(header) > header.len()) {
            review.warn(number, &format!("its table needs the columns {}", header.join(", ")));
        }
    }
    Ok(review)
}

impl Review {
    fn add(&mut self, header: &[&str], row: &[String], number: usize) {
        match row {
            _ if row.iter().all(|cell| cell.chars().all(|c| "-: ".contains(c))) => {}
            _ if row.len() != header.len() => {
                let (cells, columns) = (text::count(row.len(), "cell"), header.len());
                self.warn(
                    number,
                    &format!("it has {cells} for {columns} columns; write a pipe in a cell as \\|"),
                );
            }
            [_, task, _, _, lesson, home] => {
                self.archived += 1;
                if reads(home, "pending review") || reads(home, "this file") {
                    let [task, lesson, promoted_to] = [task, lesson, home].map(String::clone);
                    self.pending.push(Lesson { task, lesson, promoted_to });
                }
            }
            _ => self.rules += 1,
        }
    }

    fn warn(&mut self, number: usize, why: &str) {
        if self.warnings.len() < MAX_WARNINGS {
            let message = format_args!("line {number} is not counted: {why}");
            self.warnings.push(Diagnostic::warn("memory_table", message).on_line(number));
        }
    }
}

fn as_sentences<S: Serializer>(warnings: &[Diagnostic], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(warnings.iter().map(|warning| &warning.message))
}

/// Whether the cell says `words`, in any case and with any emphasis.
fn reads(cell: &str, words: &str) -> bool {
    cell.trim_matches(['*', '_', '`']).eq_ignore_ascii_case(words)
}

/// The cells of a table row; none for any other line. `\|` is a pipe inside a cell.
fn cells(line: &str) -> Vec<String> {
    let Some(row) = line.trim().strip_prefix('|') else { return Vec::new() };
    let mut cells = Vec::new();
    let mut cell = String::new();
    for c in row.chars() {
        match c {
            '|' if cell.ends_with('\\') => cell.replace_range(cell.len() - 1.., "|"),
            '|' => cells.push(std::mem::take(&mut cell)),
            _ => cell.push(c),
        }
    }
    cells.extend((!cell.is_empty()).then_some(cell));
    cells.iter().map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}
