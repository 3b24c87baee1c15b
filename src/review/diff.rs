//! The task's changes as text.

use super::{Subject, Texts};
use crate::base::git::Change;
use crate::base::project::Project;
use crate::base::{diff, markdown};

const FILE_BYTES: usize = 20_000;
const TOTAL_BYTES: usize = 200_000;

/// Markdown with each changed file's unified diff, within a budget. Every file is at least named.
pub(super) fn of(project: &Project, subject: &Subject<'_>) -> String {
    let work = match subject.work {
        None if subject.task.contract.is_none() => {
            return "The task has no brief, so there is no diff.\n\n".into();
        }
        None => return "The task's changes cannot be determined.\n\n".into(),
        Some(work) if work.changes.is_empty() => return "The task has changed nothing.\n\n".into(),
        Some(work) => work,
    };
    let mut page = String::new();
    for change in &work.changes {
        let outside =
            if work.stray.binary_search(&change.path).is_ok() { ", outside the scope" } else { "" };
        page.extend([format!(
            "### {} ({}{outside})\n\n",
            markdown::code(&change.path),
            change.verb()
        )]);
        let body = match (page.len() < TOTAL_BYTES).then(|| texts(project, subject, change)) {
            None => "Left out: the diff is too long.\n".into(),
            Some(None) => "Not text, too large, or its old content is not at hand.\n".into(),
            Some(Some(texts)) => {
                let unified = diff::unified(&texts.before, &texts.after);
                markdown::fenced("diff", &super::artifacts::excerpt(&unified, FILE_BYTES))
            }
        };
        page.extend([&body, "\n"]);
    }
    page
}

/// Each changed path with the lines that were added to it or removed from it.
pub(super) fn changed_lines<'a>(
    project: &Project,
    subject: &Subject<'a>,
) -> impl Iterator<Item = (&'a str, String)> {
    let lines = |texts: Texts| {
        texts
            .lines()
            .iter()
            .filter(|line| line.is_changed())
            .flat_map(|line| [line.text.trim_end_matches('\n'), "\n"])
            .collect()
    };
    subject.work.into_iter().flat_map(|work| &work.changes).map(move |change| {
        (change.path.as_str(), texts(project, subject, change).map(lines).unwrap_or_default())
    })
}

fn texts(project: &Project, subject: &Subject<'_>, change: &Change) -> Option<Texts> {
    Texts::of(change, subject.contents(project, change))
}
