//! Bringing a database in line with the source. A build is the update of an empty one.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use camino::Utf8Path;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::affected::Affected;
use super::database::{Database, FileRow, Keys, Table, decode, encode};
use super::differences::Differences;
use super::header::Totals;
use super::tree::{Entry, Tree};
use crate::base::order::Order;
use crate::map::stamp::read_source;

use crate::base::{digest, php};
use crate::map::extract::{self, on_workers};
use crate::map::frameworks;
use crate::map::key::Key;
use crate::map::model::Outline;
use crate::map::resolve::{Declaration, Symbols, Vendor, resolve};
use crate::map::structure::count_relations;
use crate::map::terms::terms_of;

/// Is told how many of how many files have been parsed, from any thread.
pub(crate) type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);
pub(crate) const NO_PROGRESS: Progress = &|_, _| {};

/// A file that was just read.
struct Parsed {
    row: FileRow,
    outline: Outline,
    /// Encoded, which takes a fraction of the memory.
    code: Vec<u8>,
}

/// Runs within the caller's write transaction.
pub(super) fn apply(
    root: &Utf8Path,
    database: &mut Database,
    differences: Differences,
    progress: Progress,
) -> Result<Totals> {
    let Differences { mut tree, changed, removed, unchanged, outside_changed, .. } = differences;
    let mut earlier = FxHashMap::default();
    for row in changed.iter().filter_map(|(_, row)| row.as_ref()).chain(&removed) {
        let outline: Outline = database.get(Table::Outlines, row.id)?;
        database.remove_file(row.id, &outline)?;
        earlier.insert(row.path.clone(), outline);
    }
    if outside_changed {
        database.forget_packages()?;
    }
    let row = |(entry, _): (Entry, _)| FileRow::new(entry.path, entry.is_indexed);
    let mut rows: Vec<_> = changed.into_iter().map(row).collect();
    rows.order_by_key(|row| row.id);
    let update = Update { root, database: Mutex::new(database), is_first: unchanged.is_empty() };
    let files = on_workers(|| {
        let parsed = update.parse_all(rows, progress)?;
        let (reached, mut files) = if outside_changed {
            (unchanged, Vec::new())
        } else {
            update.split_by_reach(unchanged, &parsed, earlier)?
        };
        files.extend(update.link_all(parsed, reached, &mut tree)?);
        anyhow::Ok(files)
    })??;
    let totals = totals_of(files, &tree);
    update.database().set_meta("tree", &tree)?;
    update.database().set_meta("totals", &totals)?;
    Ok(totals)
}

struct Update<'a> {
    root: &'a Utf8Path,
    database: Mutex<&'a mut Database>,
    /// No file stays as it was, so no declaration need be looked up in the database.
    is_first: bool,
}

impl<'a> Update<'a> {
    fn database(&self) -> MutexGuard<'_, &'a mut Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Files are handed out in order, so that rows are mostly appended.
    fn parse_all(&self, rows: Vec<FileRow>, progress: Progress) -> Result<Vec<Parsed>> {
        let (total, done) = (rows.len(), AtomicUsize::new(0));
        let parse = |row| {
            let parsed = self.parse(row);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            parsed
        };
        let mut parsed: Vec<_> = rows.into_iter().par_bridge().map(parse).collect::<Result<_>>()?;
        parsed.order_by_key(|file| file.row.id);
        Ok(parsed)
    }

    fn parse(&self, mut row: FileRow) -> Result<Parsed> {
        let (outline, code) = match read_source(&self.root.join(&row.path)) {
            Ok(source) => {
                row.sha256 = digest::sha256(&source);
                frameworks::read(&row.path, &source)
            }
            Err(reason) => extract::skipped(&row.path, &reason),
        };
        let (encoded, code) = (encode(&outline)?, encode(&code)?);
        let terms = row.is_indexed.then(|| encode(&terms_of(&row.path, &outline))).transpose()?;
        let database = self.database();
        database.put(Table::Outlines, row.id, &encoded)?;
        if let Some(terms) = terms {
            database.put(Table::Code, row.id, &code)?;
            database.put(Table::Terms, row.id, &terms)?;
        }
        Ok(Parsed { row, outline, code })
    }

    /// The files whose links may have changed, and the others.
    fn split_by_reach(
        &self,
        unchanged: Vec<FileRow>,
        parsed: &[Parsed],
        mut earlier: FxHashMap<String, Outline>,
    ) -> Result<(Vec<FileRow>, Vec<FileRow>)> {
        let (mut affected, nothing) = (Affected::default(), Outline::default());
        for Parsed { row, outline, .. } in parsed.iter().filter(|_| !unchanged.is_empty()) {
            let old = earlier.remove(&row.path);
            affected.add(old.as_ref().unwrap_or(&nothing), outline);
        }
        for outline in earlier.values() {
            affected.add(outline, &nothing);
        }
        if affected.is_empty() {
            return Ok((Vec::new(), unchanged));
        }
        let reached: FxHashSet<_> =
            self.database().files_by_keys(|keys| affected.reaches(keys))?.into_iter().collect();
        Ok(unchanged.into_iter().partition(|row| reached.contains(&row.id)))
    }

    fn link_all(
        &self,
        parsed: Vec<Parsed>,
        reached: Vec<FileRow>,
        tree: &mut Tree,
    ) -> Result<Vec<FileRow>> {
        // The new names are stored only at the end, so the database holds just the others.
        let mut fresh: FxHashMap<Key, Vec<Declaration>> = FxHashMap::default();
        let mut names = Vec::new();
        for Parsed { row, outline, .. } in &parsed {
            for declaration in row.declarations(outline) {
                for key in Arc::clone(&declaration.symbol).keys() {
                    names.push((key.short(), row.id));
                    fresh.entry(key).or_default().push(declaration.clone());
                }
            }
        }

        let load = |key| {
            let stored = || self.database().declarations(key, &mut FxHashMap::default());
            let mut found = if self.is_first { Vec::new() } else { stored()? };
            found.extend(fresh.get(&key).into_iter().flatten().cloned());
            Ok(found)
        };
        let selection = tree.selection.clone();
        let filter = selection.filter(self.root)?;
        let cached = |path: &str| self.database().package(path).ok().flatten();
        let is_own = |path: &str| php::is_source_path(path) && filter.takes(path);
        let vendor = Vendor::new(self.root, &cached, &is_own);
        let all_symbols = Symbols::new(&load, Some(&vendor), frameworks::ALL);

        let relink = |row: FileRow| {
            if !row.is_indexed {
                return Ok(row);
            }
            let outline = self.database().get(Table::Outlines, row.id)?;
            let code = self.database().get(Table::Code, row.id)?;
            self.link(&all_symbols, row, &outline, code)
        };
        let link =
            |file: Parsed| self.link(&all_symbols, file.row, &file.outline, decode(&file.code)?);
        let mut rows: Vec<_> = reached.into_par_iter().map(relink).collect::<Result<_>>()?;
        rows.extend(parsed.into_iter().par_bridge().map(link).collect::<Result<Vec<_>>>()?);
        all_symbols.finish()?;

        let used = vendor.finish();
        let database = self.database();
        names.order();
        names.into_iter().try_for_each(|(key, id)| database.put_name(key, id))?;
        used.outlines.iter().try_for_each(|(path, outline)| database.put_package(path, outline))?;
        for (path, watched) in used.files {
            tree.watched.entry(path).or_insert(watched);
        }
        Ok(rows)
    }

    fn link(
        &self,
        all_symbols: &Symbols,
        mut row: FileRow,
        outline: &Outline,
        code: crate::map::code::Code,
    ) -> Result<FileRow> {
        if !row.is_indexed {
            self.database().put_file(&row)?;
            return Ok(row);
        }
        let (links, keys) = resolve(all_symbols, &row.path, outline, code);
        let encoded = encode(&links)?;
        let mut hasher = digest::Hasher::default();
        for part in [row.path.as_bytes(), b"\0", row.sha256.as_bytes(), &encoded] {
            hasher.update(part);
        }
        row.digest = hasher.finish();
        row.relations = count_relations(outline, &links).try_into()?;
        row.diagnostics = links.diagnostics.len().try_into()?;
        let database = self.database();
        database.put(Table::Links, row.id, &encoded)?;
        database.put(Table::Keys, row.id, &Keys::encode(&keys))?;
        database.put_file(&row)?;
        Ok(row)
    }
}

fn totals_of(mut files: Vec<FileRow>, tree: &Tree) -> Totals {
    files.retain(|row| row.is_indexed);
    files.order_by(|a, b| a.digest.cmp(&b.digest));
    let mut hasher = digest::Hasher::default();
    for row in &files {
        hasher.update(&row.digest);
    }
    Totals {
        map_digest: digest::tagged(&hasher.finish()),
        files: files.len(),
        relations: files.iter().map(|row| row.relations as usize).sum(),
        diagnostics: files.iter().map(|row| row.diagnostics as usize).sum::<usize>()
            + tree.skipped().len(),
    }
}
