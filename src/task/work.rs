//! What a task has changed, measured from its baseline.

use std::cell::LazyCell;
use std::rc::Rc;

use anyhow::Result;

use super::baseline::{base_branch, committed_patterns, merged_base};
use super::{Observer, Task};
use crate::base::error::refuse;
use crate::base::git::{
    self, Change, FileMode, Files, Git, IgnoreRules, ObjectId, Operation, Snapshot,
};
use crate::base::project::Project;
use crate::base::scope::{self, Scope};
use crate::base::step::{Ask, Step};
use crate::base::text;
use crate::task::contract::{Baseline, Contract, Fingerprints};

#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    /// The digest of [`Self::files`].
    pub(crate) snapshot: String,
    pub(crate) tree: Rc<Snapshot>,
    /// By path: those in the scope, and those outside it that nothing excuses.
    pub(crate) changes: Vec<Change>,
    /// The paths among `changes` that lie outside the scope.
    pub(crate) stray: Vec<String>,
    /// Changes in sibling packages that the scope does not name. They may be anybody's.
    pub(crate) in_siblings: Vec<Change>,
    /// The files whose merge conflict is not resolved.
    pub(crate) conflicts: Vec<String>,
    /// The git command, such as `rebase`, that must be concluded before the work can be judged.
    pub(crate) unfinished: Option<&'static str>,
}

impl Work {
    pub(crate) fn observe(observer: &Observer<'_>, task: &Task) -> Result<Self> {
        let contract = task.planned()?;
        let scope = Scope::new(&contract.brief.scope)?;
        let exempt = Scope::new(&task.policy(observer.project)?.exempt)?;

        let mut tree = observer.snapshot()?;
        let base = Base::of(observer, task, contract, &tree.files)?;
        if let Some(baseline) = &contract.baseline {
            let may_change = |source: &str| {
                observer.state.contains(source) || scope.contains(source) || exempt.contains(source)
            };
            // A folder that comes to light may hold another new ignore file.
            let mut replaced = IgnoreRules::new();
            while base.drop_new_rules(observer, baseline, &tree, &may_change, &mut replaced)? {
                tree = observer.snapshot_with(&replaced)?;
            }
        }

        let unnamed = LazyCell::new(|| {
            let baseline = contract.baseline.as_ref();
            baseline.map(|b| b.dirty_fingerprints.read(observer.project)).unwrap_or_default()
        });
        let is_excused = |change: &Change| {
            let at_plan_time =
                contract.baseline.as_ref().and_then(|baseline| baseline.dirty.get(&change.path));
            exempt.contains(&change.path)
                || at_plan_time == Some(&change.after)
                || (!unnamed.is_empty() && unnamed.contains(&Fingerprints::of_change(change)))
                || observer.is_other_work(contract, change)
        };
        let mut changes = Change::between(&base.files, &tree.files);
        changes.retain(|change| scope.contains(&change.path) || !is_excused(change));
        let is_in_sibling =
            |change: &mut Change| scope::is_outside(&change.path) && !scope.contains(&change.path);
        let in_siblings = changes.extract_if(.., is_in_sibling).collect();
        let stray = changes
            .iter()
            .map(|change| change.path.clone())
            .filter(|path| !scope.contains(path))
            .collect();
        let git = observer.git.as_ref();
        let mut conflicts = git.map(Git::conflicts).transpose()?.unwrap_or_default();
        if base.operation.is_some() {
            // `git add` ends a conflict whatever the file holds.
            let is_marked = |change: &&Change| {
                let texts =
                    Self::contents(observer.project, git, change).map(Option::unwrap_or_default);
                texts.map(|bytes| text::has_conflict_markers(&text::decode(&bytes)))
                    == [false, true]
            };
            let marked = changes.iter().filter(is_marked).map(|change| &change.path);
            conflicts = text::tidy_list(conflicts.iter().chain(marked));
        }
        let unfinished = base.operation.filter(|_| !base.is_merging_base).map(|o| o.name);
        let snapshot = observer.digest_of(&tree);
        Ok(Self { snapshot, tree, changes, stray, in_siblings, conflicts, unfinished })
    }

    /// Every file that counts, changed or not.
    pub(crate) fn files(&self) -> &Files {
        &self.tree.files
    }

    /// A changed file's bytes before and after; `None` where it did not exist, or is not at hand.
    pub(crate) fn contents(
        project: &Project,
        git: Option<&Git>,
        change: &Change,
    ) -> [Option<Vec<u8>>; 2] {
        const MAX_BYTES: u64 = 8 << 20;
        let path = git::on_disk(&project.root, &change.path);
        let before = change.before.and_then(|file| git?.content(file.content).ok());
        let after = change.after.and_then(|file| match file.mode {
            FileMode::Repository => None,
            FileMode::Link if path.is_symlink() => {
                Some(path.read_link().ok()?.into_os_string().into_encoded_bytes())
            }
            _ if path.metadata().ok()?.len() > MAX_BYTES => None,
            _ => fs_err::read(&path).ok(),
        });
        [before, after]
    }
}

/// The files that the task started from, with what has come from the base branch since.
#[derive(Default)]
struct Base {
    files: Rc<Files>,
    commits: Vec<ObjectId>,
    operation: Option<Operation>,
    /// The operation only merges the base branch in, so committing it changes no verdict.
    is_merging_base: bool,
}

impl Base {
    fn of(observer: &Observer<'_>, task: &Task, contract: &Contract, now: &Files) -> Result<Self> {
        let (id, git) = (&task.id, observer.git.as_ref());
        let rebase = Step::Amend(id.clone(), Ask::NewBaseline);
        let planned = match (&contract.baseline, git) {
            (Some(baseline), _) => baseline.commit,
            (None, Some(git)) => php_base_commit(git, task, contract)?,
            (None, None) => None,
        };
        let (Some(planned), Some(git)) = (planned, git) else {
            let Some(baseline) = contract.baseline.as_ref().filter(|_| planned.is_none()) else {
                refuse!(NotFound, "there is no commit to measure the changes of {id} from"; "run `{rebase}`");
            };
            let files =
                baseline.dirty.iter().filter_map(|(path, file)| Some((path.clone(), (*file)?)));
            return Ok(Self { files: Rc::new(files.collect()), ..Self::default() });
        };
        let branch = base_branch(git, contract)?;
        let merged = merged_base(git, "HEAD", branch.as_deref())?;
        // A rebased branch's old commits do not reach a fresh clone.
        let Some(planned) = git.commit(&planned.to_string())?.or(merged) else {
            refuse!(
                NotFound,
                "the commit that {id} was planned on, {planned:.12}, is not in this repository";
                "fetch it, or run `{rebase}`"
            );
        };
        let (files, operation) = (observer.files(git, planned)?, git.operation()?);
        let mut base = Self { files, commits: vec![planned], operation, is_merging_base: false };
        let mut newest = planned;
        if let Some(merged) = merged
            && let Some(fork) = git.merge_base(planned, merged)?.filter(|fork| *fork != merged)
        {
            base.take_in(observer, git, fork, merged, now)?;
            newest = merged;
        }
        if let Some(Operation { name: name @ ("merge" | "rebase"), other_side: Some(other) }) =
            operation
        {
            let on_base = merged_base(git, &other.to_string(), branch.as_deref())?;
            base.is_merging_base = name == "merge" && on_base == Some(other);
            if let Some(fork) = git.merge_base(newest, other)? {
                base.take_in(observer, git, fork, other, now)?;
            }
        }
        Ok(base)
    }

    /// Applies what changed from `fork` to `tip`, except where the task kept its own version.
    fn take_in(
        &mut self,
        observer: &Observer<'_>,
        git: &Git,
        fork: ObjectId,
        tip: ObjectId,
        now: &Files,
    ) -> Result<()> {
        self.commits.push(tip);
        let incoming = Change::between(&*observer.files(git, fork)?, &*observer.files(git, tip)?);
        let files = Rc::make_mut(&mut self.files);
        for Change { path, before, after } in incoming {
            let planned_file = files.get(&path).copied();
            let kept_own_version =
                planned_file != before && planned_file.as_ref() == now.get(&path);
            match after {
                _ if kept_own_version => None,
                Some(file) => files.insert(path, file),
                None => files.remove(&path),
            };
        }
        Ok(())
    }

    /// Notes in `replaced` each ignore source without the rules added since the plan,
    /// and says whether there were any.
    fn drop_new_rules(
        &self,
        observer: &Observer<'_>,
        baseline: &Baseline,
        snapshot: &Snapshot,
        may_change: &dyn Fn(&str) -> bool,
        replaced: &mut IgnoreRules,
    ) -> Result<bool> {
        let (git, mut found) = (observer.git.as_ref(), false);
        let unnamed = baseline.ignore_fingerprints.read(observer.project);
        for (source, patterns) in &snapshot.rules {
            let unchanged =
                self.files.get(source).is_some_and(|file| snapshot.files.get(source) == Some(file));
            if unchanged || may_change(source) {
                continue;
            }
            let mut known = baseline.ignore_rules.get(source).cloned().unwrap_or_default();
            for (git, commit) in self.commits.iter().filter_map(|commit| git.zip(Some(*commit))) {
                known.extend(committed_patterns(git, commit, source)?);
            }
            let mut kept = patterns.clone();
            kept.retain(|pattern| {
                pattern.starts_with('!')
                    || known.contains(pattern)
                    || unnamed.contains(&Fingerprints::of_rule(source, pattern))
            });
            if kept.len() < patterns.len() {
                replaced.insert(source.clone(), kept);
                found = true;
            }
        }
        Ok(found)
    }
}

/// A brief that the PHP tool wrote has no baseline.
fn php_base_commit(git: &Git, task: &Task, contract: &Contract) -> Result<Option<ObjectId>> {
    let in_session = task.sessions.current().and_then(|session| session.base_commit.as_deref());
    for revision in
        [in_session, contract.base_commit.as_deref(), Some("HEAD")].into_iter().flatten()
    {
        if let Some(commit) = git.commit(revision)? {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}
