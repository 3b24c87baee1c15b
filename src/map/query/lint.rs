//! `lint`: the syntax check, over files and folders. It needs no map.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::base::error::refuse;
use crate::base::parallel;
use crate::base::php::{Checker, Lint, Linter};
use crate::base::project::Project;
use crate::map::Selection;
use crate::map::index::source_files;

#[derive(Debug)]
pub(crate) struct LintReport {
    pub(crate) ok: bool,
    pub(crate) checker: Checker,
    pub(crate) files_checked: usize,
    pub(crate) failures: Vec<Lint>,
    /// Files that tree-sitter flags, but no more than in the last commit.
    pub(crate) excused: Vec<Lint>,
}

/// `typed` are files and folders; none means the whole project.
pub(crate) fn lint(project: &Project, typed: &[String]) -> Result<LintReport> {
    let (mut paths, mut folders) = (BTreeSet::new(), Vec::new());
    for path in typed {
        match project.typed_path(path) {
            file if file.is_file() => drop(paths.insert(project.relative(&file))),
            folder if folder.is_dir() => folders.push(path.clone()),
            _ => {
                refuse!(NotFound, "`{path}` does not exist"; "name PHP files, or folders that hold some")
            }
        }
    }
    if typed.is_empty() || !folders.is_empty() {
        let files = source_files(&project.root, &Selection::new(project, &folders, &[], &[])?)?;
        paths.extend(files.into_iter().filter(|path| crate::base::php::is_source_path(path)));
    }
    let linter = Linter::new(project)?;
    let verdicts = parallel::try_map(&Vec::from_iter(&paths), |path| linter.check(path, None))?;
    let git = project.git().filter(|_| linter.checker() == Checker::TreeSitter);
    let head = git.as_ref().and_then(|git| git.commit("HEAD").ok().flatten());
    let (mut failures, mut excused) = (Vec::new(), Vec::new());
    for verdict in verdicts.into_iter().filter(|verdict| !verdict.passed()) {
        let before = git
            .as_ref()
            .zip(head)
            .map(|(git, head)| git.file_at(head, &verdict.path))
            .transpose()?;
        match before
            .flatten()
            .map(|before| linter.check(&verdict.path, Some(&before)))
            .transpose()?
        {
            Some(compared) if compared.passed() => excused.push(verdict),
            compared => failures.push(compared.unwrap_or(verdict)),
        }
    }
    Ok(LintReport {
        ok: failures.is_empty(),
        checker: linter.checker(),
        files_checked: paths.len(),
        failures,
        excused,
    })
}
