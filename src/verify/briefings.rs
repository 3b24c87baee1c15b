//! The compiled briefings: are they there, and as they were compiled?

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Log, RECALL};
use crate::base::diagnostic::Severity;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::store;
use crate::base::text::count;
use crate::recall::{self, Compiled};

/// The task's own folder, or `current/` if that holds its briefing.
pub(super) fn find(project: &Project, task: &TaskId) -> Option<Utf8PathBuf> {
    let (own, current) =
        (recall::folder_of(project, task.as_str()), project.layout.recall.join("current"));
    let is_its = |compiled: Compiled| TaskId::for_label(&compiled.meta.task_id) == *task;
    if own.join("meta.json").exists() {
        return Some(own);
    }
    Compiled::read(&current).ok().flatten().is_some_and(is_its).then_some(current)
}

pub(super) fn check_hashes(log: &mut Log<'_>, only: Option<&TaskId>) -> Result<()> {
    let folders = match only {
        Some(task) => Vec::from_iter(find(log.project, task)),
        None => store::folders_in(&log.project.layout.recall)?,
    };
    let checked = folders
        .iter()
        .filter(|folder| log.guard(RECALL, |log| check_folder(log, folder)) != Some(false));
    match checked.count() {
        0 if !log.lines.iter().any(|line| line.rule == RECALL) => {
            log.add(Severity::Skip, RECALL, "no briefing is compiled");
        }
        checked => {
            log.conclude(RECALL, format_args!("{} as compiled", count(checked, "briefing")));
        }
    }
    Ok(())
}

/// Says whether the folder holds a briefing.
fn check_folder(log: &mut Log<'_>, folder: &Utf8Path) -> Result<bool> {
    let Some(compiled) = Compiled::read(folder)? else { return Ok(false) };
    let (shown, task) = (log.project.relative(folder), &compiled.meta.task_id);
    if folder.file_name() != Some(task) {
        log.add(Severity::Info, RECALL, format_args!("{shown} holds the briefing of {task}"));
    }
    if compiled.meta.blocked {
        let reason = compiled.meta.block_reason.as_deref().unwrap_or_default();
        log.add(Severity::Fail, RECALL, format_args!("{shown} is blocked: {reason}"));
    }
    for drift in compiled.drift() {
        log.add(
            Severity::Fail,
            RECALL,
            format_args!("{shown}: {drift}; compile the briefing again"),
        );
    }
    Ok(true)
}
