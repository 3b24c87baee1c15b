//! `contracts/T/`: `contract.json`, `receipt.json`, and their predecessors in `history/`.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Contract, Receipt, Status};
use crate::base::error::refuse;
use crate::base::ids::TaskId;
use crate::base::json;
use crate::base::order::Order;
use crate::base::project::Project;
use crate::base::store::{self, Transaction};

pub(crate) const VERSIONS: [&str; 1] = ["1.0"];
pub(crate) const HANDOFF_FILE: &str = "handoff.md";

/// Every task that has a folder of contracts.
pub(crate) fn tasks(project: &Project) -> Result<Vec<TaskId>> {
    let folders = store::folders_in(&project.layout.contracts())?;
    Ok(folders.iter().filter_map(|folder| folder.file_name()?.parse().ok()).collect())
}

/// One task's folder.
#[derive(Clone, Debug)]
pub(crate) struct ContractFiles {
    task: TaskId,
    folder: Utf8PathBuf,
}

impl ContractFiles {
    pub(crate) fn of(project: &Project, task: &TaskId) -> Self {
        Self { task: task.clone(), folder: project.layout.contracts().join(task.as_str()) }
    }

    /// Waits until no other command runs this task's checks, and keeps them out while the result lives.
    ///
    /// Two runs at once would each outdate the other's evidence.
    pub(crate) fn take_turn(&self) -> Option<std::fs::File> {
        let folder = std::fs::File::open(&self.folder).ok()?;
        folder.lock().ok().map(|()| folder)
    }

    pub(crate) fn contract_path(&self) -> Utf8PathBuf {
        self.folder.join("contract.json")
    }

    pub(crate) fn receipt_path(&self) -> Utf8PathBuf {
        self.folder.join("receipt.json")
    }

    pub(crate) fn handoff_path(&self) -> Utf8PathBuf {
        self.folder.join(HANDOFF_FILE)
    }

    pub(crate) fn contract(&self) -> Result<Option<Contract>> {
        self.read_contract(&self.contract_path())
    }

    /// The latest receipt, which may be for an earlier revision.
    pub(crate) fn receipt(&self) -> Result<Option<Receipt>> {
        json::read_versioned(&self.receipt_path(), &VERSIONS)
    }

    /// A revision that has been superseded.
    pub(crate) fn past_contract(&self, revision: u32) -> Result<Option<Contract>> {
        self.read_contract(&self.history_path("contract", revision))
    }

    /// The latest superseded revision that had been approved.
    pub(crate) fn last_approved(&self) -> Result<Option<Contract>> {
        for file in self.history("contract.")?.iter().rev() {
            if let Some(past) =
                self.read_contract(file)?.filter(|past| past.past_approval().holds())
            {
                return Ok(Some(past));
            }
        }
        Ok(None)
    }

    /// The newest revision, if a person rejected it and `in_force` stayed the contract.
    pub(crate) fn rejected_amendment(&self, in_force: u32) -> Result<Option<Contract>> {
        let newest = self.history("contract.")?.pop().map(|file| self.read_contract(&file));
        Ok(newest.transpose()?.flatten().filter(|newest| newest.revision > in_force))
    }

    /// Makes an `earlier` approved revision the contract again, and moves the `rejected` one into the history.
    pub(crate) fn restore(
        &self,
        tx: &mut Transaction,
        earlier: &Contract,
        rejected: &Contract,
    ) -> Result<()> {
        write_canonical(tx, &self.history_path("contract", rejected.revision), rejected)?;
        tx.remove(&self.history_path("contract", earlier.revision))?;
        self.save(tx, &Contract { status: Status::Approved, ..earlier.clone() })
    }

    pub(crate) fn save(&self, tx: &mut Transaction, contract: &Contract) -> Result<()> {
        write_canonical(tx, &self.contract_path(), contract)
    }

    /// Moves a revision into the history, and gives the one that replaces it a number that none has had.
    pub(crate) fn supersede(
        &self,
        tx: &mut Transaction,
        old: &Contract,
        new: &mut Contract,
    ) -> Result<()> {
        if let Some(rejected) = self.rejected_amendment(old.revision)? {
            new.revision = rejected.revision.saturating_add(1);
        }
        let old = Contract { status: Status::Superseded, ..old.clone() };
        write_canonical(tx, &self.history_path("contract", old.revision), &old)
    }

    /// A receipt for the same revision is renewed; one for an earlier revision moves to the history.
    pub(crate) fn save_receipt(&self, tx: &mut Transaction, receipt: &Receipt) -> Result<()> {
        let path = self.receipt_path();
        if let Some(old) =
            self.receipt()?.filter(|old| old.contract_revision != receipt.contract_revision)
        {
            let bytes = tx.read(&path)?.unwrap_or_default();
            tx.write(&self.history_path("receipt", old.contract_revision), bytes)?;
        }
        write_canonical(tx, &path, receipt)
    }

    /// Keeps a copy of a file from a session that is being deleted.
    pub(crate) fn keep(&self, tx: &mut Transaction, session: &str, file: &Utf8Path) -> Result<()> {
        let copy =
            self.folder.join("history").join(session).join(file.file_name().unwrap_or_default());
        tx.write(&copy, store::read_bytes(file)?.unwrap_or_default())
    }

    fn read_contract(&self, path: &Utf8Path) -> Result<Option<Contract>> {
        let contract: Option<Contract> = json::read_versioned(path, &VERSIONS)?;
        if let Some(other) = contract.as_ref().filter(|contract| contract.task_id != self.task) {
            refuse!(
                Damaged,
                "{path} is the contract of {}, not of {}", other.task_id, self.task;
                "restore that file from version control, or delete it and plan the task anew"
            );
        }
        Ok(contract)
    }

    fn history_path(&self, kind: &str, revision: u32) -> Utf8PathBuf {
        self.folder.join(format!("history/{kind}.{revision:03}.json"))
    }

    fn history(&self, start: &str) -> Result<Vec<Utf8PathBuf>> {
        let mut files = store::files_in(&self.folder.join("history"), "json")?;
        files.retain(|file| file.file_name().is_some_and(|name| name.starts_with(start)));
        files.order_by_key(|file| file.as_str().len());
        Ok(files)
    }
}

fn write_canonical(tx: &mut Transaction, path: &Utf8Path, value: json::Data<'_>) -> Result<()> {
    tx.write_text(path, &(json::canonical(value)? + "\n"))
}
