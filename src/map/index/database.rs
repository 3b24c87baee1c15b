//! The SQLite file: a few rows for each source file, so that a refresh replaces only those.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::Utf8Path;
use rusqlite::config::DbConfig;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Row, params, params_from_iter,
};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tree::Tree;
use crate::base::step::Step;
use crate::base::{digest, text};
use crate::map::key::Key;
use crate::map::model::{FileId, Outline};
use crate::map::resolve::Declaration;

/// Any change to what is stored, or to how source is understood, needs a new one.
const FORMAT: &str = concat!("6/", env!("CARGO_PKG_VERSION"));
/// How long to wait for another process's build.
const BUSY_TIMEOUT: Duration = Duration::from_mins(10);

/// Each table's name and columns.
const TABLES: [(&str, &str); 9] = [
    ("meta", "(name TEXT PRIMARY KEY, data BLOB)"),
    (
        "files",
        "(id INTEGER PRIMARY KEY, path TEXT, is_indexed, sha256, digest, relations, diagnostics)",
    ),
    ("names", "(key INTEGER, id INTEGER, PRIMARY KEY (key, id)) WITHOUT ROWID"),
    ("packages", "(path TEXT PRIMARY KEY, data BLOB)"),
    ("outlines", "(id INTEGER PRIMARY KEY, data BLOB)"),
    ("code", "(id INTEGER PRIMARY KEY, data BLOB)"),
    ("links", "(id INTEGER PRIMARY KEY, data BLOB)"),
    ("keys", "(id INTEGER PRIMARY KEY, data BLOB)"),
    ("terms", "(id INTEGER PRIMARY KEY, data BLOB)"),
];

/// The tables that hold one blob for each file.
#[derive(Clone, Copy)]
pub(in crate::map) enum Table {
    Outlines,
    Code,
    Links,
    /// The sorted keys that a file's links depend on or lead to, four bytes each.
    Keys,
    /// What `query` searches.
    Terms,
}

#[derive(Clone, Debug, Default)]
pub(in crate::map) struct FileRow {
    pub(in crate::map) id: FileId,
    pub(in crate::map) path: String,
    pub(in crate::map) is_indexed: bool,
    /// Empty if the file could not be read.
    pub(in crate::map) sha256: String,
    /// A hash of its path, content and links.
    pub(super) digest: String,
    pub(super) relations: u32,
    pub(in crate::map) diagnostics: u32,
}

pub(in crate::map) struct Database(Connection);

impl Database {
    pub(super) fn open(path: &Utf8Path, may_create: bool) -> Result<Self> {
        let create = if may_create { OpenFlags::SQLITE_OPEN_CREATE } else { OpenFlags::empty() };
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | create;
        let connection = Connection::open_with_flags(path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(32);
        // The journal makes a killed process harmless. What a power cut damages is rebuilt.
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA mmap_size = 1073741824",
        )?;
        Ok(Self(connection))
    }

    /// Empties a damaged database in place. Removing the file would leave other processes with
    /// the old one, whose locks no longer guard the journal that both share by name.
    pub(super) fn reset(path: &Utf8Path) -> Result<()> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true)?;
        Ok(connection.execute_batch("PRAGMA page_size = 16384; VACUUM")?)
    }

    pub(super) fn in_memory() -> Result<Self> {
        Ok(Self(Connection::open_in_memory()?))
    }

    /// From now on, every read sees one and the same state.
    pub(super) fn begin_reading(&self) -> Result<()> {
        Ok(self.0.execute_batch("BEGIN")?)
    }

    /// Waits for any other writer. Dropping the database without [`Self::end`] changes nothing.
    pub(super) fn begin_writing(&self) -> Result<()> {
        Ok(self.0.execute_batch("BEGIN IMMEDIATE")?)
    }

    pub(super) fn end(&self) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT")?)
    }

    /// Changes whenever another process commits.
    pub(super) fn version(&self) -> Result<i64> {
        Ok(self.0.query_row("PRAGMA data_version", [], |row| row.get(0))?)
    }

    /// `None` if the database is empty, or another release made it.
    pub(super) fn tree(&self) -> Result<Option<Tree>> {
        let is_ours =
            self.has_table("meta")? && self.meta::<String>("format")?.as_deref() == Some(FORMAT);
        if is_ours { self.meta("tree") } else { Ok(None) }
    }

    /// Whether it is empty, or any release of ours made it.
    pub(super) fn is_a_map(&self) -> Result<bool> {
        let count = |sql| self.0.query_row(sql, [], |row| row.get::<_, i64>(0));
        Ok(count("SELECT count(*) FROM sqlite_schema")? == 0 || self.has_table("outlines")?)
    }

    pub(super) fn clear(&self) -> Result<()> {
        for (name, columns) in TABLES {
            self.0.execute_batch(&format!(
                "DROP TABLE IF EXISTS {name}; CREATE TABLE {name} {columns}"
            ))?;
        }
        self.set_meta("format", &FORMAT)
    }

    /// Replaces everything by the content of `other`.
    pub(super) fn copy_from(&self, other: &Self) -> Result<()> {
        self.clear()?;
        for (name, _) in TABLES {
            let mut select = other.0.prepare(&format!("SELECT * FROM {name}"))?;
            let width = select.column_count();
            let places = vec!["?"; width].join(", ");
            let mut insert = self.0.prepare(&format!("REPLACE INTO {name} VALUES ({places})"))?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let cells = (0..width).map(|at| row.get_ref(at));
                insert.execute(params_from_iter(cells.collect::<Result<Vec<_>, _>>()?))?;
            }
        }
        Ok(())
    }

    pub(super) fn meta<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.decoded("SELECT data FROM meta WHERE name = ?", name)
    }

    pub(super) fn set_meta(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO meta VALUES (?, ?)", params![name, with_checksum(&encode(value)?)])
    }

    /// The files whose path is `wanted`, scanned ones too, in no order.
    pub(super) fn files(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<FileRow>> {
        let mut select = self.0.prepare_cached("SELECT * FROM files")?;
        let read = |row: &Row| wanted(row.get_ref(1)?.as_str()?).then(|| file_row(row)).transpose();
        Ok(select.query_map([], read)?.filter_map(Result::transpose).collect::<Result<_, _>>()?)
    }

    pub(super) fn files_with_diagnostics(&self) -> Result<Vec<FileId>> {
        let sql = "SELECT id FROM files WHERE is_indexed AND diagnostics > 0 ORDER BY path";
        Ok(self.0.prepare(sql)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub(in crate::map) fn file(&self, id: FileId) -> Result<FileRow> {
        Ok(self.0.prepare_cached("SELECT * FROM files WHERE id = ?")?.query_row([id], file_row)?)
    }

    pub(super) fn put_file(&self, file: &FileRow) -> Result<()> {
        let FileRow { id, path, is_indexed, sha256, digest, relations, diagnostics } = file;
        let row = params![id, path, is_indexed, sha256, digest, relations, diagnostics];
        self.run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    }

    /// `outline` is the one that is stored for the file.
    pub(super) fn remove_file(&self, id: FileId, outline: &Outline) -> Result<()> {
        for key in outline.symbols.iter().flat_map(|symbol| symbol.keys()) {
            self.run("DELETE FROM names WHERE key = ? AND id = ?", params![key.short(), id])?;
        }
        let mut by_file = TABLES.iter().filter(|(_, columns)| columns.starts_with("(id "));
        by_file
            .try_for_each(|(name, _)| self.run(&format!("DELETE FROM {name} WHERE id = ?"), [id]))
    }

    pub(super) fn put_name(&self, key: u32, id: FileId) -> Result<()> {
        self.run("REPLACE INTO names VALUES (?, ?)", params![key, id])
    }

    /// The symbols with this key, scanned ones too, in no order.
    ///
    /// `decoded` keeps the outlines for the next call: one file may declare hundreds of functions.
    pub(super) fn declarations(
        &self,
        key: Key,
        decoded: &mut FxHashMap<FileId, Outline>,
    ) -> Result<Vec<Declaration>> {
        let mut select = self.0.prepare_cached("SELECT id FROM names WHERE key = ?")?;
        let mut found = Vec::new();
        for id in select.query_map([key.short()], |row| row.get(0))? {
            let row = self.file(id?)?;
            let outline = match decoded.entry(row.id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.get(Table::Outlines, row.id)?),
            };
            let has_key = |found: &Declaration| found.symbol.keys().any(|own| own == key);
            found.extend(row.declarations(outline).filter(has_key));
        }
        Ok(found)
    }

    /// Reads every page and every blob, and fails if one is damaged.
    pub(super) fn verify(&self) -> Result<()> {
        let verdict: String = self.0.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        anyhow::ensure!(verdict == "ok", Damaged);
        for (name, _) in TABLES.iter().filter(|(_, columns)| columns.contains("data BLOB")) {
            if self.has_table(name)? {
                let mut select = self.0.prepare(&format!("SELECT data FROM {name}"))?;
                select.query_and_then([], |row| blob(row, 0).map(drop))?.collect::<Result<()>>()?;
            }
        }
        Ok(())
    }

    pub(in crate::map) fn get<T: DeserializeOwned>(&self, table: Table, id: FileId) -> Result<T> {
        let found = self.decoded(&format!("SELECT data FROM {} WHERE id = ?", table.name()), id)?;
        found.context(Damaged)
    }

    pub(super) fn put(&self, table: Table, id: FileId, data: &[u8]) -> Result<()> {
        self.run(
            &format!("REPLACE INTO {} VALUES (?, ?)", table.name()),
            params![id, with_checksum(data)],
        )
    }

    /// Shows every blob of a table to `see`, in the order of their ids.
    pub(in crate::map) fn scan(
        &self,
        table: Table,
        see: &mut dyn FnMut(FileId, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut select = self.0.prepare(&format!("SELECT id, data FROM {}", table.name()))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            see(row.get(0)?, blob(row, 1)?)?;
        }
        Ok(())
    }

    /// The files whose keys satisfy `wanted`, which gets a test for one key.
    pub(in crate::map) fn files_by_keys(
        &self,
        wanted: impl Fn(&Keys) -> bool,
    ) -> Result<Vec<FileId>> {
        let mut found = Vec::new();
        self.scan(Table::Keys, &mut |id, data| {
            found.extend(wanted(&Keys(data.as_chunks().0)).then_some(id));
            Ok(())
        })?;
        Ok(found)
    }

    pub(super) fn package(&self, path: &str) -> Result<Option<Outline>> {
        self.decoded("SELECT data FROM packages WHERE path = ?", path)
    }

    pub(super) fn put_package(&self, path: &str, outline: &Outline) -> Result<()> {
        self.run(
            "REPLACE INTO packages VALUES (?, ?)",
            params![path, with_checksum(&encode(outline)?)],
        )
    }

    pub(super) fn forget_packages(&self) -> Result<()> {
        self.run("DELETE FROM packages", [])
    }

    /// Asks the file: the connection's own idea of the tables may date from before another's build.
    fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.0.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?")?.exists([name])?)
    }

    fn run(&self, sql: &str, parameters: impl rusqlite::Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn decoded<T: DeserializeOwned>(
        &self,
        sql: &str,
        key: impl rusqlite::ToSql,
    ) -> Result<Option<T>> {
        let read = |row: &Row| Ok(blob(row, 0).and_then(decode));
        self.0.prepare_cached(sql)?.query_row([key], read).optional()?.transpose()
    }
}

impl FileRow {
    /// The id follows from the path, so that it still holds after a damaged map was rebuilt.
    pub(super) fn new(path: String, is_indexed: bool) -> Self {
        let id = i64::from_str_radix(text::cut(&digest::sha256(&path), 15), 16).unwrap_or_default();
        Self { id, path, is_indexed, ..Self::default() }
    }

    pub(super) fn declarations(&self, outline: &Outline) -> impl Iterator<Item = Declaration> {
        let (path, file, is_indexed) = (Arc::<str>::from(&*self.path), self.id, self.is_indexed);
        let declare =
            move |symbol| Declaration { file, path: Arc::clone(&path), is_indexed, symbol };
        outline.symbols.iter().cloned().map(declare)
    }
}

/// One file's row of [`Table::Keys`].
pub(in crate::map) struct Keys<'a>(&'a [[u8; 4]]);

impl Keys<'_> {
    pub(super) fn encode(keys: &[u32]) -> Vec<u8> {
        keys.iter().flat_map(|key| key.to_le_bytes()).collect()
    }

    pub(in crate::map) fn has(&self, key: u32) -> bool {
        self.0.binary_search_by_key(&key, |bytes| u32::from_le_bytes(*bytes)).is_ok()
    }

    pub(in crate::map) fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|bytes| u32::from_le_bytes(*bytes))
    }
}

impl Table {
    fn name(self) -> &'static str {
        match self {
            Self::Outlines => "outlines",
            Self::Code => "code",
            Self::Links => "links",
            Self::Keys => "keys",
            Self::Terms => "terms",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the map's database is damaged; `{}` makes a new one", Step::BuildMap)]
struct Damaged;

/// Whether the file is no longer a database of ours, as opposed to out of reach.
pub(super) fn is_damage(error: &anyhow::Error) -> bool {
    use rusqlite::Error::{
        FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, QueryReturnedNoRows,
        SqliteFailure, Utf8Error,
    };
    error.is::<Damaged>()
        || match error.downcast_ref() {
            Some(SqliteFailure(failure, _)) => {
                matches!(failure.code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
            }
            Some(
                FromSqlConversionFailure(..)
                | IntegralValueOutOfRange(..)
                | InvalidColumnType(..)
                | QueryReturnedNoRows
                | Utf8Error(..),
            ) => true,
            _ => false,
        }
}

/// SQLite checks the structure of its pages, but not what they hold.
fn with_checksum(data: &[u8]) -> Vec<u8> {
    [data, &checksum(data)].concat()
}

fn checksum(data: &[u8]) -> [u8; 8] {
    rustc_hash::FxBuildHasher.hash_one(data).to_le_bytes()
}

fn blob<'r>(row: &'r Row, column: usize) -> Result<&'r [u8]> {
    let stored = row.get_ref(column)?.as_blob().ok().and_then(<[u8]>::split_last_chunk);
    stored.filter(|(data, sum)| checksum(data) == **sum).map(|(data, _)| data).context(Damaged)
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

pub(in crate::map) fn decode<'a, T: serde::Deserialize<'a>>(data: &'a [u8]) -> Result<T> {
    postcard::from_bytes(data).context(Damaged)
}

fn file_row(row: &Row) -> rusqlite::Result<FileRow> {
    let (id, path, is_indexed, sha256, digest, relations, diagnostics) = row.try_into()?;
    Ok(FileRow { id, path, is_indexed, sha256, digest, relations, diagnostics })
}
