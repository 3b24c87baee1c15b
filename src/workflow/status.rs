//! Where tasks stand. Nothing here writes.

use anyhow::Result;
use serde::Serialize;

use super::{Term, terms_to_approve};
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::judge::briefing::Briefing;
use crate::judge::work_tree::Reader;
use crate::judge::{self, Assessment, Facts, Review};
use crate::task::contract::{Approval, Closure};
use crate::task::places::{self, Place, Records};
use crate::task::{Current, Stage, Task};

#[derive(Debug, Serialize)]
pub(crate) struct Status {
    #[serde(flatten)]
    pub(crate) assessment: Assessment,
    pub(crate) state: State,
    /// This checkout planned it or took it up.
    pub(crate) is_own: bool,
    pub(crate) goal: Option<String>,
    /// The project's folder in the worktree that has the task, if that is another one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) worktree: Option<String>,
    /// What a candidate asks for, against the last approval.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) terms: Vec<Term>,
    /// Why the agent gave up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) blocked: Option<String>,
    #[serde(skip)]
    pub(crate) rows: [Row; 6],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Unknown,
    Open,
    Done,
    Dropped,
}
crate::base::json::display_as_json_name!(State);

/// A label, a state and a detail.
pub(crate) type Row = (&'static str, String, String);

pub(crate) fn status(project: &Project, id: &TaskId) -> Result<Status> {
    Status::of(project, &Reader::new(project, None), &Task::load(project, id)?)
}

#[derive(Debug, Serialize)]
pub(crate) struct Overview {
    pub(crate) tasks: Vec<Status>,
    /// Sessions and tasks that cannot be read.
    pub(crate) warnings: Vec<String>,
}

/// Every task that is open, or that this checkout finished and has worked on since, by id.
pub(crate) fn overview(project: &Project) -> Result<Overview> {
    let current = Current::read(project)?;
    let mut warnings: Vec<_> =
        current.unreadable_sessions.iter().map(|error| project.describe(error)).collect();
    let reader = Reader::new(project, None);
    let may_be_open = |task: &Task| match task.stage() {
        Stage::Open => !task.is_dormant(project),
        Stage::Finished => task.is_own(project),
        Stage::Unknown | Stage::Closed(_) => false,
    };
    let mut tasks = Vec::new();
    for (_, task) in current.tasks {
        let status =
            |task| may_be_open(&task).then(|| Status::of(project, &reader, &task)).transpose();
        match task.and_then(status) {
            Ok(status) => tasks.extend(status.filter(|status| status.state == State::Open)),
            Err(error) => warnings.push(project.describe(&error)),
        }
    }
    Ok(Overview { tasks, warnings })
}

impl Overview {
    /// As a lead sees it: with each task that another worktree has taken further.
    pub(crate) fn with_other_worktrees(mut self, project: &Project) -> Self {
        let (worktrees, warnings) = Place::worktrees(project);
        self.warnings.extend(warnings);
        if worktrees.len() == 1 {
            return self;
        }
        let tasks = places::unmerged(project, &worktrees, &mut Vec::new());
        let is_here = |records: &Records| records.place.name() == project.root;
        for records in tasks.iter().filter(|records| !is_here(records)) {
            let (id, Some(other)) = (records.id(), records.place.project()) else { continue };
            if !tasks.iter().any(|own| own.id() == id && is_here(own)) {
                self.tasks.retain(|own| own.assessment.task_id != *id || own.worktree.is_some());
            }
            match status(other, id) {
                Ok(status) if status.state != State::Open => {}
                Ok(status) => self.tasks.push(Status {
                    worktree: Some(other.root.to_string()),
                    is_own: false,
                    ..status
                }),
                Err(error) => self.warnings.push(project.describe(&error)),
            }
        }
        self.tasks.order_by(|a, b| a.assessment.task_id.cmp(&b.assessment.task_id));
        self
    }

    /// As an agent sees it: someone else's task is not on offer.
    pub(crate) fn only_own(mut self) -> Self {
        self.tasks.retain(|status| status.is_own);
        self
    }
}

impl Status {
    fn of(project: &Project, reader: &Reader<'_>, task: &Task) -> Result<Self> {
        let facts = reader.facts(task)?;
        let assessment = judge::assess(&facts);
        let state = match task.stage() {
            Stage::Unknown => State::Unknown,
            Stage::Closed(Closure::Dropped) => State::Dropped,
            _ if assessment.next.is_none() => State::Done,
            _ => State::Open,
        };
        let goal = task.contract.as_ref().map(|contract| contract.brief.goal.clone());
        let terms = match task.contract.as_ref().filter(|contract| !contract.approval().holds()) {
            Some(candidate) => {
                terms_to_approve(project, task.files.last_approved()?.as_ref(), candidate)
            }
            None => Vec::new(),
        };
        Ok(Self {
            worktree: None,
            terms,
            blocked: facts.block.as_ref().map(|block| block.text.clone()),
            assessment,
            state,
            is_own: task.is_own(project),
            goal,
            rows: rows(project, task, &facts),
        })
    }
}

fn rows(project: &Project, task: &Task, facts: &Facts) -> [Row; 6] {
    let bare = |state: &str| (state.to_owned(), String::new());
    let session = match task.sessions.current() {
        Some(session) => {
            let state = if session.ephemeral && session.is_open() {
                "ephemeral".into()
            } else {
                session.status.to_string()
            };
            let claim = session.claimed_by.as_ref().map(|holder| format!(", claimed by {holder}"));
            (state, format!("{}{}", session.id, claim.unwrap_or_default()))
        }
        None if task.stage() == Stage::Finished => bare("done"),
        None => bare("missing"),
    };
    let brief = task.contract.as_ref().map_or_else(
        || bare("missing"),
        |contract| {
            let state = if facts.approval == Approval::Broken {
                "invalid".into()
            } else {
                contract.status.to_string()
            };
            let by = contract.approved_by.as_ref().map(|by| format!(", by {by}"));
            (state, format!("revision {}{}", contract.revision, by.unwrap_or_default()))
        },
    );
    let recall = match &facts.local.briefing {
        Briefing::Compiled(_) => {
            ("compiled".into(), project.relative(&judge::briefing::folder(project, &task.id)))
        }
        Briefing::Missing => bare("missing"),
        Briefing::Unusable(why) => ("stale".into(), why.clone()),
    };
    let edit = bare(facts.local.edit.word());
    let review = match &facts.local.review {
        Review::Missing => bare("missing"),
        Review::Invalid(_) => bare("invalid"),
        Review::Outdated(_) => bare("stale"),
        Review::Failed => bare("fail"),
        Review::Passed { status, warnings } => (status.to_string(), warnings.join(", ")),
    };
    let learning = facts.decision.as_ref();
    let learning = learning.map_or_else(
        || bare("missing"),
        |d| (d.decision.to_string(), format!("by {}", d.decided_by)),
    );
    [
        ("Session", session),
        ("Work brief", brief),
        ("Recall", recall),
        ("Edit bundle", edit),
        ("Review", review),
        ("Learning", learning),
    ]
    .map(|(label, (state, detail))| (label, state, detail))
}
