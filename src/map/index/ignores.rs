//! Git's ignore rules, applied with or without a repository.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::Gitignore;

use crate::git::ignore_rules;

/// The patterns from above the project's folder, the weakest first, with how many folders up
/// each applies from.
pub(super) type OuterRules = Vec<(usize, Vec<String>)>;

/// The rules in force in one folder: its own, then those of the folders above.
pub(super) struct Ignores<'a> {
    folder: Utf8PathBuf,
    patterns: &'a [String],
    outer: Option<&'a Ignores<'a>>,
    /// Compiled when first asked: a folder that has not changed is not listed.
    matcher: OnceLock<Gitignore>,
}

impl<'a> Ignores<'a> {
    pub(super) fn new(
        folder: Utf8PathBuf,
        patterns: &'a [String],
        outer: Option<&'a Self>,
    ) -> Self {
        Self { folder, patterns, outer, matcher: OnceLock::new() }
    }

    /// Calls `then` with the outer rules, unless they hide the whole project.
    pub(super) fn above<T>(
        root: &Utf8Path,
        rules: &[(usize, Vec<String>)],
        outer: Option<&Ignores>,
        then: impl FnOnce(Option<&Ignores>) -> T,
    ) -> T {
        let Some(((ups, patterns), stronger)) = rules.split_first() else {
            return then(outer.filter(|outer| !root.ancestors().any(|up| outer.hide(up, true))));
        };
        let folder = root.ancestors().nth(*ups).unwrap_or(root).to_owned();
        Ignores::above(root, stronger, Some(&Ignores::new(folder, patterns, outer)), then)
    }

    pub(super) fn hide(&self, path: &Utf8Path, is_folder: bool) -> bool {
        let levels = std::iter::successors(Some(self), |level| level.outer);
        let levels = levels.filter(|level| {
            !level.patterns.is_empty() && path != level.folder && path.starts_with(&level.folder)
        });
        let mut verdicts = levels.map(|level| level.matcher().matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| ignore_rules::matcher(self.folder.as_ref(), self.patterns))
    }
}

pub(super) fn read_rules(file: &Utf8Path) -> Vec<String> {
    ignore_rules::read_patterns(file.as_ref()).unwrap_or_default()
}

/// `.git/info/exclude`, and each `.gitignore` between the work tree's top and the project.
pub(super) fn outer_rules(root: &Utf8Path) -> OuterRules {
    let Some((ups, top)) = root.ancestors().enumerate().find(|(_, up)| up.join(".git").exists())
    else {
        return Vec::new();
    };
    let common =
        worktree_record(top).map_or_else(|| top.join(".git"), |record| record.join("../.."));
    let mut rules = vec![(ups, read_rules(&common.join("info/exclude")))];
    let above: Vec<_> = root.ancestors().enumerate().take(ups + 1).skip(1).collect();
    rules
        .extend(above.into_iter().rev().map(|(ups, up)| (ups, read_rules(&up.join(".gitignore")))));
    rules
}

/// Where git keeps the record of the linked worktree in `folder`, if that is one.
pub(super) fn worktree_record(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let link = String::from_utf8(super::read_source(&folder.join(".git")).ok()?).ok()?;
    let record = folder.join(link.strip_prefix("gitdir:")?.trim());
    record.parent()?.ends_with("worktrees").then_some(record)
}
