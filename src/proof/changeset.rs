//! A task's changed files with both their versions, sorted into tests and code.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;
use serde::Deserialize;

use super::syntax;
use crate::base::composer::AutoloadRules;
use crate::base::diff;
use crate::base::git::{Change, Git};
use crate::base::php;
use crate::base::project::Project;
use crate::base::scope::{is_within, without_dots};
use crate::base::{store, text};
use crate::task::Work;

const TEST_FOLDERS: [&str; 6] =
    ["test", "tests", "__tests__", "__snapshots__", "__mocks__", "__fixtures__"];
const CASE_ENDINGS: [&str; 5] = ["Test.php", "Cest.php", "Cept.php", ".phpt", ".feature"];
const SETTINGS_STARTS: [&str; 4] = [".env.test", "vitest.", "jest.", "Makefile"];
const PHPUNIT_SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];
/// Files with these extensions, or in these folders, have no part in what the code does.
const INERT_EXTENSIONS: [&str; 7] = ["md", "rst", "txt", "lock", "neon", "dist", "png"];
const INERT_FOLDERS: [&str; 3] = ["doc", "docs", "examples"];

pub(super) struct Changeset {
    pub(super) files: Vec<Changed>,
    /// What the project's settings name as its tests', beside the usual folders.
    test_places: Vec<String>,
    changes_behaviour: OnceCell<bool>,
}

pub(super) struct Changed {
    pub(super) change: Change,
    pub(super) old: Option<Vec<u8>>,
    pub(super) new: Option<Vec<u8>>,
    /// A test, or one of the tests' helpers, fixtures or settings.
    pub(super) is_test: bool,
    /// A script or setting that decides which tests run, and how.
    pub(super) is_setting: bool,
    lines: OnceCell<[BTreeMap<usize, String>; 2]>,
}

impl Changeset {
    /// A script that the `commands` lead to decides which tests run, so it counts as theirs.
    pub(super) fn read(
        project: &Project,
        git: Option<&Git>,
        changes: &[Change],
        commands: &[String],
    ) -> Self {
        let read = |change: &Change| {
            let [old, new] = Work::contents(project, git, change);
            let (change, lines) = (change.clone(), OnceCell::new());
            Changed { change, old, new, is_test: false, is_setting: false, lines }
        };
        let mut files: Vec<_> = changes.iter().map(read).collect();
        let on_disk = |path: &str| store::read_text(&project.root.join(path)).ok().flatten();
        let on_base = |path: &str| match files.iter().find(|file| file.path() == path) {
            Some(file) => file.old.as_deref().map(text::decode),
            None => on_disk(path),
        };
        // A change must not be able to declare the code that it edits a test.
        let (test_places, for_new_files) = (test_places(&on_base), test_places(&on_disk));
        let scripts = scripts_behind(commands, &on_base);
        for file in &mut files {
            let (path, is_new) = (file.path(), file.change.before.is_none());
            let places = test_places.iter().chain(for_new_files.iter().filter(|_| is_new));
            let is_test =
                is_test_file(path, places) && !is_namesake(path, || file.texts().concat());
            file.is_setting =
                is_runner_setting(path) || scripts.contains(path) || file.is_phpunit_settings();
            file.is_test = is_test || file.is_setting || file.changes_composer_scripts();
        }
        Self { files, test_places, changes_behaviour: OnceCell::new() }
    }

    pub(super) fn is_test(&self, path: &str) -> bool {
        self.get(path).map_or_else(|| is_test_file(path, &self.test_places), |file| file.is_test)
    }

    pub(super) fn get(&self, path: &str) -> Option<&Changed> {
        self.files.get(self.files.binary_search_by(|file| file.path().cmp(path)).ok()?)
    }

    pub(super) fn tests(&self) -> impl Iterator<Item = &Changed> {
        self.files.iter().filter(|file| file.is_test)
    }

    pub(super) fn code(&self) -> impl Iterator<Item = &Changed> {
        self.files.iter().filter(|file| !file.is_test)
    }

    pub(super) fn changes(&self) -> Vec<Change> {
        self.files.iter().map(|file| file.change.clone()).collect()
    }

    pub(super) fn contents(&self, change: &Change) -> [Option<Vec<u8>>; 2] {
        self.get(&change.path).map(|file| [file.old.clone(), file.new.clone()]).unwrap_or_default()
    }

    /// Whether anything changed but tests, prose, comments and tools' settings.
    pub(super) fn changes_behaviour(&self) -> bool {
        let differs = |file: &Changed| {
            !php::is_source_path(file.path())
                || tokens(file.old.as_deref()) != tokens(file.new.as_deref())
        };
        *self
            .changes_behaviour
            .get_or_init(|| self.code().filter(|file| file.can_matter()).any(differs))
    }
}

impl Changed {
    pub(super) fn path(&self) -> &str {
        &self.change.path
    }

    /// False for prose and for tools' settings.
    pub(super) fn can_matter(&self) -> bool {
        let path = Utf8Path::new(self.path());
        let is_inert = path
            .extension()
            .is_none_or(|extension| INERT_EXTENSIONS.contains(&extension))
            || path.iter().next().is_some_and(|top| INERT_FOLDERS.contains(&top))
            || path.iter().any(|part| part.starts_with('.') && part != "..")
            || ["composer.json", "package.json", "rector.php", "ecs.php"].contains(&path.as_str())
            || path.as_str().contains("baseline");
        !is_inert
    }

    pub(super) fn texts(&self) -> [String; 2] {
        [&self.old, &self.new].map(|bytes| text::decode(bytes.as_deref().unwrap_or_default()))
    }

    /// The lines that were taken out and those that were put in, each by its number.
    pub(super) fn lines(&self) -> &[BTreeMap<usize, String>; 2] {
        self.lines.get_or_init(|| {
            let [old, new] = self.texts();
            changed_lines(&old, &new)
        })
    }

    fn is_phpunit_settings(&self) -> bool {
        self.path().contains(".xml") && self.texts().iter().any(|text| text.contains("<phpunit"))
    }

    fn changes_composer_scripts(&self) -> bool {
        self.path() == "composer.json" && {
            let [old, new] = self.texts().map(|text| syntax::composer_scripts(&text));
            old.iter().any(|(name, script)| new.get(name) != Some(script))
        }
    }
}

/// The trimmed lines that only `old` has, and those that only `new` has. Indentation is no change.
pub(super) fn changed_lines(old: &str, new: &str) -> [BTreeMap<usize, String>; 2] {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    let (mut removed, mut added) = (BTreeMap::new(), BTreeMap::new());
    let filled = |lines: &[&str], at: usize| {
        Some((at + 1, lines[at].to_owned())).filter(|(_, line)| !line.is_empty())
    };
    for change in diff::replacements(&old, &new) {
        removed.extend(change.old.filter_map(|at| filled(&old, at)));
        added.extend(change.new.filter_map(|at| filled(&new, at)));
    }
    [removed, added]
}

/// Whether a runner collects tests from a file of this name.
pub(super) fn is_case_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_script_test = [".test.", ".spec."].iter().any(|mark| name.contains(mark))
        && Utf8Path::new(name)
            .extension()
            .is_some_and(|kind| kind.contains("js") || kind.contains("ts"));
    is_script_test || CASE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the file decides which tests run, and how.
pub(super) fn is_runner_setting(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    syntax::is_test_configuration(name)
        || SETTINGS_STARTS.iter().any(|start| name.starts_with(start))
}

/// Code that is only named like a test, such as the model `app/AbTest.php`.
pub(super) fn is_namesake(path: &str, text: impl FnOnce() -> String) -> bool {
    let shows_a_test = |line: &str| {
        ["function test", "#[Test]", "@test"].iter().any(|sign| line.contains(sign))
            || ["it(", "test(", "describe(", "arch("].iter().any(|call| line.starts_with(call))
            || line.split_once(" extends ").is_some_and(|(_, parent)| parent.contains("Test"))
    };
    path.ends_with("Test.php") && !is_in_test_folder(path) && !text().lines().any(shows_a_test)
}

fn is_in_test_folder(path: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    is_within(path, "fixtures")
        || folders.any(|folder| TEST_FOLDERS.iter().any(|name| folder.eq_ignore_ascii_case(name)))
}

fn is_test_file<'a>(path: &str, places: impl IntoIterator<Item = &'a String>) -> bool {
    is_case_file(path)
        || is_runner_setting(path)
        || is_in_test_folder(path)
        || places.into_iter().any(|place| is_within(path, place))
}

/// The files that the commands name, and the shell scripts and makefiles that those lead to.
fn scripts_behind(commands: &[String], read: &dyn Fn(&str) -> Option<String>) -> BTreeSet<String> {
    let words = |text: &str| -> Vec<String> {
        let words = text.split(|c: char| c.is_whitespace() || "\"';&|()=@,[]".contains(c));
        words.filter(|word| !word.is_empty() && !word.starts_with('/')).map(without_dots).collect()
    };
    let script_text = |path: &str| match (path, Utf8Path::new(path).extension()) {
        ("make", _) => read("Makefile"),
        ("composer", _) => {
            serde_json::to_string(&syntax::composer_scripts(&read("composer.json")?)).ok()
        }
        (_, Some("sh" | "bash" | "mk")) => read(path),
        (_, None) => read(path).filter(|text| {
            text.lines()
                .next()
                .is_some_and(|first| first.starts_with("#!") && first.ends_with("sh"))
        }),
        _ => None,
    };
    let mut pending: Vec<_> = commands.iter().flat_map(|command| words(command)).collect();
    let mut scripts: BTreeSet<_> =
        pending.iter().filter(|word| !php::is_source_path(word)).cloned().collect();
    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if let Some(text) = seen.insert(path.clone()).then(|| script_text(&path)).flatten() {
            pending.extend(words(&text));
            scripts.insert(path);
        }
    }
    scripts
}

/// PHPUnit's bootstrap file, and what Composer autoloads only for development.
fn test_places(read: &dyn Fn(&str) -> Option<String>) -> Vec<String> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(rename = "autoload-dev")]
        for_tests: AutoloadRules,
        #[serde(default)]
        autoload: AutoloadRules,
    }
    static BOOTSTRAP: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"\bbootstrap="([^"]+)""#).ok());

    let listed = |rules: AutoloadRules| -> Vec<String> {
        let folders = rules.folders().map(|(_, folder)| folder);
        folders.chain(&rules.files).map(|place| without_dots(place)).collect()
    };
    let mut places = Vec::new();
    if let Some(manifest) =
        read("composer.json").and_then(|text| serde_json::from_str::<Manifest>(&text).ok())
    {
        let of_code = listed(manifest.autoload);
        places = listed(manifest.for_tests);
        places.retain(|place| !of_code.iter().any(|code| is_within(code, place)) && place != ".");
    }
    for settings in PHPUNIT_SETTINGS.into_iter().filter_map(read) {
        places.extend(
            BOOTSTRAP
                .as_ref()
                .and_then(|pattern| Some(without_dots(&pattern.captures(&settings)?[1]))),
        );
    }
    places
}

/// The source without its comments and layout; the whole of it if it cannot be parsed.
fn tokens(source: Option<&[u8]>) -> Vec<&[u8]> {
    let source = source.unwrap_or_default();
    let Some(tree) = php::parse(source) else { return vec![source] };
    syntax::tokens(tree.root_node()).filter_map(|leaf| source.get(leaf.byte_range())).collect()
}
