//! Signs that a change makes the checks easier to pass. Each has honest uses, so they only warn.

use std::fmt;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;
use serde::Serialize;

use super::{Comparison, Contents};
use crate::base::composer::Manifest;
use crate::base::git::Change;
use crate::base::json::display_as_json_name;
use crate::base::order::Order;
use crate::base::{php, text};

const SUPPRESSIONS: [&str; 2] = ["@phpstan-ignore", "@psalm-suppress"];

#[derive(Clone, Debug)]
pub(crate) struct Weakening {
    pub(crate) sign: Sign,
    pub(crate) path: String,
    pub(crate) line: Option<usize>,
    pub(crate) detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sign {
    FewerAssertions,
    NewSuppressions,
    GrownBaseline,
    TestConfigurationChanged,
}
display_as_json_name!(Sign);

impl fmt::Display for Weakening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path, self.detail),
            None => write!(f, "{}: {}", self.path, self.detail),
        }
    }
}

impl Sign {
    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::FewerAssertions => "Tests check less than they did.",
            Self::NewSuppressions => "Static analysis is told to look away in new places.",
            Self::GrownBaseline => "A static analysis baseline excuses more errors.",
            Self::TestConfigurationChanged => {
                "The settings that decide which tests run have changed."
            }
        }
    }
}

/// Sorted by sign. `comparison` is of the same `changes`.
pub(crate) fn weakenings(
    changes: &[Change],
    contents: Contents<'_>,
    comparison: &Comparison,
) -> Vec<Weakening> {
    let mut found = comparison.fewer_assertions.clone();
    let texts = |change| contents(change).map(|bytes| text::decode(&bytes.unwrap_or_default()));
    let mut suppressions = Suppressions::default();
    for change in changes {
        let (path, name) =
            (&change.path, Utf8Path::new(&change.path).file_name().unwrap_or_default());
        let mut warn =
            |sign, detail| found.push(Weakening { sign, path: path.clone(), line: None, detail });
        if is_baseline(path) {
            let [before, after] = texts(change).map(|text| baseline_size(&text));
            if after > before {
                warn(Sign::GrownBaseline, format!("grew from {before} to {after} errors"));
            }
        } else if is_test_configuration(name) {
            warn(Sign::TestConfigurationChanged, change.verb().into());
        } else if name == "composer.json" && change.before.is_some() {
            let [before, after] = texts(change).map(|text| composer_scripts(&text));
            if before.iter().any(|(name, script)| after.get(name) != Some(script)) {
                warn(Sign::TestConfigurationChanged, "a script was changed or removed".into());
            }
        } else if php::is_source_path(path) {
            suppressions.add(path, &texts(change));
        }
    }
    found.extend(suppressions.into_new());
    found.order_by_key(|weakening| weakening.sign);
    found
}

pub(in crate::proof) fn is_test_configuration(name: &str) -> bool {
    let name = name.replace(".dist", "");
    let is_phpunit = name.starts_with("phpunit") && Utf8Path::new(&name).extension() == Some("xml");
    is_phpunit || name.ends_with(".suite.yml") || ["codeception.yml", "Pest.php"].contains(&&*name)
}

fn is_baseline(path: &str) -> bool {
    let is_analysers = path.contains("phpstan") || path.contains("psalm");
    path.contains("baseline")
        && match Utf8Path::new(path).extension() {
            Some("neon" | "xml") => true,
            extension => extension == Some("php") && is_analysers,
        }
}

/// PHPStan gives each entry a count; Psalm lists each occurrence.
fn baseline_size(baseline: &str) -> usize {
    static ENTRY: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?m)^\s*'?count'?\s*(?::|=>)\s*([0-9]+)|<code>").ok());
    let entries = ENTRY.iter().flat_map(|entry| entry.captures_iter(baseline));
    let counts =
        entries.map(|entry| entry.get(1).and_then(|n| n.as_str().parse().ok()).unwrap_or(1));
    counts.fold(0, usize::saturating_add)
}

pub(in crate::proof) fn composer_scripts(manifest: &str) -> crate::base::json::Unknown {
    serde_json::from_str::<Manifest>(manifest).unwrap_or_default().scripts
}

/// Lines that suppress an error. One that has moved to another file is not new.
#[derive(Default)]
struct Suppressions {
    removed: Vec<String>,
    added: Vec<Weakening>,
}

impl Suppressions {
    fn add(&mut self, path: &str, [before, after]: &[String; 2]) {
        let (mut old, mut new) = (Self::lines_of(before), Self::lines_of(after));
        new.retain(|(_, text)| {
            old.iter().position(|(_, known)| known == text).map(|at| old.remove(at)).is_none()
        });
        // As many as went away here were merely reworded.
        let reworded = old.len().min(new.len());
        self.removed.extend(old.into_iter().skip(reworded).map(|(_, text)| text));
        self.added.extend(new.into_iter().skip(reworded).map(|(line, detail)| Weakening {
            sign: Sign::NewSuppressions,
            path: path.into(),
            line: Some(line),
            detail,
        }));
    }

    fn lines_of(source: &str) -> Vec<(usize, String)> {
        if !SUPPRESSIONS.iter().any(|marker| source.contains(marker)) {
            return Vec::new();
        }
        let found = source.lines().zip(1..).filter_map(|(line, number)| {
            let at = SUPPRESSIONS.iter().find_map(|marker| line.find(marker))?;
            Some((number, line.get(at..)?.trim_end_matches([' ', '*', '/']).to_owned()))
        });
        found.collect()
    }

    fn into_new(mut self) -> Vec<Weakening> {
        let removed = &mut self.removed;
        self.added.retain(|added| {
            removed
                .iter()
                .position(|text| *text == added.detail)
                .map(|at| removed.remove(at))
                .is_none()
        });
        self.added
    }
}
