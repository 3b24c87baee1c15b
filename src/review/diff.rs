//! The task's changes as text.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::Subject;
use crate::base::git::Change;
use crate::base::project::Project;
use crate::base::{markdown, text};
use crate::task::Work;

const FILE_BYTES: usize = 20_000;
const TOTAL_BYTES: usize = 200_000;
/// After this, `similar` settles for a diff that is right but not the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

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
        let body = match (page.len() < TOTAL_BYTES).then(|| texts(project, subject.git, change)) {
            None => "Left out: the diff is too long.\n".into(),
            Some(None) => "Not text, too large, or its old content is not at hand.\n".into(),
            Some(Some([before, after])) => {
                let unified = compare(&before, &after).unified_diff().to_string();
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
    let git = subject.git;
    subject.work.into_iter().flat_map(|work| &work.changes).map(move |change| {
        let [before, after] = texts(project, git, change).unwrap_or_default();
        let diff = compare(&before, &after);
        let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
        (change.path.as_str(), changed.map(|line| line.to_string()).collect())
    })
}

fn compare<'a>(before: &'a str, after: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(PATIENCE).diff_lines(before, after)
}

/// The file before and after, empty where it did not exist.
fn texts(
    project: &Project,
    git: Option<&crate::base::git::Git>,
    change: &Change,
) -> Option<[String; 2]> {
    let [before, after] = Work::contents(project, git, change);
    let decode = |bytes: Option<Vec<u8>>, exists: bool| match bytes {
        Some(bytes) => Some(text::decode(&bytes)).filter(|text| !text.contains('\0')),
        None => (!exists).then(String::new),
    };
    Some([decode(before, change.before.is_some())?, decode(after, change.after.is_some())?])
}
