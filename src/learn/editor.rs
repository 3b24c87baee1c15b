//! Changing records: all of a command's changes happen, or none.

use std::fmt::Display;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Root;
use super::history::{self, Log};
use super::ledger::Ledger;
use super::problems::Problems;
use super::record::{Stored, View};
use crate::base::clock::Time;
use crate::base::error::refuse;
use crate::base::project::Project;
use crate::base::secrets;
use crate::base::store::Transaction;
use crate::base::{json, text};

pub(super) struct Editor<'a> {
    pub(super) project: &'a Project,
    pub(super) root: &'a Root,
    pub(super) now: Time,
    pub(super) transaction: Transaction,
    /// The records that did not exist before.
    written: Vec<Utf8PathBuf>,
}

impl<'a> Editor<'a> {
    pub(super) fn begin(project: &'a Project, root: &'a Root) -> Result<Self> {
        let transaction = project.transaction()?;
        Ok(Self { project, root, now: project.now(), transaction, written: Vec::new() })
    }

    pub(super) fn view(&self) -> View<'_> {
        View { root: self.root, pending: Some((&self.transaction, &self.written)) }
    }

    /// The root with the changes so far, and with any faults: a change may be what mends them.
    pub(super) fn ledger(&self) -> Ledger {
        Ledger::read(&self.view(), &mut Problems::new(self.project))
    }

    /// Writes a new record to `<folder>/<id>.json`, never over another.
    pub(super) fn add(&mut self, folder: &str, id: &str, record: &Value) -> Result<Utf8PathBuf> {
        secrets::refuse_in_record("the new record", record)?;
        let path = self.root.path.join(folder).join(format!("{id}.json"));
        self.claim(&path)?;
        self.transaction.write_json(&path, record)?;
        Ok(path)
    }

    /// Moves a record to the folder of `status`, with the fields of the object `changes` set.
    pub(super) fn relocate<T: DeserializeOwned>(
        &mut self,
        stored: &Stored<T>,
        kind: &str,
        status: impl Display,
        changes: Value,
    ) -> Result<Stored<T>> {
        secrets::refuse_in_record("what you gave", &changes)?;
        let mut raw = stored.raw.clone();
        if let (Some(fields), Value::Object(changes)) = (raw.as_object_mut(), changes) {
            fields.insert("status".into(), status.to_string().into());
            fields.extend(changes);
        }
        let name = stored.path.file_name().unwrap_or_default();
        let path = self.root.path.join(format!("{kind}s/{status}")).join(name);
        self.claim(&path)?;

        let old = self.transaction.read(&stored.path)?.unwrap_or_default();
        let (old, encoding) = text::Encoding::decode(&old);
        let new = (json::pretty(&raw)? + "\n").replace('\n', text::line_end(&old));
        self.transaction.write_like(&path, encoding.encode(&new), &stored.path)?;
        self.transaction.remove(&stored.path)?;
        Ok(Stored { record: T::deserialize(&raw)?, path, raw })
    }

    /// Appends a line with a new id, then the fields of the object `fields`.
    pub(super) fn log(&mut self, log: Log, fields: Value) -> Result<()> {
        let id = ("id".to_owned(), history::new_id(log.kind(), &self.now).into());
        let fields: json::Unknown = serde_json::from_value(fields)?;
        let line: json::Unknown = std::iter::once(id).chain(fields).collect();
        log.append(self.root, &mut self.transaction, &[line])
    }

    /// Commits, unless the root would then have a fault.
    pub(super) fn commit_if_valid(self) -> Result<()> {
        let mut problems = Problems::new(self.project);
        Ledger::read(&self.view(), &mut problems);
        problems
            .require_none("nothing was changed, because the learning root would not be valid")?;
        self.transaction.commit()
    }

    fn claim(&mut self, path: &Utf8Path) -> Result<()> {
        if self.transaction.read(path)?.is_some() {
            refuse!(Conflict, "{path} exists already"; "a record is never written over another; use another id");
        }
        self.written.push(path.to_owned());
        Ok(())
    }
}
