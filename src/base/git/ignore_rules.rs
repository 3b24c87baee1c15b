//! Git's ignore rules, as data that a plan can record and a later walk can be held to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use camino::Utf8Path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Git, folders};
use crate::base::error::refuse;
use crate::base::text;

const INFO_EXCLUDE: &str = ".git/info/exclude";
const USER_EXCLUDES: &str = "core.excludesFile";
/// Some fifty thousand patterns. Compiling many more takes minutes.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// This many patterns are looked through sooner than they are compiled.
const FEW_PATTERNS: usize = 16;

/// The patterns of each source: a `.gitignore` by its path from the project root,
/// `.git/info/exclude`, or `core.excludesFile`.
pub(crate) type IgnoreRules = BTreeMap<String, Vec<String>>;

/// The patterns in an ignore file.
pub(crate) fn patterns(bytes: &[u8]) -> Vec<String> {
    let text = text::decode(bytes);
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    lines.map(String::from).collect()
}

/// The patterns in `file`. One that is missing or unreadable hides nothing.
pub(crate) fn read_patterns(file: &Path) -> Result<Vec<String>> {
    match std::fs::metadata(file) {
        Ok(metadata) if metadata.len() > MAX_FILE_BYTES => refuse!(
            OverLimit,
            "{} is larger than {} MB, the limit for an ignore file",
            file.display(), MAX_FILE_BYTES >> 20;
            "shorten it, or restore it from version control"
        ),
        Ok(metadata) if metadata.is_file() => Ok(patterns(&fs_err::read(file).unwrap_or_default())),
        _ => Ok(Vec::new()),
    }
}

/// Whether an ignore file with these patterns hides all in its folder but itself.
pub(crate) fn hide_all_else(patterns: &[String]) -> bool {
    patterns.iter().rfind(|pattern| *pattern != "!.gitignore").is_some_and(|last| last == "*")
}

/// Compiles the `patterns` that apply from `folder` down.
fn matcher(folder: &Path, patterns: &[String], any_case: bool) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    let _ = builder.case_insensitive(any_case);
    for pattern in patterns {
        // Git reads braces literally, and skips a pattern that it cannot parse.
        let _ = builder.add_line(None, &pattern.replace('{', "[{]").replace('}', "[}]"));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// What a name must end with for `pattern` to match it.
fn plain_end(pattern: &str) -> &str {
    let pattern = pattern.trim_end_matches(|c: char| c == '/' || c.is_whitespace());
    pattern.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// The rules in force in one folder: its own, then those of the folders above.
pub(crate) struct Ignores {
    folder: PathBuf,
    patterns: Vec<String>,
    any_case: bool,
    /// Compiled when a pattern first comes near a path: in most folders, nothing is new.
    matcher: OnceLock<Gitignore>,
    outer: Option<Arc<Ignores>>,
}

impl Ignores {
    /// No rule yet. Those that are added within it match as under `core.ignoreCase`.
    pub(super) fn in_any_case() -> Arc<Self> {
        let (folder, patterns, matcher) = Default::default();
        Arc::new(Self { folder, patterns, any_case: true, matcher, outer: None })
    }

    pub(crate) fn within(
        outer: Option<Arc<Self>>,
        folder: &Path,
        patterns: &[String],
    ) -> Option<Arc<Self>> {
        if patterns.is_empty() {
            return outer;
        }
        let (folder, patterns) = (folder.to_owned(), patterns.to_vec());
        let any_case = outer.as_ref().is_some_and(|outer| outer.any_case);
        Some(Arc::new(Self { folder, patterns, any_case, matcher: OnceLock::new(), outer }))
    }

    pub(crate) fn hide(&self, path: &Path, is_folder: bool) -> bool {
        let levels = std::iter::successors(Some(self), |level| level.outer.as_deref());
        let levels = levels.filter(|level| path != level.folder && path.starts_with(&level.folder));
        let levels = levels.filter(|level| level.may_match(path));
        let mut verdicts = levels.map(|level| level.matcher().matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn may_match(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_encoded_bytes();
        self.matcher.get().is_some()
            || self.any_case
            || self.patterns.len() > FEW_PATTERNS
            || self.patterns.iter().any(|pattern| path.ends_with(plain_end(pattern).as_bytes()))
    }

    fn matcher(&self) -> &Gitignore {
        self.matcher.get_or_init(|| matcher(&self.folder, &self.patterns, self.any_case))
    }
}

/// A source of rules above the project's own folders.
pub(crate) struct OuterSource {
    pub(crate) name: String,
    /// The folder that its patterns are relative to.
    pub(crate) folder: PathBuf,
    pub(crate) file: PathBuf,
}

/// The sources above `root`, the weakest first.
pub(super) fn outer_sources(git: &Git, root: &Utf8Path) -> Vec<OuterSource> {
    let folder = git.top.clone().into();
    let user = git.user_file(USER_EXCLUDES, "ignore");
    let user = user.map(|file| OuterSource { name: USER_EXCLUDES.into(), folder, file });
    user.into_iter().chain(repository_sources(git, root)).collect()
}

/// The sources above `root` that lie in the repository. Finding them does not open it.
pub(crate) fn repository_sources(git: &Git, root: &Utf8Path) -> Vec<OuterSource> {
    let mut sources = vec![OuterSource {
        name: INFO_EXCLUDE.into(),
        folder: git.top.clone().into(),
        file: folders::common_folder(git.top.as_ref()).join("info/exclude"),
    }];
    let above: Vec<_> =
        root.ancestors().skip(1).take_while(|up| up.starts_with(&git.top)).collect();
    sources.extend(above.iter().enumerate().rev().map(|(steps, folder)| OuterSource {
        name: "../".repeat(steps + 1) + ".gitignore",
        folder: folder.into(),
        file: folder.join(".gitignore").into(),
    }));
    sources
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::seeded::seeded(2048))]

        #[test]
        fn a_pattern_that_is_not_compiled_would_not_have_matched(
            pattern in r"[ab*?/!\[\]{ \\ä]{1,5}",
            name in "[ab ä]{1,2}(/[ab]{1,2})?",
            is_folder: bool,
        ) {
            let (top, patterns) = (Path::new("/top"), [pattern]);
            let (rules, path) = (Ignores::within(None, top, &patterns).unwrap(), top.join(name));
            let compiled = matcher(top, &patterns, false).matched(&path, is_folder).is_ignore();
            prop_assert_eq!(rules.hide(&path, is_folder), compiled);
        }
    }
}
