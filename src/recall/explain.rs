//! Why each rule is, or is not, in a task's briefing.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;

use super::blocks::{self, Block};
use super::reach::{Match, Reach};
use super::selection::select;
use super::{Compiled, Payload, Task};
use crate::base::project::Project;
use crate::base::text::some_of;
use crate::learn::{Evaluated, ExclusionReason, Root, Rules};

const SHOWN_PATHS: usize = 4;

#[derive(Debug, Serialize)]
pub(crate) struct Explanation {
    pub(crate) task_id: String,
    pub(crate) files: Vec<String>,
    pub(crate) tags: Vec<String>,
    /// Judged as the learning root is now.
    pub(crate) rules: Vec<Explained>,
    pub(crate) rejections: Vec<String>,
    pub(crate) block: Option<Block>,
    /// Whether the compiled briefing has exactly the selected rules; `None` if there is none.
    pub(crate) briefing_is_current: Option<bool>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Explained {
    #[serde(flatten)]
    pub(crate) item: Evaluated,
    pub(crate) why: String,
}

pub(crate) fn explain(
    project: &Project,
    task: &Task,
    compiled: Option<&Compiled>,
) -> Result<Explanation> {
    let task = task.as_stored(project);
    let rules = Rules::load(&Root::of(project)?)?;
    let reach = Reach::new(&task.files, &task.tags);
    let selection = select(&rules, &reach, &task.files);

    let proposals = rules.guidance.iter().map(|item| &item.proposal);
    let guidance = proposals.map(|proposal| (&proposal.id, (proposal.scope(), &proposal.tags)));
    let constraints = rules.constraints.iter().map(|c| (&c.id, (c.scope.as_slice(), &c.tags)));
    let criteria: HashMap<_, _> = guidance.chain(constraints).collect();
    let explained = selection.evaluated.iter().filter_map(|item| {
        let (scope, tags) = criteria.get(&item.guidance_id)?;
        Some(Explained {
            why: why(item, reach.matches(scope, tags), scope, tags),
            item: item.clone(),
        })
    });
    let selected = selection.evaluated.iter().filter(|item| item.selected);
    let selected: HashSet<_> = selected.map(|item| &item.guidance_id).collect();
    let is_current = |Compiled { meta, .. }: &Compiled| {
        !meta.blocked && selected == meta.selected_ids().collect()
    };
    Ok(Explanation {
        rules: explained.collect(),
        rejections: selection.rejections.iter().map(|item| item.proposal.id.clone()).collect(),
        block: blocks::find(&rules, &selection),
        briefing_is_current: compiled.map(is_current),
        task_id: task.id.clone(),
        files: task.files.clone(),
        tags: task.tags.clone(),
    })
}

fn why(item: &Evaluated, found: Option<Match>, scope: &[String], tags: &[String]) -> String {
    let paths = some_of(scope, SHOWN_PATHS);
    let reason = match found {
        Some(Match::Global) => "it holds everywhere".into(),
        Some(Match::Files(files)) => {
            format!("its scope {paths} overlaps {}", some_of(&files, SHOWN_PATHS))
        }
        Some(Match::Tag(tag)) => format!("it shares the tag {tag}"),
        None if tags.is_empty() => format!("its scope {paths} overlaps none of the task's files"),
        None => format!(
            "its scope {paths} overlaps none of the task's files, and the task has none of its tags ({})",
            some_of(tags, SHOWN_PATHS)
        ),
    };
    match item.exclusion_reason {
        None | Some(ExclusionReason::NoScopeOverlap) => reason,
        Some(state) => format!("{reason}, but it is {state}"),
    }
}

impl Compiled {
    /// The task's id, files and tags, as it was compiled. A blocked briefing keeps no tags.
    pub(crate) fn subject(&self) -> Result<Task> {
        let tags = self.facts()?.into_iter().find_map(|fact| match fact.payload {
            Payload::TaskContext(task) => Some(task.tags),
            _ => None,
        });
        let (id, files) = (self.meta.task_id.clone(), self.meta.task_files.clone());
        Ok(Task { id, files, tags: tags.unwrap_or_default(), ..Task::default() })
    }
}
