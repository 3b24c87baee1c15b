//! One look at the work tree, which any number of tasks can be measured against.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Stage, Task};
use crate::base::git::{Change, FileId, Files, Git, IgnoreRules, ObjectId, Snapshot};
use crate::base::ids::TaskId;
use crate::base::project::{Project, StateFiles};
use crate::base::scope::Scope;
use crate::board::Board;
use crate::session;
use crate::task::contract::Contract;

/// Reads each thing once, when first asked. Make a new one after anything may have changed.
///
/// In a monorepo it sees the sibling packages too, by paths that start with `../`.
pub(crate) struct Observer<'a> {
    pub(crate) project: &'a Project,
    pub(crate) git: Option<Git>,
    /// The whole repository, where the project is only one folder of it.
    monorepo: Option<Git>,
    pub(crate) state: StateFiles,
    snapshot: OnceCell<Rc<Snapshot>>,
    commits: RefCell<Vec<(ObjectId, Rc<Files>)>>,
    neighbours: OnceCell<Neighbours>,
}

impl<'a> Observer<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        let mut state = StateFiles::of(project);
        // Settings that cannot be read are for `verify` to report.
        for folder in Board::find(project).ok().flatten().iter().flat_map(Board::folders) {
            state.add_card_folder(project, &folder);
        }
        let (snapshot, commits, neighbours) = Default::default();
        let git = project.git();
        let monorepo = git
            .iter()
            .filter(|git| !git.prefix().is_empty())
            .find_map(|git| Git::around(git.top()));
        Self { project, git, monorepo, state, snapshot, commits, neighbours }
    }

    /// The work tree under today's ignore rules, less workflow state.
    pub(crate) fn snapshot(&self) -> Result<Rc<Snapshot>> {
        if let Some(snapshot) = self.snapshot.get() {
            return Ok(snapshot.clone());
        }
        let snapshot = self.snapshot_with(&IgnoreRules::new())?;
        Ok(self.snapshot.get_or_init(|| snapshot).clone())
    }

    pub(super) fn snapshot_with(&self, replaced: &IgnoreRules) -> Result<Rc<Snapshot>> {
        let is_state = |path: &str| self.state.contains(path);
        let mut snapshot =
            Snapshot::take_with(&self.project.root, self.git.as_ref(), &is_state, replaced)?;
        if let Some((own, whole)) = self.git.as_ref().zip(self.monorepo.as_ref()) {
            let all =
                Snapshot::take(whole.top(), Some(whole), &|path| !is_sibling_code(own, path))?;
            snapshot.files.extend(siblings(own, all.files));
        }
        Ok(snapshot.into())
    }

    /// The files of `commit`, less workflow state.
    pub(crate) fn files(&self, git: &Git, commit: ObjectId) -> Result<Rc<Files>> {
        const KEPT: usize = 8;
        let mut commits = self.commits.borrow_mut();
        if let Some((_, files)) = commits.iter().find(|(id, _)| *id == commit) {
            return Ok(files.clone());
        }
        let mut files = self.files_and_state(git, commit)?;
        files.retain(|path, _| !self.state.contains(path));
        let files = Rc::new(files);
        commits.truncate(KEPT);
        commits.insert(0, (commit, files.clone()));
        Ok(files)
    }

    /// The files of `commit`, with the project's own workflow state.
    pub(crate) fn files_and_state(&self, git: &Git, commit: ObjectId) -> Result<Files> {
        let mut files = git.files(commit)?;
        if let Some(whole) = &self.monorepo {
            files.extend(siblings(git, whole.files(commit)?));
        }
        Ok(files)
    }

    /// Whether a change outside the contract's scope is another task's work.
    pub(super) fn is_other_work(&self, contract: &Contract, change: &Change) -> bool {
        let neighbours =
            self.neighbours.get_or_init(|| Neighbours::load(self.project).unwrap_or_default());
        let planned_at =
            contract.baseline.as_ref().map_or(&contract.created_at, |b| &b.taken_at).instant();
        neighbours.open_scopes.contains(&change.path)
            || neighbours.finished.get(&change.path).into_iter().flatten().any(|done| {
                done.task != contract.task_id
                    && done.closed_at >= planned_at
                    && done.file == change.after
            })
    }
}

fn siblings(git: &Git, from_top: Files) -> impl Iterator<Item = (String, FileId)> {
    let outside = from_top.into_iter().filter(|(path, _)| is_sibling_code(git, path));
    outside.map(|(path, file)| (git.path_from_root(&path), file))
}

fn is_sibling_code(git: &Git, from_top: &str) -> bool {
    let is_state = |part| [".agent-loop", ".agent-map"].contains(&part);
    !from_top.starts_with(git.prefix()) && !from_top.split('/').any(is_state)
}

/// What this checkout's open tasks and all finished ones account for. A task that cannot be read accounts for nothing.
#[derive(Default)]
struct Neighbours {
    open_scopes: Scope,
    finished: FxHashMap<String, Vec<FinishedFile>>,
}

struct FinishedFile {
    task: TaskId,
    closed_at: Option<Timestamp>,
    file: Option<FileId>,
}

impl Neighbours {
    fn load(project: &Project) -> Result<Self> {
        let mut entries = Vec::new();
        let mut finished = FxHashMap::<_, Vec<_>>::default();
        let tasks = Task::load_all(project, session::list(project)?.sessions)?;
        for task in tasks.filter_map(|(_, task)| task.ok()) {
            let is_open =
                task.stage() == Stage::Open && task.closure().is_none() && task.is_own(project);
            let approved = task.contract.filter(|contract| is_open && contract.approval().holds());
            entries.extend(approved.into_iter().flat_map(|contract| contract.brief.scope));
            let Some(receipt) = task.receipt else { continue };
            for (path, file) in receipt.changes {
                let done = FinishedFile {
                    task: task.id.clone(),
                    closed_at: receipt.closed_at.instant(),
                    file,
                };
                finished.entry(path).or_default().push(done);
            }
        }
        Ok(Self { open_scopes: Scope::new(&entries)?, finished })
    }
}
