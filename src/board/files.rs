//! Finding and reading the cards' files.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::FxHashMap;

use super::card::Malformed;
use super::violation::Code;
use super::{Board, Card, CardId, Document, Fault, Field};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::ErrorKind;
use crate::base::ids::TaskId;
use crate::base::order::Order;
use crate::base::parallel;
use crate::base::step::Step;
use crate::base::store::{self, Transaction};

/// Fewer files than this are read before a thread pool has started.
const PARALLEL_FROM: usize = 200;

/// The active cards in the order of their ids, and the files that are no card.
#[derive(Debug)]
pub(super) struct ActiveCards {
    pub(super) cards: Vec<Card>,
    pub(super) unreadable: Vec<Diagnostic>,
}

impl Board<'_> {
    /// The active card with this id.
    pub(crate) fn card(&self, id: &CardId) -> Result<Card> {
        Ok(self.active(None, id)?.ok_or_else(|| self.no_such_card(id))?.card)
    }

    /// The task's active card, if it has one.
    pub(crate) fn card_of(&self, task: &TaskId) -> Result<Option<Card>> {
        let Some(id) = CardId::of_task(task) else { return Ok(None) };
        Ok(self.active(None, &id)?.map(|document| document.card))
    }

    /// Like [`Self::card_of`], as it will be after `pending`.
    pub(crate) fn card_after(&self, pending: &Transaction, task: &TaskId) -> Result<Option<Card>> {
        let Some(id) = CardId::of_task(task) else { return Ok(None) };
        Ok(self.active(Some(pending), &id)?.map(|document| document.card))
    }

    /// The card as it will be after `pending`, in the card folder or the legacy one.
    pub(super) fn active(
        &self,
        pending: Option<&Transaction>,
        id: &CardId,
    ) -> Result<Option<Document>> {
        match self.document(pending, &self.config.card_folder, id)? {
            None => self.document(pending, &self.config.legacy_folder, id),
            found => Ok(found),
        }
    }

    pub(super) fn no_such_card(&self, id: &CardId) -> anyhow::Error {
        if self.has_archived(id) {
            let hint =
                format!("bring it back with `{}`", Step::RestoreCard { card: id.to_string() });
            return Fault::not_found(id).because("this card is archived", hint);
        }
        let reason = format!("no such card in {}", self.active_folder());
        Fault::not_found(id).because(reason, format!("`{}` lists the cards", Step::ShowBoard))
    }

    /// Where the listed cards lie, and new ones go.
    pub(super) fn active_folder(&self) -> &str {
        let (cards, legacy) = (&self.config.card_folder, &self.config.legacy_folder);
        if !self.path(cards).is_dir() && self.path(legacy).is_dir() { legacy } else { cards }
    }

    pub(super) fn active_cards(&self) -> Result<ActiveCards> {
        let folder = self.path(self.active_folder());
        let mut files = store::files_in(&folder, "md").context(Fault::Storage)?;
        files.order_by_cached_key(|path| CardId::of_file(path));
        self.cards_in(&files)
    }

    /// The cards in these files of the active folder.
    pub(super) fn cards_in(&self, files: &[Utf8PathBuf]) -> Result<ActiveCards> {
        let folder = self.active_folder();
        self.refuse_links(folder)?;
        let read = |path: &Utf8PathBuf| {
            let file = format!("{folder}/{}", path.file_name().unwrap_or_default());
            (self.read_listed(path, &file), file)
        };
        let results: Vec<_> = if files.len() < PARALLEL_FROM {
            files.iter().map(read).collect()
        } else {
            parallel::map(files, read).collect()
        };

        let (mut cards, mut unreadable) = (Vec::with_capacity(results.len()), Vec::new());
        let mut first_files = FxHashMap::default();
        for (result, file) in results {
            match result {
                Ok(None) => {}
                Ok(Some(card)) if let Some(first) = first_files.get(&card.id) => {
                    let reason = format!("{file} has the same id as {first}");
                    unreadable.push(Code::DuplicateCardId.on_card(&card, reason));
                }
                Ok(Some(card)) => {
                    first_files.insert(card.id.clone(), file);
                    cards.push(card);
                }
                Err(malformed) => unreadable.push(violation_of(&malformed, &file)),
            }
        }
        Ok(ActiveCards { cards, unreadable })
    }

    pub(super) fn is_archived(&self, card: &Card) -> bool {
        let folder = card.source_file.rsplit_once('/').map(|(folder, _)| folder);
        folder.is_some() && folder == self.config.archive_folder.as_deref()
    }

    pub(super) fn has_archived(&self, id: &CardId) -> bool {
        let is_in = |folder| self.path(folder).join(id.file_name()).exists();
        self.config.archive_folder.as_deref().is_some_and(is_in)
    }

    /// The ids of the archived cards, by their files' names.
    pub(super) fn archived_ids(&self) -> Result<BTreeSet<CardId>> {
        let Some(folder) = &self.config.archive_folder else { return Ok(BTreeSet::new()) };
        let files = store::files_in(&self.path(folder), "md")?;
        Ok(files.iter().filter_map(|file| CardId::of_file(file)).collect())
    }

    pub(super) fn document(
        &self,
        pending: Option<&Transaction>,
        folder: &str,
        id: &CardId,
    ) -> Result<Option<Document>> {
        let file = format!("{folder}/{}", id.file_name());
        self.refuse_links(&file)?;
        let path = self.path(&file);
        let bytes = pending.map_or_else(|| store::read_bytes(&path), |it| it.read(&path));
        let Some(bytes) = bytes.context(Fault::Storage)? else { return Ok(None) };
        let document = Document::parse(bytes, &file)?;
        if document.card.id != *id {
            let reason = format!("{file} holds the card {}", document.card.id);
            return Err(Fault::invalid(id, Field::Ticket)
                .because(reason, "rename the file, or correct its Ticket line"));
        }
        Ok(Some(document))
    }

    /// `None` if the file has gone since it was listed.
    fn read_listed(&self, path: &Utf8Path, file: &str) -> Result<Option<Card>, Malformed> {
        if path.is_symlink() {
            return Err(Malformed::new("it is a symbolic link; replace it with the real file"));
        }
        let bytes =
            store::read_bytes(path).map_err(|it| Malformed::new(self.project.describe(&it)));
        bytes?.map(|bytes| Card::parse(&bytes, file)).transpose()
    }

    /// A repository can hold a link to anywhere, and a card's text is handed to agents.
    pub(super) fn refuse_links(&self, relative: &str) -> Result<()> {
        let mut parts = Utf8Path::new(relative).ancestors().filter(|part| *part != "");
        match parts.find(|part| self.path(part.as_str()).is_symlink()) {
            Some(link) => Err(Fault::Storage.of_kind(
                ErrorKind::Forbidden,
                format!("{link} is a symbolic link"),
                "replace it with the real file or folder",
            )),
            None => Ok(()),
        }
    }
}

fn violation_of(malformed: &Malformed, file: &str) -> Diagnostic {
    let code =
        if malformed.repeated { Code::DuplicateMetadataField } else { Code::MalformedMetadata };
    let label = malformed.label.as_ref().map(|label| format!("{label}: ")).unwrap_or_default();
    let violation = code.because(label + &malformed.reason).at(file).on_line(malformed.line);
    violation.with_details(malformed.label.iter().cloned().collect())
}
