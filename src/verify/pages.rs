//! The task files in `tasks/`.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use super::{Log, Options, TASKS};
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::store;
use crate::base::text::{count, has_conflict_markers};

/// Gives the names of the tasks that have a good file.
pub(super) fn check(log: &mut Log<'_>, options: Options<'_>) -> Result<BTreeSet<String>> {
    let folder = &log.project.layout.tasks;
    let mut known = BTreeSet::new();
    if !folder.is_dir() {
        log.absent(
            TASKS,
            options.strict,
            &format!("there is no {}/", log.project.relative(folder)),
        );
        return Ok(known);
    }
    let files = store::files_in(folder, "md")?;
    if files.is_empty() {
        log.add(Severity::Skip, TASKS, "there is no task file yet");
        return Ok(known);
    }
    let stems = files.iter().filter_map(|file| Some((file, file.file_stem()?)));
    for (file, stem) in stems.filter(|(_, stem)| options.task.is_none_or(|task| task == *stem)) {
        if log.guard(TASKS, |log| check_file(log, file)) == Some(true) {
            known.insert(stem.to_owned());
        }
    }
    log.conclude(TASKS, format_args!("{} with a heading", count(known.len(), "task file")));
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
    let fault = if has_conflict_markers(&text) {
        "has merge conflict markers; resolve the conflict"
    } else if text.lines().any(is_heading) {
        return Ok(true);
    } else {
        "has no heading; start it with `# ID: title`"
    };
    log.add(Severity::Fail, TASKS, format_args!("{} {fault}", log.project.relative(file)));
    Ok(false)
}
