//! A bundle's folder, and the names in it.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use crate::base::digest;
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::project::Project;
use crate::base::store::{IGNORE_ALL, Transaction};

pub(super) const REQUEST: &str = "request.json";
pub(super) const PROMPT: &str = "prompt.md";
pub(super) const EXECUTION: &str = "execution.json";
pub(super) const SHEET: &str = "agent-result.json";
pub(super) const SNAPSHOT: &str = "snapshot.json";
pub(super) const RECALL: &str = "recall";
pub(super) const PLAN: &str = "recall/verification-plan.json";
pub(super) const KEY: &str = "recall/verification-key.json";
pub(super) const EVIDENCE: &str = "evidence";
pub(super) const RUNNER_STDOUT: &str = "evidence/runner/stdout.txt";
pub(super) const RUNNER_STDERR: &str = "evidence/runner/stderr.txt";
pub(super) const BROKEN_SHEET: &str = "evidence/runner/agent-result.txt";
pub(super) const GATE_LOGS: &str = "evidence/gates";
pub(super) const RESULT: &str = "verification-result.json";
pub(super) const MAP: &str = "post-edit-map.json";
pub(super) const MAP_DATABASE: &str = "post-edit-map.json.sqlite";

const PREPARED: [&str; 6] = [REQUEST, PROMPT, EXECUTION, SHEET, SNAPSHOT, RECALL];
/// What runners and `edit verify` write. A new edit removes it.
const WRITTEN_LATER: [&str; 4] = [EVIDENCE, RESULT, MAP, MAP_DATABASE];
/// What a verdict rests on, and nobody but `edit` may write.
const SEALED: [&str; 5] = [REQUEST, EXECUTION, SNAPSHOT, PLAN, KEY];

/// The hash of each sealed file that exists.
pub(super) type Seal = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub(super) struct Bundle {
    pub(super) folder: Utf8PathBuf,
}

impl Bundle {
    /// The one place where the workflow's gate looks.
    pub(super) fn of(project: &Project, task: &TaskId) -> Self {
        Self { folder: project.layout.edits().join(task.as_str()) }
    }

    pub(super) fn is_of(&self, project: &Project, task: &TaskId) -> bool {
        let own = Self::of(project, task).folder;
        let real = |folder: &Utf8Path| folder.canonicalize_utf8().ok();
        self.folder == own || real(&own).is_some_and(|own| real(&self.folder) == Some(own))
    }

    pub(super) fn path(&self, name: &str) -> Utf8PathBuf {
        self.folder.join(name)
    }

    /// Goes by name, since the folder may also hold the project's own files.
    pub(super) fn owns(&self, path: &Utf8Path) -> bool {
        let first = path.strip_prefix(&self.folder).ok().and_then(|inside| inside.iter().next());
        first.is_some_and(|name| PREPARED.contains(&name) || WRITTEN_LATER.contains(&name))
    }

    /// Removes what an earlier edit left here, and nothing that only shares a name with it.
    ///
    /// `has_output` says that the transaction will write a runner's output, whose folder must stay.
    pub(super) fn clear(
        &self,
        project: &Project,
        tx: &mut Transaction,
        has_output: bool,
    ) -> Result<()> {
        let edits = project.layout.edits();
        if self.folder.starts_with(&edits) {
            tx.create(&edits.join(".gitignore"), IGNORE_ALL)?;
        } else if self.folder.is_file() {
            refuse!(Conflict, "{} is a file", self.folder; "name a folder with --output-dir");
        } else if !(self.path(REQUEST).is_file() && self.path(EXECUTION).is_file())
            && let Some(name) =
                PREPARED.iter().chain(&WRITTEN_LATER).find(|n| self.path(n).exists())
        {
            refuse!(
                Conflict,
                "{} is in the way, and its folder is no bundle", self.path(name);
                "name a new or empty folder with --output-dir"
            );
        }
        let output = self.path(RUNNER_STDOUT);
        for top in WRITTEN_LATER.map(|name| self.path(name)) {
            if top.symlink_metadata().is_err() {
                continue;
            }
            let mut entries = WalkDir::new(&top).follow_root_links(false).into_iter();
            while let Some(entry) = entries.next().transpose()? {
                let (path, is_folder) =
                    (<&Utf8Path>::try_from(entry.path())?, entry.file_type().is_dir());
                if !(is_folder && has_output && output.starts_with(path)) {
                    tx.remove(path)?;
                    if is_folder {
                        entries.skip_current_dir();
                    }
                }
            }
        }
        Ok(())
    }

    /// `read` gives a file's bytes, if it exists.
    pub(super) fn seal(&self, read: impl Fn(&Utf8Path) -> Result<Option<Vec<u8>>>) -> Result<Seal> {
        let mut seal = Seal::new();
        for name in SEALED {
            seal.extend(read(&self.path(name))?.map(|bytes| (name.to_owned(), hash(bytes))));
        }
        Ok(seal)
    }
}

/// The first file on which two seals disagree.
pub(super) fn broken_at(one: &Seal, other: &Seal) -> Option<&'static str> {
    SEALED.into_iter().find(|name| one.get(*name) != other.get(*name))
}

/// `sha256:<hex>`, as every digest in a bundle reads.
pub(super) fn hash(bytes: impl AsRef<[u8]>) -> String {
    digest::tagged(&digest::sha256(bytes))
}

/// `path` as a bundle stores it: from the project's root, even where it lies outside.
pub(super) fn stored(project: &Project, path: &Utf8Path) -> String {
    let mut bases = project.root.ancestors().enumerate();
    match bases.find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?))) {
        Some((ups @ 1.., rest)) => {
            std::iter::repeat_n("..", ups).chain(rest).collect::<Vec<_>>().join("/")
        }
        _ => project.relative(path),
    }
}
