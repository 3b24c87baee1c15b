//! What the tests show of a task, as its receipt keeps it.

use serde::{Deserialize, Serialize};

use crate::base::text::{count, some_of};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Proof {
    pub(crate) level: Level,
    /// How many tests and data sets passed.
    pub(crate) tests: usize,
    /// Tests that fail on the base's code, and pass now.
    pub(crate) witnesses: Vec<String>,
    /// The base's tests that passed there, and fail on the new code.
    pub(crate) changed_tests: Vec<ChangedTest>,
    /// Changed lines that no test runs.
    pub(crate) unrun_lines: Vec<Place>,
    /// Faults planted in changed lines that no test noticed.
    pub(crate) survivors: Vec<Survivor>,
}

/// Ordered by how much is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Level {
    #[default]
    ExitCode,
    Reported,
    Held,
    Proved,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangedTest {
    pub(crate) name: String,
    pub(crate) path: String,
    /// The lines that were taken out of the test, or out of what it uses.
    pub(crate) old: String,
    /// The lines that were put in.
    pub(crate) new: String,
    /// How its old version fails on the new code.
    pub(crate) message: String,
    /// It no longer runs at all.
    pub(crate) is_removed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Place {
    pub(crate) path: String,
    pub(crate) line: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Survivor {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) original: String,
    pub(crate) mutated: String,
}

impl Level {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::ExitCode => "exit code only",
            Self::Reported => "reported",
            Self::Held => "held",
            Self::Proved => "proved",
        }
    }
}

impl Proof {
    /// The level, and what it rests on.
    pub(crate) fn in_words(&self) -> String {
        let ran = format!("{} passed on this code", count(self.tests, "test"));
        let held = match self.changed_tests.len() {
            0 => "all that passed before still passes".to_owned(),
            changed => format!(
                "all that passed before still passes but for {}",
                count(changed, "changed test")
            ),
        };
        let reason = match self.level {
            Level::ExitCode => "the checks passed, but reported no single tests".to_owned(),
            Level::Reported => format!("{ran}, but nothing could be replayed against the base"),
            Level::Held => format!("{ran}, and {held}"),
            Level::Proved => format!(
                "{ran}, {held}, and {} failed before the change",
                some_of(&self.witnesses, 2)
            ),
        };
        format!("{}: {reason}", self.level.in_words())
    }
}
