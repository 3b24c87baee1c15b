//! The task that a briefing is for.

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stored_path;
use crate::base::error::refuse;
use crate::base::json::{self, or_default};
use crate::base::project::Project;
use crate::base::text;
use crate::learn::VERSION;

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Task {
    pub(crate) id: String,
    pub(crate) description: String,
    /// Files, folders and globs: the only paths that selection uses.
    pub(crate) files: Vec<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) non_goals: Vec<String>,
    pub(crate) validation: Vec<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) behavior_anchors: Vec<String>,
    pub(crate) targets: Vec<String>,
    /// The brief's status; `approved` gives the task more authority.
    pub(crate) status: Option<String>,
    pub(crate) revision: Option<u32>,
    /// The brief's file. Empty for a task that has none.
    pub(crate) source_path: String,
}

/// A work brief, a contract, or a plain task file.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object")]
struct Brief {
    id: Option<String>,
    task_id: Option<String>,
    description: Option<String>,
    goal: Option<String>,
    files: Option<Vec<Value>>,
    scopes: Option<Vec<Value>>,
    scope: Option<Vec<Value>>,
    non_goals: Option<Vec<Value>>,
    validation: Option<Vec<Value>>,
    tags: Option<Vec<Value>>,
    behavior_anchors: Option<Vec<Value>>,
    #[serde(deserialize_with = "or_default")]
    targets: Vec<String>,
    status: Option<String>,
    revision: Option<std::num::NonZeroU32>,
}

impl Task {
    pub(crate) fn from_brief(path: &Utf8Path) -> Result<Self> {
        let Some(brief) = json::read_versioned::<Brief>(path, &[VERSION])? else {
            refuse!(NotFound, "the brief {path} does not exist"; "name an existing file, or use --task and --file");
        };
        let Some(id) =
            [brief.id, brief.task_id].into_iter().flatten().find(|id| !id.trim().is_empty())
        else {
            refuse!(Invalid, "{path} names no task"; "give it an `id` or a `task_id`");
        };
        if brief.targets.iter().any(|target| target.trim().is_empty()) {
            refuse!(Invalid, "{path} has a blank entry in `targets`"; "write each target as Class::method");
        }
        let list = |entries: Option<&Vec<Value>>| {
            text::tidy_list(entries.into_iter().flatten().filter_map(Value::as_str))
        };
        Ok(Self {
            id,
            description: brief.description.or(brief.goal).unwrap_or_default(),
            files: list(brief.files.as_ref().or(brief.scope.as_ref())),
            scopes: list(brief.scopes.as_ref().or(brief.scope.as_ref())),
            non_goals: list(brief.non_goals.as_ref()),
            validation: list(brief.validation.as_ref()),
            tags: list(brief.tags.as_ref()),
            behavior_anchors: list(brief.behavior_anchors.as_ref()),
            targets: brief.targets,
            status: brief.status,
            revision: brief.revision.map(Into::into),
            source_path: path.to_string(),
        })
    }

    /// The task as the bundle stores it: tidy lists, and no path that is true on one machine only.
    pub(super) fn as_stored(&self, project: &Project) -> Self {
        let paths = |entries: &[String]| {
            text::tidy_list(entries.iter().map(|entry| match Utf8Path::new(entry.trim()) {
                path if path.starts_with(&project.root) => project.relative(path),
                _ => entry.clone(),
            }))
        };
        Self {
            id: self.id.trim().to_owned(),
            description: self.description.clone(),
            files: paths(&self.files),
            scopes: paths(&self.scopes),
            non_goals: text::tidy_list(&self.non_goals),
            validation: text::tidy_list(&self.validation),
            tags: text::tidy_list(&self.tags),
            behavior_anchors: text::tidy_list(&self.behavior_anchors),
            targets: text::tidy_list(&self.targets),
            status: self.status.clone(),
            revision: self.revision,
            source_path: match self.source_path.as_str() {
                "" => "inline".into(),
                path => stored_path(project, path.into()),
            },
        }
    }
}
