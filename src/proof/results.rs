//! What became of each test in one run.

use std::collections::{BTreeSet, HashMap, HashSet};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::base::order;
use crate::base::scope::without_dots;
use crate::base::{secrets, text};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Results {
    pub(super) cases: Vec<Case>,
    pub(super) has_report: bool,
    /// Why the reports do not tell the whole run.
    pub(super) fault: Option<String>,
    pub(super) has_php_runner: bool,
    pub(super) came_through_loader: bool,
    /// The absolute path of each PHP file that was loaded.
    pub(super) loaded: BTreeSet<String>,
    /// Each marked statement that ran, with the class or file of the test that ran it.
    #[serde(skip)]
    pub(super) hits: BTreeSet<(usize, String)>,
}

/// One test, or one of its data sets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Case {
    /// From the project's root.
    pub(super) file: String,
    pub(super) class: String,
    /// A method, or a description.
    pub(super) name: String,
    /// As the runner spells it, such as `#0` or `"half"`. Empty if there is none.
    pub(super) data_set: String,
    pub(super) outcome: Outcome,
    pub(super) seconds: f64,
    pub(super) message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    #[default]
    Passed,
    Skipped,
    Failed,
}

/// File, name and data set: what is the same for a case in runs of different ages.
pub(super) type CaseId<'a> = (&'a str, &'a str, &'a str);

impl Case {
    pub(super) fn id(&self) -> CaseId<'_> {
        (&self.file, &self.name, &self.data_set)
    }

    /// `CartTest::testSums`
    pub(super) fn test_title(&self) -> String {
        let file = Utf8Path::new(&self.file);
        let group =
            if file.extension() == Some("php") { file.file_stem() } else { file.file_name() };
        format!("{}::{}", group.unwrap_or(&self.class), self.name)
    }

    /// Likewise, with the data set.
    pub(super) fn title(&self) -> String {
        match self.data_set.as_str() {
            "" => self.test_title(),
            data_set => format!("{} with data set {data_set}", self.test_title()),
        }
    }
}

impl Results {
    /// Names each case's file as `paths` do, where its runner gave only the end of that or a class.
    pub(super) fn locate<'p>(&mut self, paths: impl Iterator<Item = &'p String>) {
        let paths = order::distinct(paths);
        let mut found = HashMap::new();
        for case in self.cases.iter_mut().filter(|case| paths.binary_search(&&case.file).is_err()) {
            let search = || {
                let class = case.class.rsplit(['\\', '.']).next().unwrap_or_default();
                let ends = [format!("/{}", without_dots(&case.file)), format!("/{class}.php")];
                ends.iter().find_map(|end| paths.iter().find(|path| path.ends_with(end)).copied())
            };
            if let Some(path) =
                *found.entry((case.file.clone(), case.class.clone())).or_insert_with(search)
            {
                case.file.clone_from(path);
            }
        }
    }

    pub(super) fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(move |case| case.outcome == outcome)
    }

    /// The cases that passed, and did not also fail under another runner or setting.
    pub(super) fn passed(&self) -> HashSet<CaseId<'_>> {
        let failed: HashSet<_> = self.with(Outcome::Failed).map(Case::id).collect();
        self.with(Outcome::Passed).map(Case::id).filter(|id| !failed.contains(id)).collect()
    }

    pub(super) fn files(&self) -> BTreeSet<String> {
        self.cases.iter().map(|case| case.file.clone()).collect()
    }

    pub(super) fn add(&mut self, other: Self) {
        self.cases.extend(other.cases);
        self.loaded.extend(other.loaded);
        self.hits.extend(other.hits);
        self.fault = self.fault.take().or(other.fault);
        self.has_report |= other.has_report;
        self.has_php_runner |= other.has_php_runner;
        self.came_through_loader |= other.came_through_loader;
    }
}

/// A failure's message as it may be stored and shown: short, and with no credential.
pub(super) fn for_the_record(message: &str) -> String {
    secrets::mask(text::cut(message, 600)).into_owned()
}
