//! The append-only logs under `history/`.

use anyhow::Result;
use serde::Serialize;

use super::{Root, secrets};
use crate::clock::Time;
use crate::store::{self, Transaction};
use crate::{ids, json, text};

/// Branches append to the same logs, so a merge keeps the lines of both.
const ATTRIBUTES: &str = "*.jsonl merge=union\n";
/// Two branches may each log thousands of events in a day, and must still not collide.
const ID_DIGITS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Log {
    Decisions,
    Rejections,
    Retirements,
    Acknowledgements,
    Selections,
    Outcomes,
}

impl Log {
    pub(super) fn path(self, root: &Root) -> camino::Utf8PathBuf {
        match self {
            Self::Decisions => root.history("decisions.jsonl"),
            Self::Rejections => root.history("rejected-proposals.jsonl"),
            Self::Retirements => root.history("retired-proposals.jsonl"),
            Self::Acknowledgements => root.history("acknowledged-proposals.jsonl"),
            Self::Selections => root.selection_log.clone(),
            Self::Outcomes => root.outcome_log.clone(),
        }
    }

    /// What the ids of its lines start with.
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Decisions => "decision",
            Self::Rejections => "rejection",
            Self::Retirements => "retirement",
            Self::Acknowledgements => "acknowledgement",
            Self::Selections => "recall-selection",
            Self::Outcomes => "guidance-outcome",
        }
    }

    pub(super) fn read(self, root: &Root) -> Result<String> {
        Ok(store::read_text(&self.path(root))?.unwrap_or_default())
    }

    /// Its text as it will be once `transaction` is committed.
    pub(super) fn read_pending(self, root: &Root, transaction: &Transaction) -> Result<String> {
        Ok(text::decode(&transaction.read(&self.path(root))?.unwrap_or_default()))
    }

    pub(super) fn append(
        self,
        root: &Root,
        transaction: &mut Transaction,
        records: &[impl Serialize],
    ) -> Result<()> {
        let mut lines = String::new();
        for record in records {
            secrets::refuse_in(record, &format!("the new {} record", self.kind()))?;
            lines.extend([json::compact(record)?.as_str(), "\n"]);
        }
        if !lines.is_empty() {
            transaction.create(&root.history(".gitattributes"), ATTRIBUTES)?;
            transaction.append_text(&self.path(root), &lines)?;
        }
        Ok(())
    }
}

pub(super) fn new_id(kind: &str, now: &Time) -> String {
    format!("{kind}.{}.{}", now.date(), ids::random_hex(ID_DIGITS))
}

/// The lines that are not blank, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}
