//! Compiling a task's briefing from the approved guidance, and logging what came of it.

mod blocks;
mod briefing;
mod bundle;
mod compile;
mod compiled;
mod documents;
mod draft;
mod explain;
mod facts;
mod feedback;
mod in_force;
mod insights;
mod kanban;
mod map_facts;
mod outcomes;
mod page;
mod plan;
mod reach;
mod selection;
mod task;
mod verification;

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::compile::{Briefing, Compilation, Request, RequiredConstraint, compile};
pub(crate) use self::compiled::{Compiled, Meta};
pub(crate) use self::draft::DRAFT_FILE;
pub(crate) use self::explain::{Explanation, explain};
pub(crate) use self::facts::{Fact, Payload};
pub(crate) use self::in_force::rules_in_words;
pub(crate) use self::kanban::{Card, KanbanContext};
pub(crate) use self::map_facts::{MapFacts, MapQuery};
pub(crate) use self::outcomes::{
    OwedOutcomes, Recorder, RuleOutcome, log_draft, log_outcomes, owed_outcomes,
};
pub(crate) use self::task::Task;
pub(crate) use self::verification::GateKind;
use crate::base::ids::TaskId;
use crate::base::project::Project;

/// Where the briefing of the task with this id or label belongs.
pub(crate) fn folder_of(project: &Project, task: &str) -> Utf8PathBuf {
    project.layout.recall.join(TaskId::for_label(task).as_str())
}

/// `path` as a briefing stores it. Of a file outside the project, that is only its name.
fn stored_path(project: &Project, path: &Utf8Path) -> String {
    if path.is_relative() || path.starts_with(&project.root) {
        project.relative(path)
    } else {
        path.file_name().unwrap_or(".").to_owned()
    }
}
