//! The briefing that a task has on disk, and whether it is usable.

use camino::Utf8PathBuf;

use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::recall::{self, Compiled, Payload};
use crate::task::Task;
use crate::task::contract::Approval;

#[derive(Debug, Default)]
pub(crate) enum Briefing {
    #[default]
    Missing,
    /// It cannot be read, is blocked, or is for another task or revision.
    Unusable(String),
    Compiled(Box<Compiled>),
}

impl Briefing {
    pub(crate) fn of(project: &Project, task: &Task) -> Self {
        let compiled = match Compiled::read(&folder(project, &task.id)) {
            Ok(Some(compiled)) => compiled,
            Ok(None) => return Self::Missing,
            Err(error) => return Self::Unusable(project.describe(&error)),
        };
        let meta = &compiled.meta;
        if meta.blocked {
            return Self::Unusable(format!(
                "the briefing is blocked: {}",
                meta.block_reason.as_deref().unwrap_or_default()
            ));
        }
        if !meta.task_id.is_empty() && TaskId::for_label(&meta.task_id) != task.id {
            return Self::Unusable(format!("the briefing is for {}", meta.task_id));
        }
        match compiled
            .revision()
            .filter(|revision| task.contract.is_some() && *revision != task.revision())
        {
            Some(revision) => Self::Unusable(format!("the briefing is for revision {revision}")),
            None => Self::Compiled(Box::new(compiled)),
        }
    }

    pub(crate) fn compiled(&self) -> Option<&Compiled> {
        match self {
            Self::Compiled(compiled) => Some(compiled),
            _ => None,
        }
    }
}

pub(crate) fn folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    recall::folder_of(project, task.as_str())
}

/// A briefing that was not made from this revision may lack the guidance that its scope calls for.
pub(crate) fn needs_compiling(project: &Project, task: &Task) -> bool {
    let briefing = Briefing::of(project, task);
    briefing
        .compiled()
        .is_none_or(|compiled| compiled.revision().is_none() || !compiled.drift().is_empty())
}

/// The PHP tool sealed nothing, but its briefing holds a copy of what was approved.
pub(crate) fn approval(project: &Project, task: &Task) -> Approval {
    let Some(contract) = &task.contract else { return Approval::Candidate };
    let differs = |payload: Payload| match payload {
        Payload::TaskContext(copy)
            if copy.revision == Some(contract.revision)
                && copy.status.as_deref() == Some("approved") =>
        {
            let brief = &contract.brief;
            (copy.goal.trim(), &copy.scope, &copy.validation)
                != (brief.goal.trim(), &brief.scope, &brief.validation)
        }
        _ => false,
    };
    let facts = || Compiled::read(&folder(project, &task.id)).ok()??.facts().ok();
    match contract.approval() {
        Approval::Unsealed if facts().into_iter().flatten().any(|fact| differs(fact.payload)) => {
            Approval::Broken
        }
        approval => approval,
    }
}
