//! The repository as the `git` program reads it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use super::index::{Freshness, IndexEntry};
use super::{FileId, Files, ObjectId, Reader, names};
use crate::base::process::{End, Job};
use crate::base::text;

/// Git hooks set these, and they would point git away from the work tree that we found.
pub(super) const REDIRECTS: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

pub(super) struct Program {
    top: Utf8PathBuf,
}

impl Program {
    pub(super) fn new(top: &Utf8Path) -> Self {
        Self { top: top.to_owned() }
    }

    fn job(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Job {
        let job = Job::new("git", &self.top)
            .args(["--git-dir=.git", "--no-optional-locks", "--literal-pathspecs"])
            .args(["-c", "core.fsmonitor=false"])
            .args(args);
        REDIRECTS.iter().fold(job, |job, name| job.env(name, None))
    }

    /// The output, or `None` for exit code 1, by which git says "there is none".
    fn try_output(job: Job) -> Result<Option<Vec<u8>>> {
        let done = job.capture()?;
        match done.end {
            End::Exited(0) => Ok(Some(done.stdout)),
            End::Exited(1) => Ok(None),
            _ => bail!("git failed: {}", text::decode(&done.stderr).trim()),
        }
    }

    fn output(job: Job) -> Result<Vec<u8>> {
        Self::try_output(job)?.context("git failed")
    }

    fn line(&self, args: &[&str]) -> Result<Option<String>> {
        Ok(Self::try_output(self.job(args))?
            .map(|output| text::decode(&output).trim_end().to_owned()))
    }

    /// The NUL-separated records of a listing of the folder `prefix`.
    fn records(&self, args: &[&str], prefix: &str) -> Result<Vec<String>> {
        let folder = if prefix.is_empty() { "." } else { prefix };
        let output = Self::output(self.job(args).args(["--", folder]))?;
        Ok(output.split(|byte| *byte == 0).filter(|r| !r.is_empty()).map(names::to_text).collect())
    }
}

impl Reader for Program {
    fn commit(&self, revision: &str) -> Result<Option<ObjectId>> {
        let peeled = format!("{revision}^{{commit}}");
        let id = self.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])?;
        id.map(|id| id.parse()).transpose()
    }

    fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let id = self.line(&["merge-base", &one.to_string(), &other.to_string()])?;
        id.map(|id| id.parse()).transpose()
    }

    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        self.line(&["symbolic-ref", "--quiet", name])
    }

    fn setting(&self, key: &str) -> Result<Option<String>> {
        self.line(&["config", "--get", key])
    }

    fn common_folder(&self) -> Result<PathBuf> {
        let folder = self.line(&["rev-parse", "--git-common-dir"])?.context("git failed")?;
        Ok(self.top.join(folder).into())
    }

    fn index(&self, prefix: &str) -> Result<Vec<IndexEntry>> {
        let touched: HashSet<_> =
            self.records(&["diff-files", "-z", "--name-only"], prefix)?.into_iter().collect();
        let mut entries = Vec::new();
        for record in self.records(&["ls-files", "-z", "--stage", "-v"], prefix)? {
            let ([tag, mode, id, stage], path) = fields(&record)?;
            let checked = tag == "H" && !touched.contains(path);
            entries.push(IndexEntry {
                path: path.strip_prefix(prefix).unwrap_or(path).to_owned(),
                file: FileId::parse(mode, id)?,
                freshness: if checked { Freshness::Checked } else { Freshness::Unknown },
                is_conflicted: stage != "0",
                skips_worktree: tag.eq_ignore_ascii_case("S"),
            });
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.dedup_by(|a, b| a.path == b.path);
        Ok(entries)
    }

    fn files(&self, commit: ObjectId, prefix: &str, _: &[IndexEntry]) -> Result<Files> {
        let records = self.records(&["ls-tree", "-z", "-r", &commit.to_string()], prefix)?;
        let files = records.iter().map(|record| {
            let ([mode, _kind, id], path) = fields(record)?;
            Ok((path.strip_prefix(prefix).unwrap_or(path).to_owned(), FileId::parse(mode, id)?))
        });
        files.collect()
    }

    fn file_at(&self, commit: ObjectId, path: &str) -> Result<Option<Vec<u8>>> {
        let id = self.line(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{path}")])?;
        id.map(|id| self.content(id.parse()?)).transpose()
    }

    fn content(&self, id: ObjectId) -> Result<Vec<u8>> {
        Self::output(self.job(["cat-file", "blob", &id.to_string()]))
    }

    fn hash_files(&self, paths: &[PathBuf]) -> Result<Vec<ObjectId>> {
        let mut ids = Vec::with_capacity(paths.len());
        for batch in paths.chunks(500) {
            let relative = batch.iter().map(|path| path.strip_prefix(&self.top).unwrap_or(path));
            let output = Self::output(self.job(["hash-object", "--"]).args(relative))?;
            for id in text::decode(&output).lines() {
                ids.push(id.parse()?);
            }
        }
        ensure!(ids.len() == paths.len(), "git did not hash every file");
        Ok(ids)
    }

    fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        let output = Self::output(self.job(["hash-object", "--stdin"]).input(bytes))?;
        text::decode(&output).trim().parse()
    }
}

/// Splits `a b c<TAB>path`.
fn fields<const N: usize>(record: &str) -> Result<([&str; N], &str)> {
    let split = record.split_once('\t').and_then(|(head, path)| {
        Some((head.split(' ').collect::<Vec<_>>().try_into().ok()?, path))
    });
    split.with_context(|| format!("git printed the unexpected line {record:?}"))
}
