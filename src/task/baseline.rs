//! The point that a task's changes are measured from, and the branch that its work goes to.

use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;

use super::Observer;
use crate::base::error::refuse;
use crate::base::git::{self, Change, Files, Git, ObjectId};
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::scope::Scope;
use crate::base::{json, text};
use crate::task::contract::{Baseline, Contract, ContractFiles, Fingerprints, Receipt};

/// By custom, the remote that a fork was made from.
const UPSTREAM: &str = "upstream";

/// Where a new baseline starts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin<'a> {
    Head,
    /// This commit, if it exists.
    Commit(&'a str),
    /// Where the checked-out branch left the base branch.
    Fork,
}

/// Records the code as it is now. `branch` is the base branch, if someone named one.
pub(crate) fn take_baseline(
    project: &Project,
    origin: Origin<'_>,
    branch: Option<&str>,
) -> Result<Baseline> {
    let observer = Observer::new(project);
    let snapshot = observer.snapshot()?;
    let mut baseline = Baseline { taken_at: project.now(), ..Baseline::default() };
    let mut rules = snapshot.rules.clone();
    rules.retain(|source, _| !observer.state.contains(source));
    let mut committed = Rc::new(Files::new());
    if let Some(git) = &observer.git {
        baseline.branch = match branch {
            Some(name) if git.commit(name)?.is_none() => {
                refuse!(NotFound, "there is no branch {name}"; "name the branch that this work will be merged into")
            }
            Some(name) => Some(name.to_owned()),
            None => likely_base_branch(git)?,
        };
        let start = match origin {
            Origin::Head => None,
            Origin::Commit(revision) => git.commit(revision)?,
            Origin::Fork => merged_base(git, "HEAD", baseline.branch.as_deref())?,
        };
        baseline.commit = start.map_or_else(|| git.commit("HEAD"), |start| Ok(Some(start)))?;
        if let Some(commit) = baseline.commit {
            committed = observer.files(git, commit)?;
            for (source, patterns) in &mut rules {
                let known = committed_patterns(git, commit, source)?;
                patterns.retain(|pattern| !known.contains(pattern));
            }
        }
    }
    let rules = rules.iter().flat_map(|(source, patterns)| {
        patterns.iter().map(|pattern| Fingerprints::of_rule(source, pattern))
    });
    baseline.ignore_fingerprints = Fingerprints::new(project, rules.collect())?;
    baseline.note_dirty(project, Change::between(&committed, &snapshot.files))?;
    Ok(baseline)
}

/// The files outside a scope that were dirty at plan time, and pass while they stay as they were.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Excused {
    /// The first few, as far as the contract or this work tree can name them.
    #[serde(rename = "excused")]
    paths: Vec<String>,
    #[serde(rename = "more_excused")]
    more: usize,
}

impl Excused {
    pub(crate) fn by(project: &Project, contract: &Contract) -> Result<Self> {
        const SHOWN: usize = 20;
        let Some(baseline) = contract.baseline.as_ref().filter(|b| b.commit.is_some()) else {
            return Ok(Self::default());
        };
        let mut unnamed = baseline.dirty_fingerprints.count();
        let mut paths: Vec<_> = baseline.dirty.keys().cloned().collect();
        if unnamed > 0 {
            let known = baseline.dirty_fingerprints.read(project);
            let changes = changes_since(project, baseline).unwrap_or_default();
            for change in
                changes.into_iter().filter(|c| known.contains(&Fingerprints::of_change(c)))
            {
                unnamed = unnamed.saturating_sub(1);
                paths.push(change.path);
            }
        }
        let scope = Scope::new(&contract.brief.scope)?;
        paths.retain(|path| !scope.contains(path));
        // A folder with thousands of files must not crowd out the others.
        paths.order_by_cached_key(|path| path.matches('/').count());
        let more = paths.len().saturating_sub(SHOWN).saturating_add(unnamed);
        paths.truncate(SHOWN);
        Ok(Self { paths, more })
    }

    /// Each path, then how many more there are.
    pub(crate) fn lines(&self) -> Vec<String> {
        let rest = match (self.paths.is_empty(), self.more) {
            (_, 0) => None,
            (true, more) => {
                Some(format!("{} in the planner's checkout", text::count(more, "file")))
            }
            (false, more) => Some(format!("and {more} more")),
        };
        self.paths.iter().cloned().chain(rest).collect()
    }
}

fn changes_since(project: &Project, baseline: &Baseline) -> Option<Vec<Change>> {
    let observer = Observer::new(project);
    let committed = observer.files(observer.git.as_ref()?, baseline.commit?).ok()?;
    Some(Change::between(&committed, &observer.snapshot().ok()?.files))
}

/// Looks at the branch, not at the work tree: deleting a receipt does not bring an approval back.
pub(super) fn receipt_on_base_branch(
    project: &Project,
    git: &Git,
    contract: &Contract,
) -> Result<Option<String>> {
    let Some(branch) = base_branch(git, contract)? else { return Ok(None) };
    let path = project.relative(&ContractFiles::of(project, &contract.task_id).receipt_path());
    for name in copies_of(git, &branch) {
        let Some(tip) = git.commit(&name)? else { continue };
        let stored = git
            .file_at(tip, &path)?
            .map(|bytes| json::parse::<Receipt>(&text::decode(&bytes), &path));
        if stored.is_some_and(|receipt| receipt.is_ok_and(|receipt| receipt.is_for(contract))) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

pub(super) fn base_branch(git: &Git, contract: &Contract) -> Result<Option<String>> {
    let recorded = contract.baseline.as_ref().and_then(|baseline| baseline.branch.clone());
    recorded.map_or_else(|| git.default_branch(), |branch| Ok(Some(branch)))
}

/// The newest commit of the base branch that `revision` contains.
/// On that branch itself only its upstream counts: its own commits are the task's.
pub(super) fn merged_base(
    git: &Git,
    revision: &str,
    branch: Option<&str>,
) -> Result<Option<ObjectId>> {
    let (Some(branch), Some(head)) = (branch, git.commit(revision)?) else { return Ok(None) };
    let checked_out = git.branch()?;
    let mut newest = None;
    for name in copies_of(git, branch).into_iter().filter(|name| checked_out.as_ref() != Some(name))
    {
        let Some(tip) = git.commit(&name)? else { continue };
        newest = match (newest, git.merge_base(head, tip)?) {
            (Some(old), Some(new)) if git.merge_base(old, new)? == Some(old) => Some(new),
            (old, new) => old.or(new),
        };
    }
    Ok(newest)
}

pub(super) fn committed_patterns(git: &Git, commit: ObjectId, source: &str) -> Result<Vec<String>> {
    if !source.ends_with(".gitignore") {
        return Ok(Vec::new());
    }
    Ok(git::ignore_rules::patterns(&git.file_at(commit, source)?.unwrap_or_default()))
}

/// The default branch, unless the checked-out branch follows the main line of another remote, as
/// in a fork. Any other branch that it follows may be its own pushed copy.
fn likely_base_branch(git: &Git) -> Result<Option<String>> {
    let (default, own) = (git.default_branch()?, git.branch()?);
    let Some(followed) = own.as_ref().and_then(|own| git.upstream(own)) else { return Ok(default) };
    let Some((remote, name)) = git.split_remote(&followed) else { return Ok(default) };
    let is_main_line = (remote == UPSTREAM && own.as_deref() != Some(name))
        || default.as_ref().is_some_and(|default| without_remote(git, default) == name)
        || git.remote_head(remote)?.as_ref() == Some(&followed);
    let is_base = remote != "origin" && is_main_line && git.commit(&followed)?.is_some();
    Ok(if is_base { Some(followed) } else { default })
}

/// The branch, and where it lies on the remotes that a clone or a fork pulls it from.
pub(super) fn copies_of(git: &Git, branch: &str) -> Vec<String> {
    let name = without_remote(git, branch);
    let followed = git.upstream(name).unwrap_or_else(|| format!("origin/{name}"));
    let original = git.has_remote(UPSTREAM).then(|| format!("{UPSTREAM}/{name}"));
    text::tidy_list([branch.to_owned(), followed].into_iter().chain(original))
}

fn without_remote<'a>(git: &Git, branch: &'a str) -> &'a str {
    git.split_remote(branch).map_or(branch, |(_, name)| name)
}
