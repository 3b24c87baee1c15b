//! Finding a learning root, and the folders that its `config.json` names.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;
use serde::Deserialize;

use crate::base::error::{Hint, refuse};
use crate::base::json;
use crate::base::project::Project;

/// Where a project keeps its root.
const PLACES: [&str; 6] = [
    "infra/doc/agent-learning",
    ".agent-learning",
    "docs/agent-learning",
    "agent-learning",
    ".agent-loop/learning",
    "learning-root",
];
/// A bare `templates/` is no sign of a root: many projects have one.
const SIGNS: [&str; 5] =
    ["findings", "proposals", "history", "constraints/active", "templates/consolidation-prompt.md"];

/// A learning root. It need not exist: then it holds nothing.
#[derive(Clone, Debug)]
pub(crate) struct Root {
    pub(crate) path: Utf8PathBuf,
    /// What the paths in records are relative to.
    pub(crate) project_root: Utf8PathBuf,
    pub(super) active_constraints: Utf8PathBuf,
    pub(super) constraint_generation: Utf8PathBuf,
    pub(super) selection_log: Utf8PathBuf,
    pub(super) outcome_log: Utf8PathBuf,
    /// What a finding's task id must match, in place of the usual forms.
    pub(super) task_pattern: Option<Regex>,
}

/// Flags that outrank `config.json`. Paths are absolute or relative to the root.
#[derive(Debug, Default)]
pub(crate) struct Overrides<'a> {
    pub(crate) project_root: Option<&'a str>,
    pub(crate) constraint_generation_dir: Option<&'a str>,
    pub(crate) active_constraints_dir: Option<&'a str>,
    pub(crate) selection_history: Option<&'a str>,
    pub(crate) outcome_history: Option<&'a str>,
    pub(crate) task_id_pattern: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
struct Config {
    project_root: Option<String>,
    constraint_generation_dir: Option<String>,
    active_constraints_dir: Option<String>,
    task_id_pattern: Option<String>,
}

impl Root {
    /// The root at `project.layout.learning`.
    pub(crate) fn of(project: &Project) -> Result<Self> {
        Self::with(project, &Overrides::default())
    }

    pub(crate) fn with(project: &Project, flags: &Overrides) -> Result<Self> {
        let path = project.layout.learning.clone();
        let file = path.join("config.json");
        let config: Config = json::read(&file)?.unwrap_or_default();
        let place = |typed: &str| project.typed_path(path.join(typed.trim().replace('\\', "/")));
        let setting = |key: &str, flag: Option<&str>, value: &Option<String>| {
            if value.as_ref().is_some_and(|value| value.trim().is_empty()) {
                refuse!(Settings, "{file}: `{key}` is blank"; "name a folder there, or remove the key");
            }
            Ok(flag.or(value.as_deref()).map(place))
        };
        let log = |flag: Option<&str>, usual: &str| match flag.map(place) {
            Some(named) if !named.is_file() => {
                refuse!(NotFound, "{named} does not exist"; "name a log, relative to the learning root")
            }
            named => Ok(named.unwrap_or_else(|| place(usual))),
        };

        let project_root = setting("project_root", flags.project_root, &config.project_root)?;
        if let Some(missing) = project_root.as_ref().filter(|folder| !folder.is_dir()) {
            refuse!(
                NotFound,
                "the project root {missing} is no folder";
                "correct --project-root, or `project_root` in {}; both are relative to the learning root",
                project.relative(&file)
            );
        }
        let active = flags.active_constraints_dir;
        let active = setting("active_constraints_dir", active, &config.active_constraints_dir)?;
        let packages = flags.constraint_generation_dir;
        let packages =
            setting("constraint_generation_dir", packages, &config.constraint_generation_dir)?;
        let configured = |typed| delimited_pattern(typed).with_context(|| file.clone());
        let pattern = flags.task_id_pattern.map(delimited_pattern);
        let pattern = pattern.or_else(|| config.task_id_pattern.as_deref().map(configured));
        Ok(Self {
            project_root: project_root.unwrap_or_else(|| project_around(project, &path)),
            active_constraints: active.unwrap_or_else(|| place("constraints/active")),
            constraint_generation: packages.unwrap_or_else(|| place("constraint-generation")),
            selection_log: log(flags.selection_history, "history/recall-selections.jsonl")?,
            outcome_log: log(flags.outcome_history, "history/outcomes.jsonl")?,
            task_pattern: pattern.transpose()?,
            path,
        })
    }

    /// The existing file that a record names, unless that leads out of the project.
    pub(super) fn project_file(&self, named: &str) -> Option<Utf8PathBuf> {
        let file =
            self.project_root.join(named.trim().replace('\\', "/")).canonicalize_utf8().ok()?;
        (file.starts_with(self.project_root.canonicalize_utf8().ok()?) && file.is_file())
            .then_some(file)
    }

    /// The root that `folder` is, or keeps in one of the usual places.
    pub(crate) fn find_in(folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let is_root = |folder: &Utf8PathBuf| SIGNS.iter().any(|sign| folder.join(sign).exists());
        // The usual places come first: a project may have a `history/` of its own.
        PLACES.iter().map(|place| folder.join(place)).chain([folder.to_owned()]).find(is_root)
    }

    /// The project's root if it exists, else the folder that the command was started in or under,
    /// if that has both findings and proposals.
    pub(crate) fn find_around(project: &Project) -> Option<Utf8PathBuf> {
        let usual = project.layout.learning.as_path();
        let above = project.cwd.ancestors().take_while(|up| up.starts_with(&project.root));
        let mut roots =
            above.filter(|up| up.join("findings").is_dir() && up.join("proposals").is_dir());
        usual.is_dir().then_some(usual).or_else(|| roots.next()).map(Utf8Path::to_owned)
    }

    /// Where a project that has no root gets one. The standard place would also move the recall
    /// root, away from the briefings of tasks under way, so it is left to `init scaffold`.
    pub(crate) fn first_place(project: &Project) -> Utf8PathBuf {
        let layout = &project.layout;
        let is_standard = layout.learning.ends_with(PLACES[0]);
        if is_standard { layout.state.join("learning") } else { layout.learning.clone() }
    }

    pub(super) fn history(&self, file: &str) -> Utf8PathBuf {
        self.path.join("history").join(file)
    }
}

fn project_around(project: &Project, root: &Utf8Path) -> Utf8PathBuf {
    let place = PLACES.iter().map(Utf8Path::new).find(|place| root.ends_with(place));
    let above = place.and_then(|place| root.ancestors().nth(place.iter().count()));
    let inside = root.starts_with(&project.root).then_some(project.root.as_path());
    above.or(inside).unwrap_or(root).to_owned()
}

/// A pattern as PHP writes it: between delimiters, with its flags behind.
fn delimited_pattern(typed: &str) -> Result<Regex> {
    const SHAPE: &str = "write it between delimiters, like '/^SHOP-[0-9]+$/', with no look-around";
    let mut rest = typed.trim().chars();
    let close = rest.next().filter(char::is_ascii_punctuation).map(|open| match open {
        '(' => ')',
        '{' => '}',
        '[' => ']',
        '<' => '>',
        same => same,
    });
    let Some((body, flags)) = close.and_then(|close| rest.as_str().rsplit_once(close)) else {
        refuse!(Settings, "the task id pattern {typed} has no delimiters"; "{SHAPE}");
    };
    // `u` and `D` ask for what this engine always does.
    let flags = flags.replace(['u', 'D'], "");
    let source = if flags.is_empty() { body.to_owned() } else { format!("(?{flags}){body}") };
    Regex::new(&source)
        .with_context(|| format!("cannot use the task id pattern {typed}"))
        .hint(SHAPE)
}
