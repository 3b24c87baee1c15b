//! The files that a review prompt quotes.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use pulldown_cmark::HeadingLevel;

use super::Subject;
use crate::base::project::Project;
use crate::base::{markdown, scope, store, text};
use crate::board::Board;
use crate::recall::{Compiled, DRAFT_FILE};
use crate::session::Session;

const ARTIFACT_BYTES: usize = 5000;
const SYSTEM_FILE: &str = "system.md";
/// Never `verification-key.json`: it holds the answers.
const BRIEFING_FILES: [&str; 5] =
    [SYSTEM_FILE, "validation-plan.md", "meta.json", DRAFT_FILE, "feedback-assessment.draft.json"];

/// The briefing, the task's file and card, its session notes and older reviews.
pub(super) fn records(project: &Project, subject: &Subject<'_>) -> String {
    quote(project, record_paths(project, subject))
}

/// The records, and the files that the briefing was compiled for.
pub(super) fn with_sources(project: &Project, subject: &Subject<'_>) -> String {
    let named =
        Compiled::read(&subject.folder).ok().flatten().map(|compiled| compiled.meta.task_files);
    let relative = named.into_iter().flatten().filter(|path| !path.starts_with('/'));
    let mut paths = record_paths(project, subject);
    paths.extend(
        relative.filter_map(|path| scope::normalize(&path)).map(|path| project.root.join(path)),
    );
    quote(project, paths)
}

/// At most `bytes` of `content`, with a marker if that is not all.
pub(super) fn excerpt(content: &str, bytes: usize) -> String {
    match content.len().checked_sub(bytes) {
        Some(rest @ 1..) => {
            format!("{}\n[truncated: {rest} more bytes]\n", text::cut(content, bytes))
        }
        _ => content.to_owned(),
    }
}

fn record_paths(project: &Project, subject: &Subject<'_>) -> BTreeSet<Utf8PathBuf> {
    let id = &subject.task.id;
    let mut paths = BTreeSet::from(BRIEFING_FILES.map(|name| subject.folder.join(name)));
    let card_folders =
        Board::find(project).ok().flatten().map(|board| board.folders().collect::<Vec<_>>());
    let page_folders = card_folders.into_iter().flatten().chain([project.layout.tasks.clone()]);
    paths.extend(page_folders.map(|folder| folder.join(format!("{id}.md"))));
    paths.extend(subject.task.sessions.all().iter().flat_map(Session::text_files));
    for folder in [".agent-loop/reviews", ".agent-recall/reviews"] {
        paths.extend(
            ["md", "json"]
                .map(|kind| project.root.join(format!("{folder}/{id}.blindspots.{kind}"))),
        );
    }
    paths
}

fn quote(project: &Project, paths: BTreeSet<Utf8PathBuf>) -> String {
    let quoted = paths.into_iter().filter(|path| path.exists() && !leads_out(project, path));
    let quoted = quoted.filter_map(|path| {
        let content = store::read_text(&path).ok()??;
        let content = if path.ends_with(SYSTEM_FILE) {
            by_section(&content)
        } else {
            excerpt(&content, ARTIFACT_BYTES)
        };
        Some(format!(
            "### {}\n\n{}\n",
            markdown::code(&project.relative(&path)),
            markdown::fenced("", &content)
        ))
    });
    quoted.collect()
}

/// A link in the repository must not put a file from elsewhere into a prompt.
fn leads_out(project: &Project, path: &Utf8Path) -> bool {
    path.starts_with(&project.root)
        && path.canonicalize_utf8().is_ok_and(|real| !real.starts_with(&project.root))
}

/// Cuts each section by itself, so that a long memory does not push the guidance out.
fn by_section(briefing: &str) -> String {
    let major = markdown::headings(briefing)
        .into_iter()
        .filter(|heading| heading.level <= HeadingLevel::H2);
    let mut bounds: Vec<_> =
        std::iter::once(0).chain(major.map(|heading| heading.span.start)).collect();
    bounds.push(briefing.len());
    let sections = bounds.windows(2).filter_map(|pair| briefing.get(pair[0]..pair[1]));
    sections.map(|section| excerpt(section, ARTIFACT_BYTES)).collect()
}
