//! A person's decisions. Each calls the function behind a command, and names what the person had read.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::routes::Site;
use crate::base::digest;
use crate::base::error::refuse;
use crate::base::ids::{Actor, TaskId};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::learn::{self, Activation, Lineage, Root, Transition};
use crate::map::{self, Index, NO_PROGRESS, Selection};
use crate::runner::chat::{Need, Waiting};
use crate::task::places::Place;
use crate::workflow::{self, Briefs, Comment, Consent, Reviewer};

/// What a form is for. The script adds `by` and `text`, and to a comment its `file` and `line`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(super) enum Action {
    Approve {
        task: TaskId,
        revision: u32,
    },
    Reject {
        task: TaskId,
        revision: u32,
    },
    Comment {
        task: TaskId,
        snapshot: String,
        file: Option<String>,
        line: Option<usize>,
    },
    Reply {
        task: TaskId,
        number: usize,
    },
    Accept {
        task: TaskId,
        snapshot: String,
    },
    ApproveProposal {
        id: String,
        digest: String,
    },
    RejectProposal {
        id: String,
        digest: String,
    },
    /// So that callers can be looked up.
    BuildMap,
    /// A run's question, or its solver.
    Answer {
        task: TaskId,
        token: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Request {
    #[serde(flatten)]
    pub(super) action: Action,
    #[serde(rename = "where")]
    pub(super) place: String,
    #[serde(default, skip_serializing)]
    pub(super) by: String,
    #[serde(default, skip_serializing)]
    pub(super) text: String,
}

#[derive(Serialize)]
pub(super) struct Done {
    ok: bool,
    message: String,
}

pub(super) fn on(site: &Site, body: &[u8]) -> Result<Done> {
    if site.is_read_only {
        refuse!(Forbidden, "this page was started in an agent's shell, so it is read-only"; "a person starts it in their own terminal");
    }
    let request: Request = serde_json::from_slice(body).context("the request is not understood")?;
    let Ok(by) = request.by.parse::<Actor>() else {
        refuse!(Invalid, "a decision needs your name"; "type it in at the top of the page");
    };
    let place = Place::named(&site.project()?, &request.place)?;
    Ok(Done { ok: true, message: decide(site, place.checked_out()?, &request, &by)? })
}

fn decide(
    site: &Site,
    project: &Project,
    Request { action, text, .. }: &Request,
    by: &Actor,
) -> Result<String> {
    let key = site.key.as_deref();
    let reviewer = |snapshot| Reviewer { by, snapshot: Some(snapshot) };
    Ok(match action {
        Action::Approve { task, revision } => {
            let consent = Consent { by, key, revision: Some(*revision) };
            let approved = workflow::approve(project, task, consent, Briefs::Yes)?;
            with_warnings(format!("{task} is approved."), &approved.remarks.warnings)
        }
        Action::Reject { task, revision } => {
            workflow::reject(project, task, by, text, Some(*revision))?;
            format!("Revision {revision} of {task} is rejected.")
        }
        Action::Comment { task, snapshot, file, line } => {
            let comment = Comment { text, file: file.as_deref(), line: *line };
            workflow::comment(project, task, reviewer(snapshot), &comment)?;
            format!("The comment holds {task} until it is answered.")
        }
        Action::Reply { task, number } => {
            workflow::reply(project, task, by, *number, "Withdrawn.")?;
            format!("Comment {number} is withdrawn.")
        }
        Action::Accept { task, snapshot } => {
            workflow::accept(project, task, reviewer(snapshot))?;
            format!("{task} is accepted.")
        }
        Action::ApproveProposal { id, digest } => {
            move_proposal(project, id, digest, &Transition::Approve { key }, by)?
        }
        Action::RejectProposal { id, digest } => {
            if text.trim().is_empty() {
                refuse!(Invalid, "the reason is blank"; "say what is wrong with the rule");
            }
            move_proposal(project, id, digest, &Transition::Reject { reason: text.trim() }, by)?
        }
        Action::BuildMap => {
            Index::build(&map::Place::of(project), &Selection::default(), NO_PROGRESS)?;
            "The map is built.".into()
        }
        Action::Answer { task, token } => {
            let waiting = waiting(project, task.as_str())?;
            if waiting.token != *token {
                refuse!(Conflict, "the run of {task} now waits for something else"; "reload the page");
            }
            match waiting.need {
                Need::Answer(_) if text.trim().is_empty() => {
                    refuse!(Invalid, "the answer is blank"; "type it in")
                }
                Need::Answer(_) => waiting.answer(project, text.trim(), Some(by))?,
                Need::Approval(_) => waiting.approve(project, by, key)?,
            }
            format!("The run of {task} takes that up when it is started again.")
        }
    })
}

pub(super) fn waiting(project: &Project, task: &str) -> Result<Waiting> {
    match Waiting::all(project).into_iter().find(|waiting| waiting.task.as_str() == task) {
        Some(waiting) => Ok(waiting),
        None => {
            refuse!(NotFound, "no run of {task} waits for a person"; "the inbox lists what still waits")
        }
    }
}

/// Names a proposal exactly as it reads.
pub(super) fn digest_of(proposal: &Lineage) -> Result<String> {
    digest::of_json(&proposal.record)
}

fn move_proposal(
    project: &Project,
    id: &str,
    read: &str,
    step: &Transition<'_>,
    by: &Actor,
) -> Result<String> {
    let root = Root::of(project)?;
    let proposal = learn::lineage(project, &root, id)?;
    if digest_of(&proposal)? != read {
        refuse!(Conflict, "{id} has changed since you read it"; "reload the page");
    }
    let mut moved = learn::move_proposal(project, &root, &proposal.entry.id, step, by)?;
    if let Some(Step::ActivateConstraint { id }) = &moved.next {
        let activation = Activation { manifest: None, overwrite: false };
        match learn::activate_constraint(project, &root, id, &activation) {
            Ok(_) => moved.next = None,
            Err(error) => moved.warnings.push(project.describe(&error)),
        }
    }
    let next = moved.next.map(|step| format!(" It takes effect after `{step}`."));
    Ok(with_warnings(
        format!("The rule is {}.{}", moved.to, next.unwrap_or_default()),
        &moved.warnings,
    ))
}

fn with_warnings(message: String, warnings: &[String]) -> String {
    warnings.iter().fold(message, |message, warning| format!("{message} Note: {warning}."))
}
