//! Parked runs, as a chat puts them before its person.

use anyhow::Result;
use camino::Utf8Path;

use crate::base::clock::Time;
use crate::base::digest;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::runner::folder::{self, RunFolder, Status};
use crate::runner::solver::{self, Consent};
use crate::runner::{Proposal, Question};
use crate::task::Task;
use crate::workflow;

pub(crate) struct Waiting {
    pub(crate) task: TaskId,
    /// Stands for exactly this question or solver, so that a late reply cannot land on another.
    pub(crate) token: String,
    pub(crate) need: Need,
    pub(crate) since: Time,
    folder: RunFolder,
}

pub(crate) enum Need {
    Answer(Question),
    Approval(Box<Proposal>),
}

impl Waiting {
    /// A run that cannot be read waits for nothing.
    pub(crate) fn all(project: &Project) -> Vec<Self> {
        let folders = RunFolder::latest_of_each(project).unwrap_or_default();
        folders.into_iter().filter_map(|folder| Self::of(project, folder)).collect()
    }

    fn of(project: &Project, folder: RunFolder) -> Option<Self> {
        let state = folder.state().ok()?;
        let (subject, need) = match (state.status, state.question) {
            (Status::WaitingForAnswer, Some(question)) => {
                (digest::of_json(&question).ok()?, Need::Answer(question))
            }
            (Status::WaitingForApproval, _) => {
                let proposal = Proposal::of(project, &folder).ok().filter(|p| p.needs_approval)?;
                (proposal.solver_sha256.clone(), Need::Approval(proposal.into()))
            }
            _ => return None,
        };
        // Someone may have finished or dropped the task by hand.
        let task = Task::load(project, &folder.task).ok()?;
        let finished_at = task.receipt.as_ref().and_then(|receipt| receipt.closed_at.instant());
        let is_overtaken = finished_at >= state.updated_at.instant()
            && workflow::status(project, &task.id).is_ok_and(|it| it.assessment.next.is_none());
        if is_overtaken || task.closure().is_some() {
            return None;
        }
        let token =
            format!("{:.24}", digest::sha256(format!("{} {} {subject}", folder.task, folder.id)));
        Some(Self { task: folder.task.clone(), token, need, since: state.updated_at, folder })
    }

    /// Records the answer, as `workflow answer` does.
    pub(crate) fn answer(&self, project: &Project, text: &str, by: Option<&Actor>) -> Result<()> {
        folder::answer(project, &self.task, text, by).map(drop)
    }

    /// Approves the solver that was shown, as `workflow solver approve` does.
    pub(crate) fn approve(
        &self,
        project: &Project,
        by: &Actor,
        key: Option<&Utf8Path>,
    ) -> Result<()> {
        let task = &self.task;
        let Need::Approval(proposal) = &self.need else {
            refuse!(Conflict, "the run of {task} waits for an answer"; "reply with /answer {task} TEXT");
        };
        solver::grant(
            project,
            &self.folder,
            &proposal.solver,
            Consent { by, key, automatic: false },
        )
    }
}
