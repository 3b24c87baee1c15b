//! Where a task is: in this checkout, in another worktree, or only on a branch.
//!
//! Contracts travel with branches, so a task can have many copies. The one that is furthest along counts.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use camino::Utf8Path;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::contract::{Contract, ContractFiles, HANDOFF_FILE, Receipt, Status, VERSIONS};
use super::notes::{self, Notes};
use super::{Current, Task, baseline};
use crate::base::error::refuse;
use crate::base::git::{Git, ObjectId};
use crate::base::ids::TaskId;
use crate::base::order::{self, Order};
use crate::base::project::Project;
use crate::base::step::Step;
use crate::base::text::{self, shell_word};
use crate::base::{digest, json, store};
use crate::session::TaskSessions;

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Worktree(Rc<Project>),
    /// Only a commit can change it, so nothing is written there.
    Branch {
        name: String,
        commit: ObjectId,
    },
}

/// One copy of a task's folder of contracts.
#[derive(Debug)]
pub(crate) struct Records {
    pub(crate) place: Place,
    pub(crate) contract: Contract,
    /// The other revisions, by number.
    pub(crate) history: Vec<Contract>,
    /// Only a sound one, for `contract`.
    pub(crate) receipt: Option<Receipt>,
    pub(crate) notes: Notes,
    pub(crate) handoff: Option<String>,
}

impl Place {
    /// The worktrees, this one first, and what kept any of them from being opened.
    pub(crate) fn worktrees(project: &Project) -> (Vec<Self>, Vec<String>) {
        let (mut places, mut warnings) = (vec![Self::Worktree(project.clone().into())], Vec::new());
        let roots = project.git().map(|git| git.worktree_roots()).transpose();
        let roots = roots.unwrap_or_else(|error| {
            warnings.push(format!("other worktrees are left out: {}", project.describe(&error)));
            None
        });
        for root in
            roots.into_iter().flatten().filter(|root| *root != project.root && root.is_dir())
        {
            match Project::at(root.clone(), root.clone()) {
                Ok(other) => places.push(Self::Worktree(other.into())),
                Err(error) => warnings.push(format!("{root} is left out: {error:#}")),
            }
        }
        (places, warnings)
    }

    /// The worktree or branch that [`Self::name`] gave this name.
    pub(crate) fn named(project: &Project, name: &str) -> Result<Self> {
        let worktree = Self::worktrees(project).0.into_iter().find(|place| place.name() == name);
        if let Some(place) = worktree {
            return Ok(place);
        }
        match Self::branches(project.git().as_ref())?.into_iter().find(|place| place.name() == name)
        {
            Some(place) => Ok(place),
            None => {
                refuse!(NotFound, "the worktree or branch {name} is gone"; "the inbox lists what still waits")
            }
        }
    }

    /// The local ones, then the fetched ones.
    pub(crate) fn branches(git: Option<&Git>) -> Result<Vec<Self>> {
        let branches = git.map(Git::branches).transpose()?.unwrap_or_default();
        Ok(branches.into_iter().map(|(name, commit)| Self::Branch { name, commit }).collect())
    }

    /// The project's folder in a worktree, or the name of a branch.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Worktree(project) => project.root.as_str(),
            Self::Branch { name, .. } => name,
        }
    }

    pub(crate) fn branch(&self) -> Option<String> {
        match self {
            Self::Worktree(project) => project.git()?.branch().ok()?,
            Self::Branch { name, .. } => Some(name.clone()),
        }
    }

    pub(crate) fn project(&self) -> Option<&Project> {
        match self {
            Self::Worktree(project) => Some(project),
            Self::Branch { .. } => None,
        }
    }

    /// The project to write in.
    pub(crate) fn checked_out(&self) -> Result<&Project> {
        let Some(project) = self.project() else {
            let name = self.name();
            refuse!(
                Conflict,
                "this is on the branch {name}, which no worktree has in that state, and agent-loop never commits";
                "check {} out, or pull it, and do this again", shell_word(name)
            );
        };
        Ok(project)
    }
}

/// The worktree that holds the task, if that is not this one. A task that is nowhere belongs here.
pub(crate) fn other_worktree(project: &Project, id: &TaskId) -> Result<Option<Project>> {
    let worktrees = Place::worktrees(project).0;
    if worktrees.len() == 1 {
        return Ok(None);
    }
    let found = leading(project, id, &worktrees)?;
    let other = found.as_ref().and_then(|records| records.place.project());
    Ok(other.filter(|other| other.root != project.root).cloned())
}

/// Refuses work on a task that only another worktree has.
pub(crate) fn ensure_here(project: &Project, id: &TaskId) -> Result<()> {
    if !ContractFiles::of(project, id).contract_path().exists()
        && let Some(Project { root, .. }) = other_worktree(project, id)?
    {
        refuse!(NotFound, "{id} is in the worktree {root}"; "run this there, or add -C {}", shell_word(root.as_str()));
    }
    Ok(())
}

/// The project in which a person's decision on the task is to be written.
pub(crate) fn worktree_of(project: &Project, id: &TaskId) -> Result<Project> {
    if let Some(other) = other_worktree(project, id)? {
        return Ok(other);
    }
    if Task::load(project, id)?.contract.is_none()
        && let Some(records) = leading(project, id, &Place::branches(project.git().as_ref())?)?
    {
        records.place.checked_out()?;
    }
    Ok(project.clone())
}

/// The task's records, wherever they are.
pub(crate) fn find(project: &Project, id: &TaskId) -> Result<Records> {
    let mut places = Place::worktrees(project).0;
    places.extend(Place::branches(project.git().as_ref())?);
    match leading(project, id, &places)? {
        Some(records) => Ok(records),
        None => {
            refuse!(NotFound, "no worktree or branch has a task {id}"; "`{}` lists what waits", Step::Inbox)
        }
    }
}

/// Of different tasks with one id, this checkout's own is meant.
fn leading(project: &Project, id: &TaskId, places: &[Place]) -> Result<Option<Records>> {
    let (git, mut copies) = (project.git(), Vec::new());
    let is_here = |place: &Place| place.name() == project.root;
    for place in places {
        match Records::read(project, git.as_ref(), place, id) {
            Ok(records) => copies.extend(records),
            Err(error) if is_here(place) => return Err(error),
            Err(_) => {}
        }
    }
    let own = copies.iter().find(|copy| is_here(&copy.place)).map(|copy| copy.first().clone());
    copies.retain(|copy| own.as_ref().is_none_or(|first| is_same_plan(first, copy.first())));
    let mut leaders = furthest(copies);
    if leaders.iter().any(|copy| is_here(&copy.place)) {
        leaders.retain(|copy| is_here(&copy.place));
    } else if leaders.iter().any(|copy| copy.place.project().is_some()) {
        leaders.retain(|copy| copy.place.project().is_some());
    }
    if leaders.len() > 1 {
        let names: Vec<_> = leaders.iter().map(|copy| copy.place.name()).collect();
        refuse!(Conflict, "different plans are called {id}, in {}", names.join(" and in "); "name the worktree with -C");
    }
    Ok(leaders.pop())
}

/// The tasks in `places` whose work has not reached their base branch. One that cannot be read is a warning.
pub(crate) fn unmerged(
    project: &Project,
    places: &[Place],
    warnings: &mut Vec<String>,
) -> Vec<Records> {
    let git = project.git();
    let mut search =
        Search { project, git: git.as_ref(), trees: HashSet::new(), merged: HashMap::new() };
    let mut copies = Vec::new();
    for place in places {
        let mut warn = |error: anyhow::Error| {
            warnings.push(format!(
                "{}: {}",
                place.name(),
                place.project().unwrap_or(project).describe(&error)
            ));
        };
        for id in search.new_tasks(place).map_err(&mut warn).unwrap_or_default() {
            if let Ok(Some(records)) = search.read(place, &id).map_err(&mut warn) {
                copies.push((id, records));
            }
        }
    }
    order::groups(copies).into_iter().flat_map(|(_, copies)| furthest(copies)).collect()
}

/// Most tasks are merged and the same everywhere, so what is known of one is not read again.
struct Search<'a> {
    project: &'a Project,
    git: Option<&'a Git>,
    /// The folders that an earlier branch had with the same content.
    trees: HashSet<ObjectId>,
    /// The revision that the base branch has a receipt for, and when that revision was made.
    merged: HashMap<TaskId, Option<(u32, Option<Timestamp>)>>,
}

impl Search<'_> {
    fn new_tasks(&mut self, place: &Place) -> Result<Vec<TaskId>> {
        let (commit, git) = match (place, self.git) {
            (Place::Worktree(project), _) => {
                return Ok(Current::read(project)?.tasks.into_iter().map(|(id, _)| id).collect());
            }
            (Place::Branch { commit, .. }, Some(git)) => (*commit, git),
            (Place::Branch { .. }, None) => return Ok(Vec::new()),
        };
        let entries =
            git.entries(commit, &self.project.relative(&self.project.layout.contracts()))?;
        let new = entries.into_iter().filter(|(_, tree)| self.trees.insert(*tree));
        Ok(new.filter_map(|(name, _)| name.parse().ok()).collect())
    }

    fn read(&mut self, place: &Place, id: &TaskId) -> Result<Option<Records>> {
        let folder = Folder { project: self.project, git: self.git, place, task: id };
        let Some(contract) = folder.contract()? else { return Ok(None) };
        if !self.merged.contains_key(id) {
            self.merged.insert(id.clone(), self.last_merged(&contract)?);
        }
        let is_over = |(revision, made): &(u32, Option<Timestamp>)| {
            contract.revision <= *revision && contract.created_at.instant() <= *made
        };
        if self.merged.get(id).and_then(Option::as_ref).is_some_and(is_over) {
            return Ok(None);
        }
        folder.records(contract).map(Some)
    }

    fn last_merged(&self, contract: &Contract) -> Result<Option<(u32, Option<Timestamp>)>> {
        let Some(git) = self.git else { return Ok(None) };
        let Some(base) = baseline::base_branch(git, contract)? else { return Ok(None) };
        let mut last = None;
        for name in baseline::copies_of(git, &base) {
            let Some(commit) = git.commit(&name)? else { continue };
            let place = &Place::Branch { name, commit };
            let folder =
                Folder { project: self.project, git: self.git, place, task: &contract.task_id };
            let receipt = folder.json::<Receipt>("receipt.json").ok().flatten();
            last = last.max(
                receipt.map(|receipt| (receipt.contract_revision, receipt.closed_at.instant())),
            );
        }
        Ok(last)
    }
}

impl Records {
    /// `None` if the place has no such task. `git` is this checkout's.
    pub(crate) fn read(
        project: &Project,
        git: Option<&Git>,
        place: &Place,
        id: &TaskId,
    ) -> Result<Option<Self>> {
        let folder = Folder { project, git, place, task: id };
        folder.contract()?.map(|contract| folder.records(contract)).transpose()
    }

    pub(crate) fn id(&self) -> &TaskId {
        &self.contract.task_id
    }

    /// The latest earlier revision that a person approved.
    pub(crate) fn last_approved(&self) -> Option<&Contract> {
        self.history.iter().rfind(|past| past.past_approval().holds())
    }

    /// The newest revision. After a rejected amendment, that is not the one in force.
    pub(crate) fn newest(&self) -> &Contract {
        self.history
            .last()
            .filter(|past| past.revision > self.contract.revision)
            .unwrap_or(&self.contract)
    }

    fn first(&self) -> &Contract {
        self.history
            .first()
            .filter(|past| past.revision < self.contract.revision)
            .unwrap_or(&self.contract)
    }

    /// Changes whenever the task moves on, short of edits to its code.
    pub(crate) fn version(&self) -> String {
        let snapshot = self.receipt.as_ref().map(|receipt| &receipt.snapshot);
        let state = format!("{:?} {} {snapshot:?}", self.progress(), self.contract.status);
        format!("{:.16}", digest::sha256(state))
    }

    fn progress(&self) -> impl Ord + std::fmt::Debug + use<> {
        let (newest, receipt) = (self.newest(), self.receipt.as_ref());
        let is_decided = newest.status != Status::Candidate;
        let finished_at = receipt.map(|receipt| receipt.closed_at.instant());
        (
            newest.revision,
            is_decided,
            self.contract.closed_as.is_some(),
            finished_at,
            self.notes.len(),
        )
    }

    fn is_in_own_checkout(&self) -> bool {
        self.place.project().is_some_and(|project| {
            let task = Task::with_sessions(project, self.id(), TaskSessions::default());
            task.is_ok_and(|task| task.is_own(project))
        })
    }
}

/// Drops each copy that another has gone beyond. Among equals, the checkout that works on it wins.
fn furthest(mut copies: Vec<Records>) -> Vec<Records> {
    if copies.len() > 1 {
        copies.order_by_cached_key(|copy| {
            std::cmp::Reverse((copy.progress(), copy.is_in_own_checkout()))
        });
    }
    let mut leaders: Vec<Records> = Vec::new();
    for copy in copies {
        let is_behind = |leader: &Records| {
            let (ahead, own) = (leader.newest(), copy.newest());
            is_same_plan(leader.first(), copy.first())
                && (ahead.revision != own.revision || is_same_plan(ahead, own))
        };
        if !leaders.iter().any(is_behind) {
            leaders.push(copy);
        }
    }
    leaders
}

fn is_same_plan(one: &Contract, other: &Contract) -> bool {
    (one.revision, &one.created_at, &one.brief) == (other.revision, &other.created_at, &other.brief)
}

/// A task's folder of contracts, on disk or in a commit.
struct Folder<'a> {
    project: &'a Project,
    git: Option<&'a Git>,
    place: &'a Place,
    task: &'a TaskId,
}

impl Folder<'_> {
    fn contract(&self) -> Result<Option<Contract>> {
        match (self.json("contract.json")?, self.place) {
            // The PHP tool keeps its briefs in sessions.
            (None, Place::Worktree(project)) => Ok(Task::load(project, self.task)?.contract),
            (found, _) => Ok(found),
        }
    }

    fn records(&self, contract: Contract) -> Result<Records> {
        if contract.task_id != *self.task {
            let path = self.path("contract.json");
            refuse!(Damaged, "{path} is the contract of {}", contract.task_id; "restore that file from version control");
        }
        let mut history: Vec<Contract> = Vec::new();
        for name in
            self.json_files("history")?.iter().filter(|name| name.starts_with("history/contract."))
        {
            history.extend(self.json(name)?);
        }
        history.order_by_key(|past| past.revision);
        let note = |name: String| Ok((self.path(&name), self.text(&name)?.unwrap_or_default()));
        let receipt = self.json::<Receipt>("receipt.json")?;
        Ok(Records {
            place: self.place.clone(),
            history,
            receipt: receipt.filter(|receipt| receipt.faults(&contract).is_empty()),
            notes: Notes::parse(self.json_files(notes::FOLDER)?.into_iter().map(note))?,
            handoff: self.text(HANDOFF_FILE)?,
            contract,
        })
    }

    /// Absolute on disk, and from the project's root in a commit.
    fn path(&self, name: &str) -> String {
        let below =
            |project: &Project| project.layout.contracts().join(self.task.as_str()).join(name);
        match self.place {
            Place::Worktree(project) => below(project).into(),
            Place::Branch { .. } => self.project.relative(&below(self.project)),
        }
    }

    fn text(&self, name: &str) -> Result<Option<String>> {
        match (self.place, self.git) {
            (Place::Branch { commit, .. }, Some(git)) => {
                Ok(git.file_at(*commit, &self.path(name))?.map(|bytes| text::decode(&bytes)))
            }
            _ => store::read_text(self.path(name).as_ref()),
        }
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)?
            .map(|text| json::parse_versioned(&text, &self.path(name), &VERSIONS))
            .transpose()
    }

    /// Each as `folder/name.json`.
    fn json_files(&self, folder: &str) -> Result<Vec<String>> {
        let names: Vec<String> = if let (Place::Branch { commit, .. }, Some(git)) =
            (self.place, self.git)
        {
            git.entries(*commit, &self.path(folder))?.into_iter().map(|(name, _)| name).collect()
        } else {
            let files = store::files_in(self.path(folder).as_ref(), "json")?;
            files.iter().filter_map(|file| Some(file.file_name()?.to_owned())).collect()
        };
        let is_json = |name: &&String| Utf8Path::new(name).extension() == Some("json");
        Ok(names.iter().filter(is_json).map(|name| format!("{folder}/{name}")).collect())
    }
}
