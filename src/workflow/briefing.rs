//! Compiling a task's briefing from its contract.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::Utf8Path;

use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::store::{IGNORE_ALL, Transaction};
use crate::board::Board;
use crate::judge::briefing::folder;
use crate::recall::{self, Compilation, KanbanContext, Request};
use crate::task::contract::{Contract, Status};

/// The commands that hard constraints require, by constraint id.
pub(super) type Constraints = BTreeMap<String, Vec<String>>;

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
    // A briefing quotes files, and an older set-up does not ignore the folder of briefings.
    if !project.layout.recall.join(".gitignore").exists() {
        tx.create(&folder(project, &contract.task_id).join(".gitignore"), IGNORE_ALL)?;
    }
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
