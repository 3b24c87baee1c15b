//! Whether the active tasks let an agent write one of the project's files.

use anyhow::Result;

use crate::base::project::{Project, StateFiles};
use crate::base::scope::Scope;
use crate::base::text::{shell_word, some_of};
use crate::board::Board;
use crate::hook::active;
use crate::hook::place::is_governed;
use crate::task::contract::Approval;
use crate::task::{Stage, Task};

const ENTRIES_SHOWN: usize = 12;

/// Why `path`, from the root, may not be written, if it may not.
pub(super) fn objection(project: &Project, path: &str) -> Result<Option<String>> {
    if StateFiles::of(project).contains(path) {
        return Ok(None);
    }
    let policy = &project.config.policy;
    let (mut objections, mut unreadable) = (Vec::new(), None);
    for task in active::tasks(project)? {
        match task.and_then(|task| Stance::of(project, &task, path)) {
            Ok(Stance::Allows) => return Ok(None),
            Ok(Stance::Objects { rank, reason }) => objections.push((rank, reason)),
            Ok(Stance::Silent) => {}
            Err(error) => unreadable = Some(project.describe(&error)),
        }
    }
    let reason = match objections.into_iter().min_by_key(|(rank, _)| *rank) {
        Some((_, reason)) => reason,
        None if !is_governed(&project.root) || Scope::new(&policy.exempt)?.contains(path) => {
            return Ok(None);
        }
        None => format!(
            "No approved task covers {path}, and this project wants one for every change. Run \
             `agent-loop workflow plan {} --goal GOAL --file {} --validation COMMAND`, \
             then stop and ask a person to approve it. If you were given a task that was \
             planned elsewhere, take it up with `agent-loop workflow start TASK`.",
            active::named()?.map_or_else(|| "TASK".into(), |id| id.to_string()),
            typed(project, path)
        ),
    };
    let aside = unreadable.map(|why| format!(" A task could not be read: {why}."));
    Ok((!is_card(project, path)).then(|| reason + &aside.unwrap_or_default()))
}

enum Stance {
    Allows,
    /// Of several, the one with the lowest rank is the likeliest to be the agent's task.
    Objects {
        rank: Rank,
        reason: String,
    },
    Silent,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    ProposesThisPath,
    Approved,
    Proposed,
    Finished,
}

impl Stance {
    fn of(project: &Project, task: &Task, path: &str) -> Result<Self> {
        let (id, Some(contract)) = (&task.id, &task.contract) else { return Ok(Self::Silent) };
        let (policy, scope) = (task.policy(project)?, &contract.brief.scope);
        let (is_covered, approval) = (Scope::new(scope)?.contains(path), contract.approval());
        let unsigned = || contract.signature_fault(project, policy.approvals).is_some();
        let holds = approval.holds() && !unsigned();
        if (is_covered && holds) || Scope::new(&policy.exempt)?.contains(path) {
            return Ok(Self::Allows);
        }
        let amend =
            format!("`agent-loop workflow amend {id} --add-scope {}`", typed(project, path));
        if holds {
            let rank =
                if task.stage() == Stage::Finished { Rank::Finished } else { Rank::Approved };
            // Outside git no receipt is ever merged, so a finished task would object for ever.
            if rank == Rank::Finished && project.git().is_none() {
                return Ok(Self::Silent);
            }
            let or_plan =
                if rank == Rank::Finished { " (other work needs its own plan)" } else { "" };
            let reason = format!(
                "{path} is outside the approved scope of {id}: {}. If the task needs it, run \
                 {amend}{or_plan}, then stop and ask a person to approve.",
                some_of(scope, ENTRIES_SHOWN)
            );
            return Ok(Self::Objects { rank, reason });
        }
        // While an amendment waits, the earlier approval stays in force.
        if approval == Approval::Candidate
            && let Some(last) = task.approval_in_force(project)?
            && Scope::new(&last.brief.scope)?.contains(path)
        {
            return Ok(Self::Allows);
        }
        let state = match approval {
            Approval::Candidate => "is not approved",
            Approval::Broken => "was edited after its approval",
            Approval::Sealed | Approval::Unsealed => "lacks a valid signature",
        };
        let (rank, first) = if is_covered {
            (Rank::ProposesThisPath, "Stop".into())
        } else {
            (Rank::Proposed, format!("If the task needs it, run {amend}. Then stop"))
        };
        let reason = format!(
            "{path} may not be changed yet: revision {} of {id} {state}. {first} and ask a person \
             to run `{}`.",
            contract.revision,
            policy.approvals.approval_of(id)
        );
        Ok(Self::Objects { rank, reason })
    }
}

/// A path from the root as it must be typed in the agent's folder.
fn typed(project: &Project, path: &str) -> String {
    shell_word(&project.as_typed(path)).into_owned()
}

/// The board's settings may keep cards in other folders than the usual ones.
fn is_card(project: &Project, path: &str) -> bool {
    if camino::Utf8Path::new(path).extension() != Some("md") {
        return false;
    }
    let mut state = StateFiles::of(project);
    for folder in Board::find(project).ok().flatten().iter().flat_map(Board::folders) {
        state.add_card_folder(project, &folder);
    }
    state.contains(path)
}
