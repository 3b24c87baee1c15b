//! The append-only logs under `history/`.
//!
//! A log is a row of files: `outcomes.jsonl`, then `outcomes.002.jsonl` and so on. A full one is
//! left as it is. No line ever moves, so a merge by union repeats none.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::Root;
use crate::base::clock::Time;
use crate::base::error::{ErrorKind, refusal};
use crate::base::order::Order;
use crate::base::secrets;
use crate::base::store::{self, Transaction};
use crate::base::{ids, json, text};

/// Far below the limit for one file, so that what many branches add to it still fits.
const FULL_BYTES: usize = 8 << 20;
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
    /// Its first file.
    pub(super) fn path(self, root: &Root) -> Utf8PathBuf {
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

    /// Its files once `pending` is committed, oldest first. The first need not exist.
    pub(super) fn files(
        self,
        root: &Root,
        pending: Option<&Transaction>,
    ) -> Result<Vec<Utf8PathBuf>> {
        let first = self.path(root);
        let mut files = store::files_in(first.parent().unwrap_or(&root.path), "jsonl")?;
        files.retain(|file| number_of(&first, file).is_some());
        files.order_by_key(|file| number_of(&first, file));
        files.insert(0, first);
        while let Some((pending, last)) = pending.zip(files.last()) {
            let next = self.file_after(root, last);
            if next == *last || pending.read(&next)?.is_none() {
                break;
            }
            files.push(next);
        }
        Ok(files)
    }

    /// Gives `visit` each line that is not blank, and its `file:number`.
    pub(super) fn each_line(
        self,
        root: &Root,
        pending: Option<&Transaction>,
        mut visit: impl FnMut(&str, &str) -> Result<()>,
    ) -> Result<()> {
        for file in self.files(root, pending)? {
            for (number, line) in lines(&read(&file, pending)?) {
                visit(line, &format!("{file}:{number}"))?;
            }
        }
        Ok(())
    }

    pub(super) fn append(
        self,
        root: &Root,
        transaction: &mut Transaction,
        records: &[impl Serialize],
    ) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        transaction.create(&root.history(".gitattributes"), ATTRIBUTES)?;
        let mut file = self.files(root, Some(transaction))?.pop().unwrap_or_default();
        let mut size = transaction.read(&file)?.map_or(0, |bytes| bytes.len());
        let mut additions = indexmap::IndexMap::<_, String>::new();
        for record in records {
            secrets::refuse_in_record(&format!("the new {} record", self.kind()), record)?;
            if size >= FULL_BYTES {
                (file, size) = (self.file_after(root, &file), 0);
            }
            let line = json::compact(record)? + "\n";
            size += line.len();
            additions.entry(file.clone()).or_default().push_str(&line);
        }
        additions.iter().try_for_each(|(file, lines)| transaction.append_text(file, lines))
    }

    fn file_after(self, root: &Root, file: &Utf8Path) -> Utf8PathBuf {
        let first = self.path(root);
        let number = number_of(&first, file).unwrap_or(1).saturating_add(1);
        first.with_extension(format!("{number:03}.jsonl"))
    }
}

/// The number in the name of `file`, if that continues the log `first`.
fn number_of(first: &Utf8Path, file: &Utf8Path) -> Option<u32> {
    file.file_stem()?.strip_prefix(first.file_stem()?)?.strip_prefix('.')?.parse().ok()
}

/// The text of one file of a log, once `pending` is committed. A missing one is empty.
pub(super) fn read(file: &Utf8Path, pending: Option<&Transaction>) -> Result<String> {
    const SPLIT: &str = "keep its lines, but spread them over files named like it with .002.jsonl, \
        .003.jsonl and so on at the end";
    match pending.map_or_else(|| store::read_bytes(file), |pending| pending.read(file)) {
        Ok(bytes) => Ok(text::decode(&bytes.unwrap_or_default())),
        Err(error) if file.metadata().is_ok_and(|found| found.len() > 2 * FULL_BYTES as u64) => {
            Err(refusal(ErrorKind::Invalid, format!("{error:#}"), SPLIT))
        }
        Err(error) => Err(error),
    }
}

pub(super) fn new_id(kind: &str, now: &Time) -> String {
    format!("{kind}.{}.{}", now.date(), ids::random_hex(ID_DIGITS))
}

/// The lines that are not blank, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}
