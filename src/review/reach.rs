//! Changed public methods that the change may not have followed through, going by the map.

use anyhow::Result;

use super::Subject;
use super::warning::warning;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::git::Git;
use crate::base::php;
use crate::base::project::Project;
use crate::base::text::{some_of, tidy_list};
use crate::map::{
    self, ChangeKind, ChangedMethod, FileChange, Freshness, Index, NO_PROGRESS, Place,
};
use crate::task::Work;

pub(crate) const NO_MAP: &str = "no_map";

/// Nothing where the project has no map: a review builds none.
pub(super) fn findings(project: &Project, subject: &Subject<'_>) -> Vec<Diagnostic> {
    let Some(work) = subject.work else { return Vec::new() };
    let methods = match changed_methods(project, subject.git, work) {
        Ok(methods) => methods,
        Err(error) => {
            let finding = warning(
                "unusable_map",
                "Callers and tests were not looked up.",
                [project.describe(&error)],
            );
            return finding
                .map(|finding| Diagnostic { severity: Severity::Info, ..finding })
                .into_iter()
                .collect();
        }
    };
    let is_changed =
        |path: &str| work.changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok();
    let with_untouched_callers = methods.iter().filter_map(|method| {
        let paths = tidy_list(
            method.callers.iter().map(|caller| &caller.path).filter(|path| !is_changed(path)),
        );
        let (name, change) = (map::label_of(&method.symbol.id), method.symbol.change);
        (!paths.is_empty())
            .then(|| format!("{name} ({change}) is called in {}", some_of(&paths, 5)))
    });
    let untested = methods
        .iter()
        .filter(|method| method.tests.is_empty() && method.symbol.change != ChangeKind::Removed);
    [
        warning(
            "callers_not_touched",
            "Changed public methods have callers that were not touched.",
            with_untouched_callers,
        ),
        warning(
            "changed_without_tests",
            "No test reaches these changed public methods.",
            untested.map(|m| map::label_of(&m.symbol.id)),
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Says so where callers would matter and cannot be known.
pub(super) fn without_map(project: &Project, work: &Work) -> Option<Diagnostic> {
    let mut changes = work.changes.iter().filter(|change| change.before.is_some());
    let alters_code =
        changes.any(|it| php::is_source_path(&it.path) && !php::is_test_path(&it.path));
    let message = "Callers were not looked up, as the task's checkout has no map.";
    (alters_code && !Place::of(project).exists())
        .then(|| Diagnostic::new(Severity::Skip, NO_MAP, message))
}

fn changed_methods(
    project: &Project,
    git: Option<&Git>,
    work: &Work,
) -> Result<Vec<ChangedMethod>> {
    let place = Place::of(project);
    let sources =
        work.changes.iter().filter(|change| php::is_source_path(&change.path) && place.exists());
    let files: Vec<_> = sources
        .map(|change| {
            let [before, after] = work.contents_of(project, git, change);
            FileChange { path: change.path.clone(), before, after }
        })
        .collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    map::changed_methods(
        &Index::open(&place, Freshness::InMemory, NO_PROGRESS)?,
        &files,
        usize::MAX,
    )
}
