//! What a set of changes does to the project's tests, read from syntax trees. Nothing is run.

mod body;
mod classes;
mod compare;
mod inherited;
mod names;
mod pest;
mod renames;
mod weakening;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use self::body::{Body, Skips};
pub(super) use self::body::{called_name, literals, tokens};
use self::inherited::Class;
pub(crate) use self::names::{is_named_by, key};
pub(super) use self::renames::Renames;
pub(crate) use self::weakening::{Weakening, weakenings};
pub(super) use self::weakening::{composer_scripts, is_test_configuration};
use crate::base::git::Change;
use crate::base::php;

/// Gives a changed file's bytes before and after; `None` where it did not exist or is not at hand.
pub(crate) type Contents<'a> = &'a dyn Fn(&Change) -> [Option<Vec<u8>>; 2];

/// The tests in the changed files, before against after.
#[derive(Debug, Default)]
pub(crate) struct Comparison {
    /// How many tests those files held before.
    pub(crate) tests: usize,
    pub(crate) losses: Vec<Loss>,
    /// Each of those tests, and what became of it.
    pub(super) histories: Vec<History>,
    /// The tests that continue no old one.
    pub(super) added: Vec<Source>,
    /// Each test that checks less than it did, with its counts.
    fewer_assertions: Vec<Weakening>,
    /// The changed test files whose old content is not at hand, or cannot be parsed.
    pub(crate) unknown: Vec<String>,
    /// The old content of one of those is not at hand.
    pub(crate) lacks_old_content: bool,
}

#[derive(Debug)]
pub(super) struct History {
    pub(super) old: Source,
    pub(super) new: Option<Source>,
    /// The new test has another name and other code, and only resembles the old one.
    pub(super) is_guessed: bool,
    /// It is gone, but another test has all its assertions.
    pub(super) is_absorbed: bool,
}

/// A test as it is written.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub(super) path: String,
    pub(super) title: String,
    /// Its name in the form that a runner's name for it has too: see [`key`].
    pub(super) key: String,
    pub(super) text: String,
}

/// A test that no longer protects anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) test: String,
    pub(crate) path: String,
    /// `None` if the test is gone.
    pub(crate) line: Option<usize>,
    pub(crate) fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Fate {
    Deleted,
    Emptied,
    Skipped,
    /// Its class became abstract or lost its parent, or its file got a name that the runner passes over.
    NotCollected,
    /// Pest's `only()`, which skips every other test.
    Focused,
    /// The file can no longer be parsed.
    Unreadable,
    /// It ran on the base, and the checks now leave it out or skip it.
    NotRun,
    FewerDataSets,
    /// The test that resembles it fails on the base, so it checks something else.
    Replaced,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({})", self.test, self.fate, self.path)
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deleted => "was deleted",
            Self::Emptied => "was emptied",
            Self::Skipped => "is newly skipped",
            Self::NotCollected => "is no longer collected",
            Self::Focused => "skips all other tests with only()",
            Self::NotRun => "no longer runs",
            Self::FewerDataSets => "runs with fewer of its data sets",
            Self::Replaced => "gave way to a test of something else",
            Self::Unreadable => "is in a file that cannot be parsed",
        })
    }
}

#[derive(Debug)]
struct Test {
    path: String,
    /// The class, or the enclosing `describe` blocks.
    group: String,
    name: String,
    line: usize,
    text: String,
    body: Body,
    /// Its own, and those of its class and set-up.
    skips: Skips,
    kind: Kind,
    is_focused: bool,
    /// It runs once for each row of a data provider or dataset.
    has_data: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// A runner finds it by its file's name.
    Collected,
    /// In a trait or a base class.
    Inherited,
    /// Only a project's own runner finds it: its file has another name, or its class no parent.
    Stray,
    /// No test, but a set-up method that can skip the tests of other files.
    SetUp,
}

#[derive(Debug, Default)]
struct Suite {
    tests: Vec<Test>,
    classes: Vec<Class>,
    /// Those of the whole files, data providers included.
    literals: BTreeSet<String>,
}

/// Reads only the test files among `changes`.
pub(crate) fn compare(changes: &[Change], contents: Contents<'_>) -> Comparison {
    let renames = LazyCell::new(|| Renames::of(changes, contents));
    let (mut before, mut after) = (Suite::default(), Suite::default());
    let (mut unknown, mut unreadable, mut lacks_old_content) = (Vec::new(), Vec::new(), false);
    for change in changes.iter().filter(|change| may_hold_tests(&change.path)) {
        let [old, new] = contents(change);
        lacks_old_content |= change.before.is_some() && old.is_none();
        if change.before.is_some() && old.and_then(|old| before.read(&change.path, &old)).is_none()
        {
            unknown.push(change.path.clone());
        }
        if change.after.is_some() && new.and_then(|new| after.read(&change.path, &new)).is_none() {
            unreadable.push(change.path.as_str());
        }
    }
    let mut comparison = Comparison {
        unknown,
        lacks_old_content,
        ..compare::suites(&before, &after, &|name| renames.took_away(name))
    };
    comparison.losses.extend(inherited::losses(&before, &after));
    for loss in &mut comparison.losses {
        if unreadable.contains(&loss.path.as_str()) {
            loss.fate = Fate::Unreadable;
        }
    }
    comparison
}

/// The tests in one file.
pub(super) fn tests_in(path: &str, source: &[u8]) -> Vec<Source> {
    let mut suite = Suite::default();
    suite.read(path, source);
    suite.tests.iter().filter(|test| test.kind != Kind::SetUp).map(Test::source).collect()
}

pub(super) fn may_hold_tests(path: &str) -> bool {
    match camino::Utf8Path::new(path).extension() {
        Some("php") => php::is_test_path(path) || path.ends_with("Cept.php"),
        extension => extension == Some("phpt"),
    }
}

impl Suite {
    /// Adds one file's tests. `None` if it cannot be parsed.
    fn read(&mut self, path: &str, source: &[u8]) -> Option<()> {
        let tree = php::parse(source)?;
        let root = tree.root_node();
        self.literals.extend(literals(root, source));
        let name = path.rsplit('/').next().unwrap_or(path);
        if name.ends_with("Cept.php") || name.rsplit('.').next() == Some("phpt") {
            self.tests.push(Test::new(path, "", name, 1, Body::of(root, source)));
        } else {
            classes::read(self, path, root, source);
            pest::read(self, path, root, source);
        }
        Some(())
    }

    fn declares(&self, name: &str) -> bool {
        self.classes.iter().any(|class| class.name == name)
    }

    fn extends(&self, name: &str) -> bool {
        self.classes.iter().any(|class| class.parent.as_deref() == Some(name))
    }
}

impl Test {
    fn new(path: &str, group: &str, name: &str, line: usize, body: Body) -> Self {
        Self {
            path: path.into(),
            group: group.into(),
            name: name.into(),
            line,
            text: String::new(),
            skips: body.skips,
            body,
            kind: Kind::Collected,
            is_focused: false,
            has_data: false,
        }
    }

    fn source(&self) -> Source {
        Source {
            path: self.path.clone(),
            title: self.title(),
            key: key(&self.name),
            text: self.text.clone(),
        }
    }

    fn title(&self) -> String {
        match self.group.as_str() {
            "" => self.name.clone(),
            group => format!("{group}::{}", self.name),
        }
    }
}

#[cfg(test)]
mod tests;
