//! Git's ignore rules, applied with or without a repository.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use crate::base::git::ignore_rules::{self, Ignores};

/// The patterns from above the project's folder, the weakest first, with how many folders up
/// each applies from.
pub(super) type OuterRules = Vec<(usize, Vec<String>)>;

/// The outer `rules` as they apply at `root`; none if they hide the whole project.
pub(super) fn above(root: &Utf8Path, rules: &OuterRules) -> Option<Arc<Ignores>> {
    let ignores = rules.iter().fold(None, |outer, (ups, patterns)| {
        Ignores::within(outer, root.ancestors().nth(*ups).unwrap_or(root).as_ref(), patterns)
    });
    ignores.filter(|ignores| !root.ancestors().any(|up| ignores.hide(up.as_ref(), true)))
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
