//! All that waits for a person, in every worktree and on every branch.

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::show::State;
use crate::base::clock::Time;
use crate::base::ids::TaskId;
use crate::base::json::display_as_json_name;
use crate::base::order::Order;
use crate::base::project::{Approvals, Project};
use crate::base::step::{ProposalMove, Step};
use crate::judge::work_tree::Reader;
use crate::learn::{Candidates, Root};
use crate::runner::chat::{Need, Waiting};
use crate::task::Task;
use crate::task::places::{self, Place, Records};

#[derive(Debug, Serialize)]
pub(crate) struct Inbox {
    /// Oldest first.
    pub(crate) items: Vec<Item>,
    /// The tasks that are with their agents, or accepted and not yet merged.
    #[serde(skip)]
    pub(crate) others: Vec<Other>,
    /// What could not be read.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Item {
    /// For a proposal, its own id.
    pub(crate) task_id: String,
    pub(crate) kind: Kind,
    /// The project's folder in a worktree, or the name of a branch.
    #[serde(rename = "where")]
    pub(crate) place: String,
    pub(crate) branch: Option<String>,
    pub(crate) summary: String,
    pub(crate) command: Step,
    pub(crate) since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Plan,
    Amendment,
    Blocked,
    Finished,
    /// A supervised run waits for an answer, or for the approval of its solver.
    Question,
    /// A rule.
    Proposal,
}
display_as_json_name!(Kind);

#[derive(Debug)]
pub(crate) struct Other {
    pub(crate) task_id: TaskId,
    pub(crate) place: String,
    pub(crate) state: State,
    pub(crate) goal: String,
}

pub(crate) fn inbox(project: &Project) -> Result<Inbox> {
    let (mut places, mut warnings) = Place::worktrees(project);
    places.extend(Place::branches(project.git().as_ref())?);
    let tasks = places::unmerged(project, &places, &mut warnings);
    let mut inbox = Inbox { items: Vec::new(), others: Vec::new(), warnings };
    for records in &tasks {
        if let Err(error) = inbox.add_task(project, records) {
            inbox.warnings.push(format!("{}: {}", records.id(), project.describe(&error)));
        }
    }
    inbox.items.extend(places.iter().flat_map(questions));
    inbox.add_proposals(project, &places);
    inbox.items.order_by_key(|item| item.since.instant());
    Ok(inbox)
}

impl Inbox {
    fn add_task(&mut self, project: &Project, records: &Records) -> Result<()> {
        let (id, contract, place) = (records.id(), &records.contract, &records.place);
        let facts = match place.project() {
            // Only the work tree knows whether the receipt still stands, and only the sessions how a PHP task ended.
            Some(project) if records.receipt.is_some() || contract.is_from_php() => {
                Some(Reader::new(project, None).facts(&Task::load(project, id)?)?)
            }
            None if contract.is_from_php() && contract.approval().holds() => return Ok(()),
            _ => None,
        };
        let state = State::of(records, facts.as_ref());
        let (goal, show) = (contract.brief.goal.clone(), Step::Show(id.clone()));
        let (kind, summary, command, since) =
            match (state, records.notes.block(records.receipt.as_ref()), &records.receipt) {
                (State::Plan | State::Amendment, ..) => {
                    let kind = if state == State::Plan { Kind::Plan } else { Kind::Amendment };
                    let signed = place.project().unwrap_or(project).config.policy.approvals
                        == Approvals::Signed;
                    let approve = Step::ApproveRevision {
                        task: id.clone(),
                        revision: contract.revision,
                        signed,
                    };
                    let command = if place.project().is_some() { approve } else { show };
                    (kind, goal, command, contract.created_at.clone())
                }
                (State::Blocked, Some(block), _) => (Kind::Blocked, block.text, show, block.at),
                (State::Finished, _, Some(receipt)) => {
                    (Kind::Finished, goal, show, receipt.closed_at.clone())
                }
                (State::Closed | State::Merged, ..) => return Ok(()),
                _ => {
                    self.others.push(Other {
                        task_id: id.clone(),
                        place: place.name().into(),
                        state,
                        goal,
                    });
                    return Ok(());
                }
            };
        self.items.push(Item::new(place, id, kind, summary, command, since));
        Ok(())
    }

    /// A proposal that has been decided on in one place waits nowhere.
    fn add_proposals(&mut self, here: &Project, places: &[Place]) {
        let (mut waiting, mut decided, mut trees) = (Vec::new(), HashSet::new(), HashSet::new());
        let (git, root) = (here.git(), here.relative(&here.layout.learning));
        for place in places {
            let found = match (place, &git) {
                (Place::Worktree(project), _) => {
                    Root::of(project).and_then(|root| Candidates::of(&root))
                }
                (Place::Branch { commit, .. }, Some(git)) => {
                    Candidates::at(git, *commit, &root, &mut |tree| trees.insert(tree))
                }
                (Place::Branch { .. }, None) => continue,
            };
            match found {
                Ok(found) => {
                    waiting.extend(found.waiting.into_iter().map(|proposal| (place, proposal)));
                    decided.extend(found.decided);
                }
                Err(error) => {
                    self.warnings.push(format!("{}: {}", place.name(), here.describe(&error)))
                }
            }
        }
        for (place, proposal) in waiting.into_iter().filter(|(_, it)| decided.insert(it.id.clone()))
        {
            let command =
                Step::Proposal { id: Some(proposal.id.clone()), to: ProposalMove::Approve };
            let (summary, since) = (proposal.gist().to_owned(), proposal.created_at.clone());
            self.items.push(Item::new(
                place,
                &proposal.id,
                Kind::Proposal,
                summary,
                command,
                since,
            ));
        }
    }
}

fn questions(place: &Place) -> Vec<Item> {
    let item = |Waiting { task, need, since, .. }: Waiting| {
        let (summary, command) = match need {
            Need::Answer(question) => (question.text, Step::AnswerRun(task.clone())),
            Need::Approval(proposal) => (
                format!(
                    "May the run use the solver {}? {}",
                    proposal.solver.name, proposal.solver.summary
                ),
                Step::ApproveSolver { task: task.clone(), signed: proposal.needs_signature },
            ),
        };
        Item::new(place, &task, Kind::Question, summary, command, since)
    };
    place.project().map(Waiting::all).into_iter().flatten().map(item).collect()
}

impl Item {
    fn new(
        place: &Place,
        id: &impl ToString,
        kind: Kind,
        summary: String,
        command: Step,
        since: Time,
    ) -> Self {
        let (task_id, branch) = (id.to_string(), place.branch());
        Self { task_id, kind, place: place.name().into(), branch, summary, command, since }
    }
}
