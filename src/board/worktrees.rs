//! The record, in git's common folder, through which worktrees see each other's ids and claims.
//!
//! It is written before the card that it speaks of. A command that dies in between leaves an id
//! unused, or a claim that soon lapses; it never leaves a card that the record does not know.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Board, Card, CardId, Claim, Fault};
use crate::base::error::{ErrorKind, refusal};
use crate::base::ids::TaskId;
use crate::base::json;
use crate::base::store::{self, Lock, Transaction, cache};

const VERSION: &str = "1.0";
const MAIN_WORKTREE: &str = ".";
/// How long a recorded claim holds without its card, whose write may still be under way.
const GRACE_SECONDS: u64 = 60;

/// Outside git it is empty, and saving it does nothing.
pub(super) struct Worktrees<'a> {
    board: &'a Board<'a>,
    record: Record,
    /// This worktree's name.
    here: String,
    /// The project's root in every other worktree that still exists, by name.
    others: BTreeMap<String, Utf8PathBuf>,
    /// `None` for a reader. The error says why the record cannot be written.
    writer: Option<Result<Writer>>,
}

struct Writer {
    folder: Utf8PathBuf,
    name: String,
    _lock: Lock,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    schema_version: String,
    /// The worktree that made each card. An id stays taken: a branch outlives its worktree.
    ids: BTreeMap<CardId, String>,
    claims: BTreeMap<CardId, Recorded>,
    #[serde(flatten)]
    unknown: json::Unknown,
}

impl Record {
    /// A power cut may leave the file empty.
    fn read(file: &Utf8Path) -> Result<Self> {
        let text = store::read_text(file)?.filter(|text| !text.is_empty());
        text.map_or_else(
            || Ok(Self::default()),
            |text| json::parse_versioned(&text, file.as_str(), &[VERSION]),
        )
    }
}

#[derive(Serialize, Deserialize)]
struct Recorded {
    #[serde(flatten)]
    claim: Claim,
    worktree: String,
}

/// A claim, and where it was made.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Holder {
    pub(crate) card_id: CardId,
    #[serde(flatten)]
    pub(crate) claim: Claim,
    /// The project's folder in that worktree; `None` for this one.
    pub(crate) worktree: Option<Utf8PathBuf>,
}

/// An id that another worktree has used.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TakenId {
    pub(crate) card_id: CardId,
    /// The project's folder in that worktree; `None` if it has been removed.
    pub(crate) worktree: Option<Utf8PathBuf>,
}

impl<'a> Worktrees<'a> {
    pub(super) fn read(board: &'a Board<'a>) -> Result<Self> {
        Self::open(board, None)
    }

    /// Locks out the other worktrees until it is saved or dropped. The project's lock comes first.
    pub(super) fn lock(board: &'a Board<'a>, project_lock: &Transaction) -> Result<Self> {
        Self::open(board, Some(project_lock))
    }

    /// What a reader falls back on: this worktree alone.
    pub(super) fn empty(board: &'a Board<'a>) -> Self {
        let (here, others) = (MAIN_WORKTREE.into(), BTreeMap::new());
        Self { board, record: Record::default(), here, others, writer: None }
    }

    /// Like [`Self::read`], for an answer that is still of use without the other worktrees.
    pub(super) fn read_or_warn(board: &'a Board<'a>, warnings: &mut Vec<String>) -> Self {
        Self::read(board).unwrap_or_else(|error| {
            warnings
                .push(format!("other worktrees are left out: {}", board.project.describe(&error)));
            Self::empty(board)
        })
    }

    fn open(board: &'a Board<'a>, project_lock: Option<&Transaction>) -> Result<Self> {
        let Some(git) = board.project.git() else { return Ok(Self::empty(board)) };
        let common = match git.common_folder() {
            Ok(folder) => folder,
            // As in a container that mounts a linked worktree and not its repository.
            Err(error) => return Ok(Self { writer: Some(Err(error)), ..Self::empty(board) }),
        };
        let folder = common.join("agent-loop");
        let name = TaskId::for_label(&format!("{}{}", git.prefix(), board.prefix()));
        let name = format!("board-{name}.json");
        let file = folder.join(&name);
        let writer =
            project_lock.map(|_| Ok(Writer { folder, name, _lock: Lock::acquire(&common)? }));
        let record = Record::read(&file).map_err(|error| {
            let hint = "correct or delete that file: the cards keep their own ids and claims";
            refusal(ErrorKind::of(&error), format!("{error:#}"), hint).context(Fault::Storage)
        })?;
        let here = worktree_name(&board.project.root);
        let roots = git.worktree_roots().context(Fault::Storage)?;
        let named = roots.into_iter().map(|root| (worktree_name(&root), root));
        let others = named.filter(|(name, _)| *name != here).collect();
        Ok(Self { board, record, here, others, writer })
    }

    /// The unexpired claims on `card`: another worktree's first, then the one in its file.
    pub(super) fn holders(&self, card: &Card) -> impl Iterator<Item = Holder> + use<> {
        let own = card.claim.clone();
        let own = own.map(|claim| Holder { card_id: card.id.clone(), claim, worktree: None });
        let now = self.board.now();
        let all = self.claim_elsewhere(&card.id).into_iter().chain(own);
        all.filter(move |holder| holder.claim.holds_at(now))
    }

    /// Another worktree's claim, expired or not. It lapses when that worktree is removed, or its
    /// card no longer carries the claim.
    pub(super) fn claim_elsewhere(&self, id: &CardId) -> Option<Holder> {
        let Recorded { claim, worktree } = self.record.claims.get(id)?;
        let root = self.others.get(worktree)?;
        let age =
            self.board.now().instant.as_second().abs_diff(claim.claimed_at.instant.as_second());
        let carries = |folder: Utf8PathBuf| {
            let Ok(Some(bytes)) = store::read_bytes(&folder.join(id.file_name())) else {
                return false;
            };
            // A card that is being edited by hand has not given its claim up.
            Card::parse(&bytes, &id.file_name())
                .map_or(true, |card| card.claim.is_some_and(|own| own.actor == claim.actor))
        };
        (age < GRACE_SECONDS || self.folders_in(root).any(carries)).then(|| Holder {
            card_id: id.clone(),
            claim: claim.clone(),
            worktree: Some(root.clone()),
        })
    }

    /// Every id that the record holds, whoever made it.
    pub(super) fn recorded_ids(&self) -> impl Iterator<Item = &CardId> {
        self.record.ids.keys()
    }

    /// The ids that other worktrees were given.
    pub(super) fn given_elsewhere(&self) -> impl Iterator<Item = TakenId> {
        self.record.ids.iter().filter(|(_, name)| **name != self.here).map(|(id, name)| TakenId {
            card_id: id.clone(),
            worktree: self.others.get(name).cloned(),
        })
    }

    /// The ids that have a contract or a task file in any worktree, with or without a card.
    pub(super) fn ids_of_tasks(&self) -> Vec<CardId> {
        let project = self.board.project;
        let mut paths = Vec::new();
        for root in self.others.values().chain([&project.root]) {
            let place = |folder: &Utf8Path| root.join(project.relative(folder));
            paths
                .extend(store::folders_in(&place(&project.layout.contracts())).unwrap_or_default());
            paths.extend(store::files_in(&place(&project.layout.tasks), "md").unwrap_or_default());
        }
        paths.iter().filter_map(|path| CardId::of_file(path)).collect()
    }

    /// The ids that other worktrees were given, and those of the cards written there by hand.
    pub(super) fn taken_elsewhere(&self) -> Vec<TakenId> {
        let mut taken: Vec<_> = self.given_elsewhere().collect();
        for root in self.others.values() {
            // A sandbox may hide the other worktrees; the record still speaks for them.
            let files = self.folders_in(root).flat_map(|it| store::files_in(&it, "md")).flatten();
            let ids = files.filter_map(|file| CardId::of_file(&file));
            taken.extend(ids.map(|card_id| TakenId { card_id, worktree: Some(root.clone()) }));
        }
        taken
    }

    pub(super) fn record_id(&mut self, id: &CardId) {
        self.record.ids.insert(id.clone(), self.here.clone());
    }

    pub(super) fn record_claim(&mut self, id: &CardId, claim: Claim) {
        self.record.claims.insert(id.clone(), Recorded { claim, worktree: self.here.clone() });
    }

    pub(super) fn forget_claim(&mut self, id: &CardId, actor: &str) {
        self.record.claims.retain(|card, it| card != id || it.claim.actor != actor);
    }

    /// Writes the record and frees the lock. Where git's folder is read-only, gives a warning.
    pub(super) fn save(mut self) -> Option<String> {
        self.record.schema_version = VERSION.into();
        let saved = self.writer?.and_then(|writer| {
            cache::write(&writer.folder, &writer.name, json::pretty(&self.record)?.as_bytes())
        });
        let error = saved.err()?;
        Some(format!("other worktrees will not see this until it is merged: {error:#}"))
    }

    fn folders_in(&self, root: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
        let project = self.board.project;
        let board = root.join(project.relative(&project.layout.board));
        self.board.folder_names().map(move |folder| board.join(folder))
    }
}

impl Holder {
    /// `ann until TIME, in the worktree PATH`.
    pub(crate) fn describe(&self) -> String {
        let place = self.worktree.as_ref().map(|root| format!(", in the worktree {root}"));
        self.claim.describe() + &place.unwrap_or_default()
    }
}

/// Git's own name for the worktree around `root`, which stays when the worktree is moved.
fn worktree_name(root: &Utf8Path) -> String {
    let linked = || {
        let link = root.ancestors().map(|up| up.join(".git")).find(|link| link.exists())?;
        let target = store::read_text(&link).ok()??;
        let target = Utf8Path::new(target.strip_prefix("gitdir:")?.trim());
        target
            .file_name()
            .filter(|_| target.parent().is_some_and(|up| up.ends_with("worktrees")))
            .map(String::from)
    };
    linked().unwrap_or_else(|| MAIN_WORKTREE.into())
}
