//! The repository as the `git` program reads it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use super::index::{Freshness, Index, IndexEntry};
use super::{FileId, ObjectId, Reader, attributes, names};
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
        // Git must find the repository itself: it asks who owns one only then, and a stranger's
        // settings can name programs to run. It may not look above a damaged one.
        let job = Job::new("git", &self.top)
            .env("GIT_CEILING_DIRECTORIES", self.top.parent().map(Utf8Path::as_str))
            .args(["--no-optional-locks", "--literal-pathspecs"])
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
        Ok(split_records(&output).map(names::to_text).collect())
    }

    /// Adds the files to a throw-away index that starts with their entries, and the attribute files, from the real one.
    /// `hash-object` would not do: under `text=auto`, the indexed content decides on line ends.
    fn hash_as_added(&self, paths: &[&[u8]]) -> Result<HashMap<String, ObjectId>> {
        let folder = tempfile::tempdir()?;
        let index = Utf8PathBuf::try_from(folder.path().join("index"))?;
        let aside = |args: &[&str], input: Vec<u8>| {
            let settings =
                ["core.hooksPath=/dev/null", "core.splitIndex=false", "core.sparseCheckout=false"];
            let job = self.job(settings.into_iter().flat_map(|setting| ["-c", setting])).args(args);
            Self::output(job.env("GIT_INDEX_FILE", Some(index.as_str())).input(input))
        };
        let list = ["ls-files", "-z", "--stage"];
        let wanted: HashSet<_> = paths.iter().copied().collect();
        let indexed = Self::output(self.job(list))?;
        let entries = split_records(&indexed).filter(|record| {
            let path = record.splitn(2, |byte| *byte == b'\t').last().unwrap_or_default();
            wanted.contains(path) || path.ends_with(attributes::FILE.as_bytes())
        });
        aside(&["update-index", "-z", "--index-info"], join_records(entries))?;
        let add = ["update-index", "-z", "--add", "--replace", "--info-only", "--stdin"];
        aside(&add, join_records(paths.iter().copied()))?;
        let added = aside(&list, Vec::new())?;
        let id = |record: String| {
            let ([_mode, id, _stage], path) = fields(&record)?;
            Ok((path.to_owned(), id.parse()?))
        };
        split_records(&added).map(names::to_text).map(id).collect()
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

    fn index(&self, prefix: &str) -> Result<Rc<Index>> {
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
        Ok(Index { entries, ..Index::default() }.sorted().into())
    }

    fn files(&self, commit: ObjectId, prefix: &str, _: &Index) -> Result<Vec<(String, FileId)>> {
        let records = self.records(&["ls-tree", "-z", "-r", &commit.to_string()], prefix)?;
        let files = records.iter().map(|record| {
            let ([mode, _kind, id], path) = fields(record)?;
            Ok((path.strip_prefix(prefix).unwrap_or(path).to_owned(), FileId::parse(mode, id)?))
        });
        files.collect()
    }

    fn id_at(&self, commit: ObjectId, path: &str) -> Result<Option<ObjectId>> {
        let id = self.line(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{path}")])?;
        id.map(|id| id.parse()).transpose()
    }

    fn entries(&self, commit: ObjectId, folder: &str) -> Result<Vec<(String, ObjectId)>> {
        let folder = format!("{folder}/");
        let entry = |record: &String| {
            let ([_mode, _kind, id], path) = fields(record)?;
            Ok((path.strip_prefix(&folder).unwrap_or(path).to_owned(), id.parse()?))
        };
        self.records(&["ls-tree", "-z", &commit.to_string()], &folder)?.iter().map(entry).collect()
    }

    fn branches(&self) -> Result<Vec<(String, ObjectId)>> {
        let format = "--format=%(objectname) %(symref)%09%(refname)";
        let listed =
            self.line(&["for-each-ref", format, "refs/heads", "refs/remotes"])?.unwrap_or_default();
        let mut found = Vec::new();
        for record in listed.lines() {
            if let ([id, ""], name) = fields(record)? {
                found.push((name.to_owned(), id.parse()?));
            }
        }
        Ok(found)
    }

    fn size(&self, id: ObjectId) -> Result<u64> {
        Ok(self.line(&["cat-file", "-s", &id.to_string()])?.context("git failed")?.parse()?)
    }

    fn content(&self, id: ObjectId) -> Result<Vec<u8>> {
        Self::output(self.job(["cat-file", "blob", &id.to_string()]))
    }

    fn hash_files(&self, paths: &[PathBuf], _: &dyn Fn() -> bool) -> Result<Vec<ObjectId>> {
        let relative = paths.iter().map(|path| path.strip_prefix(&self.top).unwrap_or(path));
        let names: Vec<_> = relative.map(Path::as_os_str).map(OsStr::as_encoded_bytes).collect();
        let ids = self.hash_as_added(&names)?;
        let id = |name: String| ids.get(&name).copied().context(format!("git did not hash {name}"));
        names.into_iter().map(names::to_text).map(id).collect()
    }

    fn hash_bytes(&self, bytes: &[u8]) -> Result<ObjectId> {
        let output = Self::output(self.job(["hash-object", "--stdin"]).input(bytes))?;
        text::decode(&output).trim().parse()
    }
}

fn split_records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

fn join_records<'a>(records: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    records.flat_map(|record| [record, b"\0"]).flatten().copied().collect()
}

/// Splits `a b c<TAB>path`.
fn fields<const N: usize>(record: &str) -> Result<([&str; N], &str)> {
    let split = record.split_once('\t').and_then(|(head, path)| {
        Some((head.split(' ').collect::<Vec<_>>().try_into().ok()?, path))
    });
    split.with_context(|| format!("git printed the unexpected line {record:?}"))
}
