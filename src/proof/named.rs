//! The tests that a brief lets a task change, for the person who is asked to approve that.

use serde::Serialize;

use super::syntax::{self, Source};
use crate::base::git::{Change, Git};
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store;
use crate::task::Work;

const SHOWN: usize = 20;

#[derive(Debug, Serialize)]
pub(crate) struct NamedTest {
    pub(crate) name: String,
    pub(crate) path: String,
    pub(crate) old: String,
    /// `None` if it is gone. Equal to `old` while it is unchanged.
    pub(crate) new: Option<String>,
}

/// The base's tests that `names` mean, the changed ones first.
pub(crate) fn named_tests(
    project: &Project,
    git: Option<&Git>,
    work: &Work,
    names: &[String],
) -> Vec<NamedTest> {
    if names.is_empty() {
        return Vec::new();
    }
    let is_named =
        |test: &Source| names.iter().any(|name| syntax::is_named_by(name, &test.path, &test.title));
    let shown =
        |old: Source, new| NamedTest { name: old.title, path: old.path, old: old.text, new };
    let contents = |change: &Change| Work::contents(project, git, change);
    let mut tests = Vec::new();
    for test in syntax::compare(&work.changes, &contents)
        .histories
        .into_iter()
        .filter(|test| is_named(&test.old))
    {
        let new = test.new.map(|new| new.text);
        // Where the test's own text is the same, what changed is its data or its set-up.
        let file = work
            .changes
            .iter()
            .find(|change| change.path == test.old.path && new.as_ref() == Some(&test.old.text));
        let is_alone = names.iter().any(|name| {
            name.contains("::") && syntax::is_named_by(name, &test.old.path, &test.old.title)
        });
        match file.filter(|_| is_alone).map(|change| {
            contents(change).map(|bytes| crate::base::text::decode(&bytes.unwrap_or_default()))
        }) {
            Some([old, new]) => tests.push(shown(Source { text: old, ..test.old }, Some(new))),
            None => tests.push(shown(test.old, new)),
        }
    }

    let is_changed =
        |path: &String| work.changes.binary_search_by(|change| change.path.cmp(path)).is_ok();
    let may_be_in = |path: &str| {
        let stem = camino::Utf8Path::new(path).file_stem().unwrap_or_default();
        names.iter().any(|name| name.contains(stem) || !name.contains("Test"))
    };
    for path in work
        .files()
        .keys()
        .filter(|path| syntax::may_hold_tests(path) && may_be_in(path) && !is_changed(path))
    {
        let source = store::read_bytes(&project.root.join(path)).ok().flatten().unwrap_or_default();
        let meant = syntax::tests_in(path, &source).into_iter().filter(is_named);
        tests.extend(meant.map(|test| shown(test.clone(), Some(test.text))));
    }
    tests.order_by_key(|test| test.new.as_ref() == Some(&test.old));
    tests.truncate(SHOWN);
    tests
}
