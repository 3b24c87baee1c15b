//! The stored map: building it, keeping it fresh, and reading it.
//!
//! SQLite's transactions keep processes apart. A reader sees the state before a refresh or the one
//! after, and a killed writer leaves the one before.

mod affected;
mod database;
mod differences;
mod header;
mod selection;
mod tree;
mod update;

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result};
use camino::Utf8Path;
use rustc_hash::{FxHashMap, FxHashSet};

use self::database::{Database, Table, decode, is_damage};
pub(super) use self::database::{FileRow, Keys};
use self::differences::Differences;
pub(crate) use self::differences::StaleFile;
pub(super) use self::header::BACKEND;
pub(crate) use self::header::{Place, Totals};
pub(crate) use self::selection::Selection;
pub(super) use self::selection::is_always_skipped;
use self::tree::Tree;
pub(crate) use self::update::{NO_PROGRESS, Progress};
use super::key::Key;
use super::links::Links;
use super::model::{FileId, Outline};
use super::resolve::Declaration;
use super::terms::Terms;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Hint, refuse};
use crate::base::git::Git;
use crate::base::order::{self, Order};
use crate::base::step::Step;

/// What to do about source that has changed since the map was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freshness {
    /// Update the map on disk; where that cannot be written, in memory.
    Refresh,
    /// Answer for the source as it is, and write no file.
    InMemory,
    /// Answer from the map as it is. [`Index::stale`] tells what has changed.
    AsIs,
}

/// Up to this many keys are looked up in each file's list; with more, each list is read through.
const FEW_KEYS: usize = 16;

/// One state of a map. Another process's refresh waits for it, so do not keep it for long.
pub(crate) struct Index {
    pub(super) place: Place,
    database: Mutex<Database>,
    /// Whether a damaged database may be replaced on disk, and not just in memory.
    may_write: bool,
    files: OnceLock<Vec<FileRow>>,
    looked_up: Mutex<LookedUp>,
    /// The files that this state does not show as they are. Empty unless opened as it is.
    pub(crate) stale: Vec<StaleFile>,
    /// The files that were taken in on opening.
    pub(crate) refreshed: Vec<StaleFile>,
}

/// Answers that one question tends to need several times.
#[derive(Default)]
struct LookedUp {
    outlines: FxHashMap<FileId, Outline>,
    declarations: FxHashMap<Key, Vec<Declaration>>,
    /// By sorted keys. Each answer costs a scan of all files.
    noting: FxHashMap<Vec<u32>, Vec<FileRow>>,
}

/// What a write starts from.
enum Start<'a> {
    Nothing,
    Own,
    Copy(&'a Database),
}

/// A database that is being read, and how the source differs from it.
struct Compared {
    database: Database,
    version: i64,
    differences: Option<Differences>,
}

impl Compared {
    fn at(place: &Place, selection: &Selection) -> Result<Self> {
        let database = Database::open(&place.database(), false)?;
        database.begin_reading()?;
        let tree = database.tree()?.context("the map was made by another release")?;
        let differences = Differences::take(&place.root, selection, &database, &tree)?;
        Ok(Self { version: database.version()?, database, differences })
    }
}

impl Index {
    /// Reads every file anew. A first build starts from the map of another worktree, if one has one.
    pub(crate) fn build(place: &Place, selection: &Selection, progress: Progress) -> Result<Self> {
        let sibling = (!place.database().exists()).then(|| sibling_of(place)).flatten();
        let seeded =
            sibling.map(|sibling| Self::write(place, selection, &Start::Copy(&sibling), progress));
        match seeded {
            Some(Ok(index)) => Ok(index),
            _ => Self::write(place, selection, &Start::Nothing, progress),
        }
    }

    /// Fails if there is no map; [`Place::exists`] tells that apart from a bad one.
    pub(crate) fn open(place: &Place, freshness: Freshness, progress: Progress) -> Result<Self> {
        let Some(selection) = place.selection()? else {
            refuse!(NotFound, "there is no map at {}", place.header; "run `{}`", Step::BuildMap);
        };
        let in_memory = || match Compared::at(place, &selection) {
            Ok(found) if found.differences.as_ref().is_some_and(Differences::is_stale) => {
                Self::in_memory(place, &selection, &Start::Copy(&found.database), progress)
            }
            Ok(found) => Ok(Self::new(place, found.database, Vec::new())),
            Err(_) => Self::in_memory(place, &selection, &Start::Nothing, progress),
        };
        if freshness == Freshness::AsIs
            && let Ok(Compared { database, differences, .. }) = Compared::at(place, &selection)
        {
            let stale =
                differences.map(|differences| differences.stale_files()).unwrap_or_default();
            return Ok(Self { stale, ..Self::new(place, database, Vec::new()) });
        }
        match freshness {
            Freshness::InMemory => Ok(Self { may_write: false, ..in_memory()? }),
            _ => Self::refresh(place, &selection, progress).or_else(|_| in_memory()),
        }
    }

    /// Makes the map on disk show the source that `selection` covers. Writes nothing if it does.
    pub(crate) fn refresh(
        place: &Place,
        selection: &Selection,
        progress: Progress,
    ) -> Result<Self> {
        let quickly = Compared::at(place, selection).and_then(
            |Compared { database, version, differences }| match differences
                .filter(|differences| differences.is_worth_saving)
            {
                Some(differences) => {
                    Self::continue_from(place, database, version, differences, progress)
                }
                None => Ok(Self::new(place, database, Vec::new())),
            },
        );
        quickly.or_else(|_| Self::write(place, selection, &Start::Own, progress))
    }

    /// Writes a refreshed copy of this map at another `place`, with its own scope or `selection`.
    pub(crate) fn copy_to(
        &self,
        place: &Place,
        selection: Option<&Selection>,
        progress: Progress,
    ) -> Result<Self> {
        anyhow::ensure!(place.header != self.place.header, "a map cannot be copied onto itself");
        let own = self.tree()?.selection;
        Self::write(place, selection.unwrap_or(&own), &Start::Copy(&self.database()), progress)
    }

    /// Stores the differences that were found at `version`, unless another process has written since.
    fn continue_from(
        place: &Place,
        mut database: Database,
        version: i64,
        differences: Differences,
        progress: Progress,
    ) -> Result<Self> {
        place.refuse_links()?;
        database.end()?;
        database.begin_writing()?;
        anyhow::ensure!(database.version()? == version, "the map has changed meanwhile");
        let (selection, stale) = (differences.tree.selection.clone(), differences.stale_files());
        let totals = update::apply(&place.root, &mut database, differences, progress)?;
        Self::commit(place, database, &selection, &totals, stale)
    }

    fn write(
        place: &Place,
        selection: &Selection,
        start: &Start,
        progress: Progress,
    ) -> Result<Self> {
        let attempt = |start| {
            let mut database = Database::open(&place.database(), true)?;
            let (totals, stale) = catch_up(&place.root, selection, &mut database, start, progress)?;
            Self::commit(place, database, selection, &totals, stale)
        };
        place.make_folder()?;
        let written = attempt(start).or_else(|error| {
            if !is_damage(&error) {
                return Err(error);
            }
            place.discard_damaged_database()?;
            // Whoever comes first builds the new one, and the others find it up to date.
            attempt(if matches!(start, Start::Nothing) { start } else { &Start::Own })
        });
        written
            .with_context(|| format!("cannot write the map at {}", place.header))
            .hint("check that you may write there and that the disk has room")
    }

    /// The header goes first: it holds the scope, from which a later run can finish the job.
    fn commit(
        place: &Place,
        database: Database,
        selection: &Selection,
        totals: &Totals,
        stale: Vec<StaleFile>,
    ) -> Result<Self> {
        place.write_header(selection, totals)?;
        database.end()?;
        database.begin_reading()?;
        Ok(Self::new(place, database, stale))
    }

    fn in_memory(
        place: &Place,
        selection: &Selection,
        start: &Start,
        progress: Progress,
    ) -> Result<Self> {
        let mut database = Database::in_memory()?;
        match catch_up(&place.root, selection, &mut database, start, progress) {
            Ok((_, stale)) => Ok(Self::new(place, database, stale)),
            Err(error) if is_damage(&error) && matches!(start, Start::Copy(_)) => {
                Self::in_memory(place, selection, &Start::Nothing, progress)
            }
            Err(error) => Err(error),
        }
    }

    fn new(place: &Place, database: Database, refreshed: Vec<StaleFile>) -> Self {
        let (database, files) = (Mutex::new(database), OnceLock::new());
        Self {
            place: place.clone(),
            database,
            may_write: true,
            files,
            looked_up: Mutex::default(),
            stale: Vec::new(),
            refreshed,
        }
    }

    /// Reads the whole database, and rebuilds it if any part is damaged.
    pub(crate) fn verified(self) -> Result<Self> {
        let mut database = self.database();
        let rebuilt = match database.verify() {
            Err(error) if is_damage(&error) => Some(self.rebuilt(&mut database)?),
            checked => checked.map(|()| None)?,
        };
        drop(database);
        Ok(rebuilt.unwrap_or(self))
    }

    /// Reads from the database. Damage shows only when its page is read, so it is mended here.
    fn read<T>(&self, mut read: impl FnMut(&Database) -> Result<T>) -> Result<T> {
        let mut database = self.database();
        match read(&database) {
            Err(error) if is_damage(&error) => {
                let rebuilt = self.rebuilt(&mut database)?.database;
                *database = rebuilt.into_inner().unwrap_or_else(PoisonError::into_inner);
                read(&database)
            }
            result => result,
        }
    }

    fn rebuilt(&self, damaged: &mut Database) -> Result<Self> {
        // Closing it ends our read, which a writer would wait for.
        *damaged = Database::in_memory()?;
        let (place, selection) = (&self.place, self.place.selection()?.unwrap_or_default());
        let on_disk = || {
            place.discard_damaged_database()?;
            Self::write(place, &selection, &Start::Own, NO_PROGRESS)
        };
        match self.may_write.then(on_disk) {
            Some(Ok(index)) => Ok(index),
            _ => Self::in_memory(place, &selection, &Start::Nothing, NO_PROGRESS),
        }
    }

    /// The digest and the counts.
    pub(crate) fn totals(&self) -> Result<Totals> {
        Ok(self.read(|database| database.meta("totals"))?.unwrap_or_default())
    }

    /// All that was skipped, partly read or declared twice, by path.
    pub(crate) fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        let mut diagnostics = self.tree()?.skipped();
        for file in self.read(Database::files_with_diagnostics)? {
            diagnostics.extend(self.links(file)?.diagnostics);
        }
        diagnostics.order_by(|a, b| a.path.cmp(&b.path));
        Ok(diagnostics)
    }

    fn tree(&self) -> Result<Tree> {
        Ok(self.read(Database::tree)?.unwrap_or_default())
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn looked_up(&self) -> MutexGuard<'_, LookedUp> {
        self.looked_up.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The indexed files, by path.
    pub(super) fn files(&self) -> Result<&[FileRow]> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let files = self.files_where(|_| true)?;
        Ok(self.files.get_or_init(|| files))
    }

    /// The indexed files whose path is `wanted`, by path.
    pub(super) fn files_where(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<FileRow>> {
        let mut files = self.read(|database| database.files(&wanted))?;
        files.retain(|file| file.is_indexed);
        files.order_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub(super) fn file_at(&self, path: &str) -> Result<Option<&FileRow>> {
        let files = self.files()?;
        Ok(files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .and_then(|at| files.get(at)))
    }

    pub(super) fn outline(&self, file: FileId) -> Result<Outline> {
        self.read(|database| database.get(Table::Outlines, file))
    }

    pub(super) fn links(&self, file: FileId) -> Result<Links> {
        self.read(|database| database.get(Table::Links, file))
    }

    pub(super) fn row(&self, file: FileId) -> Result<FileRow> {
        self.read(|database| database.file(file))
    }

    /// The files whose keys satisfy `wanted`.
    pub(super) fn files_by_keys(&self, wanted: impl Fn(&Keys) -> bool) -> Result<Vec<FileId>> {
        self.read(|database| database.files_by_keys(&wanted))
    }

    /// The files that noted one of `keys`, by path.
    pub(super) fn files_noting(&self, keys: impl Iterator<Item = Key>) -> Result<Vec<FileRow>> {
        self.files_noting_any(keys.map(Key::short).collect())
    }

    fn files_noting_any(&self, keys: Vec<u32>) -> Result<Vec<FileRow>> {
        let sorted = order::distinct(keys);
        let wanted: FxHashSet<_> = sorted.iter().copied().collect();
        if let Some(files) = self.looked_up().noting.get(&sorted) {
            return Ok(files.clone());
        }
        let ids = match wanted.len() {
            0 => Vec::new(),
            1..=FEW_KEYS => self.files_by_keys(|own| sorted.iter().any(|&key| own.has(key)))?,
            _ => self.files_by_keys(|own| own.iter().any(|key| wanted.contains(&key)))?,
        };
        let mut files: Vec<_> = ids.into_iter().map(|id| self.row(id)).collect::<Result<_>>()?;
        files.order_by(|a, b| a.path.cmp(&b.path));
        self.looked_up().noting.insert(sorted, files.clone());
        Ok(files)
    }

    /// Shows the terms of every file to `see`, in no useful order. `see` must not use the index.
    pub(super) fn each_terms(&self, mut see: impl FnMut(FileId, &Terms)) -> Result<()> {
        // After a rebuild, the scan goes on where the damage stopped it.
        let mut last = None;
        self.read(|database| {
            database.scan(Table::Terms, &mut |id, data| {
                if last < Some(id) {
                    see(id, &decode(data)?);
                    last = Some(id);
                }
                Ok(())
            })
        })
    }

    /// The symbols with this key, scanned ones too, by path.
    pub(super) fn declarations(&self, key: Key) -> Result<Vec<Declaration>> {
        let known = &mut *self.looked_up();
        if let Some(found) = known.declarations.get(&key) {
            return Ok(found.clone());
        }
        let mut found = self.read(|database| database.declarations(key, &mut known.outlines))?;
        found.order_by(|a, b| a.path.cmp(&b.path));
        known.declarations.insert(key, found.clone());
        Ok(found)
    }
}

/// The files that a build with this scope would index, by path.
pub(super) fn source_files(root: &Utf8Path, selection: &Selection) -> Result<Vec<String>> {
    let tree = Tree::default().walk(root, selection, None)?;
    let mut paths: Vec<_> =
        tree.entries().filter(|entry| entry.is_indexed).map(|entry| entry.path).collect();
    paths.order();
    Ok(paths)
}

/// Begins a write and makes the database show the source. The caller commits.
fn catch_up(
    root: &Utf8Path,
    selection: &Selection,
    database: &mut Database,
    start: &Start,
    progress: Progress,
) -> Result<(Totals, Vec<StaleFile>)> {
    database.begin_writing()?;
    if let Start::Copy(other) = start {
        database.copy_from(other)?;
    }
    let known = if matches!(start, Start::Nothing) { None } else { database.tree()? };
    if known.is_none() {
        database.clear()?;
    }
    match Differences::take(root, selection, database, &known.unwrap_or_default())? {
        Some(differences) => {
            let stale = differences.stale_files();
            Ok((update::apply(root, database, differences, progress)?, stale))
        }
        None => Ok((database.meta("totals")?.unwrap_or_default(), Vec::new())),
    }
}

/// The database of the worktree whose map was written last, ready to be read.
fn sibling_of(place: &Place) -> Option<Database> {
    let roots = Git::around(&place.root)?.worktree_roots().ok()?;
    let own = place.header.strip_prefix(&place.root).ok()?;
    let places = roots.into_iter().map(|root| Place { header: root.join(own), root });
    let mut files: Vec<_> = places.map(|sibling| sibling.database()).collect();
    files.order_by_cached_key(|file| fs_err::metadata(file).and_then(|file| file.modified()).ok());
    files.iter().rev().find_map(|file| {
        let database = Database::open(file, false).ok()?;
        database.begin_reading().ok()?;
        database.tree().ok().flatten().map(|_| database)
    })
}
