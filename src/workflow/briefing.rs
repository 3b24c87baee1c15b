//! A task's briefing: compiling it from the contract, and judging the one on disk.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::store::Transaction;
use crate::board::Board;
use crate::recall::{self, Compilation, Compiled, KanbanContext, Payload, Request};
use crate::task::Task;
use crate::task::contract::{Approval, Contract, Status};

/// The commands that hard constraints require, by constraint id.
pub(super) type Constraints = BTreeMap<String, Vec<String>>;

#[derive(Debug)]
pub(crate) enum Briefing {
    Missing,
    /// It cannot be read, is blocked, or is for another task or revision.
    Unusable(String),
    Compiled(Box<Compiled>),
}

impl Briefing {
    pub(super) fn of(project: &Project, task: &Task) -> Self {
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

    pub(super) fn compiled(&self) -> Option<&Compiled> {
        match self {
            Self::Compiled(compiled) => Some(compiled),
            _ => None,
        }
    }
}

pub(super) fn folder(project: &Project, task: &TaskId) -> Utf8PathBuf {
    recall::folder_of(project, task.as_str())
}

/// A briefing that was not made from this revision may lack the guidance that its scope calls for.
pub(super) fn needs_compiling(project: &Project, task: &Task) -> bool {
    let briefing = Briefing::of(project, task);
    briefing
        .compiled()
        .is_none_or(|compiled| compiled.revision().is_none() || !compiled.drift().is_empty())
}

/// The PHP tool sealed nothing, but its briefing holds a copy of what was approved.
pub(super) fn approval(project: &Project, task: &Task) -> Approval {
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

/// Stages the briefing of a contract that is, or is about to be, approved.
pub(super) fn compile(
    project: &Project,
    tx: &mut Transaction,
    contract: &Contract,
    source: &Utf8Path,
) -> Result<Constraints> {
    let brief = contract.brief.clone();
    let task = recall::Task {
        id: contract.task_id.to_string(),
        description: brief.goal,
        files: brief.scope.clone(),
        scopes: brief.scope,
        non_goals: brief.non_goals,
        validation: brief.validation,
        tags: brief.tags,
        behavior_anchors: brief.behavior_anchors,
        targets: Vec::new(),
        status: Some(Status::Approved.to_string()),
        revision: Some(contract.revision),
        source_path: source.to_string(),
    };
    stage(project, tx, &contract.task_id, task)
}

/// Stages the briefing of a task that has no brief.
pub(super) fn compile_for_files(
    project: &Project,
    tx: &mut Transaction,
    id: &TaskId,
    files: &[String],
) -> Result<()> {
    stage(
        project,
        tx,
        id,
        recall::Task { id: id.to_string(), files: files.to_vec(), ..Default::default() },
    )
    .map(drop)
}

fn stage(
    project: &Project,
    tx: &mut Transaction,
    id: &TaskId,
    task: recall::Task,
) -> Result<Constraints> {
    let manifest =
        Some(project.layout.learning.join("recall-documents.json")).filter(|file| file.is_file());
    let listed =
        project.config.recall.document_manifests.iter().map(|path| project.root.join(path));
    let mut document_manifests: Vec<_> = manifest.into_iter().chain(listed).collect();
    document_manifests.dedup();
    let request = Request {
        task,
        folder: folder(project, id),
        kanban: card(project, tx, id)?,
        document_manifests,
        navigation: true,
        ..Default::default()
    };
    match recall::compile(project, tx, &request)? {
        Compilation::Blocked(block) => {
            refuse!(Conflict, "the briefing of {id} is BLOCKED: {}", block.reason; "{}", block.hint)
        }
        Compilation::Briefed(briefing) => {
            let required = briefing
                .constraints
                .into_iter()
                .filter(|constraint| !constraint.commands.is_empty());
            Ok(required.map(|constraint| (constraint.id, constraint.commands)).collect())
        }
    }
}

/// The task's card, where the project has shown that it works by its board.
fn card(project: &Project, tx: &Transaction, id: &TaskId) -> Result<Option<KanbanContext>> {
    let in_use = |board: &Board<'_>| board.has_config_file() || project.config.policy.follow_board;
    let Some(board) = Board::find(project)?.filter(in_use) else { return Ok(None) };
    let Some(card) = board.card_after(tx, id)? else { return Ok(None) };
    let path = project.relative(&board.path_of(&card));
    let fields = recall::Card {
        title: card.title,
        lane: card.lane.to_string(),
        status: card.status,
        priority: card.priority,
        summary: card.summary,
        next_action: card.next_action,
        validation: card.validation,
        task_brief: card.task_brief,
        handoff_notes: card.handoff_notes,
    };
    KanbanContext::new(id.as_str(), &path, &card.revision, &fields).map(Some)
}
