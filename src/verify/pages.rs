//! The task files in `tasks/`.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use super::{Check, Level, Log, Options};
use crate::base::ids::TaskId;
use crate::base::store;
use crate::base::text::count;

/// Gives the names of the tasks that have a good file.
pub(super) fn check(log: &mut Log<'_>, options: Options<'_>) -> Result<BTreeSet<String>> {
    let folder = &log.project.layout.tasks;
    let mut known = BTreeSet::new();
    if !folder.is_dir() {
        log.absent(
            Check::Tasks,
            options.strict,
            &format!("there is no {}/", log.project.relative(folder)),
        );
        return Ok(known);
    }
    let files = store::files_in(folder, "md")?;
    if files.is_empty() {
        log.add(Level::Skip, Check::Tasks, "there is no task file yet");
        return Ok(known);
    }
    let stems = files.iter().filter_map(|file| Some((file, file.file_stem()?)));
    for (file, stem) in stems.filter(|(_, stem)| options.task.is_none_or(|task| task == *stem)) {
        if log.guard(Check::Tasks, |log| check_file(log, file)) == Some(true) {
            known.insert(stem.to_owned());
        }
    }
    log.conclude(Check::Tasks, format_args!("{} with a heading", count(known.len(), "task file")));
    Ok(known)
}

pub(super) fn check_one(log: &mut Log<'_>, task: &TaskId) -> Result<bool> {
    check_file(log, &log.project.layout.tasks.join(format!("{task}.md")))
}

fn check_file(log: &mut Log<'_>, file: &Utf8Path) -> Result<bool> {
    let Some(text) = store::read_text(file)? else { return Ok(false) };
    let is_heading = |line: &str| {
        line.strip_prefix('#')
            .is_some_and(|rest| rest.starts_with(char::is_whitespace) && !rest.trim().is_empty())
    };
    let has_heading = text.lines().any(is_heading);
    if !has_heading {
        let file = log.project.relative(file);
        log.add(
            Level::Fail,
            Check::Tasks,
            format_args!("{file} has no heading; start it with `# ID: title`"),
        );
    }
    Ok(has_heading)
}
