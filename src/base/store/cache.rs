//! Caches and logs: files that git ignores, and that any command may write without the lock.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{IGNORE_ALL, read_bytes, refuse_links};
use crate::base::order::Order;

/// Less work is done again sooner than it is saved, so a small project never gets a memo's file.
const WORTH_SAVING: Duration = Duration::from_millis(2);

/// The place of the file `name` in the folder `cache`, which is made and hidden from git.
pub(crate) fn place(cache: &Utf8Path, name: &str) -> Result<Utf8PathBuf> {
    let (file, rules) = (cache.join(name), cache.join(".gitignore"));
    let above_state = cache.ancestors().nth(2).context("the cache has no parent folder")?;
    refuse_links(above_state, &file)?;
    fs_err::create_dir_all(file.parent().unwrap_or(cache))?;
    // A power cut may leave it empty.
    if rules.symlink_metadata().map_or(true, |found| found.is_file() && found.len() == 0) {
        fs_err::write(rules, IGNORE_ALL)?;
    }
    Ok(file)
}

/// Replaces the file `name` in the folder `cache`. Readers see the old file or the new one.
pub(crate) fn write(cache: &Utf8Path, name: &str, bytes: &[u8]) -> Result<()> {
    let file = place(cache, name)?;
    let create = |path: &std::path::Path| std::fs::File::create_new(path);
    let mut new = tempfile::Builder::new().make_in(cache, create)?;
    new.write_all(bytes)?;
    new.persist(file)?;
    Ok(())
}

/// Answers that were costly to find, kept from one command to the next.
///
/// A key holds all that its answer depends on. A missing or damaged file only costs time.
#[derive(Debug)]
pub(crate) struct Memo<V> {
    cache: Utf8PathBuf,
    name: &'static str,
    /// By key. Read when first asked.
    stored: Option<Vec<(u64, V)>>,
    /// Saving keeps only these, so that answers which nobody asks for fall out.
    used: Vec<(u64, V)>,
    /// What it would cost the next command to find the new answers again.
    unsaved_work: Duration,
}

impl<V: Copy + Serialize + DeserializeOwned> Memo<V> {
    pub(crate) fn new(cache: Utf8PathBuf, name: &'static str) -> Self {
        Self { cache, name, stored: None, used: Vec::new(), unsaved_work: Duration::ZERO }
    }

    pub(crate) fn file(&self) -> Utf8PathBuf {
        self.cache.join(self.name)
    }

    pub(crate) fn get(&mut self, key: impl Hash) -> Option<V> {
        if self.stored.is_none() {
            self.stored = Some(self.read().unwrap_or_default());
        }
        let (stored, key) = (self.stored.as_ref()?, hash(key));
        let entry = *stored.get(stored.binary_search_by_key(&key, |entry| entry.0).ok()?)?;
        self.used.push(entry);
        Some(entry.1)
    }

    /// `work` is an estimate of what it took to find the answer.
    pub(crate) fn put(&mut self, key: impl Hash, value: V, work: Duration) {
        self.unsaved_work = self.unsaved_work.saturating_add(work);
        self.used.push((hash(key), value));
    }

    /// Writes nothing in a project without a state folder, which would then look set up.
    pub(crate) fn save(&mut self) {
        if self.unsaved_work < WORTH_SAVING {
            return;
        }
        self.unsaved_work = Duration::ZERO;
        self.used.order_by_key(|entry| entry.0);
        self.used.dedup_by_key(|entry| entry.0);
        if let Ok(mut bytes) = postcard::to_stdvec(&self.used)
            && self.cache.parent().is_some_and(Utf8Path::is_dir)
        {
            bytes.extend(hash(bytes.as_slice()).to_le_bytes());
            let _ = write(&self.cache, self.name, &bytes);
        }
        self.stored = Some(self.used.clone());
    }

    fn read(&self) -> Option<Vec<(u64, V)>> {
        let bytes = read_bytes(&self.file()).ok()??;
        let (entries, checksum) = bytes.split_last_chunk()?;
        (hash(entries).to_le_bytes() == *checksum).then(|| postcard::from_bytes(entries).ok())?
    }
}

/// The same in every run of one build, which is all that a cache needs.
pub(crate) fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
