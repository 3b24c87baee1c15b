//! One look at the work tree, which any number of tasks can be measured against.

use std::cell::{OnceCell, RefCell, RefMut};
use std::rc::Rc;

use anyhow::Result;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::{Current, Stage, Task};
use crate::base::clock::Time;
use crate::base::git::{
    Change, Descent, FileId, Files, Git, IgnoreRules, KnownIds, ObjectId, Selection, Snapshot,
    ignore_rules,
};
use crate::base::host_files;
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::project::{Project, StateFiles};
use crate::base::scope::Scope;
use crate::base::store::cache::Memo;
use crate::board::Board;
use crate::session::TaskSessions;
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
    digest: OnceCell<String>,
    known_ids: KnownIds,
    commits: RefCell<Vec<(ObjectId, Rc<Files>)>>,
    neighbours: RefCell<Option<Neighbours>>,
}

impl<'a> Observer<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        let mut state = StateFiles::of(project);
        // Settings that cannot be read are for `verify` to report.
        for folder in Board::find(project).ok().flatten().iter().flat_map(Board::folders) {
            state.add_card_folder(project, &folder);
        }
        let (snapshot, digest, commits, neighbours) = Default::default();
        let known_ids = Memo::new(project.layout.cache(), "content-ids").into();
        let git = project.git();
        let monorepo = git
            .iter()
            .filter(|git| !git.prefix().is_empty())
            .find_map(|git| Git::around(git.top()));
        Self { project, git, monorepo, state, snapshot, digest, known_ids, commits, neighbours }
    }

    /// The work tree under today's ignore rules, less workflow state and hosts' own files.
    pub(crate) fn snapshot(&self) -> Result<Rc<Snapshot>> {
        if let Some(snapshot) = self.snapshot.get() {
            return Ok(snapshot.clone());
        }
        let snapshot = self.snapshot_with(&IgnoreRules::new())?;
        Ok(self.snapshot.get_or_init(|| snapshot).clone())
    }

    pub(super) fn snapshot_with(&self, replaced: &IgnoreRules) -> Result<Rc<Snapshot>> {
        let (project, known_ids) = (self.project, Some(&self.known_ids));
        let contracts = project.relative(&project.layout.contracts()) + "/";
        let hides_all = |folder: &&Utf8PathBuf| {
            let rules = ignore_rules::read_patterns(folder.join(".gitignore").as_ref());
            rules.is_ok_and(|rules| ignore_rules::hide_all_else(&rules))
        };
        let ignored =
            [&project.layout.sessions, &project.layout.recall].into_iter().filter(hides_all);
        let ignored: Vec<_> = ignored.map(|folder| project.relative(folder) + "/").collect();
        let state = &self.state;
        // There may be thousands of finished tasks. A stray file among them counts once git tracks it.
        let descent = |folder: &str| match folder.strip_prefix(&contracts) {
            None if state.fills(folder) || ignored.iter().any(|it| it == folder) => Descent::Never,
            Some("") | None => Descent::Always,
            Some(_) => Descent::UnlessGitTracks("receipt.json"),
        };
        let leave_out = |path: &str| state.contains(path);
        let selection = Selection { leave_out: &leave_out, descent: &descent, replaced };
        let mut snapshot =
            Snapshot::take_with(&project.root, self.git.as_ref(), selection, known_ids)?;
        host_files::leave_out(&project.root, self.git.as_ref(), &mut snapshot.files);
        if let Some((own, whole)) = self.git.as_ref().zip(self.monorepo.as_ref()) {
            let prefix = own.prefix();
            let leave_out = |path: &str| !is_sibling_code(prefix, path);
            let descent =
                |folder: &str| if leave_out(folder) { Descent::Never } else { Descent::Always };
            let selection = Selection { descent: &descent, ..Selection::without(&leave_out) };
            let mut all = Snapshot::take_with(whole.top(), Some(whole), selection, known_ids)?;
            host_files::leave_out(whole.top(), Some(whole), &mut all.files);
            snapshot.files.extend(siblings(own, all.files));
        }
        self.known_ids.borrow_mut().save();
        Ok(snapshot.into())
    }

    /// Most tasks share one snapshot, whose digest is worked out once.
    pub(super) fn digest_of(&self, snapshot: &Rc<Snapshot>) -> String {
        if self.snapshot.get().is_some_and(|shared| Rc::ptr_eq(shared, snapshot)) {
            return self.digest.get_or_init(|| snapshot.digest()).clone();
        }
        snapshot.digest()
    }

    /// The files of `commit`, less workflow state.
    pub(crate) fn files(&self, git: &Git, commit: ObjectId) -> Result<Rc<Files>> {
        const KEPT: usize = 8;
        let mut commits = self.commits.borrow_mut();
        if let Some((_, files)) = commits.iter().find(|(id, _)| *id == commit) {
            return Ok(files.clone());
        }
        let own = git.files_without(commit, |path| self.state.contains(path))?;
        let files = Rc::new(self.with_siblings(git, commit, own)?);
        commits.truncate(KEPT);
        commits.insert(0, (commit, files.clone()));
        Ok(files)
    }

    /// The files of `commit`, with the project's own workflow state.
    pub(crate) fn files_and_state(&self, git: &Git, commit: ObjectId) -> Result<Files> {
        self.with_siblings(git, commit, git.files(commit)?)
    }

    fn with_siblings(&self, git: &Git, commit: ObjectId, mut files: Files) -> Result<Files> {
        if let Some(whole) = &self.monorepo {
            files.extend(siblings(git, whole.files(commit)?));
        }
        Ok(files)
    }

    /// Whether a change outside the contract's scope is another task's work.
    pub(super) fn is_other_work(&self, contract: &Contract, change: &Change) -> bool {
        let planned_at = contract.baseline.as_ref().map_or(&contract.created_at, |b| &b.taken_at);
        self.is_in_an_open_scope(&change.path)
            || self.was_finished_by_another(
                &contract.task_id,
                planned_at,
                &change.path,
                change.after,
            )
    }

    /// Whether one of this checkout's open, approved tasks may change the file.
    pub(crate) fn is_in_an_open_scope(&self, path: &str) -> bool {
        self.neighbours().open_scopes.contains(path)
    }

    /// Whether a task other than `task` has finished with exactly this `file`, at `since` or later.
    pub(crate) fn was_finished_by_another(
        &self,
        task: &TaskId,
        since: &Time,
        path: &str,
        file: Option<FileId>,
    ) -> bool {
        let (mut neighbours, since) = (self.neighbours(), since.instant());
        neighbours.read_finished_since(self.project, since);
        let mut finished = neighbours.finished.get(path).into_iter().flatten();
        finished.any(|done| done.task != *task && done.closed_at >= since && done.file == file)
    }

    fn neighbours(&self) -> RefMut<'_, Neighbours> {
        RefMut::map(self.neighbours.borrow_mut(), |known| {
            known.get_or_insert_with(|| Neighbours::load(self.project).unwrap_or_default())
        })
    }
}

fn siblings(git: &Git, from_top: Files) -> impl Iterator<Item = (String, FileId)> {
    let outside = from_top.into_iter().filter(|(path, _)| is_sibling_code(git.prefix(), path));
    outside.map(|(path, file)| (git.path_from_root(&path), file))
}

fn is_sibling_code(own_prefix: &str, from_top: &str) -> bool {
    let is_state = |part| [".agent-loop", ".agent-map"].contains(&part);
    !from_top.starts_with(own_prefix) && !from_top.split('/').any(is_state)
}

/// What this checkout's open tasks and all finished ones account for. A task that cannot be read accounts for nothing.
#[derive(Default)]
struct Neighbours {
    open_scopes: Scope,
    finished: FxHashMap<String, Vec<FinishedFile>>,
    /// The finished tasks that are not yet in `finished`, by the second in which each closed.
    unread: Vec<(i64, TaskId)>,
}

struct FinishedFile {
    task: TaskId,
    closed_at: Option<Timestamp>,
    file: Option<FileId>,
}

impl Neighbours {
    fn load(project: &Project) -> Result<Self> {
        let current = Current::read(project)?;
        let mut neighbours = Self { unread: current.finished, ..Self::default() };
        neighbours.unread.order_by_key(|(second, _)| *second);
        let mut entries = Vec::new();
        for task in current.tasks.into_iter().filter_map(|(_, task)| task.ok()) {
            let is_open =
                task.stage() == Stage::Open && task.closure().is_none() && task.is_own(project);
            let approved = task.contract.iter().filter(|c| is_open && c.approval().holds());
            entries.extend(approved.flat_map(|contract| contract.brief.scope.clone()));
            neighbours.add_receipt(task);
        }
        Ok(Self { open_scopes: Scope::new(&entries)?, ..neighbours })
    }

    fn read_finished_since(&mut self, project: &Project, time: Option<Timestamp>) {
        let since = time.map_or(i64::MIN, Timestamp::as_second);
        while let Some((_, id)) = self.unread.pop_if(|(second, _)| *second >= since) {
            if let Ok(task) = Task::with_sessions(project, &id, TaskSessions::default()) {
                self.add_receipt(task);
            }
        }
    }

    fn add_receipt(&mut self, task: Task) {
        let Some(receipt) = task.receipt else { return };
        let closed_at = receipt.closed_at.instant();
        for (path, file) in receipt.changes {
            let done = FinishedFile { task: task.id.clone(), closed_at, file };
            self.finished.entry(path).or_default().push(done);
        }
    }
}
