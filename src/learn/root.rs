//! Finding a learning root, and the folders that its `config.json` names.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::error::refuse;
use crate::json;
use crate::project::Project;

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
    pub(crate) active_constraints: Utf8PathBuf,
    pub(crate) constraint_generation: Utf8PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
struct Config {
    project_root: Option<String>,
    constraint_generation_dir: Option<String>,
    active_constraints_dir: Option<String>,
}

impl Root {
    /// The root at `project.layout.learning`.
    pub(crate) fn of(project: &Project) -> Result<Self> {
        let path = project.layout.learning.clone();
        let file = path.join("config.json");
        let config: Config = json::read(&file)?.unwrap_or_default();
        let folder = |key: &str, value: Option<String>| match value.as_deref().map(str::trim) {
            Some("") => {
                refuse!("{file}: `{key}` is blank"; "name a folder there, or remove the key")
            }
            set => Ok(set.map(|set| project.typed_path(path.join(set.replace('\\', "/"))))),
        };
        let configured = folder("project_root", config.project_root)?;
        if let Some(missing) = configured.as_ref().filter(|folder| !folder.is_dir()) {
            refuse!(
                "{file}: `project_root` names {missing}, which is no folder";
                "give the project's folder, relative to the learning root"
            );
        }
        Ok(Self {
            project_root: configured.unwrap_or_else(|| project_around(project, &path)),
            active_constraints: folder("active_constraints_dir", config.active_constraints_dir)?
                .unwrap_or_else(|| path.join("constraints/active")),
            constraint_generation: folder(
                "constraint_generation_dir",
                config.constraint_generation_dir,
            )?
            .unwrap_or_else(|| path.join("constraint-generation")),
            path,
        })
    }

    /// The root that `folder` is, or keeps in one of the usual places.
    pub(crate) fn find_in(folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let is_root = |folder: &Utf8PathBuf| SIGNS.iter().any(|sign| folder.join(sign).exists());
        // The usual places come first: a project may have a `history/` of its own.
        PLACES.iter().map(|place| folder.join(place)).chain([folder.to_owned()]).find(is_root)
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
