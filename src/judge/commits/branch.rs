//! What the branch changes, and the rules that the base branch sets for it.

use anyhow::Result;

use crate::base::error::{ErrorKind, refusal, refuse};
use crate::base::git::{Change, FileId, Files, Git, ObjectId};
use crate::base::project::{CONFIG_FILE, Config, Project};
use crate::base::scope::Scope;
use crate::base::signature::{SIGNERS_FILE, Signers};
use crate::base::text::{self, shell_word};
use crate::task::Observer;

/// Where `init ci` writes, from the repository's top.
pub(crate) const GITHUB_JOB: &str = ".github/workflows/agent-loop.yml";
pub(crate) const GITLAB_JOB: &str = ".gitlab-ci.yml";
pub(crate) const GITLAB_INCLUDED_JOB: &str = ".gitlab/agent-loop.yml";
pub(crate) const POLICY_FILES: [&str; 2] = [CONFIG_FILE, SIGNERS_FILE];

pub(crate) struct Branch<'a> {
    pub(crate) git: &'a Git,
    pub(crate) project: &'a Project,
    /// The project under the base branch's settings.
    pub(crate) rules: Project,
    pub(crate) signers: Signers,
    pub(crate) base: &'a str,
    pub(crate) head: ObjectId,
    pub(crate) merge_base: ObjectId,
    pub(crate) at_head: Files,
    pub(crate) at_merge_base: Files,
    /// The base branch may have moved on since the merge base.
    pub(crate) at_base: Files,
    /// By path, less workflow state.
    pub(crate) changes: Vec<Change>,
    pub(crate) state_changes: Vec<Change>,
    /// On a CI merge commit: the pull request's version of each file that both sides changed.
    before_merging: Files,
    exempt: Scope,
}

impl<'a> Branch<'a> {
    pub(crate) fn read(observer: &'a Observer<'a>, base: &'a str) -> Result<Self> {
        let project = observer.project;
        let Some((git, head)) = head_of(observer)? else {
            refuse!(NotFound, "--base compares commits, and there is none here"; "run this in a clone of the repository");
        };
        let (tip, merge_base) = find_base(git, head, base)?;
        let text_on_base = |path| git.file_at(tip, path).map(|file| file.map(|f| text::decode(&f)));
        let rules = match text_on_base(CONFIG_FILE)? {
            Some(text) => project.under(Config::parse(&text, &format!("{CONFIG_FILE} on {base}"))?),
            None => project.under(project.config.without_policy()),
        };

        let files = |commit| observer.files_and_state(git, commit);
        let (at_head, at_merge_base) = (files(head)?, files(merge_base)?);
        let at_base = if tip == merge_base { at_merge_base.clone() } else { files(tip)? };
        // Pointing a state folder at the sources must not hide them.
        let state_on_base = Observer::new(&rules).state;
        let (state_changes, changes) = Change::between(&at_merge_base, &at_head)
            .into_iter()
            // What the base branch holds already, as after it took a squash of earlier work.
            .filter(|change| at_base.get(&change.path) != change.after.as_ref())
            .partition(|c| observer.state.contains(&c.path) && state_on_base.contains(&c.path));
        Ok(Self {
            signers: Signers::listed_in(text_on_base(SIGNERS_FILE)?.unwrap_or_default(), project),
            exempt: Scope::new(&rules.config.policy.exempt)?,
            before_merging: before_merging(observer, git, tip, &at_merge_base)?,
            git,
            project,
            rules,
            base,
            head,
            merge_base,
            at_head,
            at_merge_base,
            at_base,
            changes,
            state_changes,
        })
    }

    /// Whether the branch holds `recorded` at `path`; `None` stands for a deletion.
    pub(crate) fn holds(&self, path: &str, recorded: Option<&FileId>) -> bool {
        self.at_head.get(path) == recorded
            || (recorded.is_some() && self.before_merging.get(path) == recorded)
    }

    /// By the policy, or as part of setting agent-loop up.
    pub(crate) fn is_exempt(&self, change: &Change) -> bool {
        let path = change.path.as_str();
        let is_set_up = !self.at_base.contains_key(CONFIG_FILE);
        let is_first_job =
            is_set_up && [GITHUB_JOB, GITLAB_JOB, GITLAB_INCLUDED_JOB].contains(&path);
        let is_new = change.before.is_none() && !self.at_base.contains_key(path);
        self.exempt.contains(path)
            || (is_new && (POLICY_FILES.contains(&path) || is_first_job))
            || (is_set_up && path == ".gitattributes" && self.only_adds_export_rules(change))
            || (is_set_up && path == GITLAB_JOB && self.only_includes_our_job(change))
    }

    fn only_includes_our_job(&self, change: &Change) -> bool {
        let other_lines = |bytes: Option<Vec<u8>>| {
            let is_other = |line: &&str| {
                let mut words =
                    line.split([' ', '"', '\'']).map(|word| word.trim_start_matches('/'));
                !words.all(|word| {
                    ["", "-", "include:", "local:", GITLAB_INCLUDED_JOB].contains(&word)
                })
            };
            Some(text::decode(&bytes?).lines().filter(is_other).collect::<Vec<_>>().join("\n"))
        };
        let [before, after] = self.contents(change).map(other_lines);
        before.is_some() && before == after
    }

    fn only_adds_export_rules(&self, change: &Change) -> bool {
        let [before, after] =
            self.contents(change).map(|bytes| text::decode(&bytes.unwrap_or_default()));
        let is_export_rule = |line: &str| line.split_whitespace().skip(1).eq(["export-ignore"]);
        after.strip_prefix(&before).is_some_and(|added| added.trim().lines().all(is_export_rule))
    }

    pub(crate) fn contents(&self, change: &Change) -> [Option<Vec<u8>>; 2] {
        [change.before, change.after].map(|file| self.git.content(file?.content).ok())
    }

    pub(crate) fn text(&self, file: FileId) -> Result<String> {
        Ok(text::decode(&self.git.content(file.content)?))
    }
}

fn head_of<'a>(observer: &'a Observer<'_>) -> Result<Option<(&'a Git, ObjectId)>> {
    let Some(git) = &observer.git else { return Ok(None) };
    Ok(git.commit("HEAD")?.map(|head| (git, head)))
}

/// The base branch's tip, and where `head` left it.
fn find_base(git: &Git, head: ObjectId, base: &str) -> Result<(ObjectId, ObjectId)> {
    let tip = git.commit(base)?;
    if let Some(tip) = tip
        && let Some(merge_base) = git.merge_base(head, tip)?
    {
        return Ok((tip, merge_base));
    }
    let is_shallow = git.common_folder()?.join("shallow").exists();
    let name = base.trim_start_matches("refs/remotes/").trim_start_matches("origin/");
    let deepen = if is_shallow { " --unshallow" } else { "" };
    let remote = format!("origin/{name}");
    let refspec = format!("+refs/heads/{name}:refs/remotes/{remote}");
    let fetch = format!("run `git fetch{deepen} origin {}`", shell_word(&refspec));
    let is_commit_id = base.parse::<ObjectId>().is_ok();
    Err(match tip {
        Some(_) if is_shallow => refusal(
            ErrorKind::NotFound,
            format!("this shallow clone lacks the commit where HEAD left {base}"),
            "run `git fetch --unshallow origin`",
        ),
        Some(_) => refusal(
            ErrorKind::Conflict,
            format!("HEAD and {base} have no commit in common"),
            "name the branch that this work will be merged into",
        ),
        None => refusal(
            ErrorKind::NotFound,
            format!("this clone has no {base}"),
            match git.commit(&remote)? {
                Some(_) => format!("pass `--base {remote}`"),
                None if is_commit_id => format!("run `git fetch{deepen} origin {base}`"),
                None if base.ends_with(&remote) => fetch,
                None => format!("{fetch}, and pass `--base {remote}`"),
            },
        ),
    })
}

/// A file that only the pull request changed comes through the merge as it is, so is not listed.
fn before_merging(
    observer: &Observer<'_>,
    git: &Git,
    tip: ObjectId,
    at_merge_base: &Files,
) -> Result<Files> {
    let (Some(target), Some(source)) = (git.commit("HEAD^1")?, git.commit("HEAD^2")?) else {
        return Ok(Files::new());
    };
    let is_on_base = git.merge_base(target, tip)? == Some(target);
    let Some(fork) = git.merge_base(target, source)?.filter(|_| is_on_base) else {
        return Ok(Files::new());
    };
    let own =
        Change::between(&*observer.files(git, fork)?, &*observer.files(git, source)?).into_iter();
    let merged = own.filter(|change| at_merge_base.get(&change.path) != change.before.as_ref());
    Ok(merged.filter_map(|change| Some((change.path, change.after?))).collect())
}
