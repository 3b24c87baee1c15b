//! Where tasks stand. Nothing here writes.

use anyhow::Result;
use serde::Serialize;

use super::briefing::Briefing;
use super::facts::{Facts, Review};
use super::gates::{self, Assessment};
use crate::base::ids::TaskId;
use crate::base::project::{Mode, Project};
use crate::session;
use crate::task::contract::{Approval, Closure};
use crate::task::{Stage, Task};

#[derive(Debug, Serialize)]
pub(crate) struct Status {
    #[serde(flatten)]
    pub(crate) assessment: Assessment,
    pub(crate) state: State,
    pub(crate) mode: Mode,
    pub(crate) goal: Option<String>,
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
    Ok(Status::of(&Facts::gather(project, Task::load(project, id)?)?))
}

#[derive(Debug, Serialize)]
pub(crate) struct Overview {
    pub(crate) tasks: Vec<Status>,
    /// Sessions and tasks that cannot be read.
    pub(crate) warnings: Vec<String>,
}

/// Every open task, by id.
pub(crate) fn overview(project: &Project) -> Result<Overview> {
    let listing = session::list(project)?;
    let mut warnings: Vec<_> =
        listing.unreadable.iter().map(|error| project.describe(error)).collect();
    let shared = super::facts::Shared::new(project);
    let mut tasks = Vec::new();
    for (_, task) in Task::load_all(project, listing.sessions)? {
        let open = task.map(|task| Some(task).filter(|task| task.stage() == Stage::Open));
        match open.and_then(|task| task.map(|task| Facts::gather_with(&shared, task)).transpose()) {
            Ok(facts) => tasks.extend(facts.as_ref().map(Status::of)),
            Err(error) => warnings.push(project.describe(&error)),
        }
    }
    Ok(Overview { tasks, warnings })
}

impl Status {
    fn of(facts: &Facts) -> Self {
        let assessment = gates::assess(facts);
        let state = match facts.task.stage() {
            Stage::Unknown => State::Unknown,
            Stage::Closed(Closure::Dropped) => State::Dropped,
            _ if assessment.next.is_none() => State::Done,
            _ => State::Open,
        };
        let goal = facts.task.contract.as_ref().map(|contract| contract.brief.goal.clone());
        Self { assessment, state, mode: facts.policy.mode, goal, rows: rows(facts) }
    }
}

fn rows(facts: &Facts) -> [Row; 6] {
    let bare = |state: &str| (state.to_owned(), String::new());
    let session = match facts.task.sessions.current() {
        Some(session) => {
            let state = if session.ephemeral && session.is_open() {
                "ephemeral".into()
            } else {
                session.status.to_string()
            };
            let claim = session.claimed_by.as_ref().map(|holder| format!(", claimed by {holder}"));
            (state, format!("{}{}", session.id, claim.unwrap_or_default()))
        }
        None if facts.task.stage() == Stage::Finished => bare("done"),
        None => bare("missing"),
    };
    let brief = facts.task.contract.as_ref().map_or_else(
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
    let recall = match &facts.briefing {
        Briefing::Compiled(_) => ("compiled".into(), facts.briefing_folder.clone()),
        Briefing::Missing => bare("missing"),
        Briefing::Unusable(why) => ("stale".into(), why.clone()),
    };
    let edit = bare(facts.edit.word());
    let review = match &facts.review {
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
