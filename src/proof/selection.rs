//! Which test files a change can affect, and which others they need, going by the names that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::changeset::{self, Changed, Changeset};
use crate::base::git::Files;
use crate::base::project::Project;
use crate::base::{php, store};

/// Files that a runner collects tests from, by their paths.
pub(super) type Selection = BTreeSet<String>;

pub(super) struct TestFiles {
    /// Those of either age.
    pub(super) cases: Selection,
    /// Every source file among the tests, helpers and settings included.
    sources: BTreeMap<String, Names>,
    /// The names of the code's own files.
    code_names: FxHashSet<String>,
    /// The words of the checks' commands.
    in_commands: FxHashSet<String>,
}

#[derive(Default)]
struct Names {
    declared: Vec<String>,
    used: FxHashSet<String>,
}

impl TestFiles {
    /// `ran` are the files that the checks' reports name.
    pub(super) fn read(
        project: &Project,
        files: &Files,
        changes: &Changeset,
        ran: &Selection,
        commands: &[String],
    ) -> Self {
        let mut found = Self {
            cases: Selection::new(),
            sources: BTreeMap::new(),
            code_names: FxHashSet::default(),
            in_commands: commands.iter().flat_map(|command| words(command)).collect(),
        };
        let deleted = changes.files.iter().filter(|file| file.change.after.is_none());
        for path in files.keys().map(String::as_str).chain(deleted.map(Changed::path)) {
            let on_disk =
                || store::read_text(&project.root.join(path)).ok().flatten().unwrap_or_default();
            let text = || changes.get(path).map_or_else(on_disk, |file| file.texts().join("\n"));
            let is_test = changes.is_test(path) && !changeset::is_namesake(path, text);
            let is_case = ran.contains(path) || (is_test && changeset::is_case_file(path));
            if !is_case && !is_test {
                found.code_names.extend(php::is_source_path(path).then(|| stem(path)));
                continue;
            }
            found.cases.extend(is_case.then(|| path.to_owned()));
            if is_case || php::is_source_path(path) || changeset::is_runner_setting(path) {
                let text = text();
                let declared = declared_in(&text).chain([stem(path)]).collect();
                found
                    .sources
                    .insert(path.to_owned(), Names { declared, used: words(&text).collect() });
            }
        }
        found
    }

    /// The files whose tests can turn out otherwise because `file`, one of the tests' files, changed.
    pub(super) fn affected_by(&self, file: &Changed) -> Selection {
        let path = file.path();
        if file.is_setting || self.reaches_past_itself(file) {
            return self.cases.clone();
        }
        let mut reached = BTreeSet::from([path]);
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            let names = self.names_of(path);
            let uses_it = |(other, its): &(&String, &Names)| {
                *other != path && names.iter().any(|name| its.used.contains(name))
            };
            let users: Vec<_> =
                self.sources.iter().filter(uses_it).map(|(other, _)| other.as_str()).collect();
            let is_new = path == file.path() && file.change.before.is_none();
            // What no file names is loaded for all tests, like a bootstrap file.
            let is_global =
                users.is_empty() || users.iter().any(|user| changeset::is_runner_setting(user));
            if is_global && !self.cases.contains(path) && !(is_new && users.is_empty()) {
                return self.cases.clone();
            }
            pending.extend(users.into_iter().filter(|user| reached.insert(user)));
        }
        reached.into_iter().filter(|path| self.cases.contains(*path)).map(String::from).collect()
    }

    /// `selection`, and the other test files that must be there for it to load.
    pub(super) fn with_needs(&self, selection: &Selection) -> Selection {
        let is_there = |path: &&String| selection.contains(*path) || !self.cases.contains(*path);
        let mut used: FxHashSet<&String> = self.in_commands.iter().collect();
        used.extend(
            self.sources
                .iter()
                .filter(|(path, _)| is_there(path))
                .flat_map(|(_, names)| &names.used),
        );
        let mut kept = selection.clone();
        loop {
            let is_needed = |(path, names): &(&String, &Names)| {
                self.cases.contains(*path)
                    && !kept.contains(*path)
                    && names.declared.iter().any(|name| used.contains(name))
            };
            let needed: Vec<_> = self.sources.iter().filter(is_needed).collect();
            if needed.is_empty() {
                return kept;
            }
            for (path, names) in needed {
                used.extend(&names.used);
                kept.insert(path.clone());
            }
        }
    }

    /// Whether the test file has a word for one of the code's `files`.
    pub(super) fn mentions(&self, test: &str, files: &[&str]) -> bool {
        self.sources
            .get(test)
            .is_some_and(|names| files.iter().any(|file| names.used.contains(&stem(file))))
    }

    /// A fixture is also named by its folder, which a test may list.
    fn names_of(&self, path: &str) -> Vec<String> {
        match self.sources.get(path) {
            Some(names) if names.declared.len() > 1 || self.cases.contains(path) => {
                names.declared.clone()
            }
            _ => path.split('/').skip(1).map(stem).collect(),
        }
    }

    /// Merely by being loaded, a test file can stand in for a function or class of the code.
    fn reaches_past_itself(&self, file: &Changed) -> bool {
        const HOOKS: [&str; 6] =
            ["class_alias(", "spl_autoload_register(", "eval(", "->in(", "define(", "ini_set("];
        if !php::is_source_path(file.path()) {
            return false;
        }
        let [_, text] = file.texts();
        let [_, added] = file.lines();
        let lines: Vec<_> = text.lines().collect();
        let has_namespace = lines.iter().any(|line| line.trim_start().starts_with("namespace "));
        added.keys().filter_map(|number| lines.get(number - 1)).any(|line| {
            let is_top_level = !line.starts_with(char::is_whitespace);
            (is_top_level && HOOKS.iter().any(|hook| line.contains(hook)))
                || (has_namespace
                    && line.trim_start().starts_with("function ")
                    && !line.contains("function test")
                    && !line.contains("function ("))
                || declared_in(line).any(|name| self.code_names.contains(&name))
        })
    }
}

/// The classes, functions and Pest data sets at the top level of PHP source.
fn declared_in(text: &str) -> impl Iterator<Item = String> {
    static DECLARATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let pattern = r#"(?m)^(?:(?:final |abstract |readonly )*(?:class|trait|interface|enum|function|const) |dataset\(['"])([[:word:]]+)"#;
        Regex::new(pattern).ok()
    });
    DECLARATION
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text))
        .map(|found| found[1].to_owned())
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(String::from)
}

/// The first word of a file's name.
fn stem(path: &str) -> String {
    words(Utf8Path::new(path).file_name().unwrap_or(path)).next().unwrap_or_default()
}
