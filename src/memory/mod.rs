//! `MEMORY.md`: the rules that it holds, and the archived lessons that still need a home.

use anyhow::Result;
use camino::Utf8Path;
use serde::Serialize;

use crate::error::refuse;
use crate::store;

const RULE_HEADER: [&str; 3] = ["Subject", "Durable rule", "Canonical home"];
const ARCHIVE_HEADER: [&str; 6] =
    ["Archived on", "Task", "Summary", "Archive reason", "Durable lesson candidate", "Promoted to"];

#[derive(Debug, Serialize)]
pub(crate) struct Review {
    pub(crate) rules: usize,
    pub(crate) archived: usize,
    pub(crate) pending: Vec<Lesson>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Lesson {
    pub(crate) task: String,
    pub(crate) lesson: String,
    pub(crate) promoted_to: String,
}

pub(crate) fn review(path: &Utf8Path) -> Result<Review> {
    let Some(text) = store::read_text(path)?.filter(|text| !text.trim().is_empty()) else {
        refuse!("{path} is missing or blank"; "write the project's memory there, or name another file with --file");
    };
    let lines: Vec<_> = text.lines().map(cells).collect();
    let archive = tables(&lines, &ARCHIVE_HEADER).next().unwrap_or_default();
    let pending = archive.iter().filter_map(|row| {
        let [_, task, _, _, lesson, home] = row else { return None };
        let waits =
            ["pending review", "this file"].iter().any(|mark| home.eq_ignore_ascii_case(mark));
        waits.then(|| Lesson {
            task: task.clone(),
            lesson: lesson.clone(),
            promoted_to: home.clone(),
        })
    });
    Ok(Review {
        rules: tables(&lines, &RULE_HEADER).map(|rows| rows.len()).sum(),
        archived: archive.len(),
        pending: pending.collect(),
    })
}

/// The rows of each table that has `header`.
fn tables<'a>(
    lines: &'a [Vec<String>],
    header: &'a [&str],
) -> impl Iterator<Item = Vec<&'a [String]>> {
    let starts = lines.iter().enumerate().filter(move |(_, line)| *line == header);
    starts.map(move |(at, _)| {
        let rows = lines.iter().skip(at + 2).take_while(|row| row.len() == header.len());
        rows.map(Vec::as_slice).collect()
    })
}

/// None for a line that is no table row. `\|` is a pipe inside a cell.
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
