//! No change lies outside the approved scope, and no merge or rebase is half done.

use super::Gate;
use crate::base::git::Change;
use crate::base::scope;
use crate::base::step::Ask;
use crate::base::text::{PATHS_SHOWN, some_of};
use crate::judge::{Facts, Phase, Verdict};
use crate::task::Work;

pub(super) const GATE: Gate = Gate::new("scope", Phase::Changes, judge);

fn judge(facts: &Facts) -> Verdict {
    let work = match &facts.work {
        None => return Verdict::skip("there is no brief"),
        Some(Err(why)) => {
            let verdict = Verdict::fail("the changes cannot be determined", why);
            return verdict.then(facts.amendment(Ask::NewBaseline));
        }
        Some(Ok(work)) => work,
    };
    if !work.conflicts.is_empty() {
        let files = some_of(&work.conflicts, PATHS_SHOWN);
        let task = format!("resolve the conflict in {files}, and add the result to git");
        return Verdict::fail(format_args!("{files} has a merge conflict"), &task).needing(task);
    }
    if let Some(operation) = work.unfinished {
        let task = format!("conclude it with `git {operation} --continue`, or abort it");
        return Verdict::fail(format_args!("a {operation} is in progress"), &task).needing(task);
    }
    if !work.stray.is_empty() {
        return stray(facts, work);
    }
    if work.in_siblings.is_empty() {
        return Verdict::pass(match &facts.standing_approval {
            Some(name) => {
                format!("the standing approval `{name}` covers what changed outside the scope")
            }
            None => "nothing changed outside the scope".into(),
        });
    }
    let paths: Vec<_> = work.in_siblings.iter().map(|change| &change.path).collect();
    Verdict::warn(
        format_args!(
            "changed outside the project, and not judged: {}",
            some_of(&paths, PATHS_SHOWN)
        ),
        "if the task needs these changes, ask for them in its scope",
    )
}

fn stray(facts: &Facts, work: &Work) -> Verdict {
    let detail = format!("changed outside the scope: {}", some_of(&work.stray, PATHS_SHOWN));
    let widen = |paths: Vec<String>| facts.amendment(Ask::Scope(paths));
    let remedy = format!("undo that, or ask for it with `{}`", widen(vec!["PATH".into()]).command);

    // Such as PHPUnit's result cache.
    let is_litter = |change: &Change| {
        change.before.is_none()
            && facts.checks.iter().any(|check| check.side_effects().contains(&change.path))
    };
    let is_stray = |change: &&Change| work.stray.binary_search(&change.path).is_ok();
    let next = if work.changes.iter().filter(is_stray).all(is_litter) {
        let litter = some_of(&work.stray, 5);
        widen(vec![facts.typed(".gitignore")])
            .after(format!("list what the checks write in .gitignore: {litter}"))
    } else {
        let entries = work.stray.iter().take(PATHS_SHOWN).map(|path| scope::entry_for(path));
        widen(entries.map(|entry| facts.typed(&entry)).collect())
    };
    Verdict::fail(detail, remedy).then(next)
}
