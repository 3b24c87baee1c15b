//! Reading the repository and the work tree. Nothing here writes to either.
//!
//! libgit2 answers where it can. What it cannot read (reftable, SHA-256, split and sparse indexes,
//! clean filters) is asked of the `git` program; if that fails too, so does the caller.

mod attributes;
mod folders;
mod identify;
pub(crate) mod ignore_rules;
mod index;
mod index_file;
mod last;
mod library;
mod listing;
mod names;
mod object;
mod operation;
mod program;
mod snapshot;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::folders::is_linked_worktree;
pub(crate) use self::ignore_rules::IgnoreRules;
use self::index::Index;
pub(crate) use self::index::Stamp;
use self::last::Last;
use self::library::Library;
pub(crate) use self::listing::{Descent, Selection};
pub(crate) use self::names::on_disk;
pub(crate) use self::object::{Change, FileId, FileMode, Files, ObjectId};
pub(crate) use self::operation::Operation;
use self::program::Program;
pub(crate) use self::snapshot::Snapshot;
use crate::base::env;
use crate::base::error::{Hint, refuse};
use crate::base::order::{self, Order};
use crate::base::store::cache::Memo;

/// Stored content is read whole, and nothing that is worth reading is larger.
const MAX_CONTENT_BYTES: u64 = 32 << 20;

/// The content ids of files that the index does not vouch for, such as a large untracked dump.
pub(crate) type KnownIds = RefCell<Memo<ObjectId>>;

/// The repository around a project. Paths are relative to the project's root, and in a monorepo
/// nothing outside that folder is listed.
pub(crate) struct Git {
    top: Utf8PathBuf,
    /// The project's folder below `top`: empty, or ending in `/`.
    prefix: String,
    /// Opened when first asked, which takes some sixty system calls.
    libgit2: OnceCell<Option<Library>>,
    program: Program,
    index: OnceCell<Rc<Index>>,
}

/// The questions that both libgit2 and the `git` program answer. Paths start at the top.
trait Reader {
    fn commit(&self, revision: &str) -> Result<Option<ObjectId>>;
    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>>;
    /// The full name of the reference that `name` points to, if it is symbolic.
    fn symbolic_target(&self, name: &str) -> Result<Option<String>>;
    fn setting(&self, key: &str) -> Result<Option<String>>;
    fn common_folder(&self) -> Result<PathBuf>;
    /// The entries beneath `prefix`, sorted, with the prefix taken off.
    fn index(&self, prefix: &str) -> Result<Rc<Index>>;
    /// The files beneath `prefix`, in no order. `index` is a shortcut for the folders that equal it.
    fn files(&self, commit: ObjectId, prefix: &str, index: &Index)
    -> Result<Vec<(String, FileId)>>;
    fn id_at(&self, commit: ObjectId, path: &str) -> Result<Option<ObjectId>>;
    /// The names and ids directly in a folder.
    fn entries(&self, commit: ObjectId, folder: &str) -> Result<Vec<(String, ObjectId)>>;
    /// The local and remote branches by their full names, less symbolic ones.
    fn branches(&self) -> Result<Vec<(String, ObjectId)>>;
    fn size(&self, id: ObjectId) -> Result<u64>;
    fn content(&self, id: ObjectId) -> Result<Vec<u8>>;
    /// The ids that `git add` would give these regular files. `may_filter` is a shortcut past their attributes.
    fn hash_files(&self, paths: &[PathBuf], may_filter: &dyn Fn() -> bool)
    -> Result<Vec<ObjectId>>;
    fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId>;
}

impl Git {
    /// `None` outside a work tree. A damaged repository is `Some`, and fails when asked.
    pub(crate) fn around(root: &Utf8Path) -> Option<Self> {
        let top = root.ancestors().find(|folder| folder.join(".git").exists())?;
        let below = root.strip_prefix(top).ok()?;
        Some(Self {
            top: top.to_owned(),
            prefix: below.iter().flat_map(|name| [name, "/"]).collect(),
            libgit2: OnceCell::new(),
            program: Program::new(top),
            index: OnceCell::new(),
        })
    }

    /// The work tree's top folder.
    pub(crate) fn top(&self) -> &Utf8Path {
        &self.top
    }

    /// The project's folder below the top: empty, or ending in `/`.
    pub(crate) fn prefix(&self) -> &str {
        &self.prefix
    }

    /// A path from the work tree's top, as seen from the project's root.
    pub(crate) fn path_from_root(&self, from_top: &str) -> String {
        let mut rest = from_top;
        let mut own = self.prefix.split_inclusive('/').peekable();
        while let Some(below) = own.peek().and_then(|folder| rest.strip_prefix(folder)) {
            rest = below;
            own.next();
        }
        "../".repeat(own.count()) + rest
    }

    /// Whether the index has the file, so that no ignore rule keeps it out of a commit.
    pub(crate) fn tracks(&self, path: &str) -> bool {
        self.index().is_ok_and(|index| {
            index.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).is_ok()
        })
    }

    /// Whether a sparse checkout keeps this committed file out of the work tree.
    pub(crate) fn leaves_out(&self, path: &str) -> bool {
        let committed = || self.file_at(self.commit("HEAD").ok()??, path).ok()?;
        self.flag("core.sparseCheckout") == Some(true) && committed().is_some()
    }

    /// The commit that `revision` names, if any. `HEAD` names none before the first commit.
    pub(crate) fn commit(&self, revision: &str) -> Result<Option<ObjectId>> {
        self.ask(|reader| reader.commit(revision))
    }

    pub(crate) fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        if one == other {
            return Ok(Some(one));
        }
        self.ask(|reader| reader.merge_base(one, other))
    }

    /// The checked-out branch; `None` when `HEAD` is detached.
    pub(crate) fn branch(&self) -> Result<Option<String>> {
        let target = self.ask(|reader| reader.symbolic_target("HEAD"))?;
        Ok(target.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// The branch that `branch` pulls from, such as `origin/main`.
    pub(crate) fn upstream(&self, branch: &str) -> Option<String> {
        let merged = self.setting(&format!("branch.{branch}.merge"))?;
        let name = merged.strip_prefix("refs/heads/")?;
        Some(match self.setting(&format!("branch.{branch}.remote"))?.as_str() {
            "." => name.to_owned(),
            remote => format!("{remote}/{name}"),
        })
    }

    /// The remote and the branch's own name, if `name` is like `origin/main`.
    pub(crate) fn split_remote<'a>(&self, name: &'a str) -> Option<(&'a str, &'a str)> {
        name.split_once('/').filter(|(remote, _)| self.has_remote(remote))
    }

    pub(crate) fn has_remote(&self, name: &str) -> bool {
        self.setting(&format!("remote.{name}.url")).is_some()
    }

    /// The default branch of `remote`, such as `origin/main`, if the clone has recorded one.
    pub(crate) fn remote_head(&self, remote: &str) -> Result<Option<String>> {
        let target = self.ask(|r| r.symbolic_target(&format!("refs/remotes/{remote}/HEAD")))?;
        Ok(target.and_then(|name| Some(name.strip_prefix("refs/remotes/")?.to_owned())))
    }

    /// Where finished work goes: what `origin/HEAD` points to, else `main`, else `master`.
    pub(crate) fn default_branch(&self) -> Result<Option<String>> {
        let remote = self.remote_head("origin")?;
        let usual = ["main", "master", "origin/main", "origin/master"];
        for name in remote.as_deref().into_iter().chain(usual) {
            if self.commit(name)?.is_some() {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    /// A value of git's configuration.
    pub(crate) fn setting(&self, key: &str) -> Option<String> {
        self.ask(|reader| reader.setting(key)).ok().flatten()
    }

    /// The git folder that all worktrees of the repository share.
    pub(crate) fn common_folder(&self) -> Result<Utf8PathBuf> {
        let folder = fs_err::canonicalize(self.ask(|reader| reader.common_folder())?)?;
        Ok(folder.try_into()?)
    }

    /// The project's root in each worktree that still exists, this one included.
    pub(crate) fn worktree_roots(&self) -> Result<Vec<Utf8PathBuf>> {
        let common = self.common_folder()?;
        let mut tops = vec![self.top.clone()];
        tops.extend(common.parent().filter(|_| common.ends_with(".git")).map(Utf8Path::to_owned));
        for record in crate::base::store::folders_in(&common.join("worktrees"))? {
            let link = crate::base::store::read_text(&record.join("gitdir"))?.unwrap_or_default();
            let link =
                record.join(link.trim()).canonicalize_utf8().ok().filter(|link| link.is_file());
            tops.extend(link.and_then(|link| Some(link.parent()?.to_owned())));
        }
        let tops = order::distinct(tops);
        Ok(tops.iter().map(|top| top.join(&self.prefix).components().collect()).collect())
    }

    /// The project's files in `commit`.
    pub(crate) fn files(&self, commit: ObjectId) -> Result<Files> {
        self.files_without(commit, |_| false)
    }

    pub(crate) fn files_without(
        &self,
        commit: ObjectId,
        leave_out: impl Fn(&str) -> bool,
    ) -> Result<Files> {
        thread_local!(static FILES: Last<(ObjectId, String), [(String, FileId)]> = Last::default());
        let list = || {
            let index = self.index()?;
            Ok(self.ask(|reader| reader.files(commit, &self.prefix, index))?.into())
        };
        let files = FILES.with(|last| last.get_or((commit, self.prefix.clone()), list))?;
        Ok(files.iter().filter(|(path, _)| !leave_out(path)).cloned().collect())
    }

    /// The content of one file in `commit`, if it is there. `path` may start with `../`.
    pub(crate) fn file_at(&self, commit: ObjectId, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(path) = crate::base::scope::normalize(&format!("{}{path}", self.prefix)) else {
            return Ok(None);
        };
        self.ask(|reader| reader.id_at(commit, &path))?.map(|id| self.content(id)).transpose()
    }

    /// The files and folders directly in `folder` of `commit`, with their ids. A missing folder is empty.
    pub(crate) fn entries(
        &self,
        commit: ObjectId,
        folder: &str,
    ) -> Result<Vec<(String, ObjectId)>> {
        match crate::base::scope::normalize(&format!("{}{folder}", self.prefix)) {
            Some(folder) => self.ask(|reader| reader.entries(commit, &folder)),
            None => Ok(Vec::new()),
        }
    }

    /// The local branches, then the fetched ones such as `origin/main`, with their commits.
    pub(crate) fn branches(&self) -> Result<Vec<(String, ObjectId)>> {
        let mut branches = self.ask(|reader| reader.branches())?;
        branches.order_by(|a, b| a.0.cmp(&b.0));
        let short = |(name, commit): (String, ObjectId)| {
            Some((name.splitn(3, '/').nth(2)?.to_owned(), commit))
        };
        Ok(branches.into_iter().filter_map(short).collect())
    }

    /// The stored content with this id.
    pub(crate) fn content(&self, id: ObjectId) -> Result<Vec<u8>> {
        if self.ask(|reader| reader.size(id))? > MAX_CONTENT_BYTES {
            refuse!(
                OverLimit,
                "the stored file {id:.12} is larger than {} MB, the limit for reading one",
                MAX_CONTENT_BYTES >> 20;
                "`git log --find-object={id:.12}` shows which file that is"
            );
        }
        self.ask(|reader| reader.content(id))
    }

    fn hash_files(&self, paths: &[PathBuf]) -> Result<Vec<ObjectId>> {
        self.ask(|reader| reader.hash_files(paths, &|| attributes::may_filter(self, paths)))
    }

    /// The file that the setting `key` names, or else the file `name` among the user's git settings.
    fn user_file(&self, key: &str, name: &str) -> Option<PathBuf> {
        let home = || env::var("HOME").map(PathBuf::from);
        if let Some(path) = self.setting(key) {
            match path.strip_prefix("~/") {
                Some(below_home) => Some(home()?.join(below_home)),
                None => Some(self.top.join(path).into()),
            }
        } else {
            let settings = env::var("XDG_CONFIG_HOME").map(PathBuf::from);
            Some(settings.or_else(|| Some(home()?.join(".config")))?.join("git").join(name))
        }
    }

    fn ignores_case(&self) -> bool {
        self.flag("core.ignoreCase") == Some(true)
    }

    fn flag(&self, key: &str) -> Option<bool> {
        git2::Config::parse_bool(self.setting(key)?).ok()
    }

    fn index(&self) -> Result<&Index> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let index = self.ask(|reader| reader.index(&self.prefix))?;
        Ok(self.index.get_or_init(|| index))
    }

    fn ask<T>(&self, question: impl Fn(&dyn Reader) -> Result<T>) -> Result<T> {
        let library = self.libgit2.get_or_init(|| Library::open(&self.top));
        if let Some(Ok(answer)) = library.as_ref().map(|library| question(library)) {
            return Ok(answer);
        }
        question(&self.program)
            .with_context(|| format!("cannot read the git repository in {}", self.top))
            .hint("make `git status` work there, then run this again")
    }
}
