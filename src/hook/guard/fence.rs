//! Whether the active tasks let an agent write one of the project's files.

use std::collections::hash_map::{Entry, HashMap};
use std::iter::Fuse;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::project::{Approvals, Policy, Project, StateFiles};
use crate::base::scope::{self, Scope};
use crate::base::text::{shell_word, some_of};
use crate::board::Board;
use crate::hook::active;
use crate::hook::place::is_governed;
use crate::task::contract::{Approval, Contract};
use crate::task::{Stage, Task};
use crate::ui;

const ENTRIES_SHOWN: usize = 12;

/// The fences of the projects that one tool call writes to. A patch may name hundreds of files.
#[derive(Default)]
pub(super) struct Fences(HashMap<Utf8PathBuf, Fence>);

impl Fences {
    /// Why `path`, from the root, may not be written, if it may not.
    pub(super) fn objection(&mut self, project: &Project, path: &str) -> Result<Option<String>> {
        let fence = match self.0.entry(project.root.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Fence::of(project)?),
        };
        if fence.state.contains(path) || fence.allows(project, path) || fence.is_card(project, path)
        {
            return Ok(None);
        }
        if project.config.policy.standing.iter().any(|entry| entry.covers([path])) {
            return Ok(None);
        }
        let objections = fence.grants.iter().filter_map(|grant| grant.objection(project, path));
        let reason = match objections.min_by_key(|(rank, _)| *rank) {
            Some((_, reason)) => reason,
            None if !is_governed(&project.root) || fence.exempt.contains(path) => return Ok(None),
            None => format!(
                "No approved task covers {path}, and this project wants one for every change. Run \
                 `{program} workflow plan {} --goal GOAL --file {} --validation COMMAND`, \
                 then stop and ask a person to approve it. If you were given a task that was \
                 planned elsewhere, take it up with `{program} workflow start TASK`.",
                active::named()?.map_or_else(|| "TASK".into(), |id| id.to_string()),
                typed(project, path),
                program = ui::program()
            ),
        };
        let aside =
            fence.unreadable.as_ref().map(|why| format!(" A task could not be read: {why}."));
        Ok(Some(reason + &aside.unwrap_or_default()))
    }
}

struct Fence {
    state: StateFiles,
    has_card_folders: bool,
    exempt: Scope,
    grants: Vec<Grant>,
    /// The active tasks that no path has needed yet.
    unread: Fuse<active::Tasks>,
    unreadable: Option<String>,
}

impl Fence {
    fn of(project: &Project) -> Result<Self> {
        Ok(Self {
            state: StateFiles::of(project),
            has_card_folders: false,
            exempt: Scope::new(&project.config.policy.exempt)?,
            grants: Vec::new(),
            unread: active::tasks(project)?.fuse(),
            unreadable: None,
        })
    }

    /// Reads tasks until one allows it.
    fn allows(&mut self, project: &Project, path: &str) -> bool {
        let mut is_allowed = self.grants.iter().any(|grant| grant.allows(path));
        while !is_allowed && let Some(task) = self.unread.next() {
            match task.and_then(|task| Grant::of(project, task)) {
                Ok(grant) => {
                    is_allowed = grant.as_ref().is_some_and(|grant| grant.allows(path));
                    self.grants.extend(grant);
                }
                Err(error) => self.unreadable = Some(project.describe(&error)),
            }
        }
        is_allowed
    }

    /// The board's settings may keep cards in other folders than the usual ones.
    fn is_card(&mut self, project: &Project, path: &str) -> bool {
        if Utf8Path::new(path).extension() == Some("md") && !self.has_card_folders {
            self.has_card_folders = true;
            for folder in Board::find(project).ok().flatten().iter().flat_map(Board::folders) {
                self.state.add_card_folder(project, &folder);
            }
        }
        self.state.contains(path)
    }
}

/// Of several objections, the one with the lowest rank is the likeliest to be the agent's task.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    ProposesThisPath,
    Approved,
    Proposed,
    Finished,
}

/// What one task lets an agent write.
struct Grant {
    contract: Contract,
    is_finished: bool,
    approvals: Approvals,
    /// The approval of this revision holds.
    holds: bool,
    /// The scope of the approval in force, and what is exempt.
    open: Scope,
}

impl Grant {
    fn of(project: &Project, task: Task) -> Result<Option<Self>> {
        let Some(contract) = &task.contract else { return Ok(None) };
        let (Policy { approvals, exempt: mut open, .. }, approval) =
            (task.policy(project)?, contract.approval());
        let holds = approval.holds() && contract.signature_fault(project, approvals).is_none();
        if holds {
            open.extend_from_slice(&contract.brief.scope);
        } else if approval == Approval::Candidate {
            // While an amendment waits, the earlier approval stays in force.
            open.extend(task.approval_in_force(project)?.into_iter().flat_map(|c| c.brief.scope));
        }
        let (is_finished, open) = (task.stage() == Stage::Finished, Scope::new(&open)?);
        Ok(task.contract.map(|contract| Self { contract, is_finished, approvals, holds, open }))
    }

    fn allows(&self, path: &str) -> bool {
        self.open.contains(path)
    }

    /// What to tell an agent about a path that no task allows.
    fn objection(&self, project: &Project, path: &str) -> Option<(Rank, String)> {
        let Contract { task_id: id, brief, revision, .. } = &self.contract;
        let amend =
            format!("`{} workflow amend {id} --add-scope {}`", ui::program(), typed(project, path));
        if self.holds {
            // Outside git no receipt is ever merged, so a finished task would object for ever.
            if self.is_finished && project.git().is_none() {
                return None;
            }
            let (rank, or_plan) = if self.is_finished {
                (Rank::Finished, " (other work needs its own plan)")
            } else {
                (Rank::Approved, "")
            };
            let reason = format!(
                "{path} is outside the approved scope of {id}: {}. If the task needs it, run \
                 {amend}{or_plan}, then stop and ask a person to approve.",
                some_of(&brief.scope, ENTRIES_SHOWN)
            );
            return Some((rank, reason));
        }
        if let Some(rejection) = self.contract.rejection() {
            let reason = format!(
                "{path} may not be changed. In {id}, {rejection}. Plan it again, then stop and ask for approval."
            );
            return Some((Rank::Proposed, reason));
        }
        let state = match self.contract.approval() {
            Approval::Candidate => "is not approved",
            Approval::Broken => "was edited after its approval",
            Approval::Sealed | Approval::Unsealed => "lacks a valid signature",
        };
        let (rank, first) = if Scope::new(&brief.scope).is_ok_and(|scope| scope.contains(path)) {
            (Rank::ProposesThisPath, "Stop".into())
        } else {
            (Rank::Proposed, format!("If the task needs it, run {amend}. Then stop"))
        };
        let reason = format!(
            "{path} may not be changed yet: revision {revision} of {id} {state}. {first} and ask a \
             person to run `{}`.",
            self.approvals.approval_of(id)
        );
        Some((rank, reason))
    }
}

/// The scope entry for a path from the root, as it must be typed in the agent's folder.
fn typed(project: &Project, path: &str) -> String {
    shell_word(&project.as_typed(&scope::entry_for(path))).into_owned()
}
