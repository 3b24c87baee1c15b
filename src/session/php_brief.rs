//! The brief and approval that the PHP tool's first layout kept inside a session. Only read.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::Deserialize;

use super::Session;
use super::records::DECISION_FILE;
use crate::base::clock::Time;
use crate::base::{json, store};

const BRIEF_FILE: &str = "work-brief.json";
const APPROVAL_FILE: &str = "approval.json";

/// `B` is the brief's own shape, which the contract module knows.
#[derive(Debug)]
pub(crate) struct PhpBrief<B> {
    pub(crate) brief: B,
    pub(crate) path: Utf8PathBuf,
    pub(crate) approval: Option<PhpApproval>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct PhpApproval {
    task_id: String,
    pub(crate) work_brief_revision: u32,
    pub(crate) approved_by: String,
    pub(crate) approved_at: Time,
}

impl Session {
    pub(crate) fn php_brief<B: serde::de::DeserializeOwned>(&self) -> Result<Option<PhpBrief<B>>> {
        #[derive(Deserialize)]
        struct Owned {
            task_id: String,
        }

        let path = self.folder.join(BRIEF_FILE);
        let Some(text) = store::read_text(&path)? else { return Ok(None) };
        let owner: Owned = json::parse_versioned(&text, path.as_str(), &["1.0"])?;
        self.ensure_own(&owner.task_id, &path)?;
        let approval_path = self.folder.join(APPROVAL_FILE);
        let approval: Option<PhpApproval> = json::read_versioned(&approval_path, &["1.0"])?;
        approval
            .iter()
            .try_for_each(|approval| self.ensure_own(&approval.task_id, &approval_path))?;
        Ok(Some(PhpBrief { brief: json::parse(&text, path.as_str())?, path, approval }))
    }

    /// The files that say what was approved and decided, which must outlive the session.
    pub(crate) fn lasting_files(&self) -> Result<Vec<Utf8PathBuf>> {
        let mut files = store::files_in(&self.folder.join("work-brief-history"), "json")?;
        files.extend([BRIEF_FILE, APPROVAL_FILE, DECISION_FILE].map(|name| self.folder.join(name)));
        files.retain(|file| file.is_file() && !file.is_symlink());
        Ok(files)
    }
}
